"""The names that a query can use: every table of the sources, and MediaWiki's views on them.

A table that has not been read is a view with the right columns that raises a numbered mark. So
is a name that cannot be used, and a view that has a note carries a mark too.
"""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm.dialects.duckdb import quote_name, quote_text, with_duckdb_types
from sqlnorm.model.database import Origin
from sqlnorm.querying.copies import Copies, Listed, TableKey
from sqlnorm.sources.siteinfo import namespaces_beside
from sqlnorm.wiki.views import ViewDialect, ViewInput, views_on

LISTS_TABLES = re.compile(r"\b(show|pragma|information_schema|duckdb_|sqlite_|pg_)", re.I)

_MAIN = "main"
_RESERVED_SCHEMAS = (_MAIN, "temp", "memory", "system", "information_schema", "pg_catalog")
_MARK = re.compile(r"sqlnorm-mark-(\d+)")


@dataclass(frozen=True)
class QueryTable:
    """A table of a source, and the schema that it has been given."""

    copies: Copies
    key: TableKey
    run: Origin
    schema: str

    @property
    def name(self) -> str:
        return self.key[1]

    @property
    def listed(self) -> Listed:
        return self.copies.tables[self.key]

    @property
    def sql(self) -> str:
        return f"{quote_name(self.schema)}.{quote_name(self.name)}"


@dataclass(frozen=True)
class Refusal:
    """Why a name cannot be used."""

    message: str
    lacks_table: bool = False


@dataclass(frozen=True)
class Note:
    """What to tell whoever uses a view."""

    message: str


Meaning = QueryTable | Refusal | Note


class _ThroughArrow:
    """Parquet with decimals that DuckDB's own reader would round. Each scan reads it again."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        empty = pa.RecordBatch.from_pylist([], pq.read_schema(self._paths[0]))
        files = (pq.ParquetFile(path) for path in self._paths)
        batches = (with_duckdb_types(batch) for file in files for batch in file.iter_batches())
        reader = pa.RecordBatchReader.from_batches(with_duckdb_types(empty).schema, batches)
        return reader.__arrow_c_stream__(requested_schema)


class Catalog:
    """Keeps a DuckDB connection's views in step with what is known of the sources."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, sources: Sequence[Copies], sql: str
    ) -> None:
        self._connection, self._sources, self._sql = connection, sources, sql
        self._marks: dict[Meaning, int] = {}
        self._scans: dict[tuple[Copies, TableKey], str] = {}  # Of the tables that have been read.
        self._defined: dict[str, str] = {}  # Each view's name and its SELECT.
        self._namespaces = cache(namespaces_beside)
        self.tables: list[QueryTable] = []
        self.view_names: list[str] = []
        self._update()

    def marks_in(self, text: str) -> list[Meaning]:
        """What the marks in a plan or an error message stand for."""
        numbers = {int(number) for number in _MARK.findall(text)}
        return [meaning for meaning, number in self._marks.items() if number in numbers]

    def is_read(self, table: QueryTable) -> bool:
        return (table.copies, table.key) in self._scans

    def read(self, tables: Iterable[QueryTable]) -> list[str]:
        """Put these tables' rows behind their names, and return the notes on them."""
        wanted: dict[Copies, list[TableKey]] = defaultdict(list)
        for table in tables:
            wanted[table.copies].append(table.key)
        notes = []
        for copies, keys in wanted.items():
            copies.prepare(keys)
            for key in filter(copies.tables.__contains__, keys):  # A dump may drop a table again.
                self._scans[copies, key] = self._scan(copies.files(key), copies.tables[key])
                notes += copies.tables[key].notes
        self.find_all_tables()  # Another source may have a table of the same name.
        return notes

    def find_all_tables(self) -> bool:
        """Look through every source to its end. Return whether that changed any name."""
        for copies in self._sources:
            copies.list_all_tables()
        return self._update()

    def _update(self) -> bool:
        self.tables = list(_placed(self._sources))
        before, self._defined = self._defined, dict(self._definitions())
        for name in before.keys() - self._defined.keys():
            self._connection.execute(f"DROP VIEW IF EXISTS {name}")
        if before != self._defined:
            for schema in {table.schema for table in self.tables}:
                self._connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(schema)}")
        for name, select in self._defined.items():
            if before.get(name) != select:
                self._connection.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")
        return before != self._defined

    def _definitions(self) -> Iterator[tuple[str, str]]:
        """Each table in its run's schema; the same in the main one, if no other has its name."""
        schemas: dict[str, dict[str, ViewInput]] = defaultdict(dict)
        twins: dict[str, list[QueryTable]] = defaultdict(list)
        for table in self.tables:
            columns = table.listed.columns
            scan = self._scans.get((table.copies, table.key))
            yield table.sql, scan or self._marked(table, columns)
            namespaces = self._namespaces(table.copies.source, table.run)
            schemas[table.schema][table.name] = ViewInput(table.sql, columns, table.run, namespaces)
            twins[table.name.lower()].append(table)
        for first, *others in twins.values():
            name, available = first.name, schemas[first.schema][first.name]
            select = f"SELECT {', '.join(map(quote_name, first.listed.columns))} FROM {first.sql}"
            if others:
                choices = " or ".join(f"{t.schema}.{t.name}" for t in (first, *others))
                available = replace(available, problem=f"several sources have it: use {choices}")
                refusal = Refusal(f"several sources have a table {name}. Say which: {choices}.")
                columns = {n: k for t in (first, *others) for n, k in t.listed.columns.items()}
                select = self._marked(refusal, columns)
            yield f"{quote_name(_MAIN)}.{quote_name(name)}", select
            schemas[_MAIN][name] = available
        self.view_names = []
        for schema, tables in schemas.items():
            yield from self._wiki_views(schema, tables)

    def _wiki_views(self, schema: str, tables: dict[str, ViewInput]) -> Iterator[tuple[str, str]]:
        for view in views_on(tables, ViewDialect(quote_text)):
            if view.name in map(str.lower, tables):
                continue
            if schema == _MAIN and view.select:
                self.view_names.append(view.name)
            # Defining a view takes milliseconds, so only one that may be wanted is defined.
            is_listed = view.select and LISTS_TABLES.search(self._sql)
            if view.name not in self._sql.lower() and not is_listed:
                continue
            refusal = Refusal(f"{view.problem}.", view.lacks_table)
            select = view.select or self._marked(refusal, view.columns)
            if view.note:
                select = f"SELECT * FROM ({select}) WHERE {self._mark(Note(view.note))} <> ''"
            yield f"{quote_name(schema)}.{quote_name(view.name)}", select

    def _mark(self, meaning: Meaning) -> str:
        return f"'sqlnorm-mark-{self._marks.setdefault(meaning, len(self._marks))}'"

    def _marked(self, meaning: Meaning, columns: dict[str, str]) -> str:
        nulls = ", ".join(f"NULL::{kind} AS {quote_name(name)}" for name, kind in columns.items())
        return f"SELECT * FROM (SELECT {nulls} WHERE error({self._mark(meaning)}) LIMIT 1)"

    def _scan(self, paths: Sequence[Path], listed: Listed) -> str:
        if listed.has_long_decimals:
            name = f"sqlnorm_arrow_{len(self._scans)}"
            self._connection.register(name, _ThroughArrow(paths))
            return f"FROM {name}"
        # Parquet has no type for a duration, so it comes as a count of microseconds.
        columns = {quote_name(name): kind for name, kind in listed.columns.items()}
        selected = ", ".join(
            f"to_microseconds({name}) AS {name}" if kind == "INTERVAL" else name
            for name, kind in columns.items()
        )
        files = ", ".join(quote_text(glob.escape(str(path.absolute()))) for path in paths)
        return f"SELECT {selected} FROM read_parquet([{files}], hive_partitioning = false)"


def _placed(sources: Sequence[Copies]) -> Iterator[QueryTable]:
    """Each table, in a schema named after its run, its database or its file."""
    taken: set[tuple[str, str]] = set()
    for copies in sources:
        source_run = copies.source.origin
        for listed in copies.tables.values():
            run = replace(source_run, wiki=listed.database or source_run.wiki)
            stem = copies.source.stem.removesuffix(listed.name).strip("-")
            schema = base = re.sub(r"\W", "_", run.label or stem or "source").lower()
            twin = 1
            while schema in _RESERVED_SCHEMAS or (schema, listed.name.lower()) in taken:
                twin += 1
                schema = f"{base}_{twin}"
            taken.add((schema, listed.name.lower()))
            yield QueryTable(copies, listed.key, run, schema)
