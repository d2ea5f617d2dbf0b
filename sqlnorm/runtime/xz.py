"""The xz container around blocks that were compressed apart.

It is one stream, and each block's header gives both its sizes, which is what `xz -T` needs to
decode in parallel. Joined streams, as lzma.compress would give, decode one at a time.
"""

import lzma
import struct
from collections.abc import Callable
from functools import partial

from isal.isal_zlib import crc32

from sqlnorm.runtime import varints
from sqlnorm.runtime.xz_tuning import DICTIONARY_BYTES, Tuner

_STREAM_FLAGS = b"\x00\x01"  # Blocks are checked with CRC32.
_HAS_BOTH_SIZES = 0xC0
_LZMA2 = b"\x21\x01"  # The filter's id, and the length of its properties.
_PRESET_DICTIONARY_BITS = (18, 20, 21, 22, 22, 23, 23, 24, 25, 26)


def _padding(size: int) -> bytes:
    return bytes(-size % 4)


def _crc(data: bytes) -> bytes:
    return struct.pack("<I", crc32(data))


class XzContainer:
    """Compresses blocks, and gives the header and footer that make one xz stream of them."""

    header = b"\xfd7zXZ\x00" + _STREAM_FLAGS + _crc(_STREAM_FLAGS)
    has_sections = True

    def __init__(self, level: int | None) -> None:
        """Without a level, the settings are tuned to the data."""
        self._level, self._tuner = level, Tuner()
        self._dictionary_bytes = DICTIONARY_BYTES
        if level is not None:
            self._dictionary_bytes = 1 << _PRESET_DICTIONARY_BITS[level]
        # Each block starts with an empty dictionary. Three of them to a block is xz's own choice.
        self.block_bytes = max(4 << 20, 3 * self._dictionary_bytes)

    def prepare(self, data: bytes, number: int) -> Callable[[], tuple[bytes, bytes]]:
        """The task that makes a whole block, and its entry for the index."""
        if self._level is not None:
            preset = {"preset": self._level, "dict_size": self._dictionary_bytes}
            return partial(self._block, data, {"id": lzma.FILTER_LZMA2, **preset})
        if number == 0:
            self._tuner = Tuner()
        return partial(self._block, data, self._tuner.settings_for(data).as_filter())

    @staticmethod
    def _block(data: bytes, lzma2: dict[str, int]) -> tuple[bytes, bytes]:
        body = lzma.compress(data, lzma.FORMAT_RAW, filters=[lzma2])
        dictionary = 2 * (lzma2["dict_size"].bit_length() - 13)  # xz's code for a power of two.
        fields = bytes([_HAS_BOTH_SIZES]) + varints.encode(len(body)) + varints.encode(len(data))
        fields += _LZMA2 + bytes([dictionary])
        fields += _padding(1 + len(fields))
        header = bytes([(1 + len(fields)) // 4]) + fields
        header += _crc(header)
        block = b"".join([header, body, _padding(len(body)), _crc(data)])
        return block, varints.encode(len(header) + len(body) + 4) + varints.encode(len(data))

    def join(self, block: bytes) -> bytes:
        """A block goes into the stream as it is."""
        return block

    def footer(self, entries: list[bytes]) -> bytes:
        """The stream's index and footer, given each block's entry."""
        index = b"\x00" + varints.encode(len(entries)) + b"".join(entries)
        index += _padding(len(index))
        index += _crc(index)
        fields = struct.pack("<I", len(index) // 4 - 1) + _STREAM_FLAGS
        return index + _crc(fields) + fields + b"YZ"
