"""Parquet with zstd, in row groups whose statistics let a reader skip by key."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sqlnorm.errors import QueryError
from sqlnorm.native.digest import sum_of_rows
from sqlnorm.native.order import Keyed
from sqlnorm.runtime import parquet_checksums
from sqlnorm.runtime.decompression import zstd
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.parquet_joining import ParquetJoiner
from sqlnorm.runtime.workers import OrderedQueue
from sqlnorm.sinks.base import RowWriter

GROUP_BYTES = 16 << 20  # Enough for zstd, and little to read for one key.
GROUP_ROWS = 1 << 18  # Narrow rows end a group sooner, since a remote query fetches whole groups.
_SHARE_OF_GROUPS = 32  # Of the memory. A group that is being compressed exists about four times.
_LEAST_REPEATS = 4  # On average. With fewer, a dictionary's indexes cost more than it saves.
_LONG_TEXT_BYTES = 128  # On average. Nobody looks up such values by their range.

# A page's history is long texts that each nearly repeat the one before. Every row group and every
# data page starts with a whole text, so they are larger, and zstd must search far back for the
# rest. That takes a high level, which is quick on such text and slow on any other.
_HISTORY_GROUP_BYTES = 32 << 20
_HISTORY_LEVEL = 9
_HISTORY_RATIO = 8  # The least by which it shrinks in the trial. Prose shrinks by about 3.
_TRIAL_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: -1,
    zstd.CompressionParameter.window_log: 22,  # That of the history's level.
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}


class _File:
    """The little of a file that Arrow asks for."""

    closed = False

    def __init__(self, out: Output) -> None:
        self.write = out.write


@dataclass(frozen=True)
class _Layout:
    """How a file stores its columns. Arrow needs to know that before the first row group."""

    repeating: Sequence[str] = ()  # These columns get a dictionary.
    long_text: Sequence[str] = ()  # These get no statistics.
    is_history: bool = False

    @classmethod
    def of(
        cls, sample: pa.RecordBatch, key: Sequence[str] = (), history_column: str | None = None
    ) -> "_Layout":
        """The layout for rows like `sample`, which are sorted by `key`.

        `history_column` is known from all rows to be history, which the sample may not show.
        """
        names = sample.schema.names
        long_text = [name for name in names if _is_long_text(sample[name])]
        if history_column:
            history = [history_column]
            long_text.append(history_column)
        else:
            history = [name for name in long_text if _is_history(sample[name])]
        # zstd does better on sorted ids than a dictionary does.
        sorted_ids = [name for name in key if pa.types.is_integer(sample[name].type)]
        others = [name for name in names if name not in (*sorted_ids, *history)]
        repeating = [name for name in others if _repeats(sample[name])]
        return cls(repeating, long_text, is_history=bool(history))

    @property
    def group_bytes(self) -> int:
        return _HISTORY_GROUP_BYTES if self.is_history else GROUP_BYTES


def _arrow_writer(
    out: pa.NativeFile, schema: pa.Schema, layout: _Layout, key: Sequence[str] = ()
) -> pq.ParquetWriter:
    """Arrow's writer, limited to what every reader gets right.

    That is the first version of data pages, and either the plain or the dictionary encoding for
    each column. `key` is what the rows are sorted by.
    """
    with_statistics = [name for name in schema.names if name not in layout.long_text]
    return pq.ParquetWriter(
        out,
        schema,
        compression="zstd",
        compression_level=_HISTORY_LEVEL if layout.is_history else None,
        data_page_version="1.0",
        data_page_size=_HISTORY_GROUP_BYTES if layout.is_history else None,
        use_dictionary=list(layout.repeating),
        # At this limit Arrow would go on in plain pages, whose text fastparquet reads as NULL.
        dictionary_pagesize_limit=(1 << 31) - 1,
        write_statistics=with_statistics if layout.long_text else True,
        sorting_columns=[pq.SortingColumn(schema.names.index(name)) for name in key] or None,
        write_page_checksum=True,
        write_page_index=False,  # It would lie between the row groups and the footer.
    )


def _repeats(values: pa.Array) -> bool:
    """Whether values repeat enough for a dictionary to pay."""
    try:
        return len(values.unique()) * _LEAST_REPEATS <= len(values)
    except pa.ArrowNotImplementedError:  # A query may give lists or structs.
        return False


def _is_long_text(values: pa.Array) -> bool:
    if values.type not in (pa.string(), pa.binary()):
        return False
    return (pc.mean(pc.binary_length(values)).as_py() or 0) >= _LONG_TEXT_BYTES


def _is_history(texts: pa.Array) -> bool:
    """Whether long texts repeat each other so much that the layout for history pays."""
    joined = pa.concat_arrays([texts.drop_null()]).buffers()[2]  # A slice's buffer has other rows.
    return len(zstd.compress(joined, options=_TRIAL_OPTIONS)) * _HISTORY_RATIO <= len(joined)


class ParquetWriter(RowWriter):
    """Writes rows in groups of a bounded size, with checksums over the whole file."""

    keeps_types = True

    def begin(self) -> None:
        self._file = parquet_checksums.ChecksumWriter(self.out.write)
        self._layout: _Layout | None = None
        self._file.write(parquet_checksums.MAGIC)
        self._joiner = ParquetJoiner()
        self._compressing: OrderedQueue[pa.Buffer] | None = None
        if self.workers:
            budget = self.workers.memory // _SHARE_OF_GROUPS
            self._compressing = OrderedQueue(self.workers, budget)
        self._group: list[pa.RecordBatch] = []
        self._room = GROUP_BYTES
        self._rows_left = GROUP_ROWS

    def encode(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch  # Arrow encodes a whole row group at a time.

    def measure(self, batch: pa.RecordBatch) -> int:
        return Keyed(batch).size(0, batch.num_rows)

    def checksum(self, batch: pa.RecordBatch, earlier: int) -> int:
        return (earlier + sum_of_rows(batch)) % (1 << 64)

    def write(self, batch: pa.RecordBatch) -> None:
        rows, start = Keyed(batch), 0
        while start < rows.rows:
            stop = min(rows.reach(start, self._room), start + self._rows_left)
            self._group.append(batch.slice(start, stop - start))
            self._room -= rows.size(start, stop)
            self._rows_left -= stop - start
            start = stop
            if self._room <= 0 and not self._layout:
                self._room += self._choose_layout().group_bytes - GROUP_BYTES
            if self._room <= 0 or not self._rows_left:
                self._write_group()

    def _choose_layout(self) -> _Layout:
        self._group = [pa.concat_batches(self._group)]
        self._layout = _Layout.of(self._group[0], self.sorted_by, self.history_column)
        return self._layout

    def _write_group(self) -> None:
        layout = self._layout or self._choose_layout()
        batches, size = self._group, layout.group_bytes - self._room
        self._group, self._room, self._rows_left = [], layout.group_bytes, GROUP_ROWS
        if self.workers and self._compressing:
            task = self.workers.pool.submit(self._as_file, layout, batches)
            self._append(self._compressing.add(task, size))
        else:
            self._append([self._as_file(layout, batches)])

    def _as_file(
        self,
        layout: _Layout,
        batches: Sequence[pa.RecordBatch],
        metadata: Mapping[bytes, str] | None = None,
    ) -> pa.Buffer:
        """A whole file that has these rows as its one row group. This runs on any thread."""
        stream = pa.BufferOutputStream()
        with _arrow_writer(stream, self.schema, layout, self.sorted_by) as writer:
            if batches:
                group = pa.concat_batches(batches)  # Or Arrow would end pages where they end.
                writer.write_batch(group, row_group_size=group.num_rows)
            if metadata:
                writer.add_key_value_metadata(metadata)
        return stream.getvalue()

    def _append(self, files: Iterable[pa.Buffer]) -> None:
        for file in files:
            self._file.begin_row_group()
            self._file.write(self._joiner.add(file))
            self._file.end_row_group()

    def finish(self, metadata: Mapping[bytes, str]) -> None:
        if self._group:
            self._write_group()
        if self._compressing:
            self._append(self._compressing.drain())
        # The checksums come first, so that damage which shortens the list cannot hide only them.
        checksums = {parquet_checksums.KEY: self._file.begin_footer().decode()}
        empty_file = self._as_file(self._layout or _Layout(), [], {**checksums, **metadata})
        self._file.write(self._joiner.ending(empty_file))
        self._file.end_footer()

    @classmethod
    def write_all(cls, out: Output, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """Write plain Parquet, since a query may give types that no normalized table has."""
        batches = iter(batches)
        first = list(islice(batches, 1))
        try:
            writer = _arrow_writer(
                pa.PythonFile(_File(out), "w"), schema, _Layout.of(first[0]) if first else _Layout()
            )
        except pa.ArrowNotImplementedError as error:
            raise QueryError(
                f"Parquet cannot hold a column of the result ({error}). Cast it to VARCHAR."
            ) from None
        with writer:
            for batch in chain(first, batches):
                writer.write_batch(batch)
