"""Estimates from a source's first rows whether the disk is clearly too small for the rest."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sqlnorm.errors import OutputError
from sqlnorm.messages import format_size
from sqlnorm.normalize.sort.spill import compress_block
from sqlnorm.normalize.sort.spool import SortSpace
from sqlnorm.progress import Advance

_SAMPLE_BYTES = 64 << 20  # Of rows: under a second's reading, and more than the reader runs ahead.
_COMPRESSED_ROWS = 10_000  # Enough to learn how well the rows compress.
_MARGIN = 0.6  # Longer sorted runs compress better than the sample, and later rows may differ.


@dataclass(frozen=True)
class OutputSpace:
    """Where a command will write, and a function that estimates what some rows will take there."""

    folder: Path
    estimate_size: Callable[[pa.RecordBatch, int | None], int]  # See `WriteOptions`.


@dataclass(frozen=True)
class _Need:
    folder: Path
    size: float
    is_for_sort: bool

    @property
    def device(self) -> int:
        return self.folder.stat().st_dev

    def __str__(self) -> str:
        purpose = "to sort" if self.is_for_sort else "for the output"
        return f"{format_size(self.size)} {purpose}"


class DiskForecast:
    """Watches the start of a read, and raises OutputError if the rest will not fit on the disk."""

    def __init__(
        self,
        source_name: str,
        source_size: int | None,
        space: SortSpace,
        output: OutputSpace | None,
    ) -> None:
        """Without a `source_size` it does nothing."""
        self._source_name = source_name
        self._source_size = source_size
        self._space = space
        self._output = output
        self._source_bytes_read = 0
        self._row_bytes_read = 0
        self._is_done = False

    def counting(self, advance: Advance) -> Advance:
        """Wrap the source's progress callback, to learn how much of it has been read."""

        def count(source_bytes: int) -> None:
            self._source_bytes_read += source_bytes
            advance(source_bytes)

        return count

    def add(self, batch: pa.RecordBatch, is_compact: bool) -> None:
        """Count a batch. The one that completes the sample triggers the only check.

        A page's history may shrink threefold or a thousandfold, and a few rows do not show which.
        So for the rows of a compact spool, the sample is what has reached the disk.
        """
        if not self._source_size or self._is_done or not batch.num_rows:
            return
        self._row_bytes_read += batch.nbytes
        spilled = self._space.file.size
        if (spilled if is_compact else self._row_bytes_read) < _SAMPLE_BYTES:
            return
        self._is_done = True
        total = self._row_bytes_read * self._source_size / self._source_bytes_read
        sample = batch[:_COMPRESSED_ROWS]
        compressed = sample.nbytes * spilled // self._row_bytes_read if is_compact else None
        needs = self._needs(sample, compressed, total)
        for need in needs:
            self._require_room(need.folder, [each for each in needs if each.device == need.device])

    def _needs(
        self, sample: pa.RecordBatch, compressed: int | None, total_row_bytes: float
    ) -> list[_Need]:
        needs = []
        spilled_bytes = total_row_bytes - self._space.row_budget
        if spilled_bytes > 0 and (folder := self._space.file.folder):
            on_disk = compress_block(sample).size if compressed is None else compressed
            size = spilled_bytes / sample.nbytes * on_disk
            needs.append(_Need(folder, size, is_for_sort=True))
        if self._output:
            size = total_row_bytes / sample.nbytes * self._output.estimate_size(sample, compressed)
            needs.append(_Need(self._output.folder, size, is_for_sort=False))
        return needs

    def _require_room(self, folder: Path, needs: list[_Need]) -> None:
        free = shutil.disk_usage(folder).free
        if free >= _MARGIN * sum(need.size for need in needs):
            return
        advice = {}
        if any(need.is_for_sort for need in needs):
            advice["temp_dir"] = "To sort on another disk, pass --temp-dir."
        raise OutputError(
            f"{self._source_name} needs about {' and '.join(map(str, needs))}, "
            f"but {folder} has {format_size(free)} free. Free some space there.",
            advice,
        )
