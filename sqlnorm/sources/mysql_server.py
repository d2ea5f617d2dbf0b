"""Connections to a MySQL or MariaDB server. No message ever holds the password."""

import configparser
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

import pymysql

from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.messages import printable

Connection = pymysql.connections.Connection

# The password runs to the last @, so that it may hold any character unescaped.
_URL = re.compile(
    r"(?:mysql|mariadb)://(?:(?P<user>[^:@/]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[^\]]*\]|[^:/?@]*)(?::(?P<port>\d{1,5}))?"
    r"/(?P<database>[^/?@]+)(?:\?(?P<query>[^@]*))?",
    re.DOTALL,
)
_PARAMETERS = {
    "socket": "unix_socket",
    "option-file": "read_default_file",
    "ssl-ca": "ssl_ca",
    "ssl-cert": "ssl_cert",
    "ssl-key": "ssl_key",
}
# A server's own sql_select_limit would cut every result short, and say nothing.
_SESSION_SETTINGS = (
    "SET time_zone = '+00:00', wait_timeout = 2000000, sql_select_limit = 18446744073709551615"
)
# It has no example of a password, which the filter in errors.py would take out.
_USAGE = (
    "a MySQL address has the form mysql://USER@HOST:PORT/DATABASE, where the user and the port "
    "are optional. To give a password, put a colon and the password after the user, or set "
    f"MYSQL_PWD. These parameters may follow a question mark: {', '.join(_PARAMETERS)}."
)
_CONNECT_SECONDS = 20
_LAST_PORT = 65535  # A higher number would wrap round to another port.


def _arguments_in_query(query: str) -> dict[str, Any]:
    """PyMySQL's arguments for the parameters of an address."""
    parameters = dict(parse_qsl(query))
    if any(name not in _PARAMETERS for name in parameters):
        raise UsageError(_USAGE)
    if "option-file" in parameters and not Path(parameters["option-file"]).is_file():
        raise UsageError(f"there is no option file {parameters['option-file']}.")
    arguments: dict[str, Any] = {_PARAMETERS[name]: value for name, value in parameters.items()}
    arguments.setdefault("read_default_file", "~/.my.cnf")
    if "ssl_ca" in arguments:
        arguments |= {"ssl_verify_cert": True, "ssl_verify_identity": True}
    return arguments


@dataclass(frozen=True)
class MysqlAddress:
    """A database on a MySQL server, and how to connect to it. `name` has no password."""

    name: str
    database: str
    arguments: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "MysqlAddress":
        """Parse a mysql:// address. Raises UsageError if it is malformed."""
        found = _URL.fullmatch(url)
        if not found or int(found["port"] or 0) > _LAST_PORT:
            raise UsageError(_USAGE)
        user, database = unquote(found["user"] or ""), unquote(found["database"])
        password = unquote(found["password"] or "") or os.environ.get("MYSQL_PWD", "")
        arguments = _arguments_in_query(found["query"] or "") | {
            "user": user or None,
            "password": password.encode(errors="surrogateescape"),
            "host": found["host"].strip("[]") or None,
            "port": int(found["port"] or 0),
            "database": database,
        }
        server = found["host"]
        if found["port"]:
            server = f"{server}:{found['port']}"
        if user:
            server = f"{user}@{server}"
        return cls(printable(f"mysql://{server}/{database}"), database, arguments)

    def connect(self, **more: Any) -> "Connection[Any]":
        """Open a connection in UTC and utf8mb4. `more` goes to PyMySQL."""
        try:
            connection: Connection[Any] = pymysql.connect(
                **self.arguments,
                **more,
                charset="utf8mb4",
                autocommit=True,
                connect_timeout=_CONNECT_SECONDS,
                max_allowed_packet=1 << 30,
                defer_connect=True,
            )
            if not self._may_use_socket(connection.host):
                connection.unix_socket = None
            connection.connect()
        except configparser.Error:  # Its message quotes the line, which may be the password's.
            raise UsageError(f"cannot parse {self.arguments['read_default_file']}.") from None
        except (pymysql.Error, OSError, RuntimeError) as error:
            raise self.failure(error, "cannot connect to") from error
        with connection.cursor() as cursor:
            cursor.execute(_SESSION_SETTINGS)
        return connection

    def _may_use_socket(self, host: str) -> bool:
        """PyMySQL would use an option file's socket whatever server the address names."""
        if "unix_socket" in self.arguments:
            return True
        return host == "localhost" and not self.arguments["port"]

    @staticmethod
    def cause(error: Exception) -> str:
        """The server's or the driver's message for an error, without its number."""
        if error.args and str(error.args[-1]):
            return str(error.args[-1])
        return "the connection is closed"

    def failure(self, error: Exception, doing: str) -> DatabaseError:
        """The error for the user. `doing` is a phrase such as "cannot read"."""
        return DatabaseError(f"{doing} {self.name}: {self.cause(error)}")
