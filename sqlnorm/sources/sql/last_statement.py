"""Decides whether a file's last statement is whole, although no delimiter follows it.

The mysql client runs such a statement. But a file that was cut short ends the same way, so only
statements pass that hold no rows, announce none, and look finished.
"""

import re

from sqlnorm.sources.sql.programs import CREATE_PROGRAM
from sqlnorm.sources.sql.stream import QUOTED

_FLAGS = re.IGNORECASE | re.DOTALL
_MAY_BE_LAST = re.compile(
    rb"COMMIT\Z|UNLOCK\s+TABLES?\Z|SET\s+NAMES\s|SET\s[^=]*=|(?:FLUSH|SELECT|SHOW|USE)\s"
    rb"|(?:ANALYZE|OPTIMIZE|ALTER)\s+\w+\s*[\s?]|DROP\s+\w+\s+(?:IF\s+EXISTS\s+)?[^\s,]+(?:,|\Z)"
    rb"|CREATE\s+(?:DATABASE|SCHEMA|USER|ROLE)\s|CREATE\s[^(]*\(|GRANT\s.*\sTO\s|DO\s",
    _FLAGS,
)
_UNFINISHED = re.compile(
    rb"(?:[,.=@]|\b(?:AS|DISABLE\s+KEYS|EXISTS|FROM|IF|ROW|SELECT|SET|WHERE))\Z", _FLAGS
)
_COMPOUND = re.compile(rb"\bBEGIN\b|;|\b(?:INSERT|REPLACE)\s+(?:\w+\s+){0,2}INTO\b", _FLAGS)
_ONE_STATEMENT_BODY = re.compile(
    rb"\bAS[\s(]+(?:SELECT|WITH)\s|\bRETURN\s|\bEACH\s+ROW\s+\w+\s.*[=)]", _FLAGS
)
_END = re.compile(rb"\bEND(?:\s+\w+)?\s*;?\Z", _FLAGS)


def may_be_last(statement: bytes, escapes: bool) -> bool:
    """Whether a statement can end a file without a delimiter.

    >>> may_be_last(b"UNLOCK TABLES", True), may_be_last(b"LOCK TABLES t WRITE", True)
    (True, False)
    """
    bare = QUOTED[escapes].sub(b"?", statement)
    if _UNFINISHED.search(bare) or bare.count(b"(") != bare.count(b")"):
        return False
    is_program = CREATE_PROGRAM.match(statement) is not None
    if _COMPOUND.search(bare):
        return is_program and bool(_END.search(bare))
    if is_program:
        return bool(_ONE_STATEMENT_BODY.search(bare))
    return bool(_MAY_BE_LAST.match(bare))
