"""A connection that writes to MySQL, with its locks and staging tables.

A named lock marks a staging table as in use. One whose lock is free was left by a run that died,
and is dropped.
"""

import hashlib
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import pymysql

from sqlnorm.changes import mysql as mysql_sql
from sqlnorm.dialects.mysql import STATEMENT_BYTES, quote_name
from sqlnorm.errors import DatabaseError, SqlnormError
from sqlnorm.messages import format_size, named, printable
from sqlnorm.progress import Progress
from sqlnorm.sources.mysql_server import Connection, MysqlAddress

_SCRATCH = re.compile(r"sqlnorm_(?:new|old)_([0-9a-f]{16})")
_UNKNOWN_DATABASE = 1049
_LOCK_WAIT_TIMEOUT = 1205
_TABLE_IS_BEING_ALTERED = 1684
_ALTERATION_SECONDS = 10  # Another load's RENAME takes a moment, even on a busy server.


@dataclass
class _Shared:
    """The connections that the sessions for several databases share."""

    connection: "Connection[Any]"
    database: str  # The connection's current one.
    id: int = 0  # The connection's id on the server.
    watcher: "Connection[Any] | None" = None


def _connect(address: MysqlAddress) -> "Connection[Any]":
    """Open a connection. If the database does not exist, the error says how to create it."""
    try:
        return address.connect()
    except DatabaseError as error:
        cause = error.__cause__
        if not (cause and cause.args[:1] == (_UNKNOWN_DATABASE,)):
            raise
        raise DatabaseError(
            f"{error.message}. If the name is right, run this on the server first: "
            f"CREATE DATABASE {quote_name(address.database)};"
        ) from cause


class MysqlSession:
    """A connection to MySQL for writing, which replaces itself after an interruption."""

    def __init__(self, address: MysqlAddress, progress: Progress) -> None:
        self._address = address
        self._progress = progress
        self.name = address.name
        self.database = address.database
        self._shared = _Shared(_connect(address), self.database)
        ((self._packet_bytes, self.database, self._shared.id),) = self.execute(
            "SELECT @@max_allowed_packet, database(), connection_id()"
        )
        self.statement_bytes: int = min(STATEMENT_BYTES, self._packet_bytes // 2)

    def in_database(self, database: str) -> Self:
        """A session for another database, on the same connection."""
        other = copy(self)
        other.database = database
        other.name = self.name.removesuffix(printable(self._address.database)) + printable(database)
        return other

    @property
    def connection(self) -> "Connection[Any]":
        """The connection, with this session's database as its current one."""
        shared = self._shared
        if shared.database != self.database:
            shared.connection.select_db(self.database)
            shared.database = self.database
        return shared.connection

    def close(self) -> None:
        """Close the connection, and the one that watches its progress."""
        for connection in (self._shared.connection, self._shared.watcher):
            if connection and connection.open:
                connection.close()

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        """Execute a statement, and return its rows."""
        deadline = time.monotonic() + _ALTERATION_SECONDS
        while True:
            try:
                with self.connection.cursor() as cursor:
                    cursor.execute(sql, values)
                    return list(cursor.fetchall())
            except pymysql.OperationalError as error:
                # In a session that holds a lock, MySQL's SHOW does not wait for another's DDL.
                if error.args[0] != _TABLE_IS_BEING_ALTERED or time.monotonic() > deadline:
                    raise
            time.sleep(0.05)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A context that commits at its end, or rolls back on an exception."""
        self.connection.begin()
        try:
            yield
        except (SqlnormError, pymysql.Error):
            with suppress(pymysql.Error):  # A lost connection has rolled back by itself.
                self.connection.rollback()
            raise
        except BaseException:
            self._abandon()
            raise
        self.connection.commit()

    def send(self, statements: Iterable[bytes]) -> int:
        """Execute statements that are encoded already, and return how many rows they changed."""
        changed = 0
        for statement in statements:
            if len(statement) >= self._packet_bytes:
                raise DatabaseError(
                    f"a row takes {format_size(len(statement))}, and {self.name} accepts "
                    f"{format_size(self._packet_bytes)}. Raise its max_allowed_packet."
                )
            changed += self.connection.query(statement)
        return changed

    def show_create_table(self, table: str) -> str:
        """A table's CREATE TABLE. Bytes that are not UTF-8 come as surrogates."""
        self.execute("SET character_set_results = binary, sql_quote_show_create = 1")
        try:
            ((_, statement),) = self.execute(f"SHOW CREATE TABLE {quote_name(table)}")
        finally:
            with suppress(pymysql.Error):
                self.execute("SET character_set_results = utf8mb4")
        return bytes(statement).decode(errors="surrogateescape")

    def share_built(self) -> float:
        """How much of the running ALTER TABLE is done, from 0 to 1."""
        self._shared.watcher = self._shared.watcher or self._address.connect()
        with self._shared.watcher.cursor() as cursor:  # Only MariaDB reports it.
            cursor.execute(
                f"SELECT progress FROM information_schema.processlist WHERE id = {self._shared.id}"
            )
            return float(cursor.fetchall()[0][0]) / 100

    def execute_unless_locked(self, sql: str) -> bool:
        """Execute a statement. Return False if it does not get its locks within a second."""
        self.execute("SET lock_wait_timeout = 1")
        try:
            self.execute(sql)
        except pymysql.OperationalError as error:
            if error.args[0] != _LOCK_WAIT_TIMEOUT:
                raise
            succeeded = False
        else:
            succeeded = True
        self.execute("SET lock_wait_timeout = DEFAULT")
        return succeeded

    def without_key_checks(self) -> AbstractContextManager[None]:
        """A context in which foreign keys check nothing, and do not cascade."""
        return self._switched_off("foreign_key_checks")

    def without_check_constraints(self) -> AbstractContextManager[None]:
        """A context in which rows may break CHECK constraints. Only MariaDB has it."""
        return self._switched_off("check_constraint_checks")

    @contextmanager
    def _switched_off(self, setting: str) -> Iterator[None]:
        self.execute(f"SET {setting} = 0")
        try:
            yield
        except (SqlnormError, pymysql.Error):  # Any other exception ends the connection.
            with suppress(pymysql.Error):
                self.execute(f"SET {setting} = 1")
            raise
        self.execute(f"SET {setting} = 1")

    @contextmanager
    def temporary_table(self, select: str) -> Iterator[str]:
        """A temporary table with a query's result. After an error, it stays until we close."""
        name = "sqlnorm_copy"
        # The server's default for temporary tables may be MEMORY, which has no TEXT or BLOB.
        self.execute(
            f"CREATE TEMPORARY TABLE {name} {mysql_sql.TEMPORARY_KEY} ENGINE=InnoDB {select}"
        )
        yield name
        self.execute(f"DROP TEMPORARY TABLE {name}")

    @contextmanager
    def lock_records(self) -> Iterator[None]:
        """Hold the named lock that keeps other sessions from swapping sqlnorm_tables."""
        self.execute(f"DO get_lock({mysql_sql.RECORDS_LOCK}, {mysql_sql.FOR_EVER_SECONDS})")
        try:
            yield
        finally:
            with suppress(pymysql.Error):  # A lost connection holds nothing.
                self.execute(f"DO release_lock({mysql_sql.RECORDS_LOCK})")

    def _scratch_id(self, table: str) -> str:
        return hashlib.sha256(f"{self.database}/{table}".encode()).hexdigest()[:16]

    def _lock(self, scratch_id: str, seconds: int) -> bool:
        ((result,),) = self.execute("SELECT get_lock(%s, %s)", [f"sqlnorm {scratch_id}", seconds])
        return bool(result)

    def _unlock(self, scratch_id: str) -> None:
        self.execute("SELECT release_lock(%s)", [f"sqlnorm {scratch_id}"])

    @staticmethod
    def _drop_scratch(scratch_id: str) -> str:
        return f"DROP TABLE IF EXISTS sqlnorm_new_{scratch_id}, sqlnorm_old_{scratch_id}"

    @contextmanager
    def scratch(self, table: str) -> Iterator[tuple[str, str]]:
        """Reserve names for a table's new and old version, and drop both at the end."""
        scratch_id = self._scratch_id(table)
        with self._progress.stage(f"waiting for {printable(table)}", None, "steps"):
            if not self._lock(scratch_id, mysql_sql.FOR_EVER_SECONDS):
                raise DatabaseError(
                    f"the server ended the wait for another load of {named(table)}. "
                    "Run the command again."
                )
        self.execute(self._drop_scratch(scratch_id))
        try:
            yield f"sqlnorm_new_{scratch_id}", f"sqlnorm_old_{scratch_id}"
        except SqlnormError:
            self._clear(scratch_id)
            raise
        except BaseException:
            self._abandon()
            raise
        self._clear(scratch_id)

    def _clear(self, scratch_id: str) -> None:
        self.execute(self._drop_scratch(scratch_id))
        self._unlock(scratch_id)

    def _abandon(self) -> None:
        """End a connection that may be in mid-statement, and clean up on a new one."""
        with suppress(pymysql.Error, DatabaseError):
            abandoned = self._shared.connection
            self._shared.connection = self._address.connect(read_timeout=30)
            self._shared.database = self._address.database
            with suppress(pymysql.Error):
                self.execute(f"KILL {self._shared.id}")
            ((self._shared.id,),) = self.execute("SELECT connection_id()")
            if abandoned.open:
                abandoned.close()
            self.clear_leftovers(seconds=5)

    def clear_leftovers(self, seconds: int = 0) -> None:
        """Drop the staging tables whose locks are free, waiting `seconds` for each lock."""
        names = [name for (name,) in self.execute("SHOW TABLES LIKE 'sqlnorm%'")]
        for scratch_id in {found[1] for found in map(_SCRATCH.fullmatch, names) if found}:
            if self._lock(scratch_id, seconds):
                self._clear(scratch_id)
