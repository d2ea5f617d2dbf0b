"""--columns and --where."""

import duckdb
import pytest

import sqlnorm
from harness.paths import FIXTURES
from tests.support.running import checked, converted, rows_in, tables_in, write_sql
from tests.support.stages import AtStage

PAGE = FIXTURES / "examplewiki-20150601-page.sql.gz"
LINKS = FIXTURES / "examplewiki-20150601-pagelinks.sql.gz"


def test_where_sees_portable_values_and_columns_that_are_left_out():
    where = (
        "page_namespace = 0 AND page_touched > TIMESTAMPTZ '2001-01-01' AND page.page_lang IS NULL"
    )
    expected = [[row[2], row[0]] for row in rows_in(PAGE) if row[1] == 0 and row[7]]
    assert tables_in(PAGE, where=where, columns="page_title,page_id")["page"] == (
        ["page_title", "page_id"],
        expected,
    )
    assert 0 < len(expected) < 48


def test_without_its_key_a_table_is_still_in_key_order(mariadb):
    assert rows_in(LINKS, columns="pl_title") == [[row[3]] for row in rows_in(LINKS)]
    mariadb.restore(converted(PAGE, "mysql", columns="page_len,page_touched"))
    assert mariadb.query("SELECT count(*) FROM page") == [(48,)]


def test_rows_are_filtered_before_the_sort_and_the_checks():
    dump = "CREATE TABLE t (id int PRIMARY KEY, keep int, day date); INSERT INTO t VALUES (2,1,NULL), (2,0,'1970-00-00'), (1,1,NULL), (3,NULL,NULL)"
    assert rows_in(f"{dump};", where="keep") == [[1, 1, None], [2, 1, None]]
    with pytest.raises(sqlnorm.DumpError, match="row 5 "):
        rows_in(f"{dump}, (4,1,'1970-00-00');", where="keep")


def test_each_applies_to_the_tables_that_have_its_columns(tmp_path):
    report = sqlnorm.convert(
        PAGE, LINKS, output=tmp_path, to="parquet", where="page_id < 3", columns="page_id"
    )
    assert [table.rows for table in report.tables] == [2, 69]
    assert "none of its columns" in report.tables[1].notes[0]
    assert checked(tmp_path / "examplewiki-20150601-page.parquet").key == ["page_id"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "page_nmespace = 0"}, "page_nmespace"),
        ({"where": "page_id = 1 AND pl_from = 1"}, "pl_from"),
        ({"where": "page_id = 1; DROP TABLE x"}, "--where"),
        ({"where": "max(page_id) > 1"}, "aggregate"),
        ({"columns": "page_id,titel"}, "no column `titel`"),
    ],
)
def test_a_mistake_is_refused_before_the_rows_are_read(options, message, tmp_path, postgres):
    options |= {"progress": AtStage("reading", lambda: pytest.fail("the dump was read"))}
    with pytest.raises(sqlnorm.UsageError, match=message):
        sqlnorm.convert(PAGE, LINKS, output=tmp_path, **options)
    with pytest.raises(sqlnorm.UsageError, match=message):
        sqlnorm.load(PAGE, LINKS, into=postgres.url, **options)


def test_a_mistyped_condition_loads_nothing_from_a_backup_of_many_tables(tmp_path, postgres):
    dumps = [
        write_sql(tmp_path, f"CREATE TABLE {name} (a int);", f"{n}.sql")
        for n, name in enumerate("xy")
    ]
    with pytest.raises(sqlnorm.UsageError, match="nope"):
        sqlnorm.load(*dumps, into=postgres.url, where="nope = 1")
    assert postgres.query("SELECT to_regclass('x')") == [(None,)]


@pytest.mark.parametrize("memory", [None, "2k"])
@pytest.mark.parametrize(
    "where",
    [
        "COLUMNS(*) > 0",
        "COLUMNS('a|row') IS NOT NULL -- a comment",
        "least(*COLUMNS(*)) > 0",
        "COLUMNS(* EXCLUDE (a)) > 1",
        "#2 > 1",
        "#1 = 1 AND b > 0",
        "t = {'a': 1, 'b': 1}",
        "t::text NOT LIKE '%row%' AND t.a > 1",
        "(SELECT len(json_keys(to_json(t)))) = 2",
        "a IN (SELECT * FROM range(2))",
        "EXISTS (SELECT * FROM range(3) WHERE range = b + 1)",
        "a.abs() = 2",
    ],
)
def test_where_sees_what_duckdb_sees_in_the_table(where, memory):
    rows = ",".join(["(1,1),(2,0),(3,NULL),(1,1),(-2,5),(4,2)"] * 20)
    sql = f"CREATE TABLE t (a int, b int); INSERT INTO t VALUES {rows};"
    expected = duckdb.connect().sql(f"{sql} FROM t WHERE {where}\nORDER BY rowid").fetchall()
    assert rows_in(sql, where=where, memory=memory) == list(map(list, expected)) != []


@pytest.mark.parametrize("where", ["#2 = 0", '"sqlnorm row" = 0', "a IN (SELECT a FROM batch)"])
def test_where_cannot_reach_what_is_ours(where):
    with pytest.raises(sqlnorm.UsageError, match="--where"):
        rows_in("CREATE TABLE t (a int); INSERT INTO t VALUES (1);", where=where)


def test_where_refuses_a_generated_column_that_has_no_values():
    sql = "CREATE TABLE t (a int, b int AS (a + 1)); INSERT INTO t (a) VALUES (1);"
    with pytest.raises(sqlnorm.UsageError, match="generated column `b`"):
        rows_in(sql, where="COLUMNS(*) > 0")


def test_where_finds_a_later_table_of_a_large_file_that_is_named_after_the_first(tmp_path):
    filler = "x" * 1000
    users = ",".join(f"({number},'{filler}')" for number in range(5000))
    sql = f"""CREATE TABLE users (id int PRIMARY KEY, name text); INSERT INTO users VALUES {users};
        CREATE TABLE other (zz int PRIMARY KEY); INSERT INTO other VALUES (1),(2),(3);"""
    dump = write_sql(tmp_path, sql, "users.sql")
    report = sqlnorm.convert(dump, output=tmp_path / "out", to="parquet", where="zz > 1")
    assert [(table.name, table.rows) for table in report.tables] == [("users", 5000), ("other", 2)]
