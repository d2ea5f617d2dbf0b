"""Connections to DuckDB, which runs queries and --where, and is a database to load."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from sqlnorm.options import Resources, parse_size

Connection = duckdb.DuckDBPyConnection

_LEAST_MEMORY = 256 << 20  # With less, DuckDB fails where it should spill.


def connect_to_duckdb(
    resources: Resources, path: Path | None = None, spill: Path | None = None
) -> Connection:
    """Open a database file, or a database in memory, in UTC. `spill` is a folder for DuckDB."""
    config: dict[str, Any] = {"autoinstall_known_extensions": False}  # Nobody asked for downloads.
    if resources.threads:
        config["threads"] = resources.threads
    if resources.memory:
        config["memory_limit"] = f"{max(parse_size(resources.memory), _LEAST_MEMORY)}B"
    if spill:
        config["temp_directory"] = str(spill)
    connection = duckdb.connect(str(path or ":memory:"), config=config)
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise KeyboardInterrupt where DuckDB has turned Ctrl-C into a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
