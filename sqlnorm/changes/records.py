"""The table sqlnorm_tables, which says where each loaded table came from.

Each row has its own format version. Version 2 added `description` and `structure`.
"""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields, replace

from sqlnorm.messages import named
from sqlnorm.model.database import Namespace, Origin
from sqlnorm.model.description import Description
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.stored_description import description_from_json

RECORDS = "sqlnorm_tables"
FORMAT_VERSION = 2
ADDED_IN_VERSION_2 = ("description", "structure")


@dataclass(frozen=True)
class Record:
    """One row of sqlnorm_tables: a load of a table, or an append to it."""

    table_name: str
    source: str
    wiki: str | None
    dump_date: str | None
    checksum: str | None  # None for a pipe, a live database, or a table that changes have moved on.
    options: str  # JSON: those that bear on the result.
    source_tables: int  # How many tables the source holds.
    namespaces: str | None  # JSON, for the views.
    row_count: int = 0
    fingerprint: str | None = None  # None once rows have been appended.
    format_version: int = FORMAT_VERSION
    description: str | None = None  # JSON: the table that was loaded.
    structure: str | None = None  # JSON: the columns, indexes and constraints that we made.

    @property
    def origin(self) -> Origin:
        return Origin(self.wiki, self.dump_date)

    @property
    def namespace_list(self) -> list[Namespace]:
        return [Namespace(int(row[0]), *row[1:]) for row in json.loads(self.namespaces or "[]")]

    @property
    def loaded_description(self) -> Description | None:
        """The table as it was loaded. None for an append, and for a record of version 1."""
        if self.description is None:
            return None
        return description_from_json(self.description, f"the record of {named(self.table_name)}")

    @property
    def is_append(self) -> bool:
        """Whether this records rows that --data-only added, rather than a table that we made."""
        return bool(json.loads(self.options).get("data_only"))

    def with_fingerprint(self, fingerprint: Fingerprint) -> "Record":
        """The record of a table that holds this content."""
        return replace(self, row_count=fingerprint.rows, fingerprint=str(fingerprint))

    def as_row(self, columns: Collection[str]) -> dict[str, object]:
        """The values for a sqlnorm_tables with these columns, which may be those of version 1."""
        row = asdict(self)
        if not set(ADDED_IN_VERSION_2) <= set(columns):
            row = {name: value for name, value in row.items() if name not in ADDED_IN_VERSION_2}
            return row | {"format_version": 1}
        if self.description is not None:
            row["format_version"] = FORMAT_VERSION
        return row


COLUMNS = [field.name for field in fields(Record)]


def definition(long_text: str) -> str:
    """The columns as SQL. `long_text` is the database's type for text of any length."""
    first = [
        f"{field.name} {'BIGINT' if field.type is int else 'TEXT'}"
        for field in fields(Record)
        if field.name not in ADDED_IN_VERSION_2
    ]
    added = [f"{name} {long_text}" for name in ADDED_IN_VERSION_2]
    return ", ".join([*first, "loaded_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP", *added])
