"""What a server stores for a number that is written otherwise than its column prints it.

Each function takes a number's text, and raises BadRow if the column cannot hold it. A number with
an exponent is a double to the server, unless it is in quotes. All others are exact.
"""

import math
import re
import struct
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation

from sqlnorm.model.column_types import ColumnType
from sqlnorm.native.scan import BadRow

NUMBER = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d++)?", re.IGNORECASE | re.ASCII)
_MAX_DIGITS = 65  # Of a DECIMAL, and of an exact literal.
_ROUNDING = Context(_MAX_DIGITS, ROUND_HALF_UP)
_LARGEST_FLOAT = 3.4028234663852886e38
_PLAIN_EXPONENTS = range(-15, 15)  # Where a double is printed without one.
_FLOAT_DIGITS = range(6, 10)  # A server prints six, and nine tell any two FLOATs apart.


def is_double(number: str) -> bool:
    """Whether a server takes this unquoted number for a double."""
    return "e" in number.lower()


def _double(number: str) -> float:
    if math.isinf(value := float(number)):
        raise BadRow("out-of-range")
    return value


def _rounded(number: str, decimals: int) -> Decimal:
    try:
        rounded = _ROUNDING.quantize(Decimal(number), Decimal(1).scaleb(-decimals))
    except InvalidOperation:
        raise BadRow("out-of-range") from None
    return rounded or rounded.copy_abs()


def integer(number: str, is_quoted: bool) -> int:
    """The nearest integer. Halves go away from zero, but those of a double go to the even one."""
    if is_double(number) and not is_quoted:
        return round(_double(number))
    return int(_rounded(number, 0))


def year(number: str, is_quoted: bool, declared: ColumnType) -> int:
    """A YEAR. One of two digits is between 1970 and 2069, but 0 and '0000' are the zero year."""
    value = integer(number, is_quoted)
    if declared.size == 2 or not 0 <= value < 100:  # YEAR(2) is refused later: it hides a century.
        return value
    if value == 0 and (not is_quoted or len(number) == 4):
        return 0
    return full_year(value)


def full_year(two_digits: int) -> int:
    """The year that two digits stand for."""
    return two_digits + (2000 if two_digits < 70 else 1900)


def decimal(number: str, is_quoted: bool, declared: ColumnType) -> str:
    """A DECIMAL, rounded to its scale."""
    if is_double(number) and not is_quoted:
        number = repr(_double(number))
    return f"{_rounded(number, declared.scale or 0):f}"


def in_32_bits(value: float) -> float:
    """The nearest value that a FLOAT can hold."""
    if abs(value) > _LARGEST_FLOAT:
        raise BadRow("out-of-range")
    nearest: float = struct.unpack("f", struct.pack("f", value))[0]
    return nearest


def float_as_text(stored: float) -> str:
    """A FLOAT's value as a server prints it, with more digits where six would be another value.

    >>> float_as_text(in_32_bits(0.1)), float_as_text(in_32_bits(48.856614))
    ('0.1', '48.856613')
    """
    for digits in _FLOAT_DIGITS:
        rounded = float(f"{stored:.{digits}g}")
        if abs(rounded) <= _LARGEST_FLOAT and in_32_bits(rounded) == stored:
            return _double_as_text(rounded)
    return _double_as_text(stored)  # The largest FLOAT, which rounds to beyond itself.


def floating(number: str, declared: ColumnType) -> str:
    """A FLOAT or a DOUBLE, as text from which a server would store the same value."""
    value = _double(number)
    if declared.scale is not None:
        unit = 10.0**declared.scale
        whole = math.floor(value)
        value = whole + round((value - whole) * unit) / unit
        if abs(value) > 10.0 ** ((declared.size or 0) - declared.scale) - 1 / unit:
            raise BadRow("out-of-range")
    if declared.name == "float":
        value = in_32_bits(value)
    if value == 0:  # It has no sign.
        return "0"
    if declared.scale is not None:
        return f"{value:.{declared.scale}f}"
    return float_as_text(value) if declared.name == "float" else repr(value)


def as_text(number: str, declared: ColumnType) -> str:
    """An unquoted number as a string column gets it: 007 is 7, and 1e3 is 1000."""
    if not is_double(number):
        exact = Decimal(number)
        if len(number) > _MAX_DIGITS:
            raise BadRow("wrong-type")
        return f"{exact or exact.copy_abs():f}"
    text = _double_as_text(_double(number))
    if declared.is_string and len(text) > declared.length:  # The server would drop digits to fit.
        raise BadRow("wrong-type")
    return text


def _double_as_text(value: float) -> str:
    shortest = Decimal(repr(value or 0.0)).normalize()
    has_fraction = shortest != shortest.to_integral_value()
    if shortest.adjusted() in _PLAIN_EXPONENTS or (has_fraction and shortest.adjusted() > 0):
        return f"{shortest:f}"
    return f"{shortest:e}".replace("e+", "e")
