"""Arrow tables as pandas frames, with no value changed."""

import pandas
import pyarrow as pa

# With a NULL among them, plain integers would become floats, and large ones be rounded.
# Booleans would become Python objects.
_NULLABLE_TYPES = {
    pa.int64(): pandas.Int64Dtype(),
    pa.uint64(): pandas.UInt64Dtype(),
    pa.bool_(): pandas.BooleanDtype(),
}


def to_pandas(table: pa.Table) -> pandas.DataFrame:
    """A frame whose integers have 64 bits, since NumPy's narrower ones wrap around silently."""
    columns = []
    for field, values in zip(table.schema, table.columns, strict=True):
        if pa.types.is_integer(field.type) and field.type != pa.uint64():
            values = values.cast(pa.int64())
        types_mapper = _NULLABLE_TYPES.get if field.nullable else None
        columns.append(values.to_pandas(types_mapper=types_mapper))
    return pandas.concat(columns, axis="columns", keys=table.column_names)
