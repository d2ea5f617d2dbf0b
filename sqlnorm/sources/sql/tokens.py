"""A statement as sqlglot's tokens, with brackets nested, and a cursor to read them with.

sqlglot's parser is not used. It refuses forms that MediaWiki and mysqldump write (`real unsigned`,
`PERSISTENT`, the spatial types) and misreads others: `int8` as TINYINT, `VECTOR KEY` as a column
with a primary key. tests/sources/sql/test_ddl.py checks each form against MariaDB.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from sqlglot.dialects.mysql import MySQL
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import TokenType

from sqlnorm.messages import printable
from sqlnorm.model.portable_text import portable_text
from sqlnorm.sources import limits

_DIALECT = MySQL()
_STRINGS = (TokenType.STRING, TokenType.NATIONAL_STRING)
_QUOTED = (*_STRINGS, TokenType.IDENTIFIER, TokenType.HEX_STRING, TokenType.BIT_STRING)
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER, TokenType.STRING)  # A string under ANSI_QUOTES.


class StatementError(Exception):
    """A statement that cannot be read exactly. Whoever knows its place adds that."""


class _Tokenizer(MySQL.Tokenizer):
    # With no keywords every word is one token, and none swallows the text after it.
    KEYWORDS: ClassVar[dict[str, TokenType]] = {}


class _TokenizerWithoutEscapes(_Tokenizer):
    STRING_ESCAPES: ClassVar[list[str]] = ["'", '"']


@dataclass(slots=True)
class Token:
    kind: TokenType
    text: str
    inside: "list[Token] | None" = None  # What stands between this bracket and its partner.
    as_name: str | None = None  # Under ANSI_QUOTES "a\b" is a name, and its backslash no escape.

    @property
    def word(self) -> str:
        return "" if self.kind in _QUOTED else self.text.upper()


def tokenize(sql: str, escapes: bool = True) -> "Tokens":
    try:
        flat = (_Tokenizer if escapes else _TokenizerWithoutEscapes)(_DIALECT).tokenize(sql)
    except TokenError:
        raise StatementError("a quote or a comment is not closed") from None
    levels: list[list[Token]] = [[]]
    for token in flat:
        if token.token_type is TokenType.L_PAREN:
            if len(levels) > limits.NESTING:
                raise StatementError(f"brackets are nested more than {limits.NESTING} deep")
            inside: list[Token] = []
            levels[-1].append(Token(token.token_type, "(", inside))
            levels.append(inside)
        elif token.token_type is TokenType.R_PAREN:
            levels.pop()
            if not levels:
                raise StatementError("a bracket closes that was not opened")
        elif token.token_type is TokenType.STRING and sql[token.start] == '"':
            name = sql[token.start + 1 : token.end].replace('""', '"')
            levels[-1].append(Token(token.token_type, token.text, as_name=name))
        else:
            levels[-1].append(Token(token.token_type, token.text))
    if len(levels) > 1:
        raise StatementError("a bracket is not closed")
    return Tokens(levels[0])


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Tokens:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._at = 0

    def __bool__(self) -> bool:
        return self._at < len(self._tokens)

    def word(self, ahead: int = 0) -> str:
        """The next unquoted word or sign in upper case, without taking it."""
        at = self._at + ahead
        return self._tokens[at].word if at < len(self._tokens) else ""

    def accept(self, *phrases: str) -> str:
        """Take the first of these phrases that comes next, and return it."""
        first = self.word()
        for phrase in phrases:
            if first and phrase.startswith(first):
                words = phrase.split()
                if all(self.word(ahead) == word for ahead, word in enumerate(words)):
                    self._at += len(words)
                    return phrase
        return ""

    def expect(self, *phrases: str) -> str:
        if phrase := self.accept(*phrases):
            return phrase
        raise self.unexpected()

    def unexpected(self) -> StatementError:
        if not self:
            return StatementError("it stops too early")
        return StatementError(f"{printable(self._tokens[self._at].text[:40])!r} is unexpected")

    def take(self, *kinds: TokenType) -> Token:
        if not self or (kinds and self._tokens[self._at].kind not in kinds):
            raise self.unexpected()
        self._at += 1
        return self._tokens[self._at - 1]

    def sees(self, *kinds: TokenType) -> bool:
        return bool(self) and self._tokens[self._at].kind in kinds

    def name(self) -> str:
        token = self.take(*_NAMES)
        if not (text := token.as_name or token.text):
            raise StatementError("a name is empty")
        return portable_text(_as_bytes(text))

    def qualified_name(self) -> tuple[str | None, str]:
        first = self.name()
        return (first, self.name()) if self.accept(".") else (None, first)

    def integer(self) -> int:
        digits = self.take(TokenType.NUMBER).text
        if not (digits.isascii() and digits.isdigit() and len(digits) <= 20):
            raise StatementError(f"{digits[:40]} is not a whole number")
        return int(digits)

    def brackets(self) -> "Tokens":
        return Tokens(self.take(TokenType.L_PAREN).inside or [])

    def items(self) -> Iterator["Tokens"]:
        """Take the rest, split at its commas."""
        start = self._at
        for at in range(start, len(self._tokens)):
            if self._tokens[at].kind is TokenType.COMMA:
                yield Tokens(self._tokens[start:at])
                start = at + 1
        self._at = len(self._tokens)
        yield Tokens(self._tokens[start:])

    def rest_as_text(self) -> str:
        rest = self._tokens[self._at :]
        return " ".join(Tokens(t.inside).rest_as_text() if t.inside else t.text for t in rest)

    def sees_string(self) -> bool:
        return self.sees(*_STRINGS)

    def sees_bits(self) -> bool:
        return self.sees(TokenType.HEX_STRING, TokenType.BIT_STRING)

    def string(self) -> bytes:
        """The bytes of a quoted, hex or binary literal."""
        if not self.sees_bits():
            return _as_bytes(self.take(*_STRINGS).text)
        token = self.take()
        bits_each = 4 if token.kind is TokenType.HEX_STRING else 1
        try:
            value = int(token.text or "0", 1 << bits_each)
            return value.to_bytes((len(token.text) * bits_each + 7) // 8)
        except (ValueError, OverflowError):
            raise StatementError(f"{token.text[:40]!r} is not a hex or binary literal") from None

    def number(self) -> bytes | None:
        """The text of a signed number, if one comes next."""
        start = self._at
        text = self.accept("-", "+").strip("+") + self.accept(".")
        if self.sees(TokenType.NUMBER):
            return (text + self.take().text).encode()
        self._at = start
        return None
