"""Which articles are taken, in which revision, and why others are not."""

import json

import pytest

import sqlnorm
from tests.extracting.dumps import (
    article,
    extracted,
    reasons,
    redirect,
    titles_of,
    write_dump,
    write_example,
    write_list,
)
from tests.support.running import cli
from tests.support.stages import AtStage
from tests.support.xml_dumps import page, revision

OLD, NEW = "2001-01-01T00:00:00Z", "2002-01-01T00:00:00Z"


def passes(progress):
    return len([label for label in progress.labels if label.startswith("searching")])


@pytest.mark.parametrize("as_parquet", [False, True])
@pytest.mark.parametrize("is_chosen", [False, True])
def test_the_newest_revision_by_time_and_never_an_older_one(is_chosen, as_parquet, tmp_path):
    def without_text(page_id, title, element):
        newer = revision(page_id * 10 + 1, time=NEW, text_element=element)
        return page(page_id, title, revision(page_id * 10, "old", time=OLD), newer)

    source = write_dump(
        tmp_path / "a.xml",
        page(1, "Imported", revision(1, "new", time=NEW), revision(2, "old", time=OLD)),
        page(2, "Scattered", revision(3, "old", time=OLD)),
        without_text(3, "Hidden", '<text deleted="deleted" />'),
        without_text(4, "Lost", '<text bytes="9" />'),
        page(2, "Scattered", revision(4, "new", time=NEW)),
        page(5, "Talk:Imported", revision(5), namespace=1),
        page(6, "Data", revision(6, "{}", more="<model>json</model>")),
        article(7, "Unmarked", "#WEITERLEITUNG [[imported#Top]]"),
    )
    if as_parquet:
        source = sqlnorm.convert(source, output=tmp_path / "a.parquet") and tmp_path / "a.parquet"
    titles = write_list(tmp_path, "Unmarked", "Scattered", "Hidden", "Lost") if is_chosen else ()
    rows, report = extracted(tmp_path, source, titles=titles)
    assert [(row["title"], row["revision_id"], row["text"]) for row in rows] == [
        ("Imported", 1, "new"),
        ("Scattered", 4, "new"),
    ]
    skipped = [(each.title, each.reason) for each in report.skipped]
    assert (report.written, skipped) == (2, [("Hidden", "hidden-text"), ("Lost", "missing-text")])


def test_a_later_dump_of_the_same_wiki_wins(tmp_path):
    later = write_dump(tmp_path / "a.xml", page(1, "A", revision(9, "new", time=NEW)))
    full = write_dump(
        tmp_path / "b.xml", page(1, "A", revision(1, "old", time=OLD)), article(2, "B")
    )
    rows, _ = extracted(tmp_path, full, later)
    assert sorted(row["text"] for row in rows) == ["About 2.", "new"]


def test_two_wikis_with_one_database_name_stay_apart(tmp_path):
    dumps = [
        write_dump(
            tmp_path / f"{name}.xml", article(1, name), wiki="my_wiki", host=f"{name}.example"
        )
        for name in "AB"
    ]
    rows, _ = extracted(tmp_path, *dumps)
    assert [(row["wiki"], row["title"]) for row in rows] == [("my_wiki", "A"), ("my_wiki-2", "B")]


def test_titles_redirects_and_the_reasons_for_the_rest(tmp_path):
    dump = write_dump(
        tmp_path / "a.xml",
        article(1, "Éclair & tea"),
        article(2, "End"),
        redirect(3, "Middle", "End"),
        redirect(4, "Start", "Middle"),
        redirect(5, "Ebb", "Flow"),
        redirect(6, "Flow", "Ebb"),
        redirect(7, "Broken", "Nowhere"),
        redirect(8, "Away", "User:Ann"),
        article(9, "Not chosen"),
    )
    expected = {"Ebb": "redirect-loop", "Broken": "broken-redirect", "Away": "not-an-article"}
    expected |= {"talk:End": "not-an-article", "END": "no-page"}
    titles = write_list(tmp_path, "%C3%A9clair__&_tea#History", "start", "End", *expected)
    urls = write_list(tmp_path, "de:Tee", "Tea", name="urls")
    rows, report = extracted(tmp_path, dump, titles=titles, wikipedia_urls=[urls])
    assert titles_of(rows) == ["Éclair & tea", "End"]
    assert reasons(report) == expected | {"de:Tee": "no-wiki", "Tea": "not-understood"}


@pytest.mark.parametrize(("title", "expected"), [("Forward", 1), ("Back", 2)])
def test_only_a_redirect_that_points_back_takes_another_pass(title, expected, tmp_path):
    pages = redirect(1, "Forward", "A"), article(2, "A"), redirect(3, "Back", "A")
    progress = AtStage("", None)
    dump, titles = write_dump(tmp_path / "a.xml", *pages), write_list(tmp_path, title)
    rows, _ = extracted(tmp_path, dump, titles=titles, progress=progress)
    assert (titles_of(rows), passes(progress)) == (["A"], expected)


def test_an_id_gives_its_article_in_every_wiki(tmp_path):
    sources = write_example(tmp_path, "20261201", "page_props")
    german = write_dump(
        tmp_path / "dewiki-20261201-pages-articles.xml",
        article(1, "Leuchtturm"),
        article(2, "Tee"),
        wiki="dewiki",
        host="de.wikipedia.org",
    )
    tags = write_list(tmp_path, "wikidata\twikipedia", "Q9010;Q1\t", "\tde:Tee")
    with pytest.raises(sqlnorm.UsageError, match=r"sources: dewiki-20261201-page_props\.sql\.gz"):
        extracted(tmp_path, *sources, german, osm_tags=tags)
    props = tmp_path / "dewiki-20261201-page_props.sql"
    props.write_text(
        "CREATE TABLE page_props (pp_page int unsigned NOT NULL, pp_propname varbinary(60) NOT NULL, pp_value blob NOT NULL, pp_sortkey float, PRIMARY KEY (pp_page, pp_propname));"
        "INSERT INTO page_props VALUES (1,'wikibase_item','Q9010',NULL);"
    )
    rows, report = extracted(tmp_path, *sources, german, props, osm_tags=tags)
    assert [(row["wiki"], row["title"], row["item"]) for row in rows] == [
        ("examplewiki", "Lighthouse", "Q9010"),
        ("dewiki", "Leuchtturm", "Q9010"),
        ("dewiki", "Tee", None),
    ]
    assert reasons(report) == {"Q1": "no-item"}


@pytest.mark.parametrize(
    ("date", "tables", "depth", "more"),
    [
        ("20150601", ["page", "categorylinks"], 0, []),
        ("20261201", ["page", "categorylinks", "linktarget"], 9, ["Großer Fels", "灯台島"]),
    ],
)
def test_a_category(date, tables, depth, more, tmp_path):
    sources = write_example(tmp_path, date, *tables)
    categories = ["category:islands", "It's {none}"]
    with pytest.raises(sqlnorm.UsageError, match=rf"examplewiki-{date}-{tables[-1]}\.sql\.gz"):
        extracted(tmp_path, *sources[:-1], category=categories)
    rows, report = extracted(tmp_path, *sources, category=categories, depth=depth)
    assert titles_of(rows) == ["Skerry Islands", "Île aux Phoques", *more]
    assert reasons(report) == {"It's {none}": "empty-category"}


def test_sources_without_text_are_refused(tmp_path):
    stub = revision(1, text_element='<text id="1" bytes="5" />')
    empty = revision(2, text_element='<text id="2" bytes="0" />')
    for others in ([], [page(2, "B", stub)], [page(2, "Empty", empty)]):
        stubs = write_dump(tmp_path / "a.xml", page(1, "A", stub), *others)
        with pytest.raises(sqlnorm.DumpError, match=r"as in a stub dump.*pages-articles"):
            extracted(tmp_path, stubs)
    with pytest.raises(sqlnorm.UsageError, match="no article text"):
        extracted(tmp_path, write_example(tmp_path, "20261201", "page")[1])
    assert not (tmp_path / "out.jsonl").exists()


def test_the_command_between_two_pipes(tmp_path):
    dump = write_dump(
        tmp_path / "a.xml", article(1, "A"), redirect(2, "B", "A"), article(3, "C", "[[d]]{{x}}")
    )
    titles = write_list(tmp_path, "B", "c", *(f"No {number}" for number in range(11)))
    done = cli("extract", "-", "-o", "-", "--titles", titles, stdin=dump.read_bytes())
    assert (
        json.loads(done.stdout)["html"] == '<p><a href="https://en.wikipedia.org/wiki/D">d</a></p>'
    )
    summary = done.stderr
    assert "B: it redirects to 'A', and a pipe cannot be searched again" in summary
    assert "and 2 more, which --json lists" in summary
    assert "1 kind of template with no rule (see --rules). Most used: x (1)" in summary


def test_a_numbered_list_in_a_script_without_capitals_is_no_redirect(tmp_path):
    pages = article(1, "甲", "#参见[[乙]]\n#其他"), article(2, "乙", "#重定向[[甲]]")
    rows, _ = extracted(tmp_path, write_dump(tmp_path / "a.xml", *pages))
    assert titles_of(rows) == ["甲"]
