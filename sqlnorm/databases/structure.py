"""A table's columns, indexes, constraints and settings, as its database reports them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum

import msgspec

from sqlnorm.changes.records import Record
from sqlnorm.messages import named


class ElementKind(Enum):
    """What an element is. Records store the name, and messages use the value."""

    COLUMN = "the type of {}"
    NOT_NULL = "NOT NULL on {}"
    DEFAULT = "the default of {}"
    COLUMN_CHECK = "the CHECK on {}"
    COLUMN_COMMENT = "the comment on {}"
    COLUMN_SETTING = "a setting of {}"
    COUNTER = "the automatic numbering of {}"
    PRIMARY_KEY = "the primary key"
    INDEX = "index {}"
    INDEX_COMMENT = "the comment on index {}"
    INDEX_SETTING = "a setting of index {}"
    INDEXED_CONSTRAINT = "unique or exclusion constraint {}"
    CHECK = "constraint {}"
    FOREIGN_KEY = "foreign key {}"
    CONSTRAINT_COMMENT = "the comment on constraint {}"
    STATISTICS = "statistics object {}"
    STATISTICS_COMMENT = "the comment on statistics object {}"
    STATISTICS_SETTING = "a setting of statistics object {}"
    TABLE_COMMENT = "the table's comment"
    TABLE_SETTING = "table setting {}"
    PARTITIONING = "the partitioning"
    ENGINE = "the storage engine"


@dataclass(frozen=True)
class Element:
    """One part of a table, such as an index. Its definition is SQL that does not name the table."""

    kind: ElementKind
    name: str  # Its own, or that of the column or index that it belongs to.
    definition: str = ""
    columns: tuple[str, ...] = field(default=(), compare=False)  # Those that it needs, if known.

    @property
    def label(self) -> str:
        """The element in words, for a message."""
        return self.kind.value.format(named(self.name))

    def conflicts_with(self, other: "Element") -> bool:
        """Whether they are indexes or keys of which a table can have only one."""
        if ElementKind.PRIMARY_KEY in (self.kind, other.kind):
            return self.kind is other.kind
        return self.kind in INDEXES and other.kind in INDEXES and self.name == other.name


INDEXES = (ElementKind.PRIMARY_KEY, ElementKind.INDEX, ElementKind.INDEXED_CONSTRAINT)
# These belong to the index or constraint whose name they have.
DESCRIBES_INDEX = (
    ElementKind.INDEX_COMMENT,
    ElementKind.INDEX_SETTING,
    ElementKind.CONSTRAINT_COMMENT,
)


class _StoredElement(msgspec.Struct, array_like=True):
    """One entry of a record's `structure` column."""

    kind: str  # The name of a ElementKind.
    name: str
    definition: str

    def __post_init__(self) -> None:
        if self.kind not in ElementKind.__members__:
            raise ValueError(f"there is no kind {self.kind!r}")


def to_json(elements: Iterable[Element]) -> str:
    """A structure as a record stores it."""
    stored = [_StoredElement(each.kind.name, each.name, each.definition) for each in elements]
    return json.dumps(msgspec.to_builtins(stored))


def recorded_in(record: Record) -> list[Element]:
    """The structure that a record of version 2 or later stores."""
    assert record.structure is not None
    stored = record.parse(record.structure, list[_StoredElement])
    return [Element(ElementKind[each.kind], each.name, each.definition) for each in stored]


def has_element(elements: Iterable[Element], wanted: Element) -> bool:
    """Whether a structure has an element. The name of a primary key does not count."""
    if wanted.kind is ElementKind.PRIMARY_KEY:
        return any(replace(each, name=wanted.name) == wanted for each in elements)
    return wanted in elements


def survives_cast(column: str, our_type: str, their_type: str) -> str:
    """SQL that is true if a value is unchanged by a cast to another type and back.

    It runs in Postgres and DuckDB. `column` is quoted.
    """
    ours, theirs = without_collation(our_type), without_collation(their_type)
    return f"CAST(CAST({column} AS {theirs}) AS {ours}) IS NOT DISTINCT FROM {column}"


def without_collation(column_type: str) -> str:
    """A column's type without its COLLATE clause."""
    return column_type.partition(" COLLATE ")[0]


def column_types(elements: Iterable[Element]) -> dict[str, str]:
    """The type of each column in a structure."""
    return {each.name: each.definition for each in elements if each.kind is ElementKind.COLUMN}
