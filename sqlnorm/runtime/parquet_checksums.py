"""Checksums that cover every byte of a Parquet file, kept in the file's own metadata.

Parquet's page checksums leave out the page headers and the footer, and DuckDB does not check them.
Ours are CRC-32s: one for each row group's range of bytes, so that a group can be verified alone,
and one for the footer, which is computed with zeros in its own place.
"""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import BinaryIO, NamedTuple

from isal.isal_zlib import crc32

from sqlnorm.model.description import METADATA_KEY

KEY = b"sqlnorm.checksums"

MAGIC = b"PAR1"
TRAILER_BYTES = 8  # The footer's length, and the magic again.
_PREFIX = b'{"footer_crc32": "'  # How the value begins. Eight hex digits follow.
_ZEROS = b"00000000"
_READ_BYTES = 1 << 18  # Still in the processor's cache when the CRC gets to it.


class Damaged(Exception):
    """A file is not as it was written. The message says how, and the catcher adds its name."""


class ByteRange(NamedTuple):
    """Where a row group is in its file, and the checksum of those bytes."""

    start: int
    stop: int
    crc32: int

    def verify(self, file: BinaryIO) -> None:
        """Raise `Damaged` unless the file's bytes in this range have the checksum."""
        file.seek(self.start)
        found = 0
        for position in range(self.start, self.stop, _READ_BYTES):
            found = crc32(file.read(min(_READ_BYTES, self.stop - position)), found)
        if found != self.crc32:
            raise Damaged(f"bytes {self.start:,} to {self.stop:,} do not match their checksum")


class ChecksumWriter:
    """Passes the bytes of a Parquet file on, and computes their checksums on the way."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._ranges: list[ByteRange] = []
        self._start = self._size = self._crc = 0
        self._footer: bytearray | None = None

    def write(self, data: bytes) -> None:
        """Take the next bytes of the file."""
        if self._footer is None:
            self._write(data)
            self._size, self._crc = self._size + len(data), crc32(data, self._crc)
        else:
            self._footer += data

    def begin_row_group(self) -> None:
        """Start a new checksum at the current position."""
        self._start, self._crc = self._size, 0

    def end_row_group(self) -> None:
        """Record the range and checksum of the bytes since `begin_row_group`."""
        self._ranges.append(ByteRange(self._start, self._size, self._crc))

    def begin_footer(self) -> bytes:
        """Hold back all that follows, and return the value to store under `KEY`."""
        self._footer = bytearray()
        return self._value(_ZEROS)

    def end_footer(self) -> None:
        """Write the footer, with its checksum in place of the zeros."""
        assert self._footer is not None
        before, _, after = bytes(self._footer).rpartition(self._value(_ZEROS))
        self._write(before + self._value(b"%08x" % crc32(self._footer)) + after)

    def _value(self, footer_crc: bytes) -> bytes:
        checksums = {"footer_crc32": footer_crc.decode(), "row_groups": self._ranges}
        return json.dumps(checksums).encode()


def verify_footer(file: BinaryIO, metadata: Mapping[bytes, bytes]) -> Sequence[ByteRange] | None:
    """Verify all bytes outside the row groups, and return the row groups' ranges.

    Returns None for a file that was written without checksums.
    """
    if file.read(len(MAGIC)) != MAGIC:
        raise Damaged("it does not begin as a Parquet file does")
    file.seek(-TRAILER_BYTES, os.SEEK_END)
    footer_size = int.from_bytes(file.read(4), "little")
    footer_start = file.seek(-footer_size - TRAILER_BYTES, os.SEEK_END)
    footer = file.read()
    mismatch = Damaged("its footer does not match its checksum")
    if KEY not in metadata:
        # Damage may have hit the key, or have hidden all of our metadata from the parser.
        has_value = any(value.startswith(_PREFIX) for value in metadata.values())
        has_our_keys = any(key.startswith(METADATA_KEY) for key in metadata)
        if has_value or (_PREFIX in footer and not has_our_keys):
            raise mismatch
        return None
    if not (value := metadata[KEY]).startswith(_PREFIX):
        raise mismatch
    digits = slice(len(_PREFIX), len(_PREFIX) + len(_ZEROS))
    before, _, after = footer.rpartition(value)
    blanked = value[: digits.start] + _ZEROS + value[digits.stop :]
    if b"%08x" % crc32(before + blanked + after) != value[digits]:
        raise mismatch
    try:
        ranges = [ByteRange(*map(int, entry)) for entry in json.loads(value)["row_groups"]]
    except (ValueError, KeyError, TypeError):
        raise Damaged("its checksums cannot be read") from None
    starts = [*(each.start for each in ranges), footer_start]
    if starts != [len(MAGIC), *(each.stop for each in ranges)]:
        raise Damaged("bytes have been added to it or removed from it")
    return ranges
