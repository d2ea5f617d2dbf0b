"""A table's columns, indexes, constraints and settings, as its database reports them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from sqlnorm.messages import named


class Kind(Enum):
    """What an element is. Records store the name, and messages use the value."""

    COLUMN = "column {}"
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
    """One thing that a table has. Its definition is SQL that does not name the table."""

    kind: Kind
    name: str  # Its own, or that of the column or index that it belongs to.
    definition: str = ""
    columns: tuple[str, ...] = field(default=(), compare=False)  # Those that it needs, if known.

    @property
    def label(self) -> str:
        """The element in words, for a message."""
        return self.kind.value.format(named(self.name))


def to_json(elements: Iterable[Element]) -> str:
    """A structure as a record stores it."""
    return json.dumps([[each.kind.name, each.name, each.definition] for each in elements])


def from_json(text: str) -> list[Element]:
    """The structure that a record stores."""
    return [Element(Kind[kind], name, definition) for kind, name, definition in json.loads(text)]


def column_types(elements: Iterable[Element]) -> dict[str, str]:
    """The type of each column in a structure."""
    return {each.name: each.definition for each in elements if each.kind is Kind.COLUMN}
