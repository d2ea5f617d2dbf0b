"""Arrow tables as pandas frames, with no value changed."""

import pandas
import pyarrow as pa


def to_pandas(table: pa.Table) -> pandas.DataFrame:
    columns = []
    for field, values in zip(table.schema, table.columns, strict=True):
        # With a NULL among them, plain integers would become floats, and large ones be rounded.
        if pa.types.is_integer(field.type) and field.nullable:
            masked = pandas.api.types.pandas_dtype(str(field.type).title().replace("Ui", "UI"))
            columns.append(values.to_pandas(types_mapper={field.type: masked}.get))
        else:
            columns.append(values.to_pandas())
    return pandas.concat(columns, axis="columns", keys=table.column_names)
