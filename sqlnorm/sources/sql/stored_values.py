"""What a server stores for a value that the scanner cannot take as it is written.

Dump tools write values as they are stored, so few of theirs come here.
"""

import re
from collections.abc import Callable

from sqlnorm.messages import named
from sqlnorm.model.column_types import NUMERIC, ColumnType, Family
from sqlnorm.model.table import Column
from sqlnorm.native.scan import BadRow, Written
from sqlnorm.sources.sql import expressions, geometry, stored_numbers, stored_times
from sqlnorm.sources.sql.expressions import SqlValue, ValueKind
from sqlnorm.sources.sql.variables import SessionSettings

_KINDS = {
    Written.AS_NUMBER: ValueKind.NUMBER,
    Written.AS_STRING: ValueKind.STRING,
    Written.AS_BITS: ValueKind.BITS,
}
_TIMES = (ValueKind.DATE, ValueKind.TIME, ValueKind.DATETIME)
_LONGEST_REMEMBERED = 80  # Bytes of an expression. Longer ones are geometry, and seldom repeat.
_MOST_REMEMBERED = 256


class StoredValues:
    """Converts the values of one table, under the settings of the INSERT that is being read."""

    def __init__(self, note: Callable[[str], None] = lambda note: None) -> None:
        """`note` takes what users should know about the conversions."""
        self._note = note
        self._settings = SessionSettings()
        self._remembered: dict[tuple[str, bytes], bytes | None] = {}

    def use(self, settings: SessionSettings) -> None:
        """Take these settings for the values that follow."""
        if settings is not self._settings:
            self._settings = settings
            self._remembered.clear()

    def convert(self, column: Column, written: Written, data: bytes) -> bytes | None:
        """A value as the server prints it, or None for NULL. Raises BadRow if it has none."""
        if written == Written.AS_OMITTED:
            return self._implicit_default(column)
        if written == Written.AS_NULL:
            if column.type.name != "timestamp":
                raise BadRow("null")
            data = b"NOW(%d)" % (column.type.size or 0)  # So it is for a NOT NULL TIMESTAMP.
        elif written == Written.AS_HEX_STRING:
            return self._stored(column, self._hex_string(data))
        elif written != Written.AS_EXPRESSION:
            return self._stored(column, SqlValue(_KINDS[written], data))
        if (column.name, data) in self._remembered:
            return self._remembered[column.name, data]
        stored = self._stored(column, expressions.evaluate(data, self._settings, self._note))
        if len(data) <= _LONGEST_REMEMBERED and len(self._remembered) < _MOST_REMEMBERED:
            self._remembered[column.name, data] = stored
        return stored

    def _implicit_default(self, column: Column) -> bytes | None:
        """What a NOT NULL column that has no default gets outside strict mode."""
        declared = column.type
        if self._settings.is_strict or column.default is not None or column.auto_increment:
            raise BadRow("no-default")
        if declared.family in NUMERIC or declared.name in ("date", "datetime", "time"):
            value = self._stored(column, SqlValue(ValueKind.NUMBER, b"0"))
        elif declared.is_string or declared.name == "set":
            value = b""
        else:  # Servers differ, as on a TIMESTAMP or on JSON.
            raise BadRow("no-default")
        self._note(
            f"{named(column.name)} is zero or empty where a row omits it, as the sql_mode asks"
        )
        return value

    def _hex_string(self, data: bytes) -> SqlValue:
        """In a column of numbers, x'3132' is the text '12' to MariaDB, and 12594 to MySQL."""
        as_text, as_bits = SqlValue(ValueKind.STRING, data), SqlValue(ValueKind.BITS, data)
        if server := self._settings.server:
            return as_text if server.is_mariadb else as_bits
        if self._settings.is_strict and not stored_numbers.NUMBER.fullmatch(as_text.text.strip()):
            return as_bits  # MariaDB would refuse it, so the file is for MySQL.
        raise BadRow("hex-string")

    def _stored(self, column: Column, value: SqlValue) -> bytes | None:
        declared = column.type
        if value.kind is ValueKind.NULL:
            return None
        if value.kind is ValueKind.GEOMETRY:
            if declared.family is not Family.BYTES or not geometry.fits(value.data, declared.name):
                raise BadRow("wrong-type")
            return value.data
        if declared.family in NUMERIC:
            return self._number(column, value).encode()
        if declared.family is Family.TIME:
            return self._time(declared, value).encode("latin1")
        if declared.family is Family.LABEL and value.kind is ValueKind.NUMBER:
            return _label(declared, value.text)
        if value.kind is ValueKind.BITS or declared.family is Family.LABEL:
            raise BadRow("wrong-type")
        if value.kind is ValueKind.NUMBER:
            return stored_numbers.as_text(value.text, declared).encode()
        return value.data

    def _number(self, column: Column, value: SqlValue) -> str:
        declared, is_quoted = column.type, value.kind is ValueKind.STRING
        if declared.family is Family.BIT and value.kind in (ValueKind.STRING, ValueKind.BITS):
            return self._too_many_bits(column, value)
        if is_quoted and not value.data and not self._settings.is_strict:
            self._note(f"empty strings in {named(column.name)} count as 0, as the sql_mode asks")
            return "0"
        number = _as_number(value)
        if declared.family is Family.BIT and stored_numbers.is_double(number):
            raise BadRow("wrong-type")
        if declared.family is Family.DECIMAL:
            return stored_numbers.decimal(number, is_quoted, declared)
        if declared.family is Family.FLOAT:
            return stored_numbers.floating(number, declared)
        if declared.name == "year":
            return str(stored_numbers.year(number, is_quoted, declared))
        return str(stored_numbers.integer(number, is_quoted))

    def _too_many_bits(self, column: Column, value: SqlValue) -> str:
        # phpMyAdmin on 32-bit PHP wrote 31 ones for true. A server keeps as many as fit.
        bits = int.from_bytes(value.data)
        if bits & (bits + 1):
            raise BadRow("out-of-range")
        self._note(f"{named(column.name)} was given more ones than it has bits, and holds all ones")
        return str(column.type.limits[1])

    def _time(self, declared: ColumnType, value: SqlValue) -> str:
        rounds = self._settings.rounds_fractions
        if declared.name == "date" and self._settings.has_mode("TIME_ROUND_FRACTIONAL"):
            rounds = False  # Only MySQL rounds up into the next day, and this mode is MariaDB's.
        if value.kind is ValueKind.NUMBER:
            return stored_times.from_number(value.text, declared, rounds)
        if value.kind is (ValueKind.DATE if declared.name == "time" else ValueKind.TIME):
            raise BadRow("wrong-type")
        return stored_times.from_string(value.text, declared, rounds)


def _as_number(value: SqlValue) -> str:
    """The text of the number that a value is in a numeric column."""
    if value.kind is ValueKind.BITS:
        if len(value.data.lstrip(b"\0")) > 8:
            raise BadRow("out-of-range")
        return str(int.from_bytes(value.data))
    if value.kind in _TIMES and "." not in value.text:
        return re.sub(r"\D", "", value.text)
    if not stored_numbers.NUMBER.fullmatch(number := value.text.strip(" ")):
        raise BadRow("wrong-type")
    return number


def _label(declared: ColumnType, number: str) -> bytes:
    if not number.isdigit():
        raise BadRow("wrong-type")
    label = declared.label_numbered(stored_numbers.integer(number, is_quoted=False))
    if label is None:
        raise BadRow("out-of-range")
    return label
