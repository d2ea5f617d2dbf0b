"""Encodes values and rows as text."""

from collections.abc import Sequence

import pyarrow as pa

def as_text(array: pa.Array, spelling: str = "portable", decimals: int = 0) -> pa.Array:
    """Each value as CSV spells it. For times, `spelling` may also be "mysql" or "packed"."""

class RowEncoder:
    """Writes rows in one text format.

    NULL is written as `null`. In text, each byte that is a key of `escapes` is replaced by its
    value. Text gets `quote` around it if it is empty, holds such a byte, or is Postgres's end
    marker (a backslash and a dot); with `quote_all`, it always does. `quote_decimals` quotes
    decimals too.

    Binary values are `hex_prefix` and hex digits; with `bytes_as_text`, only those that are not
    UTF-8. `null` and `hex_prefix` are written as they are given, so escape them yourself.

    `null`, `hex_prefix` and each escape may be at most 8 bytes long, and `quote` one byte. At most
    three keys of `escapes` may be other than control characters.
    """

    def __init__(
        self,
        *,
        null: bytes,
        escapes: dict[bytes, bytes],
        hex_prefix: bytes,
        quote: bytes = b"",
        quote_all: bool = False,
        quote_decimals: bool = False,
        bytes_as_text: bool = False,
    ) -> None: ...
    def encode(
        self,
        batch: pa.RecordBatch,
        prefixes: Sequence[bytes],
        row_end: bytes,
    ) -> pa.Buffer:
        """Each row as prefix, value, prefix, value and so on, then `row_end` (at most 8 bytes)."""
