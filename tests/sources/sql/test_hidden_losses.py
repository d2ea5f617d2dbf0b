"""SQL that looks whole and plain, but would give wrong rows if read naively."""

import pytest

import sqlnorm
from tests.support.reading import TABLE, assert_holds_the_tables_of, refusal
from tests.support.running import rows_in, write_sql

UNIQUE = "CREATE TABLE t (id int PRIMARY KEY, n int UNIQUE);"
GENERATED = """CREATE TABLE t (id int PRIMARY KEY, n varchar(9),
    g varchar(9) AS (lower(n)) VIRTUAL, UNIQUE KEY u (g));"""
ROWS = "INTO t (id, n) VALUES (1,'a'),(2,'a');"


@pytest.mark.parametrize("words", ["/*! IGNORE */", "/*!40000 IGNORE */", "/*M!100100ignore*/"])
def test_ignore_in_a_version_comment(words, mariadb):
    sql = f"{UNIQUE} INSERT {words} INTO t VALUES (1,1),(2,1);"
    mariadb.restore(sql.encode())
    assert len(mariadb.query("SELECT * FROM t")) == 1
    assert "same key" in refusal(sql)


def test_ignore_in_a_plain_comment_means_nothing():
    sql = "CREATE TABLE t (n int, UNIQUE ((n + 1))); INSERT /* IGNORE */ INTO t VALUES (1);"
    assert rows_in(sql) == [[1]]


@pytest.mark.parametrize("verb", ["INSERT IGNORE", "REPLACE"])
def test_a_unique_index_on_a_column_without_values(verb, mariadb):
    sql = f"{GENERATED} {verb} {ROWS}"
    mariadb.restore(sql.encode())
    assert len(mariadb.query("SELECT * FROM t")) == 1
    assert "cannot tell which rows a server would drop" in refusal(sql)
    assert_holds_the_tables_of(mariadb, mariadb.dump("--insert-ignore"))


def test_a_unique_index_on_an_expression(tmp_path):
    table = "CREATE TABLE t (id int PRIMARY KEY, n varchar(9), UNIQUE KEY u ((lower(n))));"
    insert = f"INSERT IGNORE {ROWS}"
    assert "cannot tell which rows" in refusal(table + insert)
    assert "cannot tell which rows" in refusal(insert, schema=write_sql(tmp_path, table))
    assert len(rows_in(table.replace("UNIQUE", "") + insert)) == 2
    assert len(rows_in(f"-- MySQL dump 10.13\n{table}{insert}\n-- Dump completed\n")) == 2


def test_sqlite_is_known_by_its_sequence_table():
    sql = TABLE + r"INSERT INTO t VALUES(1,'C:\new'); INSERT INTO sqlite_sequence VALUES('t',1);"
    assert "SQLite" in refusal(sql, table="t")


def test_double_quotes_in_a_comment_are_no_sign_of_sqlite():
    assert rows_in(TABLE + """INSERT INTO t /* from "x" */ VALUES (1,'a');""") == [[1, "a"]]


def test_one_part_of_a_mysql_script_is_incomplete(tmp_path):
    values = ",".join(f"({number},'{'x' * 500}')" for number in range(20_000))
    dump = write_sql(tmp_path, f"{TABLE}INSERT INTO t VALUES {values};")
    folder = tmp_path / "parts"
    sqlnorm.convert(dump, output=folder, to="mysql", compress="none", part_size="2M")
    parts = [path.read_bytes() for path in sorted(folder.iterdir())]
    assert len(parts) > 2
    for some in (parts[:1], parts[:-1], [parts[0], parts[-1]]):
        path = write_sql(tmp_path, b"".join(some), "some.mysql.sql")
        with pytest.raises(sqlnorm.IncompleteDump, match="only part of a table"):
            sqlnorm.check(path)
        assert sqlnorm.check(path, allow_incomplete=True).sources[0].complete is False
    joined = sqlnorm.check(write_sql(tmp_path, b"".join(parts), "all.mysql.sql"))
    assert (joined.sources[0].complete, joined.tables[0].rows) == (True, 20_000)
