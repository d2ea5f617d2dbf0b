"""Scans the rows of INSERT statements into Arrow arrays."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any

import pyarrow as pa

from sqlnorm.native.numbering import IdCounter

IS_ESCAPE: int
IS_LINE_END: int
IS_LEAD: int
IS_TRAIL: int

class Holds(IntEnum):
    """The kind of value that a column holds, which decides what the scanner accepts."""

    INTEGER = 0
    BIT_FIELD = 1
    YEAR = 2
    DECIMAL = 3
    FLOAT = 4
    DOUBLE = 5
    STRING = 6
    LABEL = 7
    DATE = 8
    DATETIME = 9
    TIME = 10

class Written(IntEnum):
    """How a value was written. A slot's `convert` gets this, and the value's bytes or its SQL."""

    AS_NULL = 0
    AS_NUMBER = 1
    AS_STRING = 2
    AS_BITS = 3
    AS_EXPRESSION = 4
    AS_HEX_STRING = 5  # x'41' in a column of numbers.
    AS_OMITTED = 6  # Left out or DEFAULT, where the slot has no default.

class Stop(IntEnum):
    """Why a scan returned: the text ran out, it has enough rows, or the rows ended."""

    NEEDS_TEXT = 0
    FULL = 1
    ENDED = 2

class BadRow(Exception):
    """A row cannot be read: the kind of fault, the column's number, and the offset in the text."""

    fault: str
    column: int
    position: int
    row_start: int  # The offset from which the row was scanned.
    def __init__(self, fault: str, column: int = -1, position: int = 0) -> None: ...

class Layout:
    """What an INSERT header says: which column each value of a row belongs to."""

    def __init__(self, given: Sequence[int], width: int, header: bytes, classes: bytes) -> None: ...
    def without_columns(self) -> Layout:
        """The layout for a scanner that only checks the same rows' syntax."""

class Scanner:
    """Gathers one table's rows. With no columns, it checks their syntax and keeps nothing."""

    rows: int
    nbytes: int
    after_row: bool
    def __init__(self, slots: Iterable[Any], counter: IdCounter | None = None) -> None: ...
    def scan(self, data: bytes, start: int, layout: Layout, most: int) -> tuple[int, Stop]:
        """Read rows from `start` until it holds `most`. Returns where it stopped, and why."""

    def take(self) -> list[tuple[pa.Array, dict[str, pa.BooleanArray]]]:
        """Return the rows so far, and start again.

        Each column comes as its values, and a mask of the rows for each special spelling in it.
        """
