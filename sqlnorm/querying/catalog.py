"""The names that a query can use: every table of the sources, and MediaWiki's views on them.

A table is read only if a statement uses it. Until then its name is a placeholder: a view with the
right columns, which raises an error if it is scanned. The error's text is a numbered marker, and
so the marker also shows in the plan of any statement that would scan the view.

A name that must not be used is a placeholder too, and a view that has a note contains a marker.
"""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm.dialects.duckdb import quote_name, quote_text, with_duckdb_types
from sqlnorm.querying.copies import ParquetCopies
from sqlnorm.querying.listing import ListedTable, TableKey
from sqlnorm.querying.schemas import MAIN_SCHEMA, QueryTable, assign_schemas
from sqlnorm.runtime.duckdb import RowGroup
from sqlnorm.sinks.parquet import GROUP_BYTES
from sqlnorm.sources.siteinfo import namespaces_beside
from sqlnorm.wiki.views import ViewDialect, ViewInput, views_on

# Matches SQL that may list the tables and views, so that all of them must exist.
LISTS_TABLES = re.compile(r"\b(show|pragma|information_schema|duckdb_|sqlite_|pg_)", re.I)

_MARKER = re.compile(r"sqlnorm-marker-(\d+)")


@dataclass(frozen=True)
class UnusableName:
    """The reason that a query must not use a name."""

    message: str
    lacks_table: bool = False  # Whether finding more tables in the sources could change that.


@dataclass(frozen=True)
class ViewNote:
    """A note for the user of a view."""

    message: str


MarkerMeaning = QueryTable | UnusableName | ViewNote  # What a marker can stand for.


class _ParquetThroughArrow:
    """Parquet with decimals that DuckDB's own reader would round. Each scan reads it again."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        empty = pa.RecordBatch.from_pylist([], pq.read_schema(self._paths[0]))
        files = (pq.ParquetFile(path) for path in self._paths)
        groups = (file.read_row_group(n) for file in files for n in range(file.num_row_groups))
        batches = (with_duckdb_types(batch) for group in groups for batch in group.to_batches())
        reader = pa.RecordBatchReader.from_batches(with_duckdb_types(empty).schema, batches)
        return reader.__arrow_c_stream__(requested_schema)


def _row_groups(paths: Sequence[Path]) -> Iterator[RowGroup]:
    """The row groups of a table. A dictionary hides their size, but all save the last are full."""
    for path in paths:
        metadata = pq.read_metadata(path)
        for number in range(metadata.num_row_groups):
            group = metadata.row_group(number)
            is_last = number == metadata.num_row_groups - 1
            size = group.total_byte_size if is_last else max(group.total_byte_size, GROUP_BYTES)
            yield RowGroup(group.num_rows, size)


class QueryCatalog:
    """Keeps a DuckDB connection's views in step with what is known of the sources."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, sources: Sequence[ParquetCopies], sql: str
    ) -> None:
        self._connection = connection
        self._sources = sources
        self._sql = sql
        self._marker_numbers: dict[MarkerMeaning, int] = {}
        self._scans: dict[tuple[ParquetCopies, TableKey], str] = {}  # A SELECT for each table read.
        self._views: dict[str, str] = {}  # The SELECT of each view, by its quoted name.
        self._namespaces = cache(namespaces_beside)
        self.tables: list[QueryTable] = []
        self.view_names: list[str] = []  # MediaWiki's views that work without a schema's name.
        self.row_groups: list[RowGroup] = []  # Of all tables that have been read.
        self._update_views()

    def meanings_in(self, text: str) -> list[MarkerMeaning]:
        """What the markers in a plan or an error message stand for."""
        numbers = {int(number) for number in _MARKER.findall(text)}
        return [meaning for meaning, number in self._marker_numbers.items() if number in numbers]

    def is_read(self, table: QueryTable) -> bool:
        """Whether a table's name gives its rows, and is no longer a placeholder."""
        return (table.copies, table.key) in self._scans

    def read(self, tables: Iterable[QueryTable]) -> list[str]:
        """Replace these tables' placeholders with their rows, and return the notes on them."""
        keys_by_source: dict[ParquetCopies, list[TableKey]] = defaultdict(list)
        for table in tables:
            keys_by_source[table.copies].append(table.key)
        notes = []
        for copies, keys in keys_by_source.items():
            copies.prepare(keys)
            for key in keys:
                if key in copies.tables:  # A later statement in the dump may have dropped it.
                    self._scans[copies, key] = self._scan(copies.files(key), copies.tables[key])
                    self.row_groups += _row_groups(copies.files(key))
                    notes += copies.tables[key].notes
        pa.default_memory_pool().release_unused()  # The sort is done, and DuckDB needs the room.
        self.find_all_tables()  # Another source may have a table of the same name.
        return notes

    def find_all_tables(self) -> bool:
        """Find all tables that the query may mean. Return whether that changed any view."""
        for copies in self._sources:
            if LISTS_TABLES.search(self._sql) or copies.may_have_more_for(self._sql):
                copies.list_all_tables()
        return self._update_views()

    def _update_views(self) -> bool:
        """Create, replace and drop views to match the sources. Return whether any changed."""
        self.tables = assign_schemas(self._sources)
        old_views, self._views = self._views, dict(self._view_definitions())
        if old_views == self._views:
            return False
        for name in old_views.keys() - self._views.keys():
            self._connection.execute(f"DROP VIEW IF EXISTS {name}")
        for schema in {table.schema for table in self.tables}:
            self._connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(schema)}")
        for name, select in self._views.items():
            if old_views.get(name) != select:
                self._connection.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")
        return True

    def _view_definitions(self) -> Iterator[tuple[str, str]]:
        """The quoted name and the SELECT of every view, each after those that it reads."""
        inputs: dict[str, dict[str, ViewInput]] = defaultdict(dict)  # By schema, then by name.
        by_name: dict[str, list[QueryTable]] = defaultdict(list)
        for table in self.tables:
            scan = self._scans.get((table.copies, table.key))
            yield table.sql, scan or self._placeholder(table, table.listed.columns)
            inputs[table.schema][table.name] = self._view_input(table)
            by_name[table.name.lower()].append(table)

        for same_name in by_name.values():
            name = same_name[0].name
            select, inputs[MAIN_SCHEMA][name] = self._in_main_schema(same_name)
            yield f"{quote_name(MAIN_SCHEMA)}.{quote_name(name)}", select

        self.view_names = []
        for schema, tables in inputs.items():
            yield from self._wiki_views(schema, tables)

    def _view_input(self, table: QueryTable) -> ViewInput:
        namespaces = self._namespaces(table.copies.source, table.origin)
        return ViewInput(table.sql, table.listed.columns, table.origin, namespaces)

    def _in_main_schema(self, same_name: Sequence[QueryTable]) -> tuple[str, ViewInput]:
        """What a bare name gives to a query and to the views. Only an unambiguous name works."""
        first = same_name[0]
        view_input = self._view_input(first)
        if len(same_name) == 1:
            column_list = ", ".join(map(quote_name, first.listed.columns))
            return f"SELECT {column_list} FROM {first.sql}", view_input

        choices = " or ".join(table.full_name for table in same_name)
        sources = " and ".join(table.copies.source.short_name for table in same_name)
        unusable = UnusableName(
            f"several sources have a table {first.name}. Use {choices}, which are from {sources}."
        )
        all_columns: dict[str, str] = {}
        for table in same_name:
            all_columns |= table.listed.columns
        return (
            self._placeholder(unusable, all_columns),
            replace(view_input, problem=f"several sources have it: use {choices}"),
        )

    def _wiki_views(self, schema: str, tables: dict[str, ViewInput]) -> Iterator[tuple[str, str]]:
        table_names = {name.lower() for name in tables}
        for view in views_on(tables, ViewDialect(quote_text)):
            if view.name in table_names:
                continue
            if schema == MAIN_SCHEMA and view.select:
                self.view_names.append(view.name)
            # Defining a view takes milliseconds, so only one that may be wanted is defined.
            may_be_listed = view.select and LISTS_TABLES.search(self._sql)
            if view.name not in self._sql.lower() and not may_be_listed:
                continue
            unusable = UnusableName(f"{view.problem}.", view.lacks_table)
            select = view.select or self._placeholder(unusable, view.columns)
            if view.note:
                select = f"SELECT * FROM ({select}) WHERE {self._marker(ViewNote(view.note))} <> ''"
            yield f"{quote_name(schema)}.{quote_name(view.name)}", select

    def _marker(self, meaning: MarkerMeaning) -> str:
        """A string literal that `meanings_in` recognizes."""
        number = self._marker_numbers.setdefault(meaning, len(self._marker_numbers))
        return quote_text(f"sqlnorm-marker-{number}")

    def _placeholder(self, meaning: MarkerMeaning, columns: Mapping[str, str]) -> str:
        """A SELECT with these columns, which raises a marker if it is scanned."""
        nulls = ", ".join(
            f"NULL::{column_type} AS {quote_name(name)}" for name, column_type in columns.items()
        )
        return f"SELECT * FROM (SELECT {nulls} WHERE error({self._marker(meaning)}) LIMIT 1)"

    def _scan(self, paths: Sequence[Path], table: ListedTable) -> str:
        """A SELECT of a table's rows from its Parquet files."""
        if table.has_long_decimals:
            stream_name = f"sqlnorm_arrow_{len(self._scans)}"
            self._connection.register(stream_name, _ParquetThroughArrow(paths))
            return f"FROM {stream_name}"
        expressions = []
        for name, column_type in table.columns.items():
            column = quote_name(name)
            if column_type == "INTERVAL":  # Parquet has no such type, and holds microseconds.
                expressions.append(f"to_microseconds({column}) AS {column}")
            else:
                expressions.append(column)
        files = ", ".join(quote_text(glob.escape(str(path.absolute()))) for path in paths)
        parquet = f"read_parquet([{files}], hive_partitioning = false)"
        return f"SELECT {', '.join(expressions)} FROM {parquet}"
