"""A table read back from a database has the fingerprint that loading it recorded."""

from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.databases import read_back
from sqlnorm.sources.own.parquet import header_of
from tests.databases.test_applying import Route, random_pair, retype
from tests.support.running import connected_to, write_sql
from tests.support.samples import EVERY_TYPE
from tests.support.stages import AtStage

ODD = rf"""SET NAMES utf8mb4; SET time_zone = '+00:00';
CREATE TABLE odd (xmin int(5) zerofill PRIMARY KEY, `{"long%" * 12}{"é" * 3}` date NOT NULL,
  `a"b` datetime, old varchar(9) CHARSET latin1, raw varchar(9) CHARSET binary, padded binary(3),
  trimmed char(4), doc json, id uuid, address inet6, place point, flag bit, kind enum('é','b'));
INSERT INTO odd VALUES
  (1, '0000-00-00', '0000-00-00 00:00:00', 'é€', 0xff00, 'a', 'a ', '{{"a": 1}}',
   '123e4567-e89b-12d3-a456-426614174000', '::1',
   0x000000000101000000000000000000f03f0000000000000040, 1, 'é'),
  (2, '0001-01-01', NULL, '\r\n', '', '', '', NULL, NULL, NULL, NULL, 0, '');"""
ONE_COLUMN = "CREATE TABLE t (v text); INSERT INTO t VALUES ('\ufeffa'), (NULL), (''), ('\\\\.');"
MANY = "CREATE TABLE t (id int PRIMARY KEY, v text, d decimal(5,1)); INSERT INTO t VALUES " + (
    ",".join(f"({n}, '{'x' * (n % 300)}', {n % 9})" for n in range(20_000)) + ";"
)
RETYPING = pytest.mark.parametrize("route", ["postgres", "mysql", "duckdb"], indirect=True)


@pytest.fixture(params=["postgres", "mysql", "duckdb", "sqlite"])
def route(request, tmp_path):
    return Route(request.param, request, tmp_path)


@pytest.fixture
def load(route, tmp_path):
    """Loads a dump, and returns its description and its portable rows."""

    def load(dump, **options):
        path = write_sql(tmp_path, dump) if isinstance(dump, str | bytes) else dump
        sqlnorm.load(path, into=route.into, **options)
        sqlnorm.convert(path, output=(parquet := tmp_path / "t.parquet"), **options)
        return header_of(parquet).description, pq.read_table(parquet)

    return load


@contextmanager
def connected(route, **options):
    with connected_to(route.into, **options) as database:
        yield database


def holds(route, description):
    with connected(route) as database:
        (record,) = database.records.read()
        found = read_back.holds_recorded_content(database, record, description)
        assert database.execute("SELECT 1") == [(1,)]
        return found


@pytest.mark.parametrize(
    "dump",
    [EVERY_TYPE, ODD, ONE_COLUMN, MANY, "CREATE TABLE t (id int);", random_pair(1)[1]],
    ids=["every type", "odd", "one column", "many batches", "empty", "random"],
)
def test_values_come_back_as_they_were_loaded(dump, route, load):
    description, rows = load(dump)
    assert holds(route, description)
    with connected(route) as database:
        found = pa.Table.from_batches(read_back.batches_in(database, description), rows.schema)
    assert sorted(map(repr, found.to_pylist())) == sorted(map(repr, rows.to_pylist()))


def test_columns_kept_as_text(route, load):
    dump = EVERY_TYPE.replace(b"'100:00:00'", b"'100:00:00.000'")  # As a server writes it.
    description, _ = load(dump, text=["tiny", "flags", "raw", "born", "took", "kind"])
    assert holds(route, description)


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("examplewiki-*.sql.gz")), ids=lambda path: path.name
)
def test_mediawiki_tables(path, route, load):
    assert holds(route, load(path)[0])


def test_a_column_that_the_user_added_is_ignored(route, load):
    description, _ = load(EVERY_TYPE)
    route.query("ALTER TABLE things ADD COLUMN mine int DEFAULT 3")
    assert holds(route, description)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE things SET story = NULL WHERE id = 8",
        "UPDATE things SET exact = -2.5000000000000004e0 WHERE id = 4",
        "UPDATE things SET seen = '1969-12-31 23:59:59.500001' WHERE id = 4",
        "DELETE FROM things WHERE id = 7",
        "INSERT INTO things (id, tiny) VALUES (9, 1)",
        "ALTER TABLE things DROP COLUMN era",
        "DROP TABLE things",
        {
            "postgres": "UPDATE things SET price = 'NaN', born = 'infinity'",
            "mysql": "UPDATE things SET born = '0000-00-00'",
            "duckdb": "UPDATE things SET huge = '1e999999999'",
            "sqlite": "UPDATE things SET huge = CAST('1e999999999' AS BLOB)",
        },
    ],
    ids=str,
)
def test_an_edit_is_noticed(edit, route, load):
    description, _ = load(EVERY_TYPE)
    route.query(edit if isinstance(edit, str) else edit[route.name])
    assert not holds(route, description)


@RETYPING
def test_columns_of_other_types_are_read_as_they_were_loaded(route, load):
    description, _ = load(EVERY_TYPE)
    time = "datetime" if route.name == "mysql" else "timestamp"
    types = {"tiny": "bigint", "medium": "decimal(12,2)", "price": "varchar(20)", "born": time}
    for column, new_type in types.items():
        route.query(retype(route, "things", column, new_type))
    assert holds(route, description)


@pytest.mark.parametrize(
    ("column", "new_type", "value"),
    [
        ("n", "decimal(12,2)", "1.25"),
        ("n", "bigint", str(2**32 + 1)),
        ("n", "varchar(9)", "'x'"),
        ("price", "decimal(9,3)", "1.501"),
        ("day", "varchar(30)", "'2020-01-02 03:04:05'"),
    ],
)
@RETYPING
def test_an_edit_that_only_the_new_type_can_hold_is_noticed(column, new_type, value, route, load):
    description, _ = load(
        "CREATE TABLE t (n int, price decimal(5,2), day date);"
        "INSERT INTO t VALUES (1, 1.5, '2020-01-02');"
    )
    route.query(retype(route, "t", column, new_type))
    assert holds(route, description)
    route.query(f"UPDATE t SET {column} = {value}")
    assert not holds(route, description)


@pytest.mark.parametrize("route", ["mysql"], indirect=True)
@pytest.mark.mariadb_only("the modes EMPTY_STRING_IS_NULL and ORACLE")
def test_the_sql_mode_makes_no_difference(route, load):
    description, _ = load(ODD)
    with connected(route) as target:
        (record,) = target.records.of_table("odd")
        for mode in ("EMPTY_STRING_IS_NULL", "ORACLE", "ANSI", "PAD_CHAR_TO_FULL_LENGTH"):
            target.execute(f"SET sql_mode = '{mode}'")
            assert read_back.holds_recorded_content(target, record, description), mode


def test_it_sees_an_open_transactions_changes_and_leaves_it_usable(route, load):
    description, _ = load(MANY)
    with connected(route) as database, database.transaction():
        (record,) = database.records.read()
        table, bad = database.quote_table("t"), "'NaN'" if route.name == "postgres" else "2"
        for value, expected in ((bad, False), ("1", True)):
            database.execute(f"UPDATE {table} SET d = {value} WHERE id = 1")
            assert read_back.holds_recorded_content(database, record, description) is expected


def test_an_interrupt_ends_the_reading(route, load):
    def interrupt():
        raise KeyboardInterrupt

    description, _ = load(MANY)
    with connected(route, progress=AtStage("checking t", interrupt)) as database:
        with pytest.raises(KeyboardInterrupt), database.transaction():
            read_back.fingerprint_in(database, description)
        assert database.execute("SELECT 1") == [(1,)]
