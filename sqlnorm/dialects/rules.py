"""What the rules of Postgres and SQLite share. Both get the limits of MySQL's types as checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sqlnorm.left_out import LeftOut
from sqlnorm.model.collations import Collation, case_collation_of, collation_of
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.description import Description
from sqlnorm.model.table import Check, Column, Table

NOT_ENFORCED = "it is declared NOT ENFORCED"
USES_VALUELESS = "it uses a generated column that the source has no values for"
_LONGEST_VALUE = 1 << 30  # Neither database takes a longer one.

Naming = Callable[[str], LeftOut]  # Names a rule as left out, for a reason.


@dataclass(frozen=True)
class CheckRule:
    """A CHECK constraint, for one of MySQL's or for the limits of a type."""

    name: str
    condition: str
    left_out: Naming


class Limit(NamedTuple):
    """A condition that a column's MySQL type puts on its values."""

    noun: str  # It ends the constraint's name.
    condition: str


def check_name(table: Table, check: Check) -> str:
    """A check's own name, or else one made of its table and its column."""
    return check.name or "_".join(filter(None, (table.name, check.column, "check")))


def has_length_limit(declared: ColumnType) -> bool:
    """Whether it is a string type that holds less than Postgres and SQLite do."""
    return declared.is_string and declared.length < _LONGEST_VALUE


def is_length_in_bytes(declared: ColumnType, portable: pa.DataType) -> bool:
    """Whether a string type's length limits the bytes of a portable value, not its characters.

    A TEXT's limit is in bytes of its own character set, which may be fewer than those of UTF-8.
    """
    is_utf8 = (declared.charset or "utf8mb4").startswith("utf8")
    return portable == pa.binary() or (declared.is_blob and is_utf8)


def integer_range(name: str, declared: ColumnType) -> Limit:
    """The range of an integer, BIT or YEAR type. `name` is the column's, quoted."""
    if declared.name == "year":
        return Limit("range", f"{name} = 0 OR {name} BETWEEN 1901 AND 2155")
    lowest, highest = declared.limits
    return Limit("range", f"{name} BETWEEN {lowest} AND {highest}")


def sign_limit(name: str, declared: ColumnType) -> Limit | None:
    """The limit of an unsigned DECIMAL, FLOAT or DOUBLE, or None for any other type."""
    if declared.unsigned and declared.family in (Family.DECIMAL, Family.FLOAT):
        return Limit("range", f"{name} >= 0")
    return None


def text_collation(column: Column, description: Description) -> Collation | None:
    """How MySQL compares a column's values, as far as that is certain. None unless it is text."""
    declared, charset = column.type, description.table.charset
    if not declared.has_charset or description.portable_type(column) != pa.string():
        return None
    return case_collation_of(declared, charset) or collation_of(declared, charset, may_guess=False)
