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

_TYPE = re.compile(
    r"(?P<name>\w+)(?:\((?P<size>\d+)(?:,(?P<scale>\d+))?\))?(?P<unsigned> unsigned)?"
)
_STRINGS = (Family.TEXT, Family.LABEL, Family.BYTES)
_ALL_ROWS = (1 << 64) - 1  # An explicit LIMIT overrides the server's sql_select_limit.
_EMPTY = "x''"  # MariaDB's mode EMPTY_STRING_IS_NULL makes a plain '' NULL.


class MysqlScanner(TableScanner):
    """Reads a table's values in the MySQL form, and converts them as it would a dump's."""

    def __init__(self, target: MysqlTarget, description: Description) -> None:
        self._target = target
        self._description = description
        self._columns = description.table.columns
        shown = target.execute(f"SHOW FULL COLUMNS FROM {quote_name(description.table.name)}")
        self._found_types = {
            name: _parse_type(type_, collation) for name, type_, collation, *_ in shown
        }

    def missing_columns(self) -> list[str]:
        return [column.name for column in self._columns if column.name not in self._found_types]

    def retyped_columns(self) -> list[str]:
        return [column.name for column in self._columns if self._is_retyped(column)]

    def _is_retyped(self, column: Column) -> bool:
        """Portable types decide, since a change set may have other MySQL types than its table."""
        found = self._found_types[column.name]
        is_string, was_string = found.family in _STRINGS, column.type.family in _STRINGS
        # A server may spell a string type its own way, as MariaDB makes JSON a LONGTEXT.
        if is_string or was_string:
            return is_string != was_string
        portable_type = self._description.portable_type
        return bool(portable_type(replace(column, type=found)) != portable_type(column))

    def rewritable_columns(self) -> list[str]:
        return [column.name for column in self._columns if self._is_rewritable(column)]

    def _is_rewritable(self, column: Column) -> bool:
        declared = column.type
        if column.name in self._description.as_text:  # It has the dump's spelling of each value.
            return True
        if declared.family is Family.FLOAT:
            return declared.name == "float" or declared.scale is not None
        return False

    def scan(self, source: str) -> Generator[list[pa.Array], None, None]:
        with closing(self._fetch(source)) as batches:
            for size_lists, joined in batches:
                arrays = _split(size_lists, joined, len(self._columns))
                try:
                    yield list(map(self._portable, self._columns, arrays))
                except BadValue:
                    for _ in batches:  # The connection is free only at the end of the result.
                        pass
                    raise

    def _query(self, source: str) -> str:
        values = [self._as_bytes(column) for column in self._columns]
        sizes = [f"ifnull(length({value}), -1)" for value in values]
        return (
            f"SELECT concat_ws(_binary',', {', '.join(sizes)}), "
            f"concat_ws({_EMPTY}, {', '.join(values)}) FROM {source} LIMIT {_ALL_ROWS}"
        )

    def _as_bytes(self, column: Column) -> str:
        found, value = self._found_types[column.name], quote_name(column.name)
        if found.family is Family.BIT or found.name == "year":
            value = f"{value} + 0"
        elif found.family in (Family.TEXT, Family.LABEL) and found.collation != "binary":
            value = f"convert({value} USING utf8mb4)"
        return f"cast({value} AS binary)"

    def _fetch(self, source: str) -> Generator[tuple[list[bytes], list[bytes]], None, None]:
        """For each batch, its rows' lists of sizes and their joined values."""
        connection = self._target.session.connection
        cursor = connection.cursor(SSCursor)
        size_lists: list[bytes] = []
        joined: list[bytes] = []
        batch_bytes = 0
        try:
            cursor.execute(self._query(source))
            while row := cursor.read_next():
                size_list, values = row
                if values is None:
                    cursor.close()
                    raise DatabaseError(
                        f"a row of {named(self._description.table.name)} is too long for "
                        f"{self._target.name} to send. Raise its max_allowed_packet."
                    )
                size_lists.append(size_list)
                joined.append(values)
                batch_bytes += len(size_list) + len(values)
                if batch_bytes >= BATCH_BYTES:
                    yield size_lists, joined
                    size_lists, joined, batch_bytes = [], [], 0
        except (KeyboardInterrupt, GeneratorExit):
            # PyMySQL would read an abandoned result to its end, which may be hours away.
            if result := getattr(connection, "_result", None):
                result.unbuffered_active = False
            connection.close()
            raise
        if size_lists:
            yield size_lists, joined

    def _portable(self, column: Column, values: pa.Array) -> pa.Array:
        found, is_retyped = self._found_types[column.name], self._is_retyped(column)
        if is_retyped:
            values = _without_padding(values, found, column.type)
        # As in a load into MySQL, an impossible date counts as NULL. In a column that now takes
        # other text, that would hide an edit.
        converter = Converter(Plan.of(self._description), portable=is_retyped)
        mysql_type = mysql_form_type(column.type if is_retyped else found)
        try:
            if mysql_type != values.type:
                values = values.view(pa.string()).cast(mysql_type)
            converted = converter.convert_column(column, values)
            return converted.cast(self._description.portable_type(column))
        except pa.ArrowInvalid:
            raise BadValue(0, column.name, "does not fit the type it was loaded with.") from None


def _without_padding(values: pa.Array, found: ColumnType, described: ColumnType) -> pa.Array:
    """The values without the zeros that a wider type prints: 5 for 5.00, a date for midnight."""
    if found.family is Family.DECIMAL:
        return pc.replace_substring_regex(values, r"\.0+$", "")
    if found.family is Family.TIME and described.name == "date":
        return pc.replace_substring_regex(values, r" 00:00:00(\.0+)?$", "")
    return values


def _parse_type(shown: str, collation: str | None) -> ColumnType:
    """A type as SHOW FULL COLUMNS spells it. One that we do not know is taken as bytes."""
    found = _TYPE.match(shown)
    if not found or found["name"] not in FAMILIES:
        return ColumnType("longblob")
    return ColumnType(
        found["name"],
        size=int(found["size"]) if found["size"] else None,
        scale=int(found["scale"]) if found["scale"] else None,
        unsigned=bool(found["unsigned"]),
        collation=collation,
    )


def _split(size_lists: list[bytes], joined: list[bytes], column_count: int) -> Iterator[pa.Array]:
    """Each column's values, cut out of the joined rows."""
    # The leading 0 is the offset of the first value.
    all_sizes = pa.array([b",".join([b"0", *size_lists])], pa.string())
    sizes = pc.split_pattern(all_sizes, ",").flatten().cast(pa.int64())
    offsets = pc.cumulative_sum(pc.max_element_wise(sizes, 0))
    validity = pc.greater_equal(sizes[1:], 0)
    buffers = [validity.buffers()[1], offsets.buffers()[1], pa.py_buffer(b"".join(joined))]
    values = pa.Array.from_buffers(pa.large_binary(), len(validity), buffers)  # Row after row.
    for position in range(column_count):
        yield values.take(pa.arange(position, len(values), column_count)).cast(pa.binary())
