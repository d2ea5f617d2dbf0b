"""Scans XML into Arrow arrays, with a row for each element that is a record."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any

import pyarrow as pa

class Content(IntEnum):
    """What an element or an attribute holds. A TIME is kept as its 14 digits."""

    TEXT = 0
    NUMBER = 1
    TIME = 2

class Pause(IntEnum):
    """Why a scan returned.

    The text ran out, it has enough rows, the root has closed, or the next tag starts a child of the
    root within itself.
    """

    NEEDS_TEXT = 0
    FULL = 1
    ENDED = 2
    REOPENED = 3

class BadXml(Exception):
    """The XML cannot be read: the kind of fault, and its offset in the text."""

    fault: str
    position: int

class XmlScanner:
    """Gathers the rows of records. sources/xml/elements.py says what records and nodes are."""

    nbytes: int  # The text that was scanned since the last `take`.
    def __init__(self, records: Iterable[Any], nodes: Iterable[Any]) -> None: ...
    @property
    def open_elements(self) -> list[bytes]:
        """The names of the elements that are open, from the root inward."""

    def scan(self, data: bytes, start: int, most: int) -> tuple[int, Pause]:
        """Read from `start`, for a batch of `most` bytes. Returns where it stopped, and why."""

    def take(self) -> list[tuple[dict[str, pa.Array], pa.Array, bool]]:
        """Return the rows so far, and start again.

        Each record comes as its columns, the numbers of its parents' rows, and whether its last row
        is open. An open row is also kept, and will be the first of the next batch.
        """

    def take_unknown(self) -> list[bytes]:
        """Return the names of what was passed over, such as page/extra or page@extra."""

    def abandon(self) -> None:
        """Drop all open elements but the root. `take` must have been called just before."""
