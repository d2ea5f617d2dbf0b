"""Finds the rows in which two key-sorted batches differ."""

from collections.abc import Sequence

import pyarrow as pa

def differences(
    old_batch: pa.RecordBatch,
    new_batch: pa.RecordBatch,
    key: Sequence[str],
    compared: Sequence[str],
) -> tuple[pa.Array, pa.Array, list[int]]:
    """Compare two batches on the `compared` columns, matching their rows by `key`.

    Returns, in key order, the number of each differing row in the old batch and in the new one
    (-1 where it has none), and then the number of changes in each compared column.
    """
