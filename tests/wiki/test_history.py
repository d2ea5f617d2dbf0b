"""XML dumps in queries and in databases, alone and beside SQL dumps, and the recipes on them."""

import re
import shutil
from datetime import date

import pytest

import sqlnorm
from harness.paths import FIXTURES, ROOT
from tests.support.engines import rows_of
from tests.support.running import cli, write_sql
from tests.support.stages import AtStage
from tests.support.xml_dumps import AUTHOR, NAMESPACES, TIME, document, page, revision

RECIPES = re.findall(
    r"```sql\n(.*?)```",
    (ROOT / "docs/recipes.md").read_text().partition("## On page history")[2],
    re.DOTALL,
)
PAGE_DUMP = FIXTURES / "examplewiki-20261201-page.sql.gz"
NAME = "examplewiki-20261201-pages-meta-history.xml"
ADDRESS = "<contributor><ip>192.0.2.1</ip></contributor>"
HIDDEN = {"author": '<contributor deleted="deleted"/>', "text_element": '<text deleted="deleted"/>'}
ASKS = "Seals\r\nlive here.{{citation needed|date=2020}}\nMore"
PAGES = [
    page(
        2,
        "Skerry Islands",
        revision(1, "Good {{Citation needed}}", time="2019-11-30T23:30:00Z"),
        revision(2, "Bad", time="2019-12-01T00:00:00Z", author=ADDRESS),
        revision(3, time="2019-12-02T00:00:00Z", **HIDDEN),
        revision(4, "Good {{Citation needed}}", time="2019-12-31T23:59:59Z"),
        revision(5, "Good {{Citation needed}}", time="2020-01-01T00:00:00Z"),
        revision(6, time="2020-01-02T00:00:00Z", **HIDDEN),
        revision(7, "Cited", time="2020-01-03T00:00:00Z"),
    ),
    page(
        3,
        "Île aux Phoques",
        revision(8, ASKS, time="2019-12-05T00:00:00Z"),
        revision(9, "Imported later", time="2019-11-05T00:00:00Z"),
    ),
    page(900, "Обсуждение:New", revision(10, ASKS, time="2020-01-09T00:00:00Z"), namespace=1),
]
LOG_ITEM = (
    f"<logitem><id>1</id><timestamp>{TIME}</timestamp>{AUTHOR}<logtitle>A</logtitle></logitem>"
)


def history(*children, talk="Обсуждение"):
    return document(*children, wiki="examplewiki", namespaces=NAMESPACES | {1: talk})


JOIN = """
    SELECT DISTINCT page.page_id, page_full_title
    FROM revisions JOIN page USING (page_namespace, page_title) ORDER BY 1
"""
JOINED = [(2, "Skerry Islands"), (3, "Île aux Phoques")]
TALK = (
    "SELECT name, canonical_name FROM revisions JOIN namespaces ON id = page_namespace AND id > 0"
)


@pytest.fixture(scope="module")
def xml(tmp_path_factory):
    return write_sql(tmp_path_factory.mktemp("xml"), history(*PAGES), NAME)


def assert_recipes_work(ask):
    on_date, reverts, by_month, matching = map(ask, RECIPES)
    assert sorted(on_date) == [
        ("Skerry Islands", 4, "Good {{Citation needed}}"),
        ("Île aux Phoques", 8, ASKS),
    ]
    assert reverts == [(2, 4, "Ann", 1, 2)]
    assert by_month == [
        (date(2019, 11, 1), "Ann", 2),
        (date(2019, 12, 1), "Ann", 2),
        (date(2019, 12, 1), "192.0.2.1", 1),
        (date(2019, 12, 1), None, 1),
        (date(2020, 1, 1), "Ann", 3),
        (date(2020, 1, 1), None, 1),
    ]
    assert matching == [(3, "Île_aux_Phoques")]
    assert ask(TALK) == [("Обсуждение", "Talk")]


@pytest.mark.parametrize("asking", ["query", "duckdb", "postgres"], indirect=True)
def test_the_recipes_and_a_join_to_page(asking, xml):
    ask = asking(PAGE_DUMP, xml)
    assert_recipes_work(ask)
    assert ask(JOIN) == JOINED


def test_the_recipes_on_parquet_under_any_name(xml, tmp_path):
    sqlnorm.convert(xml, output=tmp_path / "any.parquet")
    assert_recipes_work(lambda sql: rows_of(sqlnorm.query(sql, tmp_path / "any.parquet")))


def test_a_folder_with_xml_and_sql(xml, tmp_path):
    for path in (xml, PAGE_DUMP):
        shutil.copy(path, tmp_path)
    assert rows_of(sqlnorm.query(JOIN, tmp_path)) == JOINED
    assert sqlnorm.read(tmp_path, table="revisions").to_arrow().num_rows == 10
    assert {table.name: table.rows for table in sqlnorm.check(tmp_path).tables} == {
        "page": 48,
        "revisions": 10,
    }


def test_mysql(xml, mariadb, tmp_path):
    report = sqlnorm.load(xml, PAGE_DUMP, into=mariadb.url)
    assert report.working_views == ["namespaces"]
    assert mariadb.query(JOIN) == JOINED
    assert mariadb.query(TALK) == [("Обсуждение", "Talk")]

    renamed = write_sql(tmp_path, history(*PAGES, talk="It's \\ talk"), NAME)
    sqlnorm.load(renamed, into=mariadb.url, replace=True)
    assert mariadb.query(TALK) == [("It's_\\_talk", "Talk")]

    mariadb.query("CREATE OR REPLACE VIEW namespaces AS SELECT 'mine'")
    report = sqlnorm.load(xml, into=mariadb.url, replace=True)
    assert report.views == {"namespaces": "the view namespaces was not created: its name is taken"}
    assert mariadb.query("SELECT * FROM namespaces") == [("mine",)]


def test_postgres_finds_a_title_by_its_index(xml, postgres):
    sqlnorm.load(xml, into=postgres.url)
    (definition,) = postgres.query("SELECT indexdef FROM pg_indexes WHERE indexname ~ 'title'")
    assert definition[0].endswith("(page_namespace, page_title)")


def test_namespaces_from_standard_input(xml, postgres):
    assert cli("load", "-", "--into", postgres.url, stdin=xml.read_bytes()).returncode == 0
    assert postgres.query(TALK) == [("Обсуждение", "Talk")]


def test_a_large_dump_is_searched_only_for_a_table_that_the_query_names(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlnorm.normalize.survey.SMALL_SOURCE_BYTES", 0)
    pages = [page(number, "A", revision(number, "x" * 2000)) for number in range(1, 100)]
    dump = write_sql(tmp_path, history(*pages, LOG_ITEM), NAME)

    def count(table):
        progress = AtStage("", None)
        answer = sqlnorm.query(f"SELECT count(*) FROM {table}", dump, PAGE_DUMP, progress=progress)
        passes = [label.split()[0] for label in progress.labels if "meta-history" in label]
        return rows_of(answer)[0][0], passes

    assert count("page") == (48, [])
    assert count("revisions") == (99, ["reading"])
    assert count("log_items") == (1, [])
    sqlnorm.cache(clear=True)
    assert count("log_items") == (1, ["listing", "reading"])
