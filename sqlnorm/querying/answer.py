"""Runs a query, and gives its result."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from sqlnorm.dialects.duckdb import quote_text
from sqlnorm.messages import counted, printable
from sqlnorm.mirror.ranges import RangedParquet
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.querying import frames, results
from sqlnorm.querying.copies import ParquetCopies
from sqlnorm.querying.engine import QueryEngine
from sqlnorm.querying.reprs import REPR_ROWS, html_repr, text_repr
from sqlnorm.querying.statements import Parameters
from sqlnorm.runtime import cache, machine
from sqlnorm.runtime.duckdb import LEAST_MEMORY, connect_to_duckdb, interruptible, limit_resources
from sqlnorm.runtime.interrupts import on_interrupt
from sqlnorm.sinks.single import SingleOutput

if TYPE_CHECKING:
    import pandas
    import polars


@dataclass
class Answer:
    """The result of a query. `rows` is the number of its rows, and `table` holds them."""

    rows: int = 0
    notes: list[str] = field(default_factory=list)
    table: pa.Table | None = None  # None if the rows went to a file.

    def to_arrow(self) -> pa.Table:
        """The rows as an Arrow table. Raises ValueError if `table` is None."""
        if self.table is None:
            raise ValueError("this answer has no table, since its rows went to a file.")
        return self.table

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a pandas frame, in which sums and decimals are numeric columns."""
        return frames.to_pandas(self.to_arrow())

    def to_polars(self) -> "polars.DataFrame":
        """The rows as a Polars frame. Polars must be installed."""
        return frames.to_polars(self.to_arrow())

    def __len__(self) -> int:
        return self.rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict. A repeated column name gets a number."""
        table = self.to_arrow()
        for batch in table.rename_columns(results.distinct_names(table.column_names)).to_batches():
            yield from batch.to_pylist()

    def __repr__(self) -> str:
        if self.table is None:
            return f"<sqlnorm answer of {counted(self.rows, 'row')}, without a table>"
        return text_repr(self.table, self._caption)

    def _repr_html_(self) -> str | None:
        return None if self.table is None else html_repr(self.table, self._caption)

    @property
    def _caption(self) -> str:
        parts = [counted(self.rows, "row")]
        shown = min(REPR_ROWS, self.to_arrow().num_rows)
        if shown < self.rows:
            parts.append(f"the first {shown} are shown")
        return "; ".join([*parts, *(f"note: {printable(note)}" for note in self.notes)])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows, for DuckDB, Polars and other Arrow consumers."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)


def answer_query(
    sql: str,
    reader: SourceReader,
    file: SingleOutput | None,
    preview: int | None,
    params: Parameters | None = None,
) -> Answer:
    """Run SQL on a reader's sources. The rows go to `file`, or without one into the answer."""
    workspace = reader.workspace
    with ExitStack() as cleanup, interruptible():
        cleanup.callback(cache.trim)
        parent = workspace.resources.temp_dir or machine.default_temp_dir()
        temporary = tempfile.TemporaryDirectory(prefix="sqlnorm-", dir=parent)
        scratch = Path(cleanup.enter_context(temporary))
        copies = [
            cleanup.enter_context(closing(ParquetCopies(source, reader, scratch / str(number))))
            for number, source in enumerate(reader.sources)
        ]
        connection = cleanup.enter_context(closing(connect_to_duckdb()))
        limit_resources(connection, max(workspace.memory, LEAST_MEMORY), workspace.workers.threads)
        connection.execute(f"SET temp_directory = {quote_text(str(scratch / 'duckdb'))}")
        remote_files = [file for each in copies for file in each.remote_files]
        cleanup.enter_context(on_interrupt(partial(_cancel, connection, remote_files)))
        engine = QueryEngine(connection, copies, sql)
        relation = engine.run(params)
        answer = Answer(notes=list(engine.notes))
        try:
            with workspace.progress.stage("querying", None, "steps"):
                if file:
                    with file.opened(workspace.workers) as out:
                        answer.rows = results.write(
                            relation, file.type.format, out, engine.fetch_rows
                        )
                elif preview is not None:
                    answer.table, answer.rows = results.preview(
                        relation, preview, engine.fetch_rows
                    )
                else:
                    answer.table = results.to_table(relation)
                    answer.rows = answer.table.num_rows
        except duckdb.Error as error:
            raise engine.query_error(error) from None
        return answer


def _cancel(connection: duckdb.DuckDBPyConnection, files: list[RangedParquet]) -> None:
    """Stop the query, and end the remote reads that it is waiting for.

    By itself, DuckDB notices Ctrl-C only between two tasks, and one task of a join can take hours.
    """
    connection.interrupt()
    for file in files:
        file.cancel()
