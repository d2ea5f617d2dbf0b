"""Rewrites INSERT ... SET as INSERT ... VALUES, which the scanner reads."""

import re
from collections.abc import Iterator

from sqlnorm.sources.sql import charsets
from sqlnorm.sources.sql.statements import CAN_CHANGE_ROWS
from sqlnorm.sources.sql.stream import NAME, QUOTED
from sqlnorm.sources.sql.tokens import StatementError
from sqlnorm.sources.sql.variables import SessionSettings

_ASSIGNMENT = re.compile(rb"\s*(?P<column>%b)\s*:?=\s*(?P<value>\S.*)" % NAME, re.DOTALL)
_UPDATE = re.compile(rb"\bON\s+DUPLICATE\b", re.IGNORECASE)


def as_values(assignments: bytes, settings: SessionSettings) -> bytes:
    """What stands for SET and its assignments, which must have no comments.

    >>> as_values(b"a = 1, b = 'x,y'", SessionSettings())
    b"(a, b) VALUES (1, 'x,y')"
    """
    if settings.charset in charsets.BYTE_PAIRS and re.search(rb"[\x80-\xff][\\`]", assignments):
        raise StatementError(
            f"in {settings.charset}, sqlnorm cannot tell where its values end. "
            "Write it as INSERT ... VALUES."
        )
    masked = QUOTED[settings.escapes].sub(lambda quoted: b"?" * len(quoted[0]), assignments)
    if _UPDATE.search(masked):
        raise StatementError(f"ON DUPLICATE KEY UPDATE {CAN_CHANGE_ROWS}")
    columns, values = [], []
    for item in _items(masked):
        if not (found := _ASSIGNMENT.fullmatch(assignments[item])):
            raise StatementError("each item after SET must be COLUMN = VALUE.")
        columns.append(found["column"])
        values.append(found["value"])
    return b"(%b) VALUES (%b)" % (b", ".join(columns), b", ".join(values))


def _items(masked: bytes) -> Iterator[slice]:
    """The stretches between the commas that are in no brackets."""
    start = depth = 0
    for sign in re.finditer(rb"[(),]", masked):
        if sign[0] == b"(":
            depth += 1
        elif sign[0] == b")":
            depth -= 1
            if depth < 0:
                raise StatementError("a closing bracket has no opening bracket.")
        elif depth == 0:
            yield slice(start, sign.start())
            start = sign.end()
    if depth:
        raise StatementError("a bracket is not closed.")
    yield slice(start, None)
