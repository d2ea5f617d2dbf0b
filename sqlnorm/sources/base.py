"""What every source gives: table definitions, and rows in the MySQL form.

In the MySQL form integers and BIT are Arrow integers of MySQL's width. Everything else is the bytes
of its text, with text in UTF-8 and TIMESTAMP in UTC.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from sqlnorm.errors import BadValue, DumpError
from sqlnorm.formats import DEFAULT_FORMATS
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import name_of
from sqlnorm.model.bad_rows import RejectedRow
from sqlnorm.model.database import Origin
from sqlnorm.model.description import Description
from sqlnorm.model.table import Index, Table
from sqlnorm.progress import Advance
from sqlnorm.reports import Finding
from sqlnorm.runtime.input_files import InputFile, StoredFile, disk_paths
from sqlnorm.runtime.names import safe_name
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.sources.origin import origin_in_name
from sqlnorm.table_filter import TableFilter

# Gives the definition for INSERTs that have no CREATE TABLE, from their table and their columns.
DefinitionLookup = Callable[[str, Sequence[str] | None], Table | None]


@dataclass(frozen=True)
class IgnoreOrReplaceInserts:
    """A table's INSERT IGNORE and REPLACE statements, which drop a row that repeats a key."""

    indexes: tuple[Index, ...]  # The unique ones that the table had by then.
    is_from_server: bool  # Whether a dump tool wrote all these statements.
    has_replace: bool = False  # Then a server may keep the later row, and not the earlier one.


TableId = tuple[str | None, str]  # A table's database, if the source names it, and its name.


@dataclass(frozen=True)
class SourceTable:
    """What a source has said about one table, up to some point in it."""

    definition: Table
    database: str | None = None
    description: Description | None = None  # If sqlnorm has normalized it before.
    ignore_or_replace_inserts: IgnoreOrReplaceInserts | None = None
    rows: int = 0
    names_columns: bool = True  # Whether its INSERTs list their columns.
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    may_repeat_rows: bool = False  # If true, a row that comes again unchanged counts once.

    @property
    def id(self) -> TableId:
        """What tells this table from the source's others."""
        return self.database, self.definition.name


@dataclass(frozen=True)
class SourceBatch:
    """Some rows of a table, and the table as it was defined when they were scanned.

    All batches of a table carry its definition at its first row, so how they are handled does not
    depend on where they end. A key that is declared later is in `SourceContents.tables`.
    """

    table: SourceTable
    batch: pa.RecordBatch
    rows_before: int
    file: str  # The name of the file or server that they came from, for messages.
    # If true, the rows are in the portable form of `table.description`, and not in the MySQL form.
    is_portable: bool = False
    rejected: Sequence[RejectedRow] = ()  # Rows among them that the source could not read.
    numbers: pa.Array | None = None  # See `row_numbers`. None if they simply follow `rows_before`.
    # For each row, whether --where keeps it, if `ReadRequest.match_revisions` has decided that.
    matches: pa.Array | None = None

    @property
    def row_numbers(self) -> pa.Array:
        """Each row's number among its table's rows in the source, counted from 1."""
        if self.numbers is not None:
            return self.numbers
        return pa.arange(self.rows_before + 1, self.rows_before + 1 + self.batch.num_rows)

    def filter(self, mask: pa.Array) -> "SourceBatch":
        """Some of the rows, which keep their numbers."""
        return replace(
            self,
            batch=self.batch.filter(mask),
            numbers=self.row_numbers.filter(mask),
            matches=None if self.matches is None else self.matches.filter(mask),
        )

    def locate(self, bad: BadValue) -> DumpError:
        """The error for the user about a value of these rows."""
        rows_before = self.row_numbers[bad.row].as_py() - 1
        return bad.in_row(0).located(self.file, self.table.definition.name, rows_before)


@dataclass(frozen=True)
class ReadRequest:
    """Which tables to read from a source, and how."""

    tables: TableFilter
    define: DefinitionLookup
    batch_bytes: int = 1 << 20
    advance: Advance = lambda count: None
    allow_incomplete: bool = False
    threads: int = 1  # How many may decompress at once.
    now: datetime | None = None  # What NOW() gives in a dump that does not set the time.
    rejects_rows: bool = False  # Whether a row with a bad value goes to `SourceBatch.rejected`.
    definitions_only: bool = False
    peek: bool = False  # With definitions only: stop early, and accept a truncated file.
    for_mysql: bool = False  # Whether the MySQL form must be exact, zero dates included.
    # Tables to skip, even if `tables` names them. A bare name stands for every database.
    unwanted: Collection[str | TableId] = ()
    assumed_database: str | None = None  # For tables whose source does not state one.
    # Gives the description for a file that has none, from its table and its columns.
    describe: Callable[[str, Sequence[str]], Description | None] = lambda name, columns: None
    # Gives the columns of a table that --text names, so that no type is inferred for them.
    text_columns: Callable[[Table], Collection[str]] = lambda table: ()
    # Says for each of an XML dump's revisions whether --where keeps it, if that applies to them.
    match_revisions: Callable[[pa.RecordBatch], pa.Array | None] = lambda revisions: None

    def wants(self, database: str | None, name: str) -> bool:
        """Whether a table is selected."""
        if name in self.unwanted or (database, name) in self.unwanted:
            return False
        return self.tables.selects(database, name, self.assumed_database)


@dataclass
class SourceContents:
    """What a source turned out to hold. It is final once the rows have ended."""

    tables: list[SourceTable] = field(default_factory=list)
    unselected: list[TableId] = field(default_factory=list)  # The tables that were not selected.
    complete: bool | None = None  # None where the source gives no way to tell.
    may_hold_more: bool = False  # Whether a peek stopped before the end of a dump.
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)  # Its views, triggers and the like.


def left_out_program(
    kind: str, name: str, table: str | None, database: str | None, sql: str | None = None
) -> LeftOut:
    """A view, a trigger, a routine or the like, which no output has."""
    return LeftOut(kind, name, table, "sqlnorm carries only tables", sql, database)


class Source(ABC):
    """A file, a folder or a database that tables are read from."""

    name: str  # For messages; it never holds a password.
    stem: str  # For naming outputs.
    size: int | None = None  # The total that `ReadRequest.advance` counts up to.
    paths: Sequence[InputFile] = ()
    database: str | None = None  # Of a live source.
    notes: Sequence[str] = ()  # For the summary, such as files beside it that were not read.
    default_formats: Sequence[str] = DEFAULT_FORMATS  # What `convert` writes without --to.
    possible_tables: Collection[str] | None = None  # If its kind of source can hold no others.
    names_its_tables: bool = True  # False if a table is named after the file.
    # Files in its folder that were skipped in its favour, are newer, and may hold other rows.
    newer_files_skipped: Sequence[StoredFile] = ()

    @abstractmethod
    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        """Yield the rows of the selected tables, and fill in `contents`."""

    @property
    def can_be_reread(self) -> bool:
        """Whether it can be read more than once, which a pipe cannot."""
        return self.size is not None

    @property
    def disk_paths(self) -> list[Path]:
        """The files on a disk that reading it opens. For members of an archive, the archive."""
        return disk_paths(self.paths)

    @property
    def origin(self) -> Origin:
        """The wiki or database that the source is from, and its date."""
        return origin_in_name(self.stem) or Origin(self.database)

    @property
    def short_name(self) -> str:
        """Its name without any folder, for records that are stored elsewhere."""
        return Path(self.name).name

    def is_named_after(self, table: str) -> bool:
        """Whether its name is the table's, or ends in it as enwiki-20260101-page does."""
        return self.stem == table or self.stem.endswith(f"-{table}")

    def output_stem(self, table: str, database: str | None = None) -> str:
        """The name of a table's outputs, without an ending.

        Pass `database` if the source has tables of this name in several databases.
        """
        if self.is_named_after(table) and not database:
            return self.stem
        suffix = safe_name(f"{database}-{table}" if database else table)
        return f"{self.stem}-{suffix}" if self.stem else suffix


class FileSource(Source):
    """A source in one file, or in the parts of one. sources/registry.py chooses the subclass."""

    def __init__(self, paths: Sequence[InputFile], stem: str) -> None:
        self.paths, self.stem = paths, stem
        self.name = name_of(paths[0])
        if all(path.is_file() for path in paths):  # A pipe has no size.
            self.size = sum(path.stat().st_size for path in paths)

    @classmethod
    @abstractmethod
    def recognizes(cls, head: bytes) -> bool:
        """Whether a file is certainly of this kind, given its first decompressed bytes."""


def permissions_of(sources: Sequence[Source]) -> Permissions:
    """The widest permissions for a file that holds rows from these sources."""
    permissions = Permissions.of(path for source in sources for path in source.paths)
    if any(isinstance(source, FileSource) and not source.disk_paths for source in sources):
        return permissions.narrowed_to(sys.stdin.fileno())
    return permissions
