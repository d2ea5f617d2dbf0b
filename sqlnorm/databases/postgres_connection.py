"""Connecting to Postgres. No message ever holds the password."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import psycopg

from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.text import printable

Connection = psycopg.Connection[tuple[Any, ...]]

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
    "idle_session_timeout": "0",  # The connection waits while the dump is read.
    "transaction_timeout": "0",
    "client_connection_check_interval": "1s",  # An index build stops if we are killed.
    "standard_conforming_strings": "on",
    "IntervalStyle": "postgres",
    "TimeZone": "UTC",
    "default_transaction_isolation": "read committed",
}


def _escaped(url: str) -> str:
    if not (found := _LOGIN.fullmatch(url)):
        return url
    user, password = (quote(found[part], safe="%") for part in ("user", "password"))
    return f"{found['scheme']}{user}:{password}@{found['rest']}"


def connect(url: str) -> Connection:
    url = _escaped(url)
    try:
        connection = psycopg.connect(
            url, autocommit=True, client_encoding="UTF8", fallback_application_name="sqlnorm"
        )
    except psycopg.ProgrammingError:  # Its message quotes the address.
        raise UsageError("--into is not an address that libpq can read.") from None
    except psycopg.Error as error:
        raise DatabaseError(f"cannot connect to Postgres: {str(error).strip()}") from None
    for name, value in _SETTINGS.items():
        # Older servers, and those on some systems, lack a few.
        with suppress(psycopg.errors.UndefinedObject, psycopg.errors.InvalidParameterValue):
            connection.execute("SELECT set_config(%s, %s, false)", [name, value])
    return connection


def name_of(connection: Connection) -> str:
    info = connection.info
    place = "" if info.host.startswith("/") else f"{info.user}@{info.host}:{info.port}"
    return printable(f"postgresql://{place}/{info.dbname}")
