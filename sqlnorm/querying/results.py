"""Writes a query's rows in sqlnorm's formats, with the same text for a value as in `convert`."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from sqlnorm.dialects.duckdb import quote_name, quote_text
from sqlnorm.formats import Format
from sqlnorm.model.description import UTC_TIME
from sqlnorm.native.encode import as_text
from sqlnorm.runtime.files import Output
from sqlnorm.sinks.base import row_writer

_GROUP_ROWS = 1 << 17  # In a row group of Parquet.
_GROUP_BYTES = 32 << 20  # Long rows end a row group sooner.
_INTEGERS = {
    f"{sign}{size}" for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")
}
_ENCODED_AS_THEY_ARE = {*_INTEGERS, "varchar", "blob", "decimal"}
_DATES_AND_TIMES = {"date", "timestamp", "timestamp with time zone"}
# Arrow has no such types. DuckDB would give it their raw bytes, or a number with the wrong sign.
_NOT_IN_ARROW = {"uhugeint", "bignum", "bit"}
_NOT_IN_PARQUET = {*_NOT_IN_ARROW, "interval"}
_NESTED = {"list", "array", "struct", "tuple", "map", "union"}


class _Encodable(NamedTuple):
    """An expression that turns a column into a type that the text encoders take."""

    sql: str
    is_json: bool = False  # Whether its values are JSON text already.


def _encodable(column: str, type_id: str, for_json: bool) -> _Encodable:
    if type_id in _ENCODED_AS_THEY_ARE or (type_id == "double" and not for_json):
        return _Encodable(column)
    if type_id in _DATES_AND_TIMES:
        problem = quote_text("a date is not in the years 1 to 9999: cast it to VARCHAR")
        in_range = f"{column} IS NULL OR year({column}) BETWEEN 1 AND 9999"
        return _Encodable(f"CASE WHEN {in_range} THEN {column} ELSE error({problem}) END")
    as_string = f"{column}::VARCHAR"
    if not for_json or type_id == "interval":
        return _Encodable(as_string)
    if type_id in ("float", "double"):  # JSON has no number for infinity or NaN.
        sql = f"if(isfinite({column}), {as_string}, to_json({as_string})::VARCHAR)"
        return _Encodable(sql, is_json=True)
    return _Encodable(f"to_json({column})::VARCHAR", is_json=True)


def _fetched(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """A reader's batches, with DuckDB's errors raised as such."""
    try:
        yield from reader
    except (OSError, pa.ArrowException) as error:  # How DuckDB's errors come through Arrow.
        raise duckdb.Error(str(error)) from None


def _row_groups(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """A reader's batches, joined into one for each row group of Parquet."""
    pieces: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in _fetched(reader):
        pieces.append(batch)
        rows += batch.num_rows
        size += batch.nbytes
        if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
            yield _joined(pieces)
            pieces, rows, size = [], 0, 0
    if pieces:
        yield _joined(pieces)


def _joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def _encodable_batches(
    relation: duckdb.DuckDBPyRelation, fetch_rows: int, for_json: bool
) -> Iterator[pa.RecordBatch]:
    """The rows, in types that the text encoders take."""
    columns = [
        _encodable(f"#{number}", column_type.id, for_json)
        for number, column_type in enumerate(relation.types, 1)
    ]
    select = ", ".join(f"{column.sql} AS c{number}" for number, column in enumerate(columns))
    names = distinct_names(relation.columns)
    for batch in _fetched(relation.project(select).to_arrow_reader(fetch_rows)):
        arrays = []
        for values, column in zip(batch.columns, columns, strict=True):
            if column.is_json:
                values = pa.ExtensionArray.from_storage(pa.json_(), values)
            elif pa.types.is_timestamp(values.type) and values.type.tz:
                values = values.cast(UTC_TIME)
            arrays.append(values)
        yield pa.RecordBatch.from_arrays(arrays, names)


def distinct_names(names: list[str]) -> list[str]:
    """Column names, with a number after each repeat: readers of JSON and Parquet would lose one.

    >>> distinct_names(["id", "id", "id_1"])
    ['id', 'id_2', 'id_1']
    """
    distinct: list[str] = []
    for name in names:
        if name not in distinct:
            distinct.append(name)
            continue
        number = 1
        while f"{name}_{number}" in (*names, *distinct):
            number += 1
        distinct.append(f"{name}_{number}")
    return distinct


def write(
    relation: duckdb.DuckDBPyRelation, file_format: Format, out: Output, fetch_rows: int
) -> int:
    """Write a query's rows in a format that is not a script, and return their number.

    They are fetched from DuckDB `fetch_rows` at a time.
    """
    writer = row_writer(file_format)
    if writer.keeps_types:
        reader = _with_text_for(relation, _NOT_IN_PARQUET).to_arrow_reader(fetch_rows)
        schema, batches = reader.schema, _row_groups(reader)
    else:
        schema = pa.schema([(name, pa.string()) for name in relation.columns])
        batches = _encodable_batches(relation, fetch_rows, for_json=writer.takes_json)
    # Nothing is written before the first rows have come, so a query that fails prints nothing.
    first = list(islice(batches, 1))
    rows = 0

    def counting() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for batch in chain(first, batches):
            rows += batch.num_rows
            yield batch

    writer.write_all(out, schema, counting())
    return rows


def to_table(relation: duckdb.DuckDBPyRelation) -> pa.Table:
    """All of a query's rows."""
    if not any(_contains(column_type, _NOT_IN_ARROW) for column_type in relation.types):
        return relation.to_arrow_table()
    table = _with_text_for(relation, _NOT_IN_ARROW).to_arrow_table()
    return table.rename_columns(relation.columns)


def _contains(column_type: DuckDBPyType, type_ids: set[str]) -> bool:
    """Whether a type is one of these, or a list, a struct or the like with one of them inside."""
    if column_type.id not in _NESTED:
        return column_type.id in type_ids
    inner = (child for _, child in column_type.children if isinstance(child, DuckDBPyType))
    return any(_contains(child, type_ids) for child in inner)


def _with_text_for(
    relation: duckdb.DuckDBPyRelation, type_ids: set[str]
) -> duckdb.DuckDBPyRelation:
    """The rows with distinct column names, and with text for values that contain these types."""
    columns = []
    names = distinct_names(relation.columns)
    for number, (name, column_type) in enumerate(zip(names, relation.types, strict=True), 1):
        value = f"#{number}::VARCHAR" if _contains(column_type, type_ids) else f"#{number}"
        columns.append(f"{value} AS {quote_name(name)}")
    return relation.project(", ".join(columns))


def preview(relation: duckdb.DuckDBPyRelation, limit: int, fetch_rows: int) -> tuple[pa.Table, int]:
    """The first rows as text, and the number of all rows."""
    schema = pa.schema([(name, pa.string()) for name in relation.columns])
    kept, rows = [], 0
    for batch in _encodable_batches(relation, fetch_rows, for_json=False):
        if rows < limit:
            arrays = [as_text(values) for values in batch[: limit - rows].columns]
            kept.append(pa.RecordBatch.from_arrays(arrays, schema=schema))
        rows += batch.num_rows
    return pa.Table.from_batches(kept, schema), rows


def text_rows(batch: pa.RecordBatch) -> list[list[str | None]]:
    """Portable rows as lists of text, with None for NULL."""
    columns = [as_text(values).to_pylist() for values in batch.columns]
    return [list(row) for row in zip(*columns, strict=True)]
