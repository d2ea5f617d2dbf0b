"""Connecting to Postgres. No message ever holds the password."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any
from urllib.parse import quote

import psycopg

from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.messages import printable

# libpq ends the login at its first @ or /, and would then quote the rest as a host or a port.
_LOGIN = re.compile(
    r"""(?P<scheme>\w+://) (?P<user>[^:/?\[]*) :
    (?!\d*(?:[/,][^@]*)?\?\w+=)  # That is a port, and the @ is a parameter's.
    (?P<password>.*?) @ (?P<rest>[^@?]*(?:\?\w+=.*|\?[^@]*)?)""",
    re.DOTALL | re.VERBOSE,
)
_SETTINGS = {
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "transaction_timeout": "0",
    "client_connection_check_interval": "1s",  # An index build stops if we are killed.
    "standard_conforming_strings": "on",
    "IntervalStyle": "postgres",
    "TimeZone": "UTC",
    # Every name that the server prints is then qualified, and none of ours can be shadowed.
    "search_path": "pg_catalog",
}
# Older servers, and those on some systems, lack a few settings.
_UNSUPPORTED = (psycopg.errors.UndefinedObject, psycopg.errors.InvalidParameterValue)
# In binary, since the text of a time depends on the session's settings.
_SERVER_START = "SELECT pg_catalog.timestamptz_send(pg_catalog.pg_postmaster_start_time())"
COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_TRAILER = b"\xff\xff"
_SET_LOCALLY = """
    SELECT pg_catalog.set_config(name, value, true)
    FROM unnest(%s::text[], %s::text[]) AS setting(name, value)
"""


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """A connection on which our settings last for one transaction at a time.

    A transaction pooler hands the server's session to other clients between transactions, so
    nothing may stay on it. A statement outside a transaction therefore gets one of its own.
    """

    users_search_path: str
    users_schema: str | None  # The first schema on that path that exists.
    is_direct: bool  # Whether its session on the server is ours alone, with no pooler between.
    server_start: bytes  # It tells this server from others.
    _settings: dict[str, str]

    @property
    def is_idle(self) -> bool:
        """Whether it is outside any transaction."""
        return self.info.transaction_status is psycopg.pq.TransactionStatus.IDLE

    @contextmanager
    def transaction(
        self, savepoint_name: str | None = None, force_rollback: bool = False
    ) -> Iterator[psycopg.Transaction]:
        is_outermost = self.is_idle
        with super().transaction(savepoint_name, force_rollback) as transaction:
            if is_outermost:
                self.execute(_SET_LOCALLY, [list(self._settings), list(self._settings.values())])
            yield transaction

    def execute(self, query: Any, params: Any = None, **options: Any) -> psycopg.Cursor[Any]:
        with self.transaction() if self.is_idle else nullcontext():
            return super().execute(query, params, **options)

    def select_value(self, query: str, values: Sequence[object] | None = None) -> Any:
        """The result of a query that gives one row of one column."""
        ((value,),) = self.execute(query.encode(), values)
        return value

    @contextmanager
    def copy(self, sql: str) -> Iterator[psycopg.Copy]:
        """A COPY, in the current transaction."""
        try:
            with self.cursor().copy(sql.encode()) as copy:
                yield copy
        except ValueError:  # psycopg expects one error, and a pooler adds its own to the server's.
            if not self.broken:
                raise
            raise psycopg.OperationalError("the connection was lost during COPY") from None

    @contextmanager
    def binary_copy(self, into: str, options: str = "") -> Iterator[psycopg.Copy]:
        """A binary COPY into a table, whose name is quoted. The caller writes only the rows."""
        sql = f"COPY {into} FROM STDIN (FORMAT binary{options})"
        with self.copy(sql) as copy:
            copy.write(COPY_HEADER)
            yield copy
            copy.write(_COPY_TRAILER)

    def set_search_path(self, path: str) -> None:
        """Set the search path until the transaction ends."""
        self.execute("SELECT pg_catalog.set_config('search_path', %s, true)", [path])

    def set_up(self) -> None:
        """Learn the user's search path, and which of our settings the server has."""
        self._settings = {}
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        with self.transaction():
            ((self.users_search_path, self.users_schema, pid),) = self.execute(
                "SELECT current_setting('search_path'), current_schema(), pg_backend_pid()"
            ).fetchall()
            ((self.server_start,),) = self.execute(_SERVER_START)
            for name, value in _SETTINGS.items():
                with suppress(*_UNSUPPORTED), self.transaction():
                    self.execute("SELECT set_config(%s, %s, true)", [name, value])
                    self._settings[name] = value
        self.is_direct = pid == self.info.backend_pid  # A pooler makes up its clients' ids.
        if self.is_direct:  # The connection is idle while a dump is read.
            with suppress(*_UNSUPPORTED):
                self.execute("SET idle_session_timeout = 0")


def _escaped(url: str) -> str:
    """The address, with special characters in its user and password percent-encoded."""
    if not (found := _LOGIN.fullmatch(url)):
        return url
    user, password = (quote(found[part], safe="%") for part in ("user", "password"))
    return f"{found['scheme']}{user}:{password}@{found['rest']}"


def connect(url: str) -> Connection:
    """Open a connection in autocommit mode."""
    url = _escaped(url)
    try:
        connection = Connection.connect(
            url,
            autocommit=True,
            prepare_threshold=None,  # A prepared statement would stay on a pooler's session.
            client_encoding="UTF8",
            fallback_application_name="sqlnorm",
        )
    except psycopg.ProgrammingError:  # Its message quotes the address.
        raise UsageError(
            "the Postgres address is not valid. Write it as postgresql://USER@HOST:PORT/DATABASE."
        ) from None
    except psycopg.Error as error:
        cause = str(error).strip().removeprefix("connection failed: ")
        database = error.pgconn.db.decode(errors="replace") if error.pgconn else ""
        if f'database "{database}" does not exist' in cause:  # libpq gives no error code here.
            cause += f". If the name is right, run `createdb {shlex.quote(database)}` first."
        raise DatabaseError(f"cannot connect to Postgres: {cause}") from None
    connection.set_up()
    return connection


def address_of(connection: Connection) -> str:
    """The connection's address for messages, without its password."""
    info = connection.info
    place = "" if info.host.startswith("/") else f"{info.user}@{info.host}:{info.port}"
    return printable(f"postgresql://{place}/{info.dbname}")
