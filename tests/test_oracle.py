"""Other tests trust the oracle, so it is held to values written out in full."""

import gzip
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.databases import MariaDBDatabase, PostgresDatabase
from tests.support import oracle

# MySQL type, literal, portable spelling
VALUES = [
    ("tinyint(1)", "-128", -128),
    ("int(5) zerofill", "42", 42),
    ("bigint unsigned", "18446744073709551615", 2**64 - 1),
    ("decimal(12,10)", "-0.0000000001", "-0.0000000001"),
    ("float", "0.1", 0.1),
    ("double", "1e-20", 1e-20),
    ("bit(10)", "513", 513),
    ("year", "2015", 2015),
    ("date", "'1000-01-01'", "1000-01-01"),
    ("date", "'0000-00-00'", None),
    ("datetime(3)", "'2015-06-01 12:00:00.5'", "2015-06-01T12:00:00.500000"),
    ("timestamp(6)", "'2015-06-01 12:00:00'", "2015-06-01T12:00:00Z"),
    ("time", "'-838:59:59'", "-838:59:59"),
    ("time(1)", "'-00:00:01.5'", "-00:00:01.500000"),
    ("varchar(9) CHARSET latin1", "'Zürich €'", "Zürich €"),
    ("text", "'a\\0\U0010fe41'", "a\U0010fe00\U0010fef4\U0010fe8f\U0010feb9\U0010fe81"),
    ("enum('a','b') CHARSET binary", "'b'", "b"),
    ("set('a','b')", "'b,a'", "a,b"),
    ("json", "'[1]'", "[1]"),
    ("inet6", "'::1'", "::1"),
    ("binary(14)", "'20150601120000'", {"hex": b"20150601120000".hex()}),
    ("blob", "''", {"hex": ""}),
    ("point", "POINT(0, 0)", {"hex": "000000000101" + "00" * 19}),
    ("int", "NULL", None),
]


@pytest.mark.mariadb_only("the type INET6")
def test_every_mysql_type_is_spelled_and_survives_a_dump(mariadb: MariaDBDatabase) -> None:
    types, literals, spellings = zip(*VALUES, strict=True)
    columns = ", ".join(f"c{number} {declared}" for number, declared in enumerate(types))
    mariadb.query(f"CREATE TABLE t ({columns})")
    mariadb.query(f"INSERT INTO t VALUES ({', '.join(literals)})")
    assert oracle.portable_rows(mariadb, "t") == [list(spellings)]

    original = oracle.exact_rows(mariadb, "t")
    mariadb.restore(gzip.compress(mariadb.dump()))
    assert oracle.exact_rows(mariadb, "t") == original


def test_exact_rows_see_what_printing_hides(mariadb: MariaDBDatabase) -> None:
    mariadb.query("CREATE TABLE t (f float, s char(1) CHARSET latin1)")
    mariadb.query("INSERT INTO t VALUES (1234567, 'é')")
    assert oracle.exact_rows(mariadb, "t") == [(1234567.0, b"\xe9")]


@pytest.mark.parametrize(
    "case",
    ["binary-sortkey", "cut-utf8", "delimiters-in-strings", "gzip-in-page-props", "page-2015"],
)
def test_mediawiki_rows_match_the_known_cases(
    case: str, shared: Path, mariadb: MariaDBDatabase
) -> None:
    expected = json.loads((shared / "cases/expected.json").read_bytes())[f"{case}.sql"]
    mariadb.restore(shared / f"cases/{case}.sql")
    for name, table in expected["tables"].items():
        rows = oracle.portable_rows(mariadb, name, table["columns"], mediawiki=True)
        assert rows == table["rows"]


def test_the_readers_of_outputs_agree(postgres: PostgresDatabase, tmp_path: Path) -> None:
    csv = (
        b"u,d,at,span,raw,s\n"
        b'18446744073709551615,1.50,2015-06-01T12:00:00.5Z,-100:00:01,\\x00ff,"a,""\nb"\n'
        b',,,,\\x,""\n'
    )
    noon = "2015-06-01T12:00:00.500000Z"
    expected = oracle.Contents(
        ["u", "d", "at", "span", "raw", "s"],
        [
            [2**64 - 1, "1.50", noon, "-100:00:01", {"hex": "00ff"}, 'a,"\nb'],
            [None, None, None, None, {"hex": ""}, ""],
        ],
    )
    types = [pa.uint64(), pa.decimal128(3, 2), pa.timestamp("us", "UTC"), pa.duration("us")]
    schema = pa.schema(zip(expected.columns, [*types, pa.binary(), pa.string()], strict=True))

    (tmp_path / "t.csv.zst").write_bytes(pa.compress(csv, "zstd", asbytes=True))
    assert oracle.csv_rows(tmp_path / "t.csv.zst", schema) == expected

    postgres.psql(
        b"CREATE TABLE t (u numeric(20), d numeric(3,2), at timestamptz, span interval,"
        b" raw bytea, s text);\nCOPY t FROM STDIN (FORMAT csv, HEADER);\n" + csv + b"\\.\n"
    )
    assert oracle.postgres_rows(postgres, "t") == expected

    columns = zip(*postgres.query("SELECT * FROM t"), strict=True)
    pq.write_table(pa.table(list(columns), schema=schema), tmp_path / "t.parquet")
    assert oracle.parquet_rows(tmp_path / "t.parquet") == expected
