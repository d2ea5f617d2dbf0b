"""Reads a date by a format of STR_TO_DATE, where that gives a whole date on every server."""

import re
from datetime import date, datetime, time

from sqlnorm.sources.sql.stored_numbers import full_year

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = _MONTH_NAMES.split()
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
# As a server does, these take all the digits that they can, and never give one back.
_SPECIFIERS = {
    "%Y": r"(?P<year>\d{4})",
    "%y": r"(?P<year>\d\d)",
    **dict.fromkeys(["%m", "%c"], r"(?P<month>\d\d?+)"),
    "%M": f"(?P<month>(?i:{'|'.join(_MONTHS)}))(?![A-Za-z])",
    "%b": f"(?P<month>(?i:{'|'.join(_SHORT_MONTHS)}))(?![A-Za-z])",
    **dict.fromkeys(["%d", "%e"], r"(?P<day>\d\d?+)"),
    **dict.fromkeys(["%H", "%k"], r"(?P<hour>\d\d?+)"),
    **dict.fromkeys(["%h", "%I", "%l"], r"(?P<hour>(?P<of_twelve>1[0-2]|0?[1-9]))(?!\d)"),
    "%i": r"(?P<minute>\d\d?+)",
    **dict.fromkeys(["%s", "%S"], r"(?P<second>\d\d?+)"),
    "%T": r"(?P<hour>\d\d?+):(?P<minute>\d\d?+):(?P<second>\d\d?+)",
    "%p": r"(?P<half>(?i:AM|PM))",
}
_CLOCK = ("hour", "minute", "second")
_LONGEST_FORMAT = 100


def parse(text: str, pattern: str) -> date:
    """The date, or the datetime if the format has a time. Raises ValueError for all else.

    >>> str(parse("Mar 4, 69 12:05 am", "%b %e, %y %h:%i %p"))
    '2069-03-04 00:05:00'
    """
    fields = _fields(text, pattern)
    if not {"year", "month", "day"} <= fields.keys():
        raise ValueError("the format gives no whole date")
    if ("half" in fields) != ("of_twelve" in fields):
        raise ValueError("AM or PM and an hour from 1 to 12 must come together")
    year, month = int(fields["year"]), fields["month"]
    day = date(
        full_year(year) if len(fields["year"]) == 2 else year,
        int(month) if month.isdigit() else _SHORT_MONTHS.index(month[:3].lower()) + 1,
        int(fields["day"]),
    )
    if fields.keys().isdisjoint(_CLOCK):
        return day
    hour, minute, second = (int(fields.get(name, 0)) for name in _CLOCK)
    if half := fields.get("half"):
        hour = hour % 12 + (12 if half.upper() == "PM" else 0)
    return datetime.combine(day, time(hour, minute, second))


def _fields(text: str, pattern: str) -> dict[str, str]:
    if len(pattern) > _LONGEST_FORMAT:
        raise ValueError("the format is too long")
    pieces = re.findall(r"%?.", pattern, re.DOTALL)
    try:
        regex = "".join(_SPECIFIERS[each] if "%" in each else re.escape(each) for each in pieces)
        found = re.fullmatch(regex, text, re.ASCII)
    except (KeyError, re.error):
        raise ValueError("a specifier is unknown, or a field is repeated") from None
    if not found:
        raise ValueError("the text does not have the format")
    return found.groupdict()
