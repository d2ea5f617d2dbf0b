"""Statements that are not carried out, and files that are no MySQL dumps."""

import gzip
import io
import tarfile
import zipfile

import pytest

import sqlnorm
from tests.support.reading import TABLE, in_chunks, read_chunks, refusal
from tests.support.running import converted, rows_in, write_sql

START = TABLE + "INSERT INTO t VALUES (1,'a');\n"

STATEMENTS = [
    ("LOAD DATA LOCAL INFILE 'rows.txt' INTO TABLE t;", "LOAD DATA can change rows"),
    ("load xml infile 'rows.xml' into table t;", "LOAD XML can change rows"),
    ("UPDATE t SET v = 'b';", "UPDATE can change rows"),
    ("/*!40000 UPDATE t SET v = 'b' */;", "UPDATE can change rows"),
    ("/*M!100100 INSERT INTO t VALUES (2,'b') */;", "INSERT can change rows"),
    ("DELETE FROM t;", "DELETE can change rows"),
    ("DELETE FROM u WHERE id = 1;", "DELETE can change rows"),
    ("DELETE t FROM t JOIN u;", "DELETE can change rows"),
    ("TRUNCATE t;", "TRUNCATE can change rows"),
    ("ROLLBACK;", "ROLLBACK can change rows"),
    ("CALL fill();", "CALL can change rows"),
    ("RENAME TABLE t TO u;", "RENAME can change rows"),
    ("PREPARE s FROM 'DELETE FROM t';", "PREPARE can change rows"),
    ("EXECUTE IMMEDIATE 'DELETE FROM t';", "EXECUTE can change rows"),
    ("SET STATEMENT max_statement_time=1 FOR DELETE FROM t;", "runs another statement"),
    ("WITH x AS (SELECT 1) DELETE FROM t;", "not a statement"),
    ("DELIMITER //\nBEGIN NOT ATOMIC DELETE FROM t; END//", "another statement"),
    ("source more.sql", "`source` reads another file"),
    ("\\. more.sql", "`source` reads another file"),
    ("\\! touch ran", "not a statement"),
    ("system touch ran", "not a statement"),
    ("DROP INDEX i ON t;", "drops an index"),
    ("DESC ANALYZE DELETE t FROM t, u;", "not a statement"),
    ("DROP TABLE t;", "drops `t` after its rows"),
    ("CREATE OR REPLACE TABLE t (a int);", "replaces `t` after its rows"),
    (TABLE, "exists already"),
    ("ALTER TABLE t ADD w int;", "adds a column"),
    ("ALTER TABLE t ADD (w int);", "adds a column"),
    ("ALTER TABLE t ADD KEY (id), DROP v;", "may change columns or rows (DROP)"),
    ("ALTER TABLE t MODIFY v char(1);", "changes column `v`"),
    ("ALTER TABLE t MODIFY v text NOT NULL;", "changes column `v`"),
    ("ALTER TABLE t MODIFY v text FIRST;", "FIRST"),
    ("ALTER TABLE t CHANGE v w text;", "changes column `v`"),
    ("ALTER TABLE t ALTER v SET DEFAULT 'x';", "may change"),
    ("ALTER TABLE t CONVERT TO CHARACTER SET ascii;", "may change"),
    ("ALTER TABLE t TRUNCATE PARTITION p;", "may change"),
    ("ALTER TABLE t RENAME TO u;", "may change"),
    ("ALTER IGNORE TABLE t ADD UNIQUE (v(1));", "ALTER IGNORE can change rows"),
    ("INSERT INTO t SELECT 2, 'b';", "only INSERT ... VALUES"),
    ("INSERT INTO t SET id = 2, v = id;", "only a server"),
    ("INSERT INTO t SET id = 2 ON DUPLICATE KEY UPDATE v = 'c';", "can change rows"),
    ("INSERT INTO t SET id = 2), (3;", "no opening bracket"),
    ("INSERT INTO t SET id = (2;", "not closed"),
    ("INSERT INTO t SET id = 2, v;", "COLUMN = VALUE"),
    ("INSERT INTO t SET id = 2\nINSERT INTO t SET id = 3;", "not well-formed"),
    ("CREATE TABLE u (LIKE t) SELECT 1;", "not expected"),
    ("INSERT INTO t VALUES (1,'b') ON DUPLICATE KEY UPDATE v = 'c';", "can change rows"),
    ("INSERT INTO t (id, w) VALUES (2,'b');", "no column `w`"),
    ("INSERT INTO t (id, ID) VALUES (2,3);", "twice"),
    ("REPLACE INTO t VALUES (1,'b');", "the same key"),
    (
        "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 'c';"
        "INSERT INTO t VALUES (2,'b');",
        "fires `g`",
    ),
    ("SET sql_mode = 'EMPTY_STRING_IS_NULL'; INSERT INTO t VALUES (2,'');", "EMPTY_STRING_IS_NULL"),
    ("SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '');", "not a constant"),
    ("SET sql_mode = 1048576;", "is a number"),
    # Rows must not vanish into a statement that is passed over.
    ("UNLOCK TABLES\nINSERT INTO t VALUES (2,'b');", "delimiter is missing"),
    ("SET x = 1\nINSERT IGNORE INTO t VALUES (2,'b');", "delimiter is missing"),
    ("CREATE TABLE u (a int) ENGINE=Aria\nINSERT INTO u VALUES (1);", "delimiter is missing"),
    ("CREATE VIEW w AS SELECT 1\nREPLACE INTO t VALUES (2,'b');", "delimiter is missing"),
    ("DELIMITER $$\nCOMMIT; DELETE FROM t;$$", "delimiter is missing"),
    ("INSERT INTO t VALUES (2,'b')\nINSERT INTO t VALUES (3,'c');", "is not a row"),
    ("mysqldump: Error 2013: Lost connection to server during query\n", "Lost connection"),
    ("<br />\n<b>Fatal error</b>: Maximum execution time exceeded", "not a statement"),
    ("\0" * 100, "not a statement"),
]


@pytest.mark.parametrize(("statement", "cause"), STATEMENTS, ids=lambda text: ascii(text[:50]))
def test_statements(statement, cause):
    message = refusal(START + statement)
    assert cause in message
    assert message.startswith("FILE")


@pytest.mark.parametrize(
    "statement",
    [
        "GRANT INSERT, UPDATE ON *.* TO 'a;b'@'%';",
        "SELECT 'INSERT INTO t' INTO @x;",
        "DESCRIBE t; desc `t`; CHECK TABLE t; CHECKSUM TABLE t;",
        "SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES');",
        "SET sql_mode = (SELECT REPLACE(@@sql_mode, 'ONLY_FULL_GROUP_BY', ''));",
        "DELIMITER $$\nCOMMIT;$$\nDELIMITER ;",
        "/*!99999 DELETE FROM t */;",
        "/* DELETE FROM t; */ -- DELETE FROM t;",
    ],
)
def test_statements_that_change_nothing_pass(statement):
    assert rows_in(f"{START}{statement}\nINSERT INTO t VALUES (2,'\\n');") == [[1, "a"], [2, "\n"]]


@pytest.mark.parametrize("chunk_bytes", [1, 7, 1000])
@pytest.mark.parametrize(
    "bad", ["CALL p();", "INSERT INTO t VALUES (2,f());", "INSERT INTO t SET\nid = 2, v = f();"]
)
def test_an_error_gives_its_line_near_the_start_of_a_file(bad, chunk_bytes, monkeypatch):
    monkeypatch.setattr("sqlnorm.sources.sql.stream._BYTES_WITH_LINE_NUMBERS", 5000)
    for blank_lines, place in ((4500, r"SQL \(line 4,503\):"), (5000, "SQL:")):
        sql = START + "\n" * blank_lines + bad
        with pytest.raises(sqlnorm.DumpError, match=place):
            read_chunks(in_chunks(sql.encode(), chunk_bytes))


def test_other_tables_may_hold_what_cannot_be_read():
    other = "CREATE TABLE u (a money); INSERT INTO u VALUES (NOW(), ')');"
    assert rows_in(other + START, table="t") == [[1, "a"]]


def archived(kind):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("dump.sql", START)
    else:
        with tarfile.open(fileobj=file, mode="w") as archive:
            archive.addfile(tarfile.TarInfo("dump.sql"))
    return file.getvalue()


WRONG_FILES = [
    (b"", "is empty"),
    (b"\xef\xbb\xbf \r\n", "is empty"),
    (b"-- only a comment\n", "holds no table"),
    (b"\n<!DOCTYPE html><title>404</title>", "HTML page"),
    (b"<html>\r\n<head>", "HTML page"),
    (b'<?xml version="1.0"?>\n<mysqldump>', "is XML"),
    (b'{"error": "not found"}', "is JSON"),
    (b"--\n-- PostgreSQL database dump\n--\n", "PostgreSQL dump"),
    (b"SET lock_timeout = 0;\nSET standard_conforming_strings = on;\n", "PostgreSQL dump"),
    (b"PGDMP\1\16\0", "PostgreSQL dump"),
    (b"PRAGMA foreign_keys=OFF;\n", "SQLite"),
    (START.encode("utf-16"), "PowerShell"),
    (START.encode("utf-16-le"), "UTF-16"),
    (START.encode("utf-16-be"), "UTF-16"),
    (gzip.compress(archived("zip")), "zip archive"),
    (archived("tar"), "is empty"),
    (b"7z\xbc\xaf\x27\x1c\0\4", "7z archive"),
    (b"\x04\x22\x4d\x18\x64\x40", "Decompress it first"),
    (b"Salted__\1\2", "encrypted"),
    (b"\xfebin\0\0", "binary log"),
    (b"Usage: mysqldump [OPTIONS] database [tables]\n", "The dump failed"),
    (b"mysqldump: Got error: 1045: Access denied\n", '"mysqldump: Got error: 1045: Access denied"'),
    (b"<?php exit; ?>\n", "PHP code"),
    (b"USE [shop]\r\nGO\r\n", "SQL Server"),
    (b"XBSTCK01\0P", "physical backup"),
    (b"\x93\x1c\xf2\x07\x80ab\x11DUCK@" + bytes(7), "DuckDB database"),
    (gzip.compress(START.encode())[20:], "binary data, not SQL"),
    (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    (f"-- pets\n{START}".replace("\n", "\r").encode(), "bare CR"),
    (f"{START}# more\n{START}".replace("\n", "\r").encode(), "bare CR"),
    (b"Dear reader,\nhello\n", "not a statement that a MySQL dump holds"),
]


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gz"])
@pytest.mark.parametrize(("data", "verdict"), WRONG_FILES, ids=[case[1] for case in WRONG_FILES])
def test_a_wrong_file_says_what_it_is(data, verdict, pack):
    assert verdict in refusal(pack(data))


def test_keeping_the_whole_rows_is_suggested_only_once_there_is_a_table():
    assert "--allow-incomplete" in refusal(START[:-3])
    assert "--allow-incomplete" not in refusal(START[:20])


def test_our_postgres_script_is_not_taken_for_mysqls():
    assert "Run it with psql" in refusal(converted(START, "postgres"))


def test_rows_in_a_file_beside_the_dump_are_not_overlooked(tmp_path):
    write_sql(tmp_path, "1\ta\n", "t.txt")
    assert "--tab" in refusal(write_sql(tmp_path, TABLE, "t.sql"))
