"""The elements and attributes of MediaWiki's export schema, 0.3 to 0.11, as the scanner takes them.

A file's version is only a hint, since real files mix the versions. So all are known at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sqlnorm.native.xml_scan import Content, XmlScanner
from sqlnorm.sources.xml.tables import THREAD_ELEMENTS, THREADS

_TEXT, _NUMBER, _TIME = Content.TEXT, Content.NUMBER, Content.TIME


@dataclass(frozen=True)
class _Record:
    """An element that gives a row."""

    paths: Sequence[str]  # From the root. Its parent is the record that the first one lies in.
    # Its values, by their paths from it. An attribute's has an @, and "." is its own text.
    columns: Mapping[str, Content]
    ends_batch: bool = False  # Whether the scanner may end a batch after it.

    @property
    def parent(self) -> int | None:
        """The number of the record that it lies in."""
        outer = [
            number
            for number, record in enumerate(_RECORDS)
            if self.paths[0].startswith(f"{record.paths[0]}/")
        ]
        return max(outer, default=None)


_AUTHOR = {
    "timestamp": _TIME,
    "contributor@deleted": _TEXT,
    "contributor/username": _TEXT,
    "contributor/id": _NUMBER,
    "contributor/ip": _TEXT,
    "comment": _TEXT,
    "comment@deleted": _TEXT,
}
_SLOT = {
    "origin": _NUMBER,
    "model": _TEXT,
    "format": _TEXT,
    "text": _TEXT,
    "text@deleted": _TEXT,
    "text@bytes": _NUMBER,
    "text@sha1": _TEXT,
    "text@id": _NUMBER,
    "text@location": _TEXT,
    "text@space": _TEXT,  # WikiTeam's way to write xml:space.
}


def _texts(*paths: str) -> dict[str, Content]:
    return dict.fromkeys(paths, _TEXT)


# In the order of the fields of `Scan`, and each after its parent.
_RECORDS = (
    _Record(
        ["mediawiki"],
        _texts("@version", "@xsi:schemaLocation", "@xml:lang", "siteinfo", "siteinfo/sitename")
        | _texts("siteinfo/dbname", "siteinfo/base", "siteinfo/generator", "siteinfo/case"),
    ),
    _Record(
        ["mediawiki/siteinfo/namespaces/namespace"], {".": _TEXT, "@key": _NUMBER, "@case": _TEXT}
    ),
    _Record(
        ["mediawiki/page"],
        {"id": _NUMBER, "ns": _NUMBER}
        | _texts("title", "redirect", "redirect@title", "restrictions", "sha1"),
        ends_batch=True,
    ),
    _Record(
        ["mediawiki/page/revision"],
        {"id": _NUMBER, "parentid": _NUMBER} | _texts("minor", "sha1") | _AUTHOR | _SLOT,
        ends_batch=True,
    ),
    _Record(["mediawiki/page/revision/content"], _texts("role") | _SLOT),
    _Record(
        ["mediawiki/page/upload"],
        {"size": _NUMBER}
        | _texts("filename", "src", "archivename", "sha1base36", "rel")
        | _texts("contents", "contents@encoding")
        | _AUTHOR,
        ends_batch=True,
    ),
    _Record(
        ["mediawiki/logitem", "mediawiki/page/logitem"],  # Before 0.7, the schema had the second.
        {"id": _NUMBER}
        | _texts("type", "action", "logtitle", "params", "text", "text@deleted")
        | _AUTHOR,
        ends_batch=True,
    ),
    _Record(
        # Dumps have the first name, and the schema has the second.
        ["mediawiki/page/DiscussionThreading", "mediawiki/page/discussionthreadinginfo"],
        {
            element: _TEXT if THREADS.table[column].type.is_string else _NUMBER
            for column, element in THREAD_ELEMENTS.items()
        },
    ),
)


class _Node(NamedTuple):
    """An element or an attribute. The numbers are places in the lists of nodes and records."""

    name: bytes
    parent: int | None
    record: int
    column: int | None = None
    starts_row: bool = False


def _nodes() -> list[_Node]:
    nodes: dict[tuple[str, ...], _Node] = {}

    def add(path: str, record: int) -> tuple[str, ...]:
        """Add a path's node, and those on the way to it."""
        steps = tuple(step for step in path.replace("@", "/@").split("/") if step not in ("", "."))
        for depth, step in enumerate(steps):
            parent = list(nodes).index(steps[:depth]) if depth else None
            nodes.setdefault(steps[: depth + 1], _Node(step.encode(), parent, record))
        return steps

    for number, record in enumerate(_RECORDS):
        for path in record.paths:
            steps = add(path, number)
            nodes[steps] = nodes[steps]._replace(starts_row=True)
            for column, inner_path in enumerate(record.columns):
                steps = add(f"{path}/{inner_path}", number)
                nodes[steps] = nodes[steps]._replace(column=column)
    return list(nodes.values())


_NODES = _nodes()


def new_scanner() -> XmlScanner:
    """A scanner for a MediaWiki XML file."""
    return XmlScanner(_RECORDS, _NODES)


@dataclass(frozen=True)
class Elements:
    """The values of some elements of one kind, such as revisions. Text is bytes here."""

    columns: Mapping[str, pa.Array]
    parents: pa.Array  # The number of each one's parent, such as its page, in the same scan.
    last_is_open: bool = False

    def __len__(self) -> int:
        return len(self.parents)

    def __getitem__(self, path: str) -> pa.Array:
        return self.columns[path]

    def first(self, count: int) -> "Elements":
        """The first ones."""
        columns = {path: values[:count] for path, values in self.columns.items()}
        return Elements(columns, self.parents[:count])

    def closed(self) -> "Elements":
        """Those that have ended."""
        return self.first(len(self) - 1) if self.last_is_open else self


class Scan(NamedTuple):
    """The elements in one batch of a document. Those still open at its start are repeated."""

    root: Elements
    namespaces: Elements
    pages: Elements
    revisions: Elements
    slots: Elements
    uploads: Elements
    log_items: Elements
    threads: Elements

    @classmethod
    def take(cls, scanner: XmlScanner) -> "Scan":
        """Take what a scanner has gathered."""
        return cls(*(Elements(*taken) for taken in scanner.take()))
