"""Tells MediaWiki's tables from other programs' tables that have similar names."""

import re
from collections.abc import Collection, Sequence

from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.table import Column, Table
from sqlnorm.schema import releases
from sqlnorm.schema.drift import DEAD_COLUMNS

# Wikis differ in their types, but only within one of these groups.
_KINDS = (
    {Family.INTEGER, Family.BIT},
    {Family.DECIMAL, Family.FLOAT},
    {Family.TEXT, Family.BYTES, Family.LABEL},
    {Family.TIME},
)
_TIME_DIGITS = 14
# Any program may name a column with one of these and a prefix such as page_ or img_.
_COMMON_WORD = re.compile(
    r"[a-z]+_(?:id|title|name|type|user|group|lang|language|counter|size|width|height"
    r"|description|timestamp|domain|source|data|config|metadata|url|pages|files|value)",
    re.IGNORECASE,
)


def candidates(name: str) -> list[str]:
    """MediaWiki's tables that a name may stand for, best first. A wiki may use any prefix."""
    found = [known for known in releases.table_names() if name.lower().endswith(known)]
    return sorted(found, key=len, reverse=True)


def versions_of(known: str) -> list[Table]:
    """Every definition that one of MediaWiki's tables has had, oldest first."""
    return [reference.table for reference in releases.history(known)]


def names_match(versions: Sequence[Table], columns: Collection[str]) -> bool:
    """Whether these column names are those of a table that has had these definitions."""
    foreign = [name for name in columns if not _known_types(versions, name)]
    return _is_enough(versions, set(columns) - set(foreign), len(foreign))


def is_distinctive(column: str) -> bool:
    """Whether one of MediaWiki's column names is unlikely in another program, as page_len is."""
    return not _COMMON_WORD.fullmatch(column)


def matches(versions: Sequence[Table], table: Table) -> bool:
    """Like `names_match`, but a column of a different kind of type counts as foreign.

    Keys are no evidence: they may be declared after the rows, when the answer is in use.
    """
    columns = [column for column in table.columns if not column.generated]
    known = [column.name for column in columns if _is_known(versions, column)]
    return _is_enough(versions, known, len(columns) - len(known))


def _is_enough(versions: Sequence[Table], known: Collection[str], foreign: int) -> bool:
    for version in versions:
        shared = sum(version.find(name) is not None for name in known)
        if foreign:
            # Any program may share two names, such as cat_id and cat_title.
            if shared > max(2, foreign) and 3 * shared > 2 * len(version.columns):
                return True
        elif 2 * shared > len(version.columns):
            return True
    return False


def is_excerpt(versions: Sequence[Table], table: Table) -> bool:
    """Whether a table is a few columns of a wiki's, as --columns writes them.

    So few names prove nothing. The evidence is that MediaWiki stores its text as bytes.
    """
    if not all(_is_known(versions, column) for column in table.columns):
        return False
    if table.charset == "binary":
        return True
    strings = [column for column in table.columns if column.type.is_string]
    return bool(strings) and all(
        _compares_as_bytes(column.type)
        and any(column.type.length == known.length for known in _known_types(versions, column.name))
        for column in strings
    )


def _compares_as_bytes(declared: ColumnType) -> bool:
    is_bin = declared.binary_collation or (declared.collation or "").endswith("_bin")
    return is_bin or declared.family is Family.BYTES


def _known_types(versions: Sequence[Table], name: str) -> list[ColumnType]:
    if dead := DEAD_COLUMNS.get(name.lower()):
        return [dead]
    return [column.type for version in versions if (column := version.find(name))]


def _is_known(versions: Sequence[Table], column: Column) -> bool:
    kind = next(kind for kind in _KINDS if column.type.family in kind)
    return any(known.family in kind for known in _known_types(versions, column.name))


def has_time_type(column: Column) -> bool:
    """Whether a column has the type in which MediaWiki stores a time."""
    return column.type.is_string and column.type.size == _TIME_DIGITS


def time_columns(versions: Sequence[Table]) -> frozenset[str]:
    """The lower-case names of the columns that hold times. An expiry may say "infinity"."""
    names = {c.name.lower() for version in versions for c in version.columns if has_time_type(c)}
    return frozenset(name for name in names if not name.endswith("_expiry"))
