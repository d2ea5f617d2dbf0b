"""`Target`: the interface of a connection to a database that we load."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.base.keys import ForeignKeys
from sqlnorm.databases.base.schemas import Schemas
from sqlnorm.databases.records import RecordTable
from sqlnorm.databases.structure import Element
from sqlnorm.dialects.left_out import all_rules
from sqlnorm.errors import DatabaseError
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.options import DdlOptions
from sqlnorm.reports import Report, SourceReport
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace

Encoded = TypeVar("Encoded")

# A swap waits for a lock only briefly, since new readers queue behind it. It retries for this long.
SWAP_PATIENCE_SECONDS = 1800
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5
NO_RECORD_KEPT = f"this user may not write {RECORDS}, so no record is kept"


class ViewStatus(NamedTuple):
    """Whether one of MediaWiki's views can be queried, and what the summary says about it."""

    works: bool
    note: str = ""


class Target(ABC):
    """A connection to a database that we load.

    Each method that changes a table does all of it or nothing.
    """

    forms: ClassVar[ValueForms] = ValueForms()
    dialect: ClassVar[Literal["postgres", "mysql", "duckdb", "sqlite"]]
    placeholder: ClassVar[str] = "%s"
    long_text: ClassVar[str] = "TEXT"  # The type for text of any length.
    record_key: ClassVar[str | None] = None  # The type of the key of sqlnorm_tables, if it has one.
    record_table_options: ClassVar[str] = ""  # What follows the columns in its CREATE TABLE.
    driver_error: ClassVar[type[Exception]]

    engine: str | None = None  # The storage engine that the user chose, in MySQL.
    setting_that_requires_keys: str | None = None  # If the server refuses tables without a key.
    foreign_keys: ForeignKeys | None = None  # If keys can be added to tables that exist.
    schemas: "Schemas[Target] | None" = None  # If the connection reaches other schemas.
    db_schema: str = ""  # The schema that it loads into. In MySQL, the database.
    name: str  # For messages; it never holds a password.

    def __init__(self, workspace: Workspace, ddl: DdlOptions, schema: str | None = None) -> None:
        """`schema` is the value of --db-schema."""
        self._chosen_schema = schema
        self.workspace = workspace
        self.progress = workspace.progress
        self.ddl = ddl
        # What version_1.py has learnt by reading tables back, so that it reads each only once.
        self.fingerprinted_columns: dict[Hashable, int] = {}
        self.records = RecordTable(self)
        self.notes: list[str] = []  # For the report, on the database as a whole.
        self.views: dict[str, ViewStatus] = {}  # Those of MediaWiki's views that we have updated.

    @property
    def place(self) -> str:
        """Where its tables are, for messages. It names the schema if the user chose one."""
        if self._chosen_schema:
            return f"the schema {named(self._chosen_schema)} of {self.name}"
        return self.name

    def add_to_report(self, report: Report) -> None:
        """Fill in a report's fields about the database and its views."""
        report.into = self.name
        others = self.schemas.others if self.schemas else []
        for target in (self, *others):
            if target.notes:
                report.sources.append(SourceReport(target.name, None, target.notes))
        views = dict(self.views)
        for target in others:
            views |= {f"{target.db_schema}.{name}": each for name, each in target.views.items()}
        report.views = {name: status.note for name, status in views.items()}
        report.working_views = [name for name, status in views.items() if status.works]

    def in_schema(self, name: str | None) -> "Target":
        """The target for a schema, on the same connection. None gives this one."""
        return self.schemas.target_for(name) if name and self.schemas else self

    def copy_for(self, schema: str) -> Self:
        """A new target for another schema. Only `Schemas` calls this; others use `in_schema`."""
        other = copy(self)
        Target.__init__(other, self.workspace, self.ddl)
        other.db_schema = schema
        other.name = f"the schema {named(schema)} of {self.name}"
        return other

    @abstractmethod
    def close(self) -> None:
        """Close the connection."""

    @abstractmethod
    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        """Execute a statement, and return its rows, if it has any."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[object]:
        """A context that commits at its end, or rolls back on an exception."""

    @abstractmethod
    def quote_table(self, table: str) -> str:
        """A table's name as SQL, with its schema."""

    def quote_in_view(self, table: str) -> str:
        """A table's name as a view should spell it."""
        return self.quote_table(table)

    @abstractmethod
    def columns_of(self, table: str) -> list[str] | None:
        """The names of a table's columns, in order, or None if there is no such table."""

    @abstractmethod
    def structure_of(self, table: str) -> list[Element]:
        """What a table consists of, in an order that it can be built in."""

    @abstractmethod
    def require_loadable(self, table: NormalizedTable) -> None:
        """Fail now for anything that would fail `load` later. The table has no rows yet."""

    @abstractmethod
    def require_appendable(self, table: NormalizedTable) -> None:
        """Fail now for anything that would fail `append` later. The table has no rows yet."""

    @abstractmethod
    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        """Build the table beside any old one, swap them, and return notes for the summary."""

    @abstractmethod
    def append_rows(self, table: NormalizedTable) -> None:
        """Insert the rows, and move the table's sequences past them. Call it in a transaction."""

    @abstractmethod
    def temporary_copy(self, table: NormalizedTable) -> AbstractContextManager[str]:
        """A temporary table of these rows, with the types of the table that they are for."""

    @abstractmethod
    def comparable(self, column: str) -> str:
        """SQL for a column's value that is equal only for identical values, in any collation."""

    def rules_left_out(self, table: NormalizedTable) -> list[LeftOut]:
        """The table's rules that a load cannot carry. The table may have come without its rows."""
        return all_rules(table.definition, "a load into this kind of database does not carry it")

    def keep_private(self, permissions: Permissions) -> None:  # noqa: B027
        """Limit who may read a database file that this connection has created."""

    def lock_records(self) -> AbstractContextManager[object]:
        """Keep other loads from copying sqlnorm_tables, as they do in MySQL.

        The lock must be held until after the commit.
        """
        return nullcontext()

    def users_search_path(self) -> AbstractContextManager[object]:
        """A context for querying a table whose indexes may call the user's functions."""
        return nullcontext()

    def clear_leftovers(self) -> None:  # noqa: B027
        """Drop the staging tables of commands that were killed."""

    def prepare_records(self) -> None:  # noqa: B027
        """Give an old sqlnorm_tables its key now, if the server changes no row without one."""

    def may_write_records(self) -> bool:
        """Whether this user has the privileges to create or change sqlnorm_tables."""
        return True

    def table_key(self, table: str) -> str:
        """A form of a table's name that is equal for all spellings that the database accepts."""
        return table

    def column_names(self, table: NormalizedTable) -> list[str]:
        """The names that a table's columns get in this database."""
        return table.definition.column_names

    @contextmanager
    def reporting_errors(self, action: str) -> Iterator[None]:
        """Turn the driver's errors into DatabaseError. `action` is a phrase like "load into"."""
        try:
            yield
        except self.driver_error as error:
            raise DatabaseError(f"cannot {action} {self.name}: {self.explain(error)}") from None

    def explain(self, error: Exception) -> str:
        """The text of a driver's error, for a message."""
        return str(error).strip()

    def exists_error(self, table: str) -> DatabaseError:
        """The error for a table that exists and may not be replaced."""
        return DatabaseError(
            f"{named(table)} exists in {self.place}.",
            {
                "replace": "To replace it, pass --replace.",
                "data_only": "To append to it, pass --data-only.",
            },
        )

    def send_rows(
        self,
        table: NormalizedTable,
        encode: Callable[[TableBatch], Encoded],
        write: Callable[[Encoded], object],
    ) -> Fingerprint:
        """Encode the batches on the workers, write them in order, and return their fingerprint."""

        def encode_and_measure(batch: TableBatch) -> tuple[Encoded, tuple[int, int], int]:
            return encode(batch), Fingerprint.measure(batch.portable_for_text), batch.rows

        fingerprint = Fingerprint(table.schema)
        label = f"loading {printable(table.name)}"
        with self.progress.stage(label, table.rows, "rows") as advance:
            for encoded, measured, rows in table.map(encode_and_measure):
                write(encoded)
                fingerprint.add(measured)
                advance(rows)
        return fingerprint

    def retry_while_locked(self, table: str, attempt: Callable[[], bool]) -> None:
        """Call `attempt` until it returns True, which means that it got its locks."""
        deadline = time.monotonic() + SWAP_PATIENCE_SECONDS
        pause = _FIRST_PAUSE_SECONDS
        with self.progress.stage(f"swapping {printable(table)} in", None, "steps"):
            while not attempt():
                if time.monotonic() > deadline:
                    raise DatabaseError(
                        f"other sessions kept {named(table)} in {self.name} locked for "
                        f"{SWAP_PATIENCE_SECONDS // 60} minutes, so it was not changed. "
                        "End their transactions, and run the command again."
                    )
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def append(self, table: NormalizedTable, record: Record) -> list[str]:
        """Append the rows to an existing table, and return notes for the summary."""
        if not self.may_write_records():  # Appending needs no privilege but INSERT.
            with self.transaction():
                self.append_rows(table)
            return [NO_RECORD_KEPT]
        self.records.create()
        with ExitStack() as locks, self.transaction():
            self.append_rows(table)
            locks.enter_context(self.lock_records())
            self.records.write_append(replace(record, row_count=table.rows))
        return []
