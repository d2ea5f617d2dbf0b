"""The file in a cache entry that lists a source's tables, so that later commands need not look."""

import hashlib
import json
from pathlib import Path
from typing import TypeVar

import msgspec

from sqlnorm.runtime.cache import LISTING
from sqlnorm.runtime.files import write_atomically

TableKey = tuple[str | None, str]  # A table's database and its name.


class ListedTable(msgspec.Struct, frozen=True):
    """What is known of a table without opening its copy."""

    database: str | None
    name: str
    columns: dict[str, str]  # Each column's type in DuckDB.
    has_long_decimals: bool  # Whether a column has more digits than DuckDB's DECIMAL.
    is_mediawiki: bool
    notes: list[str]
    is_copied: bool
    is_provisional: bool  # Whether the columns may change once the rows have been read.

    @property
    def key(self) -> TableKey:
        """The table's database and name, which identify it within its source."""
        return self.database, self.name


class Listing(msgspec.Struct, frozen=True):
    """The base class of what a listing file holds.

    It needs no version number, since each version of sqlnorm has cache entries of its own.
    """

    source: str  # For `sqlnorm cache` to show.


SomeListing = TypeVar("SomeListing", bound=Listing)


class TableListing(Listing, frozen=True):
    """The tables of a source that queries have found so far."""

    tables: list[ListedTable]
    has_all_tables: bool


def json_digest(content: object) -> str:
    """A short hash of a value's JSON."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]


def read_listing(folder: Path, kind: type[SomeListing]) -> SomeListing | None:
    """The listing in a cache entry, or None if it is missing or damaged."""
    try:
        content = json.loads((folder / LISTING).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(content, dict):
        return None
    checksum = content.pop("checksum", None)
    if checksum != json_digest(content):
        return None
    try:
        return msgspec.convert(content, kind)
    except msgspec.ValidationError:
        return None


def write_listing(folder: Path, listing: Listing) -> None:
    """Write a listing and its checksum, atomically."""
    content = msgspec.to_builtins(listing)
    write_atomically(
        folder / LISTING, json.dumps(content | {"checksum": json_digest(content)}).encode()
    )
