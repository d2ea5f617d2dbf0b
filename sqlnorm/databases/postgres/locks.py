"""The locks that keep loads into one schema apart, without holding up its readers."""

from collections.abc import Callable

import psycopg

from sqlnorm.databases.base.target import Target

_LOCK_TIMEOUT = "300ms"  # Under deadlock_timeout, so that we give way before a reader is made to.


def lock_schema(target: Target) -> None:
    """Wait for other loads into this schema, since all share its records and views."""
    target.execute(
        "SELECT pg_advisory_xact_lock(hashtext('sqlnorm'), hashtext(%s))", [target.db_schema]
    )


def with_brief_locks(target: Target, table: str, work: Callable[[], object]) -> None:
    """Do `work` in a transaction, and retry it whenever it has to wait for a lock."""

    def attempt() -> bool:
        try:
            with target.transaction():
                lock_schema(target)
                target.execute(f"SET LOCAL lock_timeout = '{_LOCK_TIMEOUT}'")
                work()
        except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
            return False
        return True

    target.retry_while_locked(table, attempt)
