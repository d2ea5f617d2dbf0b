"""Reading a loaded table back from DuckDB."""

from collections.abc import Generator

import pyarrow as pa

from sqlnorm.databases.base.read_back import TableScanner
from sqlnorm.databases.duckdb.long_rows import largest_vector, row_groups
from sqlnorm.databases.duckdb.memory import DuckdbMemory
from sqlnorm.databases.duckdb.target import DuckdbTarget
from sqlnorm.dialects.duckdb import quote_name, type_of
from sqlnorm.errors import BadValue
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.runtime.duckdb import Connection, interruptible, rows_per_batch

_MOST_BATCH_ROWS = 8192  # Enough to make Python's share of the work small.


def batch_rows_for(connection: Connection, memory: DuckdbMemory, table: str) -> int:
    """Make room for reading a table whose name is quoted, and return the rows to fetch at once."""
    groups = row_groups(connection, table)
    memory.make_room_for(largest_vector(groups))
    return rows_per_batch(groups, _MOST_BATCH_ROWS)


class DuckdbScanner(TableScanner):
    """Reads a table as Arrow batches, which DuckDB makes itself."""

    def __init__(self, target: DuckdbTarget, description: Description) -> None:
        self._target = target
        self._description = description
        table = target.quote_table(description.table.name)
        self._batch_rows = batch_rows_for(target.connection, target.memory, table)
        described = target.execute(f"DESCRIBE {table}")
        self._found_types = {name: found for name, found, *_ in described}
        self._our_types = {
            field.name: str(target.connection.type(type_of(field.type)))
            for field in description.schema
        }

    def missing_columns(self) -> list[str]:
        return [name for name in self._our_types if name not in self._found_types]

    def retyped_columns(self) -> list[str]:
        return [name for name, ours in self._our_types.items() if self._found_types[name] != ours]

    def scan(self, source: str) -> Generator[list[pa.Array], None, None]:
        for name in self.retyped_columns():
            self._require_lossless_cast(name, source)
        selected = ", ".join(map(self._expression, self._description.schema))
        columns = self._description.table.columns
        with interruptible():
            result = self._target.connection.sql(f"SELECT {selected} FROM {source}")
            for batch in result.to_arrow_reader(self._batch_rows):
                yield list(map(self._portable, columns, batch.columns))

    def _require_lossless_cast(self, name: str, source: str) -> None:
        """A cast that rounds would hide an edit, so each value must survive a cast and back."""
        value = quote_name(name)
        as_ours = f"TRY_CAST({value} AS {self._our_types[name]})"
        and_back = f"TRY_CAST({as_ours} AS {self._found_types[name]})"
        changed = f"SELECT 1 FROM {source} WHERE {and_back} IS DISTINCT FROM {value} LIMIT 1"
        if self._target.execute(changed):
            raise BadValue(0, name, "does not fit the type that it was loaded with.")

    def _expression(self, field: pa.Field) -> str:
        value = f"CAST({quote_name(field.name)} AS {self._our_types[field.name]})"
        return f"epoch_us({value})" if pa.types.is_duration(field.type) else value

    def _portable(self, column: Column, values: pa.Array) -> pa.Array:
        wanted = self._description.portable_type(column)
        if pa.types.is_decimal256(wanted):  # It is stored as text.
            converter = Converter(Plan.of(self._description))
            return converter.convert_column(column, values.cast(pa.binary()))
        return values.cast(wanted)
