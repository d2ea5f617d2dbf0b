"""Finds MariaDB's sequences. An AUTO_INCREMENT counter follows appended rows by itself."""

import re
from collections.abc import Iterator

import pymysql

from sqlnorm.databases.base.target import Target
from sqlnorm.databases.sequences import ColumnSequence
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named
from sqlnorm.normalize.table import NormalizedTable

_NUMERIC = re.compile(r"\w*int\b|decimal")
_NEXTVAL = re.compile(r"nextval\((`(?:[^`]|``)*`\.`(?:[^`]|``)*`)\)")


def sequences_of(target: Target, table: NormalizedTable) -> Iterator[ColumnSequence]:
    """The sequences in the defaults of the numeric columns that are appended to."""
    columns = target.execute(f"SHOW COLUMNS FROM {quote_name(table.name)}")
    for column, column_type, _nullable, _key, default, _extra in columns:
        if not (table.definition.find(column) and _NUMERIC.match(column_type)):
            continue
        if isinstance(default, str) and (found := _NEXTVAL.fullmatch(default)):
            sequence = found[1]
            ((start, increment, lowest, highest),) = target.execute(
                f"SELECT start_value, increment, minimum_value, maximum_value FROM {sequence}"
            )
            # An increment of 0 means the server's auto_increment_increment.
            yield ColumnSequence(
                quote_name(column), sequence, start, increment or 1, lowest, highest
            )


def require_movable_sequences(target: Target, table: NormalizedTable) -> None:
    """Refuse an append if this user lacks the privileges to advance the table's sequences."""
    try:
        for sequence in sequences_of(target, table):
            target.execute(f"SELECT setval({sequence.name}, 0) FROM dual WHERE false")
            target.execute(f"SELECT {sequence.column} FROM {quote_name(table.name)} LIMIT 0")
    except pymysql.OperationalError as error:
        raise DatabaseError(
            f"a sequence of {named(table.name)} must be moved past the appended rows, which "
            f"needs SELECT and INSERT on it and SELECT on the table: {target.explain(error)}."
        ) from None
