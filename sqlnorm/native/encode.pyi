from collections.abc import Sequence

import pyarrow as pa

def as_text(array: pa.Array, spelling: str = "portable", decimals: int = 0) -> pa.Array: ...

class RowEncoder:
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
    ) -> pa.Buffer: ...
