"""A folder of pages: its layout, later runs, and what it must never touch."""

import re
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import unquote

import pytest

import sqlnorm
from harness.paths import ROOT
from sqlnorm.extracting import html_pages, owned_files
from tests.extracting.dumps import article, write_dump, write_example, write_list
from tests.support.stages import AtStage

WIKI = "en.wikipedia.org/wiki"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def run(out, *pages, wiki=None, **options):
    dump = write_dump(out.parent / "a.xml", *pages, **wiki or {})
    return sqlnorm.extract(dump, output=out, threads=1, **options)


def counts(report):
    return report.written, report.unchanged, report.removed


def listing(folder):
    """Each file, and each link with its target, apart from the record and the lists of titles."""
    paths = (
        path
        for path in folder.rglob("*")
        if ".sqlnorm" not in path.parts and not path.name.endswith("wiki.html")
    )
    return {
        str(path.relative_to(folder)): str(path.readlink()) if path.is_symlink() else None
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def write_items(folder, *page_ids):
    rows = ",".join(f"({n},'wikibase_item','Q{n}',NULL)" for n in page_ids)
    path = folder / "enwiki-20260101-page_props.sql"
    path.write_text(
        "CREATE TABLE page_props (pp_page int unsigned NOT NULL, pp_propname varbinary(60) NOT NULL, pp_value blob NOT NULL, pp_sortkey float, PRIMARY KEY (pp_page, pp_propname));"
        f"INSERT INTO page_props VALUES {rows};"
    )
    return path


def test_the_layout(out, tmp_path):
    sources = write_example(tmp_path, "20261201", "page_props")
    sqlnorm.extract(*sources, output=out, titles=write_list(tmp_path, "Light house", "灯台島"))
    to_item = "../../wikidata/Q9010"
    assert listing(out) == {
        "wikidata/Q9010/en.html": None,
        f"{WIKI}/Lighthouse": to_item,
        f"{WIKI}/Light_house": to_item,
        f"{WIKI}/Light-house": to_item,
        f"{WIKI}/灯台島/en.html": None,
    }
    page = (out / WIKI / "Light_house/en.html").read_text()
    assert '<html lang="en">' in page and "<h1>Lighthouse</h1>" in page
    assert '"https://en.wikipedia.org/wiki/Lighthouse"><bdi>' in page and "CC BY-SA 4.0" in page


def test_a_title_with_a_slash_below_one_that_is_a_link(out, tmp_path):
    pages = article(1, "A"), article(2, "A/b"), article(3, "C/d"), article(4, "C")
    dump = write_dump(tmp_path / "a.xml", *pages)
    sqlnorm.extract(dump, output=out)
    for expected in [(3, 1, 0), (0, 4, 0)]:  # The pages move to their items, and then stay.
        report = sqlnorm.extract(dump, write_items(tmp_path, 1, 2, 4), output=out)
        assert counts(report) == expected
        for number, title in enumerate(["A", "A/b", "C/d", "C"], start=1):
            assert f"About {number}." in (out / WIKI / title / "en.html").read_text()
    fresh = tmp_path / "fresh"
    sqlnorm.extract(dump, write_items(tmp_path, 1, 2, 4), output=fresh)
    assert listing(fresh) == listing(out)
    assert listing(out / "wikidata") == dict.fromkeys(f"Q{n}/en.html" for n in (1, 2, 4))


def links_in(page):
    """The file that each label leads to."""
    found = re.findall(r'<a href="(.*?)">(.*?)</a>', page.read_text())
    return {label: page.parent / unquote(address) for address, label in found}


def test_the_list_of_titles_leads_to_every_page(out, tmp_path):
    titles = ["<b> 100%?", "A", "A/b", "en.html"]
    dump = write_dump(tmp_path / "a.xml", *(article(n, title) for n, title in enumerate(titles, 1)))
    report = sqlnorm.extract(dump, write_items(tmp_path, 2, 4), output=out)
    assert report.contents == [str(out / "enwiki.html")]
    links = links_in(out / "enwiki.html")
    assert sorted(links) == ["&lt;b&gt; 100%?", *titles[1:]]
    for title, page in links.items():
        assert f"<h1>{title}</h1>" in page.read_text()


def test_a_long_list_of_titles_has_parts_until_it_shrinks(out, monkeypatch):
    monkeypatch.setattr(html_pages, "_TITLES_PER_PAGE", 2)
    pages = [article(number, title) for number, title in enumerate("ABC", start=1)]
    run(out, *pages)
    parts = links_in(out / "enwiki.html")
    assert {label: list(links_in(part)) for label, part in parts.items()} == {
        "A – B": ["A", "B"],
        "C – C": ["C"],
    }
    assert counts(run(out, *pages[:2])) == (0, 2, 1)
    assert list(out.glob("*.html")) == [out / "enwiki.html"]
    assert list(links_in(out / "enwiki.html")) == ["A", "B"]


def test_later_runs(out, tmp_path):
    pages = [article(number, title) for number, title in enumerate("ABCD", start=1)]
    run(out, article(1, "A"), wiki={"wiki": "dewiki", "host": "de.wikipedia.org"})
    assert counts(run(out, *pages)) == (4, 0, 0)
    (out / WIKI / "C/notes.txt").write_text("mine")
    (out / WIKI / "D/en.html").write_text("edited")
    inode = (out / WIKI / "A/en.html").stat().st_ino
    assert counts(run(out, pages[0], article(2, "B", "New.", revision_id=9))) == (1, 1, 1)
    assert (out / WIKI / "A/en.html").stat().st_ino == inode
    assert "New." in (out / WIKI / "B/en.html").read_text()
    kept = ["A/en.html", "B/en.html", "C/notes.txt", "D/en.html"]
    assert set(listing(out)) == {"de.wikipedia.org/wiki/A/de.html", *(f"{WIKI}/{n}" for n in kept)}

    assert counts(run(out, pages[0], images=True)) == (1, 0, 1)
    assert not (out / WIKI / "B").exists()
    rules = write_list(tmp_path, 'dropped = ["x"]')
    assert counts(run(out, pages[0], images=True, rules=rules)) == (1, 0, 0)


def test_a_truncated_dump_removes_nothing(out, tmp_path):
    run(out, article(1, "A"), article(2, "B"))
    dump = tmp_path / "a.xml"
    dump.write_text(dump.read_text()[:-100])
    with pytest.raises(sqlnorm.IncompleteDump):
        sqlnorm.extract(dump, output=out)
    assert counts(sqlnorm.extract(dump, output=out, allow_incomplete=True)) == (0, 1, 0)


def test_no_title_leads_outside(out, tmp_path):
    titles = ["../../../x", "/etc/x", "..", "a/./b", "A", "A/en.html", "A//b", "a\\..\\b", "<b>"]
    titles += ["長" * 200, "長" * 201, "a/" * 400 + "b"]
    report = run(out, *(article(number, title) for number, title in enumerate(titles, start=1)))
    assert (report.written, len(listing(out / WIKI))) == (len(titles), len(titles))
    assert len(listing(tmp_path)) == len(titles) + 1
    assert "<h1>&lt;b&gt;</h1>" in (out / WIKI / "<b>/en.html").read_text()


def test_titles_that_a_file_system_confuses(out, monkeypatch):
    monkeypatch.setattr(owned_files, "ignores_case", lambda root: True)
    run(out, article(1, "Red meat"), article(2, "Red Meat"))
    assert len({path.casefold() for path in listing(out)}) == 2
    assert counts(run(out, article(1, "Red meat"), article(2, "Red Meat"))) == (0, 2, 0)


def test_planted_links_and_other_peoples_files(out, tmp_path):
    run(out, article(4, "Moved"))
    outside = (out / WIKI / "Moved").rename(tmp_path / "outside")
    before = (outside / "en.html").read_text()
    for name in "BC":
        (out / WIKI / name).mkdir()
    (out / WIKI / "Moved").symlink_to(outside)
    (out / WIKI / "A").symlink_to(outside)
    (out / WIKI / "B/en.html").symlink_to(outside / "en.html")
    (out / WIKI / "C/en.html").write_text("mine")
    pages = [article(number, title) for number, title in enumerate("ABC", start=1)]
    report = run(out, *pages)
    assert [(each.title, each.reason) for each in report.skipped] == [
        (n, "in-the-way") for n in "ABC"
    ]
    assert (out / WIKI / "C/en.html").read_text() == "mine"
    assert [each.title for each in run(out, *pages, force=True).skipped] == ["A"]
    assert [path.read_text() for path in outside.iterdir()] == [before]


def test_two_runs_at_once(out):
    def run_another():
        with pytest.raises(sqlnorm.OutputError, match="another process is writing"):
            sqlnorm.extract(out.parent / "a.xml", output=out)

    run(out, article(1, "A"))
    assert counts(run(out, article(1, "A"), progress=AtStage("extracting", run_another))) == (
        0,
        1,
        0,
    )


def test_a_record_of_version_1_and_a_later_one(out):
    shutil.unpack_archive(ROOT / "tests/stored/articles-1.tar.xz", out)
    assert counts(run(out, article(9, "Other"))) == (1, 0, 2)
    assert listing(out) == {f"{WIKI}/Other/en.html": None}
    with closing(sqlite3.connect(out / ".sqlnorm/articles")) as record:
        record.execute("PRAGMA user_version = 2")
    with pytest.raises(sqlnorm.DumpError, match="from a newer sqlnorm"):
        run(out, article(1, "A"))


def test_the_direction_and_the_licence_of_another_wiki(out):
    wiki = {"wiki": "teawiki", "host": "tea.example", "language": "fa"}
    run(out, article(1, "A"), wiki=wiki)
    page = out / "tea.example/wiki/A/fa.html"
    assert '<html lang="fa" dir="rtl">' in page.read_text() and "CC BY" not in page.read_text()
    run(out, article(1, "A"), wiki=wiki, licence="<GFDL>")
    assert "Licence: &lt;GFDL&gt;." in page.read_text()
