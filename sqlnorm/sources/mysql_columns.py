"""Selects a column from a MySQL server so that its values come whole, and in the MySQL form."""

import pyarrow as pa

from sqlnorm.dialects.mysql import quote_name
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.sources.sql.stored_numbers import float_as_text


def selected(name: str, declared: ColumnType) -> str:
    """SQL for a column's values. Pass what the server sends for it to `as_in_a_dump`."""
    if _prints_six_digits(declared):
        return f"{quote_name(name)} + 0e0"
    is_sent_otherwise = declared.family is Family.BIT or declared.name == "year"
    return f"{quote_name(name)} + 0" if is_sent_otherwise else quote_name(name)


def as_in_a_dump(values: pa.Array, declared: ColumnType) -> pa.Array:
    """The text of selected values, spelled as they would be after reading a dump."""
    if not _prints_six_digits(declared):
        return values
    encoded = values.dictionary_encode()
    texts = [float_as_text(float(double)) for double in encoded.dictionary.to_pylist()]
    return pa.array(texts, pa.binary()).take(encoded.indices)


def _prints_six_digits(declared: ColumnType) -> bool:
    """Whether the server stores more than it prints, unless the value is taken as a double."""
    return declared.name == "float" and declared.scale is None
