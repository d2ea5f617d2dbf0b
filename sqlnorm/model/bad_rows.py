"""Finding the row to name in an error, once a whole column has failed a check."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc


def first_null(values: pa.Array) -> int:
    row: int = pc.indices_nonzero(values.is_null())[0].as_py()
    return row


def first_refused(values: pa.Array, convert: Callable[[pa.Array], pa.Array | None]) -> int:
    """By halving, as `convert` takes a whole array or refuses it with None, and names no row."""
    start, stop = 0, len(values)
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (start, middle) if convert(values[start:middle]) is None else (middle, stop)
    return start
