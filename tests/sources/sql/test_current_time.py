"""NOW() and its kin."""

import pytest

from tests.support.reading import assert_reads_as_mariadb_does, refusal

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
            c date DEFAULT current_timestamp()
        );
        INSERT INTO t (id) VALUES (1);
        SET @@session.timestamp = 1800000000;
        INSERT INTO t (id) VALUES (2);
        INSERT INTO t VALUES (3, DEFAULT, NOW(), DEFAULT), (4, NOW(), NULL, NULL);
    """
    assert_reads_as_mariadb_does(mariadb, sql)


@pytest.mark.parametrize("before", ["", "SET timestamp = 5; SET timestamp = DEFAULT;"])
@pytest.mark.parametrize("value", ["NOW()", "DEFAULT"])
def test_no_time_is_invented(before, value):
    sql = f"{before} CREATE TABLE t (v datetime DEFAULT NOW()); INSERT INTO t VALUES ({value});"
    assert "row 1 of `t` gives `v` the current time" in refusal(sql)
