from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any

import pyarrow as pa

IS_ESCAPE: int
IS_LINE_END: int
IS_LEAD: int
IS_TRAIL: int

class Holds(IntEnum):
    INTEGER = 0
    BIT_FIELD = 1
    YEAR = 2
    NUMBER = 3
    STRING = 4
    LABEL = 5
    TIME = 6

class Stop(IntEnum):
    NEEDS_TEXT = 0
    FULL = 1
    ENDED = 2

class BadRow(Exception):
    fault: str
    column: int
    position: int

class Layout:
    def __init__(self, given: Sequence[int], width: int, header: bytes, classes: bytes) -> None: ...

class Scanner:
    rows: int
    nbytes: int
    after_row: bool
    def __init__(self, slots: Iterable[Any]) -> None: ...
    def scan(self, data: bytes, start: int, layout: Layout, most: int) -> tuple[int, Stop]: ...
    def take(self) -> list[tuple[pa.Array, dict[str, pa.BooleanArray]]]: ...
