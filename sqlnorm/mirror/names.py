"""How a mirror names wikis, runs, tables and jobs. Only what matches here gets into a path."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from sqlnorm.errors import UsageError

WIKI = r"[a-z][a-z0-9_]{1,63}"
DATE = r"[0-9]{8}"
TABLE = r"[A-Za-z0-9_]{1,64}"
FILE = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,230}"
NAMESPACES = "siteinfo-namespaces.json.gz"

_FURTHEST_TIME_ZONE = timedelta(hours=14)  # A dump may be dated in local time.
_REMOTE = re.compile(rf"({WIKI})(?:/({DATE}))?:({TABLE})")
_EXAMPLES = {
    WIKI: "a wiki, like enwiki",
    DATE: "a date, like 20260101",
    TABLE: "a table, like page",
}


def require_name(name: str, pattern: str) -> str:
    if not re.fullmatch(pattern, name):
        raise UsageError(f"{name!r} is not the name of {_EXAMPLES[pattern]}.")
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


def require_date(digits: str) -> str:
    """Refuse a date that no run can have."""
    if problem := date_problem(require_name(digits, DATE)):
        raise UsageError(f"{problem}. Give the date of a run, as YYYYMMDD.")
    return digits


def job_name(table: str) -> str:
    """
    >>> job_name("page_props")
    'pagepropstable'
    """
    return "changetagstable" if table == "change_tag" else f"{table.replace('_', '')}table"


@dataclass(frozen=True)
class RemoteName:
    """enwiki:page, or enwiki/20260101:page."""

    wiki: str
    date: str | None
    table: str

    @classmethod
    def parse(cls, text: str) -> "RemoteName | None":
        found = _REMOTE.fullmatch(text)
        return cls(found[1], found[2], found[3]) if found else None
