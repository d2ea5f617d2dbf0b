"""The xz container around blocks that were compressed apart.

It is one stream, and each block's header gives both its sizes, which is what `xz -T` needs to
decode in parallel. Joined streams, as lzma.compress would give, decode one at a time.
"""

import lzma
import struct
import zlib
from typing import Any

_STREAM_FLAGS = b"\x00\x01"  # Blocks are checked with CRC32.
_HAS_BOTH_SIZES = 0xC0
_LZMA2 = b"\x21\x01"  # The filter's id, and the length of its properties.
_PRESET_DICTIONARY_BITS = (18, 20, 21, 22, 22, 23, 23, 24, 25, 26)

# Tuned on link tables, whose short, alike lines gain from the thorough parser and little from a
# deep search. docs/performance.md has the figures.
_DEFAULT = {
    "mode": lzma.MODE_NORMAL,
    "mf": lzma.MF_HC4,
    "depth": 2,
    "nice_len": 32,
    "lc": 4,
    "pb": 0,
    "dict_size": 2 << 20,
}


def _number(value: int) -> bytes:
    """xz's variable-length integer: seven bits to a byte, the lowest first."""
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + _number(rest) if rest else bytes([low])


def _padding(size: int) -> bytes:
    return bytes(-size % 4)


def _crc(data: bytes) -> bytes:
    return struct.pack("<I", zlib.crc32(data))


class XzContainer:
    """Compresses blocks, and gives the header and footer that make one xz stream of them."""

    header = b"\xfd7zXZ\x00" + _STREAM_FLAGS + _crc(_STREAM_FLAGS)

    def __init__(self, level: int | None) -> None:
        settings: dict[str, Any] = _DEFAULT
        if level is not None:
            settings = {"preset": level, "dict_size": 1 << _PRESET_DICTIONARY_BITS[level]}
        self._filter = {"id": lzma.FILTER_LZMA2, **settings}
        # Each block starts with an empty dictionary. Three of them to a block is xz's own choice.
        self.block_bytes: int = max(4 << 20, 3 * settings["dict_size"])

    def compress(self, data: bytes) -> tuple[bytes, bytes]:
        """Return a whole block, and its entry for the index."""
        body = lzma.compress(data, lzma.FORMAT_RAW, filters=[self._filter])
        dictionary = 2 * (self._filter["dict_size"].bit_length() - 13)
        fields = bytes([_HAS_BOTH_SIZES]) + _number(len(body)) + _number(len(data))
        fields += _LZMA2 + bytes([dictionary])
        fields += _padding(1 + len(fields))
        header = bytes([(1 + len(fields)) // 4]) + fields
        header += _crc(header)
        block = b"".join([header, body, _padding(len(body)), _crc(data)])
        return block, _number(len(header) + len(body) + 4) + _number(len(data))

    def footer(self, entries: list[bytes]) -> bytes:
        """The stream's index and footer, given each block's entry."""
        index = b"\x00" + _number(len(entries)) + b"".join(entries)
        index += _padding(len(index))
        index += _crc(index)
        fields = struct.pack("<I", len(index) // 4 - 1) + _STREAM_FLAGS
        return index + _crc(fields) + fields + b"YZ"
