"""Holds tables' rows until their source ends, and gives them back in key order.

Each batch is sorted as it arrives and becomes a run, or continues the run before it. When the
memory budget is used up, the runs in memory are merged into one on disk. Reading merges all runs.
So sorted input is one run and is never merged, and a table with no key is one run too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import pyarrow as pa

from sqlnorm.errors import DumpError
from sqlnorm.native.order import Keyed, join
from sqlnorm.normalize.sort import merge
from sqlnorm.normalize.sort.spill import Spilled, SpillFile, pack
from sqlnorm.runtime.workers import Workers

Result = TypeVar("Result")
# Makes the error for two rows with one key, given the rows and, where known, their numbers.
Explain = Callable[[pa.RecordBatch, Sequence[int]], DumpError]

_LARGEST_BATCH = 8 << 20  # Larger ones are sorted out of cache, and smaller ones make more runs.
_SMALLEST_SLICE = 32 << 10  # Below this, Python's share of handling a slice shows.
_LARGEST_BLOCK = 1 << 20  # On disk. A merge holds one for each run.


class SortSpace:
    """The memory and the disk that all tables of a source share."""

    def __init__(self, budget: int, file: SpillFile, workers: Workers) -> None:
        self.file, self.workers = file, workers
        # The rest of the budget is for the batches in flight and for a merge's open blocks.
        self.room = budget * 5 // 8
        self.merge_room = budget // 4
        self.batch_bytes = max(1, min(_LARGEST_BATCH, budget // (16 * (workers.threads + 2))))
        self.block_bytes = max(1, min(_LARGEST_BLOCK, self.batch_bytes // 4))
        self.spools: dict[Spool, None] = {}
        self.held = 0

    def close(self) -> None:
        for spool in list(self.spools):
            spool.discard()

    def make_room(self) -> None:
        if self.held > self.room:
            for spool in sorted(self.spools, key=lambda spool: spool.held, reverse=True):
                if self.held > self.room // 2:
                    spool.spill()


@dataclass
class _SortedRun:
    first: merge.Key
    last: merge.Key
    largest_block: int = 0
    blocks: list[Keyed | Spilled] = field(default_factory=list)


@dataclass(frozen=True)
class SortedBatch:
    rows: Keyed
    was_in_order: bool

    @property
    def batch(self) -> pa.RecordBatch:
        return self.rows.batch


class Spool:
    def __init__(self, store: SortSpace, key: Sequence[int], explain: Explain) -> None:
        self.key = key
        self.held = 0
        self.was_in_order = True
        self._store = store
        self._explain = explain
        self._on_disk: list[_SortedRun] = []
        self._in_memory: list[_SortedRun] = []
        self._last_key: merge.Key | None = None
        store.spools[self] = None

    def sort(self, batch: pa.RecordBatch, rows_before: int | None = None) -> SortedBatch:
        """Any thread may do this part."""
        rows = Keyed(batch, self.key)
        in_order, tie = rows.sort()
        if tie:
            numbers = [] if rows_before is None else [rows_before + row + 1 for row in tie]
            raise self._explain(batch.take(list(tie)), numbers)
        if in_order is None:
            return SortedBatch(rows, was_in_order=True)
        return SortedBatch(Keyed(in_order, self.key), was_in_order=False)

    def add(self, batch: SortedBatch) -> None:
        rows = batch.rows
        if not rows.rows:
            return
        size = rows.size(0, rows.rows)
        run = _SortedRun(rows.key_at(0), rows.key_at(rows.rows - 1), 0, [rows])
        follows = self._last_key is None or self._follows(self._last_key, run)
        self.was_in_order &= batch.was_in_order and follows
        self._last_key = run.last
        self._append(self._in_memory, run)
        self.held += size
        self._store.held += size
        self._store.make_room()

    def _follows(self, key: merge.Key, run: _SortedRun) -> bool:
        return not self.key or key < run.first

    def _append(self, runs: list[_SortedRun], run: _SortedRun) -> None:
        if runs and self._follows(runs[-1].last, run):
            runs[-1].blocks += run.blocks
            runs[-1].last = run.last
            runs[-1].largest_block = max(runs[-1].largest_block, run.largest_block)
        else:
            runs.append(run)

    def spill(self) -> None:
        if self._in_memory:
            self._append(self._on_disk, self._write(self._in_memory))
        self._forget_memory()

    def discard(self) -> None:
        self._forget_memory()
        del self._store.spools[self]

    def _forget_memory(self) -> None:
        self._store.held -= self.held
        self._in_memory, self.held = [], 0

    def _write(self, runs: list[_SortedRun]) -> _SortedRun:
        def in_blocks(batch: pa.RecordBatch) -> list[tuple[pa.Buffer, int]]:
            rows, start, blocks = Keyed(batch), 0, []
            while start < rows.rows:
                stop = rows.reach(start, self._store.block_bytes)
                blocks.append((pack(batch.slice(start, stop - start)), rows.size(start, stop)))
                start = stop
            return blocks

        written = _SortedRun(min(run.first for run in runs), max(run.last for run in runs))
        for blocks in self._merged(runs, in_blocks):
            for packed, size in blocks:
                written.blocks.append(self._store.file.append(packed))
                written.largest_block = max(written.largest_block, size)
        return written

    def map(self, work: Callable[[pa.RecordBatch], Result]) -> Iterator[Result]:
        """Apply `work` to all rows on the workers' threads, and yield the results in key order."""
        if self not in self._store.spools:
            raise ValueError("these rows have been discarded")
        while (count := self._runs_that_fit()) < len(self._on_disk):
            self._on_disk = [*self._on_disk[count:], self._write(self._on_disk[:count])]
        runs: list[_SortedRun] = []
        for run in (*self._on_disk, *self._in_memory):
            self._append(runs, _SortedRun(run.first, run.last, run.largest_block, list(run.blocks)))
        return self._merged(runs, work)

    def _runs_that_fit(self) -> int:
        room = self._store.merge_room
        for count, run in enumerate(self._on_disk):
            room -= run.largest_block
            if room < 0 and count >= 2:
                return count
        return len(self._on_disk)

    def _merged(
        self, runs: list[_SortedRun], work: Callable[[pa.RecordBatch], Result]
    ) -> Iterator[Result]:
        def finish(pieces: merge.Range) -> Result:
            if len(pieces) > 1:
                return work(self.sort(join(pieces)).rows.batch)
            ((rows, start, stop),) = pieces
            return work(rows.batch[start:stop])

        store = self._store
        if len(runs) == 1:
            ranges: Iterator[merge.Range] = (
                [(rows, 0, rows.rows)] for rows in self._blocks(runs[0])
            )
        else:
            size = max(
                store.batch_bytes // 2, len(runs) * min(_SMALLEST_SLICE, store.block_bytes // 32)
            )
            ranges = merge.ranges([self._blocks(run) for run in runs], size)
        return store.workers.map(finish, ranges)

    def _blocks(self, run: _SortedRun) -> Iterator[Keyed]:
        for block in run.blocks:
            yield (
                block if isinstance(block, Keyed) else Keyed(self._store.file.read(block), self.key)
            )
