"""Which wiki, and which of its dump runs, a source is from."""

import re
from dataclasses import dataclass

_STEM = re.compile(r"(?P<wiki>[a-z][a-z0-9_]*)-(?:(?P<date>\d{8})|latest)(?:-|$)")
_HEADER = re.compile(rb"^-- Host: \S+\s+Database: (\w+)\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """A wiki or database, and the date of its dump. Each is None if it is not known."""

    wiki: str | None = None
    date: str | None = None

    @property
    def label(self) -> str:
        return "_".join(filter(None, (self.wiki, self.date)))


def run_in_name(stem: str) -> Run | None:
    """The run that a name such as enwiki-20260101-page tells of."""
    found = _STEM.match(stem)
    return Run(found["wiki"], found["date"]) if found else None


def run_in_header(head: bytes) -> Run:
    """The database that mysqldump names in the first lines of a dump."""
    found = _HEADER.search(head)
    return Run(found[1].decode()) if found else Run()
