"""A SQL dump as a source: one file, the parts of one of our MySQL scripts, or standard input."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import islice, pairwise

from sqlnorm.errors import DumpError
from sqlnorm.messages import name_of, named
from sqlnorm.model.database import Origin
from sqlnorm.runtime.decompression import CHUNK_BYTES, read_chunks, read_head
from sqlnorm.runtime.input_files import InputFile
from sqlnorm.sources.base import FileSource, ReadRequest, SourceBatch, SourceContents
from sqlnorm.sources.origin import origin_in_header, origin_in_name
from sqlnorm.sources.part_links import PartLink, require_linked
from sqlnorm.sources.sql.reader import DumpReader
from sqlnorm.sources.sql.stream import SqlStream
from sqlnorm.sources.sql.tool_messages import TOOL_MESSAGE
from sqlnorm.sources.sql.wrong_files import HEAD_BYTES, refuse_mysql_shell_file, wrong_file_problem

_DAMAGE_SEARCH_BYTES = 64 << 20
# A dump tool's header, or after any comments, a statement that dumps begin with.
_START_OF_DUMP = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\s++|(?:--|#|%b)[^\n]*+\n|/\*(?!M?!).*?\*/)*?"
    rb"(?:-- (?:MySQL|MariaDB) dump \d|/\*M?!\d{5}"
    rb"|(?:(?:CREATE|DROP) (?:TABLE|DATABASE)|INSERT INTO) [^,\n]*[(;]|SET [^,\n]*[=;]|USE \S+;)"
    % TOOL_MESSAGE,
    re.IGNORECASE | re.DOTALL,
)


def read_file(
    reader: DumpReader,
    path: InputFile,
    request: ReadRequest,
    database: str | None = None,
    delimiter: bytes = b";",
    may_be_empty: bool = False,
) -> Iterator[SourceBatch]:
    """Feed one file of a dump to its reader."""
    size = min(CHUNK_BYTES, request.batch_bytes)
    with closing(read_chunks(path, size, request.advance, request.threads)) as chunks:
        stream = SqlStream(name_of(path), chunks, delimiter)
        if may_be_empty and not stream.peek(1) and not stream.was_cut:
            return
        refuse_mysql_shell_file(stream.peek(HEAD_BYTES), stream.name)
        try:
            yield from reader.read(stream, database)
        except DumpError:
            # Damaged compressed data shows as bad SQL before its checksum fails, and the damage is
            # the better thing to report. A pipe might make us wait, and so would a large file.
            if path.is_file():
                with suppress(EOFError):
                    for _ in islice(chunks, _DAMAGE_SEARCH_BYTES // size):
                        pass
            raise


def _are_whole_tables(links: Sequence[PartLink]) -> bool:
    """Whether one file holds every part of its tables in order, as when `cat` joins them."""
    if not links:
        return True
    for previous, link in pairwise(links):
        if previous.is_last:
            follows = link.number == 1
        else:
            follows = link.number == previous.number + 1 and link.before == previous.after
        if not follows:
            return False
    return links[0].number == 1 and links[-1].is_last


class DumpSource(FileSource):
    """SQL in one or more files, which are read as one dump."""

    @classmethod
    def recognizes(cls, head: bytes) -> bool:
        return bool(_START_OF_DUMP.match(head)) and not wrong_file_problem(head)

    @cached_property
    def origin(self) -> Origin:
        if origin := origin_in_name(self.stem):
            return origin
        if not self.size:  # Reading the header of a pipe would consume it.
            return Origin()
        return origin_in_header(read_head(self.paths[0], HEAD_BYTES))

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        reader = DumpReader(self, request, contents)
        yield from self.feed(reader, request, contents)
        yield from reader.finish()
        if self.size and not request.definitions_only:
            self._refuse_rows_in_text_file(contents)

    def feed(
        self, reader: DumpReader, request: ReadRequest, contents: SourceContents
    ) -> Iterator[SourceBatch]:
        """Pass the SQL to a reader, which may go on to read other files."""
        if len(self.paths) > 1:
            yield from self._read_parts(reader, request, contents)
        else:
            yield from read_file(reader, self.paths[0], request)
            if not _are_whole_tables(reader.markers.parts):
                reader.note_incomplete(
                    self.name,
                    "it holds only part of a table that was written in parts",
                    "Put all parts in one folder, under their original names.",
                )

    def _read_parts(
        self, reader: DumpReader, request: ReadRequest, contents: SourceContents
    ) -> Iterator[SourceBatch]:
        links: list[PartLink | None] = []
        for path in self.paths:
            yield from read_file(reader, path, request)
            links.append(reader.markers.parts[-1] if reader.markers.parts else None)
        # A link is at its part's end, which a peek or a cut leaves out. 0.1.0 wrote no links.
        saw_every_end = not request.peek and contents.complete is not False
        if all(links) or (any(links) and saw_every_end):
            require_linked(self.paths, links)

    def _refuse_rows_in_text_file(self, contents: SourceContents) -> None:
        for table in contents.tables:
            if not table.rows and table.definition.name == self.stem:
                beside = self.paths[0].with_name(f"{self.stem}.txt")
                if beside.is_file() and beside.stat().st_size:
                    raise DumpError(
                        f"{self.name} has no rows for {named(self.stem)}: mysqldump --tab has put "
                        f"them in {name_of(beside)}. Dump the table again without --tab."
                    )
