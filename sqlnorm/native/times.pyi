"""Parses MySQL's dates and times."""

import pyarrow as pa

def parse(array: pa.Array, arrow_type: pa.DataType) -> tuple[pa.Array, int, int, int]:
    """Parse times into `arrow_type`. Zero, blank and impossible ones become NULL.

    Returns the times, the number of zero and blank ones, the row of the first of those, and the
    row of the first impossible one. A row is -1 if there is none.
    """
