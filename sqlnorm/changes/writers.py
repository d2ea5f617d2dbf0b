"""Writes a change set in any format."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name

import pyarrow as pa

from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.changes.stored_header import METADATA_KEY, header_to_json
from sqlnorm.formats import Format
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.workers import Workers
from sqlnorm.sinks.base import RowWriter, row_writer


class ChangeWriter(ABC):
    """Writes a change set in one format. Creating it writes whatever comes before the rows."""

    def __init__(self, header: ChangeSetHeader, out: Output) -> None:
        self.header = header
        self.out = out

    @abstractmethod
    def write(self, changes: pa.RecordBatch) -> None:
        """Write the next batch of changes."""

    @abstractmethod
    def finish(self, header: ChangeSetHeader) -> None:
        """Write what follows the rows. Only this header has the final fingerprints and counts."""


class _RowChangeWriter(ChangeWriter):
    """Writes the changes as rows, in any format that is not a script."""

    def __init__(
        self, writer: type[RowWriter], header: ChangeSetHeader, out: Output, workers: Workers
    ) -> None:
        super().__init__(header, out)
        self._writer = writer(out, header.file_schema, header.key, workers=workers)

    def write(self, changes: pa.RecordBatch) -> None:
        self._writer.write(self._writer.encode(changes))

    def finish(self, header: ChangeSetHeader) -> None:
        self._writer.finish({METADATA_KEY: header_to_json(header)})


def open_change_writer(
    file_format: Format, header: ChangeSetHeader, out: Output, workers: Workers
) -> ChangeWriter:
    """Begin to write a change set in a format."""
    if not file_format.change_writer:
        return _RowChangeWriter(row_writer(file_format), header, out, workers)
    writer: type[ChangeWriter] = resolve_name(file_format.change_writer)
    return writer(header, out)
