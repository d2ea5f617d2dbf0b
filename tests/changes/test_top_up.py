"""`apply` with Wikimedia's adds-changes files."""

import bz2
import json

import pyarrow.parquet as pq
import pytest

import sqlnorm
from tests.changes.test_xml_changes import assert_has_rows_of, parquet_of, saved, with_slot
from tests.databases.targets import DuckdbFile, target_of
from tests.publishing.test_xml import HISTORY, add_history, packed, publish
from tests.support.xml_dumps import page, revision

BASE = "testwiki-20260101-pages-meta-history.xml"
HIDDEN = {"text_element": '<text deleted="deleted"/>', "author": '<contributor deleted="deleted"/>'}
REDIRECT = '<redirect title="A"/>'


def edit(revision_id):
    return revision(revision_id, f"Text {revision_id}", more="<parentid>1</parentid>")


def stub(revision_id):
    return revision(revision_id, text_element=f'<text bytes="5" id="{revision_id}"/>')


def rows_of(path):
    return pq.read_table(path).to_pylist()


@pytest.fixture
def days(tmp_path):
    """A dump, two adds-changes files, and a dump of what they should make together."""
    base = saved(
        tmp_path,
        BASE,
        page(1, "A", revision(1), revision(2, **HIDDEN), edit(3)),
        page(2, "B", revision(4)),
        page(4, "Untouched", revision(5)),
        page(5, "Newer here", revision(6), edit(20)),
    )
    first = saved(
        tmp_path,
        "day1.xml",
        page(1, "A", edit(2), revision(3, **HIDDEN), edit(10)),
        page(2, "B2", edit(11)),
        page(3, "New", revision(12)),
        page(5, "Older there", edit(13)),
        page(6, "Another id", revision(5)),
    )
    second = saved(tmp_path, "day2.xml", page(2, "B3", edit(11), edit(21), more=REDIRECT))
    as_published = tmp_path / "testwiki-20260103-pages-meta-hist-incr.xml.bz2"
    as_published.write_bytes(bz2.compress(second.read_bytes()))
    expected = saved(
        tmp_path,
        "expected.xml",
        page(
            1,
            "A",
            revision(1),
            revision(2, **HIDDEN),
            revision(3, more="<parentid>1</parentid>", **HIDDEN),
            edit(10),
        ),
        page(2, "B3", revision(4), edit(11), edit(21), more=REDIRECT),
        page(3, "New", revision(12)),
        page(4, "Untouched", revision(5)),
        page(5, "Newer here", revision(6), edit(13), edit(20)),
    )
    return base, first, as_published, expected


@pytest.mark.parametrize("memory", ["4k", None])
def test_a_file_is_topped_up(memory, days, tmp_path):
    base, first, second, expected = days
    once, twice = tmp_path / "once.parquet", tmp_path / "twice.parquet"
    report = sqlnorm.apply(first, second, onto=base, output=once, memory=memory)
    assert rows_of(once) == rows_of(parquet_of(expected))
    assert [(each.inserted, each.updated, each.deleted) for each in report.applied] == [(5, 2, 0)]
    assert "lack moves and deletions" in report.sources[-1].notes[0]
    sqlnorm.apply(first, onto=once, output=twice, memory=memory)
    assert twice.read_bytes() == once.read_bytes()


@pytest.mark.parametrize("kind", ["postgres", "mariadb", "duckdb", "sqlite"])
def test_a_database_is_topped_up(kind, days, request, tmp_path):
    base, first, second, expected = days
    target = target_of(kind, request)
    sqlnorm.load(base, into=target.url)
    sqlnorm.apply(second, first, into=target.url)
    assert_has_rows_of(target, expected)
    record = "SELECT source, dump_date, row_count, options FROM sqlnorm_tables"
    assert list(target.query(record)) == [(BASE, "20260101", 12, '{"topped_up": true}')]
    (again,) = sqlnorm.apply(first, into=target.url).applied
    assert (again.inserted, again.updated, again.deleted) == (0, 0, 0)

    # Only a change set that starts from the topped-up rows fits.
    later = saved(tmp_path, "later.xml", page(1, "A", revision(1)))
    sqlnorm.diff(base, later, output=tmp_path / "stale.parquet")
    with pytest.raises(sqlnorm.DumpError, match="topped up"):
        sqlnorm.apply(tmp_path / "stale.parquet", into=target.url)
    sqlnorm.diff(expected, later, output=tmp_path / "fitting.parquet")
    sqlnorm.apply(tmp_path / "fitting.parquet", into=target.url)
    assert json.loads(target.query(record)[0][-1]) == {}


@pytest.mark.parametrize("cut", [{}, {"allow_incomplete": True}])
@pytest.mark.parametrize(("kind", "ending"), [("postgres", "pg"), ("mariadb", "mysql")])
def test_a_script_of_changes_ends_a_top_up(kind, ending, cut, days, request, tmp_path):
    base, first, second, expected = days
    target = target_of(kind, request)
    sqlnorm.load(base, into=target.url, indexes=False)
    sqlnorm.apply(first, second, into=target.url)
    script = tmp_path / f"changes.{ending}.sql"
    if cut:
        base.write_text(base.read_text().replace("</mediawiki>", ""))
    sqlnorm.diff(expected, base, output=script, **cut)
    if kind == "postgres":
        target.psql(script)
    else:
        target.restore(script)
    ((options,),) = target.query("SELECT options FROM sqlnorm_tables")
    assert json.loads(options) == {"no_indexes": True, **cut}


def test_a_table_keeps_the_options_of_its_load(days, postgres):
    base, first, *_ = days
    options = {"columns": "page_id,revision_id,page_title", "where": "page_id = 2"}
    sqlnorm.load(base, into=postgres.url, **options)
    sqlnorm.apply(first, into=postgres.url)
    assert postgres.query("SELECT * FROM revisions ORDER BY 2") == [(2, 4, "B2"), (2, 11, "B2")]


def test_an_edited_table_is_refused(days, postgres):
    sqlnorm.load(days[0], into=postgres.url)
    postgres.query("DELETE FROM revisions WHERE revision_id = 5")
    with pytest.raises(sqlnorm.DatabaseError, match="changed since it was loaded"):
        sqlnorm.apply(days[1], into=postgres.url)


def topped_up(folder, base, *files, **options):
    paths = [saved(folder, f"{n}.xml", *pages, **options) for n, pages in enumerate(files)]
    sqlnorm.apply(*paths, onto=saved(folder, BASE, *base), output=folder / "out.parquet")
    return [(row["revision_id"], row["revision_text"]) for row in rows_of(folder / "out.parquet")]


def test_current_revisions_are_replaced(tmp_path):
    base = [page(1, "A", edit(2)), page(2, "B", edit(9)), page(4, "D", edit(3))]
    day = [page(1, "A", edit(5), edit(6)), page(2, "B", edit(7)), page(3, "C", edit(4), edit(8))]
    assert topped_up(tmp_path, base, day) == [(n, f"Text {n}") for n in (6, 9, 8, 3)]


def test_first_revisions_are_a_history(tmp_path):
    rows = topped_up(tmp_path, [page(1, "A", revision(1))], [page(1, "A", edit(2))])
    assert rows == [(1, "Text"), (2, "Text 2")]


def test_a_day_without_edits_changes_nothing(tmp_path):
    assert topped_up(tmp_path, [page(1, "A", revision(1))], []) == [(1, "Text")]


@pytest.mark.parametrize(
    ("base", "day", "rows"),
    [(revision(1), stub(1), [(1, "Text")]), (stub(1), stub(2), [(1, None), (2, None)])],
)
def test_stubs_blank_no_text_and_top_up_stubs(base, day, rows, tmp_path):
    assert topped_up(tmp_path, [page(1, "A", base)], [page(1, "A", day)]) == rows


@pytest.mark.parametrize(
    ("base", "day", "wiki", "message"),
    [
        (revision(1), stub(2), "testwiki", "needs texts"),
        (stub(1), edit(2), "testwiki", "has texts"),
        (revision(1), edit(2), "otherwiki", "is from otherwiki"),
    ],
)
def test_a_file_that_does_not_belong_is_refused(base, day, wiki, message, tmp_path):
    with pytest.raises(sqlnorm.DumpError, match=message):
        topped_up(tmp_path, [page(1, "A", base)], [page(1, "A", day)], wiki=wiki)
    assert not (tmp_path / "out.parquet").exists()


def test_slots_are_topped_up_and_hidden_with_their_revisions(tmp_path):
    base = saved(tmp_path, BASE, page(1, "A", with_slot(1), with_slot(2)))
    day = saved(tmp_path, "day.xml", page(1, "A", revision(2, **HIDDEN), with_slot(3)))
    sqlnorm.apply(day, onto=base, output=tmp_path / "out")
    slots = rows_of(tmp_path / "out/revision_slots.parquet")
    found = [(row["revision_id"], row["slot_text"] is None) for row in slots]
    assert found == [(1, False), (2, True), (3, False)]


def test_sync_keeps_a_top_up_until_there_is_a_later_run(serve, tmp_path):
    dumps, site, into = tmp_path / "dumps", tmp_path / "site", tmp_path / "wiki.duckdb"

    def add_run(date, *ids):
        history = packed(page(1, "A", revision(1), *map(edit, ids)))
        add_history(dumps, date, {f"{HISTORY}.xml.bz2": history})
        publish(dumps, site)

    def synced():
        sqlnorm.sync("xxwiki", HISTORY, into=into, mirror=url)
        return DuckdbFile(str(into)).query("SELECT revision_id FROM revisions ORDER BY 1")

    add_run("20260101")
    add_run("20260201", 2)
    url = serve(site).url
    synced()
    sqlnorm.apply(saved(tmp_path, "day.xml", page(1, "A", edit(3)), wiki="xxwiki"), into=into)
    assert synced() == [(1,), (2,), (3,)]
    add_run("20260301", 4)
    assert synced() == [(1,), (4,)]
