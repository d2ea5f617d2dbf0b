"""Reading a loaded table back from MySQL or MariaDB.

PyMySQL makes a Python object of each value, which is slow. So the server sends each row as two: the
sizes of its values, as in "2,-1,3" with -1 for NULL, and the values joined, as in "17abc".
"""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from pymysql.cursors import SSCursor

from sqlnorm.databases.base_read import BATCH_BYTES, TableScanner
from sqlnorm.databases.mysql.target import MysqlTarget
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import BadValue, DatabaseError
from sqlnorm.messages import named
from sqlnorm.model.column_types import FAMILIES, ColumnType, Family
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.sources.sql.rows import mysql_form_type

_TYPE = re.compile(r"(\w+)(?:\((\d+)(?:,(\d+))?\))?( unsigned)?")
_STRINGS = (Family.TEXT, Family.LABEL, Family.BYTES)
_ALL_ROWS = (1 << 64) - 1  # An explicit LIMIT overrides the server's sql_select_limit.


class MysqlReader(TableScanner):
    """Reads a table's exact values, and converts them as it would a dump's."""

    def __init__(self, database: MysqlTarget, description: Description) -> None:
        self._database, self._description = database, description
        self._table = quote_name(description.table.name)
        shown = database.execute(f"SHOW FULL COLUMNS FROM {self._table}")
        self._types = {row[0]: _column_type(row[1], row[2]) for row in shown}

    def altered_columns(self) -> list[str]:
        return [c.name for c in self._description.table.columns if not self._has(c)]

    def _has(self, column: Column) -> bool:
        """A table keeps its MySQL types as change sets move it on, so portable types decide."""
        found = self._types.get(column.name)
        if not found:
            return False
        # A server may spell a string type its own way, as MariaDB makes JSON a LONGTEXT.
        if found.family in _STRINGS or column.type.family in _STRINGS:
            return found.family in _STRINGS and column.type.family in _STRINGS
        portable_type = self._description.portable_type
        return bool(portable_type(replace(column, type=found)) == portable_type(column))

    def columns(self, source: str) -> Generator[list[pa.Array], None, None]:
        columns = self._description.table.columns
        with closing(self._rows(source)) as batches:
            for sizes, joined in batches:
                try:
                    yield list(map(self._portable, columns, _split(sizes, joined, len(columns))))
                except BadValue:
                    for _ in batches:  # The connection is free only at the end of the result.
                        pass
                    raise

    def _rows(self, source: str) -> Generator[tuple[list[bytes], list[bytes]], None, None]:
        values = [self._as_bytes(column) for column in self._description.table.columns]
        size_list = ", ".join(f"ifnull(length({value}), -1)" for value in values)
        connection = self._database.session.connection
        cursor = connection.cursor(SSCursor)
        sizes: list[bytes] = []
        joined: list[bytes] = []
        batch_bytes = 0
        try:
            cursor.execute(
                f"SELECT concat_ws(_binary',', {size_list}), "
                f"concat_ws(_binary'', {', '.join(values)}) FROM {source} LIMIT {_ALL_ROWS}"
            )
            while row := cursor.read_next():
                if row[1] is None:
                    cursor.close()
                    raise DatabaseError(
                        f"a row of {named(self._description.table.name)} is too long for "
                        f"{self._database.name} to send. Raise its max_allowed_packet."
                    )
                sizes.append(row[0])
                joined.append(row[1])
                batch_bytes += len(row[0]) + len(row[1])
                if batch_bytes >= BATCH_BYTES:
                    yield sizes, joined
                    sizes, joined, batch_bytes = [], [], 0
        except (KeyboardInterrupt, GeneratorExit):
            # PyMySQL would read an abandoned result to its end, which may be hours away.
            if result := getattr(connection, "_result", None):
                result.unbuffered_active = False
            connection.close()
            raise
        if sizes:
            yield sizes, joined

    def _as_bytes(self, column: Column) -> str:
        found, value = self._types[column.name], quote_name(column.name)
        if found.family is Family.BIT or found.name == "year":
            value = f"{value} + 0"
        elif found.family in (Family.TEXT, Family.LABEL) and found.collation != "binary":
            value = f"convert({value} USING utf8mb4)"
        return f"cast({value} AS binary)"

    def _portable(self, column: Column, values: pa.Array) -> pa.Array:
        if (exact := mysql_form_type(self._types[column.name])) != values.type:
            values = values.view(pa.string()).cast(exact)
        # As in a load into MySQL, an impossible date counts as NULL.
        converted = Converter(Plan.of(self._description), portable=False).convert_column(
            column, values
        )
        return converted.cast(self._description.portable_type(column))


def _column_type(shown: str, collation: str | None) -> ColumnType:
    """From SHOW FULL COLUMNS. A type that we do not know is taken as bytes."""
    found = _TYPE.match(shown)
    if not found or found[1] not in FAMILIES:
        return ColumnType("longblob")
    size, scale = (int(number) if number else None for number in (found[2], found[3]))
    return ColumnType(found[1], size, scale, unsigned=bool(found[4]), collation=collation)


def _split(size_lists: list[bytes], joined: list[bytes], width: int) -> Iterator[pa.Array]:
    """Each column's values, cut out of the joined rows."""
    # The leading 0 is the offset of the first value.
    listed = pa.array([b",".join([b"0", *size_lists])], pa.string())
    sizes = pc.split_pattern(listed, ",").flatten().cast(pa.int64())
    offsets = pc.cumulative_sum(pc.max_element_wise(sizes, 0))
    validity = pc.greater_equal(sizes[1:], 0)
    buffers = [validity.buffers()[1], offsets.buffers()[1], pa.py_buffer(b"".join(joined))]
    values = pa.Array.from_buffers(pa.large_binary(), len(validity), buffers)
    for place in range(width):
        yield values.take(pa.arange(place, len(values), width)).cast(pa.binary())
