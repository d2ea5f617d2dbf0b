"""Turns bytes into valid Unicode text, and back."""

import pyarrow as pa

def escape(array: pa.Array) -> tuple[pa.Array, int]:
    """The array as text, and the number of values that needed an escape."""

def restore(array: pa.Array) -> pa.Array:
    """The bytes that `escape` made this text from."""

def longest(array: pa.Array) -> int:
    """The size in bytes of the longest value."""

def has_fragile_line(array: pa.Array) -> bool:
    """Whether a value holds a carriage return, U+0001, U+0002, or `\\.` between line feeds."""
