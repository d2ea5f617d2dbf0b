"""A table in SQLite refuses the values that it refuses in MariaDB."""

import sqlite3
from contextlib import closing

import pymysql
import pytest

import sqlnorm
from tests.support.running import write_sql

NUMBERS = ["-129", "-1", "0", "1", "5", "256"]
TEXTS = ["''", "' '", "'a'", "'A '", "'ab'", "'A@b'", "'ééé'", "'abcd'", "'[1]'"]
DATES = ["'2019-12-31'", "'2020-01-01'", "'2020-01-02'"]
# The definition of a column `v`, and the values to try beside NULL.
CARRIED = {
    "tinyint": NUMBERS,
    "tinyint unsigned": NUMBERS,
    "bigint unsigned": NUMBERS,
    "bit(2)": ["0", "3", "4"],
    "year": ["1900", "1901", "2156"],
    "double unsigned": NUMBERS,
    "varchar(3)": TEXTS,
    "varbinary(2)": ["x'00ff'", "x'000000'"],
    "tinytext": [f"'{'é' * count}'" for count in (127, 128)],
    "tinytext CHARSET cp1251": [f"'{'я' * count}'" for count in (255, 256)],
    "json": TEXTS,
    "enum('a','it''s')": ["'a'", "'it''s'", "'b'"],
    "set('a','ab','c')": ["''", "'ab'", "'a,c'", "'b'", "'a,b'"],
    "varchar(9) UNIQUE": TEXTS,
    "varchar(9) COLLATE utf8mb4_bin UNIQUE": TEXTS,
    "varchar(9) COLLATE utf8mb4_turkish_ci UNIQUE": ["'i'", "'I'", "'i '"],
    "text, UNIQUE KEY (v(1))": TEXTS,
    "int CHECK (v * 2 - 1 BETWEEN -1 AND 8 + 1)": NUMBERS,
    "int CHECK (v NOT IN (0, 5) AND NOT v <= -1 OR v <=> NULL)": NUMBERS,
    "int CHECK (v IS NOT NULL AND (v > 0) = true)": NUMBERS,
    "int CHECK (v NOT BETWEEN 0 AND 1.5)": NUMBERS,
    "decimal(8,2) CHECK (v >= -0.1 AND v <> 1)": ["-0.11", "-0.10", "1.00", "1.01"],
    "varchar(9) CHECK (v <> '')": TEXTS,
    "varchar(9) CHECK (v IN ('a', _utf8mb4'AB'))": TEXTS,
    "varchar(9) COLLATE utf8mb4_nopad_bin CHECK (v IN ('a', 'A', 'ééé'))": TEXTS,
    "varchar(9) CHECK (char_length(trim(v)) > 1)": TEXTS,
    "char(9) CHECK (char_length(v) = 1)": TEXTS,
    "varchar(9) CHECK (v LIKE 'a_%')": TEXTS,
    "varchar(9) COLLATE utf8mb4_bin CHECK (v NOT LIKE '%@%')": TEXTS,
    "varchar(9) CHECK (json_valid(v))": TEXTS,
    "enum('a','b') CHECK (v <> 'A')": ["'a'", "'b'"],
    "date CHECK (v >= '2020-01-01 00:00:00')": DATES,
    "datetime CHECK (v > '2020-01-01')": ["'2020-01-01 00:00:00'", "'2020-01-01 00:00:01'"],
}
LEFT_OUT = [
    "decimal(8,2) CHECK (v * 3 = 0.3)",
    "int CHECK (v / 2 > 1)",
    "int CHECK (v = '1')",
    f"int CHECK ({'NOT ' * 30}v)",
    "float CHECK (v = 0.1)",
    "year CHECK (v > 70)",
    "varchar(9) CHECK (v < 'b')",
    "varchar(9) CHECK (v = 'é')",
    "varchar(9) CHECK (length(v) < 3)",
    "varchar(9) CHECK (trim(LEADING 'a' FROM v) <> '')",
    "varchar(9) COLLATE utf8mb4_bin CHECK (v LIKE 'a%')",
    "date CHECK (v < '2020-01-01 12:00:00')",
    "timestamp CHECK (v > '2020-01-01')",
]


def tables(definitions):
    return "".join(
        f"CREATE TABLE t{number} (v {definition}) CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;"
        for number, definition in enumerate(definitions)
    )


def is_accepted(cursor, sql):
    try:
        cursor.execute(sql)
    except (sqlite3.IntegrityError, pymysql.DatabaseError):
        return False
    return True


@pytest.mark.mariadb_only("it is the judge of which values a rule accepts")
def test_both_accept_the_same_values(mariadb, tmp_path):
    dump, file = write_sql(tmp_path, tables(CARRIED)), tmp_path / "t.sqlite"
    mariadb.restore(dump)
    assert sqlnorm.load(dump, into=file).left_out == []
    with mariadb.connect() as server, closing(sqlite3.connect(file)) as lite:
        for number, (definition, values) in enumerate(CARRIED.items()):
            inserts = [f"INSERT INTO t{number} VALUES ({value})" for value in ["NULL", *values]]
            expected = {sql: is_accepted(server.cursor(), sql) for sql in inserts}
            assert set(expected.values()) == {True, False}, definition
            assert {sql: is_accepted(lite, sql) for sql in inserts} == expected, definition


def test_a_check_that_would_differ_is_left_out(tmp_path):
    report = sqlnorm.load(write_sql(tmp_path, tables(LEFT_OUT)), into=tmp_path / "t.sqlite")
    assert [[each.kind for each in table.left_out] for table in report.tables] == [["check"]] * len(
        LEFT_OUT
    )
