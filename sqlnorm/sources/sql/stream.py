"""SQL text that arrives in chunks, split into statements as the mysql client does it."""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from sqlnorm.dialects.mysql_equivalents import SUBSTITUTE_MARK
from sqlnorm.errors import Advice, DumpError
from sqlnorm.messages import excerpt
from sqlnorm.sources import limits
from sqlnorm.sources.sql.tool_messages import TOOL_MESSAGE

BYTE_ORDER_MARK = codecs.BOM_UTF8

# MySQL runs what is inside /*!40101 ... */. No server has version 999999: that is the sandbox line.
_VERSION_COMMENT = rb"/\*M?!(?!99999)"
# In our own scripts, the version comment after this mark is no part of the table's definition.
_MARK = re.escape(SUBSTITUTE_MARK.encode())
_BLOCK_COMMENT = rb"(?:%b |(?!%b|%b))/\*.*?\*/" % (_MARK, _MARK, _VERSION_COMMENT)
_COMMENT = rb"(?:\#|--(?=\s))[^\n]*+|" + _BLOCK_COMMENT

_LINE_NOISE = rb"--|\#|" + TOOL_MESSAGE
_BETWEEN_STATEMENTS = re.compile(
    rb"(?:\s++|;|" + BYTE_ORDER_MARK + rb"|Enter password: |\x1a\Z)++"
    rb"|(?P<line>(?:" + _LINE_NOISE + rb")[^\n]*+)|" + _BLOCK_COMMENT,
    re.DOTALL,
)
_BEFORE_INSERT = re.compile(rb";\s*+(?=INSERT |REPLACE )")
_OPEN_COMMENT = re.compile(rb"(?!" + _VERSION_COMMENT + rb")/\*")
_LOOKAHEAD = 128  # Enough to tell the things above apart.
# Counting all lines would slow every dump down. Files that people edit are seldom larger than this.
_BYTES_WITH_LINE_NUMBERS = 4 << 20
_LONGEST_LINE = 1024  # Of a command that names a database.

# A string or a quoted name, by whether a backslash escapes.
QUOTED = {
    True: re.compile(rb"'(?:[^'\\]++|\\.)*+'|\"(?:[^\"\\]++|\\.)*+\"|`[^`]*+`", re.DOTALL),
    False: re.compile(rb"'[^']*+'|\"[^\"]*+\"|`[^`]*+`"),
}
NAME = rb'(?:`(?:[^`]|``)++`|"(?:[^"]|"")++"|[\w$\x80-\xff]++)'
_GAP = rb"(?:\s++|(?:\#|--\s)[^\n]*+\n|/\*.*?\*/)*+"
_INSERT_HEADER = re.compile(
    rb"(?:INSERT|(?P<replace>REPLACE))\b"
    rb"(?>(?:~ (?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|(?P<ignore>IGNORE)|INTO)\b)*)"
    rb"~ (?:(?P<database>NAME) ~ \. ~)? (?P<table>NAME)"
    rb"~ (?:\( (?P<columns>~ (?:NAME ~ (?:, ~ NAME ~)*+)?) \) ~)?"
    rb"(?:VALUES?|(?P<set>SET))(?=\W)".replace(b"NAME", NAME).replace(b"~", _GAP),
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_EMPTY_ROW = re.compile(rb"\s*\(\s*\)")
_QUOTED_OR_COMMENT = re.compile(
    rb"(?P<quoted>%b)|(?:\#|--\s)[^\n]*+|/\*.*?\*/" % QUOTED[False].pattern, re.DOTALL
)
# MySQL 9 puts the code of a library or a routine that is not SQL between two tags, such as $$.
_HEADER_TEXT = rb"(?:%b|[^'\"`;])*?" % QUOTED[True].pattern
_BEFORE_FOREIGN_CODE = re.compile(
    rb"CREATE\s+(?:DEFINER|FUNCTION|PROCEDURE|LIBRARY)(?>%b\bLANGUAGE\s+(?!SQL\b)\w)"
    rb"%b\bAS\s*(?P<tag>\$\w*\$)" % (_HEADER_TEXT, _HEADER_TEXT),
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_ROUTINE_HEADER = 1 << 17  # Its comment may have 64 KiB.
_IGNORE = re.compile(rb"(?<![A-Z_])IGNORE\b", re.IGNORECASE)


def quoted_names(header: bytes) -> list[bytes]:
    """The quoted names in the header of an INSERT, with their quotes. Comments are skipped."""
    return [found["quoted"] for found in _QUOTED_OR_COMMENT.finditer(header) if found["quoted"]]


def is_ignore_or_replace(header: re.Match[bytes]) -> bool:
    """Whether the header is that of REPLACE or INSERT IGNORE, even in a version comment."""
    if header["ignore"] or header["replace"]:
        return True
    pieces = _QUOTED_OR_COMMENT.finditer(header[0])
    return any(
        re.match(_VERSION_COMMENT, piece[0]) and _IGNORE.search(piece[0]) for piece in pieces
    )


@lru_cache
def _pieces(delimiter: bytes, escapes: bool) -> re.Pattern[bytes]:
    """A pattern for the next piece of a statement: its end, a comment, a string, or other text."""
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
    """The text ends in the middle of a statement or a comment."""

    def __init__(self, place: str = "a statement") -> None:
        super().__init__(place)
        self.place = place  # What it ends inside, for a message.


class SqlStream:
    """A buffer over the SQL of one file. `data[offset:]` is loaded and not yet consumed."""

    def __init__(self, name: str, chunks: Iterator[bytes], delimiter: bytes = b";") -> None:
        self.name = name
        self.data = b""
        self.offset = 0
        self.delimiter = delimiter
        self.escapes = True
        self.was_cut = False  # Whether the compressed data ended early.
        self._chunks = chunks
        self._discarded = 0
        self._first_chunks: list[bytes] = []

    @property
    def position(self) -> int:
        """The number of bytes of SQL that have been consumed."""
        return self._discarded + self.offset

    @property
    def size_so_far(self) -> int:
        """The number of bytes of SQL that have been loaded."""
        return self._discarded + len(self.data)

    def error(
        self, problem: str, position: int | None = None, advice: Advice | None = None
    ) -> DumpError:
        """An error that names the file and a position, by default the current one."""
        if position is None:
            position = self.position
        return DumpError(f"{self.name}, {self._describe(position)}: {problem}", advice)

    def _describe(self, position: int) -> str:
        place = f"byte {position:,} of the SQL"
        if position >= _BYTES_WITH_LINE_NUMBERS:
            return place
        line = b"".join(self._first_chunks).count(b"\n", 0, position) + 1
        return f"{place} (line {line:,})"

    def extend(self, limit: int, what: str) -> bool:
        """Load more text, and return whether there was any.

        The unconsumed text at least doubles, which keeps repeated attempts linear. If it is
        over `limit` already, the error says that `what` is too long.
        """
        unread = len(self.data) - self.offset
        if unread > limit:
            raise self.error(f"{what} is longer than {limit >> 20} MiB. Is a quote left open?")
        pieces, size = [], unread
        try:
            for chunk in self._chunks:
                if self.position + size < _BYTES_WITH_LINE_NUMBERS:
                    self._first_chunks.append(chunk)
                pieces.append(chunk)
                size += len(chunk)
                if size >= 2 * unread or size > limit:
                    break
        except EOFError:
            self.was_cut = True
        if pieces:
            self._discarded += self.offset
            self.data, self.offset = b"".join([memoryview(self.data)[self.offset :], *pieces]), 0
        return bool(pieces)

    def _extend_statement(self) -> bool:
        return self.extend(limits.STATEMENT_BYTES, "a statement or comment")

    def peek(self, size: int) -> bytes:
        """The next bytes, without consuming them. There are fewer only at the end."""
        while len(self.data) - self.offset < size and self._extend_statement():
            pass
        return self.data[self.offset : self.offset + size]

    def skip_to_insert(self) -> bool:
        """Move to the next statement if it is an INSERT with nothing before it, as is usual."""
        found = _BEFORE_INSERT.match(self.data, self.offset)
        if found:
            self.offset = found.end()
        return bool(found)

    def comment_lines(self) -> Iterator[bytes]:
        """Move to the next statement or the end, and yield the line comments on the way."""
        while ahead := self.peek(_LOOKAHEAD):
            if ahead.startswith(self.delimiter):
                self.offset += len(self.delimiter)
            elif found := _BETWEEN_STATEMENTS.match(self.data, self.offset):
                if found["line"] and found.end() == len(self.data) and self._extend_statement():
                    continue
                self.offset = found.end()
                if found["line"]:
                    yield found["line"]
            elif not _OPEN_COMMENT.match(ahead):
                return
            elif not self._extend_statement():
                raise EndOfText

    def line(self) -> bytes:
        """Take the rest of the line: the client's own commands need no delimiter."""
        while (end := self.data.find(b"\n", self.offset)) < 0:
            if not self._extend_statement():
                end = len(self.data)
                break
        line, self.offset = self.data[self.offset : end], end
        return line

    def statement(self, or_line: bool = False) -> bytes:
        """Take a statement, without its comments and with its version comments unwrapped.

        With `or_line`, the end of the line also ends it, as for USE.
        """
        if or_line:
            line = self.peek(_LONGEST_LINE).partition(b"\n")[0]
            if self.delimiter not in line and len(line) < _LONGEST_LINE:
                return self.line()
        while True:
            kept: list[bytes] = []
            for piece in self._statement_pieces():
                is_too_long = piece.start() - self.offset > limits.STATEMENT_BYTES
                if is_too_long or piece.lastgroup == "unclosed":
                    break
                if piece.lastgroup == "end":
                    self.offset = piece.end()
                    return b"".join(kept).strip()
                kept.append(b" " if piece.lastgroup == "gap" else piece[0])
            if not self._extend_statement():
                raise EndOfText

    def last_statement(self) -> bytes:
        """Take the statement in which the text has ended, and stop before any comments after it.

        Raises EndOfText if a quote or a comment is still open, or the compressed data was cut.
        """
        kept: list[bytes] = []
        is_in_version_comment = False
        end = self.offset
        for piece in self._statement_pieces():
            if piece.lastgroup == "unclosed":
                raise EndOfText
            kept.append(b" " if piece.lastgroup == "gap" else piece[0])
            if piece.lastgroup == "gap" and re.match(_VERSION_COMMENT, piece[0]):
                is_in_version_comment = True
            elif piece[0] == b"*/":
                is_in_version_comment, end = False, piece.end()
            elif kept[-1].strip():
                end = piece.end()
        if is_in_version_comment or self.was_cut:
            raise EndOfText
        self.offset = end
        return b"".join(kept).strip()

    def _statement_pieces(self) -> Iterator[re.Match[bytes]]:
        """The pieces of the loaded text. A routine's code is passed over if it is not SQL."""
        pieces, data, start = _pieces(self.delimiter, self.escapes), self.data, self.offset
        header = _BEFORE_FOREIGN_CODE.match(data, start, start + _LONGEST_ROUTINE_HEADER)
        if not header:
            return pieces.finditer(data, start)
        before = pieces.finditer(data, start, header.start("tag"))
        closing_tag = data.find(header["tag"], header.end())
        if closing_tag < 0:
            return before
        return chain(before, pieces.finditer(data, closing_tag + len(header["tag"])))

    @property
    def has_only_comments_left(self) -> bool:
        """Whether the rest of the loaded text has no SQL."""
        pieces = self._statement_pieces()
        return all(piece.lastgroup == "gap" or piece[0].isspace() for piece in pieces)

    def insert_header(self) -> re.Match[bytes]:
        """Take an INSERT up to its rows, or to the assignments after its SET."""
        while not (header := _INSERT_HEADER.match(self.data, self.offset)):
            if (
                len(self.data) - self.offset > limits.STATEMENT_BYTES
                or not self._extend_statement()
            ):
                start = excerpt(self.peek(80))
                if len(self.data) - self.offset <= limits.STATEMENT_BYTES:
                    self.statement()  # If the text is merely cut off, this raises EndOfText.
                raise self.error(f"only INSERT ... VALUES or SET can be read, but found: {start}")
        self.offset = header.end()
        return header

    def is_at_empty_row(self) -> bool:
        """Whether a row without values comes next."""
        return bool(_EMPTY_ROW.match(self.peek(_LOOKAHEAD)))


class RewrittenStatement(SqlStream):
    """One statement that is read in place of what a file has at `position`."""

    def __init__(self, sql: bytes, file: SqlStream, position: int) -> None:
        super().__init__(file.name, iter([sql + file.delimiter]), file.delimiter)
        self.escapes = file.escapes
        self._file, self._position = file, position

    def _describe(self, position: int) -> str:
        return self._file._describe(self._position)
