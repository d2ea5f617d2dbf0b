"""Connections to a MySQL or MariaDB server. No message ever holds the password."""

import configparser
import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

import pymysql
from pymysql.optionfile import Parser

from sqlnorm.dialects.mysql import LIFT_LIMITS
from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.messages import printable
from sqlnorm.sources import mysql_tls
from sqlnorm.sources.mysql_tls import SslMode

Connection = pymysql.connections.Connection

# The password runs to the last @, so that it may hold any character unescaped.
_URL = re.compile(
    r"(?:mysql|mariadb)://(?:(?P<user>[^:@/]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[^\]]*\]|[^:/?@]*)(?::(?P<port>\d{1,5}))?"
    r"/(?P<database>[^/?@]*)(?:\?(?P<query>[^@]*))?",
    re.DOTALL,
)
_PARAMETERS = ("socket", "option-file", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key")
# A connection waits while a dump is read, and a result while its rows are sorted or written.
_SESSION_SETTINGS = "SET time_zone = '+00:00', wait_timeout = 2000000, net_write_timeout = 86400"
# It has no example of a password, which the filter in errors.py would take out.
_USAGE = (
    "a MySQL address has the form mysql://USER@HOST:PORT/DATABASE, where the user and the port "
    "are optional. To give a password, put a colon and the password after the user, or set "
    f"MYSQL_PWD. These parameters may follow a question mark: {', '.join(_PARAMETERS)}."
)
_CONNECT_SECONDS = 20
_LAST_PORT = 65535  # A higher number would wrap round to another port.


def _parameters_in(query: str) -> dict[str, str]:
    """The parameters that follow the question mark of an address."""
    parameters = dict(parse_qsl(query))
    if any(name not in _PARAMETERS for name in parameters):
        raise UsageError(_USAGE)
    if "option-file" in parameters and not Path(parameters["option-file"]).is_file():
        raise UsageError(f"there is no option file {parameters['option-file']}.")
    return parameters


@dataclass(frozen=True)
class MysqlAddress:
    """A database on a MySQL server, and how to connect to it. `name` has no password."""

    name: str
    database: str
    arguments: dict[str, Any] = field(repr=False)  # For PyMySQL.
    tls_options: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, url: str, *, needs_database: bool = True) -> "MysqlAddress":
        """Parse a mysql:// address. Raises UsageError if it is malformed."""
        found = _URL.fullmatch(url)
        if not found or int(found["port"] or 0) > _LAST_PORT:
            whole_server = "" if needs_database else " To read a whole server, leave out DATABASE."
            raise UsageError(_USAGE + whole_server)
        if needs_database and not found["database"]:
            raise UsageError("the MySQL address names no database. Add its name after the slash.")
        user, database = unquote(found["user"] or ""), unquote(found["database"])
        password = unquote(found["password"] or "") or os.environ.get("MYSQL_PWD", "")
        parameters = _parameters_in(found["query"] or "")
        tls_options = {
            name: value for name, value in parameters.items() if name in mysql_tls.OPTIONS
        }
        arguments = {
            "unix_socket": parameters.get("socket"),
            "read_default_file": parameters.get("option-file", "~/.my.cnf"),
            "user": user or None,
            "password": password.encode(errors="surrogateescape"),
            "host": found["host"].strip("[]") or None,
            "port": int(found["port"] or 0),
            "database": database or None,
        }
        server = found["host"]
        if found["port"]:
            server = f"{server}:{found['port']}"
        if user:
            server = f"{user}@{server}"
        return cls(printable(f"mysql://{server}/{database}"), database, arguments, tls_options)

    def connect(self, **more: Any) -> "Connection[Any]":
        """Open a connection in UTC and utf8mb4. `more` goes to PyMySQL."""
        try:
            connection = self._unopened_connection(more)
            connection.connect()
            with connection.cursor() as cursor:
                for statement in (_SESSION_SETTINGS, *LIFT_LIMITS):
                    cursor.execute(statement)
        except configparser.Error:  # Its message quotes the line, which may be the password's.
            raise UsageError(f"cannot parse {self.arguments['read_default_file']}.") from None
        except (pymysql.Error, OSError, RuntimeError) as error:
            refusal = getattr(error, "original_exception", None)
            if isinstance(refusal, ssl.SSLCertVerificationError):
                raise DatabaseError(
                    f"cannot connect to {self.name}: its certificate is not accepted "
                    f"({refusal.verify_message.rstrip('.')}). Give its authority's certificate "
                    "with ssl-ca=FILE. If the server's certificate names no host, as MySQL's "
                    "generated one does not, also add ssl-mode=VERIFY_CA."
                ) from error
            raise self.failure(error, "cannot connect to") from error
        return connection

    def _unopened_connection(self, more: dict[str, Any]) -> "Connection[Any]":
        options = self._tls_options_in_file() | self.tls_options
        mode = mysql_tls.ssl_mode(options)
        context = None if mode is SslMode.DISABLED else mysql_tls.ssl_context(mode, options)
        connection: Connection[Any] = pymysql.connect(
            **self.arguments,
            **more,
            ssl=context,
            ssl_disabled=mode in (SslMode.DISABLED, SslMode.PREFERRED),
            charset="utf8mb4",
            autocommit=True,
            connect_timeout=_CONNECT_SECONDS,
            max_allowed_packet=1 << 30,
            defer_connect=True,
        )
        if mode is SslMode.PREFERRED:  # Given as an argument, a context would make TLS required.
            connection.ssl, connection.ctx = True, context  # type: ignore[attr-defined]
        if not self._may_use_socket(connection.host):
            connection.unix_socket = None
        return connection

    def _tls_options_in_file(self) -> dict[str, str]:
        """PyMySQL reads the option file too, but does not know ssl-mode."""
        parser = Parser()
        # Path.expanduser would fail for a user who has no home folder.
        parser.read(os.path.expanduser(self.arguments["read_default_file"]))  # noqa: PTH111
        given = dict(parser.items("client")) if parser.has_section("client") else {}
        return {name: parser.get("client", name) for name in mysql_tls.OPTIONS if given.get(name)}

    def _may_use_socket(self, host: str) -> bool:
        """PyMySQL would use an option file's socket whatever server the address names."""
        if self.arguments["unix_socket"]:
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
