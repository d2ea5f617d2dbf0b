"""Evaluates --where: a condition in DuckDB's SQL, on values in the portable form."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import duckdb
import pyarrow as pa

from sqlnorm.dialects.duckdb import quote_name, quote_text, with_duckdb_types
from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.model.description import Description
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.runtime.duckdb import connect_to_duckdb
from sqlnorm.schema.xml_tables import columns_of_other_tables

_ALL_COLUMNS_NODES = ("STAR", "POSITIONAL_REFERENCE")  # In DuckDB's parse tree.
# The parts of DuckDB's errors that show the generated SQL, or the column of row numbers.
_INTERNAL_DETAILS = re.compile(r"\n+(?:LINE \d|Candidate (?:bindings|tables):).*", re.DOTALL)


class Condition:
    """A --where condition. It can see a table's columns, and nothing else."""

    def __init__(self, sql: str) -> None:
        self._sql = sql
        # Each worker evaluates its own batch, so DuckDB needs no threads.
        self._connection = connect_to_duckdb()
        self._connection.execute("SET threads = 1")
        # Otherwise a subquery could name one of this module's variables as a table.
        self._connection.execute("SET GLOBAL python_enable_replacements = false")
        try:
            duckdb.SQLExpression(sql)
        except duckdb.Error as error:
            raise UsageError(f"--where: {error}") from None
        nodes = list(_nodes(_parse(self._connection, f"SELECT {sql}\n")))
        paths = list(_column_paths(nodes))
        self._names = {part.lower() for path in paths for part in path}
        self._last_names = {path[-1].lower() for path in paths}
        self._has_star = any(node.get("class") in _ALL_COLUMNS_NODES for node in nodes)
        self.last_error: UsageError | None = None  # Why it last did not apply to a table.

    def _uses_all_columns(self, plan: Plan) -> bool:
        """Whether it reaches columns without naming them: by *, by #1, or as the table's struct."""
        name = plan.table.name
        names_table = name.lower() in self._last_names and not plan.full_table.find(name)
        return self._has_star or names_table

    def columns(self, plan: Plan) -> list[str]:
        """The columns that the condition can see."""
        uses_all = self._uses_all_columns(plan)
        return [
            name
            for name in plan.full_table.column_names
            # A dead column is nearly always dropped, so it is seen only if it is named.
            if name.lower() in self._names or (uses_all and name not in plan.dead_columns)
        ]

    def require_same_columns(self, first: Plan, final: Plan) -> None:
        """Raise UsageError if the rows were filtered on other columns than the table ends with."""
        used = self.columns(first)
        table = named(final.table.name)
        for name in used:
            if first.declared.find(name) and not final.declared.find(name):
                raise UsageError(
                    f"--where uses the generated column {named(name)} of {table}, for which the "
                    "dump has no values. Name other columns in the condition."
                )
        for name in self.columns(final):
            if name not in used:
                raise UsageError(
                    f"--where uses all columns of {table}, but did not see {named(name)}, which "
                    "turned out to hold data. Name the columns in the condition.",
                    {"extra_columns": "To let it see them all, pass --extra-columns keep."},
                )

    def names_any(self, columns: Iterable[str]) -> bool:
        """Whether the condition names one of these columns."""
        return any(name.lower() in self._names for name in columns)

    def applies_to(self, plan: Plan) -> bool:
        """Whether the condition is for this table, which it is unless that has none of its columns.

        Raises UsageError if the table has only some of them, unless the rest show that it is for
        another table of an XML dump. Those tables share columns, such as `page_id`.
        """
        no_rows = {
            name: pa.nulls(0, plan.portable_type(plan.full_table[name]))
            for name in self.columns(plan)
        }
        try:
            self._evaluate(plan, no_rows, 0)
        except UsageError as error:
            is_for_another = self.names_any(columns_of_other_tables(plan.full_table.column_names))
            if (no_rows or not self._names) and not is_for_another:
                raise
            self.last_error = error
            return False
        return True

    def matching_rows(
        self, plan: Plan, batch: pa.RecordBatch, stored_as: Description | None
    ) -> pa.Array:
        """The positions of the rows that meet the condition. `stored_as` is as in `Converter`."""
        converter = Converter(plan, stored_as=stored_as)
        arrays = {}
        for name in self.columns(plan):
            wanted = plan.portable_type(plan.full_table[name])
            if column := plan.declared.find(name):
                arrays[name] = converter.convert_column(column, batch[name]).cast(wanted)
            else:
                arrays[name] = pa.nulls(batch.num_rows, wanted)
        return self._evaluate(plan, arrays, batch.num_rows)

    def _evaluate(self, plan: Plan, arrays: dict[str, pa.Array], rows: int) -> pa.Array:
        row_number = self._unused_name(plan)
        batch = with_duckdb_types(pa.record_batch(arrays | {row_number: pa.arange(0, rows)}))
        if self._uses_all_columns(plan):  # Then it must not see the row numbers among them.
            alias, sql = row_number, self._as_subquery(plan, list(arrays), row_number)
        else:
            alias, sql = plan.table.name, self._sql
        try:
            with self._connection.cursor() as cursor:
                kept = cursor.from_arrow(batch).set_alias(alias).filter(duckdb.SQLExpression(sql))
                positions = kept.project(quote_name(row_number)).to_arrow_table()[0]
                return positions.combine_chunks().sort()
        except duckdb.Error as error:
            columns = ", ".join(plan.full_table.column_names)
            problem = _INTERNAL_DETAILS.sub("", str(error))
            if isinstance(error, duckdb.BinderException) and '"' in self._sql:
                problem += "\nUnlike in MySQL, double quotes make a name. Put text in single ones."
            raise UsageError(
                f"--where: {problem}\nThe columns of {named(plan.table.name)} are: {columns}"
            ) from None

    def _unused_name(self, plan: Plan) -> str:
        """A name for the row numbers that neither the table nor the condition has."""
        name = "sqlnorm row"
        while name in self._names or plan.full_table.find(name) or name == plan.table.name.lower():
            name += "_"
        return name

    def _as_subquery(self, plan: Plan, columns: list[str], row_number: str) -> str:
        """The condition as a subquery on one row that has only the table's columns."""
        outer, table = quote_name(row_number), quote_name(plan.table.name)
        row = ", ".join(f"{outer}.{name} AS {name}" for name in map(quote_name, columns))
        # Using the number keeps DuckDB from giving equal rows one result of random().
        one_row = f"SELECT {row} WHERE {outer}.{outer} >= 0"
        return f"EXISTS (SELECT 1 FROM ({one_row}) AS {table} WHERE {self._sql}\n)"


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    """Every node of a parse tree."""
    if isinstance(tree, dict):
        yield tree
        yield from _nodes(list(tree.values()))
    elif isinstance(tree, list):
        for child in tree:
            yield from _nodes(child)


def _column_paths(nodes: list[dict[str, Any]]) -> Iterator[list[str]]:
    """Each dotted name that may mean a column, such as ["page", "page_id"]."""
    for node in nodes:
        if node.get("column_names"):
            yield node["column_names"]
        # In title.lower(), the column is parsed as the function's schema.
        if node.get("class") == "FUNCTION" and node.get("schema"):
            yield [node["schema"]]


def _parse(connection: duckdb.DuckDBPyConnection, select: str) -> Any:
    """DuckDB's parse tree of a SELECT statement."""
    rows = connection.execute(f"SELECT json_serialize_sql({quote_text(select)})").fetchall()
    return json.loads(rows[0][0])
