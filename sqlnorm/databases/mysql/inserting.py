"""Sends a table's rows to MySQL as INSERT statements, in an sql_mode that changes no value."""

import re
from collections.abc import Iterable
from contextlib import suppress

import pymysql

from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql import Inserts, mysql_rows, quote_name
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.table import Table
from sqlnorm.normalize.table import NormalizedTable, TableBatch

_DATA_TRUNCATED = 1265  # The code of the warning on a blank ENUM, and on a string that was cut.
_MOST_WARNINGS = 65535  # The highest max_error_count.
_LAX_BYTES = 2 * _MOST_WARNINGS  # No statement this short can raise more warnings.
_GENERATED = re.compile(r"\b(?:VIRTUAL|STORED|PERSISTENT)\b")  # In the Extra of SHOW COLUMNS.


def set_mode_for(session: MysqlSession, table: NormalizedTable) -> None:
    """Set the sql_mode in which the server takes this table's rows as they are."""
    mode = mysql.sql_mode(has_blank_enum=table.stats.has_blank_enum)
    session.execute(f"SET sql_mode = '{mode},NO_ENGINE_SUBSTITUTION'")
    if table.stats.has_blank_enum:
        with suppress(pymysql.OperationalError):  # MySQL 8 wants a privilege for it.
            session.execute(f"SET max_error_count = {_MOST_WARNINGS}")


def without_computed_columns(session: MysqlSession, table: NormalizedTable, into: str) -> Table:
    """The table without those of its generated columns that `into` computes too."""
    if not any(column.generation for column in table.definition.columns):
        return table.definition
    shown = session.execute(f"SHOW COLUMNS FROM {quote_name(into)}")
    computed = [table.definition.find(row[0]) for row in shown if _GENERATED.search(row[-1])]
    return table.definition.without([each.name for each in computed if each and each.generation])


def insert_rows(
    target: Target, session: MysqlSession, table: NormalizedTable, into: str
) -> Fingerprint:
    """Insert a table's rows into the table named `into`, and return their fingerprint."""
    set_mode_for(session, table)
    is_lax = table.stats.has_blank_enum
    statement_bytes = session.statement_bytes
    if is_lax:
        statement_bytes = min(statement_bytes, _LAX_BYTES)
    inserted = without_computed_columns(session, table, into)
    inserts = Inserts(inserted, into, statement_bytes)

    def encode(batch: TableBatch) -> bytes:
        return mysql_rows(batch.mysql.select(inserted.column_names))

    def send(statements: Iterable[bytes]) -> None:
        for statement in statements:
            session.send([statement])
            if is_lax:
                _require_only_enum_warnings(session, table)

    fingerprint = target.send_rows(table, encode, lambda rows: send(inserts.add(rows)))
    send(inserts.finish())
    return fingerprint


def _require_only_enum_warnings(session: MysqlSession, table: NormalizedTable) -> None:
    """Fail if a value was cut. In the mode that takes blank ENUMs, that is only a warning."""
    columns = table.definition.columns
    enums = [f"'{column.name.lower()}'" for column in columns if column.type.name == "enum"]
    for level, code, message in session.execute("SHOW WARNINGS"):
        # Only a warning's text says which column it is about.
        names_enum = any(name in message.lower() for name in enums)
        is_blank_enum = code == _DATA_TRUNCATED and names_enum
        if level != "Note" and not is_blank_enum:
            raise DatabaseError(f"a value does not fit {named(table.name)}: {message}.")
