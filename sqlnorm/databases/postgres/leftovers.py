"""Tells the staging tables of running loads from those that killed loads left behind.

A staging table that is committed has a comment that names the table it is for. Its load holds an
advisory lock on that name, which the server releases when the load's connection ends.
"""

from contextlib import suppress

import psycopg

from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.dialects.postgres import quote_name, quote_text

STAGING_PREFIX = "sqlnorm_new_"
_MARK = "Unfinished work of sqlnorm, which drops it unless a load is running. It is to become: "
_DROP_TIMEOUT = "3s"  # A killed load's index builds take a second to stop.
_MARKED = """
    SELECT relname::text, substr(description, length(%(mark)s) + 1)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_description ON (classoid, objoid, objsubid) = ('pg_class'::regclass, c.oid, 0)
    WHERE nspname = %(schema)s AND relkind = 'r' AND pg_has_role(relowner, 'USAGE')
        AND starts_with(relname, %(prefix)s) AND starts_with(description, %(mark)s)
"""


class TableLock:
    """The right to load one table. A second load of that table waits for it."""

    def __init__(self, connection: Connection, schema: str, table: str) -> None:
        self._connection = connection
        self._key = f"{quote_name(schema)}.{quote_name(table)}"

    def _call(self, function: str) -> bool:
        sql = f"SELECT {function}(hashtext('sqlnorm table'), hashtext(%s))"
        ((result,),) = self._connection.execute(sql, [self._key])
        return bool(result)

    def take(self) -> None:
        """Wait for the lock, and hold it until the transaction ends."""
        self._call("pg_advisory_xact_lock")

    def try_to_take(self) -> bool:
        """Like `take`, but return False if another session has it."""
        return self._call("pg_try_advisory_xact_lock")

    def keep(self) -> None:
        """Wait for the lock, and hold it until `release`. Never do that through a pooler."""
        self._call("pg_advisory_lock")

    def try_to_keep(self) -> bool:
        """Like `keep`, but return False if another session has it."""
        return self._call("pg_try_advisory_lock")

    def release(self) -> None:
        """Undo `keep`."""
        self._call("pg_advisory_unlock")


def mark(connection: Connection, staging: str, table: str) -> None:
    """Mark a staging table, whose name is quoted, as one to drop once `table`'s lock is free."""
    connection.execute(f"COMMENT ON TABLE {staging} IS {quote_text(_MARK + table)}".encode())


def unmark(connection: Connection, staging: str) -> None:
    """Undo `mark`."""
    connection.execute(f"COMMENT ON TABLE {staging} IS NULL".encode())


def drop_leftovers(connection: Connection, schema: str, only_for: str | None = None) -> None:
    """Drop the marked staging tables that no other session is loading.

    One that somebody is reading, or has built a view on, stays.
    """
    in_use = (psycopg.errors.LockNotAvailable, psycopg.errors.DependentObjectsStillExist)
    for name, table in _marked(connection, schema):
        if only_for not in (None, table):
            continue
        with suppress(*in_use), connection.transaction():
            is_abandoned = TableLock(connection, schema, table).try_to_take()
            # Its load may have finished since the list was made.
            if is_abandoned and (name, table) in _marked(connection, schema):
                ((timeout,),) = connection.execute("SHOW lock_timeout")
                _set_lock_timeout(connection, _DROP_TIMEOUT)
                connection.execute(f"DROP TABLE {quote_name(schema)}.{quote_name(name)}".encode())
                _set_lock_timeout(connection, timeout)


def _set_lock_timeout(connection: Connection, timeout: str) -> None:
    connection.execute("SELECT set_config('lock_timeout', %s, true)", [timeout])


def _marked(connection: Connection, schema: str) -> list[tuple[str, ...]]:
    """The name of each marked staging table that we may drop, and of the table that it is for."""
    values = {"schema": schema, "prefix": STAGING_PREFIX, "mark": _MARK}
    return connection.execute(_MARKED, values).fetchall()
