"""Whether a dump that promised an ending has it.

A failed mysqldump piped into gzip leaves valid gzip and, often, whole statements. Only the missing
trailer shows that rows are missing.
"""

import re

from sqlnorm.messages import excerpt
from sqlnorm.sources.part_links import PartLink

# The last line of our own script, if its table was read with --allow-incomplete.
INCOMPLETE_COMMENT = b"-- Incomplete: sqlnorm made this from a source that was cut short.\n"

# Dumpers before version 10 (MySQL 4.0) wrote no ending.
_HEADER = re.compile(rb"-- (?:MySQL|MariaDB) dump [1-9]\d[.-]|-- Dump created by MySQL pump")
_TRAILER = re.compile(rb"-- Dump (?:completed|end time)")
# phpMyAdmin carries on, and ends the file as usual.
_FAILURE = re.compile(rb"-- Error reading (?:data|structure) for table")
_SAVED = rb"(?:UNIQUE_CHECKS|FOREIGN_KEY_CHECKS|SQL_MODE|TIME_ZONE)"
_OPENING_SET = re.compile(rb"SET\s+@OLD_%b\s*=" % _SAVED, re.IGNORECASE)
_CLOSING_SET = re.compile(
    rb"SET\s+(?:%b|CHARACTER_SET_CLIENT)\s*=\s*(?:IFNULL\()?@OLD_" % _SAVED, re.IGNORECASE
)
# mysqldump writes this before each table, even with --compact.
_TABLE_SET = re.compile(rb"SET\s+@saved_cs_client\b")
_BEGIN = re.compile(rb"START\s+TRANSACTION|BEGIN\b", re.IGNORECASE)
_COMMIT = re.compile(rb"COMMIT\b", re.IGNORECASE)


class EndMarkers:
    def __init__(self) -> None:
        self._header_open = False
        self._transaction_open = False
        self._content_since_header = False
        self._ended = False
        self._restarted = False
        self._has_table_set = False
        self._failure: bytes | None = None
        self._is_of_cut_source = False
        self.part: PartLink | None = None  # If the script is one of the parts that we write.

    def see_comment(self, line: bytes) -> None:
        if _HEADER.match(line):
            self._restarted |= self._header_open and self._content_since_header
            self._header_open, self._content_since_header = True, False
        elif _TRAILER.match(line):
            self._close()
        elif _FAILURE.match(line):
            self._failure = self._failure or line[3:].strip()
        elif line.strip() == INCOMPLETE_COMMENT.strip():
            self._is_of_cut_source = True
        elif part := PartLink.from_comment(line):
            self.part = part

    def see_statement(self, statement: bytes) -> None:
        if _OPENING_SET.match(statement):
            self._header_open = True
        elif _CLOSING_SET.match(statement):
            self._close()
        elif _TABLE_SET.match(statement):
            self._has_table_set = True
        elif _BEGIN.match(statement):
            self._transaction_open = True
        elif _COMMIT.match(statement) and self._transaction_open:
            self._transaction_open, self._ended = False, True

    def see_content(self) -> None:
        self._content_since_header, self._ended = True, False

    def _close(self) -> None:
        self._header_open = self._transaction_open = self._has_table_set = False
        self._ended = True

    @property
    def is_inside_dump(self) -> bool:
        """Whether a dump tool's output has begun, and has not yet ended."""
        return self._header_open or self._has_table_set

    @property
    def missing(self) -> str | None:
        if self._failure:
            return f'the tool that wrote it reports "{excerpt(self._failure, 120)}"'
        if self._is_of_cut_source:
            return "it was made from a source that was cut short"
        if self._restarted:
            return "a second dump begins in it before the first has ended"
        if self._header_open:
            return (
                'it lacks the closing SETs and the "Dump completed" line that its header promises'
            )
        return "its transaction has no COMMIT" if self._transaction_open else None

    @property
    def is_proven(self) -> bool:
        return self._ended and not self.missing
