"""How a mirror names wikis, runs, tables and jobs. Only what matches here gets into a path."""

import re
from dataclasses import dataclass

from sqlnorm.errors import UsageError

WIKI = r"[a-z][a-z0-9_]{1,63}"
DATE = r"[0-9]{8}"
TABLE = r"[A-Za-z0-9_]{1,64}"
FILE = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,230}"
NAMESPACES = "siteinfo-namespaces.json.gz"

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
