import weakref
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from sqlnorm.commands.sources import find_sources
from sqlnorm.errors import UsageError
from sqlnorm.findings import Finding
from sqlnorm.model import Table
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job, Normalized
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Location, Options
from sqlnorm.sources.base import Source
from sqlnorm.text import named

if TYPE_CHECKING:
    import pandas


def read(source: Location, table: str | None = None, **options: Any) -> "TableReader":
    """Open one table of a source. Its rows are read when they are first asked for."""
    settings = Options(table=table or (), **options)
    found = find_sources([source], settings)
    if len(found) > 1 and table:
        with Job(settings) as job:
            found = [each for each in found if job.outline(each).tables]
            job.require_all_met()
    if len(found) > 1:
        names = ", ".join(each.name for each in found)
        raise UsageError(f"{source} holds several sources. Name one of them: {names}.")
    return TableReader(found[0], settings)


def _only_table(source: Source, read: Normalized) -> NormalTable:
    if len(read.tables) != 1:
        names = ", ".join(map(named, [*(table.name for table in read.tables), *read.passed_over]))
        raise UsageError(f"choose one table of {source.name} with table=. It has: {names}.")
    return read.tables[0]


class TableReader:
    """A normalized table: portable values, in key order.

    The source is read once, and the rows stay in memory or in a spill file until `close`. So every
    pass gives the same rows.
    """

    def __init__(self, source: Source, options: Options) -> None:
        self._source = source
        self._cleanup = ExitStack()
        self._closing = weakref.finalize(self, self._cleanup.close)
        self._job = self._cleanup.enter_context(Job(options))
        self._was_started = self._needs_rows = False
        self._known: NormalTable = self._peek() if source.can_be_reread else self._table

    def _peek(self) -> NormalTable:
        found = self._job.outline(self._source)
        table = _only_table(self._source, found)
        self._job.require_all_met()
        key_may_follow = not (table.plan.sort_key or found.complete)
        self._needs_rows = table.plan.depends_on_rows or key_may_follow
        return table

    @property
    def _outline(self) -> NormalTable:
        """The table with its final columns. The rows are read only if they decide those."""
        return self._table if self._needs_rows else self._known

    @cached_property
    def _read(self) -> NormalTable:
        if self._was_started and not self._source.can_be_reread:
            raise UsageError(f"{self._source.name} cannot be read a second time.")
        self._was_started = True
        read = self._cleanup.enter_context(self._job.read(self._source, Needs()))
        self._job.require_all_met()
        self._known = _only_table(self._source, read)  # A key may have followed the rows.
        self._needs_rows = False
        return self._known

    @property
    def _table(self) -> NormalTable:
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
            batches = self._job.first_batches(self._source, self._outline)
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
        from sqlnorm.frames import to_pandas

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
