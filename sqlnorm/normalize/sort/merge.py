"""Merges sorted runs by cutting them all at the same keys.

The pieces between two cuts form a range of keys that no other row falls into. So each range can be
sorted alone, on any thread, and mostly in cache.

    sorted run 1   a c f | h k | p
    sorted run 2   b d   | g   | m n q
    ranges         abcdf | ghk | mnpq
"""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlnorm.native.order import Keyed

Key = tuple[int | bytes, ...]
Piece = tuple[Keyed, int, int]  # A block, and the start and the stop of some of its rows.
KeyRange = list[Piece]


class _Fence(NamedTuple):
    """A place in a sorted run at which all runs could be cut. Fences are ordered by their keys."""

    key: Key  # Of the last row before it.
    size: int  # The bytes since the sorted run's previous fence.
    run_number: int


class _Cursor:
    """Reads a sorted run, and keeps a fence some way ahead of the rows that have been taken."""

    def __init__(self, blocks: Iterator[Keyed], run_number: int) -> None:
        self._blocks = blocks
        self._run_number = run_number
        self._open: list[Keyed] = []  # From the next row's block to the fence's.
        self._next_row = 0  # In the first open block.
        self._fence_row = 0  # In the last open block.
        self._next_key: Key | None = None

    def next_fence(self, step: int) -> _Fence | None:
        """Move the fence about `step` bytes ahead. Returns None at the end of the sorted run."""
        if not self._open or self._fence_row == self._open[-1].rows:
            block = next(self._blocks, None)
            if block is None:
                return None
            if not self._open:
                self._next_key = block.key_at(0)
            self._open.append(block)
            self._fence_row = 0
        block, start = self._open[-1], self._fence_row
        stop = block.reach(start, step)
        self._fence_row = stop
        return _Fence(block.key_at(stop - 1), block.size(start, stop), self._run_number)

    def take_through(self, cut: Key) -> Iterator[Piece]:
        """Take the rows whose keys are at most `cut`."""
        while self._next_key is not None and self._next_key <= cut:
            block = self._open[0]
            end = self._fence_row if len(self._open) == 1 else block.rows
            stop = bisect_right(range(end), cut, self._next_row, key=block.key_at)
            yield block, self._next_row, stop
            self._next_row = stop
            if stop == block.rows:
                self._open.pop(0)
                self._next_row = 0
            self._next_key = self._open[0].key_at(self._next_row) if self._open else None


def size_of_range(pieces: KeyRange) -> int:
    """The bytes in a range's rows."""
    return sum(block.size(start, stop) for block, start, stop in pieces)


def key_ranges(sorted_runs: Sequence[Iterator[Keyed]], size: int) -> Iterator[KeyRange]:
    """Ranges of about `size` bytes, in key order. Rows with one key are always in one range."""
    if not sorted_runs:
        return
    cursors = [_Cursor(blocks, number) for number, blocks in enumerate(sorted_runs)]
    step = max(1, size // len(cursors))
    fences: list[_Fence] = []  # A heap, with one fence for each sorted run that has rows left.

    def push_next_fence(cursor: _Cursor) -> None:
        if fence := cursor.next_fence(step):
            heapq.heappush(fences, fence)

    for cursor in cursors:
        push_next_fence(cursor)
    gathered = 0
    while fences:
        lowest = heapq.heappop(fences)
        gathered += lowest.size
        push_next_fence(cursors[lowest.run_number])
        if not fences or (gathered >= size and fences[0].key != lowest.key):
            yield [piece for cursor in cursors for piece in cursor.take_through(lowest.key)]
            gathered = 0
