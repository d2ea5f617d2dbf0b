"""A spool for rows that are far larger than their source, such as the revisions of a page.

Its sorted runs on disk are zstd streams, in which a revision costs little more than its edit. Only
the start of a stream is expensive, so a spill continues the last one if it can:

    on disk      1 2 3 5
    in memory    4 | 6 7 8 9 | 10 12
                 late, stays | written | stays, since 11 may yet come

So input that is nearly in order makes a single run. A new one starts when too many rows are late.
"""

from bisect import bisect_right
from collections.abc import Iterator

from sqlnorm.native.order import Keyed, join
from sqlnorm.normalize.sort.merge import Key, Piece
from sqlnorm.normalize.sort.spill import STREAM_WINDOW, BlockStream, SpillFile
from sqlnorm.normalize.sort.spool import SortedRun, Spool

# Smaller blocks and spills would compress much worse, so these hold even in a tiny budget.
BLOCK_BYTES = 1 << 20
LEAST_SPILL_BYTES = 8 << 20
_SHARE_KEPT = 4  # The late rows, and the highest rows, may each be a quarter of a spill.
# What writing Parquet takes: a row group of history has 32 MiB, and Arrow copies it several times.
_WRITING_BYTES = 192 << 20


class _RunWriter:
    """Writes rows that come in key order to the disk, as one sorted run."""

    def __init__(self, file: SpillFile) -> None:
        self.run: SortedRun | None = None
        self._stream = BlockStream(file)
        self._pieces: list[Piece] = []
        self._room = BLOCK_BYTES

    def write(self, rows: Keyed, start: int, stop: int) -> None:
        while start < stop:
            end = min(stop, rows.reach(start, self._room))
            self._pieces.append((rows, start, end))
            self._room -= rows.size(start, end)
            start = end
            if self._room <= 0:
                self.flush()

    def flush(self) -> None:
        if not self._pieces:
            return
        (first, start, _), (last, _, stop) = self._pieces[0], self._pieces[-1]
        batch = join(self._pieces)
        block = SortedRun(
            first.key_at(start),
            last.key_at(stop - 1),
            batch.num_rows,
            [self._stream.append(batch)],
            bytes_to_read=STREAM_WINDOW + batch.nbytes,
        )
        if self.run:
            self.run.extend(block)
        else:
            self.run = block
        self._pieces, self._room = [], BLOCK_BYTES


class CompactSpool(Spool):
    """A spool that takes as little disk as it can, at some cost in time."""

    # Reading a few more streams at once costs less than a second copy of the rows on disk.
    _least_runs_merged = 8
    _writer: _RunWriter | None = None  # Of the last sorted run on disk.

    def spill(self) -> None:
        if self.bytes_in_memory < LEAST_SPILL_BYTES:
            return
        share = self.bytes_in_memory // _SHARE_KEPT
        writer = self._writer
        if writer is None or self._late_bytes(writer.run) > share:
            writer = _RunWriter(self._space.file)
        continued = writer.run
        last_key = continued.last_key if continued else None
        to_write = self.bytes_in_memory - self._late_bytes(continued) - share
        kept = []
        for rows in self._merged(self._in_memory):
            start = stop = self._count_late(rows, last_key)
            if start < rows.rows and to_write > 0:
                stop = rows.reach(start, to_write)
                writer.write(rows, start, stop)
                to_write -= rows.size(start, stop)
            if stop - start < rows.rows:  # They are copied, so that the others can be freed.
                kept.append(Keyed(join([(rows, 0, start), (rows, stop, rows.rows)]), self.key))
        writer.flush()
        if writer.run and not continued:
            self._on_disk.append(writer.run)
        self._writer = writer
        self._free_memory()
        for rows in kept:
            self._hold(rows)

    def _late_bytes(self, run: SortedRun | None) -> int:
        """The bytes in memory that cannot continue a sorted run."""
        if run is None:
            return 0
        blocks = (block for each in self._in_memory for block in self._read_blocks(each))
        return sum(block.size(0, self._count_late(block, run.last_key)) for block in blocks)

    def _count_late(self, rows: Keyed, last_key: Key | None) -> int:
        if not last_key:  # Nothing has been written, or there is no key.
            return 0
        return bisect_right(range(rows.rows), last_key, key=rows.key_at)

    def _merged(self, runs: list[SortedRun]) -> Iterator[Keyed]:
        return self._merge(runs, lambda batch: Keyed(batch, self.key))

    def _merge_to_disk(self, runs: list[SortedRun]) -> SortedRun:
        writer = _RunWriter(self._space.file)
        for rows in self._merged(runs):
            writer.write(rows, 0, rows.rows)
        writer.flush()
        assert writer.run
        return writer.run

    def _crowds_out_writing(self) -> bool:
        """Whether the rows in memory leave too little of the budget for writing the output."""
        space = self._space
        if space.file.folder is None or self.bytes_in_memory < LEAST_SPILL_BYTES:
            return False
        return space.bytes_in_memory + _WRITING_BYTES > space.row_budget + space.merge_budget

    def _final_runs(self) -> list[SortedRun]:
        self._writer = None  # Its run may be chained or merged now.
        if self._crowds_out_writing():
            super().spill()
        return super()._final_runs()
