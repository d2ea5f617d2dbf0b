"""Arrow keeps a boolean in one bit. The compiled loops take it as a byte, which has an address."""

import pyarrow as pa


def unpacked(array: pa.Array) -> pa.Array:
    """Booleans as 8-bit integers, 0 and 1. Any other array is returned as it is."""
    return array.cast(pa.int8()) if pa.types.is_boolean(array.type) else array


def packed(array: pa.Array, original_type: pa.DataType) -> pa.Array:
    """The reverse of `unpacked`."""
    return array.cast(original_type) if pa.types.is_boolean(original_type) else array
