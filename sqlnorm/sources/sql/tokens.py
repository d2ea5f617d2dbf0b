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

from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import Advice
from sqlnorm.messages import printable
from sqlnorm.model.portable_text import portable_text
from sqlnorm.sources import limits

_DIALECT = MySQL()
_STRINGS = (TokenType.STRING, TokenType.NATIONAL_STRING)
_QUOTED = (*_STRINGS, TokenType.IDENTIFIER, TokenType.HEX_STRING, TokenType.BIT_STRING)
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER, TokenType.STRING)  # A string under ANSI_QUOTES.


class StatementError(Exception):
    """A statement cannot be read exactly. The caller adds the file and the position.

    The message begins in lower case and ends with its punctuation.
    """

    def __init__(self, problem: str, advice: Advice | None = None) -> None:
        super().__init__(problem)
        self.advice = advice


class _Tokenizer(MySQL.Tokenizer):
    # With no keywords every word is one token, and none swallows the text after it.
    KEYWORDS: ClassVar[dict[str, TokenType]] = {}


class _TokenizerWithoutEscapes(_Tokenizer):
    STRING_ESCAPES: ClassVar[list[str]] = ["'", '"']


@dataclass(slots=True)
class Token:
    """A word, a sign, a literal, or a pair of brackets with their contents."""

    kind: TokenType
    text: str
    inside: "list[Token] | None" = None  # For an opening bracket: the tokens inside it.
    as_name: str | None = None  # Under ANSI_QUOTES "a\b" is a name, and its backslash no escape.
    is_attached: bool = False  # Whether it touches the token before it, as the = of >= does.
    is_quoted_hex: bool = False  # MariaDB takes X'41' for a string, but 0x41 also for a number.

    @property
    def word(self) -> str:
        """The text in upper case, or an empty string if the token is quoted."""
        return "" if self.kind in _QUOTED else self.text.upper()

    def as_sql(self) -> str:
        """The token as MySQL's default mode spells it."""
        if self.inside is not None:
            return f"({_as_sql(self.inside)})"
        if self.kind is TokenType.IDENTIFIER:
            return quote_name(self.text)
        if self.kind in _STRINGS:
            return "'" + self.text.replace("\\", "\\\\").replace("'", "''") + "'"
        if self.kind is TokenType.HEX_STRING:
            return f"X'{self.text}'" if self.is_quoted_hex else f"0x{self.text}"
        if self.kind is TokenType.BIT_STRING:
            return f"b'{self.text}'"
        return self.text


def _as_sql(tokens: list[Token]) -> str:
    spelled = (token.as_sql() if token.is_attached else f" {token.as_sql()}" for token in tokens)
    return "".join(spelled).removeprefix(" ")


def tokenize(sql: str, escapes: bool = True, *, ansi_quotes: bool = False) -> "Tokens":
    """Split a statement into tokens.

    `escapes` says whether a backslash escapes in strings, and `ansi_quotes` that "a" is a name.
    """
    tokenizer = _Tokenizer if escapes else _TokenizerWithoutEscapes
    try:
        flat = tokenizer(_DIALECT).tokenize(sql)
    except TokenError:
        raise StatementError("a quote or a comment is not closed.") from None
    levels: list[list[Token]] = [[]]
    previous_end = -1
    for token in flat:
        made = Token(token.token_type, token.text, is_attached=token.start == previous_end + 1)
        previous_end = token.end
        if token.token_type is TokenType.R_PAREN:
            levels.pop()
            if not levels:
                raise StatementError("a closing bracket has no opening bracket.")
            continue
        levels[-1].append(made)
        if token.token_type is TokenType.L_PAREN:
            if len(levels) > limits.NESTING:
                raise StatementError(f"brackets are nested more than {limits.NESTING} deep.")
            made.inside = []
            levels.append(made.inside)
        elif token.token_type is TokenType.HEX_STRING:
            made.is_quoted_hex = sql[token.start] != "0"
        elif token.token_type is TokenType.STRING and sql[token.start] == '"':
            made.as_name = sql[token.start + 1 : token.end].replace('""', '"')
            if ansi_quotes:
                made.kind, made.text = TokenType.IDENTIFIER, made.as_name
    if len(levels) > 1:
        raise StatementError("a bracket is not closed.")
    return Tokens(levels[0])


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

    def take(self, *kinds: TokenType) -> Token:
        """Take the next token. If kinds are given, it must be of one of them."""
        if not self or (kinds and self._tokens[self._position].kind not in kinds):
            raise self.unexpected()
        self._position += 1
        return self._tokens[self._position - 1]

    def next_is(self, *kinds: TokenType) -> bool:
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
        digits = self.take(TokenType.NUMBER).text
        if not (digits.isascii() and digits.isdigit() and len(digits) <= 20):
            raise StatementError(f"{digits[:40]} is not a whole number.")
        return int(digits)

    def brackets(self) -> "Tokens":
        """Take a pair of brackets, and return the tokens inside."""
        return Tokens(self.take(TokenType.L_PAREN).inside or [])

    def items(self) -> Iterator["Tokens"]:
        """Take all remaining tokens, split at their commas."""
        start = self._position
        for place in range(start, len(self._tokens)):
            if self._tokens[place].kind is TokenType.COMMA:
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
        return portable_text(_as_bytes(_as_sql(self.take(TokenType.L_PAREN).inside or [])))

    def expression_since(self, earlier: "Tokens") -> str:
        """The tokens that were taken since `earlier` was copied from these, as SQL."""
        return portable_text(_as_bytes(_as_sql(self._tokens[earlier._position : self._position])))

    def text(self) -> str:
        """Take a quoted string, and return it as text."""
        return portable_text(self.string())

    def next_is_string(self) -> bool:
        """Whether a quoted string comes next."""
        return self.next_is(*_STRINGS)

    def next_is_bits(self) -> bool:
        """Whether a hex or binary literal comes next."""
        return self.next_is(TokenType.HEX_STRING, TokenType.BIT_STRING)

    def next_is_quoted_hex(self) -> bool:
        """Whether a literal such as X'41' comes next."""
        return bool(self) and self._tokens[self._position].is_quoted_hex

    def string(self) -> bytes:
        """Take a quoted, hex or binary literal, and return its bytes."""
        if not self.next_is_bits():
            return _as_bytes(self.take(*_STRINGS).text)
        token = self.take()
        bits_each = 4 if token.kind is TokenType.HEX_STRING else 1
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
        if self.next_is(TokenType.NUMBER):
            return (sign + point + self.take().text).encode()
        self._position = start
        return None
