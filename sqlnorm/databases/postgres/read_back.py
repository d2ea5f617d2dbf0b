"""Reading a loaded table back from Postgres."""

from collections.abc import Generator
from contextlib import closing

import psycopg
import pyarrow as pa

from sqlnorm.databases.base.read_back import TableScanner
from sqlnorm.databases.postgres.copy_out import copy_out
from sqlnorm.databases.postgres.target import PostgresTarget
from sqlnorm.dialects.postgres import PostgresTable, quote_name
from sqlnorm.errors import BadValue
from sqlnorm.model.description import Description
from sqlnorm.native import times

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
        schema = self._description.schema
        query = f"SELECT {', '.join(map(self._expression, schema))} FROM {source}"
        types = [pa.string() if _comes_as_text(each) else each for each in schema.types]
        with (
            self._target.users_search_path(),
            closing(copy_out(self._target.connection, query, types)) as batches,
        ):
            for arrays in batches:
                yield list(map(_portable, schema, arrays))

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
        return f"{value}::text" if _comes_as_text(field.type) else value


def _comes_as_text(portable: pa.DataType) -> bool:
    """Whether Postgres has it as a numeric or an interval, whose binary forms are not Arrow's."""
    is_numeric = pa.types.is_decimal(portable) or portable == pa.uint64()
    return bool(is_numeric or pa.types.is_duration(portable))


def _portable(field: pa.Field, values: pa.Array) -> pa.Array:
    if pa.types.is_duration(field.type):
        durations, *_ = times.parse(values.view(pa.binary()), field.type)
        if durations.null_count > values.null_count:
            raise BadValue(0, field.name, "is not a time that MySQL has.")
        return durations
    try:
        return values.cast(field.type)
    except pa.ArrowInvalid:  # A numeric may be NaN, or past 64 bits.
        raise BadValue(0, field.name, "is out of range.") from None
