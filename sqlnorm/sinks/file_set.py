"""The same rows in several formats: a sink, perhaps a compressor, and a file for each."""

from collections.abc import Sequence
from typing import Protocol

import pyarrow as pa

from sqlnorm.normalize.job import Job
from sqlnorm.normalize.table import NormalTable
from sqlnorm.sinks.base import Sink, Writer
from sqlnorm.sinks.compression import Compressor
from sqlnorm.sinks.csv import csv_rows
from sqlnorm.sinks.destination import Target


class File(Writer, Protocol):
    def close(self) -> None: ...


def estimated_size(targets: Sequence[Target], rows: pa.RecordBatch) -> int:
    """Roughly what these rows take in all targets. xz and Parquet do better than quick zstd."""
    text = csv_rows(rows)
    packed = pa.compress(text, "zstd").size * 3 // 4
    is_plain = [target.format.is_text and target.compression == "none" for target in targets]
    return sum(text.size if plain else packed for plain in is_plain)


class FileSet:
    def __init__(
        self,
        table: NormalTable,
        outputs: Sequence[tuple[Target, File]],
        level: int | None,
        job: Job,
        *,
        is_first: bool = True,
    ) -> None:
        self._files = [file for _, file in outputs]
        self._compressors: list[Compressor] = []
        self.sinks: list[Sink] = []
        for target, file in outputs:
            out: Writer = file
            if target.compression != "none":
                out = Compressor(file, target.compression, level, job.workers)
                self._compressors.append(out)
            self.sinks.append(target.format.sink(table, out, job.options, is_first=is_first))

    @property
    def notes(self) -> list[str]:
        return [note for sink in self.sinks for note in sink.notes]

    def close(self) -> None:
        """For when the sinks have finished."""
        for compressor in self._compressors:
            compressor.finish()
        for file in self._files:
            file.close()
