"""Dumps on disk and on standard input."""

import os
import re
import sys
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from sqlnorm.errors import DumpError
from sqlnorm.progress import Advance
from sqlnorm.sources.base import Contents, Request, Rows, Source
from sqlnorm.sources.dump import DumpReader
from sqlnorm.sources.runs import Run, run_in_header, run_in_name
from sqlnorm.sources.script import Script
from sqlnorm.sources.signatures import HEAD_BYTES, refuse_mysql_shell_file
from sqlnorm.sources.streams import Chunks, decompressed
from sqlnorm.text import named, printable
from sqlnorm.workers import ahead

CHUNK_BYTES = 1 << 20  # Still in cache when the scanner gets to it.
_CHUNKS_AHEAD = 16
_HEADER_BYTES = 4096
_DAMAGE_SEARCH_BYTES = 64 << 20
_COMPRESSED = r"(?:\.(?:gz|bz2|xz|zst))"
DUMP_NAME = re.compile(rf"(.+?)(?:\.mysql)?\.sql{_COMPRESSED}*", re.IGNORECASE | re.DOTALL)


def stem_of(path: Path) -> str:
    dump = DUMP_NAME.fullmatch(path.name)
    return dump[1] if dump else Path(re.sub(rf"{_COMPRESSED}$", "", path.name)).stem


def name_of(path: Path | None) -> str:
    return printable(str(path)) if path else "standard input"


def _raw_chunks(path: Path | None, size: int, advance: Advance) -> Iterator[bytes]:
    try:
        # Unbuffered, so that a thread which waits on a pipe holds no lock that exiting needs.
        with path.open("rb", 0) if path else nullcontext(sys.stdin.buffer) as file:
            while chunk := os.read(file.fileno(), size):
                advance(len(chunk))
                yield chunk
    except OSError as error:
        raise DumpError(f"cannot read {name_of(path)}: {error.strerror}.") from None


def chunks_of(path: Path | None, size: int, advance: Advance) -> Chunks:
    """A file's text, decompressed on another thread. No path is standard input."""
    raw = _raw_chunks(path, size, advance)
    return ahead(decompressed(raw, name_of(path), size), _CHUNKS_AHEAD)


def read_file(
    reader: DumpReader,
    path: Path | None,
    request: Request,
    database: str | None = None,
    delimiter: bytes = b";",
    may_be_empty: bool = False,
) -> Iterator[Rows]:
    size = min(CHUNK_BYTES, request.batch_bytes)
    with closing(chunks_of(path, size, request.advance)) as chunks:
        script = Script(name_of(path), chunks, delimiter)
        if may_be_empty and not script.peek(1) and not script.was_cut:
            return
        refuse_mysql_shell_file(script.peek(HEAD_BYTES), script.name)
        try:
            yield from reader.read(script, database)
        except DumpError:
            # Damage shows as nonsense before it shows in a checksum, and is the better thing to
            # report. A pipe may make us wait, and so would all of a large file.
            if path and path.is_file():
                with suppress(EOFError):
                    deque(islice(chunks, _DAMAGE_SEARCH_BYTES // size), maxlen=0)
            raise


class DumpFile(Source):
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.paths = [path] if path else []
        self.name = name_of(path)
        # A pipe's name, such as /dev/fd/63, says nothing.
        is_file = path is not None and path.is_file()
        self.stem = stem_of(path) if path and is_file else ""
        self.size = path.stat().st_size if path and is_file else None

    @cached_property
    def run(self) -> Run:
        if named_run := run_in_name(self.stem):
            return named_run
        if self.size:
            with (
                closing(chunks_of(self.path, _HEADER_BYTES, lambda _: None)) as chunks,
                suppress(DumpError, EOFError),  # A fault in the file is for `read` to report.
            ):
                return run_in_header(next(chunks, b""))
        return Run()

    def read(self, request: Request, contents: Contents) -> Generator[Rows, None, None]:
        reader = DumpReader(self, request, contents)
        yield from read_file(reader, self.path, request)
        yield from reader.finish()
        if not request.definitions_only:
            self._refuse_rows_beside(contents)

    def _refuse_rows_beside(self, contents: Contents) -> None:
        for table in contents.tables:
            if self.path and not table.rows and table.definition.name == self.stem:
                beside = self.path.with_name(f"{self.stem}.txt")
                if beside.is_file() and beside.stat().st_size:
                    raise DumpError(
                        f"{self.name} has no rows for {named(self.stem)}: mysqldump --tab has put "
                        f"them in {name_of(beside)}. Dump the table again without --tab."
                    )
