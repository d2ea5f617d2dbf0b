"""Tells MediaWiki's tables from other programs' tables that have similar names."""

import re
from collections.abc import Collection, Sequence

from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.table import Column, Table
from sqlnorm.schema import releases
from sqlnorm.schema.drift import DEAD_COLUMNS

# Wikis differ in their types, but only within one of these groups.
_TYPE_GROUPS = (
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
    """MediaWiki's tables that a name may mean, best first. A wiki may use any prefix."""
    found = [known for known in releases.table_names() if name.lower().endswith(known)]
    return sorted(found, key=len, reverse=True)


def versions_of(known: str) -> list[Table]:
    """Every definition that one of MediaWiki's tables has had, oldest first."""
    return [reference.table for reference in releases.history(known)]


def names_match(versions: Sequence[Table], columns: Collection[str]) -> bool:
    """Whether these column names are those of a table that has had these definitions."""
    foreign = [name for name in columns if not _known_types(versions, name)]
    return _shares_enough(versions, set(columns) - set(foreign), len(foreign))


def is_distinctive(column: str) -> bool:
    """Whether one of MediaWiki's column names is unlikely in another program, as page_len is."""
    return not _COMMON_WORD.fullmatch(column)


def matches(versions: Sequence[Table], table: Table) -> bool:
    """Whether a table has had these definitions, going by its columns' names and types.

    Keys are no evidence: they may be declared after the rows, when the answer is in use.
    """
    columns = [column for column in table.columns if not column.generated]
    known = [column.name for column in columns if _is_known(versions, column)]
    foreign = len(columns) - len(known)
    # Few other programs declare a binary table, so fewer shared columns are enough evidence.
    if table.charset == "binary" and len(known) > foreign:
        return _shares_enough(versions, known, foreign=0)
    return _shares_enough(versions, known, foreign)


def _shares_enough(versions: Sequence[Table], known: Collection[str], foreign: int) -> bool:
    for version in versions:
        shared = len([name for name in known if version.find(name)])
        if foreign:
            # Any program may share two names, such as cat_id and cat_title.
            if shared > max(2, foreign) and 3 * shared > 2 * len(version.columns):
                return True
        elif 2 * shared > len(version.columns):
            return True
    return False


def is_excerpt(versions: Sequence[Table], table: Table) -> bool:
    """Whether a table is a few columns of a wiki's, as --columns writes them.

    So few names prove nothing. The evidence is a binary table, or else a distinctive column
    together with text that is stored as bytes, as MediaWiki stores it.
    """
    if not all(_is_known(versions, column) for column in table.columns):
        return False
    if table.charset == "binary":
        return True
    if not any(is_distinctive(column.name) for column in table.columns):
        return False
    strings = [column for column in table.columns if column.type.is_string]
    return bool(strings) and all(_is_wiki_string(versions, column) for column in strings)


def _is_wiki_string(versions: Sequence[Table], column: Column) -> bool:
    lengths = [known.length for known in _known_types(versions, column.name)]
    return _compares_as_bytes(column.type) and column.type.length in lengths


def _compares_as_bytes(declared: ColumnType) -> bool:
    is_bin = declared.binary_collation or (declared.collation or "").endswith("_bin")
    return is_bin or declared.family is Family.BYTES


def _known_types(versions: Sequence[Table], name: str) -> list[ColumnType]:
    if dead := DEAD_COLUMNS.get(name.lower()):
        return [dead]
    return [column.type for version in versions if (column := version.find(name))]


def _is_known(versions: Sequence[Table], column: Column) -> bool:
    group = next(group for group in _TYPE_GROUPS if column.type.family in group)
    return any(known.family in group for known in _known_types(versions, column.name))


def has_whole_definition(versions: Sequence[Table], table: Table) -> bool:
    """Whether a table has all the columns of one of these definitions, most with the same type."""
    for version in versions:
        if all(map(table.find, version.column_names)):
            same = [each for each in version.columns if table[each.name].type.same_as(each.type)]
            if 2 * len(same) > len(version.columns):
                return True
    return False


def bytes_columns(table: Table) -> frozenset[str]:
    """The columns of a wiki's table that hold no text: sort keys, and the cache's compressed data.

    Other columns hold such data only at times, as old_text may. They are text, with escapes.
    """
    wanted = ["cl_sortkey"]
    if "objectcache" in candidates(table.name):
        wanted.append("value")
    return frozenset(name for name in table.column_names if name.lower() in wanted)


def has_time_type(column: Column) -> bool:
    """Whether a column has the type in which MediaWiki stores a time."""
    return column.type.is_string and column.type.size == _TIME_DIGITS


def time_columns(versions: Sequence[Table]) -> frozenset[str]:
    """The lower-case names of the columns that hold times. An expiry may say "infinity"."""
    names: set[str] = set()
    for version in versions:
        names.update(column.name.lower() for column in version.columns if has_time_type(column))
    return frozenset(name for name in names if not name.endswith("_expiry"))
