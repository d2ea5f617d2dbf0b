"""Spell whole columns as SQL literals."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

# The backslash is first, so that the other escapes are not escaped again.
ESCAPES = {
    b"\\": rb"\\",
    b"\0": rb"\0",
    b"\n": rb"\n",
    b"\r": rb"\r",
    b"\x1a": rb"\Z",
    b"'": rb"\'",
    b'"': rb"\"",
}


def joined(*parts: Any, separator: bytes = b"") -> pa.Array:
    """Join columns and constants row by row, as bytes. Numbers are printed and nulls left out."""
    return pc.binary_join_element_wise(*map(_as_bytes, parts), separator, null_handling="skip")


def quoted(values: pa.Array) -> pa.Array:
    """The values as SQL strings, with mysqldump's escapes."""
    present = values.buffers()[2].to_pybytes()
    for byte, escape in ESCAPES.items():
        if byte in present:
            values = pc.replace_substring(values, byte, escape)
    return joined(b"'", values, b"'")


def _as_bytes(part: Any) -> Any:
    if isinstance(part, bytes):
        return part
    column = part if isinstance(part, pa.Array) else pa.array(part)
    return column if column.type == pa.binary() else column.cast(pa.string()).cast(pa.binary())
