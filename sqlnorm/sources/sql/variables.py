"""Reads the SET statements that change what later text means."""

import re
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache

from sqlnorm.native import scan
from sqlnorm.sources.sql import charsets
from sqlnorm.sources.sql.tokens import StatementError, Tokens

_NO_ESCAPES = "NO_BACKSLASH_ESCAPES"
_FIELDS = {"CHARACTER_SET_CLIENT": "charset", "TIME_ZONE": "time_zone", "SQL_MODE": "sql_mode"}
MENTIONS_SETTING = re.compile(
    rb"NAMES|CHARSET|CHAR(?:ACTER)?[ _]SET|TIME_ZONE|SQL_MODE|(?<!@)@\w|\bSTATEMENT\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SessionSettings:
    """The settings under which SQL is read. None means that the file has not declared one."""

    charset: str | None = None
    time_zone: str | None = None
    sql_mode: str | None = None
    crlf: bool = False

    def has_mode(self, mode: str) -> bool:
        """Whether sql_mode includes this mode."""
        return mode in (self.sql_mode or "").upper()

    @property
    def escapes(self) -> bool:
        """Whether a backslash is an escape in strings."""
        return not self.has_mode(_NO_ESCAPES)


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

    def __init__(self, crlf: bool) -> None:
        self.settings = SessionSettings(crlf=crlf)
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

    def _assign(self, field: str, value: str | None) -> None:
        if field == "charset" and value is not None:
            value = value.lower()
            if not charsets.is_known(value):
                problem = f"sqlnorm cannot read {value!r} text. {charsets.DUMP_AS_UTF8}"
                raise StatementError(problem)
        if field == "sql_mode" and value and value.isdigit() and value.strip("0"):
            raise StatementError("its sql mode is a number, whose meaning depends on the server.")
        self.settings = replace(self.settings, **{field: value})  # type: ignore[arg-type]

    def _assign_expression(self, field: str, tokens: Tokens) -> None:
        # Modes are added with CONCAT(@@sql_mode, ',MODE') and taken away with REPLACE.
        words = tokens.rest_as_text().upper()
        only_adds = tokens.word() == "CONCAT" and "@ @" in words and "REPLACE" not in words
        leaves_escapes = self.settings.escapes and _NO_ESCAPES not in words
        if field != "sql_mode" or not (only_adds or leaves_escapes):
            raise StatementError(f"its {field.replace('_', ' ')} is not a constant.")
        self._assign(field, f"{self.settings.sql_mode or ''} {words}")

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
            if not (field := self._setting(tokens)):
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
