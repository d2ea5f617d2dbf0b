"""What other programs make of a TIME column in our Parquet."""

from datetime import timedelta

import duckdb
import pandas as pd
import polars as pl

import sqlnorm
from tests.support.running import write_sql

DUMP = "CREATE TABLE t (v time(6)); INSERT INTO t VALUES ('-838:59:59'), ('10:00:00.000001'), ('838:59:59');"
LONGEST = timedelta(hours=838, minutes=59, seconds=59)


def test_every_reader_gets_the_whole_range(tmp_path):
    path = tmp_path / "t.parquet"
    sqlnorm.convert(write_sql(tmp_path, DUMP), output=path)
    expected = [-LONGEST, timedelta(hours=10, microseconds=1), LONGEST]
    assert list(pd.read_parquet(path)["v"]) == expected
    assert list(pl.read_parquet(path)["v"]) == expected
    rows = duckdb.execute("SELECT to_microseconds(v) FROM read_parquet(?)", [str(path)]).fetchall()
    assert [value for (value,) in rows] == expected
