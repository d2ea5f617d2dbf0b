"""Holds tables' rows until their source ends, and gives them back in key order.

Each batch is sorted as it arrives. It continues the sorted run before it if it can, and otherwise
starts a new one. When the memory budget is used up, the sorted runs in memory are merged into one
on disk. Reading merges all of them. Input that is in order, or has no key, is never merged.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import pyarrow as pa

from sqlnorm.errors import DumpError
from sqlnorm.native.order import Keyed, join
from sqlnorm.normalize.sort.merge import Key, KeyRange, key_ranges, size_of_range
from sqlnorm.normalize.sort.spill import SpilledBlock, SpillFile, compress_block
from sqlnorm.runtime.workers import Workers

Result = TypeVar("Result")
# Makes the error for two rows with one key, given the rows and, where known, their numbers.
DescribeRepeatedKey = Callable[[pa.RecordBatch, Sequence[int]], DumpError]

_LARGEST_BATCH = 8 << 20  # Larger ones are sorted out of cache, and smaller ones make more runs.
_SMALLEST_PIECE = 32 << 10  # Below this, Python's overhead for each piece of a range shows.
_LARGEST_BLOCK = 1 << 20  # On disk. A merge holds one for each sorted run.


class SortSpace:
    """The memory budget and the spill file that all spools of a source share."""

    def __init__(self, budget: int, file: SpillFile, workers: Workers) -> None:
        self.file = file
        self.workers = workers
        # The budget is for spooled rows, a merge's open blocks, and the batches in the workers.
        self.row_budget = budget * 5 // 8
        self.merge_budget = budget // 4
        self.batch_bytes = max(1, min(_LARGEST_BATCH, budget // (16 * (workers.threads + 2))))
        self.block_bytes = max(1, min(_LARGEST_BLOCK, self.batch_bytes // 4))
        self.spools: dict[Spool, None] = {}  # A set that keeps its order.
        self.bytes_in_memory = 0

    def close(self) -> None:
        """Discard the rows of all spools."""
        for spool in list(self.spools):
            spool.discard()

    def spill_if_full(self) -> None:
        """If the rows are over their budget, spill the largest spools until half of it is free."""
        if self.bytes_in_memory <= self.row_budget:
            return
        for spool in sorted(self.spools, key=lambda spool: spool.bytes_in_memory, reverse=True):
            if self.bytes_in_memory > self.row_budget // 2:
                spool.spill()


@dataclass
class _SortedRun:
    first_key: Key
    last_key: Key
    blocks: list[Keyed | SpilledBlock] = field(default_factory=list)
    largest_spilled_block: int = 0  # Its bytes, once it is read back.


@dataclass(frozen=True)
class SortedBatch:
    """A batch in key order."""

    keyed: Keyed
    was_in_order: bool

    @property
    def batch(self) -> pa.RecordBatch:
        """The rows."""
        return self.keyed.batch


class Spool:
    """One table's rows, in memory or on disk. Two rows with the same key raise DumpError."""

    def __init__(
        self, space: SortSpace, key: Sequence[int], repeated_key_error: DescribeRepeatedKey
    ) -> None:
        """`key` has the positions of the columns to sort by. With none, rows keep their order."""
        self.key = key
        self.bytes_in_memory = 0
        self.was_in_order = True
        self._space = space
        self._repeated_key_error = repeated_key_error
        self._on_disk: list[_SortedRun] = []
        self._in_memory: list[_SortedRun] = []
        self._last_key: Key | None = None
        space.spools[self] = None

    def sort(self, batch: pa.RecordBatch, rows_before: int | None = None) -> SortedBatch:
        """Sort a batch, on any thread. `rows_before` lets an error give the rows' numbers."""
        keyed = Keyed(batch, self.key)
        reordered, tie = keyed.sort()
        if tie:
            numbers = [] if rows_before is None else [rows_before + row + 1 for row in tie]
            raise self._repeated_key_error(batch.take(list(tie)), numbers)
        if reordered is None:
            return SortedBatch(keyed, was_in_order=True)
        return SortedBatch(Keyed(reordered, self.key), was_in_order=False)

    def add(self, batch: SortedBatch) -> None:
        """Add a batch from `sort`. Batches must come in the order of the source."""
        keyed = batch.keyed
        if not keyed.rows:
            return
        run = _SortedRun(keyed.key_at(0), keyed.key_at(keyed.rows - 1), [keyed])
        continues = self._last_key is None or self._comes_after(run, self._last_key)
        if not (batch.was_in_order and continues):
            self.was_in_order = False
        self._last_key = run.last_key
        self._append(self._in_memory, run)
        size = keyed.size(0, keyed.rows)
        self.bytes_in_memory += size
        self._space.bytes_in_memory += size
        self._space.spill_if_full()

    def map(self, work: Callable[[pa.RecordBatch], Result]) -> Iterator[Result]:
        """Apply `work` to all rows on the worker threads, and yield the results in key order."""
        if self not in self._space.spools:
            raise ValueError("these rows have been discarded")
        while (count := self._count_mergeable_runs()) < len(self._on_disk):
            merged = self._merge_to_disk(self._on_disk[:count])
            self._on_disk = [*self._on_disk[count:], merged]
        runs: list[_SortedRun] = []
        for run in (*self._on_disk, *self._in_memory):
            self._append(runs, replace(run, blocks=list(run.blocks)))  # Appending changes a run.
        return self._merge(runs, work)

    def spill(self) -> None:
        """Move the rows in memory to the disk."""
        if self._in_memory:
            self._append(self._on_disk, self._merge_to_disk(self._in_memory))
        self._free_memory()

    def discard(self) -> None:
        """Give up the rows. The spool cannot be used afterwards."""
        self._free_memory()
        del self._space.spools[self]

    def _free_memory(self) -> None:
        self._space.bytes_in_memory -= self.bytes_in_memory
        self._in_memory = []
        self.bytes_in_memory = 0

    def _comes_after(self, run: _SortedRun, key: Key) -> bool:
        return not self.key or key < run.first_key

    def _append(self, runs: list[_SortedRun], run: _SortedRun) -> None:
        """Add a sorted run to a list, as a continuation of the last one if it can be."""
        if not runs or not self._comes_after(run, runs[-1].last_key):
            runs.append(run)
            return
        last = runs[-1]
        last.blocks += run.blocks
        last.last_key = run.last_key
        last.largest_spilled_block = max(last.largest_spilled_block, run.largest_spilled_block)

    def _count_mergeable_runs(self) -> int:
        """How many of the first sorted runs on disk one merge has the memory for. At least two."""
        budget = self._space.merge_budget
        for count, run in enumerate(self._on_disk):
            budget -= run.largest_spilled_block
            if budget < 0 and count >= 2:
                return count
        return len(self._on_disk)

    def _merge_to_disk(self, runs: list[_SortedRun]) -> _SortedRun:
        merged = _SortedRun(min(run.first_key for run in runs), max(run.last_key for run in runs))
        for blocks in self._merge(runs, self._compressed_blocks):
            for compressed, size in blocks:
                merged.blocks.append(self._space.file.append(compressed))
                merged.largest_spilled_block = max(merged.largest_spilled_block, size)
        return merged

    def _compressed_blocks(self, batch: pa.RecordBatch) -> list[tuple[pa.Buffer, int]]:
        """A batch cut into blocks, each with its size before compression."""
        measured = Keyed(batch)
        blocks = []
        start = 0
        while start < measured.rows:
            stop = measured.reach(start, self._space.block_bytes)
            blocks.append((compress_block(batch[start:stop]), measured.size(start, stop)))
            start = stop
        return blocks

    def _merge(
        self, runs: list[_SortedRun], work: Callable[[pa.RecordBatch], Result]
    ) -> Iterator[Result]:
        def sort_and_work(pieces: KeyRange) -> Result:
            if len(pieces) > 1:
                return work(self.sort(join(pieces)).batch)
            block, start, stop = pieces[0]
            return work(block.batch[start:stop])

        return self._space.workers.map(sort_and_work, self._key_ranges(runs), size_of_range)

    def _key_ranges(self, runs: list[_SortedRun]) -> Iterator[KeyRange]:
        if len(runs) == 1:
            return ([(block, 0, block.rows)] for block in self._read_blocks(runs[0]))
        smallest_piece = min(_SMALLEST_PIECE, self._space.block_bytes // 32)
        size = max(self._space.batch_bytes // 2, len(runs) * smallest_piece)
        return key_ranges([self._read_blocks(run) for run in runs], size)

    def _read_blocks(self, run: _SortedRun) -> Iterator[Keyed]:
        for block in run.blocks:
            if isinstance(block, SpilledBlock):
                yield Keyed(self._space.file.read(block), self.key)
            else:
                yield block
