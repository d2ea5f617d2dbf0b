"""Works out the few expressions that people and dump tools write in place of a literal."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum, auto

from sqlnorm.model.column_types import ColumnType
from sqlnorm.native.scan import BadRow
from sqlnorm.sources.sql import axis_order, date_formats, geometry, stored_times, time_zones
from sqlnorm.sources.sql.tokens import StatementError, Tokens, tokenize
from sqlnorm.sources.sql.variables import SessionSettings


class ValueKind(Enum):
    """The type of a value before its column converts it."""

    NULL = auto()
    NUMBER = auto()
    STRING = auto()
    BITS = auto()
    GEOMETRY = auto()
    DATE = auto()
    TIME = auto()
    DATETIME = auto()


@dataclass(frozen=True)
class SqlValue:
    """A literal, or the result of an expression."""

    kind: ValueKind
    data: bytes = b""  # For a number or a time, its text.

    @property
    def text(self) -> str:
        """The data as a string with a character for each byte."""
        return self.data.decode("latin1")


_CLOCKS = {
    **dict.fromkeys(
        ["NOW", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP", "UTC_TIMESTAMP"],
        ValueKind.DATETIME,
    ),
    **dict.fromkeys(["CURDATE", "CURRENT_DATE", "UTC_DATE"], ValueKind.DATE),
    **dict.fromkeys(["CURTIME", "CURRENT_TIME", "UTC_TIME"], ValueKind.TIME),
}
_NEED_BRACKETS = ("NOW", "CURDATE", "CURTIME")  # Without them, these name columns.
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"
# As in DATE '2015-06-01'. These are the spellings that a server prints unchanged.
_TYPED_LITERALS = {
    "DATE": (ValueKind.DATE, _DATE),
    "TIME": (ValueKind.TIME, _TIME),
    "TIMESTAMP": (ValueKind.DATETIME, f"{_DATE} {_TIME}"),
}
_AXIS_ORDER = re.compile(r"\s*axis-order\s*=\s*(long-lat|lat-long|srid-defined)\s*")
_SHIFTS = {"DATE_ADD": 1, "ADDDATE": 1, "DATE_SUB": -1, "SUBDATE": -1}
_SECONDS = {"SECOND": 1, "MINUTE": 60, "HOUR": 3600, "DAY": 86_400, "WEEK": 604_800}
_MONTHS = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}
_GEOMETRY_FROM = re.compile(
    r"(?:ST_)?(?:GEOM(?:ETRY)?(?:COLL(?:ECTION)?)?|(?:M|MULTI)?(?:POINT|LINE(?:STRING)?|POLY(?:GON)?))"
    r"FROM(?P<form>TE?XT|WKB)"
)


def evaluate(sql: bytes, settings: SessionSettings, note: Callable[[str], None]) -> SqlValue:
    """The value of an expression. Raises BadRow if only a server can work it out."""
    try:
        return _Evaluator(settings, note).whole(tokenize(sql.decode("ascii"), settings.escapes))
    except (StatementError, ValueError, OverflowError):
        raise BadRow("expression") from None


def can_evaluate(sql: bytes) -> bool:
    """Whether an expression needs no server, once the current time is known."""
    try:
        evaluate(sql, SessionSettings(timestamp="1"), lambda note: None)
    except BadRow:
        return False
    return True


class _Evaluator:
    """Reads an expression from left to right. What it does not know raises a StatementError."""

    def __init__(self, settings: SessionSettings, note: Callable[[str], None]) -> None:
        self._settings = settings
        self._note = note

    def whole(self, tokens: Tokens) -> SqlValue:
        """The value of all these tokens."""
        value = self._term(tokens)
        while tokens:
            sign = -1 if tokens.expect("+", "-") == "-" else 1
            if tokens.word() == "INTERVAL":
                value = _shifted(value, sign, tokens)
            else:
                value = _number(_whole_number(value) + sign * tokens.integer())
        return value

    def _term(self, tokens: Tokens) -> SqlValue:
        if (number := tokens.number()) is not None:
            return SqlValue(ValueKind.NUMBER, number)
        if tokens.next_is_bits():
            return SqlValue(ValueKind.BITS, tokens.string())
        if tokens.next_is_string():
            return SqlValue(ValueKind.STRING, tokens.string())
        if tokens.word() == "(":
            value = self.whole(tokens.brackets())
            if value.kind is ValueKind.BITS:  # MariaDB tells x'31' from 0x31, and values do not.
                raise StatementError("it may be a number or a string.")
            return value
        name = tokens.take().word
        if name in _TYPED_LITERALS and tokens.next_is_string():
            return _typed_literal(name, tokens.string())
        if name == "NULL":
            return SqlValue(ValueKind.NULL)
        if name in _CLOCKS:
            return self._clock(name, tokens)
        return self._call(name, tokens.brackets())

    def _call(self, name: str, inside: Tokens) -> SqlValue:
        if name == "UNIX_TIMESTAMP" and not inside:
            return _number(int(self._now().timestamp()))
        first, *others = inside.items()
        value = self.whole(first)
        if name in _SHIFTS:
            (interval,) = others
            value = _shifted(value, _SHIFTS[name], interval)
            if interval:
                raise interval.unexpected()
            return value
        if name == "CONVERT" and value.kind is ValueKind.BITS:  # Adminer: CONVERT(b'101', UNSIGNED)
            (target,) = others
            target.expect("UNSIGNED")
            return _number(int.from_bytes(value.data))
        arguments = [self.whole(other) for other in others]
        if name == "CONV" and [each.data for each in arguments] == [b"2", b"10"]:
            return _number(int(value.data, 2))  # Adminer: CONV(101, 2, 10) + 0
        if name == "DATE" and not arguments:
            return self._date(value)
        if name == "STR_TO_DATE":
            (pattern,) = arguments
            return _parsed_date(value, pattern)
        if name == "POINT":
            (other,) = arguments
            text = f"POINT({value.text} {other.text})"
            return SqlValue(ValueKind.GEOMETRY, geometry.with_srid(geometry.from_text(text), 0))
        if found := _GEOMETRY_FROM.fullmatch(name):
            return self._geometry(value, arguments, is_text=found["form"] != "WKB")
        raise StatementError(f"{name} is not a known function.")

    def _date(self, value: SqlValue) -> SqlValue:
        if value.kind is ValueKind.NULL:
            return value
        if value.kind not in (ValueKind.STRING, ValueKind.DATE, ValueKind.DATETIME):
            raise StatementError("it is not a date.")
        rounds = self._settings.rounds_fractions
        moment = stored_times.from_string(value.text, ColumnType("datetime", 6), rounds)
        checked = _typed_literal("TIMESTAMP", moment.encode())
        return SqlValue(ValueKind.DATE, checked.data.partition(b" ")[0])

    def _geometry(self, shape: SqlValue, arguments: list[SqlValue], is_text: bool) -> SqlValue:
        if shape.kind is ValueKind.NULL:
            return shape
        srid = _whole_number(arguments[0]) if arguments else 0
        wkb = geometry.from_text(shape.text) if is_text else shape.data
        if self._swaps_axes(srid, arguments[1:]):
            wkb = geometry.with_axes_swapped(wkb)
        return SqlValue(ValueKind.GEOMETRY, geometry.with_srid(wkb, srid))

    def _swaps_axes(self, srid: int, options: list[SqlValue]) -> bool:
        if not options:
            server = self._settings.server
            is_by_srid = server is not None and server.orders_axes_by_srid
            return is_by_srid and axis_order.has_latitude_first(srid)
        (option,) = options  # Only MySQL takes one.
        if not (order := _AXIS_ORDER.fullmatch(option.text.lower())):
            raise StatementError("it is not an order of axes.")
        return order[1] != "long-lat" and axis_order.has_latitude_first(srid)

    def _now(self) -> datetime:
        if not (now := self._settings.now):
            raise BadRow("no-time")
        return now

    def _clock(self, name: str, tokens: Tokens) -> SqlValue:
        decimals = 0
        if tokens.word() == "(" or name in _NEED_BRACKETS:
            inside = tokens.brackets()
            decimals = inside.integer() if inside else 0
            if inside or decimals > 6:
                raise inside.unexpected()
        zone = UTC if name.startswith("UTC_") else time_zones.clock_zone(self._settings.time_zone)
        local = self._now().astimezone(zone).replace(tzinfo=None)
        if time_zones.is_unknown(self._settings.time_zone):
            self._note("the current time was taken in UTC: the dump declares no time zone")
        date, time = local.isoformat(timespec="microseconds").split("T")
        time = time[: 9 + decimals].removesuffix(".")
        texts = {ValueKind.DATE: date, ValueKind.TIME: time, ValueKind.DATETIME: f"{date} {time}"}
        return SqlValue(_CLOCKS[name], texts[_CLOCKS[name]].encode())


def _typed_literal(name: str, data: bytes) -> SqlValue:
    kind, spelling = _TYPED_LITERALS[name]
    value = SqlValue(kind, data)
    if not re.fullmatch(spelling, value.text):
        raise StatementError(f"it is not spelled as a {name} is printed.")
    if kind is not ValueKind.TIME:
        datetime.fromisoformat(value.text)  # A server refuses an impossible date here.
    return value


def _parsed_date(value: SqlValue, pattern: SqlValue) -> SqlValue:
    if value.kind is ValueKind.NULL:
        return value
    if value.kind is not ValueKind.STRING:
        raise StatementError("it is not a string.")
    moment = date_formats.parse(value.text, pattern.text)
    return SqlValue(
        ValueKind.DATETIME if isinstance(moment, datetime) else ValueKind.DATE, str(moment).encode()
    )


def _number(value: int) -> SqlValue:
    return SqlValue(ValueKind.NUMBER, b"%d" % value)


def _whole_number(value: SqlValue) -> int:
    if value.kind is not ValueKind.NUMBER:
        raise StatementError("it is not a number.")
    return int(value.data)


def _shifted(value: SqlValue, sign: int, tokens: Tokens) -> SqlValue:
    """A date or a datetime, moved by the INTERVAL that comes next."""
    tokens.expect("INTERVAL")
    count = sign * int(tokens.number() or tokens.string())
    unit = tokens.expect(*_SECONDS, *_MONTHS)
    if value.kind not in (ValueKind.DATE, ValueKind.DATETIME):
        raise StatementError("it is not a date.")
    text, point, fraction = value.text.partition(".")
    moment = datetime.fromisoformat(text)
    if unit in _SECONDS:
        moment += timedelta(seconds=count * _SECONDS[unit])
    else:
        year, month = divmod(moment.year * 12 + moment.month - 1 + count * _MONTHS[unit], 12)
        last_day = calendar.monthrange(year, month + 1)[1]
        moment = moment.replace(year, month + 1, min(moment.day, last_day))
    if value.kind is ValueKind.DATE and unit not in ("SECOND", "MINUTE", "HOUR"):
        return SqlValue(ValueKind.DATE, str(moment.date()).encode())
    return SqlValue(ValueKind.DATETIME, f"{moment}{point}{fraction}".encode())
