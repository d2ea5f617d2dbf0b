"""One normalized table, for the Python API."""

import weakref
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from sqlnorm.errors import UsageError
from sqlnorm.model.table import Table
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import first_batches, quick_survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import Finding
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source

if TYPE_CHECKING:
    import pandas


class TableReader:
    """A normalized table: portable values, in key order.

    The source is read once, and the rows stay in memory or in a spill file until `close`. So every
    pass gives the same rows.
    """

    def __init__(self, source: Source, planner: Planner, workspace: Workspace) -> None:
        self._source = source
        self._cleanup = ExitStack()
        self._closing = weakref.finalize(self, self._cleanup.close)
        self._reader = SourceReader([source], planner, self._cleanup.enter_context(workspace))
        self._was_started = self._needs_rows = False
        self._known: NormalizedTable = self._peek() if source.can_be_reread else self._table

    def _peek(self) -> NormalizedTable:
        found = quick_survey(self._source, self._reader.planner)
        table = found.only_table()
        key_may_follow = not (table.plan.sort_key or found.complete)
        self._needs_rows = table.plan.depends_on_rows or key_may_follow
        return table

    @property
    def _outline(self) -> NormalizedTable:
        """The table with its final columns. The rows are read only if they decide those."""
        return self._table if self._needs_rows else self._known

    @cached_property
    def _read(self) -> NormalizedTable:
        if self._was_started and not self._source.can_be_reread:
            raise UsageError(f"{self._source.name} cannot be read a second time.")
        self._was_started = True
        read = self._cleanup.enter_context(self._reader.read(self._source))
        self._known = read.only_table()  # A key may have followed the rows.
        self._needs_rows = False
        return self._known

    @property
    def _table(self) -> NormalizedTable:
        self._require_open()
        return self._read

    def _require_open(self) -> None:
        if not self._closing.alive:
            raise UsageError("this table has been closed. Call sqlnorm.read again.")

    @property
    def name(self) -> str:
        return self._known.name

    @property
    def definition(self) -> Table:
        return self._outline.definition

    @property
    def schema(self) -> pa.Schema:
        return self._outline.schema

    @property
    def findings(self) -> list[Finding]:
        """All of them, so this reads the source."""
        return self._table.findings

    def head(self, rows: int = 10) -> pa.Table:
        """The file's first rows, in its own order. The rest is read only if `schema` needs it."""
        self._require_open()
        if self._source.can_be_reread:
            batches = first_batches(
                self._source, self._outline, self._reader.planner, self._reader.workspace
            )
        else:
            batches = self.batches()
        taken, count = [], 0
        with closing(batches):
            while count < rows and (batch := next(batches, None)) is not None:
                taken.append(batch)
                count += batch.num_rows
        return pa.Table.from_batches(taken, self.schema).slice(0, rows)

    def batches(self) -> Generator[pa.RecordBatch, None, None]:
        for batch in self._table.batches():
            yield batch
            self._require_open()

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self._table.schema)

    def to_pandas(self) -> "pandas.DataFrame":
        from sqlnorm.querying.frames import to_pandas

        return to_pandas(self.to_arrow())

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.batches():
            yield from batch.to_pylist()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        # Read now, so that a fault in the source is raised as itself and not inside the consumer.
        reader = pa.RecordBatchReader.from_batches(self._table.schema, self.batches())
        return reader.__arrow_c_stream__(requested_schema)

    def close(self) -> None:
        self._closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        columns = "" if self._needs_rows else f": {', '.join(self.schema.names)}"
        return f"<sqlnorm table {self.name!r} of {self._source.name}{columns}>"
