"""The valid names of wikis, runs, tables and files. No other name is ever used in a path."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Self

from sqlnorm.errors import UsageError
from sqlnorm.mirror.xml_dumps import XML_DUMPS

WIKI = r"[a-z][a-z0-9_]{1,63}"
DATE = r"[0-9]{8}"
TABLE = r"[A-Za-z0-9_]{1,64}"
_XML_DUMP = "|".join(XML_DUMPS)
TABLE_OR_DUMP = rf"(?:{_XML_DUMP}|{TABLE})"  # What a user can ask a mirror for.
SITE_TABLE = rf"(?:(?:{_XML_DUMP})(?:-[a-z_]{{1,64}})?|{TABLE})"  # See XmlDump.name_on_site.
FILE = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,230}"

_FURTHEST_TIME_ZONE = timedelta(hours=14)  # A dump may be dated in local time.
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")  # As a site's pages show dates.
_REMOTE_NAME = re.compile(rf"({WIKI})(?:/({DATE}))?:({TABLE}|(?:pages|stub|content)-[a-z-]+)")
_EXPECTED = {
    WIKI: "the name of a wiki, like enwiki for en.wikipedia.org",
    DATE: "a date, like 20260101",
    TABLE_OR_DUMP: f"the name of a table, like page, or of an XML dump: {', '.join(XML_DUMPS)}",
}


def require_name(name: str, pattern: str) -> str:
    """Return the name if it matches one of the patterns above, and raise UsageError if not."""
    if not re.fullmatch(pattern, name):
        raise UsageError(f"{name!r} is not {_EXPECTED[pattern]}.")
    return name


def date_problem(digits: str) -> str | None:
    """Why YYYYMMDD cannot be the date of a run, or None if it can.

    >>> date_problem("20240230")
    '20240230 is not a calendar date'
    """
    try:
        day = date.fromisoformat(digits)
    except ValueError:
        return f"{digits} is not a calendar date"
    if day > (datetime.now(UTC) + _FURTHEST_TIME_ZONE).date():
        return f"{digits} is in the future"
    return None


def require_date(text: str) -> str:
    """Return a date as YYYYMMDD if a run can have it, and raise UsageError if not.

    >>> require_date("2026-01-31")
    '20260131'
    """
    digits = text.replace("-", "") if _ISO_DATE.fullmatch(text) else text
    if problem := date_problem(require_name(digits, DATE)):
        raise UsageError(f"{problem}. Give the date of a run, as YYYYMMDD.")
    return digits


@dataclass(frozen=True)
class RemoteName:
    """A table or an XML dump on a mirror, as a user names it: enwiki/20260101:page."""

    wiki: str
    date: str | None
    table: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """The name in the text, or None if the text has another form."""
        found = _REMOTE_NAME.fullmatch(text)
        if not found:
            return None
        return cls(found[1], found[2], require_name(found[3], TABLE_OR_DUMP))
