"""A query's rows in our own formats, spelled as `convert` spells them."""

from collections.abc import Iterator
from itertools import chain, count, islice

import duckdb
import pyarrow as pa

from sqlnorm.dialects.duckdb import quote_name, quote_text
from sqlnorm.formats import Format
from sqlnorm.model.description import UTC_TIME
from sqlnorm.native.encode import as_text
from sqlnorm.runtime.files import Output
from sqlnorm.sinks.base import row_writer

_BATCH_ROWS = 1 << 17
_INTEGERS = {
    f"{sign}{size}" for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")
}
_ENCODED_AS_THEY_ARE = {*_INTEGERS, "varchar", "blob", "decimal"}
_CALENDAR = {"date", "timestamp", "timestamp with time zone"}


def _spelled(column: str, kind: str, for_json: bool) -> tuple[str, bool]:
    """An expression that our encoder takes, and whether its text is JSON already."""
    if kind in _ENCODED_AS_THEY_ARE or (kind == "double" and not for_json):
        return column, False
    if kind in _CALENDAR:
        problem = quote_text("a date is not in the years 1 to 9999: cast it to VARCHAR")
        in_range = f"{column} IS NULL OR year({column}) BETWEEN 1 AND 9999"
        return f"CASE WHEN {in_range} THEN {column} ELSE error({problem}) END", False
    if not for_json or kind == "interval":
        return f"{column}::VARCHAR", False
    if kind in ("float", "double"):  # JSON has no word for infinity.
        return (
            f"if(isfinite({column}), {column}::VARCHAR, to_json({column}::VARCHAR)::VARCHAR)",
            True,
        )
    return f"to_json({column})::VARCHAR", True


def _each(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    try:
        yield from reader
    except (OSError, pa.ArrowException) as error:  # How DuckDB's errors come through Arrow.
        raise duckdb.Error(str(error)) from None


def _printable(relation: duckdb.DuckDBPyRelation, for_json: bool) -> Iterator[pa.RecordBatch]:
    """Batches of the types that the encoders take."""
    spelled = [_spelled(f"#{n}", kind.id, for_json) for n, kind in enumerate(relation.types, 1)]
    select = ", ".join(f"{expression} AS c{n}" for n, (expression, _) in enumerate(spelled))
    for batch in _each(relation.project(select).to_arrow_reader(_BATCH_ROWS)):
        arrays = []
        for values, (_, is_json) in zip(batch.columns, spelled, strict=True):
            if is_json:
                values = pa.ExtensionArray.from_storage(pa.json_(), values)
            arrays.append(values.cast(UTC_TIME) if getattr(values.type, "tz", None) else values)
        yield pa.RecordBatch.from_arrays(arrays, _distinct(relation.columns))


def _distinct(names: list[str]) -> list[str]:
    """Readers of JSON and Parquet would lose one of two columns with one name.

    >>> _distinct(["id", "id", "id_1"])
    ['id', 'id_2', 'id_1']
    """
    distinct: list[str] = []
    for name in names:
        if name in distinct:
            others = (f"{name}_{number}" for number in count(1))
            name = next(other for other in others if other not in (*names, *distinct))
        distinct.append(name)
    return distinct


def write(relation: duckdb.DuckDBPyRelation, file_format: Format, out: Output) -> int:
    """Write a query's rows in a format that is not a script, and return their number."""
    writer = row_writer(file_format)
    if writer.keeps_types:
        reader = _with_arrow_types(relation).to_arrow_reader(_BATCH_ROWS)
        schema, batches = reader.schema, _each(reader)
    else:
        schema = pa.schema([(name, pa.string()) for name in relation.columns])
        batches = _printable(relation, for_json=writer.takes_json)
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


def _with_arrow_types(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """The rows with distinct column names, and with intervals as text: Parquet has no such type."""
    columns = []
    names = _distinct(relation.columns)
    for number, (name, kind) in enumerate(zip(names, relation.types, strict=True), 1):
        value = f"#{number}::VARCHAR" if kind.id == "interval" else f"#{number}"
        columns.append(f"{value} AS {quote_name(name)}")
    return relation.project(", ".join(columns))


def preview(relation: duckdb.DuckDBPyRelation, most: int) -> tuple[pa.Table, int]:
    """The first rows as text, and the number of all."""
    schema = pa.schema([(name, pa.string()) for name in relation.columns])
    kept, rows = [], 0
    for batch in _printable(relation, for_json=False):
        if rows < most:
            arrays = [as_text(values) for values in batch[: most - rows].columns]
            kept.append(pa.RecordBatch.from_arrays(arrays, schema=schema))
        rows += batch.num_rows
    return pa.Table.from_batches(kept, schema), rows
