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
from sqlnorm.sinks.base import RowWriter

GROUP_BYTES = 16 << 20  # Enough for zstd, and little to read for one key.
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
    out: Output, schema: pa.Schema, layout: _Layout, key: Sequence[str] = ()
) -> pq.ParquetWriter:
    """Arrow's writer, limited to what every reader gets right.

    That is the first version of data pages, and either the plain or the dictionary encoding for
    each column. `key` is what the rows are sorted by.
    """
    with_statistics = [name for name in schema.names if name not in layout.long_text]
    return pq.ParquetWriter(
        pa.PythonFile(_File(out), "w"),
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
        self._writer: pq.ParquetWriter | None = None
        self._group: list[pa.RecordBatch] = []
        self._room = GROUP_BYTES

    def _open(self, layout: _Layout) -> pq.ParquetWriter:
        if not self._writer:
            self._writer = _arrow_writer(self._file, self.schema, layout, self.sorted_by)
        return self._writer

    def encode(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch  # Arrow encodes a whole row group at a time.

    def measure(self, batch: pa.RecordBatch) -> int:
        return Keyed(batch).size(0, batch.num_rows)

    def checksum(self, batch: pa.RecordBatch, earlier: int) -> int:
        return (earlier + sum_of_rows(batch)) % (1 << 64)

    def write(self, batch: pa.RecordBatch) -> None:
        rows, start = Keyed(batch), 0
        while start < rows.rows:
            stop = rows.reach(start, self._room)
            self._group.append(batch.slice(start, stop - start))
            self._room -= rows.size(start, stop)
            start = stop
            if self._room <= 0 and not self._layout:
                self._room += self._choose_layout().group_bytes - GROUP_BYTES
            if self._room <= 0:
                self._write_group()

    def _choose_layout(self) -> _Layout:
        self._group = [pa.concat_batches(self._group)]
        self._layout = _Layout.of(self._group[0], self.sorted_by, self.history_column)
        return self._layout

    def _write_group(self) -> None:
        layout = self._layout or self._choose_layout()
        # Joined, because Arrow would end pages where the pieces end.
        group = pa.concat_batches(self._group)
        self._group, self._room = [], layout.group_bytes
        writer = self._open(layout)
        self._file.begin_row_group()
        writer.write_batch(group, row_group_size=group.num_rows)
        self._file.end_row_group()

    def finish(self, metadata: Mapping[bytes, str]) -> None:
        if self._group:
            self._write_group()
        writer = self._open(_Layout())
        # The checksums come first, so that damage which shortens the list cannot hide only them.
        checksums = {parquet_checksums.KEY: self._file.begin_footer().decode()}
        writer.add_key_value_metadata({**checksums, **metadata})
        writer.close()
        self._file.end_footer()

    @classmethod
    def write_all(cls, out: Output, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """Write plain Parquet, since a query may give types that no table of ours has."""
        batches = iter(batches)
        first = list(islice(batches, 1))
        try:
            writer = _arrow_writer(out, schema, _Layout.of(first[0]) if first else _Layout())
        except pa.ArrowNotImplementedError as error:
            raise QueryError(
                f"Parquet cannot hold a column of the result ({error}). Cast it to VARCHAR."
            ) from None
        with writer:
            for batch in chain(first, batches):
                writer.write_batch(batch)
