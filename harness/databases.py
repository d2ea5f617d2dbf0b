"""One database on a throwaway server, reached by its driver or by the real client programs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import psycopg
import pymysql

from harness import programs
from harness.compression import plain_bytes

HOST = "127.0.0.1"
USER = "tester"

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class MariaDBDatabase:
    """A database on a MariaDB server."""

    CLIENT: ClassVar[str] = "mariadb"
    DUMPER: ClassVar[str] = "mariadb-dump"

    name: str
    port: int
    password: str

    @property
    def url(self) -> str:
        return f"mysql://{USER}:{self.password}@{HOST}:{self.port}/{self.name}"

    def connect(self, **options: Any) -> pymysql.Connection:
        """An autocommitting connection in UTC. `options` go to PyMySQL."""
        defaults: dict[str, Any] = {
            "host": HOST,
            "port": self.port,
            "user": USER,
            "password": self.password,
            "database": self.name,
            "autocommit": True,
            "init_command": "SET time_zone = '+00:00'",
            "max_allowed_packet": 2**30,
            "ssl_disabled": True,  # Loading the system's certificates costs more than most queries.
        }
        return pymysql.connect(**defaults | options)

    def query(self, sql: str, args: Any = None) -> Rows:
        """Run one statement on a connection of its own, and return its rows, if any."""
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(sql, args)
            return list(cursor.fetchall())

    def restore(self, script: bytes | Path) -> None:
        """Feed a script, compressed or not, to the `mariadb` client, as a user would."""
        # Dumps from 2009 say TYPE for ENGINE, which today's servers refuse.
        self._run(self.CLIENT, stdin=plain_bytes(script).replace(b"\n) TYPE=", b"\n) ENGINE="))

    def dump(self, *options: str) -> bytes:
        """What `mariadb-dump` writes. `options` may end with the names of tables."""
        return self._run(self.DUMPER, *options)

    def _run(self, client: str, *options: str, stdin: bytes = b"") -> bytes:
        return programs.run(
            client,
            "--no-defaults",
            f"--host={HOST}",
            f"--port={self.port}",
            f"--user={USER}",
            f"--password={self.password}",
            "--default-character-set=utf8mb4",  # Otherwise the locale decides.
            "--max-allowed-packet=1G",
            self.name,
            *options,
            stdin=stdin,
        )


class OracleMysqlDatabase(MariaDBDatabase):
    """A database on Oracle's MySQL."""

    CLIENT = "mysql"
    DUMPER = "mysqldump"
    # The tests' own SQL expects MariaDB's default, which allows zero dates. sqlnorm gets MySQL's.
    SQL_MODE = "STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION"

    def connect(self, **options: Any) -> pymysql.Connection:
        return super().connect(**{"sql_mode": self.SQL_MODE} | options)

    def restore(self, script: bytes | Path) -> None:
        super().restore(f"SET sql_mode = '{self.SQL_MODE}'; ".encode() + plain_bytes(script))

    def dump(self, *options: str) -> bytes:
        # With its GTIDs, a dump cannot be restored into the server that it came from.
        return super().dump("--set-gtid-purged=OFF", *options)


@dataclass(frozen=True)
class PostgresDatabase:
    """A database on a Postgres server."""

    name: str
    port: int
    password: str

    @property
    def url(self) -> str:
        return f"postgresql://{USER}:{self.password}@{HOST}:{self.port}/{self.name}"

    def connect(self, **options: Any) -> psycopg.Connection[Any]:
        """An autocommitting connection in UTC. `options` go to psycopg."""
        defaults: dict[str, Any] = {
            "autocommit": True,
            "client_encoding": "UTF8",
            "options": "-c TimeZone=UTC",
        }
        return psycopg.connect(self.url, **defaults | options)

    def query(self, sql: str, args: Any = None) -> Rows:
        """Run SQL on a connection of its own, and return its rows, if any."""
        with self.connect() as connection:
            cursor = connection.execute(sql, args)
            return cursor.fetchall() if cursor.description else []

    def psql(self, script: bytes | Path) -> str:
        """Feed a script, compressed or not, to `psql`, and return what it prints.

        ON_ERROR_STOP is not set: a script that should stop at an error has to say so itself.
        """
        printed = programs.run("psql", "--no-psqlrc", self.url, stdin=plain_bytes(script))
        return printed.decode(errors="replace")
