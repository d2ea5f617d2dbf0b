"""The patterns of LIKE and REGEXP, as Postgres must have them to match the same text."""

import re
import warnings

from sqlnorm.dialects.expressions.parsing import UnsupportedExpression
from sqlnorm.dialects.postgres import quote_text
from sqlnorm.dialects.postgres_functions import changed_by
from sqlnorm.model.collations import Collation

_LIKE_PART = re.compile(r"\\?.", re.DOTALL)
_ESCAPED_SIGN = r"\\[!-/:-@\[-`{-~]"
# What every engine reads alike. Classes such as \d and [:alpha:] differ beyond ASCII.
_REGEXP_PART = re.compile(
    rf"""(?: {_ESCAPED_SIGN} | \[ \^? (?: {_ESCAPED_SIGN} | (?!&&|--)[ -Z^-~] )+ \] | [.)]
           | (?![$(*+?\[\\\]^{{|}}])[ -~] )
         (?: [*+?] | \{{ \d\d? (?: ,\d?\d? )? \}} )?
      | [$(^|]""",
    re.VERBOSE | re.ASCII,
)


def like(text: str, pattern: str, collation: Collation) -> str:
    """SQL for `text` LIKE a pattern. MySQL compares each character by the collation."""
    parts = []
    for part in _LIKE_PART.findall(pattern):
        parts.append({"%": ".*", "_": "."}.get(part) or _any_equal_to(part[-1], collation))
    return f"""({text} COLLATE "C" ~ {quote_text(f"^{''.join(parts)}$")})"""


def _any_equal_to(character: str, collation: Collation) -> str:
    """A regular expression for the characters that equal this one."""
    equal = {character}
    if collation.fold:
        folded = collation.fold(character)
        if len(folded) != 1 or character > "\uffff":
            raise UnsupportedExpression(f"its LIKE pattern has the character {character!r}")
        equal |= {each for each, result in changed_by(collation.fold).items() if result == folded}
        if collation.fold(folded) == folded:
            equal.add(folded)
    escaped = "".join(re.escape(each) for each in sorted(equal))
    return f"[{escaped}]" if len(equal) > 1 else escaped


def regexp(text: str, pattern: str, collation: Collation) -> str:
    """SQL for `text` REGEXP a pattern."""
    parts = _REGEXP_PART.findall(pattern)
    if not pattern or "".join(parts) != pattern or not _is_valid(pattern):
        raise UnsupportedExpression("its regular expression has more than the basic syntax")
    # In MySQL a dot does not match a line end, and $ matches before a last one.
    parts = [re.sub(r"^\.", r"[^\\n]", part) if part != "$" else r"(?=\n?$)" for part in parts]
    operator = "~*" if collation.fold else "~"
    return f"""({text} COLLATE "C" {operator} {quote_text("".join(parts))})"""


def _is_valid(pattern: str) -> bool:
    """Whether its brackets match, and its ranges ascend."""
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, FutureWarning, RecursionError):
        return False
    return True
