"""Statements that people write and dump tools do not."""

import pytest

import sqlnorm
from sqlnorm.sources.sql.wrong_files import HEAD_BYTES
from tests.support.reading import assert_reads_as_mariadb_does, in_chunks, read_chunks, refusal
from tests.support.running import checked, rows_in, write_sql

HEX_DEFAULTS = """CREATE TABLE t (
    a int DEFAULT x'3132', b int DEFAULT 0x3132, c double DEFAULT X'3132', d double DEFAULT 0x3132,
    e decimal(7,1) DEFAULT b'110001', f int DEFAULT (x'3132'), g int DEFAULT _binary 0x3132,
    h bit(16) DEFAULT x'3132', i year DEFAULT x'3132');
    INSERT INTO t () VALUES ();"""


def test_a_default_in_hex_is_the_number_that_the_dumps_server_takes_it_for(mariadb):
    assert_reads_as_mariadb_does(mariadb, "-- Server version 10.11.0-MariaDB\n" + HEX_DEFAULTS)
    sql = "CREATE TABLE t (a int DEFAULT x'3132'); INSERT INTO t () VALUES ();"
    assert rows_in("-- Server version 8.4.0\n" + sql) == [[12594]]
    assert "does not name its server" in refusal(sql)


def test_only_sqlites_own_tables_are_a_sign_of_it(mariadb):
    sql = """CREATE TABLE sqlite_x (a int); CREATE TABLE sqlite_sequences (a int);
        INSERT INTO sqlite_x VALUES (1);"""
    assert_reads_as_mariadb_does(mariadb, sql)
    assert "SQLite's SQL" in refusal("CREATE TABLE sqlite_sequence(name,seq);")


def assert_reads_in_any_chunks(mariadb, sql):
    found = assert_reads_as_mariadb_does(mariadb, sql)
    for size in (1, 2, 3, 7):
        assert read_chunks([b";" * HEAD_BYTES, *in_chunks(sql, size)]) == read_chunks([sql])
    return found


def test_insert_with_set(mariadb):
    sql = rb"""
        CREATE TABLE t (id int AUTO_INCREMENT KEY, `a,=b` text, n int DEFAULT 7, d date);
        INSERT INTO t SET `a,=b` = 'x, y = \'(;', n = -1;
        insert t set n:=DEFAULT, /* a, */ d = DATE_ADD(DATE '2020-01-31', INTERVAL 1 MONTH) -- ,
        ;
        INSERT INTO t (n) VALUES (3);
        INSERT INTO t SET n=-4;
        INSERT INTO t SET`id`=9,`a,=b`="on duplicate";
        DELIMITER $$
        REPLACE INTO t SET id = 20, n = \N$$
        """.replace(b"        ", b"")
    assert len(assert_reads_in_any_chunks(mariadb, sql)["t"].rows) == 6


def test_a_bad_value_after_set_is_reported_at_its_statement():
    table = "CREATE TABLE t (a tinyint);"
    message = refusal(table + "INSERT INTO t SET a = 300;")
    assert f"byte {len(table)} of the SQL (line 1): row 1 of `t` gives `a`" in message
    assert "is incomplete" in refusal(table + "INSERT INTO t SET a = 3")


def test_empty_rows_among_others(mariadb):
    sql = b"""CREATE TABLE t (id int AUTO_INCREMENT KEY, n int DEFAULT 7);
        INSERT INTO t VALUES (); INSERT INTO t VALUES (5, 1); INSERT INTO t VALUES ( ),();
        INSERT INTO t VALUES (); INSERT INTO t VALUES (20, 2);"""
    assert len(assert_reads_in_any_chunks(mariadb, sql)["t"].rows) == 6
    assert "row 7" in refusal(sql + b"INSERT INTO t (n) VALUES ();")
    assert "row 8" in refusal(sql + b"INSERT INTO t VALUES (30, 1), ();")


def test_backslash_n_and_a_space_after_a_sign(mariadb, tmp_path):
    sql = rb"""CREATE TABLE t (id int AUTO_INCREMENT KEY, n tinyint, d decimal(4,1), v text);
        INSERT INTO t VALUES (\N, \N, \N,\N), (+ 5, -  128, - .25, - 07), (6, - 1e1, + 2, '\N');"""
    assert_reads_in_any_chunks(mariadb, sql)
    source = write_sql(tmp_path, sql + rb"INSERT INTO t VALUES (7, - 129, \N, - 1);")
    sqlnorm.convert(source, output=tmp_path / "out", rejects=tmp_path / "rejects.jsonl")
    assert "- 129" in (tmp_path / "rejects.jsonl").read_text()


LIKE = """
    CREATE TABLE p (id int KEY);
    CREATE TABLE a (id int AUTO_INCREMENT KEY, p int, v char(3) DEFAULT 'é', KEY (p),
        FOREIGN KEY (p) REFERENCES p (id)) AUTO_INCREMENT=50 CHARSET latin1 ROW_FORMAT=COMPACT;
    ALTER TABLE a ADD UNIQUE (v);
    INSERT INTO a () VALUES ();
    CREATE TABLE b LIKE a;
    CREATE TABLE IF NOT EXISTS c (LIKE b);
    ALTER TABLE b ADD KEY both_columns (p, v);
    INSERT INTO b (p) VALUES (8);"""


def test_create_table_like(mariadb):
    assert_reads_as_mariadb_does(mariadb, "SET NAMES utf8mb4;" + LIKE)
    tables = {table.name: table for table in read_chunks([LIKE.encode()])[0]}
    for name in "abc":
        indexes = {row[2] for row in mariadb.query(f"SHOW INDEX FROM {name}")}
        assert {"PRIMARY", *(index.name for index in tables[name].indexes)} == indexes
        ((_, created),) = mariadb.query(f"SHOW CREATE TABLE {name}")
        assert len(tables[name].foreign_keys) == created.count("FOREIGN KEY")
    (option,) = tables["c"].left_out
    assert (option.table, option.sql) == ("c", "ALTER TABLE `c` ROW_FORMAT=COMPACT")
    assert "`a`, which is not selected" in refusal(LIKE, table=["b"])


def test_an_omitted_column_gets_its_implicit_default_outside_strict_mode(mariadb):
    types = """int decimal(4,2) float double(5,1) bit(3) year char(2) varchar(2) text binary(2) blob
        set('a') date datetime(2) time"""
    columns = ", ".join(f"c{n} {name} NOT NULL" for n, name in enumerate(types.split()))
    sql = f"""CREATE TABLE t (id int, {columns});
        INSERT INTO t (id) VALUES (1); INSERT INTO t (id, c0) VALUES (2, DEFAULT);"""
    assert_reads_as_mariadb_does(mariadb, "SET sql_mode = '';" + sql)
    assert "`c0` is zero or empty" in " ".join(checked("SET sql_mode = '';" + sql).notes)
    assert "no constant default" in refusal(sql)


@pytest.mark.parametrize("declared", ["timestamp", "json", "point", "int DEFAULT (rand())"])
def test_an_implicit_default_that_is_not_determined_is_refused(declared):
    sql = f"SET sql_mode = ''; CREATE TABLE t (v {declared} NOT NULL); INSERT INTO t VALUES ();"
    assert "no constant default" in refusal(sql)


DATES = [
    "DATE('2015-06-01')",
    "date('15/6/1 23:59:59.9')",
    "DATE(TIMESTAMP '2015-06-01 01:02:03') + INTERVAL 1 DAY",
    "DATE(NULL)",
    "STR_TO_DATE('1/6/2015', '%d/%m/%Y')",
    "STR_TO_DATE('691231', '%y%m%d')",
    "STR_TO_DATE('01-JUN-70', '%d-%b-%y')",
    "STR_TO_DATE('June 1, 2015 12:05 AM', '%M %e, %Y %h:%i %p')",
    "STR_TO_DATE('6.1.2015 1:05:09pm', '%c.%e.%Y %l:%i:%s%p')",
    "STR_TO_DATE('2015-06-01T23:04:05', '%Y-%m-%dT%T')",
    "STR_TO_DATE('2015-06-01 00', '%Y-%m-%d %H')",
    "STR_TO_DATE(NULL, '%Y-%m-%d')",
]


def test_date_and_str_to_date(mariadb):
    rows = ",".join(f"({value}, {value}, {value}, {value})" for value in DATES)
    sql = f"CREATE TABLE t (a date, b datetime, c text, d bigint); INSERT INTO t VALUES {rows};"
    assert_reads_as_mariadb_does(mariadb, sql)


@pytest.mark.parametrize(
    "value",
    [
        "DATE('2015-02-30')",
        "DATE('soon')",
        "STR_TO_DATE('2015131', '%Y%m%d')",
        "STR_TO_DATE('2015-06', '%Y-%m')",
        "STR_TO_DATE('2015 152', '%Y %j')",
        "STR_TO_DATE('2015-06-01 2', '%Y-%m-%d %d')",
        "STR_TO_DATE('2015-06-01 01 PM', '%Y-%m-%d %H %p')",
    ],
)
def test_a_date_that_is_not_whole_and_valid_is_refused(value):
    assert "only a server" in refusal(f"CREATE TABLE t (v text); INSERT INTO t VALUES ({value});")


def test_modify_changes_a_default(mariadb, tmp_path):
    table = """SET sql_mode = '', time_zone = '+02:00';
        CREATE TABLE t (a int DEFAULT 1, b int NOT NULL, c timestamp NULL, d int NOT NULL);"""
    alter = """ALTER TABLE t MODIFY a int DEFAULT 2, MODIFY b int, MODIFY d int NOT NULL DEFAULT 4,
        MODIFY c timestamp NULL DEFAULT '2020-01-01 00:00:00';"""
    insert = "INSERT INTO t VALUES ();"
    assert_reads_as_mariadb_does(mariadb, table + alter + insert)
    assert rows_in(table + insert + alter) == [[1, 0, None, 0]]
    source = write_sql(tmp_path, table + insert + alter)
    sqlnorm.convert(source, output=tmp_path / "t.parquet")
    assert rows_in(tmp_path / "t.parquet") == [[1, 0, None, 0]]
    assert "changed after earlier rows" in refusal(table + insert + alter + insert)
