"""Hashes rows for fingerprints."""

import pyarrow as pa

def row_hashes(batch: pa.RecordBatch) -> pa.Array:
    """Each row's 64-bit hash."""

def sum_of_rows(batch: pa.RecordBatch) -> int:
    """The sum of the rows' 64-bit hashes, which does not depend on their order."""
