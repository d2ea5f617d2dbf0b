"""What every source gives: table definitions, and rows in their exact form.

In the exact form integers and BIT are Arrow integers of MySQL's width. Everything else is the bytes
of its text, with text in UTF-8 and TIMESTAMP in UTC.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from sqlnorm.model import Index, Table
from sqlnorm.portable import Description
from sqlnorm.progress import Advance
from sqlnorm.sources.runs import Run, run_in_name


@dataclass(frozen=True)
class SilentInserts:
    """A table's INSERT IGNORE and REPLACE statements, which drop a row that repeats a key."""

    indexes: tuple[Index, ...]  # The unique ones that the table had by then.
    is_from_server: bool  # Whether a dump tool wrote all these statements.


@dataclass(frozen=True)
class TableStart:
    """A table as it was at its first INSERT."""

    definition: Table
    silent_inserts: SilentInserts | None = None


@dataclass(eq=False)
class SourceTable:
    """A table as read so far. Keys may still arrive after its rows."""

    definition: Table
    database: str | None = None
    rows: int = 0
    names_columns: bool = True
    notes: list[str] = field(default_factory=list)
    description: Description | None = None  # If it has been normalized before.
    silent_inserts: SilentInserts | None = None
    at_first_insert: TableStart | None = None

    @property
    def start(self) -> TableStart:
        """What every batch is handled by.

        A batch is handed over when it is full, so how much of the source has been read by then
        depends on the memory budget. This does not.
        """
        return self.at_first_insert or TableStart(self.definition)


@dataclass(frozen=True)
class Rows:
    table: SourceTable
    batch: pa.RecordBatch
    rows_before: int
    origin: str


@dataclass(frozen=True)
class Request:
    tables: Sequence[str]  # Each NAME or DATABASE.NAME; all tables if empty.
    define: Callable[[str, Sequence[str] | None], Table | None]  # For rows with no CREATE TABLE.
    batch_bytes: int
    advance: Advance
    allow_incomplete: bool = False
    definitions_only: bool = False
    peek: bool = False  # With definitions only: stop early, and forgive a cut.
    exact: bool = False  # Whether the rows are for MySQL.
    unwanted: Collection[str] = ()
    describe: Callable[[str, Sequence[str]], Description | None] = lambda name, columns: None

    def wants(self, database: str | None, name: str) -> bool:
        if name in self.unwanted:
            return False
        return not self.tables or any(is_called(wanted, database, name) for wanted in self.tables)


def is_called(wanted: str, database: str | None, name: str) -> bool:
    return wanted in (name, f"{database}.{name}")


@dataclass
class Contents:
    """What a source turned out to hold. It is final once the rows have ended."""

    tables: list[SourceTable] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    complete: bool | None = None  # None where the source gives no way to tell.
    notes: list[str] = field(default_factory=list)


class Source(ABC):
    name: str  # For messages; it never holds a password.
    stem: str  # For naming outputs.
    size: int | None = None  # The total that `Request.advance` counts up to.
    paths: Sequence[Path] = ()
    database: str | None = None  # Of a live source.
    notes: Sequence[str] = ()  # For the summary, such as files beside it that were passed over.

    @abstractmethod
    def read(self, request: Request, contents: Contents) -> Generator[Rows, None, None]: ...

    @property
    def can_be_reread(self) -> bool:
        return self.size is not None or self.database is not None

    @property
    def run(self) -> Run:
        """The wiki or database that the source is from, and its date."""
        return run_in_name(self.stem) or Run(self.database)

    @property
    def short_name(self) -> str:
        """A name for records that outlive this machine's folders."""
        return self.name if self.database else Path(self.name).name

    def is_named_after(self, table: str) -> bool:
        return self.stem == table or self.stem.endswith(f"-{table}")
