"""NOW() and its kin."""

from datetime import datetime

import pytest

import sqlnorm
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.options import DdlOptions, Shape, options_signature
from tests.support.reading import assert_reads_as_mariadb_does, refusal
from tests.support.running import rows_in

COLUMNS = {
    "datetime": ["now()", "CURRENT_TIMESTAMP", "LOCALTIME()", "UTC_TIMESTAMP", "CURDATE()"],
    "datetime(6)": ["NOW(3)", "CURRENT_TIMESTAMP(6)", "NOW()", "NOW(2) - INTERVAL 90 MINUTE"],
    "timestamp(1) NOT NULL": ["NOW()", "UTC_TIMESTAMP(1)", "NULL"],
    "date": ["NOW()", "CURRENT_DATE", "UTC_DATE()", "DATE_ADD(CURDATE(), INTERVAL 1 MONTH)"],
    "time(2)": ["CURTIME(2)", "CURRENT_TIME", "UTC_TIME()", "NOW()"],
    "bigint": ["UNIX_TIMESTAMP()", "UNIX_TIMESTAMP() - 60", "NOW()", "CURDATE()"],
    "varchar(30)": [
        "NOW(2)",
        "CURDATE() + INTERVAL '1' HOUR",
        "SUBDATE(CURDATE(), INTERVAL -2 WEEK)",
    ],
}


@pytest.mark.parametrize("zone", ["+00:00", "+05:30"])
def test_the_current_time_is_that_of_set_timestamp(mariadb, zone):
    sql = f"SET time_zone = '{zone}', timestamp = 1706652000.125;"
    for number, (declared, values) in enumerate(COLUMNS.items()):
        rows = ",".join(f"({value})" for value in values)
        sql += f"CREATE TABLE t{number} (v {declared}); INSERT INTO t{number} VALUES {rows};\n"
    sql += """
        CREATE TABLE t (
            id int, a timestamp NULL DEFAULT CURRENT_TIMESTAMP, b datetime(3) DEFAULT NOW(3),
            c date DEFAULT current_timestamp(), d date DEFAULT curdate(),
            e date DEFAULT (curdate() + interval 1 day), f int DEFAULT unix_timestamp()
        );
        INSERT INTO t (id) VALUES (1);
        SET @@session.timestamp = 1800000000;
        INSERT INTO t (id) VALUES (2);
        INSERT INTO t (id, a, b, c, d)
        VALUES (3, DEFAULT, NOW(), DEFAULT, DEFAULT), (4, NOW(), NULL, NULL, NULL);
    """
    assert_reads_as_mariadb_does(mariadb, sql)


@pytest.mark.parametrize("before", ["", "SET timestamp = 5; SET timestamp = DEFAULT;"])
@pytest.mark.parametrize("value", ["NOW()", "DEFAULT"])
def test_no_time_is_invented(before, value):
    sql = f"{before} CREATE TABLE t (v datetime DEFAULT NOW()); INSERT INTO t VALUES ({value});"
    assert "row 1 of `t` gives `v` the current time" in refusal(sql)
    assert "--now" in refusal(sql)
    assert rows_in(sql, now="2026-01-31T12:00+02:00") == [["2026-01-31T10:00:00"]]


def test_now_is_a_moment_and_set_timestamp_comes_before_it():
    row = "INSERT INTO t VALUES (NOW());"
    sql = f"SET time_zone = '+01:00'; CREATE TABLE t (v datetime); {row} SET timestamp = 60; {row}"
    rows = rows_in(sql, now=datetime(2026, 1, 31, 12))
    assert rows == [["2026-01-31T13:00:00"], ["1970-01-01T01:01:00"]]
    with pytest.raises(sqlnorm.UsageError, match="--now soon is not a time"):
        rows_in(sql, now="soon")


def test_a_load_with_another_time_is_not_the_same_load():
    def signature(now):
        return options_signature(SourceOptions(now=now).planner().selection, Shape(), DdlOptions())

    assert signature("2026-01-31") == signature("2026-01-31T01:00+01:00") != signature("2026-02-01")
