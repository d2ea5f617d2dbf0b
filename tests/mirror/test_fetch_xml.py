"""Which files `fetch` takes for an XML dump's name."""

import bz2
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import sqlnorm
from sqlnorm.errors import DownloadError, UsageError
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.xml_names import missing_parts
from tests.support.imitation import add_export, add_job, add_run
from tests.support.sites import read_json
from tests.support.xml_dumps import document, page, revision

HISTORY = ["pages-meta-history1.xml-p1p9", "pages-meta-history1.xml-p10p99"]


@pytest.fixture
def run(mirror):
    return add_run(mirror.root, "xxwiki", "20260101", {"page": b"page"}, namespaces=None)


def fetched(mirror, *names, **options):
    """What follows the wiki in the name of each file."""
    out = mirror.root.parent / "out"
    report = sqlnorm.fetch("xxwiki", *names, mirror=mirror.url, output=out, **options)
    return [Path(file.path).name.removeprefix("xxwiki-") for file in report.files]


def history(packing):
    return {f"{part}.{packing}": packing.encode() for part in HISTORY}


def in_run(files):
    return [f"20260101-{name}" for name in files]


def test_xml_is_taken_only_when_named(mirror, run):
    add_job(run, "metahistorybz2dump", history("bz2"))
    add_export(mirror.root, "current", "xxwiki", "2026-01-01", {"p1p9.xml.bz2": b"current"})
    assert fetched(mirror) == ["20260101-page.sql.gz"]
    assert fetched(mirror, "content-current", "page") == in_run(
        ["content-current-p1p9.xml.bz2", "page.sql.gz"]
    )
    (listed,) = sqlnorm.fetch("xxwiki", mirror=mirror.url, list_only=True).runs
    assert listed.tables == {
        "content-current": {"xml": None},
        "page": {"sql": 4},
        "pages-meta-history": {"xml": 6},
    }


def test_7z_is_preferred_once_it_is_done_and_there(mirror, run):
    add_job(run, "metahistorybz2dump", history("bz2"))
    add_job(run, "metahistory7zdump", history("7z"), "in-progress")
    assert fetched(mirror, "pages-meta-history") == in_run(history("bz2"))
    add_job(run, "metahistory7zdump", history("7z"))
    assert fetched(mirror, "pages-meta-history") == in_run(history("7z"))
    for path in run.glob("*.7z"):
        path.unlink()
    assert fetched(mirror, "pages-meta-history") == in_run(history("bz2"))


def test_the_parts_or_the_joined_file_but_never_both(mirror, run):
    stem = "pages-articles-multistream"
    parts = [f"{stem}1.xml-p1p9.bz2", f"{stem}2.xml-p10p19.bz2"]
    indexes = [f"{stem}-index1.txt-p1p9.bz2", f"{stem}-index2.txt-p10p19.bz2"]
    joined = [f"{stem}.xml.bz2", f"{stem}-index.txt.bz2"]
    add_job(run, "articlesmultistreamdumprecombine", dict.fromkeys(joined, b"all"))
    add_job(run, "articlesmultistreamdump", dict.fromkeys(parts + indexes, b"some"))
    assert fetched(mirror, stem) == in_run(parts + indexes)

    status = read_json(run / "dumpstatus.json")  # A part that cannot be checked spoils its set.
    status["jobs"]["articlesmultistreamdump"]["files"][f"xxwiki-20260101-{parts[1]}"] = {}
    (run / "dumpstatus.json").write_text(json.dumps(status))
    assert fetched(mirror, stem) == in_run(joined)


def test_an_unfinished_dump_is_not_taken(mirror, run):
    add_job(run, "metahistorybz2dump", history("bz2"), "in-progress")
    add_job(run, "metahistory7zdump", {}, "waiting")
    with pytest.raises(DownloadError, match="pages-meta-history is in-progress"):
        fetched(mirror, "pages-meta-history")


def test_a_fetch_that_was_cut_short_shows(mirror, run, tmp_path):
    add_job(run, "metahistorybz2dump", history("bz2"))
    mirror.faults["p10p99.bz2"] += [(404, {})]
    with pytest.raises(DownloadError):
        fetched(mirror, "pages-meta-history")
    first = tmp_path / f"out/xxwiki-20260101-{HISTORY[0]}.bz2"
    assert missing_parts([first]) == [f"xxwiki-20260101-{HISTORY[1]}.bz2"]


@pytest.mark.parametrize("is_object_store", [False, True])
def test_a_mirror_that_has_only_the_exports(mirror, tmp_path, is_object_store):
    mirror.is_object_store = is_object_store
    day = datetime.now(UTC).strftime("%Y-%m-01")
    for kind in ("current", "history"):
        add_export(mirror.root, kind, "xxwiki", day, {"p1p9.xml.bz2": kind.encode()})
    names = fetched(mirror, "content-current", "content-history")
    contents = [(tmp_path / f"out/xxwiki-{name}").read_bytes() for name in names]
    assert contents == [b"current", b"history"]
    (listed,) = sqlnorm.fetch("xxwiki", mirror=mirror.url, list_only=True).runs
    assert list(listed.tables) == ["content-current", "content-history"]


def test_an_export_counts_once_it_has_its_checksums(mirror):
    def add(day, compression, ending, is_complete=True):
        files = {f"{pages}.xml.{ending}": b"x" for pages in ("p10r7r9", "p1p9", "p10r10r20")}
        add_export(mirror.root, "history", "xxwiki", day, files, compression, is_complete)

    def expected(ending):
        parts = ("p1p9", "p10r7r9", "p10r10r20")
        return in_run(f"content-history-{pages}.xml.{ending}" for pages in parts)

    add("2026-02-01", "bzip2", "bz2", is_complete=False)
    add("2026-01-01", "bzip2", "bz2")
    add("2026-01-01", "7z", "7z", is_complete=False)
    assert fetched(mirror, "content-history") == expected("bz2")
    add("2026-01-01", "7z", "7z")
    assert fetched(mirror, "content-history", date="20260101") == expected("7z")


@pytest.mark.parametrize("line", ["0" * 40, "0" * 64 + "  xxwiki-2026-01-01-p1", "<html>"])
def test_a_damaged_list_of_an_export_is_refused(mirror, line):
    folder = add_export(mirror.root, "current", "xxwiki", "2026-01-01", {"p1p9.xml.bz2": b"x"})
    with (folder / "SHA256SUMS").open("a") as sums:
        sums.write(line)
    with pytest.raises(DownloadError, match="not a list of this export's files"):
        fetched(mirror, "content-current")


def test_a_legacy_name_that_is_gone_names_its_successor(mirror, run):
    with pytest.raises(DownloadError, match="replacing pages-articles with content-current"):
        fetched(mirror, "pages-articles")
    shutil.rmtree(run.parent)
    with pytest.raises(DownloadError, match="replacing stub-meta-history with content-history"):
        sqlnorm.check("xxwiki:stub-meta-history", mirror=mirror.url)


def test_an_unknown_name_lists_the_known_ones(mirror):
    with pytest.raises(UsageError, match="pages-meta-history, stub-articles"):
        sqlnorm.check("xxwiki:pages-history", mirror=mirror.url)


def test_english_wikipedia_s_status(shared, mirror):
    (folder := mirror.root / "enwiki/20230301").mkdir(parents=True)
    shutil.copy(
        shared / "corpus/status/enwiki_20230301_dumpstatus.json", folder / "dumpstatus.json"
    )
    with Mirror(mirror.url) as site:
        run = site.run("enwiki", "20230301")
    parts = run.files_of("pages-articles-multistream")
    assert (len(parts), len(run.multistream_indexes(parts))) == (64, 64)
    assert parts[1].name == "enwiki-20230301-pages-articles-multistream2.xml-p41243p151573.bz2"
    assert run.files_of("pages-logging")[9].name == "enwiki-20230301-pages-logging10.xml.gz"
    assert run.status_of("pages-meta-history") == "in-progress"


def test_a_folder_that_was_filled_reads_back(mirror, run, tmp_path):
    def part(page_id):
        xml = document(page(page_id, f"P{page_id}", revision(page_id)), wiki="xxwiki")
        return bz2.compress(xml.encode(), 1)

    add_job(run, "articlesdump", {"pages-articles1.xml-p1p9.bz2": part(1)})
    add_export(mirror.root, "current", "xxwiki", "2026-01-01", {"p1p9.xml.bz2": part(1)})
    parts = {"p1p9.xml.bz2": part(1), "p10p19.xml.bz2": part(10)}
    add_export(mirror.root, "history", "xxwiki", "2026-01-01", parts)
    fetched(mirror, "pages-articles", "content-current", "content-history")
    report = sqlnorm.check(tmp_path / "out")
    assert [table.rows for table in report.tables] == [1, 2, 1]
    assert [note for source in report.sources for note in source.notes] == []

    next(tmp_path.glob("out/*p10p19*")).unlink()
    with pytest.raises(sqlnorm.DumpError, match="lacks xxwiki-20260101-content-history-p10p19"):
        sqlnorm.check(tmp_path / "out")
