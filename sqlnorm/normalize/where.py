"""--where: a condition in DuckDB's SQL, on portable values."""

import duckdb
import pyarrow as pa

from sqlnorm import duck
from sqlnorm.errors import UsageError
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.options import Options

_ROW = "sqlnorm row"


class Condition:
    def __init__(self, sql: str) -> None:
        self._sql = sql
        # Each worker evaluates its own batch, so DuckDB needs no threads.
        self._connection = duck.connect(Options(threads=1))
        try:
            duckdb.SQLExpression(sql)
        except duckdb.Error as error:
            raise UsageError(f"--where: {error}") from None
        tree = list(duck.nodes(duck.parse(self._connection, f"SELECT {sql}\n")))
        self._names = {part.lower() for node in tree for part in node.get("column_names", [])}
        self._uses_all = any(node.get("class") == "STAR" for node in tree)
        self.misfit: UsageError | None = None

    def _columns(self, plan: Plan) -> list[str]:
        names = plan.whole.column_names
        return names if self._uses_all else [name for name in names if name.lower() in self._names]

    def fits(self, plan: Plan) -> bool:
        """False for a table that has none of its columns. Having only some is an error."""
        fields = [(name, plan.portable_type(plan.whole[name])) for name in self._columns(plan)]
        try:
            self._select(plan, {name: pa.nulls(0, kind) for name, kind in fields}, 0)
        except UsageError as error:
            if fields or not self._names:
                raise
            self.misfit = error
            return False
        return True

    def rows_kept(self, plan: Plan, exact: pa.RecordBatch) -> pa.Array:
        converter, arrays = Converter(plan), {}
        for name in self._columns(plan):
            wanted = plan.portable_type(plan.whole[name])
            if column := plan.dump.find(name):
                arrays[name] = converter.column(column, exact[name]).cast(wanted)
            else:
                arrays[name] = pa.nulls(exact.num_rows, wanted)
        return self._select(plan, arrays, exact.num_rows)

    def _select(self, plan: Plan, arrays: dict[str, pa.Array], rows: int) -> pa.Array:
        batch = duck.digestible(pa.record_batch(arrays | {_ROW: pa.arange(0, rows)}))
        try:
            with self._connection.cursor() as cursor:
                table = cursor.from_arrow(batch).set_alias(plan.table.name)
                kept = table.filter(duckdb.SQLExpression(self._sql)).project(duck.quote_name(_ROW))
                return kept.to_arrow_table()[0].combine_chunks().sort()
        except duckdb.Error as error:
            columns = ", ".join(plan.whole.column_names)
            problem = str(error).partition("\n\nLINE ")[0]  # That would quote our own SQL.
            raise UsageError(f"--where: {problem}\n{plan.table.name} has: {columns}") from None
