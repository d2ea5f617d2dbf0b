"""Makes a name from a dump fit a file system or a length limit, without two names becoming one."""

import hashlib
import re
from string import ascii_lowercase, ascii_uppercase

_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_HASH_DIGITS = 8
_FILE_NAME_BYTES = 128  # Of the usual 255, this leaves room for a source's stem and an ending.
_UNSAFE_IN_PATH = re.compile(r"[^\w.-]|^[.-]")


def shortened(name: str, most_bytes: int) -> str:
    """The name if it fits, and otherwise its start followed by a hash of all of it."""
    raw = name.encode()
    if len(raw) <= most_bytes:
        return name
    start = raw[: most_bytes - _HASH_DIGITS - 1].decode(errors="ignore")
    return f"{start}_{hashlib.sha256(raw).hexdigest()[:_HASH_DIGITS]}"


def safe_name(name: str) -> str:
    """The name as one harmless component of a path.

    >>> safe_name("../a b")
    '%2E.%2Fa%20b'
    """
    escaped = _UNSAFE_IN_PATH.sub(lambda char: "%" + char[0].encode().hex("%").upper(), name)
    return shortened(escaped, _FILE_NAME_BYTES)


def fold_ascii_case(name: str) -> str:
    """A name as DuckDB and SQLite compare it. To them, `É` and `é` are two names."""
    return name.translate(_ASCII_LOWER)
