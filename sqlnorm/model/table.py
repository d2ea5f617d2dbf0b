"""A table's definition, as CREATE TABLE gives it. Every class here is immutable."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from sqlnorm.model.column_types import ColumnType


class Computed(Enum):
    """A column default that the server computes."""

    NOW = auto()
    EXPRESSION = auto()


@dataclass(frozen=True)
class Column:
    """A column's name, type and attributes."""

    name: str
    type: ColumnType
    nullable: bool = True
    default: bytes | Computed | None = None  # Numbers as their digits, text as UTF-8.
    now_on_update: bool = False
    auto_increment: bool = False
    generated: bool = False
    invisible: bool = False


@dataclass(frozen=True)
class IndexPart:
    """One column of an index."""

    column: str
    prefix: int | None = None  # If set, only this many leading characters are indexed.
    descending: bool = False


@dataclass(frozen=True)
class Index:
    """An index or a primary key."""

    name: str
    parts: tuple[IndexPart, ...]
    unique: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of its columns, in order."""
        return tuple(part.column for part in self.parts)


PRIMARY = "PRIMARY"  # MySQL's name for every primary key.


@dataclass(frozen=True)
class ForeignKey:
    """Columns that refer to a row of another table, or of their own."""

    columns: tuple[str, ...]
    parent_table: str
    parent_columns: tuple[str, ...]
    parent_database: str | None = None  # None is the table's own.


@dataclass(frozen=True)
class Table:
    """A table's name, columns, keys and indexes. It holds no rows."""

    name: str
    columns: tuple[Column, ...]
    primary_key: Index | None = None
    indexes: tuple[Index, ...] = ()
    next_id: int | None = None  # The AUTO_INCREMENT table option.
    charset: str | None = None
    collation: str | None = None
    left_out: tuple[str, ...] = ()  # What the DDL declared and this model does not carry.
    foreign_keys: tuple[ForeignKey, ...] = ()

    @property
    def column_names(self) -> list[str]:
        """The names of its columns, in order."""
        return [column.name for column in self.columns]

    @property
    def key(self) -> tuple[str, ...]:
        """The columns of the primary key, if there is one."""
        return self.primary_key.columns if self.primary_key else ()

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name.lower(): column for column in self.columns}

    def find(self, name: str) -> Column | None:
        """The column of this name, in any letter case, as in MySQL."""
        return self._by_name.get(name.lower())

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name.lower()]

    def without(self, names: Collection[str]) -> "Table":
        """The table without these columns, and without the keys and indexes that use them."""

        def survives(index: Index | ForeignKey) -> bool:
            return not any(name in names for name in index.columns)

        key = self.primary_key
        return replace(
            self,
            columns=tuple(column for column in self.columns if column.name not in names),
            primary_key=key if key and survives(key) else None,
            indexes=tuple(filter(survives, self.indexes)),
            foreign_keys=tuple(filter(survives, self.foreign_keys)),
        )
