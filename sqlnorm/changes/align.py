"""Cuts two key-sorted streams of batches at the same keys."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import pyarrow as pa

from sqlnorm.native.order import Keyed


class _Side:
    def __init__(self, batches: Iterator[pa.RecordBatch], key: Sequence[str]) -> None:
        self._batches, self._key = (batch for batch in batches if batch.num_rows), key
        self.rows = self._next()
        self._start = 0

    def _next(self) -> Keyed | None:
        if (batch := next(self._batches, None)) is None:
            return None
        return Keyed(batch, [batch.schema.names.index(name) for name in self._key])

    def take_through(self, cut: tuple[int | bytes, ...]) -> pa.RecordBatch | None:
        if not (rows := self.rows):
            return None
        start, self._start = (
            self._start,
            bisect_right(range(rows.rows), cut, self._start, key=rows.key_at),
        )
        taken = rows.batch[start : self._start]
        if self._start == rows.rows:
            self.rows, self._start = self._next(), 0
        return taken


def aligned(
    left: Iterator[pa.RecordBatch], right: Iterator[pa.RecordBatch], key: Sequence[str]
) -> Iterator[tuple[pa.RecordBatch | None, pa.RecordBatch | None]]:
    """Pairs of batches that cover one range of keys. A side that has ended gives None."""
    first, second = _Side(left, key), _Side(right, key)
    while open_rows := [side.rows for side in (first, second) if side.rows]:
        cut = min(rows.key_at(rows.rows - 1) for rows in open_rows)
        yield first.take_through(cut), second.take_through(cut)
