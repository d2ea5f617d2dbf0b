"""DuckDB sessions, and portable values as DuckDB takes them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sqlnorm.native.encode import as_text
from sqlnorm.options import Options, parse_size

Connection = duckdb.DuckDBPyConnection

_LEAST_MEMORY = 256 << 20  # With less, DuckDB fails where it should spill.

_TYPES = {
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


def connect(options: Options, path: Path | None = None, spill: Path | None = None) -> Connection:
    memory = options.memory and f"{max(parse_size(options.memory), _LEAST_MEMORY)}B"
    settings = {"threads": options.threads, "memory_limit": memory, "temp_directory": spill}
    config: dict[str, Any] = {name: str(value) for name, value in settings.items() if value}
    config["autoinstall_known_extensions"] = False  # No download that nobody asked for.
    connection = duckdb.connect(str(path or ":memory:"), config=config)
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def type_of(arrow_type: pa.DataType) -> str:
    if pa.types.is_decimal128(arrow_type):
        return f"DECIMAL({arrow_type.precision},{arrow_type.scale})"
    return _TYPES.get(arrow_type, "VARCHAR")


def columns_of(schema: pa.Schema) -> str:
    return ", ".join(
        f"{quote_name(field.name)} {type_of(field.type)}{'' if field.nullable else ' NOT NULL'}"
        for field in schema
    )


def digestible(batch: pa.RecordBatch) -> pa.RecordBatch:
    """DuckDB's decimals end at 38 digits. It would round longer ones, so they go in as text."""
    arrays = [
        as_text(values) if pa.types.is_decimal256(values.type) else values
        for values in batch.columns
    ]
    return pa.RecordBatch.from_arrays(arrays, batch.schema.names)


def nodes(tree: object) -> Iterator[dict[str, Any]]:
    """Every object in a parse tree or a plan."""
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(child)


def parse(connection: Connection, select: str) -> Any:
    ((tree,),) = connection.execute(f"SELECT json_serialize_sql({quote_text(select)})").fetchall()
    return json.loads(tree)
