"""What a server stores for a date or a time that is written otherwise than its column prints it.

Text that is no time is returned as it is. It is refused later, where --text can keep it.
"""

import re
from datetime import datetime, timedelta

from sqlnorm.model.column_types import ColumnType
from sqlnorm.native.scan import BadRow
from sqlnorm.sources.sql.stored_numbers import full_year

_MARK = r"[!-/:-@\[-`{-~]"  # Any punctuation separates fields.
_FRACTION = r"(?:\.(?P<fraction>\d*))?"
_CLOCK = rf"(?P<hour>\d\d?)(?:{_MARK}(?P<minute>\d\d?)(?:{_MARK}(?P<second>\d\d?){_FRACTION})?)?"
_SEPARATED = re.compile(
    rf"(?P<year>\d{{1,4}}){_MARK}(?P<month>\d\d?){_MARK}(?P<day>\d\d?)(?:(?:T|\s+|{_MARK}){_CLOCK})?",
    re.ASCII,
)
_PACKED = [
    re.compile(rf"(?P<year>\d{{{digits}}})(?P<month>\d\d)(?P<day>\d\d){rest}", re.ASCII)
    for digits in (2, 4)
    for rest in ("", rf"T?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d){_FRACTION}")
]
_DURATIONS = [
    re.compile(rf"(?P<sign>-?){form}{_FRACTION}", re.ASCII)
    for form in (
        r"(?:(?P<day>\d\d?) )?(?P<hour>\d{1,3}):(?P<minute>\d\d?)(?::(?P<second>\d\d?)|$)",
        r"(?P<day>\d\d?) (?P<hour>\d\d)$",
        r"(?P<hour>\d{0,3}?)(?P<minute>\d{0,2}?)(?P<second>\d\d?)",  # Filled from the right.
    )
]
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_PACKED_SIZES = (6, 8, 12, 14)
_SECOND = 1_000_000
_MOST_SECONDS = 839 * 3600 - 1

Fields = dict[str, str]


def _fields(patterns: list[re.Pattern[str]], text: str) -> Fields | None:
    for pattern in patterns:
        if found := pattern.fullmatch(text.strip()):
            return found.groupdict("")
    return None


def _microseconds(fraction: str, decimals: int, rounds: bool) -> int:
    """A fraction of a second, to so many decimals. Rounding may make a whole second of it."""
    value, unit = int(fraction[:6].ljust(6, "0")), 10 ** (6 - decimals)
    if rounds:  # Servers round twice: first to microseconds.
        if fraction[6:7] >= "5":
            value += 1
        value += unit // 2
    return int(value - value % unit)


def _decimals(microseconds: int, declared: ColumnType) -> str:
    return f".{microseconds:06}"[: declared.size + 1] if declared.size else ""


def _moment(text: str, declared: ColumnType, rounds: bool) -> str:
    if not (fields := _fields([_SEPARATED, *_PACKED], text)):
        return text
    year, month, day, hour, minute, second = (int(fields.get(name) or 0) for name in _FIELDS)
    if hour > 23 or minute > 59 or second > 59:
        return text
    fraction = _microseconds(fields.get("fraction", ""), declared.size or 0, rounds)
    if len(fields["year"]) == 2 and any((year, month, day, hour, minute, second)):
        year = full_year(year)
    if fraction == _SECOND:
        try:
            later = datetime(year, month, day, hour, minute, second) + timedelta(seconds=1)
        except (ValueError, OverflowError):
            return text
        (year, month, day, hour, minute, second), fraction = later.timetuple()[:6], 0
    date = f"{year:04}-{month:02}-{day:02}"
    if declared.name == "date":
        return date
    return f"{date} {hour:02}:{minute:02}:{second:02}{_decimals(fraction, declared)}"


def _duration(text: str, declared: ColumnType, rounds: bool) -> str:
    if not (fields := _fields(_DURATIONS, text)):
        fields = _fields([_SEPARATED, *_PACKED], text)
        if not fields or not fields.get("second"):
            return text
        fields["day"] = ""  # Of a datetime, the time of day is kept.
    day, hour, minute, second = (int(fields.get(name) or 0) for name in _FIELDS[2:])
    carry, fraction = divmod(_microseconds(fields["fraction"], declared.size or 0, rounds), _SECOND)
    seconds = ((day * 24 + hour) * 60 + minute) * 60 + second + carry
    if minute > 59 or second > 59 or seconds > _MOST_SECONDS:
        return text
    sign = fields.get("sign", "") if seconds or fraction else ""
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{sign}{clock}{_decimals(fraction, declared)}"


def from_string(text: str, declared: ColumnType, rounds: bool | None) -> str:
    """A DATE, DATETIME, TIMESTAMP or TIME as a server prints it.

    `rounds` says whether the server rounds a fraction of a second or cuts it. If that is unknown
    and it matters, BadRow is raised.
    """
    stored = _duration if declared.name == "time" else _moment
    if rounds is not None or "." not in text:
        return stored(text, declared, bool(rounds))
    cut = stored(text, declared, False)
    if cut != stored(text, declared, True):
        raise BadRow("fraction")
    return cut


def from_number(number: str, declared: ColumnType, rounds: bool | None) -> str:
    """The same for an unquoted number, whose leading zeros do not count."""
    if declared.name == "time":
        return from_string(number.removeprefix("+"), declared, rounds)
    whole, point, fraction = number.removeprefix("+").lstrip("0").partition(".")
    size = next((size for size in _PACKED_SIZES if size >= len(whole)), 0)
    if len(whole) in (7, 13):  # Servers differ on years below 1000.
        return number
    return from_string(whole.zfill(size) + point + fraction, declared, rounds)
