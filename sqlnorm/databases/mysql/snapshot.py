"""Reading any MySQL or MariaDB database for `verify`, in one read-only transaction."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

import pyarrow as pa
import pymysql

from sqlnorm.databases.base.snapshot import ColumnReading, Snapshot, StoredTable, select_list
from sqlnorm.databases.mysql.read_back import parse_type
from sqlnorm.databases.mysql.results import fetch_arrays
from sqlnorm.databases.verifying.canonical import Storage
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.model.description import Description
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.live import NO_SNAPSHOT, START_SNAPSHOT
from sqlnorm.sources.mysql_columns import selected
from sqlnorm.sources.mysql_server import MysqlAddress

_HAS_SNAPSHOTS = """
    SELECT 1 FROM information_schema.tables t JOIN information_schema.engines e USING (engine)
    WHERE t.table_schema = %s AND t.table_name = %s
        AND e.transactions = 'YES' AND t.engine != 'Aria'
"""


class MysqlSnapshot(Snapshot):
    """A MySQL server, whose values are compared in the MySQL form: a zero date is not NULL."""

    forms = ValueForms(portable=False, mysql=True)
    driver_error = pymysql.Error
    may_name_schema_after_source = False  # That would be the database that was dumped.

    def __init__(self, url: str, _workspace: Workspace) -> None:
        address = MysqlAddress.parse(url)
        self.name = address.name
        self.default_schemas = [address.database]
        self._connection = address.connect()
        with self.reporting_errors():
            for statement in ("SET sql_mode = ''", *START_SNAPSHOT):
                self._execute(statement)

    def close(self) -> None:
        if self._connection.open:
            self._connection.close()

    def explain(self, error: Exception) -> str:
        return MysqlAddress.cause(error)

    def _execute(self, sql: str, values: Sequence[str] | None = None) -> list[tuple[Any, ...]]:
        with self._connection.cursor() as cursor:
            cursor.execute(sql, values)
            return list(cursor.fetchall())

    def schemas(self) -> list[str]:
        return [name for (name,) in self._execute("SHOW DATABASES")]

    def tables_in(self, schema: str) -> list[str]:
        shown = self._execute(f"SHOW FULL TABLES FROM {quote_name(schema)}")
        return [name for name, kind in shown if kind != "VIEW"]

    def column_types(self, table: StoredTable) -> dict[str, str]:
        shown = self._execute(f"SHOW COLUMNS FROM {_quoted(table)}")
        return {name: column_type for name, column_type, *_ in shown}

    def reading(self, column: str, column_type: str, portable: pa.DataType) -> ColumnReading | None:
        found = parse_type(column_type, None)
        sql = selected(column, found)
        if found.name == "float":
            return ColumnReading(sql, pa.float32(), Storage.SINGLE)
        if found.name == "double":
            return ColumnReading(sql, pa.float64())
        storage = Storage.TEXT if found.is_string else Storage.OTHER
        if found.name == "json":
            storage = Storage.JSON
        return ColumnReading(sql, pa.binary(), storage)

    def notes_on(self, table: StoredTable) -> list[str]:
        return [] if self._execute(_HAS_SNAPSHOTS, table) else [NO_SNAPSHOT]

    def scan(
        self, table: StoredTable, readings: Sequence[ColumnReading], description: Description
    ) -> Generator[list[pa.Array], None, None]:
        # The table itself is in key order, in which comparing mostly needs no sort.
        query = f"SELECT {select_list(readings)} FROM {_quoted(table)} USE INDEX ()"
        with closing(fetch_arrays(self._connection, query)) as batches:
            for arrays in batches:
                yield list(map(_as_read, readings, arrays))


def _as_read(reading: ColumnReading, values: pa.Array) -> pa.Array:
    if reading.arrow_type == pa.binary():
        return values
    return values.view(pa.string()).cast(pa.float64()).cast(reading.arrow_type)


def _quoted(table: StoredTable) -> str:
    return ".".join(map(quote_name, table))
