"""A DuckDB session in which every table has a name, and is read only if a statement uses it.

Each name begins as a view with the right columns that raises a numbered mark. DuckDB's plan of a
statement then shows which marks it would reach, and those views are replaced by the real thing. So
a mistake in the SQL shows before any long work, and an unread table never passes for empty.
"""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow as pa

from sqlnorm import duck
from sqlnorm.duck import quote_name, quote_text
from sqlnorm.errors import QueryError
from sqlnorm.querying.copies import Copies, Listed
from sqlnorm.sources.runs import Run
from sqlnorm.wiki.namespaces import namespaces_beside
from sqlnorm.wiki.views import Available, Dialect, views_on

_MAIN = "main"
_RESERVED_SCHEMAS = (_MAIN, "temp", "memory", "system", "information_schema", "pg_catalog")
_MARK = re.compile(r"sqlnorm-mark-(\d+)")


@dataclass(eq=False)
class _Table:
    copies: Copies
    number: int
    run: Run
    schema: str = _MAIN

    @property
    def listed(self) -> Listed:
        return self.copies.tables[self.number]

    @property
    def sql(self) -> str:
        return f"{quote_name(self.schema)}.{quote_name(self.listed.name)}"


@dataclass(frozen=True)
class _Refusal:
    message: str


@dataclass(frozen=True)
class _Note:
    message: str


class _ThroughArrow:
    """Parquet with decimals that DuckDB's own reader would round. Each scan reads it again."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow.parquet as pq

        empty = pa.RecordBatch.from_pylist([], pq.read_schema(self._paths[0]))
        files = (pq.ParquetFile(path) for path in self._paths)
        batches = (duck.digestible(batch) for file in files for batch in file.iter_batches())
        reader = pa.RecordBatchReader.from_batches(duck.digestible(empty).schema, batches)
        return reader.__arrow_c_stream__(requested_schema)


class Session:
    def __init__(self, connection: duck.Connection, sources: Sequence[Copies], sql: str) -> None:
        self._connection, self._sql = connection, sql
        self._marks: list[_Table | _Refusal | _Note] = []
        self._tables = list(_placed(sources))
        self._read: set[_Table] = set()
        self._views: list[str] = []
        self.notes: dict[str, None] = {}
        for table in self._tables:
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(table.schema)}")
            self._define(table.sql, self._marked(table, table.listed.columns))
        self._name_everything()

    def _define(self, name: str, select: str) -> None:
        self._connection.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")

    def _mark(self, meaning: _Table | _Refusal | _Note) -> str:
        self._marks.append(meaning)
        return f"'sqlnorm-mark-{len(self._marks) - 1}'"

    def _marked(self, meaning: _Table | _Refusal, columns: dict[str, str]) -> str:
        nulls = ", ".join(f"NULL::{kind} AS {quote_name(name)}" for name, kind in columns.items())
        return f"SELECT * FROM (SELECT {nulls} WHERE error({self._mark(meaning)}) LIMIT 1)"

    def _name_everything(self) -> None:
        """Each table in its run's schema; the same in the main one, if no other has its name."""
        schemas: dict[str, dict[str, Available]] = defaultdict(dict)
        twins: dict[str, list[_Table]] = defaultdict(list)
        for table in self._tables:
            namespaces = namespaces_beside(table.copies.source, table.run)
            available = Available(table.sql, table.listed.columns, table.run, namespaces)
            schemas[table.schema][table.listed.name] = available
            twins[table.listed.name.lower()].append(table)
        for first, *others in twins.values():
            name, available = first.listed.name, schemas[first.schema][first.listed.name]
            select = f"FROM {first.sql}"
            if others:
                choices = " or ".join(f"{t.schema}.{t.listed.name}" for t in (first, *others))
                available = replace(available, problem=f"several sources have it: use {choices}")
                refusal = _Refusal(f"several sources have a table {name}. Say which: {choices}.")
                columns = {n: k for t in (first, *others) for n, k in t.listed.columns.items()}
                select = self._marked(refusal, columns)
            self._define(f"{_MAIN}.{quote_name(name)}", select)
            schemas[_MAIN][name] = available
        for schema, tables in schemas.items():
            self._define_views(schema, tables)

    def _define_views(self, schema: str, tables: dict[str, Available]) -> None:
        for view in views_on(tables, Dialect(quote_text)):
            if view.name in map(str.lower, tables):
                continue
            self._views += [view.name] * (schema == _MAIN and bool(view.select))
            # Defining a view takes milliseconds, so only one that may be wanted is defined.
            lists_all = view.select and re.search(
                r"show|information_schema|duckdb_", self._sql, re.I
            )
            if view.name not in self._sql.lower() and not lists_all:
                continue
            select = view.select or self._marked(_Refusal(f"{view.problem}."), view.columns)
            if view.note:
                select = f"SELECT * FROM ({select}) WHERE {self._mark(_Note(view.note))} <> ''"
            self._define(f"{quote_name(schema)}.{view.name}", select)

    def run(self) -> duckdb.DuckDBPyRelation | None:
        """Run all statements but the last, and return that one's relation if it has rows."""
        try:
            relation = None
            for statement in self._connection.extract_statements(self._sql):
                relation = self._run(statement)
            return relation
        except duckdb.Error as error:
            raise self.failure(error) from None

    def _run(self, statement: duckdb.Statement) -> duckdb.DuckDBPyRelation | None:
        self._meet(self._plan(statement.query))
        while True:
            try:
                return self._connection.sql(statement)
            except duckdb.Error as error:  # PIVOT, for one, reads rows before it has a plan.
                if not self._meet(str(error)):
                    raise

    def _plan(self, sql: str) -> str:
        self._connection.execute("PRAGMA disable_optimizer")  # It would fold marks away.
        try:
            while True:
                try:
                    return str(self._connection.execute(f"EXPLAIN (FORMAT json) {sql}").fetchall())
                except duckdb.Error as error:
                    if not self._meet(str(error)):
                        return ""
        finally:
            self._connection.execute("PRAGMA enable_optimizer")

    def _meet(self, text: str) -> bool:
        """Act on the marks in a plan or an error. Return whether that read any table."""
        numbers = sorted({int(number) for number in _MARK.findall(text)})
        met = [self._marks[number] for number in numbers if number < len(self._marks)]
        wanted: dict[Copies, list[_Table]] = defaultdict(list)
        for meaning in met:
            if isinstance(meaning, _Refusal):
                raise QueryError(meaning.message)
            if isinstance(meaning, _Note):
                self.notes[meaning.message] = None
            elif meaning not in self._read:
                wanted[meaning.copies].append(meaning)
        for copies, tables in wanted.items():
            copies.make([table.number for table in tables])
            for table in tables:
                self._define(table.sql, self._scan(table))
                self._read.add(table)
                self.notes |= dict.fromkeys(table.listed.notes)
        return bool(wanted)

    def _scan(self, table: _Table) -> str:
        paths, columns = table.copies.files(table.number), table.listed.columns
        if table.listed.has_long_decimals:
            name = f"sqlnorm_arrow_{len(self._read)}"
            self._connection.register(name, _ThroughArrow(paths))
            return f"FROM {name}"
        # Parquet has no type for a duration, so it comes as a count of microseconds.
        selected = ", ".join(
            f"to_microseconds({name}) AS {name}" if kind == "INTERVAL" else name
            for name, kind in zip(map(quote_name, columns), columns.values(), strict=True)
        )
        files = ", ".join(quote_text(glob.escape(str(path.absolute()))) for path in paths)
        return f"SELECT {selected} FROM read_parquet([{files}], hive_partitioning = false)"

    def failure(self, error: Exception) -> QueryError:
        names = [table.listed.name for table in self._tables]
        shown = [
            name if names.count(name) == 1 else f"{table.schema}.{name}"
            for name, table in zip(names, self._tables, strict=True)
        ]
        views = f"\nViews: {', '.join(self._views)}" if self._views else ""
        return QueryError(f"{str(error).strip()}\n\nTables: {', '.join(shown)}{views}")


def _placed(sources: Sequence[Copies]) -> Iterator[_Table]:
    """Each table, in a schema named after its run, its database or its file."""
    taken: set[tuple[str, str]] = set()
    for copies in sources:
        source_run = copies.source.run
        for number, listed in enumerate(copies.tables):
            run = replace(source_run, wiki=listed.database or source_run.wiki)
            stem = copies.source.stem.removesuffix(listed.name).strip("-")
            schema = base = re.sub(r"\W", "_", run.label or stem or "source").lower()
            twin = 1
            while schema in _RESERVED_SCHEMAS or (schema, listed.name.lower()) in taken:
                twin += 1
                schema = f"{base}_{twin}"
            taken.add((schema, listed.name.lower()))
            yield _Table(copies, number, run, schema)
