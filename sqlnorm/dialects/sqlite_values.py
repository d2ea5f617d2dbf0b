"""How portable values are stored in SQLite, which has only integers, doubles, text and blobs.

SQLite sorts numbers before text, and text before blobs. It converts text that looks like a number
to suit a column, but never a blob. So a whole number above its integers is a blob of its digits,
which is exact and in order. Any other decimal is the nearest double, and if that loses digits,
databases/sqlite/wide_decimals.py keeps them.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.description import is_calendar
from sqlnorm.native.encode import as_text

Value = int | float | str | bytes | None

LARGEST_INTEGER = 2**63 - 1
_REAL_DIGITS = 15  # A decimal of this many digits comes back unchanged from a double.
_UNSIGNED_DIGITS = 20
_MICROSECOND_DIGITS = 6
_TIME = re.compile(r"(-?)(\d{2,}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_TYPES = {
    pa.bool_(): "BOOLEAN",
    pa.float64(): "REAL",
    pa.binary(): "BLOB",
    pa.duration("us"): "TIME",
}


def type_of(arrow_type: pa.DataType) -> str:
    """The column type for a portable type.

    Dates are TEXT, since in a DATE column SQLite would take the '2020' of a condition for a number.
    """
    if pa.types.is_decimal(arrow_type):
        return "REAL" if arrow_type.scale else "INTEGER"
    return "INTEGER" if pa.types.is_integer(arrow_type) else _TYPES.get(arrow_type, "TEXT")


def has_negative_zero(values: pa.Array) -> bool:
    """Whether these doubles include -0.0, which a REAL column turns into 0.0."""
    return bool(pc.any(pc.equal(values.view(pa.int64()), -(2**63))).as_py())


def to_stored(values: pa.Array) -> list[Value]:
    """Portable values as SQLite is to store them."""
    arrow_type = values.type
    if is_calendar(arrow_type):
        values = _time_texts(values)
    elif pa.types.is_duration(arrow_type):
        return [text and _stored_time(text) for text in _time_texts(values).to_pylist()]
    elif pa.types.is_decimal(arrow_type):
        texts = as_text(values).to_pylist()
        return [text and _stored_number(text, arrow_type.precision) for text in texts]
    elif arrow_type == pa.uint64() and (pc.max(values).as_py() or 0) > LARGEST_INTEGER:
        texts = as_text(values).to_pylist()
        return [text and _stored_number(text, _UNSIGNED_DIGITS) for text in texts]
    stored: list[Value] = values.to_pylist()
    return stored


def _time_texts(values: pa.Array) -> pa.Array:
    """Times as SQLite's own functions write them, with a fraction only where there is one."""
    return pc.replace_substring(as_text(values, "mysql", _MICROSECOND_DIGITS), ".000000", "")


def _stored_number(text: str, precision: int) -> Value:
    """A number as it is stored. A blob has zeros in front, so that blobs sort in order."""
    if "." in text:
        return float(text)
    number = int(text)
    if number > LARGEST_INTEGER:
        return text.zfill(precision).encode()
    return number if number >= -LARGEST_INTEGER - 1 else float(text)


def is_wide_decimal(arrow_type: pa.DataType) -> bool:
    """Whether it is a decimal type with values that a double cannot hold."""
    return bool(pa.types.is_decimal(arrow_type) and arrow_type.precision > _REAL_DIGITS)


def lost_digits(decimals: pa.Array) -> pa.Array:
    """The text of each decimal that `to_stored` rounds, and NULL for the others."""
    texts = as_text(decimals).to_pylist()
    precision = decimals.type.precision
    lost = [text if text and _is_rounded(text, precision) else None for text in texts]
    return pa.array(lost, pa.string())


def _is_rounded(text: str, precision: int) -> bool:
    if len(text.replace(".", "").strip("-0")) <= _REAL_DIGITS and "." in text:  # Most values.
        return False
    return _decimal(_stored_number(text, precision)) != Decimal(text)


def _stored_time(text: str) -> Value:
    """A TIME as text. One that would sort wrongly as text is seconds, or a blob."""
    if text.startswith("-"):
        return float(_seconds(text))
    return text if text[2] == ":" else text.encode()


def _seconds(time: str) -> Decimal:
    found = _TIME.fullmatch(time)
    if not found:
        raise ValueError("not a time")
    sign, hours, minutes, seconds = found.groups()
    total = 3600 * int(hours) + 60 * int(minutes) + Decimal(seconds)
    return -total if sign else total


def to_portable(stored: Sequence[Value], arrow_type: pa.DataType) -> pa.Array:
    """The reverse of `to_stored`. Raises ValueError unless each value is exactly of this type."""
    try:
        return _to_portable(stored, arrow_type)
    except (ArithmeticError, TypeError, pa.ArrowException) as error:
        raise ValueError(str(error)) from None


def _to_portable(stored: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    classes = set(map(type, stored)) - {type(None)}
    if pa.types.is_duration(arrow_type):
        seconds = [None if value is None else _time_in_seconds(value) for value in stored]
        micros = [each and each.scaleb(_MICROSECOND_DIGITS) for each in seconds]
        return pa.array(micros, pa.decimal128(18, 0)).cast(pa.int64()).cast(arrow_type)
    if pa.types.is_decimal(arrow_type):
        if classes == {float} and not is_wide_decimal(arrow_type):
            return _short_decimals(pa.array(stored, pa.float64()), arrow_type)
        return pa.array(map(_decimal, stored), arrow_type, size=len(stored))
    if pa.types.is_integer(arrow_type) and classes - {int}:
        # A large float's shortest spelling is another integer than the one that it holds.
        stored = [Decimal(value) if isinstance(value, float) else value for value in stored]
        return _to_portable(stored, pa.decimal128(_UNSIGNED_DIGITS, 0)).cast(arrow_type)
    if pa.types.is_boolean(arrow_type):
        if not set(stored) <= {0, 1, None}:
            raise ValueError("not a boolean")
        return pa.array(stored, pa.int8()).cast(arrow_type)
    if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type):
        return pa.array(stored, arrow_type)
    if classes - {bytes if pa.types.is_binary(arrow_type) else str}:
        raise ValueError("not of the column's storage class")
    if pa.types.is_timestamp(arrow_type):
        return pa.array(stored, pa.string()).cast(pa.timestamp("us")).cast(arrow_type)
    if pa.types.is_date(arrow_type):
        return pa.array(stored, pa.string()).cast(arrow_type)
    return pa.array(stored, arrow_type)


def _short_decimals(doubles: pa.Array, arrow_type: pa.DataType) -> pa.Array:
    """Decimals so short that no two of them have the same double."""
    decimals = doubles.cast(arrow_type)
    if not as_text(decimals).cast(pa.float64()).equals(doubles):
        raise ValueError("more decimal places than the type has")
    return decimals


def _text(value: Value) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _decimal(value: Value) -> Decimal | None:
    return None if value is None else Decimal(_text(value))


def _time_in_seconds(value: Value) -> Decimal:
    return _seconds(_text(value)) if isinstance(value, str | bytes) else Decimal(str(value))
