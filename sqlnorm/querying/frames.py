"""Arrow tables as the data frames of pandas and Polars. No integer is ever rounded."""

from contextlib import suppress
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.querying.results import distinct_names

if TYPE_CHECKING:
    import pandas
    import polars

_EXACT_IN_FLOAT = 2**53  # From here on, a float no longer holds every integer.
_DAY_MICROSECONDS = 86_400_000_000


def to_pandas(table: pa.Table) -> "pandas.DataFrame":
    """A pandas frame, in which decimals are numbers that NumPy can compute with."""
    import pandas

    # With a NULL among them, plain integers would become floats, and large ones be rounded.
    # Booleans would become Python objects.
    nullable_types = {
        pa.int64(): pandas.Int64Dtype(),
        pa.uint64(): pandas.UInt64Dtype(),
        pa.bool_(): pandas.BooleanDtype(),
    }
    columns = []
    for field, values in zip(table.schema, table.columns, strict=True):
        values = _with_wide_integers(values)
        if pa.types.is_decimal(values.type) and values.type.scale:
            values = _as_floats(values)
        elif pa.types.is_interval(values.type):
            with suppress(ValueError):  # The column then holds pandas's DateOffset.
                values = _as_durations(values)
        types_mapper = nullable_types.get if field.nullable else None
        # Inside a list or a struct, only Python objects can hold both integers and NULLs.
        columns.append(values.to_pandas(types_mapper=types_mapper, integer_object_nulls=True))
    return pandas.concat(columns, axis="columns", keys=table.column_names)


def to_polars(table: pa.Table) -> "polars.DataFrame":
    """A Polars frame, with no value changed. A repeated column name gets a number."""
    import polars

    columns = []
    for values in map(_with_wide_integers, table.columns):
        if pa.types.is_decimal256(values.type):  # Polars holds at most 38 digits.
            values = values.cast(pa.string())
        elif pa.types.is_interval(values.type):
            values = _as_durations(values)
        columns.append(values)
    return polars.DataFrame(pa.table(columns, distinct_names(table.column_names)))


def _with_wide_integers(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers in 64 bits, if they fit. In a frame, narrower ones wrap around silently."""
    is_whole_decimal = pa.types.is_decimal(values.type) and not values.type.scale
    if is_whole_decimal or (pa.types.is_integer(values.type) and values.type != pa.uint64()):
        for integer_type in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return values.cast(integer_type)
    return values


def _as_floats(decimals: pa.ChunkedArray) -> pa.ChunkedArray:
    """Decimals as the nearest floats, unless that could change a digit before the point."""
    floats = decimals.cast(pa.string()).cast(pa.float64())  # A direct cast can miss the nearest.
    largest = pc.max(pc.abs(floats)).as_py() or 0
    return floats if largest < _EXACT_IN_FLOAT else decimals


def _as_durations(intervals: pa.ChunkedArray) -> pa.Array:
    """Intervals as durations. Raises ValueError for months, which have no fixed length."""
    microseconds: list[int | None] = []
    for interval in intervals.to_pylist():
        if interval is None:
            microseconds.append(None)
            continue
        length = interval.days * _DAY_MICROSECONDS + interval.nanoseconds // 1000
        if interval.months or abs(length) >= 2**63:
            raise ValueError(
                "an interval has months or is too long, so it is not a duration. "
                "Cast it to VARCHAR."
            )
        microseconds.append(length)
    return pa.array(microseconds, pa.duration("us"))
