"""Text that loses no byte, and text that is safe to print."""

import hashlib
import re
from collections.abc import Iterable

_ESCAPE_BASE = 0x10FE00
_SURROGATE_BASE = 0xDC00
_ESCAPE = re.compile("[\U0010fe00-\U0010feff]")
_NEEDS_ESCAPE = re.compile("[\0\udc80-\udcff\U0010fe00-\U0010feff]")


def portable_text(raw: bytes) -> str:
    """Decode UTF-8, with U+10FE00 + byte for NUL and for each byte that is not UTF-8."""
    return _NEEDS_ESCAPE.sub(
        lambda found: "".join(
            chr(_ESCAPE_BASE + byte) for byte in found[0].encode(errors="surrogateescape")
        ),
        raw.decode(errors="surrogateescape"),
    )


def original_bytes(text: str) -> bytes:
    """Return the bytes that a text value had in the dump.

    >>> original_bytes("caf\U0010fec3")
    b'caf\\xc3'
    """

    def restore(found: re.Match[str]) -> str:
        byte = ord(found[0]) - _ESCAPE_BASE
        return chr(byte if byte < 0x80 else _SURROGATE_BASE + byte)

    return _ESCAPE.sub(restore, text).encode(errors="surrogateescape")


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on, or could not show."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(name: str, most_bytes: int) -> str:
    """A long name's start and a hash of all of it, so that two never become one."""
    raw = name.encode()
    if len(raw) <= most_bytes:
        return name
    return f"{raw[: most_bytes - 9].decode(errors='ignore')}_{hashlib.sha256(raw).hexdigest()[:8]}"


def safe_name(name: str) -> str:
    """A name from a dump as one harmless part of a path. A stem and an ending fit beside it."""
    safe = re.sub(r"[^\w.-]|^[.-]", lambda char: "%" + char[0].encode().hex("%").upper(), name)
    return shortened(safe, 128)


def named(name: str) -> str:
    return f"`{printable(name)}`"


def listed(names: Iterable[str]) -> str:
    return f"({', '.join(map(printable, names))})"


def excerpt(raw: bytes, size: int = 60) -> str:
    return printable(raw[:size].decode(errors="backslashreplace")) + ("..." if raw[size:] else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_bytes(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.0f} {unit}" if unit == "B" or size >= 99.95 else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"
