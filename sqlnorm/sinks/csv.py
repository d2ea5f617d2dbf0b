"""CSV as Postgres reads it: NULL is a bare empty field, and the empty string is ""."""

import pyarrow as pa

from sqlnorm.dialects.common import separators
from sqlnorm.native.encode import RowEncoder
from sqlnorm.sinks.base import RowWriter

_CSV = RowEncoder(
    null=b"",
    # Only a quote is changed. The others are listed because they make a value need quotes.
    escapes={b'"': b'""', b",": b",", b"\n": b"\n", b"\r": b"\r"},
    hex_prefix=rb"\x",
    quote=b'"',
)


def csv_rows(batch: pa.RecordBatch) -> pa.Buffer:
    """Portable rows as lines of CSV."""
    return _CSV.encode(batch, separators(batch.num_columns, b","), b"\n")


class CsvWriter(RowWriter):
    """Writes a header line with the column names, and then the rows."""

    header_lines = 1

    def begin(self) -> None:
        names = self.schema.names
        self.out.write(self.encode(pa.record_batch([pa.array([name]) for name in names], names)))

    def encode(self, batch: pa.RecordBatch) -> pa.Buffer:
        return csv_rows(batch)
