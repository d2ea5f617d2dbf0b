"""A DuckDB session in which every table has a name, and is read only if a statement uses it.

DuckDB's plan of a statement shows which of the catalog's marks it would reach, and those tables
are then read. So a mistake in the SQL shows before any long work, and an unread table never passes
for empty.
"""

import re
from collections.abc import Sequence

import duckdb

from sqlnorm.errors import QueryError
from sqlnorm.querying.catalog import LISTS_TABLES, Catalog, Note, QueryTable, Refusal
from sqlnorm.querying.copies import Copies

# Statements that show columns without reading rows, so that their plans have no marks.
_DESCRIBES = re.compile(r"\b(describe|show|pragma|pragma_\w+)\b|(^|[(;\n/])\s*desc\b", re.I)
_DESCRIBES_ALL = re.compile(
    r"\b(information_schema\W+columns|duckdb_(columns|views)|pg_attribute|show\s+all)\b"
    r"|\b(describe|show)\s*(;|$)",
    re.I,
)


class QueryEngine:
    """Runs a query's statements on the tables of some sources."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, sources: Sequence[Copies], sql: str
    ) -> None:
        self._connection, self._sql = connection, sql
        self._catalog = Catalog(connection, sources, sql)
        self.notes = dict.fromkeys(note for copies in sources for note in copies.source.notes)

    def run(self) -> duckdb.DuckDBPyRelation | None:
        """Run all statements but the last, and return that one's relation if it has rows."""
        try:
            statements = self._connection.extract_statements(self._sql)
            if LISTS_TABLES.search(self._sql):
                self._catalog.find_all_tables()
            relation = None
            for statement in statements:
                relation = self._run(statement)
            return relation
        except duckdb.Error as error:
            raise self.failure(error) from None

    def _run(self, statement: duckdb.Statement) -> duckdb.DuckDBPyRelation | None:
        while self._meet(self._plan(statement.query)) or self._read(self._described()):
            pass
        while True:
            try:
                return self._connection.sql(statement)
            except duckdb.Error as error:  # PIVOT, for one, reads rows before it has a plan.
                if not self._recover_from(error):
                    raise

    def _plan(self, sql: str) -> str:
        self._connection.execute("PRAGMA disable_optimizer")  # It would fold marks away.
        try:
            while True:
                try:
                    return str(self._connection.execute(f"EXPLAIN (FORMAT json) {sql}").fetchall())
                except duckdb.Error as error:
                    if not self._recover_from(error):
                        return ""
        finally:
            self._connection.execute("PRAGMA enable_optimizer")

    def _described(self) -> list[QueryTable]:
        """The tables whose columns the SQL may show, and only their rows can make certain."""
        tables = [table for table in self._catalog.tables if table.listed.is_provisional]
        if _DESCRIBES_ALL.search(self._sql):
            return tables
        if not _DESCRIBES.search(self._sql):
            return []
        return [
            t for t in tables if re.search(rf"(?<!\w){re.escape(t.name)}(?!\w)", self._sql, re.I)
        ]

    def _recover_from(self, error: duckdb.Error) -> bool:
        """Act on an error. Return whether the statement is worth another try."""
        if isinstance(error, duckdb.CatalogException) and self._catalog.find_all_tables():
            return True
        return self._meet(str(error))

    def _meet(self, text: str) -> bool:
        """Act on the marks in a plan or an error. Return whether that changed any name."""
        met = self._catalog.marks_in(text)
        for meaning in met:
            if isinstance(meaning, Refusal):
                if meaning.lacks_table and self._catalog.find_all_tables():
                    return True
                raise QueryError(meaning.message)
            if isinstance(meaning, Note):
                self.notes[meaning.message] = None
        return self._read([meaning for meaning in met if isinstance(meaning, QueryTable)])

    def _read(self, tables: Sequence[QueryTable]) -> bool:
        """Read those that have not been read. Return whether there were any."""
        catalog = self._catalog
        if unread := [t for t in tables if t in catalog.tables and not catalog.is_read(t)]:
            self.notes |= dict.fromkeys(catalog.read(unread))
        return bool(unread)

    def failure(self, error: Exception) -> QueryError:
        """DuckDB's error, with the names that the query could have used."""
        tables, view_names = self._catalog.tables, self._catalog.view_names
        names = [table.name for table in tables]
        shown = [t.name if names.count(t.name) == 1 else f"{t.schema}.{t.name}" for t in tables]
        lines = [str(error).strip(), "", f"Tables: {', '.join(shown)}"]
        if view_names:
            lines.append(f"Views: {', '.join(view_names)}")
        return QueryError("\n".join([*lines, *(f"Note: {note}" for note in self.notes)]))
