"""Holds tables' rows until their source ends, and gives them back in key order.

Each batch is sorted as it arrives. It continues the sorted run before it if it can, and otherwise
starts a new one. When the memory budget is used up, the sorted runs in memory are merged into one
on disk. Reading merges all of them. Input that is in order, or has no key, is never merged.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import pyarrow as pa

from sqlnorm.native.order import Keyed, join
from sqlnorm.normalize.sort.merge import Key, KeyRange, key_ranges, size_of_range
from sqlnorm.normalize.sort.spill import SpilledBlock, SpillFile, compress_block
from sqlnorm.normalize.sort.ties import TiedBatch, TiePolicy
from sqlnorm.runtime.workers import Workers

Result = TypeVar("Result")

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
class SortedRun:
    """Rows in key order, with no key twice."""

    first_key: Key
    last_key: Key
    rows: int = 0
    spilled: list[SpilledBlock] = field(default_factory=list)
    held: list[Keyed] = field(default_factory=list)  # In memory. They follow the spilled blocks.
    bytes_to_read: int = 0  # The memory that reading its spilled blocks takes.

    def precedes(self, other: "SortedRun") -> bool:
        """Whether the other can continue it. Without a key it always can."""
        return not self.last_key or self.last_key < other.first_key

    def extend(self, later: "SortedRun") -> None:
        """Continue it with a sorted run that it precedes."""
        self.last_key = later.last_key
        self.rows += later.rows
        self.spilled += later.spilled
        self.held += later.held
        self.bytes_to_read = max(self.bytes_to_read, later.bytes_to_read)


def _append(runs: list[SortedRun], run: SortedRun) -> None:
    """Add a sorted run to a list, as a continuation of the last one if it can be."""
    if runs and runs[-1].precedes(run):
        runs[-1].extend(run)
    else:
        runs.append(run)


def _chained(runs: list[SortedRun]) -> list[SortedRun]:
    """Join sorted runs that do not overlap, so that as few as possible are left to merge."""
    chains: list[tuple[Key, int, SortedRun]] = []  # A heap, with the one that ends first on top.
    for number, run in enumerate(sorted(runs, key=lambda run: run.first_key)):
        chain = run
        if chains and chains[0][2].precedes(run):
            chain = heapq.heappop(chains)[2]
            chain.extend(run)
        heapq.heappush(chains, (chain.last_key, number, chain))
    return sorted((chain for _, _, chain in chains), key=lambda chain: chain.rows)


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
    """One table's rows, in memory or on disk."""

    _least_runs_merged = 2  # At once, however small the budget.

    def __init__(self, space: SortSpace, key: Sequence[int], ties: TiePolicy) -> None:
        """`key` has the positions of the columns to sort by. With none, rows keep their order."""
        self.key = key
        self.bytes_in_memory = 0
        self.was_in_order = True
        self._space = space
        self._ties = ties
        self._on_disk: list[SortedRun] = []
        self._in_memory: list[SortedRun] = []
        self._last_key: Key = ()
        space.spools[self] = None

    def sort(self, batch: pa.RecordBatch, rows_before: int | None = None) -> SortedBatch:
        """Sort a batch, on any thread. `rows_before` lets an error give the rows' numbers."""
        keyed = Keyed(batch, self.key)
        reordered, tie = keyed.sort()
        in_order = batch if reordered is None else reordered
        if tie:
            numbers = [] if rows_before is None else [rows_before + row + 1 for row in tie]
            tied = TiedBatch(in_order, self.key, batch.take(list(tie)), numbers)
            in_order = self._ties.resolve(tied)
        if in_order is not batch:
            keyed = Keyed(in_order, self.key)
        return SortedBatch(keyed, was_in_order=reordered is None)

    def add(self, batch: SortedBatch) -> None:
        """Add a batch from `sort`. Batches must come in the order of the source."""
        keyed = batch.keyed
        if not keyed.rows:
            return
        if not batch.was_in_order or keyed.key_at(0) < self._last_key:
            self.was_in_order = False
        self._last_key = keyed.key_at(keyed.rows - 1)
        self._hold(keyed)
        self._space.spill_if_full()

    def count_rows(self) -> int:
        """The rows that `map` will give. Where ties may drop some, this reads them to know."""
        if self._ties.drops_rows and len(runs := self._final_runs()) > 1:
            return sum(self._merge(runs, len))
        return sum(run.rows for run in (*self._on_disk, *self._in_memory))

    def map(self, work: Callable[[pa.RecordBatch], Result]) -> Iterator[Result]:
        """Apply `work` to all rows on the worker threads, and yield the results in key order."""
        if self not in self._space.spools:
            raise ValueError("these rows have been discarded")
        return self._merge(self._final_runs(), work)

    def spill(self) -> None:
        """Move the rows in memory to the disk."""
        if self._in_memory:
            _append(self._on_disk, self._merge_to_disk(self._in_memory))
        self._free_memory()

    def discard(self) -> None:
        """Give up the rows. The spool cannot be used afterwards."""
        self._free_memory()
        del self._space.spools[self]

    def _hold(self, rows: Keyed) -> None:
        run = SortedRun(rows.key_at(0), rows.key_at(rows.rows - 1), rows.rows, held=[rows])
        _append(self._in_memory, run)
        size = rows.size(0, rows.rows)
        self.bytes_in_memory += size
        self._space.bytes_in_memory += size

    def _free_memory(self) -> None:
        self._space.bytes_in_memory -= self.bytes_in_memory
        self._in_memory = []
        self.bytes_in_memory = 0

    def _final_runs(self) -> list[SortedRun]:
        """All rows, in no more sorted runs than one merge has the memory for."""
        self._on_disk = _chained(self._on_disk)
        while (count := self._count_mergeable_runs()) < len(self._on_disk):
            merged = self._merge_to_disk(self._on_disk[:count])
            self._on_disk = [*self._on_disk[count:], merged]
        runs: list[SortedRun] = []
        for run in (*self._on_disk, *self._in_memory):  # Copies, since appending changes a run.
            _append(runs, replace(run, spilled=list(run.spilled), held=list(run.held)))
        return runs

    def _count_mergeable_runs(self) -> int:
        """How many of the first sorted runs on disk one merge has the memory for."""
        budget = self._space.merge_budget
        for count, run in enumerate(self._on_disk):
            budget -= run.bytes_to_read
            if budget < 0 and count >= self._least_runs_merged:
                return count
        return len(self._on_disk)

    def _merge_to_disk(self, runs: list[SortedRun]) -> SortedRun:
        merged = SortedRun(min(run.first_key for run in runs), max(run.last_key for run in runs))
        for blocks in self._merge(runs, self._compressed_blocks):
            for compressed, rows, size in blocks:
                merged.spilled.append(self._space.file.append(compressed))
                merged.rows += rows
                merged.bytes_to_read = max(merged.bytes_to_read, size)
        return merged

    def _compressed_blocks(self, batch: pa.RecordBatch) -> list[tuple[pa.Buffer, int, int]]:
        """A batch cut into blocks, each with its rows and its size before compression."""
        measured = Keyed(batch)
        blocks = []
        start = 0
        while start < measured.rows:
            stop = measured.reach(start, self._space.block_bytes)
            block = batch[start:stop]
            blocks.append((compress_block(block), block.num_rows, measured.size(start, stop)))
            start = stop
        return blocks

    def _merge(
        self, runs: list[SortedRun], work: Callable[[pa.RecordBatch], Result]
    ) -> Iterator[Result]:
        def sort_and_work(pieces: KeyRange) -> Result:
            if len(pieces) > 1:
                return work(self.sort(join(pieces)).batch)
            block, start, stop = pieces[0]
            return work(block.batch[start:stop])

        return self._space.workers.map(sort_and_work, self._key_ranges(runs), size_of_range)

    def _key_ranges(self, runs: list[SortedRun]) -> Iterator[KeyRange]:
        if len(runs) == 1:
            return ([(block, 0, block.rows)] for block in self._read_blocks(runs[0]))
        smallest_piece = min(_SMALLEST_PIECE, self._space.block_bytes // 32)
        size = max(self._space.batch_bytes // 2, len(runs) * smallest_piece)
        return key_ranges([self._read_blocks(run) for run in runs], size)

    def _read_blocks(self, run: SortedRun) -> Iterator[Keyed]:
        if run.spilled:
            for batch in self._space.file.read(run.spilled):
                yield Keyed(batch, self.key)
        yield from run.held
