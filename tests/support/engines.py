"""The places where the views exist, behind one function that answers SQL."""

import sqlite3
from contextlib import closing

import duckdb
import pytest

import sqlnorm

ENGINES = ["query", "duckdb", "sqlite", "postgres", "postgres without indexes"]


def rows_of(answer):
    return [tuple(row.values()) for row in answer.table.to_pylist()]


@pytest.fixture(params=ENGINES)
def asking(request, tmp_path):
    """Takes sources, and returns a function from SQL to rows. Later sources replace tables."""
    engine = request.param
    postgres = request.getfixturevalue("postgres") if engine.startswith("postgres") else None

    def ask_file(sql):
        # Under another name, since a view must not depend on the file's.
        with duckdb.connect() as connection:
            connection.execute(f"ATTACH '{tmp_path}/wiki.duckdb' AS other (READ_ONLY); USE other")
            return connection.execute(sql).fetchall()

    def ask_sqlite(sql):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute("ATTACH ? AS other", [str(tmp_path / "wiki.sqlite")])
            return connection.execute(sql).fetchall()

    def load(*sources):
        if engine == "query":
            return lambda sql: rows_of(sqlnorm.query(sql, *sources))
        into = postgres.url if postgres else tmp_path / f"wiki.{engine}"
        indexes = engine in ("postgres", "sqlite")
        load.report = sqlnorm.load(*sources, into=into, replace=True, indexes=indexes)
        if postgres:
            return postgres.query
        return ask_sqlite if engine == "sqlite" else ask_file

    load.engine = engine
    return load
