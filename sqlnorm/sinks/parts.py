"""Writes a table in parts that are each valid alone.

A part takes rows for as long as they fit the size in every format, before compression. That depends
on nothing but the rows, and gives all formats the same cuts.
"""

import io
import json
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlnorm.messages import printable
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.progress import Advance, Progress
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.base import open_sink, write_rows
from sqlnorm.sinks.file_set import ClosableOutput, FileSet, WriteOptions
from sqlnorm.sinks.jsonl import jsonl_rows
from sqlnorm.sources.part_links import PartLink

CreateFiles = Callable[[int], Sequence[ClosableOutput]]  # Given a part's number, one for each type.


@dataclass
class Part:
    """One part of a table: its number, counted from 1, and the rows that it holds."""

    number: int
    rows: int = 0
    first_row: TableBatch | None = None
    last_row: TableBatch | None = None

    def add(self, batch: TableBatch) -> None:
        """Count rows that were written to the part."""
        if batch.rows:
            self.first_row = self.first_row or batch[:1]
            self.last_row = batch[-1:]
            self.rows += batch.rows


def key_values(row: TableBatch | None, key: Sequence[str]) -> list[Any] | None:
    """A row's key as JSON values, spelled as in JSONL. None if there is no row or no key."""
    if not row or not key:
        return None
    line = jsonl_rows(row.portable_for_text.select(key)).to_pybytes()
    return list(json.loads(line).values())


def write_part(table: NormalizedTable, files: FileSet, link: PartLink, progress: Progress) -> Part:
    """Write all these rows as one part of a larger table, and close the files."""
    part = Part(link.number)
    write_rows(table, files.sinks, progress, on_written=part.add)
    files.finish(None if link.number == 1 and link.is_last else [link] * len(files.sinks))
    return part


@dataclass(frozen=True)
class _Encoded:
    """Some rows, encoded in every format."""

    batch: TableBatch
    pieces: list[Any]  # One for each format, like the sizes.
    sizes: list[int]

    def fits(self, room: Sequence[int]) -> bool:
        return all(size <= left for size, left in zip(self.sizes, room, strict=True))


@dataclass
class _OpenPart:
    """The part that is being written."""

    part: Part
    files: FileSet
    room: list[int]  # The bytes left in each format.
    checksums_before: list[int]


class Splitter:
    """Cuts a table into parts, each of which is linked to the one before it by a checksum."""

    def __init__(
        self, table: NormalizedTable, options: WriteOptions, size: int, workspace: Workspace
    ) -> None:
        self._table = table
        self._options = options
        self._size = size
        self._workspace = workspace
        # Rows are encoded before it is known which part's sinks will get them.
        self._encoders = [
            open_sink(each.format, table, io.BytesIO(), options.ddl) for each in options.types
        ]
        self.notes = [note for encoder in self._encoders for note in encoder.notes]
        self._checksums = [0] * len(options.types)  # Of all rows so far, in each format.

    def write(self, create: CreateFiles, finished: Sequence[int] = ()) -> Iterator[Part]:
        """Write the parts, and yield each once its files are closed.

        `finished` has the row counts of leading parts that exist already, and are skipped.
        """
        table = self._table
        if finished and sum(finished) == table.rows:
            return
        label = f"writing {printable(table.name)}"
        with self._workspace.progress.stage(label, table.rows, "rows") as advance:
            batches = self._batches_after(sum(finished), advance)
            pending = next(batches, None)  # This brings the checksums up to the first new row.
            current = self._open(len(finished) + 1, create)
            while pending:
                if pending.fits(current.room):
                    self._add(pending, current)
                else:
                    current = yield from self._fill_parts(pending.batch, current, create)
                pending = next(batches, None)
            yield self._close(current, is_last=True)

    def _fill_parts(
        self, batch: TableBatch, current: _OpenPart, create: CreateFiles
    ) -> Generator[Part, None, _OpenPart]:
        """Write a batch that overflows the open part. Yield the full parts, and return the next."""
        while batch.rows:
            count = self._count_fitting(batch, current.room)
            if not count and current.part.rows:
                yield self._close(current, is_last=False)
                current = self._open(current.part.number + 1, create)
                continue
            count = max(count, 1)  # A row that is too long for any part gets one to itself.
            self._add(self._encode(batch[:count]), current)
            batch = batch[count:]
        return current

    def _batches_after(self, skipped: int, advance: Advance) -> Iterator[_Encoded]:
        """The encoded rows, except the first `skipped`, which only go into the checksums."""
        for encoded in self._table.map(self._encode):
            count = encoded.batch.rows
            if skipped >= count:
                self._extend_checksums(encoded)
            elif skipped:
                self._extend_checksums(self._encode(encoded.batch[:skipped]))
                yield self._encode(encoded.batch[skipped:])
            else:
                yield encoded
            skipped = max(0, skipped - count)
            advance(count)

    def _encode(self, batch: TableBatch) -> _Encoded:
        pieces = [encoder.encode(batch) for encoder in self._encoders]
        pairs = zip(self._encoders, pieces, strict=True)
        return _Encoded(batch, pieces, [encoder.measure(piece) for encoder, piece in pairs])

    def _extend_checksums(self, encoded: _Encoded) -> None:
        formats = zip(self._encoders, encoded.pieces, self._checksums, strict=True)
        self._checksums = [encoder.checksum(piece, earlier) for encoder, piece, earlier in formats]

    def _count_fitting(self, batch: TableBatch, room: Sequence[int]) -> int:
        """How many of the leading rows fit."""

        def is_too_many(count: int) -> bool:
            return count > batch.rows or not self._encode(batch[:count]).fits(room)

        # Doubling first keeps the binary search cheap for small parts.
        limit = 1
        while not is_too_many(limit):
            limit *= 2
        # The first count that is too many is above limit // 2, and at most limit.
        first_too_many = bisect_left(range(limit), True, lo=limit // 2 + 1, key=is_too_many)
        return first_too_many - 1

    def _open(self, number: int, create: CreateFiles) -> _OpenPart:
        outs = create(number)
        workers = self._workspace.workers
        files = FileSet(self._table, outs, self._options, workers, is_first_part=number == 1)
        return _OpenPart(Part(number), files, [self._size] * len(outs), self._checksums)

    def _add(self, encoded: _Encoded, current: _OpenPart) -> None:
        for sink, piece in zip(current.files.sinks, encoded.pieces, strict=True):
            sink.write(piece)
        self._extend_checksums(encoded)
        current.room = [left - size for left, size in zip(current.room, encoded.sizes, strict=True)]
        current.part.add(encoded.batch)

    def _close(self, current: _OpenPart, *, is_last: bool) -> Part:
        number = current.part.number
        is_whole_table = number == 1 and is_last
        checksums = zip(current.checksums_before, self._checksums, strict=True)
        links = [
            PartLink(number, is_last, f"{before:x}", f"{after:x}") for before, after in checksums
        ]
        current.files.finish(None if is_whole_table else links)
        return current.part
