"""Recognizes SQLite's SQL, which is so like MySQL's that it would be misread.

In SQLite's strings a backslash is an ordinary character. Each sign here is something that a MySQL
server does not take.
"""

import re

from sqlnorm.sources.sql.stream import QUOTED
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
# These are looked for after each quoted text has been cut down to its first quote.
_SIGNS_IN_DDL = {
    _DOUBLE_QUOTES: rb'\b(?:TABLE|INDEX|EXISTS|ON)\s*"|\A[^(]*\(\s*"|,\s*"\s*\w|\bKEY\s*\(\s*"',
    "a name in single quotes": rb"\b(?:TABLE|INDEX|EXISTS)\s*'|\A[^(]*\(\s*'",
    "a name in square brackets": rb"(?:\bTABLE|\bEXISTS|[(,])\s*\[",
    "AUTOINCREMENT": rb"\bPRIMARY\s+KEY\s*(?:\([^(),]*?[\w`\"]\s+|ASC\s+|DESC\s+)?AUTOINCREMENT\b",
    "WITHOUT ROWID or STRICT": rb"\)\s*(?:WITHOUT\s+ROWID|STRICT)\b",
    "one of SQLite's collations": rb"\bCOLLATE\s+(?:NOCASE|RTRIM)\b",
    "VARCHAR with no length": rb"[(,]\s*(?:\w+\s|[`\"])\s*VARCHAR\b(?!\s*\()",
    "the table sqlite_sequence": rb"\bTABLE\s+sqlite_",
}


def _refusal(sign: str) -> StatementError:
    advice = ""
    if sign == _DOUBLE_QUOTES:
        advice = ". If it is from MySQL, put SET sql_mode = 'ANSI_QUOTES'; at its start"
    return StatementError(
        f"this is SQLite's SQL, or another database's, and not MySQL's: it has {sign}. "
        f"Read as MySQL's, its strings would lose their backslashes. Load it with sqlite3{advice}"
    )


class SqliteGuard:
    """Watches one dump's statements for signs of SQLite, until it has shown itself MySQL's."""

    def __init__(self) -> None:
        self._is_mysql = False

    def see_head(self, head: bytes) -> None:
        """Look at the start of a file, with its comments."""
        self._is_mysql |= bool(_MYSQL_HEAD.search(head))

    def see_start(self, start: bytes) -> None:
        """Refuse a statement whose first words only SQLite has."""
        if found := _OWN_STATEMENT.match(start):
            raise _refusal(b" ".join(found[0].upper().split()).decode())

    def see_statement(self, statement: bytes) -> None:
        """Refuse DDL that only SQLite takes."""
        self._is_mysql |= bool(_SET.match(statement))
        if self._is_mysql or not _DDL.match(statement):
            return
        bare = _LIST.sub(b"", QUOTED[True].sub(lambda quoted: quoted[0][:1], statement))
        for sign, pattern in _SIGNS_IN_DDL.items():
            if re.search(pattern, bare, _FLAGS):
                raise _refusal(sign)

    def see_insert(self, header: bytes) -> None:
        """Refuse an INSERT, given up to its rows, that has a name in double quotes."""
        if not self._is_mysql and any(name[:1] == b'"' for name in QUOTED[False].findall(header)):
            raise _refusal(_DOUBLE_QUOTES)
