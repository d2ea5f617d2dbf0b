"""A change set's header as its Parquet file stores it.

Version 2 added `is_complete`, and the fields for tables from XML dumps.
"""

from dataclasses import replace

from msgspec import Struct

from sqlnorm.changes.deltas import text_column_of
from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.model import stored
from sqlnorm.model.stored_description import StoredDescription
from sqlnorm.sources.own.parquet_header import StoredSite

METADATA_KEY = b"sqlnorm.changes"


class _Version1(Struct, kw_only=True):
    format: int
    description: StoredDescription
    source: str
    wiki: str | None
    date: str | None
    has_old_values: bool
    ignored_columns: tuple[str, ...] = ()
    blurred_columns: tuple[str, ...] = ()
    widened_columns: tuple[str, ...] = ()
    has_blank_enum: bool = False
    base: str
    result: str
    rows: int
    inserted: int
    updated: int
    deleted: int

    def __post_init__(self) -> None:
        _validate_columns(self)


# Not a subclass, since its new field is stored in the middle.
class _Version2(Struct, kw_only=True, omit_defaults=True):
    format: int
    description: StoredDescription
    source: str
    wiki: str | None
    date: str | None
    has_old_values: bool
    ignored_columns: tuple[str, ...]
    blurred_columns: tuple[str, ...]
    widened_columns: tuple[str, ...]
    has_blank_enum: bool
    is_complete: bool
    base: str
    result: str
    rows: int
    inserted: int
    updated: int
    deleted: int
    site: StoredSite | None = None
    text_column: str | None = None
    deltas: int = 0

    def __post_init__(self) -> None:
        _validate_columns(self)
        has_deltas = self.deltas or self.text_column
        if has_deltas and self.text_column != (text_column_of(self.description.load()) or ""):
            raise ValueError("it has deltas for a column that cannot have them")


_SCHEMAS: dict[int, type[_Version1 | _Version2]] = {1: _Version1, 2: _Version2}


def _validate_columns(header: _Version1 | _Version2) -> None:
    description = header.description.load()
    if not description.table.key:
        raise ValueError("the table has no key")
    for name in (*header.ignored_columns, *header.blurred_columns, *header.widened_columns):
        if name not in description.schema.names:
            raise ValueError("it names a column that the table does not have")


def header_to_json(header: ChangeSetHeader) -> str:
    """A header as JSON, in the newest version."""
    return stored.to_json(
        _Version2(
            format=2,
            description=StoredDescription.of(header.description),
            source=header.source,
            wiki=header.wiki,
            date=header.date,
            has_old_values=header.has_old_values,
            ignored_columns=header.ignored_columns,
            blurred_columns=header.zero_date_columns,
            widened_columns=header.widened_columns,
            has_blank_enum=header.has_blank_enum,
            is_complete=header.is_complete,
            base=header.base,
            result=header.result,
            rows=header.rows,
            inserted=header.inserted,
            updated=header.updated,
            deleted=header.deleted,
            site=StoredSite.of(header.site) if header.site else None,
            text_column=header.text_column,
            deltas=header.deltas,
        )
    )


def header_from_json(text: bytes, name: str) -> ChangeSetHeader:
    """A header from JSON of any version. `name` says what holds it, for errors."""
    found = stored.from_json(text, _SCHEMAS, name)
    header = ChangeSetHeader(
        description=found.description.load(),
        source=found.source,
        wiki=found.wiki,
        date=found.date,
        has_old_values=found.has_old_values,
        ignored_columns=found.ignored_columns,
        zero_date_columns=found.blurred_columns,
        widened_columns=found.widened_columns,
        has_blank_enum=found.has_blank_enum,
        base=found.base,
        result=found.result,
        rows=found.rows,
        inserted=found.inserted,
        updated=found.updated,
        deleted=found.deleted,
    )
    if isinstance(found, _Version1):
        return header
    return replace(
        header,
        is_complete=found.is_complete,
        site=found.site.load() if found.site else None,
        text_column=found.text_column,
        deltas=found.deltas,
    )
