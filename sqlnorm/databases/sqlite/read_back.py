"""Reading a loaded table back from SQLite."""

import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice

import pyarrow as pa

from sqlnorm.databases.base.read_back import BATCH_BYTES, TableScanner
from sqlnorm.databases.sqlite.target import SqliteTarget
from sqlnorm.databases.sqlite.wide_decimals import declared_types, exact_value
from sqlnorm.dialects.sqlite import may_be_long
from sqlnorm.dialects.sqlite_values import Value, to_portable
from sqlnorm.errors import BadValue
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column
from sqlnorm.runtime.names import fold_ascii_case

_OBJECT_BYTES = 32  # Roughly what Python takes for a value, beside its content.


class SqliteScanner(TableScanner):
    """Reads a table row by row, and makes arrays of the values."""

    def __init__(self, target: SqliteTarget, description: Description) -> None:
        self._target = target
        self._description = description

    def missing_columns(self) -> list[str]:
        table = self._description.table
        present = set(map(fold_ascii_case, self._target.columns_of(table.name) or ()))
        return [name for name in table.column_names if fold_ascii_case(name) not in present]

    def retyped_columns(self) -> list[str]:
        return []  # In SQLite a value has a type, whatever its column's is. `scan` checks each.

    def scan(self, source: str) -> Generator[list[pa.Array], None, None]:
        schema = self._description.schema
        driver = self._target.connection.driver
        table = self._target.quote_table(self._description.table.name)
        types = declared_types(driver, table)
        values = ", ".join(exact_value(name, types) for name in schema.names)
        select = f"SELECT {values} FROM {source}"
        with closing(driver.execute(select)) as cursor:
            for columns in fetch_columns(cursor, self._description.table.columns):
                yield list(map(_portable, schema, columns))


def fetch_columns(cursor: sqlite3.Cursor, columns: Sequence[Column]) -> Iterator[list[list[Value]]]:
    """For each batch of a cursor's rows, the values of each of these columns."""
    long_columns = [place for place, column in enumerate(columns) if may_be_long(column)]
    lengths = [c.type.length for c in columns if c.type.is_string and not may_be_long(c)]
    row_bytes = sum(lengths) + _OBJECT_BYTES * len(columns)  # Without the long columns.
    while values := _next_values(cursor, row_bytes, long_columns):
        yield [values[place :: len(columns)] for place in range(len(columns))]


def _next_values(cursor: sqlite3.Cursor, row_bytes: int, long_columns: list[int]) -> list[Value]:
    """Some rows in one list. Keeping a tuple for each would keep the garbage collector busy."""
    if not long_columns:
        return list(chain.from_iterable(islice(cursor, max(1, BATCH_BYTES // row_bytes))))
    values, size = [], 0
    for row in cursor:
        values += row
        size += row_bytes
        for place in long_columns:
            if isinstance(row[place], str | bytes):
                size += len(row[place])
        if size >= BATCH_BYTES:
            break
    return values


def _portable(field: pa.Field, stored: Sequence[Value]) -> pa.Array:
    try:
        return to_portable(stored, field.type)
    except ValueError:
        raise BadValue(0, field.name, "does not fit the type that it was loaded with.") from None
