"""Tells from a dump's comments and statements whether it is complete.

A failed mysqldump piped into gzip leaves valid gzip and, often, whole statements. Only the missing
trailer shows that rows are missing.
"""

import re

from sqlnorm.messages import excerpt
from sqlnorm.sources.part_links import PartLink
from sqlnorm.sources.sql import tool_messages

# The last line of our own script, if its table was read with --allow-incomplete.
INCOMPLETE_COMMENT = b"-- Incomplete: sqlnorm made this from a source that was cut short.\n"

# Tools before version 10 (MySQL 4.0) wrote no end marker.
_HEADER = re.compile(rb"-- (?:MySQL|MariaDB) dump [1-9]\d[.-]|-- Dump created by MySQL pump")
# How other tools, and the oldest mysqldump, name themselves in a file's first comment.
_TOOL = re.compile(
    rb"(?:\xef\xbb\xbf)?[-#/*\s]*+"
    rb"(?:MySQL dump|Adminer|phpMyAdmin|Navicat|SQLyog|Sequel (?:Pro|Ace)|TablePlus)"
)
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


def has_trailer(text: bytes) -> bool:
    """Whether some text has the comment with which mysqldump ends its output."""
    return bool(_TRAILER.search(text))


def names_tool(head: bytes) -> bool:
    """Whether a file starts with the name of a dump tool."""
    return bool(_TOOL.match(head))


class EndMarkers:
    """Watches one file for the markers with which dump tools begin and end their output."""

    def __init__(self) -> None:
        self._is_header_open = False
        self._is_transaction_open = False
        self._has_content_since_header = False
        self._has_ended = False
        self._has_restarted = False
        self._has_table_set = False
        self._failure: bytes | None = None
        self._is_marked_incomplete = False
        self.parts: list[PartLink] = []  # One for each part of our own scripts in the file.

    def see_comment(self, line: bytes) -> None:
        """Look at a comment line between statements."""
        if _HEADER.match(line):
            if self._is_header_open and self._has_content_since_header:
                self._has_restarted = True
            self._is_header_open, self._has_content_since_header = True, False
        elif _TRAILER.match(line):
            self._close()
        elif _FAILURE.match(line):
            self._failure = self._failure or line[3:].strip()
        elif tool_messages.is_failure(line):
            self._failure = self._failure or line.strip()
        elif line.strip() == INCOMPLETE_COMMENT.strip():
            self._is_marked_incomplete = True
        elif part := PartLink.from_comment(line):
            self.parts.append(part)

    def see_statement(self, statement: bytes) -> None:
        """Look at a statement other than INSERT."""
        if _OPENING_SET.match(statement):
            self._is_header_open = True
        elif _CLOSING_SET.match(statement):
            self._close()
        elif _TABLE_SET.match(statement):
            self._has_table_set = True
        elif _BEGIN.match(statement):
            self._is_transaction_open = True
        elif _COMMIT.match(statement) and self._is_transaction_open:
            self._is_transaction_open, self._has_ended = False, True

    def see_content(self) -> None:
        """Record a table or rows, which an earlier end marker does not cover."""
        self._has_content_since_header, self._has_ended = True, False

    def _close(self) -> None:
        self._is_header_open = self._is_transaction_open = self._has_table_set = False
        self._has_ended = True

    @property
    def failure(self) -> str | None:
        """What the tool that wrote the file has reported in it, if it failed."""
        if self._failure is None:
            return None
        return f'the tool that wrote it reports "{excerpt(self._failure, 200)}"'

    @property
    def is_inside_dump(self) -> bool:
        """Whether a dump tool's output has begun, and has not yet ended."""
        return self._is_header_open or self._has_table_set

    @property
    def why_incomplete(self) -> str | None:
        """Why the file is incomplete if it ends here, or None if nothing shows that it is."""
        if self.failure:
            return self.failure
        if self._is_marked_incomplete:
            return "it was made from a source that was cut short"
        if self._has_restarted:
            return "a second dump begins in it before the first has ended"
        if self._is_header_open:
            return (
                'it lacks the closing SETs and the "Dump completed" line that its header promises'
            )
        if self._is_transaction_open:
            return "its transaction has no COMMIT"
        return None

    @property
    def proves_complete(self) -> bool:
        """Whether an end marker shows that the file is complete if it ends here."""
        return self._has_ended and not self.why_incomplete
