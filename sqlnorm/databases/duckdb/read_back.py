"""Reading a loaded table back from DuckDB."""

from collections.abc import Generator

import pyarrow as pa

from sqlnorm.databases.base_read import TableScanner
from sqlnorm.databases.duckdb.target import DuckdbTarget
from sqlnorm.dialects.duckdb import quote_name, type_of
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.runtime.duckdb import interruptible

_BATCH_ROWS = 8192  # DuckDB cannot cut batches by size, and rows may be long.


class DuckdbReader(TableScanner):
    """Reads a table as Arrow batches, which DuckDB makes itself."""

    def __init__(self, database: DuckdbTarget, description: Description) -> None:
        self._database, self._description = database, description
        self._table = database.quote_table(description.table.name)

    def altered_columns(self) -> list[str]:
        found = {row[0]: row[1] for row in self._database.execute(f"DESCRIBE {self._table}")}
        return [
            field.name
            for field in self._description.schema
            if found.get(field.name) != str(self._database.connection.type(type_of(field.type)))
        ]

    def columns(self, source: str) -> Generator[list[pa.Array], None, None]:
        selected = ", ".join(map(_selected, self._description.schema))
        columns = self._description.table.columns
        with interruptible():
            result = self._database.connection.sql(f"SELECT {selected} FROM {source}")
            for batch in result.to_arrow_reader(_BATCH_ROWS):
                yield list(map(self._portable, columns, batch.columns))

    def _portable(self, column: Column, values: pa.Array) -> pa.Array:
        wanted = self._description.portable_type(column)
        if pa.types.is_decimal256(wanted):  # It is stored as text.
            return Converter(Plan.of(self._description)).convert_column(
                column, values.cast(pa.binary())
            )
        return values.cast(wanted)


def _selected(field: pa.Field) -> str:
    name = quote_name(field.name)
    return f"epoch_us({name})" if pa.types.is_duration(field.type) else name
