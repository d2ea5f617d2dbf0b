"""How much memory DuckDB gets while it works on a file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from sqlnorm.runtime.duckdb import LEAST_MEMORY, Connection, limit_resources
from sqlnorm.runtime.workspace import Workspace

_VECTORS_HELD = 4  # The most copies of a vector that a thread needs to insert and to compress it.


class DuckdbMemory:
    """Sets a connection's memory limit and threads: the budget's, unless long rows need more."""

    def __init__(self, connection: Connection, workspace: Workspace) -> None:
        self._connection = connection
        self._budget = max(workspace.memory, LEAST_MEMORY)
        self._threads = workspace.workers.threads
        self._share = self._budget
        self._vector_bytes = 0
        self._apply()

    @contextmanager
    def halved(self) -> Iterator[None]:
        """Leave half of the budget to the sorted rows that are being inserted."""
        self._share, self._vector_bytes = self._budget // 2, 0
        self._apply()
        try:
            yield
        finally:
            self._share = self._budget
            with suppress(duckdb.Error):  # After a fatal error, every statement fails.
                self._apply()

    def has_room_for(self, vector_bytes: int) -> bool:
        """Whether each thread can work on a vector of this size."""
        return vector_bytes <= self._vector_bytes

    def make_room_for(self, vector_bytes: int) -> None:
        """Use fewer threads for vectors of this size, or more memory if even one lacks room."""
        if not self.has_room_for(vector_bytes):
            self._vector_bytes = vector_bytes
            self._apply()

    def _apply(self) -> None:
        per_thread = max(_VECTORS_HELD * self._vector_bytes, LEAST_MEMORY // 2)
        self._vector_bytes = per_thread // _VECTORS_HELD
        memory = max(self._share, per_thread)
        limit_resources(self._connection, memory, min(self._threads, memory // per_thread))
