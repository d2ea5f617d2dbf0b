"""Sorts batches by their key, and joins slices of them."""

from collections.abc import Sequence

import pyarrow as pa

class Keyed:
    """A batch, and the positions of its key's columns, which must hold no NULL."""

    batch: pa.RecordBatch
    rows: int
    def __init__(self, batch: pa.RecordBatch, key: Sequence[int] = ()) -> None: ...
    def key_at(self, row: int) -> tuple[int | bytes, ...]:
        """A row's key, as a tuple that compares with other rows' as the keys do."""

    def size(self, start: int, stop: int) -> int:
        """The bytes in these rows' values and offsets."""

    def reach(self, start: int, size: int) -> int:
        """Where the rows from `start` first amount to `size` bytes, or end. It is past `start`."""

    def sort(self) -> tuple[pa.RecordBatch | None, tuple[int, int] | None]:
        """Sort the batch by its key.

        Returns the sorted batch, or None if it was in order; and the numbers of two rows with the
        same key, or None.
        """

def join(pieces: Sequence[tuple[Keyed, int, int]]) -> pa.RecordBatch:
    """One batch from (batch, start, stop) slices that have the same schema."""
