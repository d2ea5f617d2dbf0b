"""Rows and ZIM files, and the processes that render them."""

import gzip
import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from libzim.reader import Archive
from libzim.search import Query, Searcher

import sqlnorm
from sqlnorm.extracting import html_pages, rendering
from tests.extracting.dumps import (
    article,
    extracted,
    redirect,
    titles_of,
    write_dump,
    write_example,
    write_list,
)


def test_a_row(tmp_path):
    text = "{{Infobox tea|mass={{convert|2|g}}|x=}}'''Tea''' {{Höhe|5}}.[[File:A.jpg|A cup]]"
    dump = write_dump(tmp_path / "a.xml", article(1, "Tea", text, revision_id=7))
    rules = write_list(tmp_path, "[templates]", '"Höhe" = "{1} m"')
    for name in ("a.jsonl.gz", "a.parquet"):
        sqlnorm.extract(dump, output=tmp_path / name, rules=rules, images=True)
    row = json.loads(gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()))
    assert pq.read_table(tmp_path / "a.parquet").to_pylist(maps_as_pydicts="strict") == [row]
    assert row.pop("html").startswith("<p><b>Tea</b> 5 m.</p>\n<figure>")
    assert row == {
        "wiki": "enwiki",
        "page_id": 1,
        "revision_id": 7,
        "title": "Tea",
        "item": None,
        "text": "Tea 5 m.\n\nA.jpg A cup",
        "infoboxes": [{"name": "Infobox tea", "fields": {"mass": "2 g"}}],
    }


@pytest.mark.parametrize(
    ("name", "error", "problem"),
    [
        ("out.csv", sqlnorm.UsageError, "cannot write articles to"),
        ("out.html", sqlnorm.UsageError, "a folder for HTML pages"),
        ("there.txt", sqlnorm.UsageError, "cannot write articles to"),
        ("there.zim", sqlnorm.OutputError, "exists"),
        ("there.jsonl", sqlnorm.OutputError, "exists"),
    ],
)
def test_an_output_that_is_refused(name, error, problem, tmp_path):
    if name.startswith("there"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(error, match=problem):
        sqlnorm.extract(write_dump(tmp_path / "a.xml", article(1, "A")), output=tmp_path / name)


def test_a_dump_without_articles_is_noted(tmp_path):
    _, report = extracted(tmp_path, write_dump(tmp_path / "a.xml", redirect(1, "A", "B")))
    assert "the sources have no articles" in report.notes[0]


def test_threads_do_not_change_the_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "_BATCH_ARTICLES", 3)
    pages = (article(n, f"P{n}", "[[a]] b\n\n" * (n % 7 * 50)) for n in range(1, 41))
    dump = write_dump(tmp_path / "a.xml", *pages)
    for threads in (1, 3):
        sqlnorm.extract(dump, output=tmp_path / f"{threads}.parquet", threads=threads)
    assert (tmp_path / "1.parquet").read_bytes() == (tmp_path / "3.parquet").read_bytes()


def test_a_pathological_page_is_named_and_the_others_are_written(tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "SECONDS_PER_ARTICLE", 0.3)
    pages = article(1, "A"), article(2, "Slow", "{{a|<b c=[[d|" * 20_000), article(3, "C")
    rows, report = extracted(tmp_path, write_dump(tmp_path / "a.xml", *pages))
    assert titles_of(rows) == ["A", "C"]
    assert [(each.title, each.message) for each in report.skipped] == [
        ("Slow", "its wikitext takes too long to parse")
    ]


def test_a_script_needs_no_guard(tmp_path):
    write_dump(tmp_path / "a.xml", article(1, "A"))
    script = write_list(
        tmp_path, "import sqlnorm", "print(sqlnorm.extract('a.xml', output='a.zim').written)"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1\n", "")


def content(archive, path):
    return bytes(archive.get_entry_by_path(path).get_item().content).decode()


def test_a_zim_file(tmp_path, monkeypatch):
    monkeypatch.setattr(html_pages, "_TITLES_PER_PAGE", 2)
    dump = write_dump(
        tmp_path / "a.xml",
        article(1, "AC/DC", "They drink [[Chai#In India|tea]] and [[coffee]], [[who?]]"),
        redirect(2, "Chai", "Cha"),
        redirect(3, "Cha", "Tea: a drink"),
        article(4, "Tea: a drink", "Leaves.\n== In India ==\nDarjeeling plantations."),
        redirect(5, "Loop", "Loop"),
        article(6, "Who?"),
    )
    sqlnorm.extract(dump, output=tmp_path / "a.zim")
    archive = Archive(tmp_path / "a.zim")
    assert archive.check() and archive.get_metadata("Language") == b"eng"
    found = Searcher(archive).search(Query().set_query("plantation"))
    assert list(found.getResults(0, 9)) == ["Tea:_a_drink"]
    assert '<h2 id="In_India">' in content(archive, "Chai")
    assert not archive.has_entry_by_path("Loop")
    page = content(archive, "AC/DC")
    assert '"../Tea%3A_a_drink#In_India"' in page and '"../Who%3F"' in page
    assert '"https://en.wikipedia.org/wiki/Coffee"' in page and "CC BY-SA" in page
    assert '"_index-2"' in bytes(archive.main_entry.get_item().content).decode()
    assert '<a href="Who%3F">Who?</a>' in content(archive, "_index-2")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.xml", "a.zim"]


def test_a_title_that_begins_with_a_slash_is_linked_within_the_zim_file(tmp_path):
    pages = article(1, "/dev/null"), article(2, "Unix", "[[:/dev/null]]")
    sqlnorm.extract(write_dump(tmp_path / "a.xml", *pages), output=tmp_path / "a.zim")
    archive = Archive(tmp_path / "a.zim")
    for path in ("_index", "Unix"):
        assert '<a href=".//dev/null">' in content(archive, path)


def test_a_zim_file_of_chosen_articles_in_two_wikis(tmp_path):
    sources = write_example(tmp_path, "20261201", "page", "redirect")
    other = write_dump(tmp_path / "b.xml", article(1, "Lighthouse"), wiki="otherwiki")
    titles = write_list(tmp_path, "Lighthouse", "灯台島")
    sqlnorm.extract(*sources, other, output=tmp_path / "a.zim", titles=titles)
    archive = Archive(tmp_path / "a.zim")
    assert '"../examplewiki/Lighthouse">Light house<' in content(archive, "examplewiki/灯台島")
    assert archive.get_entry_by_path("examplewiki/Light-house").is_redirect
    assert "About 1." in content(archive, "otherwiki/Lighthouse")
