"""Builds the indexes of staging tables, on the load's own connection and on extra ones."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import psycopg

from sqlnorm.databases.postgres.connection import Connection, connect
from sqlnorm.databases.postgres.staging import Staging, StagingIndex
from sqlnorm.databases.server_progress import polled_progress
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import printable
from sqlnorm.progress import Progress

# Postgres's default of 64 MB sorts a large index in many passes, and is enough for only one
# parallel worker, since each process of a build must get 32 MB.
_MEMORY_KB = 512 << 10
_SHARED_MEMORY_KB = 256 << 10  # For each of several builds, so that two take no more than one.
_CANCEL_PATIENCE_SECONDS = 10  # After that, the server stops a build when our process has ended.
_CANCEL_AGAIN_SECONDS = 0.2  # A request that arrives between two statements has no effect.
_RAISE_MEMORY = """
    SELECT set_config(name, greatest(setting::int, %s)::text, true)
    FROM pg_settings WHERE name = 'maintenance_work_mem'
"""
# Reading the table is the first half of a build, and writing the sorted entries the second.
_PROGRESS = """
    SELECT CASE WHEN tuples_total > 0 THEN 0.5 + 0.5 * tuples_done / tuples_total
        WHEN blocks_total > 0 THEN 0.5 * blocks_done / blocks_total ELSE 0 END
    FROM pg_stat_progress_create_index WHERE pid = %s
"""


@dataclass(eq=False, kw_only=True)
class IndexerTask(ABC):
    """Work for any of the connections, which is queued, running, or done."""

    is_done: bool = False
    error: BaseException | None = None

    @abstractmethod
    def run(self, indexer: "Indexer", connection: Connection) -> None:
        """Do the work, in the connection's transaction."""


@dataclass(eq=False)
class IndexBuild(IndexerTask):
    """The build of an index on a staging table that has been committed."""

    staging: Staging
    index: StagingIndex

    def run(self, indexer: "Indexer", connection: Connection) -> None:
        indexer.build(connection, self.index)
        self.staging.require_same_table(connection)


class Indexer:
    """Builds indexes on at most `jobs` connections, of which the load's own is one.

    Each extra connection has a thread, and is open only while there are builds in the queue. The
    caller takes builds from the queue too while it waits, so a load needs no extra connection.
    """

    def __init__(self, connection: Connection, url: str, progress: Progress, jobs: int) -> None:
        self._connection = connection
        self._url = url
        self._progress = progress
        self._jobs = jobs
        self._watcher: Connection | None = None
        self._watcher_lock = threading.Lock()
        self._changed = threading.Condition()  # It guards the fields below, and each `is_done`.
        self._queue: deque[IndexerTask] = deque()
        self._threads = 0
        self._building: set[Connection] = set()  # The extra connections that are open.

    def close(self) -> None:
        """Close the connection that feeds the progress bars."""
        if self._watcher:
            self._watcher.close()

    def raise_memory(self, connection: Connection, *, is_alone: bool) -> None:
        """Give index builds more memory until the transaction ends."""
        connection.execute(_RAISE_MEMORY, [_MEMORY_KB if is_alone else _SHARED_MEMORY_KB])

    def build(self, connection: Connection, index: StagingIndex) -> None:
        """Build an index now, in the connection's transaction."""
        ((pid,),) = connection.execute("SELECT pg_backend_pid()")
        label = f"indexing {printable(index.label)}"
        with polled_progress(self._progress, label, partial(self._share_built, pid)):
            if index.users_element:
                # The user's functions run under the search path that they were written for.
                connection.set_search_path(connection.users_search_path)
            connection.execute(index.statement.encode())

    def _share_built(self, pid: int) -> float:
        """How much of a server process's index build is done, from 0 to 1."""
        with self._watcher_lock:
            self._watcher = self._watcher or connect(self._url)
            found = self._watcher.execute(_PROGRESS, [pid]).fetchone()
        return float(found[0]) if found else 0.0

    def submit(self, builds: Iterable[IndexerTask]) -> None:
        """Queue builds, or other tasks such as the validation of a foreign key."""
        with self._changed:
            self._queue.extend(builds)
            for _ in range(min(len(self._queue), self._jobs - 1 - self._threads)):
                self._threads += 1
                # A daemon, since it may be waiting for a server that does not answer.
                threading.Thread(target=self._work, name="sqlnorm-indexer", daemon=True).start()

    def wait_for(self, wanted: IndexerTask) -> None:
        """Return once a build is done, and work on the queue until then."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: wanted.is_done or self._queue)
                if wanted.is_done:
                    return
                build = self._queue.popleft()
            self._run(self._connection, build, caught=Exception)

    def cancel(self) -> None:
        """Empty the queue, and have the server stop the builds that are running."""
        deadline = time.monotonic() + _CANCEL_PATIENCE_SECONDS
        with self._changed:
            self._queue.clear()
            while self._building and time.monotonic() < deadline:
                for connection in self._building:
                    with suppress(psycopg.Error):
                        connection.cancel_safe(timeout=_CANCEL_PATIENCE_SECONDS)
                self._changed.wait(_CANCEL_AGAIN_SECONDS)

    def _work(self) -> None:
        """Connect, and take builds until the queue is empty. Each extra thread runs this."""
        connection = self._connect()
        while True:
            with self._changed:
                if not (connection and self._queue):
                    if connection:
                        self._building.discard(connection)
                        connection.close()
                    self._threads -= 1
                    self._changed.notify_all()
                    return
                self._building.add(connection)
                build = self._queue.popleft()
            self._run(connection, build, caught=BaseException)

    def _connect(self) -> Connection | None:
        """An extra connection, or None if the server refuses one."""
        try:
            connection = connect(self._url)
        except (DatabaseError, psycopg.Error):
            return None
        # An address may name several hosts.
        if connection.server_start != self._connection.server_start:
            connection.close()
            return None
        return connection

    def _run(self, connection: Connection, build: IndexerTask, caught: type[BaseException]) -> None:
        """Do a build in a transaction of its own. An error of the type `caught` is stored."""
        try:
            with connection.transaction():
                self.raise_memory(connection, is_alone=False)
                build.run(self, connection)
        except caught as error:
            build.error = error
        with self._changed:
            build.is_done = True
            self._changed.notify_all()
