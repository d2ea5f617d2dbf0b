"""Gives each value one spelling, so that columns of different types can be compared.

Two values get the same bytes only if they are the same value: 1.50 and 1.5, or a date and its
midnight. Nothing is rounded or cut on the way, so a value that has lost something stays different.
"""

import json
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, Inexact
from enum import Enum, auto

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.column_types import NUMERIC, Family
from sqlnorm.model.description import Description, is_calendar
from sqlnorm.model.table import Column
from sqlnorm.native import text
from sqlnorm.native.booleans import unpacked
from sqlnorm.native.encode import as_text

_EXACT_IN_DOUBLE = float(2**53)  # From here on, a double's shortest spelling is a rounded one.
_MOST_JSON_DIGITS = 20  # A number that needs more before or after its point gets an exponent.
_WITH_EXPONENT = r"^-?\d+(\.\d+)?[eE][-+]?\d{1,3}$"
_ZERO_DATE = r"^[-0:. \x00]*$"
# Patterns, each with its replacement.
_NUMBER_RULES = [(r"^(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", r"\1\2\3"), (r"^-0$", "0")]
_PACKED_TIME_RULE = (r"^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$", r"\1-\2-\3 \4:\5:\6")
_TIME_RULES = [
    (r"^([-\d]{10})[T ]([\d:.]+)(?:Z|\+00(?::?00)?)?$", r"\1 \2"),
    (r"(:\d\d)(?:\.0*|(\.\d*[1-9])0*)$", r"\1\2"),
    (r" 00:00:00$", ""),
]


class Storage(Enum):
    """What must be known of a column's type in a database, beside the Arrow type of its values."""

    TEXT = auto()  # It keeps whatever spelling it is given.
    SINGLE = auto()  # Floats of 32 bits.
    JSON = auto()
    LIST = auto()  # Its values come as JSON arrays.
    OTHER = auto()


class CanonicalColumn:
    """Spells one column's values: the `expected` ones of a source, and those `found` in a database.

    Each side is first turned into bytes as it is, which is cheap and mostly shows that they agree.
    """

    def __init__(
        self, column: Column, description: Description, storage: Storage, *, in_mysql_form: bool
    ) -> None:
        """The expected values are portable, unless they are `in_mysql_form`."""
        self.name = column.name
        self._declared = column.type
        self._storage = storage
        portable = description.portable_type(column)
        self.is_binary: bool = portable == pa.binary()
        self._is_escaped = portable == pa.string() and not in_mysql_form
        self._is_packed_time = column.name in description.packed_times
        is_kept_as_text = column.name in description.as_text and storage is Storage.TEXT
        is_time = self._is_packed_time or column.type.family is Family.TIME
        self._is_time = is_time and not is_kept_as_text
        self.is_number = column.type.family in NUMERIC and not is_kept_as_text
        self._is_single = storage is Storage.SINGLE and column.type.name == "float"
        had_zero_dates = is_calendar(portable) and column.name in description.had_zero_dates
        self._has_null_for_zero_dates = had_zero_dates and not in_mysql_form

    def are_equal(self, expected: pa.Array, found: pa.Array) -> bool:
        """Whether two arrays have the same values in the same order."""
        if self._storage is not Storage.LIST and expected.equals(found):
            return True
        spelled = self._expected_bytes(expected), self._found_bytes(found)
        if spelled[0].equals(spelled[1]):
            return True
        return bool(
            self._canonical(spelled[0], expected).equals(self._canonical(spelled[1], found))
        )

    def expected(self, values: pa.Array) -> pa.Array:
        """The source's values, as a binary array."""
        return self._canonical(self._expected_bytes(values), values)

    def found(self, values: pa.Array) -> pa.Array:
        """The database's values, as a binary array."""
        return self._canonical(self._found_bytes(values), values)

    def _expected_bytes(self, values: pa.Array) -> pa.Array:
        if self._is_single and pa.types.is_floating(values.type):
            values = values.cast(pa.float32())  # As MySQL itself stores a FLOAT.
        return _as_bytes(values)

    def _found_bytes(self, values: pa.Array) -> pa.Array:
        if self._storage is Storage.LIST:
            return _respelled(_as_bytes(values), self._as_set)
        if self._is_escaped and values.type == pa.binary():
            values, _ = text.escape(values)
        if pa.types.is_floating(values.type) and not self._is_single:
            values = values.cast(pa.float64())
            if self._declared.family in (Family.INTEGER, Family.BIT):
                is_large = pc.greater_equal(pc.abs(values), _EXACT_IN_DOUBLE)
                return _respelled_where(is_large, _as_bytes(values), _exact_double)
        return _as_bytes(values)

    def _canonical(self, spelled: pa.Array, original: pa.Array) -> pa.Array:
        if self._storage is Storage.JSON:
            return _respelled(spelled, _canonical_json)
        if self._is_time:
            if self._has_null_for_zero_dates:
                spelled = pc.if_else(pc.match_substring_regex(spelled, _ZERO_DATE), None, spelled)
            if self._is_packed_time:
                spelled = _replaced(spelled, [_PACKED_TIME_RULE])
            return _replaced(spelled, _TIME_RULES)
        if self.is_number and not pa.types.is_integer(original.type):
            return _canonical_numbers(spelled)
        return spelled

    def _as_set(self, array: bytes) -> bytes:
        """A list of a SET's members as MySQL spells that set. Any other list stays as it is."""
        items = json.loads(array)
        labels = {item.encode() for item in items if isinstance(item, str)}
        members = [member for member in self._declared.members if member in labels]
        return b",".join(members) if len(members) == len(items) else array


def _as_bytes(values: pa.Array) -> pa.Array:
    values = unpacked(values)
    if pa.types.is_timestamp(values.type):
        values = values.view(pa.timestamp("us"))
    if is_calendar(values.type) or pa.types.is_floating(values.type):
        values = values.cast(pa.string())  # `as_text` knows only the years that MySQL has.
    elif values.type not in (pa.string(), pa.binary()):
        values = as_text(values)
    return values.view(pa.binary())


def _replaced(values: pa.Array, rules: list[tuple[str, str]]) -> pa.Array:
    for pattern, replacement in rules:
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _respelled(values: pa.Array, respell: Callable[[bytes], bytes]) -> pa.Array:
    """Calls `respell` once for each distinct value."""
    encoded = values.dictionary_encode()
    distinct = pa.array(map(respell, encoded.dictionary.to_pylist()), pa.binary())
    return distinct.take(encoded.indices)


def _respelled_where(
    chosen: pa.Array, values: pa.Array, respell: Callable[[bytes], bytes]
) -> pa.Array:
    return pc.coalesce(_respelled(pc.if_else(chosen, values, None), respell), values)


def _canonical_numbers(numbers: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring_regex(numbers, r"[.eE]|^-?0.|^-0")).as_py():
        return numbers
    has_exponent = pc.match_substring_regex(numbers, _WITH_EXPONENT)
    return _replaced(_respelled_where(has_exponent, numbers, _without_exponent), _NUMBER_RULES)


def _without_exponent(number: bytes) -> bytes:
    return format(Decimal(number.decode()), "f").encode()


def _exact_double(number: bytes) -> bytes:
    return format(Decimal(float(number)), "f").encode()


class _JsonText(str):
    """A part of a JSON document that has been spelled already."""


def _canonical_json(document: bytes) -> bytes:
    """A document with sorted keys. A repeated key stays, since dropping one loses its value."""
    try:
        parsed = json.loads(
            document.decode(),
            parse_int=_json_number,
            parse_float=_json_number,
            object_pairs_hook=_json_object,
        )
        return _json_value(parsed).encode()
    except (ValueError, ArithmeticError, RecursionError):
        return document


def _json_value(value: object) -> str:
    if isinstance(value, _JsonText):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(_json_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _json_object(pairs: list[tuple[str, object]]) -> _JsonText:
    pairs.sort(key=lambda pair: pair[0])
    members = (f"{_json_value(key)}: {_json_value(value)}" for key, value in pairs)
    return _JsonText(f"{{{', '.join(members)}}}")


def _json_number(spelled: str) -> _JsonText:
    number = Decimal(spelled)
    if not number:
        return _JsonText("0")
    exact = Context(prec=len(spelled), Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[Inexact])
    number = exact.normalize(number)
    is_short = abs(number.adjusted()) <= _MOST_JSON_DIGITS
    return _JsonText(format(number, "f" if is_short else "e"))
