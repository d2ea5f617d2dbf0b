"""A source's tables as Parquet files that DuckDB can read, made when a query first needs them."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from sqlnorm.dialects.duckdb import type_of
from sqlnorm.errors import DumpError
from sqlnorm.formats import PARQUET
from sqlnorm.messages import printable
from sqlnorm.mirror.ranges import RangedParquet
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import is_not_worth_a_survey, peek, survey
from sqlnorm.options import DdlOptions
from sqlnorm.querying.cache_entries import cache_entry, name_in_cache, reading_options
from sqlnorm.querying.listing import (
    ListedTable,
    TableKey,
    TableListing,
    json_digest,
    read_listing,
    write_listing,
)
from sqlnorm.runtime.files import PendingFiles
from sqlnorm.sinks.base import open_sink, write_rows
from sqlnorm.sources.base import Source
from sqlnorm.sources.own.parquet import ParquetSource, verify_checksums
from sqlnorm.sources.own.remote_parquet import RemoteParquetSource

ParquetFile = Path | RangedParquet


def takes_parquet_as_it_is(planner: Planner) -> bool:
    """Whether a query's options leave the rows of sqlnorm's own Parquet unchanged."""
    return reading_options(planner) == reading_options(Planner())


def _query_type(portable_type: pa.DataType) -> str:
    """A column's type in a query. MySQL computes in 64 bits, and DuckDB in the column's width."""
    if pa.types.is_integer(portable_type) and portable_type.bit_width < 64:
        return type_of(pa.int64())
    return type_of(portable_type)


class ParquetCopies:
    """Lists a source's tables, and gives verified Parquet files of those that a query reads."""

    def __init__(self, source: Source, reader: SourceReader, scratch: Path) -> None:
        """Copies of files go in the cache, if that can be written, and all others in `scratch`."""
        self.source = source
        self._reader = reader
        self._planner = reader.planner
        self._workspace = reader.workspace
        self.tables: dict[TableKey, ListedTable] = {}
        self._has_all_tables = False
        self._is_read_in_place = (
            isinstance(source, ParquetSource)
            and source.can_be_read_in_place
            and takes_parquet_as_it_is(reader.planner)
        )
        self._cleanup = ExitStack()
        entry = None
        if not self._is_read_in_place:
            entry = self._cleanup.enter_context(cache_entry(source, reader.planner, "query"))
        self._folder = entry or scratch
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._lock = FileLock(self._folder / "lock")
        with self._lock:
            if not self._load_listing():
                self._list_first_tables()

    def close(self) -> None:
        """Allow other commands to remove the cache entry."""
        self._cleanup.close()

    def _load_listing(self) -> bool:
        """Load the tables that earlier queries found. Return whether there was a listing."""
        listing = read_listing(self._folder, TableListing)
        if listing is None:
            return False
        self.tables = {table.key: table for table in listing.tables}
        self._has_all_tables = listing.has_all_tables
        return True

    def _save_listing(self) -> None:
        tables = list(self.tables.values())
        listing = TableListing(name_in_cache(self.source), tables, self._has_all_tables)
        write_listing(self._folder, listing)

    def _list_first_tables(self) -> None:
        """List every table, except that a large file which seldom holds more is left for later.

        Making its copy will show what it holds without another pass.
        """
        source = self.source
        if not source.can_be_reread:
            self._make_copies(skip=())
            return
        found = peek(source, self._planner)
        self.tables = self._listed(found, is_copied=False)
        self._has_all_tables = bool(found.complete) or isinstance(source, ParquetSource)
        if self._has_all_tables or is_not_worth_a_survey(source, found):
            self._save_listing()
        else:
            self.list_all_tables()

    def may_have_more_for(self, sql: str) -> bool:
        """Whether the source may hold a table that is not listed yet, and that some SQL names."""
        if self.source.possible_tables is None:
            return True
        unlisted = set(self.source.possible_tables) - {name for _, name in self.tables}
        return any(name in sql.lower() for name in unlisted)

    def list_all_tables(self) -> None:
        """Make `tables` complete, even if that takes a pass over the whole source."""
        if self._has_all_tables:
            return
        with self._lock:
            if self._load_listing() and self._has_all_tables:
                return
            label = f"listing the tables of {printable(self.source.stem) or self.source.name}"
            with self._workspace.progress.stage(label, self.source.size, "bytes") as advance:
                found = survey(self.source, self._planner, advance=advance)
            self.tables = self._listed(found, is_copied=False)
            self._has_all_tables = True
            self._save_listing()

    @property
    def remote_files(self) -> Sequence[RangedParquet]:
        """The source's files, if they stay on a mirror. They verify what is read from them."""
        return self.source.files if isinstance(self.source, RemoteParquetSource) else ()

    def files(self, key: TableKey) -> Sequence[ParquetFile]:
        """The Parquet files of a table. `prepare` makes sure that they exist."""
        if self._is_read_in_place:
            return self.remote_files or self.source.disk_paths
        return [self._path_of_copy(key)]

    def _path_of_copy(self, key: TableKey) -> Path:
        return self._folder / f"{json_digest(key)}{PARQUET.ending}"

    def prepare(self, keys: Collection[TableKey]) -> None:
        """Verify these tables' files. Missing and damaged copies are made, in one read."""
        if self.remote_files:
            return
        if self._is_read_in_place:
            for path in self.source.disk_paths:
                verify_checksums(path, self._workspace.workers)
            return
        with self._lock:
            self._load_listing()
            invalid = [key for key in keys if not self._has_valid_copy(key)]
            missing = {name for _, name in invalid}
            if missing:
                self._make_copies(skip={name for _, name in self.tables} - missing)

    def _has_valid_copy(self, key: TableKey) -> bool:
        if key not in self.tables or not self.tables[key].is_copied:
            return False
        if not self.source.can_be_reread:  # It was made a moment ago, and cannot be made again.
            return True
        try:
            verify_checksums(self._path_of_copy(key), self._workspace.workers)
        except DumpError:
            return False
        return True

    def _make_copies(self, skip: Collection[str]) -> None:
        """Read the whole source, and copy each table whose name is not in `skip`."""
        with self._reader.read(self.source, skip=skip) as read, PendingFiles() as files:
            for table in read.tables:
                file = files.create(self._path_of_copy((table.database.name, table.name)))
                sink = open_sink(
                    PARQUET, table, file, DdlOptions(), workers=self._workspace.workers
                )
                write_rows(table, [sink], self._workspace.progress)
                sink.finish(None)
                file.close()
            copied = self._listed(read, is_copied=True)
        # A table that was neither copied nor skipped is one that the dump dropped again.
        self.tables = {
            key: table
            for key, table in (self.tables | copied).items()
            if key in copied or key in read.unselected
        }
        self._has_all_tables = True
        self._save_listing()

    def _listed(self, read: NormalizedSource, *, is_copied: bool) -> dict[TableKey, ListedTable]:
        """The entries for the tables that a survey or a read found."""
        notes = []
        if read.complete is False or isinstance(self.source, ParquetSource):  # Rows may be missing.
            # The source's own notes are about its folder, and may differ next time.
            notes = [note for note in read.notes if note not in self.source.notes]
        tables = (
            ListedTable(
                database=table.database.name,
                name=table.name,
                columns={field.name: _query_type(field.type) for field in table.schema},
                has_long_decimals=any(map(pa.types.is_decimal256, table.schema.types)),
                is_mediawiki=table.plan.description.is_mediawiki,
                notes=notes,
                is_copied=is_copied,
                is_provisional=not is_copied and table.plan.depends_on_rows,
            )
            for table in read.tables
        )
        return {table.key: table for table in tables}
