"""Loading into a SQLite file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlnorm.changes.records import Record
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.sqlite.building import SqliteBuilder
from sqlnorm.databases.sqlite.connection import SqliteConnection
from sqlnorm.databases.sqlite.loosening import Loosener
from sqlnorm.databases.sqlite.orphans import orphan_notes
from sqlnorm.databases.sqlite.structure import read_structure
from sqlnorm.databases.sqlite.wide_decimals import declared_types, digits_column
from sqlnorm.databases.structure import Element
from sqlnorm.dialects.sqlite import SqliteTable, fit_name, name_list, quote_name
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.reports import Report
from sqlnorm.runtime.names import fold_ascii_case
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace

_PRIMARY_CODE = 0xFF  # The bits of an error code that are not its detail.
_COPY = "temp.sqlnorm_copy"


class SqliteTarget(Target):
    """A connection to a SQLite file. Each table is written in one transaction."""

    placeholder = "?"
    dialect = "sqlite"
    driver_error = sqlite3.Error

    def __init__(self, path: str, workspace: Workspace, ddl: DdlOptions) -> None:
        super().__init__(workspace, ddl)
        self.name = printable(path)
        self.changed_tables: set[str] = set()
        with self.reporting_errors("open"):
            self.connection = SqliteConnection(Path(path), workspace)

    def note_orphans(self) -> None:
        """Check the foreign keys of the changed tables. Call it once all have their rows."""
        if self.changed_tables:
            self.notes += orphan_notes(self, self.changed_tables)
            self.changed_tables.clear()

    def add_to_report(self, report: Report) -> None:
        self.note_orphans()
        super().add_to_report(report)

    def explain(self, error: Exception) -> str:
        text = printable(str(error))
        code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE
        if code == sqlite3.SQLITE_BUSY:
            return (
                "another connection keeps it locked. End that connection's transaction or close "
                "its program, and run the command again."
            )
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return (
                f"{text}. Make room on its disk and in the folder for temporary files, "
                f"{printable(str(self.workspace.temp_dir))}, and run the command again."
            )
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            return f"{text}. Check that its folder exists, and that you may write to both."
        return text

    def close(self) -> None:
        self.connection.close()

    def keep_private(self, permissions: Permissions) -> None:
        self.connection.keep_private(permissions)

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, values)

    def transaction(self) -> AbstractContextManager[object]:
        return self.connection.transaction()

    def quote_table(self, table: str) -> str:
        return f"main.{self.quote_in_view(table)}"

    def quote_in_view(self, table: str) -> str:
        """The bare name, so that the file can be attached under another name."""
        return quote_name(fit_name(table))

    def table_key(self, table: str) -> str:
        return fold_ascii_case(fit_name(table))

    def columns_of(self, table: str) -> list[str] | None:
        rows = self.execute(
            "SELECT columns.name FROM sqlite_master, pragma_table_xinfo(?1, 'main') columns "
            "WHERE sqlite_master.name = ?1 COLLATE NOCASE",  # That leaves out built-in tables.
            [fit_name(table)],
        )
        return [name for (name,) in rows] or None

    def structure_of(self, table: str) -> list[Element]:
        return read_structure(self.connection.driver, fit_name(table))

    def comparable(self, column: str) -> str:
        return f"quote({quote_name(column)})"

    def rules_left_out(self, table: NormalizedTable) -> list[LeftOut]:
        sql = SqliteTable(table.description, table.row_facts, table.database, self.ddl)
        return sql.rules_left_out()

    def require_loadable(self, table: NormalizedTable) -> None:
        SqliteBuilder(self, self.connection, table)

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        self.changed_tables.add(table.name)
        with self.transaction():
            notes = SqliteBuilder(self, self.connection, table).load(record, may_replace)
            return notes + self._notes_on_digits(table)

    def append(self, table: NormalizedTable, record: Record) -> list[str]:
        return super().append(table, record) + self._notes_on_digits(table)

    def _notes_on_digits(self, table: NormalizedTable) -> list[str]:
        types = declared_types(self.connection.driver, self.quote_table(table.name))
        return [
            f"{named(name)} has values that SQLite must round to a double, so their digits are "
            f"kept in {named(digits)}"
            for name in table.schema.names
            if (digits := digits_column(name, types))
        ]

    def require_appendable(self, table: NormalizedTable) -> None:
        quoted, columns = self.quote_table(table.name), name_list(table.schema.names)
        self.execute(f"EXPLAIN INSERT INTO {quoted} ({columns}) SELECT {columns} FROM {quoted}")

    def append_rows(self, table: NormalizedTable) -> None:
        self.changed_tables.add(table.name)
        loosener = Loosener.from_record(self, self.connection, table.name)
        # SQLite moves its counters itself.
        loosener.insert(table.description, lambda: self._fill(table, self.quote_table(table.name)))
        loosener.record()

    def _fill(self, table: NormalizedTable, into: str) -> None:
        self.send_rows(table, lambda batch: batch.portable, partial(self.connection.insert, into))

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        select = f"SELECT {name_list(table.schema.names)} FROM {self.quote_table(table.name)}"
        with self.connection.rolled_back():
            self.execute(f"CREATE TABLE {_COPY} AS {select} LIMIT 0")
            self._fill(table, _COPY)
            yield _COPY
