"""Names, numbers and excerpts as messages and summaries spell them, always safe to print."""

import difflib
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

# By place in the cache. That place follows from the address, so an entry never goes stale.
_ADDRESSES: dict[PurePath, str] = {}


def printable(text: str) -> str:
    """The text, with an escape for each character that a terminal would act on or not show."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def named(name: str) -> str:
    """The name of a table, a column or an index, in backticks."""
    return f"`{printable(name)}`"


def listed(names: Iterable[str]) -> str:
    """Column names in brackets, as in a key.

    >>> listed(["pl_from", "pl_title"])
    '(pl_from, pl_title)'
    """
    return f"({', '.join(map(printable, names))})"


def abridged(names: Sequence[str], most: int = 3) -> str:
    """The first few of a list that may be long.

    >>> abridged(["a", "b", "c", "d", "e"])
    'a, b, c and 2 more'
    """
    first = ", ".join(map(printable, names[:most]))
    return f"{first} and {len(names) - most:,} more" if len(names) > most else first


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, if a known name is close to a mistyped one.

    >>> did_you_mean("pgae", ["page", "redirect"]), did_you_mean("x", ["page"])
    (' Did you mean `page`?', '')
    """
    close = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {named(close[0])}?" if close else ""


def name_by_address(download: PurePath, address: str) -> None:
    """Have `name_of` give this address for a downloaded file or folder, and for what is in it."""
    _ADDRESSES[download] = address


def name_of(file: object) -> str:
    """The name of a path, of a member of an archive, or of a pipe. A download's is its address."""
    path = PurePath(str(file))
    for place in (path, *path.parents):
        if address := _ADDRESSES.get(place):
            return printable("/".join([address, *path.relative_to(place).parts]))
    return printable(str(file))


def without_secrets(location: str) -> str:
    """A path as it is, or an address without its login and its query.

    >>> without_secrets("https://ann:word@example.org/a.sql?key=1")
    'https://example.org/a.sql'
    """
    return re.sub(r"(?s)^(\w+://)(?:[^/]*@)?([^?#]*).*", r"\1\2", location)


def excerpt(raw: bytes, size: int = 60) -> str:
    """The start of some bytes as text, with dots if there is more."""
    start = printable(raw[:size].decode(errors="backslashreplace"))
    return f"{start}..." if len(raw) > size else start


def parsing_problem(error: Exception) -> str:
    """What is wrong with a JSON document, from the exception that reading it raised.

    >>> parsing_problem(KeyError("files"))
    "the key 'files' is missing"
    """
    if isinstance(error, KeyError):
        return f"the key {error} is missing"
    if isinstance(error, TypeError | AttributeError):
        return "a value has the wrong type"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return printable(str(error))


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "row"), counted(2, "library"), counted(2, "key")
    ('1 row', '1,200 rows', '2 libraries', '2 keys')
    """
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("x"):
        return f"{count:,} {noun}es"
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}s"


def format_size(size: float) -> str:
    """A number of bytes to about three digits.

    >>> format_size(608), format_size(60_700_000)
    ('608 B', '60.7 MB')
    """
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.0f} {unit}" if unit == "B" or size >= 99.95 else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"
