"""A DuckDB session in which every table has a name, and is read only if a statement uses it.

DuckDB's plan of a statement shows which of the catalog's placeholders it would scan, and those
tables are then read. So a mistake in the SQL shows before any long work, and an unread table is
never taken for an empty one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import duckdb

from sqlnorm.errors import QueryError, SqlnormError
from sqlnorm.querying.catalog import LISTS_TABLES, QueryCatalog, UnusableName, ViewNote
from sqlnorm.querying.copies import ParquetCopies
from sqlnorm.querying.schemas import QueryTable
from sqlnorm.querying.statements import Parameters, parameters_of
from sqlnorm.querying.table_names import mentions
from sqlnorm.runtime.duckdb import MEMORY_ADVICE, explain, is_out_of_memory, rows_per_batch
from sqlnorm.wiki.builder import files_to_fetch

_MOST_FETCH_ROWS = 1 << 14  # Enough to make Python's share of the work small.

# Statements that show columns without reading rows, so that their plans have no markers.
_DESCRIBES = re.compile(r"\b(describe|show|pragma|pragma_\w+)\b|(^|[(;\n/])\s*desc\b", re.I)
_DESCRIBES_ALL = re.compile(
    r"\b(information_schema\W+columns|duckdb_(columns|views)|pg_attribute|show\s+all)\b"
    r"|\b(describe|show)\s*(;|$)",
    re.I,
)
# DuckDB often suggests one of its system tables. The error lists the user's tables instead.
_TABLE_SUGGESTION = re.compile(r"(Table with name .* does not exist!)\nDid you mean .*")


class QueryEngine:
    """Runs a query's statements on the tables of some sources."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, sources: Sequence[ParquetCopies], sql: str
    ) -> None:
        self._connection = connection
        self._sql = sql
        self._remote_files = [file for copies in sources for file in copies.remote_files]
        self._catalog = QueryCatalog(connection, sources, sql)
        self.notes: list[str] = []
        for copies in sources:
            self._add_notes(copies.source.notes)

    def run(self, params: Parameters | None = None) -> duckdb.DuckDBPyRelation:
        """Run the statements in order. Return the last one's result, which is not fetched yet."""
        try:
            statements = self._connection.extract_statements(self._sql)
            if not statements:
                raise QueryError("the SQL has no statement.")
            values = parameters_of(statements, params)
            if LISTS_TABLES.search(self._sql):
                self._catalog.find_all_tables()
            for statement, own_values in zip(statements, values, strict=True):
                self._read_tables_of(statement, own_values)
                relation = self._execute(statement, own_values)
            return relation
        except duckdb.Error as error:
            raise self.query_error(error) from None

    @property
    def fetch_rows(self) -> int:
        """How many rows of a result to fetch at a time, judging by the tables that were read."""
        return rows_per_batch(self._catalog.row_groups, _MOST_FETCH_ROWS)

    def query_error(self, error: duckdb.Error) -> SqlnormError:
        """DuckDB's error, with the names that the query could have used."""
        for file in self._remote_files:
            if file.failure:
                return file.failure
        if is_out_of_memory(error):
            return QueryError(explain(error), MEMORY_ADVICE)
        name_counts = Counter(table.name for table in self._catalog.tables)
        table_names = [
            table.name if name_counts[table.name] == 1 else table.full_name
            for table in self._catalog.tables
        ]
        problem = _TABLE_SUGGESTION.sub(r"\1", str(error).strip())
        lines = [problem, "", f"Tables: {', '.join(table_names)}"]
        if self._catalog.view_names:
            lines.append(f"Views: {', '.join(self._catalog.view_names)}")
        if isinstance(error, duckdb.CatalogException) and (files := self._catalog.missing_files()):
            lines.append(f"To fetch: {files_to_fetch(files)}")
        if self._may_quote_a_string(error):
            lines.append("Hint: double quotes are for names. Put a string in 'single quotes'.")
        lines += [f"Note: {note}" for note in self.notes]
        return QueryError("\n".join(lines))

    def _may_quote_a_string(self, error: duckdb.Error) -> bool:
        """Whether an unknown name is in double quotes, which make a string in MySQL."""
        if not isinstance(error, duckdb.BinderException):
            return False
        first_line = str(error).partition("\n")[0]
        return any(quoted in first_line for quoted in re.findall(r'"[^"]+"', self._sql))

    def _read_tables_of(self, statement: duckdb.Statement, values: dict[str, object]) -> None:
        """Read the tables that a statement needs. That can change its plan, so it is repeated."""
        views_changed = True
        while views_changed:
            views_changed = self._handle_markers(self._plan(statement.query, values))
            if not views_changed:
                views_changed = self._read(self._described_tables())

    def _execute(
        self, statement: duckdb.Statement, values: dict[str, object]
    ) -> duckdb.DuckDBPyRelation:
        while True:
            try:
                return self._connection.sql(statement, params=values or None)
            except duckdb.Error as error:  # PIVOT, for one, reads rows before it has a plan.
                if not self._recover_from(error):
                    raise

    def _plan(self, sql: str, values: dict[str, object]) -> str:
        """A statement's plan as text. It is empty if DuckDB cannot make one."""
        self._connection.execute("PRAGMA disable_optimizer")  # It would fold markers away.
        try:
            while True:
                try:
                    plan = self._connection.execute(f"EXPLAIN (FORMAT json) {sql}", values or None)
                    return str(plan.fetchall())
                except duckdb.Error as error:
                    if not self._recover_from(error):
                        return ""
        finally:
            self._connection.execute("PRAGMA enable_optimizer")

    def _described_tables(self) -> list[QueryTable]:
        """The tables whose columns the SQL may show, and depend on their rows."""
        provisional = [table for table in self._catalog.tables if table.listed.is_provisional]
        if _DESCRIBES_ALL.search(self._sql):
            return provisional
        if _DESCRIBES.search(self._sql):
            return [table for table in provisional if mentions(self._sql, table.name)]
        return []

    def _recover_from(self, error: duckdb.Error) -> bool:
        """Find or read the tables that an error asks for. Return whether to try again."""
        if isinstance(error, duckdb.CatalogException) and self._catalog.find_all_tables():
            return True
        return self._handle_markers(str(error))

    def _handle_markers(self, text: str) -> bool:
        """Act on the markers in a plan or an error. Return whether that changed any view."""
        tables = []
        for meaning in self._catalog.meanings_in(text):
            if isinstance(meaning, UnusableName):
                if meaning.lacks_table and self._catalog.find_all_tables():
                    return True
                raise self._unusable_error(meaning)
            if isinstance(meaning, ViewNote):
                self._add_notes([meaning.message])
            else:
                tables.append(meaning)
        return self._read(tables)

    def _unusable_error(self, unusable: UnusableName) -> QueryError:
        """The error for a name. If it lacks tables, all that the query lacks are named at once."""
        if unusable.lacks_files and (files := self._catalog.missing_files()):
            return QueryError(
                f"the sources lack tables that the query needs: fetch {files_to_fetch(files)}."
            )
        return QueryError(unusable.message)

    def _read(self, tables: Sequence[QueryTable]) -> bool:
        """Read those tables that have not been read. Return whether there were any."""
        catalog = self._catalog
        current = [table for table in tables if table in catalog.tables]
        unread = [table for table in current if not catalog.is_read(table)]
        if not unread:
            return False
        self._add_notes(catalog.read(unread))
        return True

    def _add_notes(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self.notes:
                self.notes.append(note)
