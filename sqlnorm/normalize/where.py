"""--where: a condition in DuckDB's SQL, on portable values."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa

from sqlnorm.dialects.duckdb import quote_name, quote_text, with_duckdb_types
from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.model.description import Description
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.options import Resources
from sqlnorm.runtime.duckdb import connect_to_duckdb


class Condition:
    """A condition that sees a table's columns, and nothing else."""

    def __init__(self, sql: str) -> None:
        self._sql = sql
        # Each worker evaluates its own batch, so DuckDB needs no threads.
        self._connection = connect_to_duckdb(Resources(threads=1))
        # Otherwise a subquery could name one of our Python variables as a table.
        self._connection.execute("SET GLOBAL python_enable_replacements = false")
        try:
            duckdb.SQLExpression(sql)
        except duckdb.Error as error:
            raise UsageError(f"--where: {error}") from None
        tree = list(_nodes(_parse(self._connection, f"SELECT {sql}\n")))
        paths = [node["column_names"] for node in tree if node.get("column_names")]
        # In title.lower(), the column is parsed as the function's schema.
        paths += [[n["schema"]] for n in tree if n.get("class") == "FUNCTION" and n.get("schema")]
        self._names = {part.lower() for path in paths for part in path}
        self._last_names = {path[-1].lower() for path in paths}
        self._has_star = any(node.get("class") in ("STAR", "POSITIONAL_REFERENCE") for node in tree)
        self.last_error: UsageError | None = None

    def _uses_all(self, plan: Plan) -> bool:
        """Whether it reaches columns without naming them: by *, by #1, or as the table's struct."""
        name = plan.table.name
        return self._has_star or (
            name.lower() in self._last_names and not plan.full_table.find(name)
        )

    def _columns(self, plan: Plan) -> list[str]:
        uses_all = self._uses_all(plan)
        return [
            name
            for name in plan.full_table.column_names
            # A dead column nearly always goes, so it is seen only if it is named.
            if name.lower() in self._names or (uses_all and name not in plan.dead_columns)
        ]

    def require_same_columns(self, early: Plan, final: Plan) -> None:
        """Refuse if the rows were chosen by other columns than the table turned out to have."""
        seen, table = self._columns(early), named(final.table.name)
        for name in seen:
            if early.declared.find(name) and not final.declared.find(name):
                raise UsageError(
                    f"--where uses the generated column {named(name)} of {table}, for which the "
                    "dump has no values. Name other columns in the condition."
                )
        for name in self._columns(final):
            if name not in seen:
                raise UsageError(
                    f"--where uses all columns of {table}, and only the rows showed that "
                    f"{named(name)} stays among them. Pass --extra-columns keep."
                )

    def applies_to(self, plan: Plan) -> bool:
        """False for a table that has none of its columns. Having only some is an error."""
        fields = [(name, plan.portable_type(plan.full_table[name])) for name in self._columns(plan)]
        try:
            self._select(plan, {name: pa.nulls(0, kind) for name, kind in fields}, 0)
        except UsageError as error:
            if fields or not self._names:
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
        for name in self._columns(plan):
            wanted = plan.portable_type(plan.full_table[name])
            if column := plan.declared.find(name):
                arrays[name] = converter.convert_column(column, batch[name]).cast(wanted)
            else:
                arrays[name] = pa.nulls(batch.num_rows, wanted)
        return self._select(plan, arrays, batch.num_rows)

    def _select(self, plan: Plan, arrays: dict[str, pa.Array], rows: int) -> pa.Array:
        number = self._unused_name(plan)
        batch = with_duckdb_types(pa.record_batch(arrays | {number: pa.arange(0, rows)}))
        try:
            with self._connection.cursor() as cursor:
                numbered = cursor.from_arrow(batch)
                if self._uses_all(plan):
                    condition = self._in_own_scope(plan, list(arrays), number)
                    kept = numbered.set_alias(number).filter(duckdb.SQLExpression(condition))
                else:
                    kept = numbered.set_alias(plan.table.name).filter(
                        duckdb.SQLExpression(self._sql)
                    )
                numbers = kept.project(quote_name(number)).to_arrow_table()[0]
                return numbers.combine_chunks().sort()
        except duckdb.Error as error:
            columns = ", ".join(plan.full_table.column_names)
            problem = str(error).partition("\n\nLINE ")[0]  # That would quote our own SQL.
            raise UsageError(f"--where: {problem}\n{plan.table.name} has: {columns}") from None

    def _unused_name(self, plan: Plan) -> str:
        """A name for the row numbers that neither the table nor the condition has."""
        name = "sqlnorm row"
        while name in self._names or plan.full_table.find(name) or name == plan.table.name.lower():
            name += "_"
        return name

    def _in_own_scope(self, plan: Plan, columns: list[str], number: str) -> str:
        """The condition as a subquery on one row that has only the table's columns."""
        outer, table = quote_name(number), quote_name(plan.table.name)
        row = ", ".join(f"{outer}.{name} AS {name}" for name in map(quote_name, columns))
        # Using the number keeps DuckDB from giving equal rows one result of random().
        one_row = f"SELECT {row} WHERE {outer}.{outer} >= 0"
        return f"EXISTS (SELECT 1 FROM ({one_row}) AS {table} WHERE {self._sql}\n)"


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    """Every object in a parse tree or a plan."""
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(child)


def _parse(connection: duckdb.DuckDBPyConnection, select: str) -> Any:
    ((tree,),) = connection.execute(f"SELECT json_serialize_sql({quote_text(select)})").fetchall()
    return json.loads(tree)
