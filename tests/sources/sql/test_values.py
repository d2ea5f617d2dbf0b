"""Literals, as tools and people write them."""

import random

import pytest

from sqlnorm.sources.sql.wrong_files import HEAD_BYTES
from tests.support import oracle
from tests.support.reading import assert_reads_as_mariadb_does, in_chunks, read_chunks, refusal
from tests.support.running import checked, converted, rows_in

SPELLINGS = {
    "int": "0, -0, +7, 007, '12', '-3', TRUE, false, 0x10, b'101', null, DEFAULT, -2147483648",
    "smallint": "1.5, -2.5, 2.5e0, '2.5e0', ' 12 ', 1e2, -0.4, '.5', /*!50000 7 */",
    "bigint unsigned": "18446744073709551615, '18446744073709551615', 0000000000000000000000001",
    "bit(9)": r"b'1', 0b11, 257, '\0\n', _binary '\0', 0x0101, CONV('101', 2, 10) + 0, b''",
    "bit(1)": f"b'{'1' * 31}', b'0', CONV(1,2,10) + 0, CONVERT(b'1',UNSIGNED)",
    "year": "0, 0000, 1901, '2155', '0', '00', '0000', 69, 70, '5', 1999.5",
    "decimal(10,2)": "1.005, -1.005e0, '0.995', -0.001, 1e-100, 1e-999999999, 0x10, ' 1.5'",
    "double(8,2)": "1.23456, 1.125, 1.375, -2.675, -0.001, '1e2', 999999.99",
    "float": "1.5, 16777200, 1e-46, 1.5e30, -0.0, 1.4013e-45, 3.40282e38",
    "float(10,6)": "51.5074, 51.507401, -0.1275, 1e-7",
    "varchar(20)": "007, +5, .5, 5., -0.0, 00.50, 1e3, 1e15, 1.5e-7, 1e-16, -0e0",
    "varchar(3)": "'ab    ', 'äöü', 'äöüß', 12345",
    "varbinary(3)": "'abcd', 'ab  '",
    "tinytext charset utf8mb4": f"'{'é' * 200}', '{'a' * 255}'",
    "uuid": f"'{'A1' * 16}', '{'a1' * 4}-a1a1-a1a1-a1a1-{'a1' * 6}', 0x{'A1' * 16}, NULL",
    "inet4": "'001.2.30.00', '1.2.3.4', 0x01020304",
    "inet6": "'2001:0DB8:0:1:1:1:1:1', '::FFFF:102:304', '::102:304', '1:0:0:2:0:0:0:4', '0::1'",
    "enum('2','1')": "1, 2, '1'",
    "enum('x','É') charset utf8mb4": "'1', '02', 'é', 'e'",
    "set('Öl','bär') charset utf8mb4": "'BAR,ol'",
    "set('x','y','z')": "5, '6', 0, TRUE",
    "datetime": "'2015-6-1 1:2', '15.06.01 10', 150601101112, ' 2015-06-01  10.11.12.4'",
    "datetime(2)": "'2015-06-01 10:11:12.344', '2015-06-01 10:11:12', '20150601T101112'",
    "time": "123, '12', '1 2:3:4', '2 03', -5, 1000000, '2015-06-01 10:11:12', '-0:0:0.4'",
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
    "date": "'2015-06-01', '2015/6/1', 20150601, '0001-01-01', '2015-06-01 09:26:00', 0, 10101",
    "datetime(6)": "'2016-02-29T23:59:59.5', 20150601120000, '2015-06-01', 00000000000000",
    "varchar(30)": "DATE '2015-06-01', time'01:02:03.5', TIMESTAMP '2015-06-01 01:02:03', (7)",
    "datetime(1)": "DATE '2015-06-01' + INTERVAL 1 DAY, TIMESTAMP'2015-06-01 01:02:03.5'",
    "time(6)": "'-838:59:59', '1:2:3', '12:30', '-00:00:00.000001'",
}

UNFIT = [
    ("tinyint", "128", "out of range"),
    ("tinyint", "-129", "out of range"),
    ("int unsigned", "-1", "out of range"),
    ("bigint unsigned", "18446744073709551616", "out of range"),
    ("bit(3)", "8", "out of range"),
    ("tinyint", "127.5", "out of range"),
    ("int", "1e999999999", "out of range"),
    ("int", "9" * 5000, "out of range"),
    ("int", "''", "not a valid int"),
    ("int", "'12abc'", "not a valid int"),
    ("int NOT NULL", "NULL", "NOT NULL"),
    ("int NOT NULL", "DEFAULT", "no constant default"),
    ("int", "x'3132'", "does not name its server"),
    ("int", "(x'3132')", "expression"),
    ("text", "DATE '2015-02-30'", "expression"),
    ("int DEFAULT (rand())", "DEFAULT", "no constant default"),
    ("int", "1+1", "well-formed"),
    ("text", "UUID()", "expression"),
    ("text", "CONCAT('a)', 'b')", "expression"),
    ("text", "@x", "well-formed"),
    ("text", "'a' 'b'", "well-formed"),
    ("varchar(4)", "1.2345e0", "not a valid varchar"),
    ("blob", "X'abc'", "well-formed"),
    ("enum('2','1')", "3", "out of range"),
    ("set('a')", "2", "out of range"),
    ("enum('a')", "'b'", "not in its ENUM"),
    ("enum('ä') charset latin1", "'a'", "not in its ENUM"),
    ("set('a')", "'a,b'", "not in its SET"),
    ("year", "100", "four digits"),
    ("year(2)", "00", "four digits"),
    ("text", "CONV('1', 2, 10) + 0", "not a valid text"),
    ("float", "1e39", "out of range"),
    ("double", "1e309", "out of range"),
    ("double", "'nan'", "not a valid double"),
    ("decimal(4,2)", "100", "out of range"),
    ("decimal(4,2)", "99.995", "out of range"),
    ("double(4,2)", "100", "out of range"),
    ("decimal(4,2) unsigned", "-1", "out of range"),
    # Arrow's own cast makes 5 of these two.
    ("decimal(10,2)", str(2**128 + 5), "out of range"),
    ("decimal(65,0)", str(2**256 + 5), "out of range"),
    ("decimal(10,2)", "1e" + "9" * 30, "out of range"),
    ("date", "'2015-02-29'", "impossible date"),
    ("date", "'2015-00-00'", "impossible date"),
    ("datetime", "'201506011011'", "impossible date"),  # In MySQL the year is 2020.
    ("date", "'2015-06-01 25:00:00'", "impossible date"),
    ("datetime", "'2015-06-01 12:00:00.5'", "does not name its server"),
    ("datetime", "'2015-06-01 12:00:00+02:00'", "impossible date"),
    ("time", "'839:00:00'", "impossible time"),
    ("time", "199", "impossible time"),
]


def test_every_spelling_is_read_as_mariadb_reads_it(mariadb):
    sql = "SET sql_mode='';\n"
    for number, (declared, values) in enumerate(SPELLINGS.items()):
        rows = "),(".join(values.replace("', 2, 10", "',2,10").split(", "))
        sql += f"CREATE TABLE t{number} (v {declared}); INSERT INTO t{number} VALUES ({rows});\n"
    assert len(assert_reads_as_mariadb_does(mariadb, sql)) == len(SPELLINGS)


@pytest.mark.parametrize(("declared", "value", "cause"), UNFIT, ids=lambda text: text[:30])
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


@pytest.mark.parametrize(
    ("header", "stored"),
    [
        ("-- Server version\t8.0.36", "2016-01-01T00:00:00"),
        ("-- Server version\t5.5.62-log", "2015-12-31T23:59:59"),
        ("-- Servidor: 10.0.0.1\n-- Versión del servidor: 5.7.44", "2016-01-01T00:00:00"),
        ("-- Adminer 4.8.1 MySQL 5.5.5-10.6.12-MariaDB dump", "2015-12-31T23:59:59"),
        ("-- Server version 11.8.0-MariaDB", "2015-12-31T23:59:59"),
        ("SET sql_mode = 'TIME_ROUND_FRACTIONAL';", "2016-01-01T00:00:00"),
        ("SET sql_mode = 'TIME_TRUNCATE_FRACTIONAL';", "2015-12-31T23:59:59"),
    ],
)
def test_a_fraction_of_a_second_is_rounded_or_cut_as_by_the_dumps_server(header, stored):
    sql = "CREATE TABLE t (v datetime); INSERT INTO t VALUES ('2015-12-31 23:59:59.5');"
    assert rows_in(f"{header}\n{sql}") == [[stored]]


def test_a_long_string_is_cut_only_outside_strict_mode_and_with_a_note():
    sql = "CREATE TABLE t (v varchar(3)); INSERT INTO t VALUES ('abcd'), ('a    ');"
    assert rows_in(sql) == [["abcd"], ["a  "]]
    assert rows_in("SET sql_mode = CONCAT(@@sql_mode, ',ANSI');" + sql) == [["abcd"], ["a  "]]
    assert "too long for `v`" in " ".join(checked("SET sql_mode = '';" + sql).notes)


def test_defaults_are_rounded_and_respelled_too(mariadb):
    columns = "a decimal(4,1) DEFAULT 1.25, b year DEFAULT 69, c date DEFAULT '15/6/1'"
    assert_reads_as_mariadb_does(
        mariadb, f"CREATE TABLE t ({columns}); INSERT INTO t () VALUES ();"
    )


def test_version_comments_in_rows_are_read_wherever_a_chunk_ends(mariadb):
    sql = b"""
        CREATE TABLE t (id int, /*!50503 tag blob,*/ spot point, v text);
        INSERT INTO t VALUES (1,/*!50503 0x0A0B,*/NULL,'/*!'), /*!50000 (2,'',NULL,'*/'),*/
        (3/*! ,'c'*/,/*M!100100 POINT(1, 2) */,/*!999999 'no', */ 007/* ) */)/*!,(4,4,NULL,4)*/;"""
    assert len(assert_reads_as_mariadb_does(mariadb, sql)["t"].rows) == 4
    for size in range(1, 12):
        assert read_chunks([b";" * HEAD_BYTES, *in_chunks(sql, size)]) == read_chunks([sql])


SHAPES = [
    "ST_GeomFromText('POINT(3.5 -7.25)')",
    "GeomFromText(' point ( 1e2  +.5 ) ', 4326)",
    "LineStringFromText('LINESTRING(0 0,1 1)')",
    "ST_PolyFromText('POLYGON((0 0,4 0,4 4,0 0),(1 1,2 1,2 2,1 1))')",
    "MPointFromText('MULTIPOINT(1 2,3 4)')",
    "ST_GeometryFromText('MULTILINESTRING((0 0,1 1),(2 2,3 3))')",
    "ST_MPolyFromText('MULTIPOLYGON(((0 0,4 0,4 4,0 0)))')",
    "GeomCollFromText('GEOMETRYCOLLECTION(POINT(1 2),LINESTRING(0 0,1 1))')",
    "GeomFromText('GEOMETRYCOLLECTION EMPTY')",
    f"ST_GeomFromWKB(X'0101000000{'3F' * 16}', 3857)",
    "POINT(-1, 2.5)",
    "GeomFromText(NULL)",
]


def test_geometry_as_text_gives_the_bytes_that_the_server_stores(mariadb):
    rows = ",".join(f"({shape})" for shape in SHAPES)
    mariadb.restore(sql := f"CREATE TABLE t (v geometry); INSERT INTO t VALUES {rows};".encode())
    stored = mariadb.query("SELECT v FROM t")
    assert rows_in(sql) == [[shape and {"hex": shape.hex()}] for (shape,) in stored]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("GeomFromText('POINT(1)')", "geometry that is not valid"),
        ("GeomFromText('POLYGON((0 0,1 1,1 0))')", "geometry that is not valid"),
        (f"GeomFromText('{'GEOMETRYCOLLECTION(' * 2000}')", "geometry that is not valid"),
        ("GeomFromText('LINESTRING(0 0,1 1)')", "not a valid point"),
        ("ST_GeomFromText('POINT(1 2)', 100000)", "swap the coordinates"),
        ("ST_GeomFromWKB(X'0102000000FFFFFFFF', 4326)", "geometry that is not valid"),
    ],
    ids=lambda text: text[:30],
)
def test_geometry_that_is_wrong_or_undetermined_is_refused(value, cause):
    sql = f"-- Server version 8.0.36\nCREATE TABLE t (v point); INSERT INTO t VALUES ({value});"
    assert cause in refusal(sql)


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("'POINT(1 2)', 4326", "'POINT(2 1)', 4326"),
        ("'POINT(1 2)', 3857", "'POINT(1 2)', 3857"),
        ("'POINT(1 2)', 4326, 'axis-order=long-lat'", "'POINT(1 2)', 4326"),
        (
            "'GEOMETRYCOLLECTION(POLYGON((0 1,4 0,4 5,0 1)),MULTIPOINT(1 2,3 4))', 4269",
            "'GEOMETRYCOLLECTION(POLYGON((1 0,0 4,5 4,1 0)),MULTIPOINT(2 1,4 3))', 4269",
        ),
    ],
)
def test_mysql_stores_the_longitude_first(written, stored):
    sql = "CREATE TABLE t (v geometry); INSERT INTO t VALUES (ST_GeomFromText({}));"
    expected = rows_in(sql.format(stored))
    assert rows_in("-- Server version 8.0.36\n" + sql.format(written)) == expected


def test_a_float_keeps_all_that_the_server_stores(mariadb, second_mariadb):
    rng = random.Random(1)
    values = [1234567, 48.856614, 16777217, 0.1, 3.4028234663852886e38, 1e-45]
    values += [rng.uniform(-1, 1) * 10.0 ** rng.randrange(-40, 38) for _ in range(200)]
    rows = ",".join(f"({value!r})" for value in values)
    sql = f"CREATE TABLE t (v float); INSERT INTO t VALUES {rows};"
    assert rows_in(sql)[:4] == [[1234567], [48.856613], [16777216], [0.1]]
    mariadb.restore(sql.encode())
    second_mariadb.restore(converted(sql, "mysql"))
    assert oracle.exact_rows(second_mariadb, "t") == oracle.exact_rows(mariadb, "t")


def test_a_hex_string_is_the_number_that_the_dumps_server_takes_it_for(mariadb):
    sql = """CREATE TABLE t (a int, b double, c bit(16), d int);
        INSERT INTO t VALUES (x'3132', X'3132', x'3132', 0x3132);"""
    assert_reads_as_mariadb_does(mariadb, "-- Server version 10.11.0-MariaDB\n" + sql)
    assert rows_in("-- Server version 8.4.0\n" + sql) == [[12594] * 4]
    assert rows_in(sql.replace("'3132'", "'01'")) == [[1, 1, 1, 12594]]  # Only MySQL takes it.


def test_a_float_that_auto_increment_would_number_is_refused():
    sql = "CREATE TABLE t (id float AUTO_INCREMENT KEY); INSERT INTO t VALUES (3.5),(0);"
    assert "numbers only integer columns" in refusal(sql)
    assert rows_in("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';" + sql) == [[0], [3.5]]


def test_an_empty_number_and_an_omitted_enum_get_what_the_server_gives_them(mariadb):
    sql = """CREATE TABLE t (id int AUTO_INCREMENT KEY, n double, y year, e enum('2','1') NOT NULL);
        INSERT INTO t (n) VALUES (1);
        SET sql_mode = '';
        INSERT INTO t (id, n, y) VALUES ('', '', ''), ('', 2, 2000);"""
    assert len(assert_reads_as_mariadb_does(mariadb, sql)["t"].rows) == 3
