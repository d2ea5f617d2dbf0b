"""Finding the row to name in an error, once a whole column has failed a check."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc


def first_null(values: pa.Array) -> int:
    """The position of the first NULL. There must be one."""
    row: int = pc.indices_nonzero(values.is_null())[0].as_py()
    return row


def first_refused(values: pa.Array, convert: Callable[[pa.Array], pa.Array | None]) -> int:
    """The position of the first value that `convert` refuses, found by bisection.

    `convert` takes a whole array, and returns None if any value in it is bad.
    """
    start, stop = 0, len(values)
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (start, middle) if convert(values[start:middle]) is None else (middle, stop)
    return start
