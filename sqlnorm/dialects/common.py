"""What the dialects share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from sqlnorm.model.table import Column


@dataclass(frozen=True)
class RowFacts:
    """What a table's DDL needs to know of its values. The defaults suit a table with no rows."""

    longest: Counter[str] = field(default_factory=Counter)  # Each column's longest value, in bytes.
    has_blank_enum: bool = False
    # Each constant default that has a portable form, as an array of one value.
    defaults: Mapping[str, pa.Array] = field(default_factory=dict)
    is_wiki_table: bool = False  # Whether it is MediaWiki's, or comes from an XML dump.

    def has_zero_default(self, column: Column) -> bool:
        """Whether a column's default is a zero date, which has no portable form."""
        return isinstance(column.default, bytes) and column.name not in self.defaults


def quote_name(name: str) -> str:
    """A name in double quotes, as standard SQL has it."""
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    """Text as a string literal, as standard SQL has it."""
    return "'" + text.replace("'", "''") + "'"


def separators(count: int, separator: bytes, first: bytes = b"") -> list[bytes]:
    """What a RowEncoder is to put before each of a row's `count` values."""
    return [first, *[separator] * (count - 1)]
