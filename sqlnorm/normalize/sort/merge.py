"""Merges sorted runs by cutting them all at the same keys.

The pieces between two cuts belong together and to nothing else, so each such range can be sorted
alone, on any thread, and mostly in cache.

    run 1   a c f | h k | p
    run 2   b d   | g   | m n q
    ranges  abcdf | ghk | mnpq
"""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from sqlnorm.native.order import Keyed

Key = tuple[int | bytes, ...]
Piece = tuple[Keyed, int, int]  # With its start and its stop.
Range = list[Piece]


class _Cursor:
    """A run, with a fence some way ahead of the rows that it has given out."""

    def __init__(self, blocks: Iterator[Keyed]) -> None:
        self._blocks = blocks
        self._open: list[Keyed] = []  # From the next row's block to the fence's.
        self._start = 0
        self._fence = 0
        self._next_key: Key | None = None

    def advance(self, step: int) -> tuple[Key, int] | None:
        """Move the fence about `step` bytes. Return the last key before it, and the bytes."""
        if not self._open or self._fence == self._open[-1].rows:
            if (block := next(self._blocks, None)) is None:
                return None
            if not self._open:
                self._next_key = block.key_at(0)
            self._open.append(block)
            self._fence = 0
        block, start = self._open[-1], self._fence
        self._fence = block.reach(start, step)
        return block.key_at(self._fence - 1), block.size(start, self._fence)

    def take_through(self, cut: Key) -> Iterator[Piece]:
        while self._next_key is not None and self._next_key <= cut:
            block = self._open[0]
            end = self._fence if len(self._open) == 1 else block.rows
            stop = bisect_right(range(end), cut, self._start, key=block.key_at)
            yield block, self._start, stop
            self._start = stop
            if stop == block.rows:
                self._open.pop(0)
                self._start = 0
            self._next_key = self._open[0].key_at(self._start) if self._open else None


def ranges(runs: Sequence[Iterator[Keyed]], size: int) -> Iterator[Range]:
    """Ranges of about `size` bytes, in key order. Rows with one key are always in one range."""
    cursors = [_Cursor(run) for run in runs]
    step = max(1, size // max(1, len(cursors)))
    fences = [
        (*fence, number) for number, cursor in enumerate(cursors) if (fence := cursor.advance(step))
    ]
    heapq.heapify(fences)
    gathered = 0
    while fences:
        cut, passed, number = heapq.heappop(fences)
        gathered += passed
        if fence := cursors[number].advance(step):
            heapq.heappush(fences, (*fence, number))
        if not fences or (gathered >= size and fences[0][0] != cut):
            yield [piece for cursor in cursors for piece in cursor.take_through(cut)]
            gathered = 0
