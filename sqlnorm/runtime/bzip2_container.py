"""A bzip2 stream around blocks that were compressed apart.

Joined streams would be simpler, but PHP and others stop reading after the first, and in a
multistream dump a stream must hold whole pages. The blocks of a stream are not aligned to bytes, so
they are handled here as long integers.
"""

import bz2
from collections.abc import Callable
from functools import partial

HEADER_BYTES = 4
_MAGIC_BYTES = 6  # Each block starts with so many, and then its checksum.
_END_MAGIC = 0x177245385090
_CHECKSUM_BITS = 32
END_BITS = 8 * _MAGIC_BYTES + _CHECKSUM_BITS
TAIL_BYTES = END_BITS // 8 + 1


def end_padding(stream: bytes) -> int | None:
    """How many bits follow a stream's end mark and checksum. None if it does not end with them.

    Only the last `TAIL_BYTES` of the stream are needed.
    """
    ending = int.from_bytes(stream[-TAIL_BYTES:]) >> _CHECKSUM_BITS
    magic_mask = (1 << 8 * _MAGIC_BYTES) - 1
    return next((bits for bits in range(8) if (ending >> bits) & magic_mask == _END_MAGIC), None)


class Bzip2Container:
    """Compresses blocks, and joins them into streams."""

    has_sections = False

    def __init__(self, level: int | None) -> None:
        self._level = level or 9
        self.header = b"BZh%d" % self._level
        # A block has room for nearly 100,000 bytes a level, after a step that may turn 4 into 5.
        self.block_bytes = 80_000 * self._level - 100
        self._rest = self._rest_bits = 0  # The bits after the last whole byte.

    def prepare(self, data: bytes, number: int) -> Callable[[], tuple[bytes, bytes]]:
        """The task that makes a stream of one block, and gives the block's checksum."""
        return partial(self._compress, data)

    def _compress(self, data: bytes) -> tuple[bytes, bytes]:
        stream = bz2.compress(data, self._level)
        start = HEADER_BYTES + _MAGIC_BYTES
        return stream, stream[start : start + _CHECKSUM_BITS // 8]

    def join(self, block: bytes) -> bytes:
        """Take a block out of its own stream, and return the bytes that it adds to this one."""
        bits = int.from_bytes(block[HEADER_BYTES:])
        padding = end_padding(block)
        assert padding is not None
        dropped = END_BITS + padding
        return self._append(bits >> dropped, 8 * (len(block) - HEADER_BYTES) - dropped)

    def footer(self, entries: list[bytes]) -> bytes:
        """The end of the stream, given each block's checksum."""
        checksum = 0
        for entry in entries:
            rotated = (checksum << 1 | checksum >> 31) & 0xFFFFFFFF
            checksum = rotated ^ int.from_bytes(entry)
        padding = -self._rest_bits % 8
        ending = _END_MAGIC << _CHECKSUM_BITS | checksum
        return self._append(ending << padding, END_BITS + padding)

    def _append(self, bits: int, count: int) -> bytes:
        """Add `count` bits to the stream, and return the bytes that are now whole."""
        bits |= self._rest << count
        whole_bytes, self._rest_bits = divmod(self._rest_bits + count, 8)
        self._rest = bits & ((1 << self._rest_bits) - 1)
        return (bits >> self._rest_bits).to_bytes(whole_bytes)
