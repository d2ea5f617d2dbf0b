"""A table's definition, as CREATE TABLE gives it. Every class here is immutable.

An expression is MySQL's SQL in the default mode. It comes from a source, so it must never be sent
to a server as it is.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Literal, TypeVar

from sqlnorm.left_out import LeftOut
from sqlnorm.model.column_types import ColumnType

Part = TypeVar("Part")


class Computed(Enum):
    """A column default that the server computes."""

    NOW = auto()
    EXPRESSION = auto()


@dataclass(frozen=True)
class Generation:
    """How a generated column gets its values."""

    expression: str
    is_stored: bool = False


@dataclass(frozen=True)
class Column:
    """A column's name, type and attributes."""

    name: str
    type: ColumnType
    nullable: bool = True
    default: bytes | Computed | None = None  # Numbers as their digits, text as UTF-8.
    now_on_update: bool = False
    auto_increment: bool = False
    generated: bool = False  # Then a dump may have no values for it.
    invisible: bool = False
    default_expression: str | None = None  # What Computed.EXPRESSION stands for.
    generation: Generation | None = None
    srid: int | None = None  # The coordinate system of a geometry.
    comment: str | None = None

    @property
    def defaults_to_first_label(self) -> bool:
        """Whether it is a NOT NULL ENUM with no default. MySQL fills it in even in strict mode."""
        is_required = self.default is None and not (self.nullable or self.generation)
        return self.type.name == "enum" and is_required and bool(self.type.members)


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


SpecialKind = Literal["FULLTEXT", "SPATIAL"]


@dataclass(frozen=True)
class SpecialIndex:
    """An index that is not a B-tree."""

    name: str
    kind: SpecialKind
    columns: tuple[str, ...]
    parser: str | None = None  # Of a FULLTEXT index, such as ngram.


@dataclass(frozen=True)
class ExpressionPart:
    """An expression that an index has in the place of a column."""

    expression: str
    descending: bool = False


@dataclass(frozen=True)
class ExpressionIndex:
    """An index with at least one expression among its parts. MariaDB has none."""

    name: str
    parts: tuple[IndexPart | ExpressionPart, ...]
    unique: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that are parts by themselves."""
        return tuple(part.column for part in self.parts if isinstance(part, IndexPart))


@dataclass(frozen=True)
class Check:
    """A CHECK constraint."""

    expression: str
    name: str | None = None
    column: str | None = None  # Set if it is part of a column's definition.
    is_enforced: bool = True


ReferentialAction = Literal["RESTRICT", "CASCADE", "SET NULL", "NO ACTION", "SET DEFAULT"]


@dataclass(frozen=True)
class ForeignKey:
    """Columns that refer to a row of another table, or of their own."""

    columns: tuple[str, ...]
    parent_table: str
    parent_columns: tuple[str, ...]
    parent_database: str | None = None  # None is the table's own.
    name: str = ""
    on_delete: ReferentialAction = "RESTRICT"
    on_update: ReferentialAction = "RESTRICT"


@dataclass(frozen=True)
class Valueless:
    """The generated columns that a source has no values for, which a server can compute."""

    places: tuple[int, ...]  # Of each among all columns.
    parts: "Table"  # These columns, and the keys, indexes and checks that need them.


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
    left_out: tuple[LeftOut, ...] = ()  # What the DDL declared and this model does not carry.
    foreign_keys: tuple[ForeignKey, ...] = ()
    special_indexes: tuple[SpecialIndex, ...] = ()
    expression_indexes: tuple[ExpressionIndex, ...] = ()
    checks: tuple[Check, ...] = ()
    comment: str | None = None
    valueless: Valueless | None = None  # They are not among `columns`.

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

    @property
    def primary_key_and_indexes(self) -> tuple[Index, ...]:
        """The primary key, if there is one, and then `indexes`."""
        return (self.primary_key, *self.indexes) if self.primary_key else self.indexes

    def find(self, name: str) -> Column | None:
        """The column of this name, in any letter case, as in MySQL."""
        return self._by_name.get(name.lower())

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name.lower()]

    def leaves_out(self, kind: str) -> bool:
        """Whether the DDL declared something of this kind, which the model does not carry."""
        return any(item.kind == kind for item in self.left_out)

    def without(self, names: Collection[str]) -> "Table":
        """The table without these columns, and without the keys and indexes that use them."""

        def survives(index: Index | SpecialIndex | ExpressionIndex | ForeignKey) -> bool:
            return not any(name in names for name in index.columns)

        key = self.primary_key
        return replace(
            self,
            columns=tuple(column for column in self.columns if column.name not in names),
            primary_key=key if key and survives(key) else None,
            indexes=tuple(filter(survives, self.indexes)),
            foreign_keys=tuple(filter(survives, self.foreign_keys)),
            special_indexes=tuple(filter(survives, self.special_indexes)),
            expression_indexes=tuple(filter(survives, self.expression_indexes)),
            checks=tuple(check for check in self.checks if check.column not in names),
        )

    def setting_aside(self, names: Collection[str]) -> "Table":
        """The table with these generated columns as its valueless ones."""
        if not names:
            return self
        rest = self.without(names)
        places = tuple(place for place, name in enumerate(self.column_names) if name in names)
        parts = Table(
            self.name,
            tuple(self.columns[place] for place in places),
            None if rest.primary_key else self.primary_key,
            _lost(self.indexes, rest.indexes),
            foreign_keys=_lost(self.foreign_keys, rest.foreign_keys),
            special_indexes=_lost(self.special_indexes, rest.special_indexes),
            expression_indexes=_lost(self.expression_indexes, rest.expression_indexes),
            checks=_lost(self.checks, rest.checks),
        )
        return replace(rest, valueless=Valueless(places, parts))

    @property
    def valueless_names(self) -> list[str]:
        """The names of the generated columns that the source has no values for."""
        return self.valueless.parts.column_names if self.valueless else []

    def with_valueless(self) -> "Table":
        """The table with its valueless columns back in their places."""
        if not self.valueless:
            return self
        parts, columns = self.valueless.parts, list(self.columns)
        for place, column in zip(self.valueless.places, parts.columns, strict=True):
            columns.insert(place, column)
        whole = replace(
            self,
            columns=tuple(columns),
            primary_key=self.primary_key or parts.primary_key,
            indexes=self.indexes + parts.indexes,
            foreign_keys=self.foreign_keys + parts.foreign_keys,
            special_indexes=self.special_indexes + parts.special_indexes,
            expression_indexes=self.expression_indexes + parts.expression_indexes,
            checks=self.checks + parts.checks,
            valueless=None,
        )
        # An index may also use a column that has been dropped since.
        used = {name for index in parts.indexes for name in index.columns}
        return whole.without(used - set(whole.column_names))


def _lost(before: tuple[Part, ...], after: tuple[Part, ...]) -> tuple[Part, ...]:
    return tuple(each for each in before if each not in after)
