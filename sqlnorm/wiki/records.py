"""The table sqlnorm_tables, which says where each loaded table came from."""

import json
from dataclasses import astuple, dataclass, fields

from sqlnorm.sources.runs import Run
from sqlnorm.wiki.namespaces import Namespace

RECORDS = "sqlnorm_tables"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Record:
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

    @property
    def run(self) -> Run:
        return Run(self.wiki, self.dump_date)

    @property
    def namespace_list(self) -> list[Namespace]:
        return [Namespace(int(row[0]), *row[1:]) for row in json.loads(self.namespaces or "[]")]

    @property
    def values(self) -> tuple[object, ...]:
        return astuple(self)


COLUMNS = [field.name for field in fields(Record)]
# These types are the same words in all three databases.
DEFINITION = ", ".join(
    [f"{field.name} {'BIGINT' if field.type is int else 'TEXT'}" for field in fields(Record)]
    + ["loaded_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP"]
)
