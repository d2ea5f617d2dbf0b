"""Tells from the first rows whether the disk is clearly too small for the rest."""

import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sqlnorm.errors import OutputError
from sqlnorm.messages import format_size
from sqlnorm.normalize.sort.spill import pack
from sqlnorm.normalize.sort.spool import SortSpace
from sqlnorm.progress import Advance

_SAMPLE_BYTES = 64 << 20  # Of rows: under a second's reading, and more than the reader runs ahead.
_ROWS_WEIGHED = 10_000
_MARGIN = 0.6  # Longer sorted runs compress better than the sample, and later rows may differ.


@dataclass(frozen=True)
class OutputSpace:
    """Where a command will write, and a function that estimates what some rows will take there."""

    folder: Path
    estimate_size: Callable[[pa.RecordBatch], int]


class Forecast:
    def __init__(
        self, source: str, size: int | None, store: SortSpace, output: OutputSpace | None
    ) -> None:
        """`size` is the source's. Without it, nothing is forecast."""
        self._source, self._size, self._store, self._output = source, size, store, output
        self._source_bytes = self._row_bytes = 0

    def counting(self, advance: Advance) -> Advance:
        def count(source_bytes: int) -> None:
            self._source_bytes += source_bytes
            advance(source_bytes)

        return count

    def see(self, batch: pa.RecordBatch) -> None:
        if not self._size or self._row_bytes >= _SAMPLE_BYTES:
            return
        self._row_bytes += batch.nbytes
        if self._row_bytes < _SAMPLE_BYTES:
            return
        sample = batch[:_ROWS_WEIGHED]
        sample_bytes = sample.nbytes
        total = self._row_bytes * self._size / self._source_bytes
        needs: list[tuple[Path, float, str]] = []
        if total > self._store.room and (folder := self._store.file.folder):
            spilled = (total - self._store.room) / sample_bytes * pack(sample).size
            needs.append((folder, spilled, "to sort (--temp-dir moves that)"))
        if self._output:
            written = total / sample_bytes * self._output.estimate_size(sample)
            needs.append((self._output.folder, written, "for the output"))
        by_disk: Counter[int] = Counter()
        for folder, size, _ in needs:
            by_disk[folder.stat().st_dev] += int(size)
        for folder, _, _ in needs:
            disk, free = folder.stat().st_dev, shutil.disk_usage(folder).free
            if free < _MARGIN * by_disk[disk]:
                uses = [
                    f"{format_size(n)} {use}" for at, n, use in needs if at.stat().st_dev == disk
                ]
                raise OutputError(
                    f"{self._source} needs about {' and '.join(uses)}, "
                    f"but {folder} has {format_size(free)} free."
                )
