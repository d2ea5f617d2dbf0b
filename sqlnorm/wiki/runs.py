"""Which wiki, and which of its runs, a source is from."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlnorm.errors import DumpError
from sqlnorm.sources.base import Source
from sqlnorm.sources.files import DumpFile, chunks_of

_STEM = re.compile(r"(?P<wiki>[a-z][a-z0-9_]*)-(?:(?P<date>\d{8})|latest)(?:-|$)")
_HEADER = re.compile(rb"^-- Host: \S+\s+Database: (\w+)\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """None is what nothing tells."""

    wiki: str | None = None
    date: str | None = None

    @property
    def label(self) -> str:
        return "_".join(filter(None, (self.wiki, self.date)))


def run_of(source: Source) -> Run:
    """From a name such as enwiki-20260101-page, or else from the database in a dump's header."""
    if named := _STEM.match(source.stem):
        return Run(named["wiki"], named["date"])
    if isinstance(source, DumpFile) and source.path and source.size:
        return Run(_database_in_header(source.path))
    return Run(source.database)


def short_name(source: Source) -> str:
    """For records that outlive this machine's folders."""
    return source.name if source.database else Path(source.name).name


def _database_in_header(path: Path) -> str | None:
    # A fault in the file is for its reader to report.
    with closing(chunks_of(path, 1 << 12, lambda _: None)) as chunks, suppress(DumpError, EOFError):
        if found := _HEADER.search(next(chunks, b"")):
            return found[1].decode()
    return None
