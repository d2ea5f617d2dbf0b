"""Encodes and decodes the rows of Postgres's binary COPY."""

from collections.abc import Callable, Sequence

import pyarrow as pa

def encode(batch: pa.RecordBatch) -> pa.Buffer:
    """A batch's rows in the binary format of COPY. The batch must have the portable types."""

def decode(data: bytearray, types: Sequence[pa.DataType]) -> list[pa.Array]:
    """An array for each column of some whole rows, which the trailer may follow.

    The types may be booleans, integers, floats, dates, timestamps, strings and bytes.
    """

def receive(
    get_copy_data: Callable[[int], tuple[int, memoryview]], data: bytearray, size: int
) -> bool:
    """Append the rows that libpq has ready, until `data` has `size` bytes. It never waits.

    Returns whether the COPY goes on.
    """
