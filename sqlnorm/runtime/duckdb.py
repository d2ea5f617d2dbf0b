"""Connections to DuckDB, which runs queries and --where, and is a database to load."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

Connection = duckdb.DuckDBPyConnection

MEMORY_ADVICE = {"memory": "Pass a larger --memory."}

VECTOR_ROWS = 2048  # DuckDB holds this many rows of a row group at once, however long they are.
LEAST_MEMORY = 256 << 20  # With less, joins and sorts fail where they should spill.
_MEMORY_PER_THREAD = 128 << 20  # Each thread of a join or a sort has buffers that cannot spill.
_BATCH_BYTES = 16 << 20  # Of the batches that are fetched from DuckDB.
_MOST_BATCHES = 1 << 16  # So that a few long rows do not slow down the reading of all the others.


class RowGroup(NamedTuple):
    """The size of one row group, in DuckDB or in Parquet."""

    rows: int
    size: int  # In bytes, before compression.


def connect_to_duckdb(path: Path | None = None, *, read_only: bool = False) -> Connection:
    """Open a database file, or a database in memory, in UTC."""
    config: dict[str, Any] = {"autoinstall_known_extensions": False}  # Nobody asked for downloads.
    connection = duckdb.connect(str(path or ":memory:"), read_only, config=config)
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def limit_resources(connection: Connection, memory: int, threads: int) -> None:
    """Give DuckDB this much memory, and as many of the threads as can work in it."""
    threads = max(1, min(threads, memory // _MEMORY_PER_THREAD))
    connection.execute(f"SET threads = {threads}; SET memory_limit = '{memory}B'")


def is_out_of_memory(error: BaseException) -> bool:
    """Whether DuckDB reached its limit. An error that came through Arrow has only its text left."""
    return str(error).startswith("Out of Memory Error")


def explain(error: BaseException) -> str:
    """The text of an error of DuckDB's, without its tips on settings that we choose."""
    text = str(error).strip()
    if is_out_of_memory(error):
        return text.splitlines()[0].rstrip(".") + "."
    return text


def rows_per_batch(groups: Sequence[RowGroup], most: int) -> int:
    """How many rows to fetch at a time from these row groups. DuckDB cannot cut batches by size.

    It is a power of two, so that batches can be joined into larger ones of a round size.

    >>> rows_per_batch([RowGroup(rows=100_000, size=2_000_000)], most=8192)
    8192
    >>> rows_per_batch([RowGroup(rows=100, size=100_000_000)], most=8192)
    16
    """
    rows = most
    for group in groups:
        if group.size > _BATCH_BYTES // 2:
            rows = min(rows, group.rows * _BATCH_BYTES // group.size)
    all_rows = sum(group.rows for group in groups)
    rows = max(1, rows, min(all_rows // _MOST_BATCHES, VECTOR_ROWS))
    return 1 << (rows.bit_length() - 1)


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise KeyboardInterrupt where DuckDB has turned Ctrl-C into a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
