"""Parquet with zstd, in row groups whose statistics let a reader skip by key."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm import parquet_checksums
from sqlnorm.native.digest import sum_of_rows
from sqlnorm.native.order import Keyed
from sqlnorm.normalize.table import Chunk
from sqlnorm.portable import METADATA_KEY
from sqlnorm.sinks.base import Sink, Writer
from sqlnorm.sources.parquet_header import ParquetHeader

_GROUP_BYTES = 16 << 20  # Enough for zstd, and little to read for one key.


class _File:
    """The little of a file that Arrow asks for."""

    closed = False

    def __init__(self, out: Writer) -> None:
        self.write = out.write


def as_arrow_file(out: Writer) -> pa.NativeFile:
    """A writer as a file that Arrow can write to."""
    return pa.PythonFile(_File(out), "w")


class ParquetWriter:
    """Writes rows in groups of a bounded size, with checksums over the whole file.

    It uses only the plain and dictionary encodings. Some readers refuse or misread the others.
    """

    def __init__(self, out: Writer, schema: pa.Schema, key: Sequence[str] = ()) -> None:
        """`key` is what the rows are sorted by."""
        # Other columns tend to repeat their values, but zstd does better on plain sorted ids.
        plain = [name for name in key if pa.types.is_integer(schema.field(name).type)]
        order = [pq.SortingColumn(schema.names.index(name)) for name in key]
        self._file = parquet_checksums.ChecksumWriter(out.write)
        self._writer = pq.ParquetWriter(
            pa.PythonFile(self._file, "w"),
            schema,
            compression="zstd",
            use_dictionary=[name for name in schema.names if name not in plain],
            sorting_columns=order or None,
            write_page_checksum=True,
            write_page_index=False,  # It would lie between the row groups and the footer.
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
        self._file.begin_row_group()
        self._writer.write_batch(group, row_group_size=group.num_rows)
        self._file.end_row_group()
        self._group, self._room = [], _GROUP_BYTES

    def finish(self, metadata: dict[bytes, str]) -> None:
        if self._group:
            self._write_group()
        # The checksums come first, so that damage which shortens the list cannot hide only them.
        checksums = {parquet_checksums.KEY: self._file.begin_footer().decode()}
        self._writer.add_key_value_metadata(checksums | metadata)
        self._writer.close()
        self._file.end_footer()


class ParquetSink(Sink):
    """A table as a Parquet file that can be read back as a source."""

    def begin(self) -> None:
        key = self.table.definition.key if self.table.is_sorted else ()
        self._writer = ParquetWriter(self.out, self.table.schema, key)

    def encode(self, chunk: Chunk) -> pa.RecordBatch:
        return chunk.portable

    def write(self, encoded: pa.RecordBatch) -> None:
        self._writer.write(encoded)

    def measure(self, encoded: pa.RecordBatch) -> int:
        return Keyed(encoded).size(0, encoded.num_rows)

    def checksum(self, encoded: pa.RecordBatch, earlier: int) -> int:
        return (earlier + sum_of_rows(encoded)) % (1 << 64)

    def finish(self) -> None:
        table = self.table
        header = ParquetHeader(table.description, table.run, table.is_complete, self.part)
        self._writer.finish({METADATA_KEY: header.to_json()})
