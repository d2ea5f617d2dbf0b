"""The same rows in several formats: a sink, perhaps a compressor, and a file for each."""

from collections.abc import Sequence
from typing import Protocol

from sqlnorm.normalize.job import Job
from sqlnorm.normalize.table import NormalTable
from sqlnorm.sinks.base import Sink, Writer
from sqlnorm.sinks.compression import Compressor
from sqlnorm.sinks.destination import Target


class File(Writer, Protocol):
    def close(self) -> None: ...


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
