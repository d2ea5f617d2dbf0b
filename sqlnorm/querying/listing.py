"""The file in a cache entry that lists a source's tables, so that later queries need not look."""

import hashlib
import json
from pathlib import Path

import msgspec

from sqlnorm.runtime.files import PendingFiles

TableKey = tuple[str | None, str]  # A table's database and its name.


class ListedTable(msgspec.Struct, frozen=True):
    """What is known of a table without opening its copy."""

    database: str | None
    name: str
    columns: dict[str, str]  # Each column's type in DuckDB.
    has_long_decimals: bool  # Whether a column has more digits than DuckDB's DECIMAL.
    notes: list[str]
    is_copied: bool
    is_provisional: bool  # Whether the columns may change once the rows have been read.

    @property
    def key(self) -> TableKey:
        """What tells it from the source's other tables."""
        return self.database, self.name


class TableListing(msgspec.Struct, frozen=True):
    """A source's tables, as far as they have been found.

    It needs no version number, since each version of sqlnorm has cache entries of its own.
    """

    source: str  # For `sqlnorm cache` to show.
    tables: list[ListedTable]
    has_all_tables: bool


def json_digest(content: object) -> str:
    """A short hash of a value's JSON."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]


def read_listing(path: Path) -> TableListing | None:
    """The listing in a file, or None if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(content, dict):
        return None
    checksum = content.pop("checksum", None)
    if checksum != json_digest(content):
        return None
    try:
        return msgspec.convert(content, TableListing)
    except msgspec.ValidationError:
        return None


def write_listing(path: Path, listing: TableListing) -> None:
    """Write a listing and its checksum, atomically."""
    content = msgspec.to_builtins(listing)
    with PendingFiles() as files:
        file = files.create(path)
        file.write(json.dumps(content | {"checksum": json_digest(content)}).encode())
        file.close()
