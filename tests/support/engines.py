"""The three places where the views exist, behind one function that answers SQL."""

import duckdb
import pytest

import sqlnorm

ENGINES = ["query", "duckdb", "postgres", "postgres without indexes"]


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

    def load(*sources):
        if engine == "query":
            return lambda sql: rows_of(sqlnorm.query(sql, *sources))
        into = postgres.url if postgres else tmp_path / "wiki.duckdb"
        load.report = sqlnorm.load(*sources, into=into, replace=True, indexes=engine == "postgres")
        return postgres.query if postgres else ask_file

    load.engine = engine
    return load
