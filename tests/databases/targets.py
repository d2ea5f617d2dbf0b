"""The kinds of database that `load` writes to, behind one small interface."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass

import duckdb
import pytest

from tests.support.running import connected_to
from tests.support.stages import AtStage


@dataclass(frozen=True)
class DuckdbFile:
    url: str

    def query(self, sql):
        with duckdb.connect(self.url) as connection:
            return connection.execute(sql).fetchall()


@dataclass(frozen=True)
class SqliteFile:
    url: str

    def query(self, sql):
        with closing(sqlite3.connect(self.url, isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()


def target_of(kind, request):
    if kind == "sqlite":
        return SqliteFile(str(request.getfixturevalue("tmp_path") / "target.sqlite"))
    if kind == "duckdb":
        return DuckdbFile(str(request.getfixturevalue("tmp_path") / "target.duckdb"))
    return request.getfixturevalue(kind)


def opened(target):
    return connected_to(target.url)


def unread():
    """A progress that fails the test if a source's rows are read."""
    return AtStage("reading", lambda: pytest.fail("the dump was read"))


def as_version_1(target):
    """Leave the records as 0.1.0 wrote them."""
    target.query("ALTER TABLE sqlnorm_tables DROP COLUMN description")
    target.query("ALTER TABLE sqlnorm_tables DROP COLUMN structure")
    if not isinstance(target, DuckdbFile):
        target.query("ALTER TABLE sqlnorm_tables DROP COLUMN record_id")
    target.query("UPDATE sqlnorm_tables SET format_version = 1")
