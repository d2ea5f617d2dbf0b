"""Reads the SET statements that change what later text means."""

import re
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from sqlnorm.native import scan
from sqlnorm.native.numbering import IdSettings
from sqlnorm.sources.sql import charsets
from sqlnorm.sources.sql.server_version import ServerVersion
from sqlnorm.sources.sql.tokens import StatementError, Tokens

_NO_ESCAPES = "NO_BACKSLASH_ESCAPES"
# Only some rows depend on these, so a value that is not a constant is no reason to refuse a file.
_NUMBERS = {
    "TIMESTAMP": "timestamp",
    "INSERT_ID": "insert_id",
    "AUTO_INCREMENT_INCREMENT": "id_increment",
    "AUTO_INCREMENT_OFFSET": "id_offset",
}
_FIELDS = {
    "CHARACTER_SET_CLIENT": "charset",
    "TIME_ZONE": "time_zone",
    "SQL_MODE": "sql_mode",
    **_NUMBERS,
}
_NOT_CONSTANT = "?"
_DEFAULT_MODE = "STRICT_TRANS_TABLES"  # What all of today's servers have in theirs.
_LARGEST_STEP = 65_535
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MENTIONS_SETTING = re.compile(
    rb"NAMES|CHARSET|CHAR(?:ACTER)?[ _]SET|TIME_ZONE|SQL_MODE|(?<!@)@\w|\bSTATEMENT\b"
    rb"|TIMESTAMP|INSERT_ID|AUTO_INCREMENT_",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SessionSettings:
    """The settings under which SQL is read. None means that the file has not declared one."""

    charset: str | None = None
    time_zone: str | None = None
    sql_mode: str | None = None
    crlf: bool = False
    timestamp: str | None = None
    id_increment: str | None = None
    id_offset: str | None = None
    server: ServerVersion | None = None
    given_now: datetime | None = None  # From --now.

    def decode(self, sql: bytes) -> str:
        """SQL as text. Bytes that the character set lacks become surrogates."""
        return charsets.decode(sql, self.charset or charsets.UTF8)

    def has_mode(self, mode: str) -> bool:
        """Whether sql_mode includes this mode."""
        return mode in (self.sql_mode or "").upper()

    @property
    def escapes(self) -> bool:
        """Whether a backslash is an escape in strings."""
        return not self.has_mode(_NO_ESCAPES)

    @property
    def is_strict(self) -> bool:
        """Whether a server refuses a value that does not fit, as it does by default."""
        return self.sql_mode is None or self.has_mode("STRICT_") or self.has_mode("TRADITIONAL")

    @property
    def keeps_zero_id(self) -> bool:
        """Whether 0 is a value in an AUTO_INCREMENT column, and not a request for one."""
        return self.has_mode("NO_AUTO_VALUE_ON_ZERO")

    @property
    def rounds_fractions(self) -> bool | None:
        """Whether extra decimals of a second are rounded and not cut, if that is known."""
        if self.has_mode("TIME_ROUND_FRACTIONAL"):
            return True
        if self.has_mode("TIME_TRUNCATE_FRACTIONAL"):
            return False
        return self.server.rounds_fractions if self.server else None

    @property
    def now(self) -> datetime | None:
        """The moment that NOW() gives, if the file or the user has said."""
        is_number = re.fullmatch(r"\d{1,10}(\.\d{0,20})?", self.timestamp or "")
        if is_number and (seconds := Decimal(is_number[0])):  # 0 starts the clock again.
            return _EPOCH + timedelta(microseconds=round(seconds * 1_000_000))
        return self.given_now

    def reads_like(self, other: "SessionSettings") -> bool:
        """Whether rows that were scanned under both can be converted together."""
        mine = (self.charset, self.time_zone, self.sql_mode)
        return mine == (other.charset, other.time_zone, other.sql_mode)


@lru_cache
def byte_classes(settings: SessionSettings) -> bytes:
    """What each byte means to the scanner inside a string; empty for the usual rules."""
    escapes = settings.escapes
    leads, trails = charsets.BYTE_PAIRS.get(settings.charset or "", ((), ()))
    if escapes and not leads and not settings.crlf:
        return b""
    classes = bytearray(256)
    if escapes:
        classes[ord("\\")] = scan.IS_ESCAPE
    if settings.crlf:
        classes[ord("\r")] = scan.IS_LINE_END
    for byte in leads:
        classes[byte] |= scan.IS_LEAD
    for byte in trails:
        classes[byte] |= scan.IS_TRAIL
    return bytes(classes)


@dataclass(frozen=True)
class _Constant:
    """A value that is known without a server. None is the server's default."""

    text: str | None


class SessionVariables:
    """The settings and the user variables of the session that would run a dump."""

    def __init__(
        self, crlf: bool, server: ServerVersion | None = None, now: datetime | None = None
    ) -> None:
        self.settings = SessionSettings(crlf=crlf, server=server, given_now=now)
        self.ids = IdSettings()
        self._knows_insert_id = True
        self._variables: dict[str, _Constant | None] = {}  # None if it is not a constant.

    def set(self, tokens: Tokens) -> None:
        """Read what follows SET."""
        if tokens.word() == "STATEMENT":
            raise StatementError("it runs another statement.")
        for item in tokens.items():
            if item.accept("NAMES", "CHARACTER SET", "CHAR SET", "CHARSET"):
                self._assign("charset", None if item.accept("DEFAULT") else item.name())
            elif item.word() == "@" and item.word(1) != "@":
                item.take()
                name = item.name().lower()
                self._variables[name] = self._value(item) if item.accept("=", ": =") else None
            elif field := self._setting(item):
                item.expect("=", ": =")
                if known := self._value(copy(item)):
                    self._assign(field, known.text)
                else:
                    self._assign_expression(field, item)

    def skip_insert(self) -> None:
        """Pass an INSERT whose rows are not read. They may use up the insert_id, or may not."""
        if self.ids.insert_id:
            self._assign("insert_id", _NOT_CONSTANT)

    def _assign(self, field: str, value: str | None) -> None:
        if field == "charset" and value is not None:
            value = value.lower()
            if not charsets.is_known(value):
                problem = f"sqlnorm cannot read {value!r} text. {charsets.DUMP_AS_UTF8}"
                raise StatementError(problem)
        if field == "sql_mode" and value and value.isdigit() and value.strip("0"):
            raise StatementError("its sql mode is a number, whose meaning depends on the server.")
        if field == "insert_id":
            insert_id = _whole_number(value or "0", (1 << 64) - 1)
            self.ids.insert_id, self._knows_insert_id = insert_id or 0, insert_id is not None
        else:
            self.settings = replace(self.settings, **{field: value})  # type: ignore[arg-type]
        self._update_ids()

    def _update_ids(self) -> None:
        increment = _whole_number(self.settings.id_increment or "1", _LARGEST_STEP)
        offset = _whole_number(self.settings.id_offset or "1", _LARGEST_STEP)
        self.ids.increment, self.ids.offset = increment or 1, offset or 1
        self.ids.is_known = self._knows_insert_id and None not in (increment, offset)
        self.ids.keeps_zero = self.settings.keeps_zero_id

    def _assign_expression(self, field: str, tokens: Tokens) -> None:
        if field in _NUMBERS.values():
            self._assign(field, _NOT_CONSTANT)
            return
        # Modes are added with CONCAT(@@sql_mode, ',MODE') and taken away with REPLACE.
        words = tokens.rest_as_text().upper()
        only_adds = tokens.word() == "CONCAT" and "@ @" in words and "REPLACE" not in words
        leaves_escapes = self.settings.escapes and _NO_ESCAPES not in words
        if field != "sql_mode" or not (only_adds or leaves_escapes):
            raise StatementError(f"its {field.replace('_', ' ')} is not a constant.")
        modes = _DEFAULT_MODE if self.settings.sql_mode is None else self.settings.sql_mode.upper()
        removed = re.findall(r"SQL_MODE , ,?(\w+)", words) if "REPLACE" in words else []
        modes = f"{modes} {words}"
        for mode in removed:
            modes = modes.replace(mode, "")
        self._assign(field, modes)

    @staticmethod
    def _setting(tokens: Tokens) -> str | None:
        tokens.accept("@ @ SESSION .", "@ @ LOCAL .", "@ @", "SESSION", "LOCAL")
        return _FIELDS.get(tokens.accept(*_FIELDS))

    def _value(self, tokens: Tokens) -> _Constant | None:
        """The value of an expression, or None if only a server can work it out."""
        value: _Constant | None
        if tokens.accept("IFNULL"):  # HeidiSQL: IFNULL(@OLD_TIME_ZONE, 'system')
            first_argument = next(tokens.brackets().items())
            return self._value(first_argument) or _Constant(None)
        if tokens.word() == tokens.word(1) == "@":
            if not (field := self._setting(tokens)) or field == "insert_id":
                return None
            value = _Constant(getattr(self.settings, field))
        elif tokens.accept("@"):
            # A variable is unset if the header that saved a setting in it was cut off.
            value = self._variables.get(tokens.name().lower(), _Constant(None))
        elif tokens.accept("DEFAULT", "NULL"):
            value = _Constant(None)
        elif tokens and "(" not in (tokens.word(), tokens.word(1)):
            value = _Constant(tokens.take().text)
        else:
            return None
        if tokens:  # It was only the start of a longer expression.
            return None
        return value


def _whole_number(text: str, largest: int) -> int | None:
    """A variable's value, which a server keeps within its range. None if it is not a number."""
    return min(int(text), largest) if re.fullmatch(r"[0-9]{1,20}", text) else None
