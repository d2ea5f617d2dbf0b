"""DuckDB's SQL: names, text, and the column types of portable values."""

import pyarrow as pa

from sqlnorm.dialects.common import quote_name as quote_name
from sqlnorm.dialects.common import quote_text as quote_text
from sqlnorm.native.encode import as_text

_TYPES = {
    pa.bool_(): "BOOLEAN",
    pa.int16(): "SMALLINT",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.uint64(): "UBIGINT",
    pa.float64(): "DOUBLE",
    pa.binary(): "BLOB",
    pa.date32(): "DATE",
    pa.timestamp("us"): "TIMESTAMP",
    pa.timestamp("us", "UTC"): "TIMESTAMPTZ",
    pa.duration("us"): "INTERVAL",
}


def type_of(arrow_type: pa.DataType) -> str:
    """The column type for a portable type."""
    if pa.types.is_decimal128(arrow_type):
        return f"DECIMAL({arrow_type.precision},{arrow_type.scale})"
    return _TYPES.get(arrow_type, "VARCHAR")


def column_definitions(schema: pa.Schema) -> str:
    """The list of columns in a CREATE TABLE."""
    definitions = []
    for field in schema:
        definition = f"{quote_name(field.name)} {type_of(field.type)}"
        definitions.append(definition if field.nullable else f"{definition} NOT NULL")
    return ", ".join(definitions)


def with_duckdb_types(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The batch with its decimals of over 38 digits as text, since DuckDB would round them."""
    arrays = [
        as_text(values) if pa.types.is_decimal256(values.type) else values
        for values in batch.columns
    ]
    return pa.RecordBatch.from_arrays(arrays, batch.schema.names)
