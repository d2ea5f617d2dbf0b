"""Lists a source's tables for `show`, reading as little of a large source as possible."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import pyarrow.parquet as pq

from sqlnorm.messages import printable
from sqlnorm.normalize.name_check import NameCheck
from sqlnorm.normalize.outcome import NormalizedSource, normalized_source, table_without_rows
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import (
    FIRST_BATCH_BYTES,
    SMALL_SOURCE_BYTES,
    is_not_worth_a_survey,
    is_wiki_table_file,
    peek,
    portable_rows,
)
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.querying.cache_entries import cache_entry, name_in_cache
from sqlnorm.querying.listing import Listing, read_listing, write_listing
from sqlnorm.querying.results import text_rows
from sqlnorm.reports import ColumnReport
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.sources.base import Source, SourceBatch, SourceContents, SourceTable, TableId
from sqlnorm.sources.live import LiveSource
from sqlnorm.sources.origin import origin_in_name
from sqlnorm.sources.own.parquet import ParquetSource
from sqlnorm.sources.sql.source import DumpSource

_MOST_LIVE_ROWS = 100_000  # A server counts this many in a moment.
_WORTH_COUNTING_BYTES = 32 << 20  # Of rows. A small 7z file can hold gigabytes of them.


@dataclass
class TableOverview:
    """A table as `show` lists it. A field is None if finding it would take a full read."""

    name: str
    database: str | None
    source: str
    key: list[str] | None
    columns: list[ColumnReport]
    rows: int | None = None
    size: int | None = None  # In bytes, of its own files or on its server.
    size_in_memory: int | None = None  # In bytes, if all its rows were read.
    first_rows: list[list[str | None]] = field(default_factory=list)  # As CSV spells the values.


@dataclass
class Overview:
    """The result of `show`."""

    tables: list[TableOverview] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _CachedOverview(Listing, frozen=True):
    """What a pass over a large file found, so that the next `show` need not repeat it."""

    tables: list[TableOverview]
    notes: list[str]


def overview_of(
    sources: Sequence[Source], planner: Planner, workspace: Workspace, rows: int
) -> Overview:
    """The selected tables of some sources, each with up to this many of its first rows."""
    overview = Overview()
    names = NameCheck(planner)
    for source in sources:
        if _is_of_another_table(source, planner):
            continue
        part = _SourceInspector(source, planner, workspace, rows, names).overview()
        overview.tables += part.tables
        overview.notes += [note for note in part.notes if note not in overview.notes]
    names.raise_for_unmatched()
    return overview


def _is_of_another_table(source: Source, planner: Planner) -> bool:
    """Whether a source is a large file of Wikimedia's, whose one table is not selected."""
    if (source.size or 0) <= SMALL_SOURCE_BYTES or not origin_in_name(source.stem):
        return False
    selects = planner.selection.tables.selects
    return any(
        source.is_named_after(name) and not selects(source.origin.wiki, name)
        for name in PUBLIC_TABLES
    )


def _id_of(table: NormalizedTable) -> TableId:
    return table.database.name, table.name


class _SourceInspector:
    """Finds the tables of one source, and gathers facts about them on the way."""

    def __init__(
        self, source: Source, planner: Planner, workspace: Workspace, rows: int, names: NameCheck
    ) -> None:
        """Each table gets up to `rows` of its first rows. `names` is told of the tables."""
        self._names = names
        self._source = source
        self._planner = planner
        self._workspace = workspace
        self._wanted_rows = rows
        self._first_rows: dict[TableId, list[list[str | None]]] = defaultdict(list)
        self._row_counts: dict[TableId, int] = {}
        self._sizes_in_memory: dict[TableId, int] = {}

    def overview(self) -> Overview:
        """Read as far as it takes to know the selected tables and their first rows."""
        source = self._source
        named_count = self._planner.selection.tables.exact_count
        is_small = source.size is not None and source.size <= SMALL_SOURCE_BYTES
        if is_small and not isinstance(source, ParquetSource):
            return self._summarize(self._read(named_count, least_bytes=_WORTH_COUNTING_BYTES))
        if source.can_be_reread:
            found = peek(source, self._planner)
            if self._has_all_tables(found):
                if found.may_hold_more and len(found.tables) == named_count:
                    # The notes of a peek would suggest --table.
                    found = replace(found, notes=list(source.notes))
                if self._wanted_rows:
                    self._read_first_rows(found.tables)
                    return self._summarize(found)
                # A dump that a peek has read to its end is short enough to count.
                if found.may_hold_more or not isinstance(source, DumpSource):
                    return self._summarize(found)
        if self._wanted_rows or not self._names.is_satisfied:  # The cache has only the list.
            return self._summarize(self._read(named_count))
        return self._cached_overview()

    def _cached_overview(self) -> Overview:
        """List the tables by a pass over the whole source, unless the cache has that list."""
        source = self._source
        with cache_entry(source, self._planner, "show") as folder:
            if folder and (cached := read_listing(folder, _CachedOverview)):
                tables = [replace(table, source=source.name) for table in cached.tables]
                return Overview(tables, [*source.notes, *cached.notes])
            overview = self._summarize(self._read(table_count=None))
            if folder:
                # The source's own notes are about its folder, and may differ next time.
                notes = [note for note in overview.notes if note not in source.notes]
                listing = _CachedOverview(name_in_cache(source), overview.tables, notes)
                write_listing(folder, listing)
            return overview

    def _summarize(self, found: NormalizedSource) -> Overview:
        """All that is known of the tables that were found."""
        source = self._source
        self._names.add(found)
        tables = [self._describe(table, found) for table in found.tables]
        if len(tables) == 1 and not found.unselected:
            tables[0].size = source.size
        if tables and isinstance(source, ParquetSource):
            tables[0].rows = _rows_in_footers(source)
        if isinstance(source, LiveSource):
            measures = source.measure(list(map(_id_of, found.tables)), _MOST_LIVE_ROWS)
            for table, (rows, size) in zip(tables, measures, strict=True):
                table.rows, table.size = rows, size
        return Overview(tables, [*found.notes, *self._notes_on_namesakes(found)])

    def _notes_on_namesakes(self, found: NormalizedSource) -> list[str]:
        """A note if reading stopped early, and a later database may have a table of that name."""
        asked = self._planner.selection.tables
        if not found.may_hold_more or asked.databases or not isinstance(self._source, DumpSource):
            return []
        if not any(table.database.name and table.name in asked.tables for table in found.tables):
            return []
        return [
            f"{self._source.name} was not read to its end; to find a table of the same name in a "
            "later database, use --table DATABASE.NAME"
        ]

    def _describe(self, table: NormalizedTable, found: NormalizedSource) -> TableOverview:
        table_id, definition = _id_of(table), table.definition
        key_may_follow_rows = not definition.key and found.may_hold_more
        return TableOverview(
            name=table.name,
            database=table.database.name,
            source=self._source.name,
            key=None if key_may_follow_rows else list(definition.key),
            columns=[
                ColumnReport(column.name, str(column.type), column.nullable)
                for column in definition.columns
            ],
            rows=self._row_counts.get(table_id),
            size_in_memory=self._sizes_in_memory.get(table_id),
            first_rows=self._first_rows[table_id],
        )

    def _has_all_tables(self, found: NormalizedSource) -> bool:
        """Whether a peek has found all the selected tables that the source is likely to have."""
        return (
            not found.may_hold_more
            or len(found.tables) == self._planner.selection.tables.exact_count
            or is_wiki_table_file(self._source, found)
            or is_not_worth_a_survey(self._source, found)
        )

    def _read_first_rows(self, tables: Sequence[NormalizedTable]) -> None:
        """Read each table apart, so that a large one need not be read to reach the next."""
        names = [_id_of(table) if table.database.name else table.name for table in tables]
        for name in names:
            self._read(table_count=1, unwanted=set(names) - {name})

    def _read(
        self,
        table_count: int | None,
        unwanted: Collection[str | TableId] = (),
        least_bytes: int = 0,
    ) -> NormalizedSource:
        """Read until this many tables have their first rows, and at least so many bytes of rows."""
        source, planner = self._source, self._planner
        contents = SourceContents()
        seen: dict[TableId, SourceTable] = {}
        satisfied: set[TableId] = set()
        sizes: Counter[TableId] = Counter()
        label = f"reading {printable(source.short_name)}"
        with self._workspace.progress.stage(label, source.size, "bytes") as advance:
            request = replace(planner.request(source), advance=advance, unwanted=unwanted)
            if table_count:
                request = replace(request, batch_bytes=FIRST_BATCH_BYTES)
            with closing(source.read(request, contents)) as batches:
                for rows in batches:
                    seen[rows.table.id] = rows.table
                    sizes[rows.table.id] += rows.batch.nbytes
                    if self._keep_first_rows(rows):
                        satisfied.add(rows.table.id)
                    if len(satisfied) == table_count and sizes.total() >= least_bytes:
                        return replace(self._found(seen.values(), contents), may_hold_more=True)
        for table in contents.tables:
            self._row_counts[table.id] = table.rows
            self._sizes_in_memory[table.id] = sizes[table.id]
        return self._found(contents.tables, contents)

    def _keep_first_rows(self, rows: SourceBatch) -> bool:
        """Keep those of a batch's rows that are wanted. Return whether its table has enough."""
        kept = self._first_rows[rows.table.id]
        if missing := self._wanted_rows - len(kept):
            first = replace(rows, batch=rows.batch[:missing], numbers=rows.row_numbers[:missing])
            table = self._planned(rows.table)
            kept += text_rows(portable_rows(first, table, self._planner, self._workspace))
        return len(kept) == self._wanted_rows

    def _planned(self, table: SourceTable) -> NormalizedTable:
        plan = self._planner.plan(table.definition, table.description)
        return table_without_rows(plan, table, self._source, self._planner)

    def _found(self, tables: Iterable[SourceTable], contents: SourceContents) -> NormalizedSource:
        planned = list(map(self._planned, tables))
        return normalized_source(self._source, contents, planned, self._planner)


def _rows_in_footers(source: ParquetSource) -> int:
    rows = 0
    for path in source.paths:
        with path.open("rb") as file:
            rows += pq.read_metadata(file).num_rows
    return rows
