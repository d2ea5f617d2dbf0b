"""Throwaway MariaDB, MySQL and Postgres servers, for tests, benchmarks and the fixture builder.

    with MariaDBServer() as server:
        server.new_database().restore(Path("page.sql.gz"))

Each lives in a temporary folder, reads no option file, and listens only on a free loopback port
and a private socket.
"""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import psycopg
import pymysql

from harness import programs
from harness.databases import (
    HOST,
    USER,
    MariaDBDatabase,
    OracleMysqlDatabase,
    PostgresDatabase,
    Rows,
)

# Another process may take the free port before the server binds it.
LAUNCH_ATTEMPTS = 3
# Generous, because every pytest-xdist worker starts its servers at the same moment.
PATIENCE_SECONDS = 120


class Server(ABC):
    """A server process that lasts as long as the `with` block.

    By default it gives up durability for speed, and runs in an odd time zone to expose code that
    assumes UTC. With `stock=True` it keeps the settings it ships with, as a benchmark needs.
    """

    PROGRAMS: ClassVar[tuple[str, ...]]

    folder: Path
    port: int

    def __init__(self, *arguments: str, stock: bool = False) -> None:
        """`arguments` are added to the server's command."""
        self._arguments = arguments
        self.stock = stock
        self.password = secrets.token_hex(8)
        self._names = (f"test_{number}" for number in itertools.count(1))

    def __enter__(self) -> Self:
        if os.name != "posix":
            raise programs.MissingProgramError("the harness starts servers only on Linux and macOS")
        programs.require(*self.PROGRAMS)
        self._account = _unprivileged_account()
        with ExitStack() as cleanup:
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="db-")))
            if self._account:
                shutil.chown(self.folder, self._account["user"], self._account["group"])
            self._initialize()
            self._launch(cleanup)
            self._create_user()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @abstractmethod
    def as_superuser(self, sql: str) -> Rows:
        """Run one statement with every privilege, through the private socket."""

    @abstractmethod
    def _initialize(self) -> None:
        """Make the data folder."""

    @abstractmethod
    def _command(self) -> list[str]:
        """The command that runs the server in the foreground."""

    @abstractmethod
    def _create_user(self) -> None:
        """Make the account that logs in by TCP, with a password."""

    def _launch(self, cleanup: ExitStack) -> None:
        log = self.folder / "server.log"
        for _ in range(LAUNCH_ATTEMPTS):
            self.port = _free_port()
            with log.open("ab") as output:
                process = subprocess.Popen(
                    [*self._command(), *self._arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=self.folder,
                    env=programs.environment(),
                    **self._account,
                )
            cleanup.callback(self._stop, process)
            if self._comes_up(process):
                return
        raise programs.ProgramFailedError(
            f"{type(self).__name__} did not start:\n{log.read_text(errors='replace')}"
        )

    def _comes_up(self, process: subprocess.Popen[bytes]) -> bool:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            try:
                self.as_superuser("SELECT 1")
            except (pymysql.OperationalError, psycopg.OperationalError):
                time.sleep(0.05)
            else:
                return True
        self._stop(process)
        return False

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()  # The data is about to be deleted, so nothing needs flushing.
        process.wait(PATIENCE_SECONDS)


class MariaDBServer(Server):
    """A MariaDB server."""

    PROGRAMS: ClassVar[tuple[str, ...]] = (
        "mariadbd",
        "mariadb-install-db",
        "mariadb",
        "mariadb-dump",
    )
    DATABASE = MariaDBDatabase
    TEST_SETTINGS: ClassVar[tuple[str, ...]] = (
        "--innodb-flush-log-at-trx-commit=0",
        "--innodb-flush-method=nosync",
        "--innodb-doublewrite=0",
        "--innodb-log-file-size=32M",
        "--debug-no-sync",
        "--default-time-zone=+05:45",
    )

    def new_database(self, name: str | None = None, *, charset: str = "utf8mb4") -> MariaDBDatabase:
        """Create an empty database."""
        name = name or next(self._names)
        self.as_superuser(f"CREATE DATABASE `{name}` CHARACTER SET {charset}")
        return self.DATABASE(name, self.port, self.password)

    def grant(self, rights: str, user: str, password: str, host: str = HOST) -> None:
        """Give rights, such as "SELECT ON shop.*", to a user who is created if need be."""
        self.as_superuser(f"CREATE USER IF NOT EXISTS {user}@'{host}' IDENTIFIED BY '{password}'")
        self.as_superuser(f"GRANT {rights} TO {user}@'{host}'")

    def drop_database(self, database: MariaDBDatabase) -> None:
        """Drop a database, and end the connections that use it."""
        # A connection left inside a transaction would block the DROP for ever.
        connections = f"SELECT id FROM information_schema.processlist WHERE db = '{database.name}'"
        for (connection,) in self.as_superuser(connections):
            with suppress(pymysql.OperationalError):  # It may have just closed by itself.
                self.as_superuser(f"KILL {connection}")
        self.as_superuser(f"DROP DATABASE IF EXISTS `{database.name}`")

    def as_superuser(self, sql: str) -> Rows:
        connection = pymysql.connect(
            unix_socket=str(self.folder / "socket"), user="root", autocommit=True, ssl_disabled=True
        )
        with connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())

    @property
    def _program(self) -> Path:
        return Path(programs.find(self.PROGRAMS[0]))

    def _options(self) -> list[str]:
        return [
            "--no-defaults",
            f"--basedir={self._program.resolve().parent.parent}",
            f"--datadir={self.folder / 'data'}",
            # Servers that share a tmpdir delete each other's temporary tables as they start.
            f"--tmpdir={self.folder}",
            "--skip-name-resolve",
            *(() if self.stock else self.TEST_SETTINGS),
        ]

    def _initialize(self) -> None:
        programs.run(
            "mariadb-install-db",
            *self._options(),
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
            cwd=self.folder,
            **self._account,
        )

    def _command(self) -> list[str]:
        return [
            str(self._program),
            *self._options(),
            f"--socket={self.folder / 'socket'}",
            f"--bind-address={HOST}",
            f"--port={self.port}",
            "--character-set-server=utf8mb4",
            "--max-allowed-packet=1G",
        ]

    def _create_user(self) -> None:
        # Root has no password, so it may come in only through the private socket.
        self.as_superuser(f"DROP USER IF EXISTS root@'{HOST}', root@'::1'")
        # Every privilege, because dumps name the definers of their views and triggers.
        self.grant("ALL ON *.*", USER, self.password)


class OracleMysqlServer(MariaDBServer):
    """Oracle's MySQL, which is started like MariaDB but set up differently."""

    PROGRAMS = ("mysqld", "mysql", "mysqldump")
    DATABASE = OracleMysqlDatabase
    TEST_SETTINGS = (
        "--innodb-flush-log-at-trx-commit=0",
        "--innodb-flush-method=nosync",
        "--innodb-doublewrite=0",
        "--sync-binlog=0",
        "--default-time-zone=+05:45",
    )

    def _options(self) -> list[str]:
        # By default it would open a second port, and want a folder under /var/lib.
        return [*super()._options(), "--loose-mysqlx=OFF", "--secure-file-priv=NULL"]

    def _initialize(self) -> None:
        programs.run(
            "mysqld", *self._options(), "--initialize-insecure", cwd=self.folder, **self._account
        )


def mysql_server(*arguments: str) -> MariaDBServer:
    """The MySQL server that the tests are pointed at: MariaDB, or else Oracle's."""
    return (
        OracleMysqlServer(*arguments) if programs.is_oracle_mysql() else MariaDBServer(*arguments)
    )


class PostgresServer(Server):
    """A Postgres server."""

    PROGRAMS = ("postgres", "initdb", "psql")
    TEST_SETTINGS = (
        "--fsync=off",
        "--synchronous-commit=off",
        "--full-page-writes=off",
        "--autovacuum=off",
        "--timezone=Asia/Kathmandu",
    )

    def new_database(self, name: str | None = None, *, encoding: str = "UTF8") -> PostgresDatabase:
        """A database whose owner is no superuser, as on a hosted service."""
        name = name or next(self._names)
        self.as_superuser(
            f"CREATE DATABASE \"{name}\" OWNER {USER} TEMPLATE template0 ENCODING '{encoding}'"
        )
        return PostgresDatabase(name, self.port, self.password)

    def drop_database(self, database: PostgresDatabase) -> None:
        """Drop a database, and end the connections that use it."""
        self.as_superuser(f'DROP DATABASE IF EXISTS "{database.name}" WITH (FORCE)')

    def as_superuser(self, sql: str, database: str = "postgres") -> Rows:
        with psycopg.connect(
            host=str(self.folder), port=self.port, user="postgres", dbname=database, autocommit=True
        ) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def _initialize(self) -> None:
        programs.run(
            "initdb",
            f"--pgdata={self.folder / 'data'}",
            "--username=postgres",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",  # The one locale that every machine has and every encoding allows.
            "--no-sync",
            cwd=self.folder,
            **self._account,
        )

    def _command(self) -> list[str]:
        return [
            programs.find("postgres"),
            *("-D", str(self.folder / "data")),
            f"--unix-socket-directories={self.folder}",
            f"--listen-addresses={HOST}",
            f"--port={self.port}",
            *(() if self.stock else self.TEST_SETTINGS),
        ]

    def _create_user(self) -> None:
        self.as_superuser(f"CREATE ROLE {USER} LOGIN PASSWORD '{self.password}'")

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        # Immediate shutdown, which unlike a kill also ends the child processes.
        process.send_signal(signal.SIGQUIT)
        process.wait(PATIENCE_SECONDS)


class PgBouncerServer(Server):
    """A transaction pooler in front of a Postgres server. By default, clients share one session."""

    PROGRAMS = ("pgbouncer",)

    def __init__(self, behind: PostgresServer, *, sessions: int = 1) -> None:
        super().__init__()
        self._behind, self.password = behind, behind.password
        self._sessions = sessions

    def in_front_of(self, database: PostgresDatabase) -> PostgresDatabase:
        """The same database, reached through this pooler."""
        return PostgresDatabase(database.name, self.port, self.password)

    def as_superuser(self, sql: str) -> Rows:
        return PostgresDatabase("postgres", self.port, self.password).query(sql)

    def _initialize(self) -> None:
        (self.folder / "users").write_text(f'"{USER}" "{self.password}"\n')

    def _command(self) -> list[str]:
        settings = self.folder / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\n* = host={HOST} port={self._behind.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {self.folder / 'users'}\n"
            f"pool_mode = transaction\ndefault_pool_size = {self._sessions}\n"
            "ignore_startup_parameters = options\n"
        )
        return [programs.find("pgbouncer"), str(settings)]

    def _create_user(self) -> None:
        """It has the user of the server behind it."""


def _unprivileged_account() -> dict[str, Any]:
    """Options for `subprocess` that give up root, under which neither server will run."""
    if os.geteuid() != 0:
        return {}
    import pwd  # Windows has no such module, and must still be able to import this one.

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
