"""One table's rows in several formats at once: a sink, maybe a compressor, and a file for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import pyarrow as pa

from sqlnorm.formats import XML, FileType, validate_level
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.compression import Compressor
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workers import Workers
from sqlnorm.sinks.base import Sink, open_sink
from sqlnorm.sinks.csv import csv_rows
from sqlnorm.sources.part_links import PartLink


@dataclass(frozen=True)
class WriteOptions:
    """The file types to write each table in, and how."""

    types: Sequence[FileType]
    level: int | None = None
    ddl: DdlOptions = field(default_factory=DdlOptions)

    def __post_init__(self) -> None:
        validate_level(self.level, self.types)

    @property
    def forms(self) -> ValueForms:
        """The forms of the values that these formats take."""
        takes_mysql = [file_type.format.has_mysql_values for file_type in self.types]
        return ValueForms(portable=not all(takes_mysql), mysql=any(takes_mysql))

    @property
    def xml_type(self) -> FileType | None:
        """The file type of the XML documents, if those are wanted."""
        return next((file_type for file_type in self.types if file_type.format is XML), None)

    def without_xml(self) -> "WriteOptions":
        """The options for the files that hold one table each."""
        return replace(self, types=[each for each in self.types if each.format is not XML])

    def estimate_size(self, rows: pa.RecordBatch, compressed: int | None = None) -> int:
        """Roughly the bytes that these rows would take, in all file types together.

        Pass their `compressed` size if they are too few to show it.
        """
        text = csv_rows(rows)
        if compressed is None:
            compressed = pa.compress(text, "zstd").size * 3 // 4  # xz and Parquet beat quick zstd.
        return sum(
            text.size if file_type.format.is_text and not file_type.compression else compressed
            for file_type in self.types
        )


class ClosableOutput(Output, Protocol):
    """A file or standard output."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class TableOutput:
    """A table to write, and the name and permissions of its files."""

    table: NormalizedTable
    stem: str
    permissions: Permissions


class FileSet:
    """The sinks that write a table, or a part of it, to one file for each file type."""

    def __init__(
        self,
        table: NormalizedTable,
        files: Sequence[ClosableOutput],
        options: WriteOptions,
        workers: Workers,
        *,
        is_first_part: bool = True,
    ) -> None:
        self._files = files
        self._compressors: list[Compressor] = []
        self.sinks: list[Sink] = []
        for file_type, file in zip(options.types, files, strict=True):
            out: Output = file
            if file_type.compression:
                peers = list(self._compressors)
                out = Compressor(file, file_type.compression, options.level, workers, peers)
                self._compressors.append(out)
            self.sinks.append(
                open_sink(
                    file_type.format,
                    table,
                    out,
                    options.ddl,
                    is_first_part=is_first_part,
                    workers=workers,
                )
            )
        self._end_section()  # Opening a sink has written what comes before its rows.

    def _end_section(self) -> None:
        for compressor in self._compressors:
            compressor.end_section()

    @property
    def notes(self) -> list[str]:
        """What the sinks have to say for the summary."""
        return [note for sink in self.sinks for note in sink.notes]

    def finish(self, links: Sequence[PartLink] | None = None) -> None:
        """Write what follows the rows, and close the files. A part has a link for each file."""
        self._end_section()
        for place, sink in enumerate(self.sinks):
            sink.finish(links[place] if links else None)
        for compressor in self._compressors:
            compressor.finish()
        for file in self._files:
            file.close()
