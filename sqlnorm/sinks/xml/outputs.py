"""Writes a document's XML as one stream, or as multistream bzip2 with an index."""

import pyarrow as pa

from sqlnorm.formats import BZIP2, Compression
from sqlnorm.runtime.compression import Compressor
from sqlnorm.runtime.files import PendingFile, StandardOutput
from sqlnorm.runtime.workers import Workers
from sqlnorm.sinks.xml.markup import as_buffer, joined
from sqlnorm.sinks.xml.pages import EncodedGroup

PAGES_PER_STREAM = 100


class XmlOutput:
    """A file or standard output, compressed or not. Call `finish` after the last write."""

    def __init__(
        self,
        file: PendingFile | StandardOutput,
        compression: Compression | None,
        level: int | None,
        workers: Workers,
    ) -> None:
        self._out = Compressor(file, compression, level, workers) if compression else file

    def write(self, data: bytes | pa.Buffer) -> None:
        """Write XML that is not part of a page."""
        self._out.write(data)

    def write_pages(self, group: EncodedGroup) -> None:
        """Write the XML of some revisions."""
        self.write(as_buffer(group.xml))

    def end_section(self) -> None:
        """Mark the end of the header, of the pages, or of the log items."""

    def finish(self) -> None:
        """Write what the compressor still holds."""
        if isinstance(self._out, Compressor):
            self._out.finish()


class MultistreamOutput(XmlOutput):
    """bzip2, with a stream for each section and for every 100 pages, and an index of the pages."""

    _out: Compressor

    def __init__(
        self,
        file: PendingFile | StandardOutput,
        index: PendingFile | None,
        level: int | None,
        workers: Workers,
    ) -> None:
        super().__init__(file, BZIP2, level, workers)
        self._file = file
        self._index = Compressor(index, BZIP2, level, workers) if index else None
        self._offset = 0  # Of the first stream that is not yet written.
        self._is_empty = True  # These three describe the current stream.
        self._room = PAGES_PER_STREAM
        self._entries: list[pa.Array] = []

    def write(self, data: bytes | pa.Buffer) -> None:
        if len(data):
            self._is_empty = False
            self._out.write(data)

    def write_pages(self, group: EncodedGroup) -> None:
        page = row = 0
        while len(group.page_starts) - page > self._room:
            next_page = page + self._room
            next_row = group.page_starts[next_page].as_py()
            self._add(group.xml[row:next_row], group.index_entries[page:next_page])
            self.end_section()
            page, row = next_page, next_row
        self._add(group.xml[row:], group.index_entries[page:])

    def _add(self, xml: pa.Array, entries: pa.Array) -> None:
        self.write(as_buffer(xml))
        if len(entries):
            self._entries.append(entries)
            self._room -= len(entries)

    def end_section(self) -> None:
        if self._is_empty:
            return
        entries = self._entries
        self._out.end_stream(then=lambda: self._add_to_index(entries))
        self._is_empty, self._room, self._entries = True, PAGES_PER_STREAM, []

    def _add_to_index(self, entries: list[pa.Array]) -> None:
        """List the pages of the stream that has just been written."""
        if self._index:
            for some in entries:
                self._index.write(as_buffer(joined(str(self._offset), some)))
        self._offset = self._file.size

    def finish(self) -> None:
        super().finish()
        if self._index:
            self._index.finish()
