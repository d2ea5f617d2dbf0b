"""WIKI:TABLE as a source, and our own site as a mirror."""

import csv
import gc
import json
import shutil
from pathlib import Path

import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.errors import DownloadError
from sqlnorm.normalize.planner import Planner
from sqlnorm.progress import Progress
from sqlnorm.runtime import cache
from sqlnorm.sources.locations import find_sources
from tests.support import oracle
from tests.support.imitation import add_run
from tests.support.running import converted, rows_in
from tests.support.sites import data_files, fixture_dumps, published, read_json
from tests.support.stages import AtStage


def test_undated_tables_come_from_one_run(mirror, tmp_path):
    add_run(mirror.root, "xxwiki", "20260101", fixture_dumps("page", "redirect"))
    add_run(mirror.root, "xxwiki", "20260201", fixture_dumps("page"), {"redirect": "waiting"})
    names = ["xxwiki:page", "xxwiki:redirect", "xxwiki/20260201:page"]
    sources = find_sources(names, Planner().references.define, mirror.url, Progress())
    stems = ["xxwiki-20260101-page", "xxwiki-20260101-redirect", "xxwiki-20260201-page"]
    assert [source.stem for source in sources] == stems
    folder = sources[0].paths[0].parent
    assert folder.parent == cache.folder() / "downloads"
    assert (folder / "xxwiki-20260101-siteinfo-namespaces.json.gz").is_file()


def test_the_cache_is_used_and_mended(mirror):
    add_run(mirror.root, "xxwiki", "20260101", fixture_dumps("page"))
    for _ in range(2):
        (table,) = sqlnorm.check("xxwiki:page", mirror=mirror.url).tables
    assert len(mirror.asked_for("page.sql.gz")) == 1
    Path(table.source).write_bytes(b"damaged")
    assert sqlnorm.check("xxwiki:page", mirror=mirror.url).tables[0].rows == table.rows == 48


def test_a_local_file_of_the_name_comes_first(tmp_path, monkeypatch):
    shutil.copy(FIXTURES / "examplewiki-20261201-page.sql.gz", tmp_path / "xxwiki:page")
    monkeypatch.chdir(tmp_path)
    assert sqlnorm.check("xxwiki:page").tables[0].rows == 48


def test_our_site_gives_the_exact_values_from_its_parts(example, tmp_path):
    name = "examplewiki/20150601:page"
    (source,) = find_sources([name], Planner().references.define, example.url, Progress())
    assert len(source.paths) > 1
    assert all(path.name.endswith(".mysql.sql.xz") for path in source.paths)
    sqlnorm.convert(name, mirror=example.url, output=tmp_path / "page.mysql.sql")
    dump = FIXTURES / "examplewiki-20150601-page.sql.gz"
    assert (tmp_path / "page.mysql.sql").read_bytes() == converted(dump, "mysql")


def test_one_load_command_is_the_whole_job(example, postgres):
    sqlnorm.load("examplewiki/20150601:page", mirror=example.url, into=postgres.url)
    rows = rows_in(FIXTURES / "examplewiki-20150601-page.sql.gz")
    assert sorted(oracle.postgres_rows(postgres, "page").rows) == rows


def test_our_site_needs_no_folder_pages(example, serve, tmp_path):
    server = serve(example.root)
    server.lists_folders = False
    out = tmp_path / "out"
    report = sqlnorm.fetch("examplewiki", "redirect", mirror=server.url, output=out, formats="csv")
    assert [Path(file.path).name for file in report.files] == [
        "examplewiki-20261201-redirect.csv.xz",
        "examplewiki-20261201-siteinfo-namespaces.json.gz",
    ]


def test_an_index_that_lacks_a_part_is_refused(example, serve, tmp_path):
    site = Path(shutil.copytree(example.root, tmp_path / "site", symlinks=True))
    status = read_json(path := site / "examplewiki/20261201/dumpstatus.json")
    files = status["jobs"]["pagetable"]["files"]
    del files[max(name for name in files if ".mysql." in name)]
    path.write_text(json.dumps(status))
    with pytest.raises(DownloadError, match=r"lacks examplewiki-20261201-page\.part-"):
        sqlnorm.check("examplewiki:page", mirror=serve(site).url)


def test_our_site_can_be_published_again(example, tmp_path):
    published(example.url, tmp_path / "site", tables="page", part_size="4K", formats="parquet")
    copy = tmp_path / "site/examplewiki/20261201"
    assert rows_in(copy) == rows_in(FIXTURES / "examplewiki-20261201-page.sql.gz")
    assert not any("20150601" in name for name in data_files(tmp_path / "site"))


def test_the_corpus_arrives_in_postgres_with_the_same_rows(shared, serve, postgres, tmp_path):
    corpus, site = shared / "corpus", tmp_path / "site"
    published(corpus / "wikimedia", site, part_size="1M", level=0)
    assert sqlnorm.verify(site, deep=True).problems == []
    server = serve(site)
    with (corpus / "FILES.tsv").open() as listing:
        entries = [e for e in csv.DictReader(listing, delimiter="\t") if "wikimedia/" in e["file"]]
    assert entries
    for entry in entries:
        wiki, date, _ = Path(entry["file"]).name.split("-")
        table, out = entry["table"], tmp_path / "out"
        got = sqlnorm.fetch(
            wiki, table, date=date, mirror=server.url, output=out, formats="postgres"
        )
        for file in got.files:
            postgres.psql(Path(file.path))
        rows = oracle.postgres_rows(postgres, table).rows
        assert len(rows) == int(entry["rows"])
        assert sorted(map(repr, rows)) == sorted(map(repr, rows_in(corpus / entry["file"])))
        postgres.query(f'DROP TABLE "{table}"')


def test_a_query_reuses_its_copy_of_a_download(mirror):
    add_run(mirror.root, "xxwiki", "20260101", fixture_dumps("page"), namespaces=None)
    for is_first in (True, False):
        progress = AtStage("", None)
        answer = sqlnorm.query("FROM page", "xxwiki:page", mirror=mirror.url, progress=progress)
        assert (answer.rows, "writing page" in progress.labels) == (48, is_first)


@pytest.mark.parametrize("stage", ["xxwiki-20260101-page", "reading"], ids=["download", "reading"])
def test_downloads_in_use_are_not_removed(stage, mirror):
    add_run(mirror.root, "xxwiki", "20260101", fixture_dumps("page", "redirect"))
    removed = []
    progress = AtStage(stage, lambda: removed.append(sqlnorm.cache(clear=True).entries))
    report = sqlnorm.check("xxwiki:page", "xxwiki:redirect", mirror=mirror.url, progress=progress)
    assert (removed, len(report.tables)) == ([[]], 2)
    sqlnorm.cache(clear=True)
    assert sqlnorm.cache().entries == []


def test_sync_holds_its_downloads_only_while_it_runs(mirror, tmp_path):
    add_run(mirror.root, "xxwiki", "20260101", fixture_dumps("page"), namespaces=None)
    removed = []
    progress = AtStage("reading", lambda: removed.append(sqlnorm.cache(clear=True).entries))
    sqlnorm.sync("xxwiki", into=tmp_path / "a.duckdb", mirror=mirror.url, progress=progress)
    assert removed == [[]]
    gc.collect()
    sqlnorm.cache(clear=True)
    assert sqlnorm.cache().entries == []
