"""XML dumps on a site: a job for each part, and one table of all the parts."""

import bz2
import shutil

import duckdb
import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.progress import Progress
from sqlnorm.publishing.runners import LocalRunner
from sqlnorm.publishing.worker import attempt
from tests.support.imitation import add_export, add_job, add_run
from tests.support.sites import (
    data_files,
    everything_in,
    fixture_dumps,
    published,
    read_json,
    runs_on,
    statuses,
)
from tests.support.xml_dumps import document, page, revision

HISTORY = "pages-meta-history"
SLOT = "<content><role>extra</role><text>in a slot</text></content>"
LOG_ITEM = "<logitem><id>7</id><type>move</type><logtitle>A</logtitle></logitem>"
KEYS = [(1, 10), (1, 11), (9, 12), (10, 13), (20, 14)]

pytestmark = pytest.mark.usefixtures("in_process")


def packed(*pages):
    return bz2.compress(document(*pages, wiki="xxwiki").encode(), 1)


def history(text="secret", ending="bz2"):
    """Three parts, whose names do not sort as their pages do. One has a further slot."""
    first = [page(1, "A", revision(10, text), revision(11)), page(9, "B", revision(12))]
    return {
        f"{HISTORY}1.xml-p1p9.{ending}": packed(*first),
        f"{HISTORY}1.xml-p10p19.{ending}": packed(page(10, "C", revision(13, more=SLOT))),
        f"{HISTORY}2.xml-p20p29.{ending}": packed(page(20, "D", revision(14))),
    }


def add_history(root, date="20260101", files=None, status="done"):
    root.mkdir(exist_ok=True)
    run = add_run(root, "xxwiki", date, fixture_dumps("redirect"), namespaces=None)
    add_job(run, "metahistorybz2dump", files or history(), status)
    return run


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


def publish(source, site, tables=HISTORY, **settings):
    return published(source, site, wikis="xxwiki", tables=tables, **settings)


def failures(source, site, tables=HISTORY, **settings):
    report = sqlnorm.publish(source, output=site, wikis="xxwiki", tables=tables, **settings)
    return [f"{failure.subject}: {failure.message}" for failure in report.failures]


def keys_in(site, name=HISTORY, date="20260101"):
    """The keys in a table's Parquet files, in the order of the files' names."""
    paths = sorted(site.glob(f"xxwiki/{date}/xxwiki-{date}-{name}.*parquet"))
    files = [pq.read_table(path) for path in paths if "changes" not in path.name]
    return [(row["page_id"], row["revision_id"]) for file in files for row in file.to_pylist()]


def downloads(mirror):
    return [path.rpartition("-")[2] for path, _ in mirror.requests if ".xml" in path]


def test_dumps_of_one_run_are_side_by_side(mirror, serve, site, tmp_path):
    run = add_history(mirror.root)
    add_job(run, "articlesdump", {"pages-articles.xml.bz2": packed(page(1, "A", revision(11)))})
    add_job(run, "xmlpagelogsdump", {"pages-logging.xml.bz2": packed(LOG_ITEM)})
    published(mirror.url, site, wikis="xxwiki")
    assert downloads(mirror) == []

    names = [HISTORY, "pages-articles", "pages-logging"]
    report = published(
        mirror.url, site, wikis="xxwiki", extra_tables=names, base_url="http://a.test"
    )
    assert {table.table: table.rows for table in report.published} == {
        "pages-articles": 1,
        "pages-logging": 1,
        HISTORY: 5,
        f"{HISTORY}-revision_slots": 1,
    }
    assert (keys_in(site), keys_in(site, "pages-articles")) == (KEYS, [(1, 11)])
    tables = read_json(site / "xxwiki/20260101/manifest.json")["tables"]
    assert [(file["format"], file["last_key"]) for file in tables[HISTORY]["files"]] == [
        ("parquet", [9, 12]),
        ("parquet", [10, 13]),
        ("parquet", [20, 14]),
    ]
    assert len(tables["redirect"]["files"]) == 4
    assert (site / f"xxwiki/latest/xxwiki-latest-{HISTORY}.part-0003-of-0003.parquet").is_file()
    assert (site / f"xxwiki/latest/xxwiki-latest-{HISTORY}-rss.xml").is_file()
    slots_page = (site / f"xxwiki/tables/{HISTORY}-revision_slots.html").read_text()
    assert f"sqlnorm fetch xxwiki {HISTORY} --date" in slots_page
    assert b"part-0003-of-0003" in (site / "xxwiki/20260101/xxwiki-20260101.torrent").read_bytes()
    assert sqlnorm.verify(site, deep=True).problems == []
    assert list(site.glob(".sqlnorm/staging/*")) == []
    again = published(
        mirror.url, site, wikis="xxwiki", extra_tables=names, base_url="http://a.test"
    )
    assert (again.published, again.up_to_date) == ([], 4)

    ours = serve(site).url
    for url in (mirror.url, ours):
        checked = sqlnorm.check(f"xxwiki:{HISTORY}", mirror=url).tables
        assert {table.name: table.rows for table in checked} == {
            "revisions": 5,
            "revision_slots": 1,
        }
    fetched = sqlnorm.fetch("xxwiki", mirror=ours, output=tmp_path / "out")
    assert [file for file in fetched.files if "pages-" in file.path] == []
    publish(ours, tmp_path / "copy")
    assert keys_in(tmp_path / "copy") == KEYS
    assert keys_in(tmp_path / "copy", f"{HISTORY}-revision_slots") == [(10, 13)]


def test_a_restart_redoes_only_the_part_that_failed(mirror, site):
    run = add_history(mirror.root)
    mirror.faults["p10p19.bz2"] += [(404, {})]
    (failure,) = failures(mirror.url, site)
    assert failure.startswith(f"xxwiki-20260101-{HISTORY}1.xml-p10p19.bz2 of xxwiki/20260101:")
    assert statuses(site / "xxwiki/20260101") == {HISTORY: "failed"}
    assert (keys_in(site), list(site.rglob("*.bz2"))) == ([], [])

    add_job(run, "metahistory7zdump", history(ending="7z"))  # What was begun is finished.
    mirror.requests.clear()
    publish(mirror.url, site)
    assert [name for name in downloads(mirror) if name != "p1p9.bz2"] == ["p10p19.bz2"]
    assert keys_in(site) == KEYS
    assert publish(mirror.url, site).up_to_date == 1


def test_only_a_few_downloads_are_on_disk_at_once(mirror, site, monkeypatch):
    parts = {
        f"{HISTORY}1.xml-p{n}p{n}.bz2": packed(page(n, f"P{n}", revision(n))) for n in range(1, 9)
    }
    add_history(mirror.root, files=parts)
    counts = []

    def run(_, task):
        parts = task.staging.parent.iterdir()
        counts.append(len([part for part in parts if (part / "source").exists()]))
        return attempt(task, Progress())

    monkeypatch.setattr(LocalRunner, "run", run)
    publish(mirror.url, site)
    assert len(counts) == 8
    assert max(counts) <= 4  # One job, and three downloads ahead.


def test_repairing_a_local_part_loses_no_other(tmp_path, site):
    damaged = next(add_history(tmp_path / "dumps").glob("*p10p19.bz2"))
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:-20])
    assert len(failures(tmp_path / "dumps", site)) == 1
    name = f"*{HISTORY}.part-0001-*"
    (staged,) = site.glob(f".sqlnorm/staging/*/*/{name}")
    (kept := tmp_path / "kept").hardlink_to(staged)
    damaged.write_bytes(whole)
    publish(tmp_path / "dumps", site)
    assert keys_in(site) == KEYS
    assert next(site.glob(f"xxwiki/2*/{name}")).samefile(kept)


def test_a_lost_file_costs_one_part(mirror, site):
    add_history(mirror.root)
    publish(mirror.url, site)
    before = data_files(site)
    next(site.glob("xxwiki/2*/*revision_slots.part-0002-*")).unlink()
    mirror.requests.clear()
    publish(mirror.url, site)
    assert (downloads(mirror), data_files(site)) == (["p10p19.bz2"], before)


@pytest.mark.parametrize("through", ["mirror", "copy", "fetch"])
def test_an_export_with_a_page_that_spans_files(mirror, site, tmp_path, through):
    files = {
        "p1p6.xml.bz2": packed(page(1, "A", revision(5))),
        "p7r20r40.xml.bz2": packed(page(7, "B", revision(20), revision(40))),
        "p7r30r50.xml.bz2": packed(page(7, "B", revision(30), revision(50))),
        "p8p9.xml.bz2": packed(page(8, "C", revision(6))),
    }
    add_export(mirror.root, "history", "xxwiki", "2026-01-01", files)
    current = {"p1p6.xml.bz2": packed(page(1, "A", revision(9)))}
    add_export(mirror.root, "current", "xxwiki", "2026-01-01", current)
    names = ("content-history", "content-current")
    source = {"mirror": mirror.url, "copy": mirror.root, "fetch": tmp_path / "out"}[through]
    if through == "fetch":
        sqlnorm.fetch("xxwiki", *names, mirror=mirror.url, output=source)
    publish(source, site, names)
    expected = [(1, 5), (7, 20), (7, 30), (7, 40), (7, 50), (8, 6)]
    assert (keys_in(site, names[0]), keys_in(site, names[1])) == (expected, [(1, 9)])
    assert len(list(site.glob("xxwiki/2*/*content-history.part-*-of-0003.parquet"))) == 3


def test_a_legacy_name_that_is_gone_names_its_successor(mirror, site):
    add_run(mirror.root, "xxwiki", "20260101", fixture_dumps("redirect"))
    for tables in ([HISTORY], [HISTORY, "redirect"]):
        (failure,) = failures(mirror.url, site, tables)
        assert f"replacing {HISTORY} with content-history" in failure
    assert runs_on(site) == ["20260101"]


def test_a_dump_is_taken_from_the_newest_run_that_has_it(mirror, site):
    add_history(mirror.root, "20251201")
    add_history(mirror.root, "20260101")
    add_run(mirror.root, "xxwiki", "20260120", fixture_dumps("redirect"))
    add_history(mirror.root, "20260201", status="in-progress")
    settings = {"tables": [HISTORY, "redirect"], "formats": "parquet", "keep": 1}
    publish(mirror.url, site, **settings)
    assert (runs_on(site), keys_in(site)) == (["20260101", "20260201"], KEYS)
    assert statuses(site / "xxwiki/20260201")[HISTORY] == "waiting"

    # The slots of the old run do not keep it, so the text that is now hidden leaves the site.
    hidden = revision(10, text_element='<text deleted="deleted" />')
    add_history(mirror.root, "20260201", {f"{HISTORY}.xml.bz2": packed(page(1, "A", hidden))})
    publish(mirror.url, site, **settings)
    assert runs_on(site) == ["20260201"]
    for path in site.glob("xxwiki/*/*history*.parquet"):
        assert "secret" not in str(pq.read_table(path).to_pylist())


@pytest.mark.parametrize("lacking", ["p10p19.bz2", "p20p29.bz2"])
def test_a_folder_that_lacks_a_part_is_not_published(tmp_path, site, lacking):
    run = add_history(tmp_path / "dumps")
    next(run.glob(f"*{lacking}")).unlink()
    report = sqlnorm.publish(tmp_path / "dumps", output=site, tables=HISTORY)
    assert report.failures
    assert [note for note in report.notes if "is incomplete" in note]
    assert runs_on(site) == []


def test_parts_that_overlap_are_refused(tmp_path, site):
    part = packed(page(1, "A", revision(10)))
    add_history(tmp_path / "dumps", files={f"{HISTORY}{n}.xml.bz2": part for n in (1, 2)})
    (failure,) = failures(tmp_path / "dumps", site)
    assert "parts 1 and 2 of the dump overlap" in failure


def test_every_format_can_be_asked_for(tmp_path, site, postgres):
    add_history(tmp_path / "dumps")
    formats = ["csv", "postgres", "mysql", "jsonl"]
    publish(tmp_path / "dumps", site, formats=formats, compress="none")
    assert sqlnorm.verify(site, deep=True).problems == []
    for script in sorted(site.glob(f"xxwiki/2*/*{HISTORY}.part*.pg.sql")):
        postgres.psql(script)
    assert postgres.query("SELECT page_id, revision_id FROM revisions ORDER BY 1, 2") == KEYS


def test_columns_are_dropped_from_every_table_of_a_dump(tmp_path, site):
    dumps = tmp_path / "dumps"
    run = add_history(dumps)
    (failure,) = failures(dumps, site, drop_columns=f"{HISTORY}.text")
    assert "has only" in failure
    publish(dumps, site, drop_columns=f"{HISTORY}.slot_text")

    shutil.rmtree(run)  # The old run is written again from the site's own files.
    add_history(dumps, "20260201")
    dropped = ["slot_text", "content_is_visible"]
    publish(dumps, site, drop_columns=[f"{HISTORY}.{name}" for name in dropped])
    for path in site.glob("xxwiki/2*/*.parquet"):
        assert not set(dropped) & set(pq.read_schema(path).names)
    assert keys_in(site) == keys_in(site, date="20260201") == KEYS

    publish(dumps, site, "redirect", withdraw=HISTORY)
    (site / "withdrawn.txt").unlink()
    assert HISTORY.encode() not in everything_in(site)


def test_sync_follows_the_change_sets(mirror, serve, site, tmp_path):
    run = add_history(mirror.root)
    add_job(run, "articlesdump", {"pages-articles.xml.bz2": packed(page(1, "A", revision(11)))})
    names = [HISTORY, "pages-articles"]
    publish(mirror.url, site, names)
    options = {"into": tmp_path / "wiki.duckdb", "mirror": serve(site).url}
    loaded = sqlnorm.sync("xxwiki", HISTORY, **options).tables
    assert [table.name for table in loaded] == ["revisions", "revision_slots"]

    pages = [page(1, "A", revision(11)), page(10, "C", revision(13, more=SLOT), revision(15))]
    add_history(mirror.root, "20260201", {f"{HISTORY}.xml.bz2": packed(*pages)})
    publish(mirror.url, site, names)
    assert len(sqlnorm.sync("xxwiki", HISTORY, **options).applied) == 2
    with duckdb.connect(options["into"]) as database:
        found = database.sql("SELECT revision_id FROM revisions ORDER BY 1").fetchall()
    assert found == [(11,), (13,), (15,)]
    assert sqlnorm.sync("xxwiki", HISTORY, **options).skipped == ["revisions", "revision_slots"]

    add_history(mirror.root, "20260301", {f"{HISTORY}.xml.bz2": packed(pages[0])})
    publish(mirror.url, site, names)
    (note,) = sqlnorm.sync("xxwiki", HISTORY, **options).sources[-1].notes
    assert note.startswith("`revision_slots` is out of date")

    with pytest.raises(sqlnorm.DatabaseError, match="not loaded whole from xxwiki:pages-articles"):
        sqlnorm.sync("xxwiki", "pages-articles", **options)
    with pytest.raises(sqlnorm.UsageError, match="both have a table `revisions`"):
        sqlnorm.sync("xxwiki", *names, **options)
    with pytest.raises(sqlnorm.UsageError, match="only as XML"):
        sqlnorm.sync("xxwiki", HISTORY, into=options["into"], mirror=mirror.url)


def test_a_table_that_is_too_large_gets_no_change_set(tmp_path, site):
    for date in ("20260101", "20260201"):
        add_history(tmp_path / "dumps", date, history(date))
    report = publish(tmp_path / "dumps", site, max_diff_size="1K")
    assert report.changes == []
    assert "only tables of up to" in report.not_compared[f"xxwiki/20260201:{HISTORY}"]
    assert "compares only tables of up to" in (site / "xxwiki/20260201/index.html").read_text()
    assert f"xxwiki/20260201:{HISTORY}" in publish(tmp_path / "dumps", site).changes


def test_a_mirror_is_told_the_site_s_address(mirror, site, monkeypatch):
    monkeypatch.delenv("SQLNORM_CONTACT", raising=False)
    add_history(mirror.root)
    publish(mirror.url, site, base_url="https://example.org/dumps")
    assert mirror.requests[0][1]["User-Agent"].endswith("; https://example.org/dumps)")
