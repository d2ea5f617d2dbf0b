"""CSV as Postgres reads it: NULL is a bare empty field, and the empty string is ""."""

import pyarrow as pa

from sqlnorm.native.encode import Dialect
from sqlnorm.normalize.table import Chunk
from sqlnorm.sinks.base import Sink, separated

_CSV = Dialect(
    null=b"",
    escapes={b'"': b'""', b",": b",", b"\n": b"\n", b"\r": b"\r"},
    hex_prefix=rb"\x",
    quote=b'"',
)


def csv_rows(batch: pa.RecordBatch) -> pa.Buffer:
    return _CSV.encode(batch, separated(batch.num_columns, b","), b"\n")


def csv_header(names: list[str]) -> pa.Buffer:
    return csv_rows(pa.record_batch([pa.array([name]) for name in names], names))


class CsvSink(Sink):
    def begin(self) -> None:
        self.out.write(csv_header(self.table.schema.names))

    def encode(self, chunk: Chunk) -> pa.Buffer:
        return csv_rows(chunk.printable)
