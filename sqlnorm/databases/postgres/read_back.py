"""Reading a loaded table back from Postgres.

The rows come from one COPY as CSV, which Arrow parses. Values whose text depends on the session's
settings come as the hex of their binary form.
"""

import binascii
from collections.abc import Generator

import psycopg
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
_DAYS_TO_2000 = 10957  # Postgres counts from 2000, and Arrow from 1970.
_MICROSECONDS_TO_2000 = _DAYS_TO_2000 * 86400 * 1_000_000
_PARSING = pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
_COLUMN_TYPES = """
    SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
"""


class PostgresScanner(TableScanner):
    """Reads a table with COPY."""

    def __init__(self, target: PostgresTarget, description: Description) -> None:
        self._target = target
        self._description = description
        self._table = target.quote_table(description.table.name)
        definition = PostgresTable(description)
        self._names = definition.columns  # Each column's name in Postgres.
        self._our_types = {
            column.name: definition.type_of(column) for column in description.table.columns
        }
        self._found_types = dict(target.execute(_COLUMN_TYPES, [self._table]))

    def missing_columns(self) -> list[str]:
        return [name for name, renamed in self._names.items() if renamed not in self._found_types]

    def retyped_columns(self) -> list[str]:
        # A type has several spellings, so the server is asked to describe both.
        ours = self._result_types([f"NULL::{type_}" for type_ in self._our_types.values()])
        found = self._result_types([self._quoted(name) for name in self._our_types])
        columns = zip(self._our_types, ours, found, strict=True)
        return [name for name, our_type, found_type in columns if our_type != found_type]

    def _result_types(self, expressions: list[str]) -> list[str]:
        query = f"SELECT {', '.join(expressions)} FROM {self._table} LIMIT 0"
        with self._target.users_search_path():
            cursor = self._target.connection.execute(query.encode())
        return [column.type_display for column in cursor.description or ()]

    def _quoted(self, name: str) -> str:
        return quote_name(self._names[name])

    def scan(self, source: str) -> Generator[list[pa.Array], None, None]:
        for name in self.retyped_columns():
            if not self._is_cast_lossless(name, source):
                raise BadValue(0, name, "does not fit the type that it was loaded with.")
        selected = ", ".join(map(self._expression, self._description.schema))
        sql = f"COPY (SELECT {selected} FROM {source}) TO STDOUT (FORMAT csv)"
        target = self._target
        lines = bytearray()
        with target.users_search_path(), target.connection.cursor().copy(sql.encode()) as copy:
            while line := copy.read():
                lines += line
                if len(lines) >= BATCH_BYTES:
                    yield self._parse(lines)
                    lines = bytearray()
        if lines:
            yield self._parse(lines)

    def _is_cast_lossless(self, name: str, source: str) -> bool:
        """A cast that rounds would hide an edit, so each value must survive a cast and back."""
        value, found_type = self._quoted(name), self._found_types[self._names[name]]
        there_and_back = f"{value}::{self._our_types[name]}::{found_type}"
        # They are compared as text, since not every type has an equality.
        differs = f'{there_and_back}::text COLLATE "C" IS DISTINCT FROM {value}::text'
        try:
            with self._target.users_search_path():
                return not self._target.execute(f"SELECT 1 FROM {source} WHERE {differs} LIMIT 1")
        except (psycopg.DataError, psycopg.NotSupportedError, psycopg.errors.CannotCoerce):
            return False

    def _expression(self, field: pa.Field) -> str:
        value = f"{self._quoted(field.name)}::{self._our_types[field.name]}"
        if field.type in _SEND_FUNCTIONS:
            return f"encode({_SEND_FUNCTIONS[field.type]}({value}), 'hex')"
        if field.type == pa.binary():
            return f"encode({value}, 'hex')"
        if field.type == pa.bool_():
            return f"{value}::integer"  # Arrow does not parse t and f.
        return value

    def _parse(self, lines: bytearray) -> list[pa.Array]:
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
        return _from_binary_form(field, _from_hex(texts))
    try:
        return texts.cast(field.type)
    except pa.ArrowInvalid:  # A numeric may be NaN, or past 64 bits.
        raise BadValue(0, field.name, "is out of range.") from None


def _from_hex(texts: pa.Array) -> pa.Array:
    """Decode all values in one call. Each then starts at half its former offset."""
    validity, offset_buffer, digits = texts.buffers()
    offsets = pa.Array.from_buffers(pa.int32(), len(texts) + 1, [None, offset_buffer])
    halved = pc.divide(offsets, pa.scalar(2, pa.int32()))
    decoded = pa.py_buffer(binascii.a2b_hex(digits[: offsets[-1].as_py()]))
    return pa.Array.from_buffers(pa.binary(), len(texts), [validity, halved.buffers()[1], decoded])


def _from_binary_form(field: pa.Field, sent: pa.Array) -> pa.Array:
    """Values from the big-endian bytes that a send function gives."""
    width = field.type.byte_width
    if pa.types.is_duration(field.type):  # Microseconds, then days and months, which we never use.
        days_and_months = pc.binary_slice(sent, width, 2 * width)
        if pc.any(pc.not_equal(days_and_months, bytes(width))).as_py():
            raise BadValue(0, field.name, "has days or months.")
        sent = pc.binary_slice(sent, 0, width)
    little_endian = pc.binary_reverse(sent).fill_null(bytes(width))
    integer = pa.int32() if width == 4 else pa.int64()
    numbers = pa.Array.from_buffers(integer, len(sent), [None, little_endian.buffers()[2]])
    if pa.types.is_date(field.type):
        numbers = pc.add(numbers, pa.scalar(_DAYS_TO_2000, integer))
    elif pa.types.is_timestamp(field.type):
        numbers = pc.add(numbers, _MICROSECONDS_TO_2000)
    return pc.if_else(sent.is_valid(), numbers, None).view(field.type)
