"""Tells which kind of database a file is, or is to become."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Literal

from sqlnorm.errors import DatabaseError
from sqlnorm.formats import DUCKDB_ENDINGS, SQLITE_ENDINGS
from sqlnorm.messages import printable

_SMALLEST_SQLITE_BYTES = 512  # One page. SQLite would take a file of one byte for an empty one.
_DUCKDB_MAGIC = b"DUCK"
_DUCKDB_MAGIC_AT = 8


def kind_of_file(path: Path) -> Literal["duckdb", "sqlite"] | None:
    """The kind that a file's content shows, or its ending if it has none. None if neither does."""
    size = path.stat().st_size if os.path.isfile(path) else 0  # noqa: PTH113 (it never raises)
    if size >= _SMALLEST_SQLITE_BYTES and _is_sqlite(path):
        return "sqlite"
    if path.name.endswith(DUCKDB_ENDINGS) or (size and _is_duckdb(path)):
        return "duckdb"  # It refuses any other content itself.
    if not path.name.endswith(SQLITE_ENDINGS):
        return None
    if size:
        raise DatabaseError(
            f"{printable(str(path))} is not a SQLite or DuckDB database, or it is encrypted. "
            "It was not changed.",
            {"into": "Choose another name for --into."},
        )
    return "sqlite"


def _is_sqlite(path: Path) -> bool:
    """SQLite is asked, since closing the file ourselves would end this process's locks on it."""
    try:
        uri = f"{path.resolve().as_uri()}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:  # Any other error will be reported when it is opened.
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB
    return True


def _is_duckdb(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(_DUCKDB_MAGIC_AT)
        return file.read(len(_DUCKDB_MAGIC)) == _DUCKDB_MAGIC
