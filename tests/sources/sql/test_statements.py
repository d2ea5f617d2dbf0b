"""Statements around the rows: the last one, other objects, history, accounts and tools' messages."""

import pytest

import sqlnorm
from tests.support.reading import (
    TABLE,
    assert_reads_as_mariadb_does,
    read_chunks,
    refusal,
)
from tests.support.running import checked, rows_in, tables_in, write_sql

ROWS = TABLE + "INSERT INTO t VALUES (1,'a'),(2,'b');\n"
EXPECTED = [[1, "a"], [2, "b"]]
HEADER = "-- MySQL dump 10.13  Distrib 8.0.36\n"
TRAILER = "-- Dump completed on 2024-02-03\n"


def left_out_of(sql, folder):
    return [(each.kind, each.name) for each in sqlnorm.check(write_sql(folder, sql)).left_out]


def notes_on(sql, folder, **options):
    return sqlnorm.check(write_sql(folder, sql), **options).sources[0].notes


@pytest.mark.parametrize(
    "last",
    [
        "COMMIT",
        "UNLOCK TABLES\n\n# the end\n",
        "SET foreign_key_checks = 1",
        "/*!40000 ALTER TABLE t ENABLE KEYS */",
        "ALTER TABLE t ADD KEY (v(3))",
        "CREATE TABLE u (a int) ENGINE=InnoDB",
        "CREATE VIEW w AS SELECT id FROM t",
        "DROP TABLE IF EXISTS u",
        "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 'c'",
        "DELIMITER //\nCREATE PROCEDURE p() BEGIN INSERT INTO t VALUES (3,'c'); END",
    ],
)
def test_a_last_statement_needs_no_semicolon(mariadb, last):
    assert assert_reads_as_mariadb_does(mariadb, ROWS + last)["t"].rows == EXPECTED


@pytest.mark.parametrize(
    "last",
    [
        "LOCK TABLES t WRITE",
        "/*!40000 ALTER TABLE t DISABLE KEYS */",
        "/*!40000 ALTER TABLE t ENABLE KEYS",
        "ALTER TABLE t ENABLE KE",
        "UNLOCK TAB",
        "SET a =",
        "SET a = 'b",
        "CREATE TABLE u (a int",
        "DROP TABLE IF EXISTS",
        "DROP TABLE IF EXI",
        "CREATE TRIGGER g AFTER INSERT ON t FOR EA",
        "CREATE ALGORITHM=UNDEFINED DEFINER=`a`@`b` SQL SEC",
        "CREATE VIEW w AS SEL",
        "UNLOCK TABLES\nINSERT INTO t VALUES (3,'c')",
        "DELIMITER //\nCREATE PROCEDURE p() BEGIN SELECT 1",
        "CREATE FUNCTION f() RETURNS int LANGUAGE JAVASCRIPT AS $$ return 1",
        f"{HEADER}CREATE TABLE u (a int)",
    ],
)
def test_a_last_statement_that_may_be_cut_is_refused(last):
    assert "is incomplete: it ends inside a statement" in refusal(ROWS + last)


def test_the_trailer_after_a_last_statement_is_seen(tmp_path):
    dump = write_sql(tmp_path, f"{HEADER}{ROWS}UNLOCK TABLES\n{TRAILER}")
    assert sqlnorm.check(dump).sources[0].complete


@pytest.mark.parametrize(
    ("end", "place"),
    [
        ("", "with no semicolon after row 3 of `t`"),
        (f"\n{TRAILER}", "with no semicolon after row 3 of `t`"),
        (",", "inside row 4 of `t`"),
        (",(4", "inside row 4 of `t`"),
    ],
)
def test_a_last_insert_needs_its_semicolon(end, place):
    assert place in refusal(f"{ROWS}INSERT INTO t VALUES (3,'c'){end}")


@pytest.mark.parametrize(
    "definer",
    ["`a` @`%`", "'a' @'%'", "a @localhost", '"a b"@"%"', "CURRENT_USER ( )", "`view`@`%`"],
)
def test_a_definer_may_have_spaces(mariadb, tmp_path, definer):
    sql = f"{ROWS}CREATE DEFINER = {definer} VIEW w AS SELECT 1;"
    assert_reads_as_mariadb_does(mariadb, sql)
    assert left_out_of(sql, tmp_path) == [("view", "w")]


def test_modify_may_change_a_display_width(mariadb):
    table = "CREATE TABLE t (a int NOT NULL, b bigint(5), c year); INSERT INTO t VALUES (1,2,2003);"
    changes = "ALTER TABLE t MODIFY a int(11) NOT NULL, CHANGE b b bigint, MODIFY c year(4);"
    assert_reads_as_mariadb_does(mariadb, table + changes)
    assert "changes column `a`" in refusal(f"{table}ALTER TABLE t MODIFY a tinyint(11) NOT NULL;")


MYSQL_9 = f"""{TABLE}INSERT INTO t VALUES (1,'a');
/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50001 JSON DUALITY VIEW `d` AS select 1 */;
DROP LIBRARY IF EXISTS `one`;
CREATE LIBRARY one LANGUAGE JAVASCRIPT AS $$ let a = `'`; /* $$;
DELIMITER ;;
CREATE LIBRARY two COMMENT 'AS $x$' LANGUAGE JAVASCRIPT AS $js$ for (;;) {{ $$('"'); }} $js$ ;;
CREATE DEFINER=`a`@`%` PROCEDURE `p`() LANGUAGE JAVASCRIPT USING (`one`) AS $$ // it's
$$ ;;
CREATE FUNCTION f() RETURNS int LANGUAGE SQL RETURN (SELECT 1 AS $a$) ;;
DELIMITER ;
INSERT INTO t VALUES (2,'b');
"""


def test_the_objects_of_mysql_9_are_left_out_and_named(tmp_path):
    assert rows_in(MYSQL_9) == EXPECTED
    assert left_out_of(MYSQL_9, tmp_path) == [
        ("view", "d"),
        ("library", "one"),
        ("library", "two"),
        ("procedure", "p"),
        ("function", "f"),
    ]


def test_javascript_is_passed_over_wherever_a_chunk_ends():
    text = f"SET a = 1;{' ' * 5000}{MYSQL_9}".encode()  # The first bytes are read at once.
    whole = read_chunks([text])
    for end in range(5000, len(text), 3):
        assert read_chunks([text[:end], text[end:]]) == whole


VERSIONED = """
CREATE TABLE hidden (id int PRIMARY KEY, v int UNIQUE) WITH SYSTEM VERSIONING;
CREATE TABLE unused (id int PRIMARY KEY) WITH SYSTEM VERSIONING;
CREATE TABLE declared (
    id int PRIMARY KEY, v int, since timestamp(6) AS ROW START INVISIBLE,
    until timestamp(6) AS ROW END INVISIBLE, PERIOD FOR SYSTEM_TIME (since, until)
) WITH SYSTEM VERSIONING;
SET timestamp = 1000000000.5;
INSERT INTO hidden VALUES (1, 7), (2, 8);
INSERT INTO declared VALUES (1, 7), (2, 8);
SET timestamp = 1100000000;
UPDATE hidden SET v = 9 WHERE id = 1;
UPDATE declared SET v = 9 WHERE id = 1;
"""


def test_a_dump_with_history_has_every_version(mariadb, tmp_path):
    mariadb.restore(VERSIONED.encode())
    dump = write_sql(tmp_path, mariadb.dump("--dump-history"))
    for name, start, end in [("hidden", "row_start", "row_end"), ("declared", "since", "until")]:
        expected = mariadb.query(
            f"SELECT id, v, {start}, {end} FROM {name} FOR SYSTEM_TIME ALL ORDER BY id, {end}"
        )
        found = sqlnorm.read(dump, name)
        assert found.definition.key == ("id", end)
        rows = [
            (row["id"], row["v"], row[start].replace(tzinfo=None), row[end].replace(tzinfo=None))
            for row in found.to_arrow().to_pylist()
        ]
        assert rows == expected
        assert len(rows) == 3
    assert sqlnorm.read(dump, "hidden").definition.indexes[0].columns == ("v", "row_end")
    assert checked(dump, table="unused").key == ["id", "row_end"]
    assert tables_in(mariadb.dump())["hidden"] == (["id", "v"], [[1, 9], [2, 8]])


ACCOUNTS = """
DELIMITER |
/*M!100101 IF current_user()='''u''@''%''' THEN
  SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=30001, MESSAGE_TEXT="Not 'u'@'%''";
END IF */|
DELIMITER ;
CREATE /*M!100103 OR REPLACE */ USER `u`@`%`;
SELECT COALESCE(CURRENT_ROLE(),'NONE') into @current_role;
/*M!100005 SET DEFAULT ROLE 'names' FOR 'u'@'%' */;
/*M!100203 EXECUTE IMMEDIATE CONCAT('SET ROLE ', @current_role) */;
UNINSTALL PLUGIN IF EXISTS p;
"""


def test_statements_on_accounts_change_nothing():
    assert rows_in(ROWS + ACCOUNTS) == EXPECTED
    assert "another statement" in refusal(
        ROWS + ACCOUNTS.replace("END IF", "DELETE FROM t; END IF")
    )


def test_the_statistics_of_the_server_have_no_create_table(mariadb, tmp_path):
    mariadb.restore(f"{ROWS}ANALYZE TABLE t PERSISTENT FOR ALL;".encode())
    dump = mariadb.dump("--system=stats,timezones,plugins,udfs,servers", "t")
    assert rows_in(dump) == EXPECTED
    notes = notes_on(dump, tmp_path, database=["mysql", mariadb.name])
    assert "left out `table_stats`: the dump has no CREATE TABLE for it" in notes


def test_a_dump_of_the_accounts_is_known_by_its_header(tmp_path):
    dump = f"-- Host: db    Database: mysql\n{ROWS}"
    with pytest.raises(sqlnorm.UsageError, match="name it with --database"):
        rows_in(dump)
    assert rows_in(dump, database="mysql") == EXPECTED
    joined = f"{dump}-- Host: db    Database: shop\nCREATE TABLE u (a int);"
    assert list(tables_in(joined)) == ["u"]


@pytest.mark.parametrize(
    "message",
    [
        "mysqldump: Error: 'Access denied; you need more' when trying to dump tablespaces",
        "/opt/homebrew/opt/mariadb/bin/mysqldump: Deprecated program name. It's going.",
        "C:\\mysql\\bin\\mysqldump.exe: [Warning] Using a password can be insecure.",
        "WARNING: option --ssl-verify-server-cert is disabled",
        "Warning: A dump from a server that has GTIDs.\nIn order to ensure a consistent backup, do",
    ],
)
def test_a_warning_of_the_tool_is_harmless(message):
    assert rows_in(f"{message}\n{HEADER}{ROWS}{message}\n{TRAILER}") == EXPECTED


@pytest.mark.parametrize(
    "message",
    [
        "mysqldump: Couldn't execute 'SHOW FIELDS FROM `v`': View is invalid (1356)",
        "mariadb-dump: Error 2013: Lost connection when dumping table `u` at row: 7",
        "/usr/bin/mysqldump: Got errno 28 on write",
    ],
)
def test_a_failure_of_the_tool_means_an_incomplete_dump(message):
    for dump in (f"{message}\n{HEADER}{ROWS}{TRAILER}", f"{HEADER}{ROWS}{message}\n{TRAILER}"):
        assert f'is incomplete: the tool that wrote it reports "{message}"' in refusal(dump)
        assert rows_in(dump, allow_incomplete=True) == EXPECTED


@pytest.mark.parametrize(
    "header",
    ["-- Adminer 4.8.1 MySQL 8.0.36 dump\n", "/*\n Navicat Premium\n*/", "-- MySQL dump 9.11\n"],
)
def test_a_dump_tool_leaves_out_no_semicolon(header):
    assert "is incomplete" in refusal(f"{header}{ROWS}DROP TABLE IF EXISTS u")


def test_a_last_statement_without_a_semicolon_is_noted(tmp_path):
    notes = notes_on(f"BEGIN; {ROWS} COMMIT; DROP TABLE IF EXISTS u", tmp_path)
    assert "if the file was cut there" in " ".join(notes)
