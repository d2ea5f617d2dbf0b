"""Rows that come without a CREATE TABLE."""

import pytest

from harness.paths import FIXTURES
from tests.support.reading import refusal
from tests.support.running import tables_in, write_sql


@pytest.mark.parametrize("options", [[], ["--complete-insert"]])
def test_a_schema_file_gives_the_definitions(options, mariadb, tmp_path):
    mariadb.query("CREATE TABLE t (v text, id int PRIMARY KEY, hidden int INVISIBLE)")
    mariadb.query("CREATE TABLE u (day date) SELECT '2015-06-01' AS day")
    mariadb.query("INSERT INTO t (v, id, hidden) VALUES ('é', 2, 7), (NULL, 1, NULL)")
    schema = write_sql(tmp_path, mariadb.dump("--no-data"))
    rows = mariadb.dump("--no-create-info", *options)
    assert tables_in(rows, schema=schema) == tables_in(mariadb.dump())
    assert "pass --schema" in refusal(rows)


@pytest.mark.parametrize("name", ["20150601-page", "20150601-pagelinks", "20261201-categorylinks"])
def test_column_lists_are_enough_for_mediawikis_tables(name, mariadb):
    dump = FIXTURES / f"examplewiki-{name}.sql.gz"
    mariadb.restore(dump)
    assert tables_in(mariadb.dump("--no-create-info", "--complete-insert")) == tables_in(dump)


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO pagelinks VALUES (1,0,2);",  # Its columns have had several orders.
        "INSERT INTO pagelinks (pl_from, pl_target_id, mine) VALUES (1,0,2);",
        "INSERT INTO category (id, title) VALUES (1,'a');",
    ],
)
def test_nothing_is_guessed(sql):
    assert "pass --schema" in refusal(sql)


def test_an_alteration_before_the_rows_is_not_skipped(tmp_path):
    schema = write_sql(tmp_path, "CREATE TABLE t (a int, b int);")
    rows = "INSERT INTO t VALUES (1,2);"
    harmless = "ALTER TABLE t AUTO_INCREMENT=5, ADD KEY (a);"
    assert tables_in(harmless + rows, schema=schema)["t"].rows == [[1, 2]]
    assert "may change" in refusal(f"ALTER TABLE t MODIFY b int FIRST; {rows}", schema=schema)
