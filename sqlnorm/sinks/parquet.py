"""Parquet with zstd, in row groups whose statistics let a reader skip by key."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm.native.order import Keyed
from sqlnorm.normalize.table import Chunk
from sqlnorm.portable import METADATA_KEY
from sqlnorm.sinks.base import Sink, Writer

_GROUP_BYTES = 16 << 20  # Enough for zstd, and little to read for one key.


class _File:
    """The little of a file that Arrow asks for."""

    closed = False

    def __init__(self, out: Writer) -> None:
        self.write = out.write


def as_arrow_file(out: Writer) -> pa.NativeFile:
    return pa.PythonFile(_File(out), "w")


class ParquetWriter:
    def __init__(self, out: Writer, schema: pa.Schema, key: Sequence[str] = ()) -> None:
        """`key` is what the rows are sorted by."""
        # Sorted ids differ little from row to row. Other columns tend to repeat their values.
        delta = [name for name in key if pa.types.is_integer(schema.field(name).type)]
        order = [pq.SortingColumn(schema.names.index(name)) for name in key]
        self._writer = pq.ParquetWriter(
            as_arrow_file(out),
            schema,
            compression="zstd",
            use_dictionary=[name for name in schema.names if name not in delta],
            column_encoding=dict.fromkeys(delta, "DELTA_BINARY_PACKED"),
            sorting_columns=order or None,
            write_page_checksum=True,
        )
        self._group: list[pa.RecordBatch] = []
        self._room = _GROUP_BYTES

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
        self._writer.write_batch(group, row_group_size=group.num_rows)
        self._group, self._room = [], _GROUP_BYTES

    def finish(self, metadata: dict[bytes, str]) -> None:
        if self._group:
            self._write_group()
        self._writer.add_key_value_metadata(metadata)
        self._writer.close()


class ParquetSink(Sink):
    def begin(self) -> None:
        key = self.table.definition.key if self.table.is_sorted else ()
        self._writer = ParquetWriter(self.out, self.table.schema, key)

    def encode(self, chunk: Chunk) -> pa.RecordBatch:
        return chunk.portable

    def write(self, encoded: pa.RecordBatch) -> None:
        self._writer.write(encoded)

    def finish(self) -> None:
        self._writer.finish({METADATA_KEY: self.table.description.to_json()})
