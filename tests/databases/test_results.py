"""The native readers of a server's results lose no row, and miss no error."""

import psycopg
import pyarrow as pa
import pymysql
import pytest

from sqlnorm.databases.mysql.results import fetch_arrays
from sqlnorm.databases.postgres.copy_out import copy_out
from tests.support.running import connected_to


@pytest.mark.parametrize("good_rows", [0, 3, 20_000])
def test_an_error_among_postgres_rows(good_rows, postgres):
    query = f"SELECT 1 / ({good_rows} - n) FROM generate_series(0, 30000) n"
    with connected_to(postgres.url) as target:
        with pytest.raises(psycopg.errors.DivisionByZero), target.transaction():
            list(copy_out(target.connection, query, [pa.int32()]))
        assert target.execute("SELECT 1") == [(1,)]


def test_mysql_values_on_both_sides_of_each_length_prefix(mariadb):
    sizes = [None, 0, 250, 251, 252, 255, 65_535, 65_536, *range(600)]
    mariadb.query("CREATE TABLE t (id serial, size int)")
    mariadb.query(f"INSERT INTO t (size) VALUES {', '.join(['(%s)'] * len(sizes))}", sizes)
    with connected_to(mariadb.url) as target:
        connection = target.session.connection
        batches = fetch_arrays(connection, "SELECT repeat(x'fe', size), id FROM t ORDER BY id")
        found = [value for values, _ in batches for value in values.to_pylist()]
        assert found == [None if size is None else b"\xfe" * size for size in sizes]
        with pytest.raises(pymysql.Error, match="out of range"):
            list(fetch_arrays(connection, "SELECT 500 - id FROM t ORDER BY id"))
        assert target.execute("SELECT 'text', 1") == [("text", 1)]
