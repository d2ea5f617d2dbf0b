"""A part of an expression in Postgres's SQL, with the type that MySQL gives it.

MySQL converts between types freely. Here each conversion is explicit, and most are refused.
"""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from sqlnorm.dialects.expressions.parsing import UnsupportedExpression, time_in
from sqlnorm.dialects.postgres_functions import Functions
from sqlnorm.model.collations import Collation, collation_of
from sqlnorm.model.column_types import ColumnType

_DURATION = re.compile(r"-?[0-7]?\d\d:[0-5]\d:[0-5]\d", re.ASCII)
_LARGEST_EXACT_FLOAT = 1 << 24


class ValueType(Enum):
    """A value's type. Messages use the words."""

    NULL = "NULL"
    BOOLEAN = "a condition"
    INTEGER = "an integer"
    UNSIGNED = "an unsigned integer"
    DECIMAL = "a decimal"
    QUOTIENT = "a quotient that is not rounded"  # The servers keep different numbers of digits.
    DOUBLE = "a DOUBLE"
    FLOAT = "a FLOAT"  # MySQL has the nearest 32-bit number, and Postgres the digits of the dump.
    TEXT = "text"
    BYTES = "bytes"
    DATE = "a date"
    DATETIME = "a DATETIME"
    TIMESTAMP = "a TIMESTAMP"  # Its date and hour depend on the session's time zone.
    TIME = "a TIME"
    OTHER = "a value of this type"


INTEGERS = (ValueType.INTEGER, ValueType.UNSIGNED)
EXACT_NUMBERS = (*INTEGERS, ValueType.DECIMAL)
NUMBERS = (*EXACT_NUMBERS, ValueType.DOUBLE)
DATES = (ValueType.DATE, ValueType.DATETIME)


@dataclass(frozen=True)
class Value:
    """SQL that can stand as an operand without further brackets, and what is known of it."""

    sql: str
    kind: ValueType
    constant: str | Decimal | None = None  # Set for a literal.
    declared: ColumnType | None = None  # Of the column that it is, or that its text comes from.

    @property
    def collation(self) -> Collation:
        """How its text is compared."""
        if self.declared is None:
            raise UnsupportedExpression("it compares text in the collation of the session")
        collation = collation_of(self.declared, None, may_guess=True)
        if collation.is_guess:
            raise UnsupportedExpression(f"it compares text in {self.declared.collation}")
        return collation


def require(value: Value, *kinds: ValueType) -> Value:
    """A value that is NULL or of one of these kinds. A condition counts as 0 or 1."""
    if value.kind is ValueType.BOOLEAN and ValueType.BOOLEAN not in kinds:
        value = Value(f"{value.sql}::integer", ValueType.INTEGER)
    if value.kind not in (*kinds, ValueType.NULL):
        raise UnsupportedExpression(f"it uses {value.kind.value} as {kinds[0].value}")
    return value


def as_condition(value: Value) -> str:
    """SQL for whether a value is true."""
    if require(value, ValueType.BOOLEAN, *NUMBERS).kind is ValueType.BOOLEAN:
        return value.sql
    return f"({value.sql} <> 0)"


def as_text(value: Value) -> Value:
    """A value as text. Of numbers, only integers are sure to be printed alike."""
    value = require(value, ValueType.TEXT, *INTEGERS)
    if value.kind is ValueType.TEXT:
        return value
    if value.declared and (value.declared.zerofill or value.declared.name in ("bit", "year")):
        raise UnsupportedExpression(f"it uses a column of type {value.declared} as text")
    return Value(f"{value.sql}::text", ValueType.TEXT)


def whole_number(value: Value) -> int:
    """The value of a small integer literal, such as a length."""
    if value.kind is not ValueType.INTEGER or not isinstance(value.constant, Decimal):
        raise UnsupportedExpression("it has a length or a count that is not a whole number")
    if abs(value.constant) > 1_000_000:
        raise UnsupportedExpression("it has a length or a count above a million")
    return int(value.constant)


def text_from(sql: str, sources: Sequence[Value]) -> Value:
    """Text that has the collation of the columns which it is made from."""
    types = [each.declared for each in sources if each.declared and each.kind is ValueType.TEXT]
    if len({(each.charset, each.collation, each.binary_collation) for each in types}) > 1:
        raise UnsupportedExpression("it mixes text of two collations")
    return Value(sql, ValueType.TEXT, declared=types[0] if types else None)


def as_time(value: Value, kind: ValueType) -> Value:
    """A string literal as the date or time that it spells. Any other value is left as it is."""
    if not isinstance(value.constant, str):
        return value
    if kind is ValueType.TIME and _DURATION.fullmatch(value.constant):
        return Value(f"{value.sql}::interval", kind)
    if kind in DATES and time_in(value.constant):
        if " " in value.constant:
            return Value(f"{value.sql}::timestamp", ValueType.DATETIME)
        return Value(f"{value.sql}::date", ValueType.DATE)
    raise UnsupportedExpression(f"it uses text as {kind.value}")


def alike(values: Sequence[Value]) -> tuple[list[Value], ValueType]:
    """Values that are compared or chosen from, and the kind that they have in common."""
    kinds = {value.kind for value in values} - {ValueType.NULL}
    if len(kinds) <= 1:
        return list(values), kinds.pop() if kinds else ValueType.NULL
    if kinds <= {ValueType.BOOLEAN, *NUMBERS}:
        numbers = [require(value, *NUMBERS) for value in values]
        widest = ValueType.DOUBLE if ValueType.DOUBLE in kinds else ValueType.DECIMAL
        return numbers, ValueType.INTEGER if kinds == {
            ValueType.BOOLEAN,
            ValueType.INTEGER,
        } else widest
    if kinds == set(DATES):
        return list(values), ValueType.DATETIME
    first, second, *_ = sorted(kind.value for kind in kinds)
    raise UnsupportedExpression(f"it mixes {first} with {second}")


def chosen_from(sql: str, values: Sequence[Value], kind: ValueType) -> Value:
    """The result of CASE or the like, whose value is one of these."""
    if kind is ValueType.NULL:
        raise UnsupportedExpression("it chooses between nothing but NULLs")
    return text_from(sql, values) if kind is ValueType.TEXT else Value(sql, kind)


def comparable(values: Sequence[Value], functions: Functions, *, by_order: bool) -> list[str]:
    """SQL for each value, such that Postgres compares them as MySQL compares the values."""
    for time in (ValueType.DATE, ValueType.DATETIME, ValueType.TIME):
        if any(value.kind is time for value in values):
            values = [as_time(value, time) for value in values]
    if any(value.kind is ValueType.FLOAT for value in values):
        if not all(map(_is_same_as_float, values)):
            raise UnsupportedExpression("it compares a FLOAT, which MySQL holds less exactly")
        return [value.sql for value in values]
    if any(value.declared and value.declared.name == "year" for value in values):
        numbers = [value.constant for value in values if isinstance(value.constant, Decimal)]
        if any(0 < number < 100 for number in numbers):
            raise UnsupportedExpression("it compares a YEAR with a year of two digits")
    values, kind = alike(values)
    if kind in (ValueType.QUOTIENT, ValueType.OTHER):
        raise UnsupportedExpression(f"it compares {kind.value}")
    if kind is not ValueType.TEXT:
        return [value.sql for value in values]
    if by_order:
        raise UnsupportedExpression("it depends on the order in which MySQL sorts text")
    collation = text_from("", values).collation
    return [functions.folded(value.sql, collation) for value in values]


def _is_same_as_float(value: Value) -> bool:
    """Whether a value is a FLOAT, or a short literal that a FLOAT holds exactly."""
    number = value.constant
    if not isinstance(number, Decimal) or abs(number) > _LARGEST_EXACT_FLOAT:
        return value.kind is ValueType.FLOAT
    return bool(struct.unpack("f", struct.pack("f", number))[0] == number)
