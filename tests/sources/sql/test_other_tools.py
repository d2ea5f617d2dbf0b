"""Files from SQLite, MySQL Shell and spreadsheets, which look like ours and are not."""

import sqlite3
from contextlib import closing

import pytest

import sqlnorm
from tests.support.reading import assert_holds_the_tables_of, assert_reads_as_mariadb_does, refusal
from tests.support.running import cli, rows_in, write_sql

ROW = r"INSERT INTO t VALUES (1,'C:\new');"
SHELL_HEADER = "-- MySQLShell dump 2.0.1  Distrib Ver 8.4.0 for Linux on x86_64\n--\n"


@pytest.mark.parametrize(
    "sql",
    [
        f"BEGIN TRANSACTION; CREATE TABLE `t` (`id` INTEGER, `v` TEXT); {ROW} COMMIT;",
        f"-- Exported\nPRAGMA encoding = 'UTF-8'; CREATE TABLE t (id INTEGER, v TEXT); {ROW}",
        f'CREATE TABLE IF NOT EXISTS "t" (id INTEGER, v TEXT); {ROW}',
        f'CREATE TABLE t (id INTEGER, "v" TEXT); {ROW}',
        f"CREATE TABLE 't' (id INTEGER, v TEXT); {ROW}",
        f"CREATE TABLE [t] ([id] INTEGER, [v] TEXT); {ROW}",
        f"CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, v TEXT); {ROW}",
        f"CREATE TABLE t (id INTEGER, v TEXT, PRIMARY KEY (id AUTOINCREMENT)); {ROW}",
        f"CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT) WITHOUT ROWID; {ROW}",
        f"CREATE TABLE t (id INTEGER, v TEXT COLLATE NOCASE); {ROW}",
        f"CREATE TABLE t (id INTEGER, v VARCHAR); {ROW}",
        "CREATE TABLE t (id INTEGER, v TEXT); INSERT INTO \"t\" VALUES (1,'a');",
    ],
)
def test_sqlites_sql_is_refused_by_name(sql, mariadb):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(sql)
        iterdump = "\n".join(database.iterdump())
    with pytest.raises(Exception, match="ERROR 1"):
        mariadb.restore(sql.encode())
    assert "SQLite" in refusal(sql)
    assert "SQLite" in refusal(iterdump)


def test_mysqls_sql_is_not_taken_for_it(mariadb):
    sql = """CREATE TABLE t (autoincrement int, `a"b` enum("x", "y") DEFAULT "x" COMMENT 'ON "z"',
        strict varchar (9) CHECK (strict NOT IN ("p", "q")), PRIMARY KEY (autoincrement));
        BEGIN; INSERT INTO t (autoincrement, `a"b`, strict) VALUES (1,"y","a\\\\b"); COMMIT;"""
    assert_reads_as_mariadb_does(mariadb, sql)


@pytest.mark.parametrize("options", [[], ["--compact"], ["--skip-comments"]])
def test_mysqldumps_ansi_form_is_read(options, mariadb):
    mariadb.restore(f"CREATE TABLE t (id int PRIMARY KEY, v text); {ROW}".encode())
    assert_holds_the_tables_of(mariadb, mariadb.dump("--compatible=ansi", *options))


def test_a_mysql_shell_dump_is_refused_by_name_but_serves_as_a_schema(tmp_path):
    write_sql(tmp_path, SHELL_HEADER, "@.sql")
    table = write_sql(tmp_path, f"{SHELL_HEADER}CREATE TABLE t (id int, v text);", "shop@t.sql")
    assert "MySQL Shell" in refusal(table)
    assert "MySQL Shell" in refusal(tmp_path)
    assert "MySQL Shell" in cli("check", "-", stdin=table.read_bytes()).stderr
    assert rows_in("INSERT INTO t VALUES (1,'a');", schema=table) == [[1, "a"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id;price\n1;2,50\n", "semicolons"),
        ('"id";"a, b"\r\n1;"x"\r\n', "semicolons"),
        ("id;price, net\n1;2,50\n", "semicolons"),
        ("id\tname\n1\tTea\n", "tabs"),
        ("id|name\n", "vertical bars"),
        ("sep=;\nid;a;b\n1;2;3\n", "sep=;"),
    ],
)
def test_csv_with_another_separator_is_refused_with_the_cause(text, cause, tmp_path):
    assert cause in refusal(write_sql(tmp_path, text, "t.csv"))


@pytest.mark.parametrize(("name", "value"), [("v", "a;b\tc"), ("a;b", "c")])
def test_our_csv_of_one_column_is_read(name, value, tmp_path):
    dump = write_sql(tmp_path, f"CREATE TABLE t (`{name}` text); INSERT INTO t VALUES ('{value}');")
    sqlnorm.convert(dump, output=tmp_path / "t.csv")
    assert list(sqlnorm.read(tmp_path / "t.csv")) == [{name: value}]
