"""Reading any SQLite file for `verify`, in one read-only transaction."""

import sqlite3
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import pyarrow as pa

from sqlnorm.databases.base.snapshot import ColumnReading, Snapshot, StoredTable
from sqlnorm.databases.sqlite.connection import LOCK_PATIENCE_SECONDS, decode_text
from sqlnorm.databases.sqlite.read_back import fetch_columns
from sqlnorm.databases.sqlite.wide_decimals import (
    DIGITS_TYPE,
    declared_types,
    define_function,
    exact_value,
)
from sqlnorm.databases.verifying.canonical import Storage
from sqlnorm.dialects.sqlite import fit_name, quote_name
from sqlnorm.dialects.sqlite_values import Value, to_portable
from sqlnorm.messages import printable
from sqlnorm.model.description import Description
from sqlnorm.model.portable_text import portable_text
from sqlnorm.native.encode import as_text
from sqlnorm.runtime.workspace import Workspace


class SqliteSnapshot(Snapshot):
    """A SQLite file. There each value has its own type, so any column can be compared."""

    driver_error = sqlite3.Error
    has_schemas = False
    default_schemas = ("main",)

    def __init__(self, path: str, _workspace: Workspace) -> None:
        self.name = printable(path)
        address = f"{Path(path).resolve().as_uri()}?mode=ro"
        with self.reporting_errors():
            self._connection = sqlite3.connect(
                address, timeout=LOCK_PATIENCE_SECONDS, isolation_level=None, uri=True
            )
        self._connection.text_factory = decode_text
        define_function(self._connection)
        self._connection.execute("BEGIN")

    def close(self) -> None:
        self._connection.close()

    def fit_name(self, name: str) -> str:
        return fit_name(name)

    def schemas(self) -> list[str]:
        return list(self.default_schemas)

    def tables_in(self, schema: str) -> list[str]:
        sql = "SELECT name FROM sqlite_master WHERE type = 'table'"
        return [name for (name,) in self._connection.execute(sql)]

    def column_types(self, table: StoredTable) -> dict[str, str]:
        sql = "SELECT name, type FROM pragma_table_xinfo(?) WHERE type <> ?"
        return dict(self._connection.execute(sql, [table.name, DIGITS_TYPE]).fetchall())

    def reading(self, column: str, column_type: str, portable: pa.DataType) -> ColumnReading | None:
        return ColumnReading(quote_name(column), portable, Storage.TEXT)

    def scan(
        self, table: StoredTable, readings: Sequence[ColumnReading], description: Description
    ) -> Generator[list[pa.Array], None, None]:
        # In key order, comparing mostly needs no sort. A table with no such index is in that order.
        sql = "SELECT name FROM pragma_index_list(?) WHERE origin = 'pk'"
        key = self._connection.execute(sql, [table.name]).fetchone()
        index = f"INDEXED BY {quote_name(key[0])}" if key else "NOT INDEXED"
        quoted = f"main.{quote_name(table.name)}"
        types = declared_types(self._connection, quoted)
        exact = {quote_name(name): exact_value(name, types) for name in self.column_types(table)}
        values = ", ".join(exact[reading.sql] for reading in readings)
        query = f"SELECT {values} FROM {quoted} {index}"
        with closing(self._connection.execute(query)) as cursor:
            for columns in fetch_columns(cursor, description.table.columns):
                yield list(map(_as_array, columns, description.schema.types))


def _as_array(stored: Sequence[Value], portable: pa.DataType) -> pa.Array:
    """The values in the portable type, or if any is of another, all of them as text."""
    with suppress(ValueError):
        return to_portable(stored, portable)
    texts = [None if value is None else _as_text(value, portable) for value in stored]
    return pa.array(texts, pa.binary() if portable == pa.binary() else pa.string())


def _as_text(value: int | float | str | bytes, portable: pa.DataType) -> str | bytes:
    if pa.types.is_duration(portable):
        with suppress(ValueError):
            return str(as_text(to_portable([value], portable))[0])
    if isinstance(value, float) and value.is_integer() and pa.types.is_integer(portable):
        return str(int(value))
    raw = value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
    if portable == pa.binary():
        return raw
    with suppress(UnicodeError):
        if isinstance(value, str):  # It may have our escapes already.
            return raw.decode()
    return portable_text(raw)
