"""Loading into a DuckDB file.

No key or index is declared. DuckDB keeps an index in memory, which a large table would not fit in,
and it finds rows by key quickly without one, since they are stored in key order.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa

from sqlnorm.changes.records import Record
from sqlnorm.databases.duckdb import long_rows
from sqlnorm.databases.duckdb import structure as duckdb_structure
from sqlnorm.databases.duckdb.building import BuildTarget, DuckdbBuilder, staging_tables
from sqlnorm.databases.duckdb.catalog import IN_SCHEMA
from sqlnorm.databases.duckdb.file import DuckdbFile
from sqlnorm.databases.duckdb.inserting import StreamedInsert, Write
from sqlnorm.databases.duckdb.memory import DuckdbMemory
from sqlnorm.databases.duckdb.schemas import DuckdbSchemas
from sqlnorm.databases.duckdb.sequences import sequences_of
from sqlnorm.databases.duckdb.views import view_comments
from sqlnorm.databases.structure import Element
from sqlnorm.dialects.duckdb import quote_name, quote_text
from sqlnorm.dialects.left_out import all_keys
from sqlnorm.errors import DatabaseError
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.duckdb import (
    MEMORY_ADVICE,
    connect_to_duckdb,
    explain,
    interruptible,
    is_out_of_memory,
)
from sqlnorm.runtime.names import fold_ascii_case
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace


class DuckdbTarget(BuildTarget):
    """A connection to a DuckDB file, which no other process can have open meanwhile."""

    placeholder = "?"
    dialect = "duckdb"
    driver_error = duckdb.Error

    def __init__(
        self, path: str, workspace: Workspace, ddl: DdlOptions, schema: str | None = None
    ) -> None:
        super().__init__(workspace, ddl, schema)
        self._file = DuckdbFile(Path(path))
        self.db_schema = schema or "main"
        self.name = printable(path)
        with self.reporting_errors("open"):
            self._connect()
        ((self._catalog,),) = self.execute("SELECT current_database()")
        self.quoted_schema = self._quote_schema(self.db_schema)
        self.schemas = DuckdbSchemas(self)

    def _quote_schema(self, schema: str) -> str:
        return f"{quote_name(self._catalog)}.{quote_name(schema)}"

    def copy_for(self, schema: str) -> Self:
        other = super().copy_for(schema)
        other.quoted_schema = self._quote_schema(schema)
        return other

    def _connect(self) -> None:
        self.connection = connect_to_duckdb(self._file.path)
        self.memory = DuckdbMemory(self.connection, self.workspace)
        self.execute(f"SET temp_directory = {quote_text(str(self._file.spill))}")
        if long_rows.has_long_rows(self.connection):
            long_rows.keep_row_groups_apart(self.connection)

    def _sharing_memory(self, table: str) -> AbstractContextManager[None]:
        """Halve DuckDB's memory, unless the table has indexes, which it cannot spill."""
        if any(count for (count,) in self._in_catalog(table, "duckdb_tables", "index_count")):
            return nullcontext()
        return self.memory.halved()

    @contextmanager
    def reporting_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            message = f"cannot {action} {self.name}: {self.explain(error)}"
            raise DatabaseError(message, MEMORY_ADVICE if is_out_of_memory(error) else {}) from None

    def explain(self, error: Exception) -> str:
        return explain(error)

    def clear_leftovers(self) -> None:
        """Remove the staging tables and the spilled rows of commands that were killed."""
        if self.schemas and self is not self.schemas.home:  # That has cleared the whole file.
            return
        # The file's lock keeps other processes out, but another thread may be loading.
        if self.execute("FROM duckdb_connection_count()") != [(1,)]:
            return
        self._file.remove_spilled_rows()
        for staging in staging_tables(self):
            with self.transaction():
                self.execute(f"DROP TABLE {staging}")

    def _is_unused(self) -> bool:
        """Whether we created the file, and it has no tables."""
        return self._file.is_new and not self.execute("FROM duckdb_tables() WHERE NOT temporary")

    def close(self) -> None:
        is_unused = False
        with suppress(duckdb.Error):
            is_unused = self._is_unused()
        self._file.remove_unused_log()
        self.connection.close()
        self._file.remove_spill_folder()
        if is_unused:
            self._file.path.unlink(missing_ok=True)

    def keep_private(self, permissions: Permissions) -> None:
        if permissions == Permissions() or not self._file.is_new:
            return
        if self._is_unused():
            self.connection.close()
            self._file.recreate(permissions)
            self._connect()
        else:
            permissions.restrict(self._file.path)

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        with interruptible():
            return self.connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._file.prepare_for_writing()
        self.connection.begin()
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):  # After a fatal error, nothing of it was written.
                self.connection.rollback()
            raise
        self.connection.commit()
        self._checkpoint()

    def _checkpoint(self) -> None:
        """Write the log into the file. Closing would do that too, but would hide a failure."""
        try:
            self.execute("CHECKPOINT")
        except duckdb.TransactionException:
            return  # Another connection of this process is writing, and will do it later.
        except duckdb.Error as error:
            raise DatabaseError(
                f"cannot finish writing {self.name}: {self.explain(error)}\n"
                f"The last changes are only in {printable(self._file.log.name)}, so keep that file "
                "beside it. Make room on the disk, and run the command again."
            ) from None

    @contextmanager
    def _rolled_back(self) -> Iterator[None]:
        """A transaction that is never committed."""
        self._file.prepare_for_writing()
        self.connection.begin()
        try:
            yield
        finally:
            self.connection.rollback()

    def quote_table(self, table: str) -> str:
        return f"{self.quoted_schema}.{quote_name(table)}"

    def quote_in_view(self, table: str) -> str:
        """The bare name, so that the file can be renamed or attached under another name."""
        return quote_name(table)

    def table_key(self, table: str) -> str:
        return fold_ascii_case(table)

    def _in_catalog(self, table: str, listing: str, columns: str) -> list[tuple[Any, ...]]:
        """Some columns of a table's rows in a catalog function, such as duckdb_columns."""
        rows = self.execute(
            f"SELECT table_name, {columns} FROM {listing}() "
            f"WHERE {IN_SCHEMA} AND lower(table_name) = lower(?)",
            [self.db_schema, table],
        )
        return [row[1:] for row in rows if self.table_key(row[0]) == self.table_key(table)]

    def columns_of(self, table: str) -> list[str] | None:
        rows = self._in_catalog(table, "duckdb_columns", "column_name")
        return [name for (name,) in rows] if rows else None

    def structure_of(self, table: str) -> list[Element]:
        schema, name = self._in_catalog(table, "duckdb_columns", "schema_name, table_name")[0]
        return duckdb_structure.read_structure(self.connection, schema, name)

    def comparable(self, column: str) -> str:
        return f"encode({quote_name(column)}::VARCHAR)"

    def require_loadable(self, table: NormalizedTable) -> None:
        if table.name.lower() in view_comments(self):
            raise DatabaseError(f"cannot replace {named(table.name)}: it is a view. Drop it first.")
        if triggers := self._in_catalog(table.name, "duckdb_triggers", "trigger_name"):
            raise DatabaseError(
                f"cannot replace {named(table.name)}, which would lose the trigger "
                f"{named(triggers[0][0])}. Drop it first."
            )
        if self.columns_of(table.name) is not None:
            with self._rolled_back():
                DuckdbBuilder(self, table, may_replace=True).build()

    def require_appendable(self, table: NormalizedTable) -> None:
        self.insert(self.quote_table(table.name), [pa.RecordBatch.from_pylist([], table.schema)])

    def insert(self, into: str, batches: Iterable[pa.RecordBatch]) -> None:
        """Insert batches, by column name, into a table whose name is quoted."""
        with self.inserting(into) as write:
            for batch in batches:
                write(batch)

    @contextmanager
    def inserting(self, into: str) -> Iterator[Write]:
        """A function that inserts batches as `insert` does. The connection is busy meanwhile."""
        gauge = long_rows.VectorGauge()

        def write(batch: pa.RecordBatch) -> None:
            vector_bytes = gauge.add(batch)
            if not self.memory.has_room_for(vector_bytes):
                insert.finish()
                self.memory.make_room_for(vector_bytes + long_rows.VECTOR_BYTES)
                long_rows.keep_row_groups_apart(self.connection)
            insert.write(batch)

        with StreamedInsert(self.connection, into) as insert:
            yield write

    def _fill(self, table: NormalizedTable, into: str) -> None:
        with self.inserting(into) as write:
            self.send_rows(table, lambda batch: batch.portable, write)

    def rules_left_out(self, table: NormalizedTable) -> list[LeftOut]:
        keys = all_keys(table.definition, "DuckDB cannot add a foreign key to a table")
        return super().rules_left_out(table) + keys

    def append(self, table: NormalizedTable, record: Record) -> list[str]:
        with self._sharing_memory(table.name):
            return super().append(table, record)

    def append_rows(self, table: NormalizedTable) -> None:
        self._fill(table, self.quote_table(table.name))
        columns = self._in_catalog(
            table.name, "duckdb_columns", "column_name, data_type, column_default"
        )
        appended = [column for column in columns if table.definition.find(column[0])]
        for sequence in sequences_of(self.connection, self.db_schema, appended):
            sequence.advance(self, table.name)

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        name = "sqlnorm_copy"
        columns = ", ".join(map(quote_name, table.schema.names))
        select = f"SELECT {columns} FROM {self.quote_table(table.name)}"
        with self._rolled_back():
            self.execute(f"CREATE TEMP TABLE {name} AS {select} WITH NO DATA")
            self._fill(table, f"temp.{name}")
            yield f"temp.{name}"

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        with self._sharing_memory(table.name):
            return DuckdbBuilder(self, table, may_replace).load(record)
