"""A window on SQL text that arrives in chunks, split into statements as the mysql client does."""

import re
from collections.abc import Iterator
from functools import lru_cache

from sqlnorm.errors import DumpError
from sqlnorm.messages import excerpt
from sqlnorm.sources import limits

BYTE_ORDER_MARK = b"\xef\xbb\xbf"

# MySQL runs what stands in /*!40101 ... */. No server has version 999999: that is the sandbox line.
_VERSION_COMMENT = rb"/\*M?!(?!99999)"
_BLOCK_COMMENT = rb"(?!" + _VERSION_COMMENT + rb")/\*.*?\*/"
_COMMENT = rb"(?:\#|--(?=\s))[^\n]*+|" + _BLOCK_COMMENT

# The warnings get into a dump through 2>&1 or docker's -t.
_LINE_NOISE = rb"--|\#|mysqldump: \[Warning\]|Warning: Using a password"
_BETWEEN_STATEMENTS = re.compile(
    rb"(?:\s++|;|" + BYTE_ORDER_MARK + rb"|Enter password: |\x1a\Z)++"
    rb"|(?P<line>(?:" + _LINE_NOISE + rb")[^\n]*+)|" + _BLOCK_COMMENT,
    re.DOTALL,
)
_BEFORE_INSERT = re.compile(rb";\s*+(?=INSERT |REPLACE )")
_OPEN_COMMENT = re.compile(rb"(?!" + _VERSION_COMMENT + rb")/\*")
_LOOKAHEAD = 32  # Enough to tell the things above apart.
_LONGEST_LINE = 1024  # Of a command that names a database.

# A string or a quoted name, by whether a backslash escapes.
QUOTED = {
    True: re.compile(rb"'(?:[^'\\]++|\\.)*+'|\"(?:[^\"\\]++|\\.)*+\"|`[^`]*+`", re.DOTALL),
    False: re.compile(rb"'[^']*+'|\"[^\"]*+\"|`[^`]*+`"),
}
NAME = rb'(?:`(?:[^`]|``)++`|"(?:[^"]|"")++"|[\w$\x80-\xff]++)'
GAP = rb"(?:\s++|(?:\#|--\s)[^\n]*+\n|/\*.*?\*/)*+"
_INSERT_HEADER = re.compile(
    rb"(?:INSERT|(?P<replace>REPLACE))\b"
    rb"(?>(?:~ (?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|(?P<ignore>IGNORE)|INTO)\b)*)"
    rb"~ (?:(?P<database>NAME) ~ \. ~)? (?P<table>NAME)"
    rb"~ (?:\( (?P<columns>~ (?:NAME ~ (?:, ~ NAME ~)*+)?) \) ~)? VALUES?(?=\W)".replace(
        b"NAME", NAME
    ).replace(b"~", GAP),
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


@lru_cache
def _pieces(delimiter: bytes, escapes: bool) -> re.Pattern[bytes]:
    return re.compile(
        rb"(?P<end>%b)|(?P<gap>%b\d*|\*/(?!\*)|%b)|%b|(?P<unclosed>['\"`]|/\*)|[^'\"`/*#%b-]++|."
        % (
            re.escape(delimiter),
            _VERSION_COMMENT,
            _COMMENT,
            QUOTED[escapes].pattern,
            re.escape(delimiter[:1]),
        ),
        re.DOTALL,
    )


class EndOfText(Exception):
    """The text stops inside something."""


class SqlStream:
    def __init__(self, name: str, chunks: Iterator[bytes], delimiter: bytes = b";") -> None:
        self.name = name
        self.data = b""
        self.at = 0
        self.delimiter = delimiter
        self.escapes = True
        self.was_cut = False  # The compressed stream, whatever the SQL in it looks like.
        self._chunks = chunks
        self._dropped = 0

    @property
    def position(self) -> int:
        return self._dropped + self.at

    @property
    def size_so_far(self) -> int:
        return self._dropped + len(self.data)

    def error(self, problem: str, position: int | None = None) -> DumpError:
        position = self.position if position is None else position
        return DumpError(f"{self.name}, byte {position:,} of the SQL: {problem}")

    def extend(self, limit: int, too_long: str) -> bool:
        """Read on. What is unread at least doubles, which keeps repeated attempts linear."""
        unread = len(self.data) - self.at
        if unread > limit:
            raise self.error(f"{too_long} is longer than {limit >> 20} MiB. Is a quote left open?")
        pieces, size = [], unread
        try:
            for chunk in self._chunks:
                pieces.append(chunk)
                size += len(chunk)
                if size >= 2 * unread or size > limit:
                    break
        except EOFError:
            self.was_cut = True
        if pieces:
            self._dropped += self.at
            self.data, self.at = b"".join([memoryview(self.data)[self.at :], *pieces]), 0
        return bool(pieces)

    def _extend_statement(self) -> bool:
        return self.extend(limits.STATEMENT_BYTES, "a statement or comment")

    def peek(self, size: int) -> bytes:
        while len(self.data) - self.at < size and self._extend_statement():
            pass
        return self.data[self.at : self.at + size]

    def skip_to_insert(self) -> bool:
        """A short cut for the commonest thing after a statement: nothing, and then an INSERT."""
        found = _BEFORE_INSERT.match(self.data, self.at)
        if found:
            self.at = found.end()
        return bool(found)

    def comment_lines(self) -> Iterator[bytes]:
        """Move to the next statement or the end, and yield the line comments on the way."""
        while ahead := self.peek(_LOOKAHEAD):
            if ahead.startswith(self.delimiter):
                self.at += len(self.delimiter)
            elif found := _BETWEEN_STATEMENTS.match(self.data, self.at):
                if found["line"] and found.end() == len(self.data) and self._extend_statement():
                    continue
                self.at = found.end()
                if found["line"]:
                    yield found["line"]
            elif not _OPEN_COMMENT.match(ahead):
                return
            elif not self._extend_statement():
                raise EndOfText

    def line(self) -> bytes:
        """Take the rest of the line: the client's own commands need no delimiter."""
        while (end := self.data.find(b"\n", self.at)) < 0:
            if not self._extend_statement():
                end = len(self.data)
                break
        line, self.at = self.data[self.at : end], end
        return line

    def statement(self, or_line: bool = False) -> bytes:
        """Take a statement, without its comments and with its version comments opened."""
        if or_line:
            line = self.peek(_LONGEST_LINE).partition(b"\n")[0]
            if self.delimiter not in line and len(line) < _LONGEST_LINE:
                return self.line()
        while True:
            kept: list[bytes] = []
            for piece in _pieces(self.delimiter, self.escapes).finditer(self.data, self.at):
                if (
                    piece.lastgroup == "unclosed"
                    or piece.start() - self.at > limits.STATEMENT_BYTES
                ):
                    break
                if piece.lastgroup == "end":
                    self.at = piece.end()
                    return b"".join(kept).strip()
                kept.append(b" " if piece.lastgroup == "gap" else piece[0])
            if not self._extend_statement():
                raise EndOfText

    def insert_header(self) -> re.Match[bytes]:
        """Take an INSERT up to its rows."""
        while not (header := _INSERT_HEADER.match(self.data, self.at)):
            if len(self.data) - self.at > limits.STATEMENT_BYTES or not self._extend_statement():
                start = excerpt(self.peek(80))
                if len(self.data) - self.at <= limits.STATEMENT_BYTES:
                    self.statement()
                raise self.error(f"only INSERT ... VALUES can be read, and this is not: {start}")
        self.at = header.end()
        return header
