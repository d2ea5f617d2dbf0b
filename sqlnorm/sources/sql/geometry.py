"""Makes the bytes that a server stores for a geometry: its SRID, and then little-endian WKB."""

import math
import re
import struct
from collections import deque
from collections.abc import Callable
from itertools import islice

from sqlnorm.native.scan import BadRow
from sqlnorm.sources import limits
from sqlnorm.sources.sql.stored_numbers import NUMBER

# In the order of their numbers in WKB, which start at 1.
KINDS = (
    "POINT",
    "LINESTRING",
    "POLYGON",
    "MULTIPOINT",
    "MULTILINESTRING",
    "MULTIPOLYGON",
    "GEOMETRYCOLLECTION",
)
_WORD = re.compile(r"[(),]|[^\s(),]+")
_POINT_BYTES = 16
_HEADER_BYTES = 5
_COUNT_BYTES = 4
_MADE_OF = {"LINESTRING": "POINT", "POLYGON": "LINESTRING"}  # These parts have no headers.


def from_text(text: str) -> bytes:
    """The WKB for well-known text. Raises BadRow if that is not valid."""
    reader = _TextReader(text)
    shape = reader.geometry(depth=0)
    if reader.words:
        raise BadRow("geometry")
    return shape


def with_axes_swapped(wkb: bytes) -> bytes:
    """Little-endian WKB with the two coordinates of each point exchanged."""
    swapped = bytearray(wkb)
    parts_left = [("GEOMETRY", 1)]  # What is still to come, and how many of it.
    place = 0
    try:
        while parts_left:
            part, count = parts_left.pop()
            if count > 1:
                parts_left.append((part, count - 1))
            if part == "GEOMETRY":
                part = {_header(kind): kind for kind in KINDS}[wkb[place : place + _HEADER_BYTES]]
                place += _HEADER_BYTES
            if part == "POINT":
                first, second = struct.unpack_from("8s8s", wkb, place)
                swapped[place : place + _POINT_BYTES] = second + first
                place += _POINT_BYTES
                continue
            (count,) = struct.unpack_from("<I", wkb, place)
            place += _COUNT_BYTES
            if count:
                parts_left.append((_MADE_OF.get(part, "GEOMETRY"), count))
    except (KeyError, struct.error):
        raise BadRow("geometry") from None
    return bytes(swapped)


def with_srid(wkb: bytes, srid: int) -> bytes:
    """The geometry for well-known binary, which must be little-endian already."""
    if not (wkb.startswith(b"\1") and 0 <= srid < 1 << 32):
        raise BadRow("geometry")
    return struct.pack("<I", srid) + wkb


def fits(geometry: bytes, type_name: str) -> bool:
    """Whether a column of this type takes the geometry."""
    kind = type_name.upper()
    if kind == "GEOMETRYCOLLECTION":  # The MULTI kinds are collections too.
        return geometry[5:6] >= bytes([KINDS.index("MULTIPOINT") + 1])
    return kind not in KINDS or geometry[4:].startswith(_header(kind))


def _header(kind: str) -> bytes:
    return struct.pack("<BI", 1, KINDS.index(kind) + 1)


class _TextReader:
    """Reads well-known text. Each method takes one part of it, and returns that part's WKB."""

    def __init__(self, text: str) -> None:
        self.words = deque(_WORD.findall(text.upper()))

    def geometry(self, depth: int) -> bytes:
        """A geometry that starts with the name of its kind."""
        kind = self._take().replace("GEOMCOLLECTION", "GEOMETRYCOLLECTION")
        if kind not in KINDS or depth > limits.NESTING:
            raise BadRow("geometry")
        if kind != "GEOMETRYCOLLECTION":
            return self._shape(kind)
        if self._accept("EMPTY") or self._accept("(", ")"):
            return _header(kind) + struct.pack("<I", 0)
        return _header(kind) + self._list(lambda: self.geometry(depth + 1))

    def _shape(self, kind: str) -> bytes:
        if kind == "POINT":
            body = self._point_in_brackets()
        elif kind == "LINESTRING":
            body = self._list(self._point)
        elif kind == "POLYGON":
            body = self._list(self._ring)
        elif kind == "MULTIPOINT":
            body = self._list(self._member_point)
        else:
            body = self._list(lambda: self._shape(kind.removeprefix("MULTI")))
        return _header(kind) + body

    def _member_point(self) -> bytes:
        # MySQL puts each point in brackets, and MariaDB does not.
        if self.words and self.words[0] == "(":
            return self._shape("POINT")
        return _header("POINT") + self._point()

    def _ring(self) -> bytes:
        ring = self._list(self._point)
        if struct.unpack_from("<2d", ring, 4) != struct.unpack("<2d", ring[-_POINT_BYTES:]):
            raise BadRow("geometry")
        return ring

    def _point_in_brackets(self) -> bytes:
        self._expect("(")
        point = self._point()
        self._expect(")")
        return point

    def _point(self) -> bytes:
        return struct.pack("<2d", self._coordinate(), self._coordinate())

    def _coordinate(self) -> float:
        word = self._take()
        if not NUMBER.fullmatch(word) or math.isinf(float(word)):
            raise BadRow("geometry")
        return float(word)

    def _list(self, read_item: Callable[[], bytes]) -> bytes:
        self._expect("(")
        items = [read_item()]
        while self._accept(","):
            items.append(read_item())
        self._expect(")")
        return struct.pack("<I", len(items)) + b"".join(items)

    def _take(self) -> str:
        return self.words.popleft() if self.words else ""

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise BadRow("geometry")

    def _accept(self, *words: str) -> bool:
        if tuple(islice(self.words, len(words))) != words:
            return False
        for _ in words:
            self.words.popleft()
        return True
