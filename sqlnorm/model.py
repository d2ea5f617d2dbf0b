"""A table's definition."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from sqlnorm.column_types import ColumnType


class Computed(Enum):
    """A default that is no constant."""

    NOW = auto()
    EXPRESSION = auto()


@dataclass(frozen=True)
class Column:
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
    column: str
    prefix: int | None = None
    descending: bool = False


@dataclass(frozen=True)
class Index:
    name: str
    parts: tuple[IndexPart, ...]
    unique: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts)


PRIMARY = "PRIMARY"


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    primary_key: Index | None = None
    indexes: tuple[Index, ...] = ()
    next_id: int | None = None
    charset: str | None = None
    collation: str | None = None
    left_out: tuple[str, ...] = ()  # What the DDL declared and this model does not carry.

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def key(self) -> tuple[str, ...]:
        return self.primary_key.columns if self.primary_key else ()

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name.lower(): column for column in self.columns}

    def find(self, name: str) -> Column | None:
        """MySQL's column names ignore case."""
        return self._by_name.get(name.lower())

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name.lower()]

    def without(self, names: Collection[str]) -> "Table":
        """Drop these columns, and the indexes that use them."""

        def survives(index: Index) -> bool:
            return not any(name in names for name in index.columns)

        key = self.primary_key
        return replace(
            self,
            columns=tuple(column for column in self.columns if column.name not in names),
            primary_key=key if key and survives(key) else None,
            indexes=tuple(filter(survives, self.indexes)),
        )
