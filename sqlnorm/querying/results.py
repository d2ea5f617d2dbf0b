"""A query's rows in our own formats, spelled as `convert` spells them."""

from collections.abc import Iterator
from itertools import chain, count, islice

import duckdb
import pyarrow as pa

from sqlnorm import duck
from sqlnorm.errors import QueryError
from sqlnorm.native.encode import as_text
from sqlnorm.portable import UTC_TIME
from sqlnorm.sinks.base import Writer
from sqlnorm.sinks.csv import csv_header, csv_rows
from sqlnorm.sinks.jsonl import jsonl_rows
from sqlnorm.sinks.parquet import open_arrow_writer

FORMATS = ("csv", "jsonl", "parquet")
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
        problem = duck.quote_text("a date is not in the years 1 to 9999: cast it to VARCHAR")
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


def write(relation: duckdb.DuckDBPyRelation, format_name: str, out: Writer) -> int:
    """Return the number of rows."""
    if format_name == "parquet":
        return _write_parquet(relation, out)
    batches = _printable(relation, for_json=format_name == "jsonl")
    # The header waits for the first rows, so that a query that fails prints nothing.
    first = list(islice(batches, 1))
    if format_name == "csv":
        out.write(csv_header(relation.columns))
    rows = 0
    for batch in chain(first, batches):
        out.write(csv_rows(batch) if format_name == "csv" else jsonl_rows(batch))
        rows += batch.num_rows
    return rows


def _write_parquet(relation: duckdb.DuckDBPyRelation, out: Writer) -> int:
    # Arrow cannot write DuckDB's intervals to Parquet.
    names = _distinct(relation.columns)
    columns = [
        f"#{n}{'::VARCHAR' if kind.id == 'interval' else ''} AS {duck.quote_name(name)}"
        for n, (name, kind) in enumerate(zip(names, relation.types, strict=True), 1)
    ]
    reader, rows = relation.project(", ".join(columns)).to_arrow_reader(_BATCH_ROWS), 0
    batches = _each(reader)
    first = list(islice(batches, 1))
    try:
        writer = open_arrow_writer(out, reader.schema, first[0] if first else None)
    except pa.ArrowNotImplementedError as error:
        raise QueryError(f"Parquet cannot hold a column: cast it to VARCHAR. ({error})") from None
    with writer:
        for batch in chain(first, batches):
            writer.write_batch(batch)
            rows += batch.num_rows
    return rows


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
