"""Derives the MySQL form of values from their portable form."""

import pyarrow as pa

from sqlnorm.errors import BadValue
from sqlnorm.model.bad_rows import first_refused
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column
from sqlnorm.native import text
from sqlnorm.native.encode import as_text
from sqlnorm.sources.own.base import validate_nulls
from sqlnorm.sources.sql.slots import mysql_form_type


def mysql_batch(description: Description, portable: pa.RecordBatch) -> pa.RecordBatch:
    """The MySQL form of some rows. Raises BadValue if a value cannot be recovered exactly."""
    validate_nulls(description, portable, for_mysql=True)
    columns = description.table.columns
    arrays = [mysql_values(description, column, portable[column.name]) for column in columns]
    return pa.RecordBatch.from_arrays(arrays, description.table.column_names)


def mysql_values(description: Description, column: Column, portable: pa.Array) -> pa.Array:
    """The MySQL form of one column's values. A NULL stays NULL, even if it was a zero date."""
    mysql_type = mysql_form_type(column.type)
    if mysql_type != pa.binary():
        return _integers(column, portable, mysql_type)
    if portable.type == pa.binary():
        return portable
    if portable.type == pa.string():
        return text.restore(portable)
    if not pa.types.is_temporal(portable.type):
        printed = as_text(portable)
    elif column.name in description.packed_times:
        printed = as_text(portable, "packed")
    else:
        printed = as_text(portable, "mysql", column.type.size or 0)
    return printed.view(pa.binary())


def _integers(column: Column, portable: pa.Array, mysql_type: pa.DataType) -> pa.Array:
    try:
        return portable.cast(mysql_type)
    except pa.ArrowInvalid:
        row = first_refused(portable, lambda values: _cast_or_none(values, mysql_type))
        problem = f"holds a number that is out of range for {column.type}."
        raise BadValue(row, column.name, problem) from None


def _cast_or_none(values: pa.Array, arrow_type: pa.DataType) -> pa.Array | None:
    try:
        return values.cast(arrow_type)
    except pa.ArrowInvalid:
        return None
