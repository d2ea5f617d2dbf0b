"""Splits a statement into tokens, with brackets nested, and gives a cursor to read them with.

sqlglot is not used here. Its parser refuses forms that MediaWiki and mysqldump write (`real
unsigned`, `PERSISTENT`, the spatial types) and misreads others: `int8` as TINYINT, `VECTOR KEY` as
a column with a primary key. Its tokenizer would do, but importing it takes a fifth of the time of
a small conversion. tests/sources/sql/test_ddl.py checks each form against MariaDB.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import Advice
from sqlnorm.messages import printable
from sqlnorm.model.portable_text import portable_text
from sqlnorm.sources import limits


class TokenKind(Enum):
    """The kinds of token. Each is matched by the group of the same name in `_TOKEN`."""

    WORD = auto()
    NUMBER = auto()
    SIGN = auto()
    BRACKETS = auto()
    QUOTED_NAME = auto()
    STRING = auto()
    HEX = auto()
    BINARY = auto()


_UNQUOTED = (TokenKind.WORD, TokenKind.NUMBER, TokenKind.SIGN, TokenKind.BRACKETS)
_NAMES = (TokenKind.WORD, TokenKind.QUOTED_NAME, TokenKind.STRING)  # A string under ANSI_QUOTES.

_LETTER = r"[^\s!-#%-/:-@[-^`{-~]"  # Anything but white space and ASCII's signs, save $ and _.
_STRING_WITH_ESCAPES = r""" '(?: [^'\\]++ | \\. | '' )*+' | "(?: [^"\\]++ | \\. | "" )*+" """
_STRING_WITHOUT_ESCAPES = r""" (?: '[^']*+' )++ | (?: "[^"]*+" )++ """
_TOKEN = r"""
      (?P<gap> \s++ | (?: \# | --(?!\S) ) [^\n]*+ | /\*.*?\*/ )
    | (?P<QUOTED_NAME> (?: `[^`]*+` )++ )
    | (?: [Nn](?=') )? (?P<STRING> {string} )
    | (?P<unclosed> ['"`] | /\* )
    | (?P<HEX> [Xx]'[0-9A-Fa-f]*+' | 0[Xx][0-9A-Fa-f]++ (?!{letter}) )
    | (?P<BINARY> [Bb]'[01]*+' | 0[Bb][01]++ (?!{letter}) )
    | (?P<NUMBER> [0-9]++ (?: (?:\.[0-9]*+)? [Ee][+-]?[0-9]++ | \.[0-9]*+ | (?!{letter}) ) )
    | (?P<WORD> {letter}++ )
    | (?P<BRACKETS> \( )
    | (?P<SIGN> . )
"""
# After a backslash, any other character means itself. % and _ keep the backslash, for LIKE.
_ESCAPES = {
    "0": "\0",
    "b": "\b",
    "n": "\n",
    "r": "\r",
    "t": "\t",
    "Z": "\x1a",
    "%": r"\%",
    "_": r"\_",
}


class StatementError(Exception):
    """A statement cannot be read exactly. The caller adds the file and the position.

    The message begins in lower case and ends with its punctuation.
    """

    def __init__(self, problem: str, advice: Advice | None = None) -> None:
        super().__init__(problem)
        self.advice = advice


@dataclass(slots=True)
class Token:
    """A word, a sign, a literal, or a pair of brackets with their contents."""

    kind: TokenKind
    text: str
    inside: "list[Token] | None" = None  # For an opening bracket: the tokens inside it.
    as_name: str | None = None  # Under ANSI_QUOTES "a\b" is a name, and its backslash no escape.
    is_attached: bool = False  # Whether it touches the token before it, as the = of >= does.
    is_quoted_hex: bool = False  # MariaDB takes X'41' for a string, but 0x41 also for a number.

    @property
    def word(self) -> str:
        """The text in upper case, or an empty string if the token is quoted."""
        return self.text.upper() if self.kind in _UNQUOTED else ""

    def as_sql(self) -> str:
        """The token as MySQL's default mode spells it."""
        if self.inside is not None:
            return f"({_as_sql(self.inside)})"
        if self.kind is TokenKind.QUOTED_NAME:
            return quote_name(self.text)
        if self.kind is TokenKind.STRING:
            return "'" + self.text.replace("\\", "\\\\").replace("'", "''") + "'"
        if self.kind is TokenKind.HEX:
            return f"X'{self.text}'" if self.is_quoted_hex else f"0x{self.text}"
        if self.kind is TokenKind.BINARY:
            return f"b'{self.text}'"
        return self.text


def _as_sql(tokens: list[Token]) -> str:
    spelled = (token.as_sql() if token.is_attached else f" {token.as_sql()}" for token in tokens)
    return "".join(spelled).removeprefix(" ")


def tokenize(sql: str, escapes: bool = True, *, ansi_quotes: bool = False) -> "Tokens":
    """Split a statement into tokens.

    `escapes` says whether a backslash escapes in strings, and `ansi_quotes` that "a" is a name.
    """
    levels: list[list[Token]] = [[]]
    is_attached = True
    for found in _token_pattern(escapes).finditer(sql):
        if found.lastgroup == "gap":
            is_attached = False
            continue
        if found.lastgroup == "unclosed":
            raise StatementError("a quote or a comment is not closed.")
        if found[0] == ")":
            levels.pop()
            if not levels:
                raise StatementError("a closing bracket has no opening bracket.")
        else:
            token = _token_of(found, escapes, ansi_quotes)
            token.is_attached = is_attached
            levels[-1].append(token)
            if token.inside is not None:
                if len(levels) > limits.NESTING:
                    raise StatementError(f"brackets are nested more than {limits.NESTING} deep.")
                levels.append(token.inside)
        is_attached = True
    if len(levels) > 1:
        raise StatementError("a bracket is not closed.")
    return Tokens(levels[0])


@cache
def _token_pattern(escapes: bool) -> re.Pattern[str]:
    string = _STRING_WITH_ESCAPES if escapes else _STRING_WITHOUT_ESCAPES
    return re.compile(_TOKEN.format(string=string, letter=_LETTER), re.VERBOSE | re.DOTALL)


def _token_of(found: re.Match[str], escapes: bool, ansi_quotes: bool) -> Token:
    kind = TokenKind[found.lastgroup or ""]
    written = found[kind.name]
    if kind is TokenKind.BRACKETS:
        return Token(kind, written, inside=[])
    if kind in _UNQUOTED:
        return Token(kind, written)
    if kind in (TokenKind.HEX, TokenKind.BINARY):
        is_quoted_hex = kind is TokenKind.HEX and written.endswith("'")
        return Token(kind, written[2:].removesuffix("'"), is_quoted_hex=is_quoted_hex)
    if kind is TokenKind.QUOTED_NAME or (ansi_quotes and written.startswith('"')):
        return Token(TokenKind.QUOTED_NAME, _unquoted(written, escapes=False))
    as_name = _unquoted(written, escapes=False) if written.startswith('"') else None
    return Token(kind, _unquoted(written, escapes), as_name=as_name)


def _unquoted(written: str, escapes: bool) -> str:
    """The text of a string or a quoted name."""
    quote, inside = written[0], written[1:-1]
    if not escapes:
        return inside.replace(2 * quote, quote)
    return re.sub(rf"(?s)\\.|{quote}{quote}", _unescaped, inside)


def _unescaped(pair: re.Match[str]) -> str:
    second = pair[0][1]
    return _ESCAPES.get(second, second)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Tokens:
    """Tokens that are consumed from left to right. It is true while some are left."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._position = 0

    def __bool__(self) -> bool:
        return self._position < len(self._tokens)

    def word(self, ahead: int = 0) -> str:
        """The next unquoted word or sign in upper case, without taking it."""
        place = self._position + ahead
        return self._tokens[place].word if place < len(self._tokens) else ""

    def accept(self, *phrases: str) -> str:
        """Take the first of these phrases that comes next and return it, or return ''."""
        first = self.word()
        for phrase in phrases:
            if first and phrase.startswith(first):
                words = phrase.split()
                if all(self.word(ahead) == word for ahead, word in enumerate(words)):
                    self._position += len(words)
                    return phrase
        return ""

    def expect(self, *phrases: str) -> str:
        """Take and return one of these phrases, which must come next."""
        if phrase := self.accept(*phrases):
            return phrase
        raise self.unexpected()

    def unexpected(self) -> StatementError:
        """The error for a next token that does not belong there."""
        if not self:
            return StatementError("it ends too early.")
        text = printable(self._tokens[self._position].text[:40])
        return StatementError(f"{text!r} is not expected here.")

    def take(self, *kinds: TokenKind) -> Token:
        """Take the next token. If kinds are given, it must be of one of them."""
        if not self or (kinds and self._tokens[self._position].kind not in kinds):
            raise self.unexpected()
        self._position += 1
        return self._tokens[self._position - 1]

    def next_is(self, *kinds: TokenKind) -> bool:
        """Whether the next token is of one of these kinds."""
        return bool(self) and self._tokens[self._position].kind in kinds

    def name(self) -> str:
        """Take a name, quoted or not."""
        token = self.take(*_NAMES)
        if not (text := token.as_name or token.text):
            raise StatementError("a name is empty.")
        return portable_text(_as_bytes(text))

    def qualified_name(self) -> tuple[str | None, str]:
        """Take NAME or DATABASE.NAME, and return the database and the name."""
        first = self.name()
        if self.accept("."):
            return first, self.name()
        return None, first

    def integer(self) -> int:
        """Take a whole number that has no sign."""
        digits = self.take(TokenKind.NUMBER).text
        if not (digits.isascii() and digits.isdigit() and len(digits) <= 20):
            raise StatementError(f"{digits[:40]} is not a whole number.")
        return int(digits)

    def brackets(self) -> "Tokens":
        """Take a pair of brackets, and return the tokens inside."""
        return Tokens(self.take(TokenKind.BRACKETS).inside or [])

    def items(self) -> Iterator["Tokens"]:
        """Take all remaining tokens, split at their commas."""
        start = self._position
        for place in range(start, len(self._tokens)):
            if self._tokens[place].word == ",":
                yield Tokens(self._tokens[start:place])
                start = place + 1
        self._position = len(self._tokens)
        yield Tokens(self._tokens[start:])

    def rest_as_text(self) -> str:
        """The remaining tokens joined by spaces, without brackets. They are not taken."""
        texts = []
        for token in self._tokens[self._position :]:
            texts.append(Tokens(token.inside).rest_as_text() if token.inside else token.text)
        return " ".join(texts)

    def rest_as_sql(self) -> str:
        """The remaining tokens as SQL. They are not taken."""
        return portable_text(_as_bytes(_as_sql(self._tokens[self._position :])))

    def expression(self) -> str:
        """Take an expression in brackets, and return it as SQL, without them and its comments."""
        return self.brackets().rest_as_sql()

    def expression_since(self, earlier: "Tokens") -> str:
        """The tokens that were taken since `earlier` was copied from these, as SQL."""
        return Tokens(self._tokens[earlier._position : self._position]).rest_as_sql()

    def text(self) -> str:
        """Take a quoted string, and return it as text."""
        return portable_text(self.string())

    def next_is_string(self) -> bool:
        """Whether a quoted string comes next."""
        return self.next_is(TokenKind.STRING)

    def next_is_bits(self) -> bool:
        """Whether a hex or binary literal comes next."""
        return self.next_is(TokenKind.HEX, TokenKind.BINARY)

    def next_is_quoted_hex(self) -> bool:
        """Whether a literal such as X'41' comes next."""
        return bool(self) and self._tokens[self._position].is_quoted_hex

    def string(self) -> bytes:
        """Take a quoted, hex or binary literal, and return its bytes."""
        if not self.next_is_bits():
            return _as_bytes(self.take(TokenKind.STRING).text)
        token = self.take()
        bits_each = 4 if token.kind is TokenKind.HEX else 1
        try:
            value = int(token.text or "0", 1 << bits_each)
            return value.to_bytes((len(token.text) * bits_each + 7) // 8)
        except (ValueError, OverflowError):
            raise StatementError(f"{token.text[:40]!r} is not a hex or binary literal.") from None

    def number(self) -> bytes | None:
        """Take a signed number and return its text, if one comes next."""
        start = self._position
        sign = "-" if self.accept("-", "+") == "-" else ""
        point = self.accept(".")
        if self.next_is(TokenKind.NUMBER):
            return (sign + point + self.take().text).encode()
        self._position = start
        return None
