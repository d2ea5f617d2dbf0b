"""Parquet with zstd, in row groups whose statistics let a reader skip by key."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm.errors import QueryError
from sqlnorm.native.digest import sum_of_rows
from sqlnorm.native.order import Keyed
from sqlnorm.runtime import parquet_checksums
from sqlnorm.runtime.files import Output
from sqlnorm.sinks.base import RowWriter

GROUP_BYTES = 16 << 20  # Enough for zstd, and little to read for one key.
_LEAST_REPEATS = 4  # On average. With fewer, a dictionary's indexes cost more than it saves.


class _File:
    """The little of a file that Arrow asks for."""

    closed = False

    def __init__(self, out: Output) -> None:
        self.write = out.write


def _arrow_writer(
    out: Output, schema: pa.Schema, sample: pa.RecordBatch | None, key: Sequence[str] = ()
) -> pq.ParquetWriter:
    """Arrow's writer for rows like `sample`, limited to what every reader gets right.

    That is the first version of data pages, and either the plain or the dictionary encoding for
    each column. `key` is what the rows are sorted by.
    """
    # zstd does better on sorted ids than a dictionary does.
    sorted_ids = {name for name in key if pa.types.is_integer(schema.field(name).type)}
    others = [name for name in schema.names if name not in sorted_ids]
    repeating = [name for name in others if sample is not None and _repeats(sample[name])]
    return pq.ParquetWriter(
        pa.PythonFile(_File(out), "w"),
        schema,
        compression="zstd",
        data_page_version="1.0",
        use_dictionary=repeating,
        # At this limit Arrow would go on in plain pages, whose text fastparquet reads as NULL.
        dictionary_pagesize_limit=(1 << 31) - 1,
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


class ParquetWriter(RowWriter):
    """Writes rows in groups of a bounded size, with checksums over the whole file."""

    keeps_types = True

    def begin(self) -> None:
        self._file = parquet_checksums.ChecksumWriter(self.out.write)
        self._writer: pq.ParquetWriter | None = None  # The first group decides its encodings.
        self._group: list[pa.RecordBatch] = []
        self._room = GROUP_BYTES

    def _open(self, sample: pa.RecordBatch | None) -> pq.ParquetWriter:
        if not self._writer:
            self._writer = _arrow_writer(self._file, self.schema, sample, self.sorted_by)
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
            if self._room <= 0:
                self._write_group()

    def _write_group(self) -> None:
        # Joined, because Arrow would end pages where the pieces end.
        group = pa.concat_batches(self._group)
        writer = self._open(group)
        self._file.begin_row_group()
        writer.write_batch(group, row_group_size=group.num_rows)
        self._file.end_row_group()
        self._group, self._room = [], GROUP_BYTES

    def finish(self, metadata: Mapping[bytes, str]) -> None:
        if self._group:
            self._write_group()
        writer = self._open(sample=None)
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
            writer = _arrow_writer(out, schema, first[0] if first else None)
        except pa.ArrowNotImplementedError as error:
            raise QueryError(
                f"Parquet cannot hold a column of the result ({error}). Cast it to VARCHAR."
            ) from None
        with writer:
            for batch in chain(first, batches):
                writer.write_batch(batch)
