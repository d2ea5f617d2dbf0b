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

from sqlnorm.messages import printable
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.base import open_sink
from sqlnorm.sinks.file_set import ClosableOutput, FileSet, WriteOptions
from sqlnorm.sinks.jsonl import jsonl_rows
from sqlnorm.sources.part_links import PartLink

CreateFiles = Callable[[int], Sequence[ClosableOutput]]  # Given a part's number, one for each type.


@dataclass
class Part:
    number: int
    rows: int = 0
    first_row: TableBatch | None = None
    last_row: TableBatch | None = None


def key_values(row: TableBatch | None, key: Sequence[str]) -> list[Any] | None:
    """As JSONL spells it."""
    if not row or not key:
        return None
    return list(json.loads(jsonl_rows(row.portable_for_text.select(key)).to_pybytes()).values())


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
        self, table: NormalizedTable, options: WriteOptions, size: int, workspace: Workspace
    ) -> None:
        self._table, self._options, self._size, self._workspace = table, options, size, workspace
        # Rows are encoded before it is known which part's sinks will get them.
        self._encoders = [
            open_sink(each.format, table, io.BytesIO(), options.ddl) for each in options.types
        ]
        self.notes = [note for encoder in self._encoders for note in encoder.notes]
        # For each format: of all rows so far, and of those before the part that is open.
        self._checksums = self._checksums_before = [0] * len(options.types)

    def write(self, create: CreateFiles, finished: Sequence[int] = ()) -> Iterator[Part]:
        """Yield each part once its files are closed.

        `finished` has the row counts of leading parts that exist already, and are passed over.
        """
        table, done = self._table, sum(finished)
        if finished and done == table.rows:
            return
        part = Part(len(finished) + 1)
        files, room = self._open(part, create)
        label = f"writing {printable(table.name)}"
        with self._workspace.progress.stage(label, table.rows, "rows") as advance:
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
        chunk = TableBatch(self._table, rows)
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

    def _open(self, part: Part, create: CreateFiles) -> tuple[FileSet, list[int]]:
        outs, workers = create(part.number), self._workspace.workers
        files = FileSet(self._table, outs, self._options, workers, is_first_part=part.number == 1)
        return files, [self._size] * len(outs)

    def _add(self, taken: _Encoded, part: Part, files: FileSet) -> None:
        for sink, piece in zip(files.sinks, taken.pieces, strict=True):
            sink.write(piece)
        self._extend_checksums(taken)
        part.rows += taken.rows.num_rows
        part.first_row = part.first_row or TableBatch(self._table, taken.rows[:1])
        part.last_row = TableBatch(self._table, taken.rows[-1:])

    def _close(self, part: Part, files: FileSet, *, is_last: bool) -> Part:
        links = zip(files.sinks, self._checksums_before, self._checksums, strict=True)
        for sink, before, after in links:
            link = PartLink(part.number, is_last, f"{before:x}", f"{after:x}")
            is_whole_table = part.number == 1 and is_last
            sink.finish(None if is_whole_table else link)
        files.close()
        self._checksums_before = self._checksums
        return part
