"""The names that a query can use: every table of the sources, and MediaWiki's views on them.

A table is read only if a statement uses it. Until then its name is a placeholder: a view with the
right columns, which raises an error if it is scanned. The error's text is a numbered marker, and
so the marker also shows in the plan of any statement that would scan the view.

A name that must not be used is a placeholder too, and a view that has a note contains a marker.
"""

import re
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import duckdb
import pyarrow as pa

from sqlnorm.dialects.duckdb import quote_name, quote_text
from sqlnorm.querying.copies import ParquetCopies
from sqlnorm.querying.listing import TableKey
from sqlnorm.querying.scans import ParquetScans, row_groups_of
from sqlnorm.querying.schemas import (
    ALL_WIKIS,
    MAIN_SCHEMA,
    QueryTable,
    assign_schemas,
    newest_runs,
    wikis_among,
)
from sqlnorm.querying.table_names import mentions, tables_named_in
from sqlnorm.runtime.duckdb import RowGroup
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.sources.siteinfo import namespaces_beside
from sqlnorm.wiki.builder import Need, TableDump
from sqlnorm.wiki.views import View, ViewDialect, ViewInput, views_on

# Matches SQL that may list the tables and views, so that all of them must exist.
LISTS_TABLES = re.compile(r"\b(show|pragma|information_schema|duckdb_|sqlite_|pg_)", re.I)

_MARKER = re.compile(r"sqlnorm-marker-(\d+)")


@dataclass(frozen=True)
class UnusableName:
    """The reason that a query must not use a name."""

    message: str
    lacks_table: bool = False  # Whether finding more tables in the sources could change that.
    lacks_files: bool = False  # Whether whole tables are missing, and not only columns.


@dataclass(frozen=True)
class ViewNote:
    """A note for the user of a view."""

    message: str


MarkerMeaning = QueryTable | UnusableName | ViewNote  # What a marker can stand for.


def _qualified(schema: str, name: str) -> str:
    return f"{quote_name(schema)}.{quote_name(name)}"


def _views_beside(tables: Mapping[str, ViewInput]) -> list[View]:
    """MediaWiki's views on some tables, except those whose name a table has."""
    taken = {name.lower() for name in tables}
    return [view for view in views_on(tables, ViewDialect(quote_text)) if view.name not in taken]


def _missing_tables(name: str, tables: Mapping[str, ViewInput]) -> Mapping[str, Need]:
    """MediaWiki's tables that a name needs, and that are not among these."""
    for view in _views_beside(tables):
        if view.name == name:
            return view.missing
    names = set(map(str.lower, tables))
    is_wiki = not names.isdisjoint(PUBLIC_TABLES)
    if is_wiki and name in PUBLIC_TABLES - names:
        return {name: Need.ALWAYS}
    return {}


class QueryCatalog:
    """Keeps a DuckDB connection's views in step with what is known of the sources."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, sources: Sequence[ParquetCopies], sql: str
    ) -> None:
        self._connection = connection
        self._parquet = ParquetScans(connection)
        self._sources = sources
        self._sql = sql
        self._marker_numbers: dict[MarkerMeaning, int] = {}
        self._scans: dict[tuple[ParquetCopies, TableKey], str] = {}  # A SELECT for each table read.
        self._views: dict[str, str] = {}  # The SELECT of each view, by its quoted name.
        self._inputs: dict[str, dict[str, ViewInput]] = {}  # Tables, by schema and then by name.
        self._wikis: dict[str, str] = {}  # The name of the wiki that each wiki's schema stands for.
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
                    files = copies.files(key)
                    self._scans[copies, key] = self._parquet.select(files, copies.tables[key])
                    self.row_groups += row_groups_of(files)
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

    def missing_files(self) -> dict[TableDump, Need]:
        """Wikimedia's files for all the tables that the query needs and the sources lack."""
        if not self._has_wiki:
            return {}
        files: dict[TableDump, Need] = {}
        for named in tables_named_in(self._sql) or ():
            schemas = self._wikis if named.schema == ALL_WIKIS else [named.schema or MAIN_SCHEMA]
            for tables in filter(None, map(self._inputs.get, schemas)):
                origins = [table.origin for table in tables.values()]
                for table, need in _missing_tables(named.name, tables).items():
                    files[TableDump.of(table, origins)] = need
        return files

    @property
    def _has_wiki(self) -> bool:
        return any(table.is_from_wiki for table in self.tables)

    def _update_views(self) -> bool:
        """Create, replace and drop views to match the sources. Return whether any changed."""
        self.tables = assign_schemas(self._sources)
        old_views, self._views = self._views, dict(self._view_definitions())
        if old_views == self._views:
            return False
        for name in old_views.keys() - self._views.keys():
            self._connection.execute(f"DROP VIEW IF EXISTS {name}")
        for schema in self._inputs:
            self._connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(schema)}")
        for name, select in self._views.items():
            if old_views.get(name) != select:
                self._connection.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")
        return True

    def _view_definitions(self) -> Iterator[tuple[str, str]]:
        """The quoted name and the SELECT of every view, each after those that it reads."""
        self._inputs = {}
        for table in self.tables:
            scan = self._scans.get((table.copies, table.key))
            yield table.sql, scan or self._placeholder(table, table.listed.columns)
            self._inputs.setdefault(table.schema, {})[table.name] = self._view_input(table)
        yield from self._aliases(MAIN_SCHEMA, self.tables)

        runs = newest_runs(self.tables)
        self._wikis = wikis_among(runs)
        spans_wikis = mentions(self._sql, ALL_WIKIS)
        for schema, tables in runs.items():
            # Tables without a date are in a schema of their wiki's name already.
            if schema not in self._inputs and (spans_wikis or mentions(self._sql, schema)):
                yield from self._aliases(schema, tables)

        self.view_names = []
        for schema, inputs in self._inputs.items():
            yield from self._wiki_views(schema, inputs)
        if spans_wikis and self._wikis:
            self._inputs[ALL_WIKIS] = {}
            yield from self._across_wikis()

    def _aliases(self, schema: str, tables: Sequence[QueryTable]) -> Iterator[tuple[str, str]]:
        """Give tables a second name, in another schema."""
        by_name: dict[str, list[QueryTable]] = defaultdict(list)
        for table in tables:
            by_name[table.name.lower()].append(table)
        inputs = self._inputs.setdefault(schema, {})
        for same_name in by_name.values():
            name = same_name[0].name
            select, inputs[name] = self._alias(same_name)
            yield _qualified(schema, name), select

    def _across_wikis(self) -> Iterator[tuple[str, str]]:
        """Each table and view that the query mentions, with the rows of every wiki's newest run."""
        columns: dict[str, dict[str, Mapping[str, str]]] = defaultdict(dict)  # By name and schema.
        for schema in self._wikis:
            tables = self._inputs[schema]
            for view in _views_beside(tables):
                columns[view.name][schema] = view.columns
            for name, table in tables.items():
                columns[name.lower()][schema] = table.column_types
        for name, by_schema in columns.items():
            if mentions(self._sql, name):
                yield _qualified(ALL_WIKIS, name), self._union(name, by_schema)

    def _union(self, name: str, columns: Mapping[str, Mapping[str, str]]) -> str:
        """A SELECT of a table or a view in all wikis. `columns` has those of each that has it."""
        if lacking := [wiki for schema, wiki in self._wikis.items() if schema not in columns]:
            problem = f"{ALL_WIKIS}.{name} needs that table of {', '.join(lacking)} too."
            all_columns = {"wiki": "TEXT", **ChainMap(*map(dict, columns.values()))}
            unusable = UnusableName(problem, lacks_table=True, lacks_files=True)
            return self._placeholder(unusable, all_columns)
        # The subquery gives a number to any column of the table's own that is called wiki.
        return " UNION ALL BY NAME ".join(
            f"FROM (SELECT {quote_text(wiki)} AS wiki, "
            f"{', '.join(map(quote_name, columns[schema]))} FROM {_qualified(schema, name)})"
            for schema, wiki in self._wikis.items()
        )

    def _view_input(self, table: QueryTable) -> ViewInput:
        namespaces = self._namespaces(table.copies.source, table.origin)
        return ViewInput(table.sql, table.listed.columns, table.origin, namespaces)

    def _alias(self, same_name: Sequence[QueryTable]) -> tuple[str, ViewInput]:
        """The SELECT and the view input for a short name. If it is ambiguous, neither works."""
        first = same_name[0]
        view_input = self._view_input(first)
        if len(same_name) == 1:
            column_list = ", ".join(map(quote_name, first.listed.columns))
            return f"SELECT {column_list} FROM {first.sql}", view_input

        choices = " or ".join(table.full_name for table in same_name)
        lines = [f"several sources have a table {first.name}. Use one of these names:"]
        lines += [f"  {table.full_name} (in {table.copies.source.name})" for table in same_name]
        unusable = UnusableName("\n".join(lines))
        all_columns: dict[str, str] = {}
        for table in same_name:
            all_columns |= table.listed.columns
        return (
            self._placeholder(unusable, all_columns),
            replace(view_input, problem=f"several sources have it: use {choices}"),
        )

    def _wiki_views(self, schema: str, tables: dict[str, ViewInput]) -> Iterator[tuple[str, str]]:
        for view in _views_beside(tables):
            if schema == MAIN_SCHEMA and view.select:
                self.view_names.append(view.name)
            if not (view.tables or self._has_wiki):  # To another application, it is just a name.
                continue
            # Defining a view takes milliseconds, so only one that may be wanted is defined.
            may_be_listed = view.select and LISTS_TABLES.search(self._sql)
            if view.name not in self._sql.lower() and not may_be_listed:
                continue
            unusable = UnusableName(f"{view.problem}.", view.lacks_table, bool(view.missing))
            select = view.select or self._placeholder(unusable, view.columns)
            if view.note:
                select = f"SELECT * FROM ({select}) WHERE {self._marker(ViewNote(view.note))} <> ''"
            yield _qualified(schema, view.name), select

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
