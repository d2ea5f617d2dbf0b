"""Writes a table in parts that are each valid alone.

A part takes rows for as long as they fit the size in every format, before compression. That depends
on nothing but the rows, and gives all formats the same cuts.
"""

import io
import json
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sqlnorm.errors import UsageError
from sqlnorm.normalize.job import Job
from sqlnorm.normalize.table import Chunk, NormalTable
from sqlnorm.options import parse_size
from sqlnorm.sinks.destination import Target
from sqlnorm.sinks.file_set import File, FileSet
from sqlnorm.sinks.jsonl import jsonl_rows
from sqlnorm.sources.part_links import PartLink
from sqlnorm.text import printable

_SMALLEST_PART = 1 << 10


def parse_part_size(size: int | str) -> int:
    if parse_size(size) < _SMALLEST_PART:
        raise UsageError(f"--part-size {size} is too little. Give a unit, as in 500M.")
    return parse_size(size)


@dataclass
class Part:
    number: int
    rows: int = 0
    first_row: Chunk | None = None
    last_row: Chunk | None = None


def key_of(row: Chunk | None, key: Sequence[str]) -> list[Any] | None:
    """As JSONL spells it."""
    if not row or not key:
        return None
    return list(json.loads(jsonl_rows(row.printable.select(key)).to_pybytes()).values())


@dataclass(frozen=True)
class _Encoded:
    rows: pa.RecordBatch
    pieces: list[Any]  # One for each format, like the sizes.
    sizes: list[int]

    def fits(self, room: Sequence[int]) -> bool:
        return all(size <= left for size, left in zip(self.sizes, room, strict=True))


class Splitter:
    """Cuts a table into parts, each of which is linked to the one before it by a checksum."""

    def __init__(
        self, table: NormalTable, targets: Sequence[Target], level: int | None, size: int, job: Job
    ) -> None:
        self._table, self._targets, self._level, self._job = table, targets, level, job
        self._size = size
        # Rows are encoded before it is known which part's sinks will get them.
        self._encoders = [t.format.sink(table, io.BytesIO(), job.options) for t in targets]
        self.notes = [note for encoder in self._encoders for note in encoder.notes]
        # For each format: of all rows so far, and of those before the part that is open.
        self._checksums = self._checksums_before = [0] * len(targets)

    def write(
        self, create: Callable[[int, Target], File], finished: Sequence[int] = ()
    ) -> Iterator[Part]:
        """Yield each part once its files are closed.

        `finished` has the row counts of leading parts that exist already, and are passed over.
        """
        table, done = self._table, sum(finished)
        if finished and done == table.rows:
            return
        part = Part(len(finished) + 1)
        files, room = self._open(part, create)
        label = f"writing {printable(table.name)}"
        with self._job.options.progress.stage(label, table.rows, "rows") as advance:
            for batch in self._batches_after(done, advance):
                rest, ahead = batch.rows, [batch]
                while rest.num_rows:
                    taken = self._fitting(rest, room, ahead.pop() if ahead else None)
                    if not taken and part.rows:
                        yield self._close(part, files, is_last=False)
                        part = Part(part.number + 1)
                        files, room = self._open(part, create)
                        continue
                    taken = taken or self._encode(rest[:1])  # Too long for any part.
                    self._add(taken, part, files)
                    room = [left - size for left, size in zip(room, taken.sizes, strict=True)]
                    rest = rest[taken.rows.num_rows :]
            yield self._close(part, files, is_last=True)

    def _batches_after(self, skipped: int, advance: Callable[[int], None]) -> Iterator[_Encoded]:
        for batch in self._table.spool.map(self._encode) if self._table.spool else ():
            count = batch.rows.num_rows
            if skipped:
                self._extend_checksums(
                    batch if skipped >= count else self._encode(batch.rows[:skipped])
                )
                self._checksums_before = self._checksums
            if skipped < count:
                yield self._encode(batch.rows[skipped:]) if skipped else batch
            skipped = max(0, skipped - count)
            advance(count)

    def _encode(self, rows: pa.RecordBatch) -> _Encoded:
        chunk = Chunk(self._table, rows)
        pieces = [encoder.encode(chunk) for encoder in self._encoders]
        pairs = zip(self._encoders, pieces, strict=True)
        return _Encoded(rows, pieces, [encoder.measure(piece) for encoder, piece in pairs])

    def _extend_checksums(self, rows: _Encoded) -> None:
        formats = zip(self._encoders, rows.pieces, self._checksums, strict=True)
        self._checksums = [encoder.checksum(piece, earlier) for encoder, piece, earlier in formats]

    def _fitting(
        self, rows: pa.RecordBatch, room: Sequence[int], whole: _Encoded | None
    ) -> _Encoded | None:
        """As many of the leading rows as fit. Doubling keeps the search cheap for small parts."""
        if whole and whole.fits(room):
            return whole

        def is_too_many(count: int) -> bool:
            return count > rows.num_rows or not self._encode(rows[:count]).fits(room)

        most = 1
        while not is_too_many(most):
            most *= 2
        count = bisect_right(range(most), False, lo=most // 2 + 1, key=is_too_many) - 1
        return self._encode(rows[:count]) if count else None

    def _open(self, part: Part, create: Callable[[int, Target], File]) -> tuple[FileSet, list[int]]:
        outputs = [(target, create(part.number, target)) for target in self._targets]
        files = FileSet(self._table, outputs, self._level, self._job, is_first=part.number == 1)
        return files, [self._size] * len(outputs)

    def _add(self, taken: _Encoded, part: Part, files: FileSet) -> None:
        for sink, piece in zip(files.sinks, taken.pieces, strict=True):
            sink.write(piece)
        self._extend_checksums(taken)
        part.rows += taken.rows.num_rows
        part.first_row = part.first_row or Chunk(self._table, taken.rows[:1])
        part.last_row = Chunk(self._table, taken.rows[-1:])

    def _close(self, part: Part, files: FileSet, *, is_last: bool) -> Part:
        links = zip(files.sinks, self._checksums_before, self._checksums, strict=True)
        for sink, before, after in links:
            sink.is_last = is_last
            if not (sink.is_first and is_last):
                sink.part = PartLink(part.number, is_last, f"{before:x}", f"{after:x}")
            sink.finish()
        files.close()
        self._checksums_before = self._checksums
        return part
