"""Loads tables into Postgres so that the indexes of one are built while the next is read.

Other connections can index a staging table only once it is committed. So a table takes three steps:

1. The load's own connection creates the staging table, copies the rows in, and commits.
2. The indexer builds its indexes side by side, while the load goes on to the next table.
3. The load's own connection swaps it in. Tables are swapped in the order that they came in.
"""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import psycopg

from sqlnorm.changes.records import Record
from sqlnorm.databases.base.load_queue import LoadQueue
from sqlnorm.databases.postgres.indexing import IndexBuild
from sqlnorm.databases.postgres.staging import Staging, SwapMustYield
from sqlnorm.databases.postgres.target import PostgresTarget
from sqlnorm.messages import printable
from sqlnorm.normalize.table import NormalizedTable

_FEWEST_ROWS = 10_000  # Fewer are indexed in the time that it takes to open a connection.


@dataclass
class _Unfinished:
    """A table whose rows are in its staging table."""

    table: NormalizedTable
    staging: Staging
    record: Record
    may_replace: bool
    builds: list[IndexBuild]


class PostgresLoadQueue(LoadQueue):
    """Starts the next table as soon as no more than --jobs tables wait for their indexes."""

    _target: PostgresTarget

    def __init__(self, target: PostgresTarget) -> None:
        super().__init__(target)
        self._builder = target.builder
        self._unfinished: deque[_Unfinished] = deque()
        self._has_taken_locks = False

    def add(self, table: NormalizedTable, record: Record, may_replace: bool) -> None:
        self._make_room()
        if not self._unfinished and not self._is_for_several_connections(table):
            super().add(table, record, may_replace)
            return
        self._has_taken_locks = True
        lock = self._builder.lock_of(table.name)
        if not lock.try_to_keep():
            self.finish()  # To wait for one table while we hold another could deadlock.
            label = f"waiting for another load of {printable(table.name)}"
            with self._target.progress.stage(label, None, "steps"):
                lock.keep()
        self._start(table, record, may_replace)

    def _is_for_several_connections(self, table: NormalizedTable) -> bool:
        # Through a pooler, a lock cannot outlast a transaction, and one of our connections might
        # wait for ever for the session that another has.
        if not self._target.connection.is_direct:
            return False
        return self._target.jobs > 1 and table.rows >= _FEWEST_ROWS

    def _make_room(self) -> None:
        """Finish the tables that are indexed, and as many more as it takes to start another."""
        while self._unfinished:
            is_indexed = all(build.is_done for build in self._unfinished[0].builds)
            if not is_indexed and len(self._unfinished) <= self._target.jobs:
                return
            self._finish_first()

    def _start(self, table: NormalizedTable, record: Record, may_replace: bool) -> None:
        target = self._target
        self._builder.create_schema()
        users_indexes = self._builder.users_indexes(table) if may_replace else []
        with target.transaction():
            staging = self._builder.create_staging(table)
            record = record.with_fingerprint(self._builder.fill(staging, table))
            staging.prepare_for_commit()
        indexes = staging.plan_indexes() + staging.plan_users_indexes(users_indexes)
        builds = [IndexBuild(staging, index) for index in indexes]
        self._unfinished.append(_Unfinished(table, staging, record, may_replace, builds))
        # The key is the quickest, as the rows are in its order, so it evens out the end.
        target.indexer.submit(reversed(builds))

    def finish(self) -> None:
        while self._unfinished:
            self._finish_first()

    def _finish_first(self) -> None:
        # While it is out of the queue, a failure leaves no later table to be finished.
        (first, *later), self._unfinished = self._unfinished, deque()
        target, staging, name = self._target, first.staging, first.table.name
        for build in first.builds:
            target.indexer.wait_for(build)
            if not build.error:
                staging.note_built(build.index)
            # The user's index is tried again with their other additions, which explains a failure.
            elif not (build.index.users_element and _is_about_index(build.error)):
                raise build.error
        while True:
            # The rollback lets the other session go on, and the next attempt waits for its end.
            with suppress(SwapMustYield):
                self.notes[name] = self._put_in_place(first, is_alone=not later)
                break
        self._builder.lock_of(name).release()
        self._unfinished.extend(later)

    def _put_in_place(self, unfinished: _Unfinished, *, is_alone: bool) -> list[str]:
        """Swap in a table whose indexes are built, and return the notes for the summary."""
        target, table, staging = self._target, unfinished.table, unfinished.staging.copy()
        with target.transaction():
            with target.progress.stage(f"finishing {printable(table.name)}", None, "steps"):
                staging.resume_after_commit()
            target.indexer.raise_memory(target.connection, is_alone=is_alone)
            return self._builder.put_in_place(
                staging, table, unfinished.record, unfinished.may_replace
            )

    def finish_before_error(self) -> None:
        if not self._target.connection.closed:
            self.finish()

    def abandon(self) -> None:
        if not self._has_taken_locks:
            return
        self._unfinished.clear()
        self._target.indexer.cancel()
        with suppress(psycopg.Error):  # Without a connection, the next load clears up.
            self._target.clear_leftovers()
            self._target.execute("SELECT pg_advisory_unlock_all()")


def _is_about_index(error: BaseException) -> bool:
    """Whether the index itself is at fault, and not a cancellation or the server's resources."""
    return isinstance(error, psycopg.Error) and not isinstance(error, psycopg.OperationalError)
