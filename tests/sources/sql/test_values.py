"""Literals, as tools and people write them."""

import pytest

from tests.support.reading import assert_reads_as_mariadb_does, refusal
from tests.support.running import checked, converted, rows_in

SPELLINGS = {
    "int": "0, -0, +7, 007, '12', '-3', TRUE, false, 0x10, b'101', null, DEFAULT, -2147483648",
    "bigint unsigned": "18446744073709551615, '18446744073709551615', 0000000000000000000000001",
    "bit(9)": r"b'1', 0b11, 257, '\0\n', _binary '\0', 0x0101, CONV('101', 2, 10) + 0, b''",
    "year": "0, 0000, 1901, '2155'",
    "decimal(6,2)": "1, -1.5, .5, 5., +1.25, '0042.10', 1e2, 1.5000, -0.00, 0e20, NULL, 9999.99",
    "decimal(65,30)": f"{'9' * 35}.{'9' * 30}, -1e-30, 1.{'0' * 50}",
    "decimal(2,2)": "0.5, -.25, 0",
    "double": "1e20, 1E-20, -1.7976931348623157e308, 5e-324, '1.5', +.5, 0.00000000000000123",
    "text": r"""'a''b', "a""b", 'a""b', "\'", '\0\b\n\r\t\Z\\\%\_\q', 1.50, -3, N'é', X'C3A9'""",
    "char(5)": "'a  ', ' a', '', 'a\t'",
    "binary(3)": "'a', '', 0x1, UNHEX('ff'), 'a '",
    "blob": "'', x'', 0xFF, _binary'a', _binary 0x00, 'é', b'100000001', 12",
    "enum('a','B','1')": "'a', 'A', 'b ', '1'",
    "set('a','b','c')": "'', 'c,a', 'a,A', 'a,b,c'",
    "date": "'2015-06-01', '2015/6/1', 20150601, '0001-01-01', '2015-06-01 00:00:00', 0",
    "datetime(6)": "'2016-02-29T23:59:59.5', 20150601120000, '2015-06-01', 00000000000000",
    "time(6)": "'-838:59:59', '1:2:3', '12:30', '-00:00:00.000001'",
}

UNFIT = [
    ("tinyint", "128", "out of range"),
    ("tinyint", "-129", "out of range"),
    ("int unsigned", "-1", "out of range"),
    ("bigint unsigned", "18446744073709551616", "out of range"),
    ("bit(3)", "8", "out of range"),
    ("int", "1.5", "not a valid int"),
    ("int", "''", "not a valid int"),
    ("int", "'12abc'", "not a valid int"),
    ("int NOT NULL", "NULL", "NOT NULL"),
    ("int NOT NULL", "DEFAULT", "no constant default"),
    ("int", "1+1", "well-formed"),
    ("datetime", "NOW()", "expression"),
    ("point", "ST_GeomFromText('POINT(1 1)')", "expression"),
    ("text", "@x", "well-formed"),
    ("text", "'a' 'b'", "well-formed"),
    ("text", "007", "not a valid text"),
    ("text", "/*!50000 'a' */", "well-formed"),
    ("blob", "X'abc'", "well-formed"),
    ("enum('2','1')", "1", "not a valid enum"),
    ("enum('a')", "'b'", "not in its ENUM"),
    ("set('a')", "'a,b'", "not in its SET"),
    ("year", "69", "four digits"),
    ("year", "'00'", "not a valid year"),
    ("year(2)", "00", "four digits"),
    ("text", "CONV('1', 2, 10) + 0", "not a valid text"),
    ("float", "1e39", "out of range"),
    ("double", "1e309", "out of range"),
    ("double", "'nan'", "not a valid double"),
    ("decimal(4,2)", "100", "out of range"),
    ("decimal(4,2)", "0.001", "out of range"),
    ("decimal(4,2) unsigned", "-1", "out of range"),
    # Arrow's own cast makes 5 of the first two, 0 of the third, and crashes on the fourth.
    ("decimal(10,2)", str(2**128 + 5), "out of range"),
    ("decimal(65,0)", str(2**256 + 5), "out of range"),
    ("decimal(10,2)", "1e-100", "out of range"),
    ("decimal(10,2)", "1e-999999999", "out of range"),
    ("decimal(10,2)", "1e" + "9" * 30, "out of range"),
    ("date", "'2015-02-29'", "impossible date"),
    ("date", "'2015-00-00'", "impossible date"),
    ("datetime", "'040101120000'", "impossible date"),  # In MySQL the year is 2004, not 401.
    ("datetime", "'2015-06-01 12:00:00+02:00'", "impossible date"),
    ("time", "'839:00:00'", "impossible time"),
    ("time", "123", "impossible time"),
]


def test_every_spelling_is_read_as_mariadb_reads_it(mariadb):
    sql = "SET sql_mode='';\n"
    for number, (declared, values) in enumerate(SPELLINGS.items()):
        rows = "),(".join(values.replace("', 2, 10", "',2,10").split(", "))
        sql += f"CREATE TABLE t{number} (v {declared}); INSERT INTO t{number} VALUES ({rows});\n"
    assert len(assert_reads_as_mariadb_does(mariadb, sql)) == len(SPELLINGS)


@pytest.mark.parametrize(("declared", "value", "cause"), UNFIT)
def test_a_value_that_would_change_is_refused(declared, value, cause):
    first = "1" if "NOT NULL" in declared else "NULL"
    message = refusal(f"CREATE TABLE t (v {declared}); INSERT INTO t VALUES ({first}),({value});")
    assert "row 2 of `t`" in message
    assert cause in message


@pytest.mark.parametrize(
    ("row", "cause"), [("(1)", "fewer values"), ("(1,2,3)", "more values"), ("(1,,2)", "formed")]
)
def test_a_row_of_the_wrong_length_is_refused(row, cause):
    assert cause in refusal(f"CREATE TABLE t (a int, b int); INSERT INTO t VALUES {row};")


def moment_in(zone, value):
    table = "CREATE TABLE t (s timestamp NULL, d datetime);"
    return f"SET time_zone = '{zone}'; {table} INSERT INTO t VALUES ('{value}', '{value}');"


@pytest.mark.parametrize(
    ("zone", "in_utc"),
    [
        ("+00:00", "2015-06-01T12:00:00Z"),
        ("+5:45", "2015-06-01T06:15:00Z"),
        ("-12:30", "2015-06-02T00:30:00Z"),
        ("Europe/Berlin", "2015-06-01T10:00:00Z"),
        ("SYSTEM", "2015-06-01T12:00:00Z"),
    ],
)
def test_only_timestamps_move_to_utc(zone, in_utc):
    sql = moment_in(zone, "2015-06-01 12:00:00")
    assert rows_in(sql) == [[in_utc, "2015-06-01T12:00:00"]]
    assert in_utc[:-1].replace("T", " ").encode() in converted(sql, "mysql")
    assert ("taken as UTC" in " ".join(checked(sql).notes)) == (zone == "SYSTEM")


@pytest.mark.parametrize(
    ("zone", "cause"),
    [("Europe/Berlin", "clocks changed"), ("Mars/Olympus", "unknown"), ("../zone", "unknown")],
)
def test_a_timestamp_that_names_no_one_moment_is_refused(zone, cause):
    assert cause in refusal(moment_in(zone, "2015-10-25 02:30:00"))


def test_a_default_timestamp_is_in_the_zone_of_its_create_table(mariadb):
    sql = """
        SET time_zone = '+07:00';
        CREATE TABLE t (id int, s timestamp NULL DEFAULT '2020-01-01 00:00:00');
        INSERT INTO t (id) VALUES (1);
        INSERT INTO t VALUES (2, '2020-01-01 00:00:00'), (3, '0000-00-00 00:00:00');
        SET time_zone = '-03:00';
        INSERT INTO t VALUES (4, '2020-01-01 00:00:00'), (5, DEFAULT);
    """
    assert_reads_as_mariadb_does(mariadb, sql)
