"""Recognizes SQLite's SQL, which is so like MySQL's that it would be misread.

In SQLite's strings a backslash is an ordinary character. Each sign here is something that a MySQL
server does not accept.
"""

import re

from sqlnorm.sources.sql.stream import QUOTED, quoted_names
from sqlnorm.sources.sql.tokens import StatementError

_FLAGS = re.IGNORECASE | re.DOTALL
_OWN_STATEMENT = re.compile(
    rb"PRAGMA\b|BEGIN\s+(?:TRANSACTION|DEFERRED|IMMEDIATE|EXCLUSIVE)\b|(?:COMMIT|END)\s+TRANSACTION",
    _FLAGS,
)
# SQLite has no SET, and none of its tools writes a version comment or mysqldump's header.
_MYSQL_HEAD = re.compile(rb"^(?:/\*M?!\d|-- (?:MySQL|MariaDB) dump)", re.MULTILINE)
_SET = re.compile(rb"SET\b", _FLAGS)
_DDL = re.compile(rb"(?:CREATE|DROP)\s+(?:UNIQUE\s+)?(?:TABLE|INDEX)\b", _FLAGS)
_LIST = re.compile(rb"\b(?:ENUM|SET|IN)\s*\([^()]*\)", _FLAGS)
_DOUBLE_QUOTES = "a name in double quotes, with no ANSI_QUOTES mode"
_INTERNAL_TABLE = "one of SQLite's internal tables, such as sqlite_sequence"
_INTERNAL_NAMES = rb"sqlite_(?:sequence|stat[1-4]|(?:temp_)?(?:master|schema))"
_INTERNAL_NAME = re.compile(rb"`?%b`?" % _INTERNAL_NAMES, _FLAGS)
# These are looked for after each quoted text has been cut down to its first quote.
_SIGNS_IN_DDL = {
    _DOUBLE_QUOTES: rb'\b(?:TABLE|INDEX|EXISTS|ON)\s*"|\A[^(]*\(\s*"|,\s*"\s*\w|\bKEY\s*\(\s*"',
    "a name in single quotes": rb"\b(?:TABLE|INDEX|EXISTS)\s*'|\A[^(]*\(\s*'",
    "a name in square brackets": rb"(?:\bTABLE|\bEXISTS|[(,])\s*\[",
    "AUTOINCREMENT": rb"\bPRIMARY\s+KEY\s*(?:\([^(),]*?[\w`\"]\s+|ASC\s+|DESC\s+)?AUTOINCREMENT\b",
    "WITHOUT ROWID or STRICT": rb"\)\s*(?:WITHOUT\s+ROWID|STRICT)\b",
    "one of SQLite's collations": rb"\bCOLLATE\s+(?:NOCASE|RTRIM)\b",
    "VARCHAR with no length": rb"[(,]\s*(?:\w+\s|[`\"])\s*VARCHAR\b(?!\s*\()",
    _INTERNAL_TABLE: rb"\bTABLE\s+%b(?![\w$\x80-\xff])" % _INTERNAL_NAMES,
}


def _refusal(sign: str) -> StatementError:
    problem = (
        f"this looks like SQLite's SQL, not MySQL's: it has {sign}. "
        "Reading it as MySQL would remove backslashes from its strings. Load it with sqlite3."
    )
    if sign == _DOUBLE_QUOTES:
        problem += " If it is from MySQL, put SET sql_mode = 'ANSI_QUOTES'; at its start."
    return StatementError(problem)


class SqliteGuard:
    """Watches one dump's statements for signs of SQLite, until one shows that it is MySQL's."""

    def __init__(self) -> None:
        self._is_mysql = False

    def see_head(self, head: bytes) -> None:
        """Look at the start of a file, with its comments."""
        if _MYSQL_HEAD.search(head):
            self._is_mysql = True

    def see_start(self, start: bytes) -> None:
        """Refuse a statement whose first words only SQLite has."""
        if found := _OWN_STATEMENT.match(start):
            raise _refusal(b" ".join(found[0].upper().split()).decode())

    def see_statement(self, statement: bytes) -> None:
        """Refuse DDL that only SQLite accepts."""
        if _SET.match(statement):
            self._is_mysql = True
        if self._is_mysql or not _DDL.match(statement):
            return
        bare = _LIST.sub(b"", QUOTED[True].sub(lambda quoted: quoted[0][:1], statement))
        for sign, pattern in _SIGNS_IN_DDL.items():
            if re.search(pattern, bare, _FLAGS):
                raise _refusal(sign)

    def see_insert(self, header: re.Match[bytes]) -> None:
        """Refuse an INSERT into one of SQLite's own tables, or with a name in double quotes."""
        if self._is_mysql:
            return
        if _INTERNAL_NAME.fullmatch(header["table"]):
            raise _refusal(_INTERNAL_TABLE)
        if any(name.startswith(b'"') for name in quoted_names(header[0])):
            raise _refusal(_DOUBLE_QUOTES)
