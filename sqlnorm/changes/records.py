"""The table sqlnorm_tables, which says where each loaded table came from.

Each row has its own format version. Version 2 added `description`, `structure` and the key.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import msgspec

from sqlnorm.errors import DumpError
from sqlnorm.messages import named
from sqlnorm.model.database import Namespace, Origin
from sqlnorm.model.description import Description
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.stored import Schema
from sqlnorm.model.stored_description import description_from_json

RECORDS = "sqlnorm_tables"
FORMAT_VERSION = 2

# The stored schema, apart from the key and `loaded_at`, which the database fills in.
_VERSION_1_COLUMNS = {
    "table_name": "TEXT",
    "source": "TEXT",
    "wiki": "TEXT",
    "dump_date": "TEXT",
    "checksum": "TEXT",
    "options": "TEXT",
    "source_tables": "BIGINT",
    "namespaces": "TEXT",
    "row_count": "BIGINT",
    "fingerprint": "TEXT",
    "format_version": "BIGINT",
}
ADDED_IN_VERSION_2 = ("description", "structure")  # Both are text of any length.
COLUMNS = (*_VERSION_1_COLUMNS, *ADDED_IN_VERSION_2)


class _StoredNamespace(msgspec.Struct, array_like=True):
    """One entry of the `namespaces` column."""

    id: int
    name: str
    canonical_name: str


class StoredOptions(msgspec.Struct):
    """The keys of the `options` column that are read. `options_signature` writes it."""

    text: tuple[str, ...] = ()
    no_indexes: bool = False
    no_constraints: bool = False
    data_only: bool = False
    where: str | None = None
    source_table: str | None = None  # If the source spells the name in another letter case.
    topped_up: bool = False  # `apply` adds this one, with the rows of an adds-changes file.


def namespaces_to_json(namespaces: Iterable[Namespace]) -> str:
    """The text of the `namespaces` column."""
    return json.dumps(msgspec.to_builtins([_StoredNamespace(*each) for each in namespaces]))


@dataclass(frozen=True)
class Record:
    """One row of sqlnorm_tables: a load of a table, or an append to it."""

    table_name: str
    source: str
    wiki: str | None
    dump_date: str | None
    checksum: str | None  # None for a pipe or a live database, and after a change set.
    options: str  # JSON: the options that affect the table.
    source_tables: int  # How many tables the source holds.
    namespaces: str | None  # JSON, for the views.
    row_count: int = 0
    fingerprint: str | None = None  # None once rows have been appended.
    format_version: int = FORMAT_VERSION
    description: str | None = None  # JSON: the table that was loaded.
    structure: str | None = None  # JSON: the columns, indexes and constraints that we made.

    @property
    def origin(self) -> Origin:
        """The wiki and date of the dump that the table was loaded from."""
        return Origin(self.wiki, self.dump_date)

    @property
    def namespace_list(self) -> list[Namespace]:
        """The wiki's namespaces, or an empty list if they are unknown."""
        stored = self.parse(self.namespaces or "[]", list[_StoredNamespace])
        return [Namespace(each.id, each.name, each.canonical_name) for each in stored]

    @property
    def load_options(self) -> StoredOptions:
        """The options that the table was loaded with."""
        return self.parse(self.options, StoredOptions)

    @property
    def source_table(self) -> str:
        """The table's name in its source."""
        return self.load_options.source_table or self.table_name

    def parse(self, text: str, schema: type[Schema]) -> Schema:
        """Parse one of this record's JSON columns. Their version is the record's own."""
        try:
            return msgspec.convert(json.loads(text), schema, strict=False)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise DumpError(
                f"the record of {named(self.table_name)} in {RECORDS} is damaged ({error}). "
                "Delete that row, and load the table again."
            ) from None

    @property
    def loaded_description(self) -> Description | None:
        """The table as it was loaded. None for an append, and for a record of version 1."""
        if self.description is None:
            return None
        return description_from_json(self.description, f"the record of {named(self.table_name)}")

    @property
    def is_append(self) -> bool:
        """Whether this records rows that --data-only added, rather than a table that we made."""
        return self.load_options.data_only

    def with_fingerprint(self, fingerprint: Fingerprint) -> "Record":
        """The record of a table that holds this content."""
        return replace(self, row_count=fingerprint.rows, fingerprint=str(fingerprint))

    def as_row(self, columns: Collection[str]) -> dict[str, object]:
        """The values for a sqlnorm_tables with these columns, which may be those of version 1."""
        row = {name: getattr(self, name) for name in COLUMNS}
        if not set(ADDED_IN_VERSION_2) <= set(columns):
            row = {name: value for name, value in row.items() if name not in ADDED_IN_VERSION_2}
            return row | {"format_version": 1}
        if self.description is not None:
            row["format_version"] = FORMAT_VERSION
        return row


def key_sql(key_type: str) -> str:
    """The primary key as SQL. It means nothing, and is there for servers that need one."""
    return f"record_id {key_type} PRIMARY KEY"


def columns_sql(long_text: str) -> str:
    """The columns as SQL. `long_text` is the database's type for text of any length."""
    columns = [f"{name} {sql_type}" for name, sql_type in _VERSION_1_COLUMNS.items()]
    columns.append("loaded_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP")
    columns += [f"{name} {long_text}" for name in ADDED_IN_VERSION_2]
    return ", ".join(columns)
