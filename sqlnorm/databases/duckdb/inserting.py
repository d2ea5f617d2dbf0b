"""Streams batches into one INSERT.

DuckDB then writes the rows to the file as they come. With a statement for each batch, it would
keep all the batches in memory until the commit, whatever its memory limit.
"""

import queue
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Self

import pyarrow as pa

from sqlnorm.dialects.duckdb import with_duckdb_types
from sqlnorm.runtime.duckdb import Connection

Write = Callable[[pa.RecordBatch], None]

_STREAM = "sqlnorm_stream"
_BATCHES_AHEAD = 2
_POLL_SECONDS = 0.05  # How soon a writer that waits for room notices that the INSERT has failed.


class StreamedInsert:
    """An INSERT that takes its rows from `write`, by column name.

    Use it as a context manager, in a transaction. The statement runs on a thread of its own, and
    keeps the connection busy until `finish`.
    """

    def __init__(self, connection: Connection, into: str) -> None:
        """`into` is the table's quoted name."""
        self._connection = connection
        self._into = into
        self._statement: Future[None] | None = None
        self._queue: queue.Queue[pa.RecordBatch | None] = queue.Queue(_BATCHES_AHEAD)

    def write(self, batch: pa.RecordBatch) -> None:
        """Add rows, starting a statement if none is running. Raises that statement's error."""
        batch = with_duckdb_types(batch)
        if self._statement is None:
            stream = _ArrowStream(batch.schema, self._queue)
            thread = ThreadPoolExecutor(1, thread_name_prefix="sqlnorm-duckdb")
            self._statement = thread.submit(self._execute, stream)
            thread.shutdown(wait=False)
        self._send(self._statement, batch)

    def finish(self) -> None:
        """Wait until all rows are inserted. The next `write` starts another statement."""
        if self._statement:
            self._send(self._statement, None)
            self._statement.result()
            self._statement = None

    def _execute(self, stream: "_ArrowStream") -> None:
        self._connection.register(_STREAM, stream)
        self._connection.execute(f"INSERT INTO {self._into} BY NAME FROM {_STREAM}")
        self._connection.unregister(_STREAM)

    def _send(self, statement: Future[None], item: pa.RecordBatch | None) -> None:
        while not statement.done():
            with suppress(queue.Full):
                self._queue.put(item, timeout=_POLL_SECONDS)
                return
        statement.result()

    def _abandon(self) -> None:
        """End the stream early. The caller's rollback takes back what has been inserted."""
        if self._statement:
            with suppress(queue.Empty):
                while True:
                    self._queue.get_nowait()
            self._queue.put(None)
            wait([self._statement])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self.finish()
        finally:
            self._abandon()


class _ArrowStream:
    """The batches in a queue, up to the next None, as DuckDB reads them."""

    def __init__(self, schema: pa.Schema, batches: queue.Queue[pa.RecordBatch | None]) -> None:
        self._schema = schema
        self._batches = iter(batches.get, None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = pa.RecordBatchReader.from_batches(self._schema, self._batches)
        return reader.__arrow_c_stream__(requested_schema)
