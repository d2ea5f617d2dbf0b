"""A wiki's newest run, all wikis at once, and a wiki as a source."""

import re

import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.errors import QueryError, UsageError
from sqlnorm.querying.table_names import tables_named_in
from tests.support.engines import rows_of
from tests.support.imitation import add_run
from tests.support.sites import fixture_dump, fixture_dumps, links_dump, put_dumps

LINK_TABLES = ("page", "pagelinks", "redirect", "linktarget")


def ask(sql, *sources, **options):
    return rows_of(sqlnorm.query(sql, *sources, **options))


def files_named_by(sql, *sources):
    with pytest.raises(QueryError) as caught:
        sqlnorm.query(sql, *sources)
    return sorted(re.findall(r"\S+\.sql\.gz(?: \(if)?", str(caught.value)))


def test_a_wikis_name_means_its_newest_run(tmp_path):
    for date, rows in [("20260201", 5), ("20260301", 7), ("20260101", 3)]:
        put_dumps(tmp_path, "aawiki", date, {"pagelinks": links_dump(rows)})
    put_dumps(tmp_path, "bbwiki", "20250101", {"pagelinks": links_dump(2)})
    assert ask("SELECT count(*) FROM AAwiki.pagelinks", tmp_path) == [(7,)]
    sql = "SELECT wiki, count(*) FROM all_wikis.pagelinks GROUP BY ALL ORDER BY ALL"
    assert ask(sql, tmp_path) == [("aawiki", 7), ("bbwiki", 2)]


def test_a_view_spans_wikis_of_different_eras(tmp_path):
    old = {table: fixture_dump(table, "20150601") for table in LINK_TABLES[:3]}
    put_dumps(tmp_path, "aawiki", "20150601", old)
    put_dumps(tmp_path, "bbwiki", "20261201", fixture_dumps(*LINK_TABLES))
    links = ask("FROM examplewiki.links", FIXTURES)
    expected = [(wiki, *link) for wiki in ("aawiki", "bbwiki") for link in links]
    assert sorted(ask("FROM all_wikis.links", tmp_path), key=repr) == sorted(expected, key=repr)
    assert files_named_by("FROM all_wikis.linktarget", tmp_path) == [
        "aawiki-20150601-linktarget.sql.gz"
    ]


def test_an_older_run_never_fills_a_gap_and_all_gaps_are_named(tmp_path):
    put_dumps(tmp_path, "aawiki", "20261101", fixture_dumps(*LINK_TABLES))
    put_dumps(tmp_path, "aawiki", "20261201", fixture_dumps("pagelinks"))
    lacking = [f"aawiki-20261201-{table}.sql.gz" for table in ("linktarget", "page", "redirect")]
    assert files_named_by("FROM aawiki.links", tmp_path) == lacking
    assert files_named_by("FROM aawiki.links, aawiki.page_props", tmp_path) == sorted(
        [*lacking, "aawiki-20261201-page_props.sql.gz"]
    )


def test_a_table_that_only_some_eras_need_is_named_as_such():
    page = FIXTURES / "examplewiki-20261201-page.sql.gz"
    assert files_named_by("FROM categories, language_links", page) == [
        "examplewiki-20261201-categorylinks.sql.gz",
        "examplewiki-20261201-langlinks.sql.gz",
        "examplewiki-20261201-linktarget.sql.gz (if",
    ]


def test_the_source_that_an_error_suggests_works(mirror):
    add_run(mirror.root, "xxwiki", "20261201", fixture_dumps("page", "redirect"), None, None)
    sql = "SELECT count(*) FROM page"
    with pytest.raises(QueryError, match="or add the source xxwiki/20261201:page"):
        ask(sql, "xxwiki:redirect", mirror=mirror.url)
    assert ask(sql, "xxwiki:redirect", "xxwiki/20261201:page", mirror=mirror.url) == [(48,)]


def test_a_wiki_brings_the_querys_tables_from_one_run(mirror):
    add_run(mirror.root, "xxwiki", "20261101", fixture_dumps(*LINK_TABLES, "iwlinks"), None, None)
    newest = fixture_dumps(*LINK_TABLES[:3])
    add_run(mirror.root, "xxwiki", "20261201", newest, {"linktarget": "waiting"}, None)
    sql = "SELECT count(*) AS iwlinks FROM xxwiki.links"
    assert ask(sql, "xxwiki", mirror=mirror.url) == [(69,)]
    assert sorted(path.rpartition("/")[2] for path in mirror.sent if path.endswith(".gz")) == [
        f"xxwiki-20261101-{table}.sql.gz" for table in sorted(LINK_TABLES)
    ]
    assert ask("SELECT count(*) FROM page", "xxwiki/20261201", mirror=mirror.url) == [(48,)]
    with pytest.raises(UsageError, match=r"uses no table of xxwiki.* has .*pagelinks"):
        ask("FROM pages", "xxwiki", mirror=mirror.url)
    with pytest.raises(UsageError, match="Write xxwiki/20261101 in place of xxwiki"):
        ask("FROM xxwiki_20261101.page", "xxwiki", mirror=mirror.url)
    with pytest.raises(QueryError, match="syntax error"):
        ask("SELEC 1 FROM page", "xxwiki", mirror=mirror.url)


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("DESCRIBE links", ["links"]),
        ("SUMMARIZE page", ["page"]),
        ("PIVOT page ON page_namespace USING count(*)", ["page"]),
        ("WITH RECURSIVE page AS (SELECT 1 UNION FROM page) FROM page", []),
        ("WITH a AS (FROM page), page AS (FROM a) FROM page", ["page"]),
        ("CREATE TABLE image AS FROM page; FROM image -- JOIN redirect", ["page"]),
        ("COPY (FROM page WHERE page_id = $id) TO 'redirect'", ["page"]),
    ],
)
def test_the_tables_that_a_query_names(sql, names):
    assert [named.name for named in tables_named_in(sql)] == names


def test_another_applications_database_is_not_a_wiki():
    sql = "SELECT wiki, count(*) FROM all_wikis.page GROUP BY wiki"
    sources = FIXTURES / "examplewiki-20261201-page.sql.gz", FIXTURES / "shop.sql.gz"
    assert ask(sql, *sources) == [("examplewiki", 48)]


def test_another_application_is_not_told_to_fetch_a_wikis_files():
    with pytest.raises(QueryError, match="links does not exist") as raised:
        ask("FROM links", FIXTURES / "shop.sql.gz")
    assert "fetch" not in str(raised.value)
