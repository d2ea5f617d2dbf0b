"""What loading asks of a database."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeVar

from sqlnorm.changes import records
from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.structure import Element
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.stored import require_known_version
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace

Encoded = TypeVar("Encoded")

# A swap waits for a lock only briefly, since new readers queue behind it, and then steps back.
SWAP_PATIENCE_SECONDS = 1800
_LONGEST_PAUSE_SECONDS = 5


class Target(ABC):
    """One connection. Each method that changes a table does all of it or nothing."""

    forms: ClassVar[ValueForms] = ValueForms()
    dialect: ClassVar[Literal["postgres", "mysql", "duckdb"]]
    placeholder: ClassVar[str] = "%s"
    long_text: ClassVar[str] = "TEXT"
    driver_error: ClassVar[type[Exception]]

    engine: str | None = None  # The storage engine that the user chose, in MySQL.
    name: str  # For messages; it never holds a password.

    def __init__(self, workspace: Workspace, ddl: DdlOptions) -> None:
        self.workspace, self.progress, self.ddl = workspace, workspace.progress, ddl
        self.view_notes: dict[str, str] = {}  # The latest word on each of MediaWiki's views.

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def run(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def transaction(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def quoted(self, table: str) -> str:
        """A table's name as SQL."""

    def in_view(self, table: str) -> str:
        """A table's name as a view should spell it."""
        return self.quoted(table)

    @abstractmethod
    def columns_of(self, table: str) -> list[str] | None:
        """None if there is no such table."""

    @abstractmethod
    def structure_of(self, table: str) -> list[Element]:
        """What a table consists of, in an order that it can be built in."""

    @abstractmethod
    def require_loadable(self, table: NormalizedTable) -> None:
        """Fail now for anything that would fail `load` later. The table has no rows yet."""

    @abstractmethod
    def require_appendable(self, table: NormalizedTable) -> None: ...

    @abstractmethod
    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        """Build the table beside any old one, swap them, and return notes for the summary."""

    @abstractmethod
    def append_rows(self, table: NormalizedTable) -> None:
        """Inside a transaction: insert the rows, and move the table's sequences past them."""

    @abstractmethod
    def temporary_copy(self, table: NormalizedTable) -> AbstractContextManager[str]:
        """A temporary table of these rows, with the types of the table that they are for."""

    @abstractmethod
    def comparable(self, column: str) -> str:
        """SQL for a column's value that is equal only for the very same values."""

    def keep_private(self, permissions: Permissions) -> None:  # noqa: B027
        """Limit who may read a database file that this connection has created."""

    def holding_records(self) -> AbstractContextManager[object]:
        """Keeps loads from copying the records, where they do. It must outlast the commit."""
        return nullcontext()

    def clear_leftovers(self) -> None:  # noqa: B027
        """Remove what a run that was killed could not."""

    def may_keep_records(self) -> bool:
        """Appending needs no right but INSERT, so it goes without a record if it must."""
        return True

    def table_key(self, table: str) -> str:
        """Equal for two names that this database takes for one."""
        return table

    def column_names(self, table: NormalizedTable) -> list[str]:
        return table.definition.column_names

    @contextmanager
    def doing(self, what: str) -> Iterator[None]:
        try:
            yield
        except self.driver_error as error:
            raise DatabaseError(f"cannot {what} {self.name}: {self.explain(error)}") from None

    def explain(self, error: Exception) -> str:
        return str(error).strip()

    def exists_error(self, table: str) -> DatabaseError:
        return DatabaseError(
            f"{named(table)} exists in {self.name}. "
            "Pass --replace to replace it, or --data-only to append to it."
        )

    def send_rows(
        self,
        table: NormalizedTable,
        encode: Callable[[TableBatch], Encoded],
        write: Callable[[Encoded], object],
    ) -> Fingerprint:
        def work(chunk: TableBatch) -> tuple[Encoded, tuple[int, int]]:
            return encode(chunk), Fingerprint.measure(chunk.printable)

        fingerprint = Fingerprint(table.schema)
        label = f"loading {printable(table.name)}"
        with self.progress.stage(label, table.rows, "rows") as advance:
            for encoded, measured in table.map(work):
                write(encoded)
                fingerprint.add(measured)
                advance(measured[0])
        return fingerprint

    def when_free(self, table: str, attempt: Callable[[], bool]) -> None:
        """Try until `attempt` gets its locks."""
        deadline, pause = time.monotonic() + SWAP_PATIENCE_SECONDS, 0.1
        with self.progress.stage(f"swapping {printable(table)} in", None, "steps"):
            while not attempt():
                if time.monotonic() > deadline:
                    raise DatabaseError(
                        f"other sessions kept {named(table)} in {self.name} locked for "
                        f"{SWAP_PATIENCE_SECONDS // 60} minutes, so it was left alone."
                    )
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def records(self) -> list[Record]:
        """All rows of sqlnorm_tables, in any version up to ours."""
        present = self.columns_of(RECORDS)
        if present is None:
            return []
        table = self.quoted(RECORDS)
        for (version,) in self.run(f"SELECT DISTINCT format_version FROM {table}"):
            if version != 1:
                require_known_version(version, records.FORMAT_VERSION, f"{RECORDS} in {self.name}")
        columns = [name for name in records.COLUMNS if name in present]
        rows = self.run(f"SELECT {', '.join(columns)} FROM {table}")
        return [Record(**dict(zip(columns, row, strict=True))) for row in rows]

    def records_of(self, table: str) -> list[Record]:
        """The records of a table, under any name that this database takes for its own."""
        key = self.table_key(table)
        return [record for record in self.records() if self.table_key(record.table_name) == key]

    def create_records(self) -> None:
        if self.columns_of(RECORDS) is None:
            self.run(f"CREATE TABLE {self.quoted(RECORDS)} ({records.definition(self.long_text)})")

    def upgrade_records(self, name: str = RECORDS) -> None:
        """Add the columns of version 2 to a table of version 1. Its rows keep their version."""
        present = self.columns_of(name) or []
        for column in records.ADDED_IN_VERSION_2:
            if column not in present:
                self.run(f"ALTER TABLE {self.quoted(name)} ADD COLUMN {column} {self.long_text}")

    def _records_sql(self, name: str) -> str:
        return (
            self.quoted(name).replace("%", "%%") if self.placeholder == "%s" else self.quoted(name)
        )

    def _insert_record(self, record: Record, name: str) -> None:
        row = record.as_row(self.columns_of(name) or [])
        marks = ", ".join([self.placeholder] * len(row))
        sql = f"INSERT INTO {self._records_sql(name)} ({', '.join(row)}) VALUES ({marks})"
        self.run(sql, list(row.values()))

    def _recorded_names(self, table: str, name: str) -> list[str]:
        """The spellings of a table's name that the records in `name` have."""
        found = self.run(f"SELECT DISTINCT table_name FROM {self.quoted(name)}")
        return [each for (each,) in found if self.table_key(each) == self.table_key(table)]

    def write_record(self, record: Record, name: str = RECORDS) -> None:
        """Write a table's record in place of its earlier ones."""
        table, mark = self._records_sql(name), self.placeholder
        for spelling in self._recorded_names(record.table_name, name):
            self.run(f"DELETE FROM {table} WHERE table_name = {mark}", [spelling])
        self._insert_record(record, name)

    def append(self, table: NormalizedTable, record: Record) -> list[str]:
        keeps_records = self.may_keep_records()
        if keeps_records:
            self.create_records()
        with ExitStack() as held, self.transaction():
            self.append_rows(table)
            if keeps_records:
                held.enter_context(self.holding_records())
                for spelling in self._recorded_names(table.name, RECORDS):
                    self.run(
                        f"UPDATE {self._records_sql(RECORDS)} SET fingerprint = NULL "
                        f"WHERE table_name = {self.placeholder}",
                        [spelling],
                    )
                self._insert_record(replace(record, row_count=table.rows), RECORDS)
        return [] if keeps_records else [f"this user may not write {RECORDS}, so no record is kept"]


def stamped(record: Record, fingerprint: Fingerprint) -> Record:
    return replace(record, row_count=fingerprint.rows, fingerprint=str(fingerprint))
