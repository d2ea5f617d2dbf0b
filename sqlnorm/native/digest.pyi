"""Hashes rows for fingerprints."""

import pyarrow as pa

def sum_of_rows(batch: pa.RecordBatch) -> int:
    """The sum of the rows' 64-bit hashes, which does not depend on their order."""
