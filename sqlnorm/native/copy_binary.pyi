"""Encodes rows for Postgres's binary COPY."""

import pyarrow as pa

def encode(batch: pa.RecordBatch) -> pa.Buffer:
    """A batch's rows in the binary format of COPY. The batch must have the portable types."""
