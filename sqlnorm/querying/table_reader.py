"""One normalized table, for the Python API."""

import weakref
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from sqlnorm.errors import SqlnormError, UsageError
from sqlnorm.model.table import Table
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import first_batches, quick_survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.querying import frames
from sqlnorm.querying.newer_files import require_same_rows_in_newer_files
from sqlnorm.querying.reprs import REPR_ROWS, html_repr, text_repr
from sqlnorm.reports import Finding
from sqlnorm.sources.base import Source

if TYPE_CHECKING:
    import pandas
    import polars


class TableReader:
    """A normalized table: portable values, in key order.

    The source is read once, and the rows stay in memory or in a spill file until `close`. So every
    pass gives the same rows.
    """

    def __init__(
        self,
        source: Source,
        reader: SourceReader,
        *,
        folder_notes: Sequence[str],
        options: Collection[str],
    ) -> None:
        """Use `sqlnorm.read`. `options` are its keywords, the only ones that errors may suggest."""
        self._source = source
        self._folder_notes = folder_notes
        self._options = options
        self._cleanup = ExitStack()
        self._finalizer = weakref.finalize(self, self._cleanup.close)
        self._cleanup.enter_context(reader.workspace)
        self._reader = reader
        self._read_was_started = False
        self._source_notes: list[str] = []
        self._with_rows: NormalizedTable | None = None
        self._without_rows: NormalizedTable | None = None  # Only if the rows cannot change it.
        self._name = self._survey() if source.can_be_reread else self._read_rows().name
        if source.newer_files_skipped:
            require_same_rows_in_newer_files(self._read_rows(), source, self._reader)

    @property
    def name(self) -> str:
        """The table's name."""
        return self._name

    @property
    def definition(self) -> Table:
        """The columns, key and indexes. The rows are read first if they can change those."""
        return self._final_table().definition

    @property
    def schema(self) -> pa.Schema:
        """The Arrow schema of the rows. They are read first if they can change it."""
        return self._final_table().schema

    @property
    def findings(self) -> list[Finding]:
        """What `check` finds in the table. This reads the rows."""
        return self._read_rows().findings

    @property
    def notes(self) -> list[str]:
        """The notes that `check` gives on the folder, the source and the table.

        They name the files that were not read, for example. This reads the rows.
        """
        table_notes = self._read_rows().report(portable=True).notes
        return list(dict.fromkeys([*self._folder_notes, *self._source_notes, *table_notes]))

    def head(self, rows: int = 10) -> pa.Table:
        """The file's first rows, in its own order. The rest is read only if `schema` needs it."""
        self._require_open()
        if self._source.can_be_reread:
            batches = first_batches(
                self._source, self._final_table(), self._reader.planner, self._reader.workspace
            )
        else:
            batches = self.batches()
        taken = []
        count = 0
        with self._own_advice_only(), closing(batches):
            while count < rows:
                batch = next(batches, None)
                if batch is None:
                    break
                taken.append(batch)
                count += batch.num_rows
        return pa.Table.from_batches(taken, self.schema).slice(0, rows)

    def batches(self) -> Generator[pa.RecordBatch, None, None]:
        """All rows, as Arrow record batches."""
        with self._own_advice_only():
            for batch in self._read_rows().batches():
                yield batch
                self._require_open()

    def to_arrow(self) -> pa.Table:
        """All rows, as one Arrow table."""
        return pa.Table.from_batches(self.batches(), self._read_rows().schema)

    def to_pandas(self) -> "pandas.DataFrame":
        """All rows as a pandas frame, in which decimals are numeric columns."""
        return frames.to_pandas(self.to_arrow())

    def to_polars(self) -> "polars.DataFrame":
        """The rows as a Polars frame. Polars must be installed."""
        return frames.to_polars(self.to_arrow())

    def close(self) -> None:
        """Free the rows' memory and their spill file."""
        self._finalizer()

    def __len__(self) -> int:
        """The number of rows. This reads them."""
        return self._read_rows().rows

    def __bool__(self) -> bool:
        """True, since otherwise Python would read all rows to find the length."""
        return True

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict."""
        for batch in self.batches():
            yield from batch.to_pylist()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows, for DuckDB, Polars and other Arrow consumers."""
        # Read now, so that a fault in the source is raised as itself and not inside the consumer.
        reader = pa.RecordBatchReader.from_batches(self._read_rows().schema, self.batches())
        return reader.__arrow_c_stream__(requested_schema)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        text = self._caption
        if (first_rows := self._rows_at_hand()) is not None:
            return text_repr(first_rows, f"the first rows of {text}")
        if known := self._with_rows or self._without_rows:
            text += f": {', '.join(known.schema.names)}"
        return f"<{text}>"

    def _repr_html_(self) -> str | None:
        if (first_rows := self._rows_at_hand()) is None:
            return None
        return html_repr(first_rows, f"the first rows of {self._caption}")

    @property
    def _caption(self) -> str:
        return f"sqlnorm table {self.name!r} of {self._source.name}"

    def _rows_at_hand(self) -> pa.Table | None:
        """The first rows, unless getting them fails or could take a pass over the source."""
        table = self._with_rows or self._without_rows
        if table and not table.is_filtered:
            with suppress(SqlnormError):
                return self.head(REPR_ROWS)
        return None

    def _survey(self) -> str:
        """Find the table without reading its rows, and return its name."""
        found = quick_survey(self._source, self._reader.planner)
        table = found.only_table()
        key_may_follow_rows = not table.plan.sort_key and not found.complete
        if not table.plan.depends_on_rows and not key_may_follow_rows:
            self._without_rows = table
        return table.name

    def _final_table(self) -> NormalizedTable:
        """The table with its final definition. The rows are read only if they can change that."""
        return self._with_rows or self._without_rows or self._read_rows()

    def _read_rows(self) -> NormalizedTable:
        """The table with its rows. The first call reads the source."""
        self._require_open()
        if self._with_rows:
            return self._with_rows
        if self._read_was_started and not self._source.can_be_reread:
            raise UsageError(f"{self._source.name} cannot be read a second time.")
        self._read_was_started = True
        with self._own_advice_only():
            read = self._cleanup.enter_context(self._reader.read(self._source))
            self._with_rows = read.only_table()
        self._name = self._with_rows.name
        self._source_notes = read.notes
        return self._with_rows

    def _require_open(self) -> None:
        if not self._finalizer.alive:
            raise UsageError("this table has been closed. Call sqlnorm.read again.")

    @contextmanager
    def _own_advice_only(self) -> Iterator[None]:
        """Keep errors from suggesting options that `sqlnorm.read` does not take."""
        try:
            yield
        except SqlnormError as error:
            error.keep_advice_on(self._options)
            raise
