"""Turns any bytes into valid Unicode text and back, without loss.

A NUL, or a byte that is not UTF-8, becomes the private-use character U+10FE00 + byte.
native/text.pyx does the same for whole columns.
"""

import re

_ESCAPE_BASE = 0x10FE00
_SURROGATE_BASE = 0xDC00  # Python's surrogateescape puts a stray byte here.
_ESCAPE = re.compile("[\U0010fe00-\U0010feff]")
_NEEDS_ESCAPE = re.compile("[\0\udc80-\udcff\U0010fe00-\U0010feff]")


def portable_text(raw: bytes) -> str:
    """Decode UTF-8, and escape each byte that portable text cannot hold."""

    def escape(found: re.Match[str]) -> str:
        escaped_bytes = found[0].encode(errors="surrogateescape")
        return "".join(chr(_ESCAPE_BASE + byte) for byte in escaped_bytes)

    return _NEEDS_ESCAPE.sub(escape, raw.decode(errors="surrogateescape"))


def original_bytes(text: str) -> bytes:
    """Return the bytes that a text value had in the dump.

    >>> original_bytes("caf\U0010fec3")
    b'caf\\xc3'
    """

    def restore(found: re.Match[str]) -> str:
        byte = ord(found[0]) - _ESCAPE_BASE
        return chr(byte if byte < 0x80 else _SURROGATE_BASE + byte)

    return _ESCAPE.sub(restore, text).encode(errors="surrogateescape")
