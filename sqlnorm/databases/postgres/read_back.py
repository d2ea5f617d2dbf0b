"""Reading a loaded table back from Postgres.

The rows come from one COPY as CSV, which Arrow parses. Values whose text depends on the session's
settings come as the hex of their binary form.
"""

import binascii
from collections.abc import Generator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sqlnorm.databases.base_read import BATCH_BYTES, TableScanner
from sqlnorm.databases.postgres.target import PostgresTarget
from sqlnorm.dialects.postgres import PostgresTable, quote_name
from sqlnorm.errors import BadValue
from sqlnorm.model.description import Description

_SEND_FUNCTIONS = {
    pa.float64(): "float8send",
    pa.date32(): "date_send",
    pa.timestamp("us"): "timestamp_send",
    pa.timestamp("us", "UTC"): "timestamptz_send",
    pa.duration("us"): "interval_send",
}
_DAYS_TO_2000 = 10957  # Postgres counts from then.
_MICROSECONDS_TO_2000 = _DAYS_TO_2000 * 86400 * 1_000_000
_PARSING = pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)


class PostgresReader(TableScanner):
    """Reads a table with COPY."""

    def __init__(self, database: PostgresTarget, description: Description) -> None:
        self._connection, self._description = database.connection, description
        self._table = database.quote_table(description.table.name)
        self._ddl = PostgresTable(description)

    def _types_in(self, select: str) -> dict[str, str]:
        cursor = self._connection.execute(f"{select} LIMIT 0".encode())
        return {column.name: column.type_display for column in cursor.description or ()}

    def altered_columns(self) -> list[str]:
        names, columns = self._ddl.columns, self._description.table.columns
        nulls = [f"NULL::{self._ddl.type_of(c)} AS {quote_name(names[c.name])}" for c in columns]
        wanted = self._types_in(f"SELECT {', '.join(nulls)}")
        found = self._types_in(f"SELECT * FROM {self._table}")
        return [name for name in names.values() if found.get(name) != wanted[name]]

    def columns(self, source: str) -> Generator[list[pa.Array], None, None]:
        selected = ", ".join(map(self._selected, self._description.schema))
        sql = f"COPY (SELECT {selected} FROM {source}) TO STDOUT (FORMAT csv)"
        lines = bytearray()
        with self._connection.transaction(), self._connection.cursor().copy(sql.encode()) as copy:
            while line := copy.read():
                lines += line
                if len(lines) >= BATCH_BYTES:
                    yield self._parsed(lines)
                    lines = bytearray()
        if lines:
            yield self._parsed(lines)

    def _selected(self, field: pa.Field) -> str:
        name = quote_name(self._ddl.columns[field.name])
        if function := _SEND_FUNCTIONS.get(field.type):
            return f"encode({function}({name}), 'hex')"
        return f"encode({name}, 'hex')" if field.type == pa.binary() else name

    def _parsed(self, lines: bytearray) -> list[pa.Array]:
        schema = self._description.schema
        # Arrow would drop a byte order mark that begins the first value, so a line goes before it.
        csv = b"\n" + lines
        texts = pyarrow.csv.read_csv(
            pa.py_buffer(csv),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(csv), skip_rows=1, column_names=schema.names
            ),
            _PARSING,
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(schema.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        return [_portable(field, texts[field.name].combine_chunks()) for field in schema]


def _portable(field: pa.Field, texts: pa.Array) -> pa.Array:
    if field.type == pa.binary():
        return _from_hex(texts)
    if field.type in _SEND_FUNCTIONS:
        return _received(field, _from_hex(texts))
    try:
        return texts.cast(field.type)
    except pa.ArrowInvalid:  # A numeric may be NaN, or past 64 bits.
        raise BadValue(0, field.name, "is out of range.") from None


def _from_hex(texts: pa.Array) -> pa.Array:
    validity, offsets, digits = texts.buffers()
    ends = pa.Array.from_buffers(pa.int32(), len(texts) + 1, [None, offsets])
    halved = pc.divide(ends, pa.scalar(2, pa.int32()))
    data = pa.py_buffer(binascii.a2b_hex(digits[: ends[-1].as_py()]))
    return pa.Array.from_buffers(pa.binary(), len(texts), [validity, halved.buffers()[1], data])


def _received(field: pa.Field, sent: pa.Array) -> pa.Array:
    """Values from their big-endian binary form."""
    width = field.type.byte_width
    if pa.types.is_duration(field.type):  # Microseconds, then days and months, which we never use.
        if pc.any(pc.not_equal(pc.binary_slice(sent, width, 2 * width), bytes(width))).as_py():
            raise BadValue(0, field.name, "has days or months.")
        sent = pc.binary_slice(sent, 0, width)
    swapped = pc.binary_reverse(sent).fill_null(bytes(width))
    integer = pa.int32() if width == 4 else pa.int64()
    numbers = pa.Array.from_buffers(integer, len(sent), [None, swapped.buffers()[2]])
    if pa.types.is_date(field.type):
        numbers = pc.add(numbers, pa.scalar(_DAYS_TO_2000, integer))
    elif pa.types.is_timestamp(field.type):
        numbers = pc.add(numbers, _MICROSECONDS_TO_2000)
    return pc.if_else(sent.is_valid(), numbers, None).view(field.type)
