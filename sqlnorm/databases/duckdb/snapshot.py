"""Reading any DuckDB file for `verify`."""

import re
from collections.abc import Generator, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa

from sqlnorm.databases.base.snapshot import ColumnReading, Snapshot, StoredTable, select_list
from sqlnorm.databases.duckdb.catalog import IN_FILE
from sqlnorm.databases.duckdb.memory import DuckdbMemory
from sqlnorm.databases.duckdb.read_back import batch_rows_for
from sqlnorm.databases.verifying.canonical import Storage
from sqlnorm.dialects.duckdb import quote_name
from sqlnorm.messages import printable
from sqlnorm.model.description import UTC_TIME, Description
from sqlnorm.runtime.duckdb import connect_to_duckdb, explain, interruptible
from sqlnorm.runtime.workspace import Workspace

_DECIMAL = re.compile(r"DECIMAL\((\d+),(\d+)\)")
_AS_TEXT = ("HUGEINT", "UHUGEINT", "BIGNUM", "UUID", "TIME", "TIMESTAMP_NS")
# For each type: the SQL around a column, the Arrow type that it gives, and its storage.
_READINGS = {
    "BOOLEAN": ColumnReading("{}", pa.bool_()),
    **dict.fromkeys(["TINYINT", "UTINYINT", "SMALLINT"], ColumnReading("{}", pa.int16())),
    **dict.fromkeys(["USMALLINT", "INTEGER"], ColumnReading("{}", pa.int32())),
    **dict.fromkeys(["UINTEGER", "BIGINT"], ColumnReading("{}", pa.int64())),
    "UBIGINT": ColumnReading("{}", pa.uint64()),
    "FLOAT": ColumnReading("{}", pa.float32(), Storage.SINGLE),
    "DOUBLE": ColumnReading("{}", pa.float64()),
    "BLOB": ColumnReading("{}", pa.binary(), Storage.TEXT),
    "DATE": ColumnReading("{}", pa.date32()),
    **dict.fromkeys(
        ["TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS"],
        ColumnReading("{}::TIMESTAMP", pa.timestamp("us")),
    ),
    "TIMESTAMP WITH TIME ZONE": ColumnReading("{}", UTC_TIME),
    "INTERVAL": ColumnReading(  # With its days as hours.
        "({0} - to_days(day({0})::INTEGER) + to_hours(24 * day({0})))::VARCHAR", pa.string()
    ),
    "JSON": ColumnReading("{}::VARCHAR", pa.string(), Storage.JSON),
    **dict.fromkeys(["VARCHAR", "ENUM"], ColumnReading("{}::VARCHAR", pa.string(), Storage.TEXT)),
    **dict.fromkeys(_AS_TEXT, ColumnReading("{}::VARCHAR", pa.string())),
}


class DuckdbSnapshot(Snapshot):
    """A DuckDB file that is open for reading, which keeps every writer out."""

    driver_error = duckdb.Error
    default_schemas = ("main",)

    def __init__(self, path: str, workspace: Workspace) -> None:
        self.name = printable(path)
        with self.reporting_errors():
            self._connection = connect_to_duckdb(Path(path).resolve(), read_only=True)
        self._connection.execute("SET temp_directory = ''")  # It would be beside the file.
        self._memory = DuckdbMemory(self._connection, workspace)
        (self._catalog,) = self._names("SELECT current_database()")

    def close(self) -> None:
        self._connection.close()

    def explain(self, error: Exception) -> str:
        return explain(error)

    def _names(self, sql: str, *values: str) -> list[str]:
        return [name for (name,) in self._connection.execute(sql, values).fetchall()]

    def _quoted(self, table: StoredTable) -> str:
        return ".".join(map(quote_name, (self._catalog, *table)))

    def schemas(self) -> list[str]:
        return self._names(f"SELECT schema_name FROM duckdb_schemas() WHERE {IN_FILE}")

    def tables_in(self, schema: str) -> list[str]:
        sql = f"SELECT table_name FROM duckdb_tables() WHERE {IN_FILE} AND schema_name = ?"
        return self._names(sql, schema)

    def column_types(self, table: StoredTable) -> dict[str, str]:
        described = self._connection.execute(f"DESCRIBE {self._quoted(table)}").fetchall()
        return {name: column_type for name, column_type, *_ in described}

    def reading(self, column: str, column_type: str, portable: pa.DataType) -> ColumnReading | None:
        value = quote_name(column)
        if column_type.endswith("[]"):
            return ColumnReading(f"to_json({value})::VARCHAR", pa.string(), Storage.LIST)
        if decimal := _DECIMAL.fullmatch(column_type):
            return ColumnReading(value, pa.decimal128(int(decimal[1]), int(decimal[2])))
        known = _READINGS.get(column_type.partition("(")[0])
        return known and ColumnReading(known.sql.format(value), known.arrow_type, known.storage)

    def scan(
        self, table: StoredTable, readings: Sequence[ColumnReading], description: Description
    ) -> Generator[list[pa.Array], None, None]:
        quoted = self._quoted(table)
        rows = batch_rows_for(self._connection, self._memory, quoted)
        with interruptible():
            result = self._connection.sql(f"SELECT {select_list(readings)} FROM {quoted}")
            for batch in result.to_arrow_reader(rows):
                columns = zip(batch.columns, readings, strict=True)
                yield [values.cast(reading.arrow_type) for values, reading in columns]
