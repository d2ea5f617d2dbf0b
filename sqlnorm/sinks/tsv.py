r"""TSV as Postgres's COPY reads it: no quotes, NULL is \N, and a backslash starts an escape."""

import pyarrow as pa

from sqlnorm.dialects.common import separators
from sqlnorm.native.encode import RowEncoder
from sqlnorm.sinks.csv import CsvWriter

_TSV = RowEncoder(
    null=rb"\N",
    escapes={b"\\": rb"\\", b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r"},
    hex_prefix=rb"\\x",
)


class TsvWriter(CsvWriter):
    """Writes a header line with the column names, and then a line for each row."""

    def encode(self, batch: pa.RecordBatch) -> pa.Buffer:
        return _TSV.encode(batch, separators(batch.num_columns, b"\t"), b"\n")
