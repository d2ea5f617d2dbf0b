"""Cuts two key-sorted streams of batches at the same keys."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import pyarrow as pa

from sqlnorm.native.order import Keyed

Pair = tuple[pa.RecordBatch | None, pa.RecordBatch | None]


def keyed_by(batch: pa.RecordBatch, key: Sequence[str]) -> Keyed:
    """A batch whose rows can be compared and sorted by these columns."""
    return Keyed(batch, [batch.schema.names.index(name) for name in key])


def both_sides(pair: Pair) -> tuple[pa.RecordBatch, pa.RecordBatch]:
    """A pair of batches with one schema, in which a side that has ended is an empty batch."""
    left, right = pair
    no_rows = next(batch for batch in pair if batch is not None)[:0]
    return (no_rows if left is None else left), (no_rows if right is None else right)


class _Stream:
    """A position in a stream of key-sorted batches."""

    def __init__(self, batches: Iterator[pa.RecordBatch], key: Sequence[str]) -> None:
        self._batches = (batch for batch in batches if batch.num_rows)
        self._key = key
        self.current = self._next_batch()  # None once the stream has ended.
        self._start = 0  # The first row of `current` that has not been taken.

    def _next_batch(self) -> Keyed | None:
        batch = next(self._batches, None)
        return None if batch is None else keyed_by(batch, self._key)

    def take_through(self, last_key: tuple[int | bytes, ...]) -> pa.RecordBatch | None:
        """Take the current batch's rows up to and including a key."""
        current = self.current
        if current is None:
            return None
        stop = bisect_right(range(current.rows), last_key, lo=self._start, key=current.key_at)
        taken = current.batch[self._start : stop]
        self._start = stop
        if stop == current.rows:
            self.current = self._next_batch()
            self._start = 0
        return taken


def aligned(
    left: Iterator[pa.RecordBatch], right: Iterator[pa.RecordBatch], key: Sequence[str]
) -> Iterator[Pair]:
    """Pairs of batches that cover the same range of keys. A stream that has ended gives None."""
    first, second = _Stream(left, key), _Stream(right, key)
    while current := [stream.current for stream in (first, second) if stream.current]:
        last_key = min(keyed.key_at(keyed.rows - 1) for keyed in current)
        yield first.take_through(last_key), second.take_through(last_key)
