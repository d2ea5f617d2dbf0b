"""Keeps all digits of the decimals that a double cannot hold.

The column itself has the nearest double, so that it compares, sorts and adds up as a number. The
digits are text in a second column, which a table gets with its first such value. They count only
while they still round to the double, since an application that updates one leaves the other stale.
"""

import sqlite3
from collections.abc import Iterable, Mapping

import pyarrow as pa

from sqlnorm.dialects.sqlite import quote_name
from sqlnorm.dialects.sqlite_values import Value, is_wide_decimal, lost_digits
from sqlnorm.model.description import Description
from sqlnorm.native.encode import as_text
from sqlnorm.runtime.names import fold_ascii_case

DIGITS_TYPE = "EXACT TEXT"  # It is TEXT to SQLite, and tells us that the column is a second one.
_SUFFIX = "__exact"
_FUNCTION = "sqlnorm_exact"


def wide_columns(description: Description, names: Iterable[str]) -> list[str]:
    """Those of these columns whose values may be rounded."""
    wide = {field.name for field in description.schema if is_wide_decimal(field.type)}
    return [name for name in names if name in wide]


def declared_types(connection: sqlite3.Connection, table: str) -> dict[str, str]:
    """Each column's type, by its folded name. `table` is a schema, a dot and a quoted name."""
    schema, _, name = table.partition(".")
    rows = connection.execute(f"PRAGMA {schema}.table_xinfo({name})")
    return {fold_ascii_case(column): declared for _, column, declared, *_ in rows}


def digits_column(name: str, types: Mapping[str, str]) -> str | None:
    """The name of a column's second one, if a table with these `declared_types` has that."""
    usual = fold_ascii_case(name + _SUFFIX)
    for column, declared in types.items():
        if declared == DIGITS_TYPE and column.rstrip("_") == usual:
            return name + column[len(name) :]
    return None


def add_digits(connection: sqlite3.Connection, table: str, name: str) -> str:
    """Give a column its second one, unless it has it. Return that one's name."""
    types = declared_types(connection, table)
    if digits := digits_column(name, types):
        return digits
    digits = name + _SUFFIX
    while fold_ascii_case(digits) in types:
        digits += "_"
    connection.execute(f"ALTER TABLE {table} ADD {quote_name(digits)} {DIGITS_TYPE}")
    return digits


def with_digits(
    connection: sqlite3.Connection, table: str, batch: pa.RecordBatch
) -> pa.RecordBatch:
    """A batch with the second columns that its values need. The table gets them too."""
    for place, field in enumerate(batch.schema):
        if not is_wide_decimal(field.type):
            continue
        declared = declared_types(connection, table).get(fold_ascii_case(field.name), "")
        if _stores_text(declared):  # The user's own column, which would cut a double to 15 digits.
            batch = batch.set_column(place, field.name, as_text(batch.column(place)))
            continue
        digits = lost_digits(batch.column(place))
        if digits.null_count < len(digits):
            batch = batch.append_column(add_digits(connection, table, field.name), digits)
    return batch


def _stores_text(declared: str) -> bool:
    """Whether SQLite's rules give this type TEXT affinity."""
    declared = declared.upper()
    return "INT" not in declared and any(word in declared for word in ("CHAR", "CLOB", "TEXT"))


def exact_value(name: str, types: Mapping[str, str]) -> str:
    """SQL for a column's value, which gives the digits instead of a rounded double."""
    if digits := digits_column(name, types):
        return f"{_FUNCTION}({quote_name(name)}, {quote_name(digits)})"
    return quote_name(name)


def define_function(connection: sqlite3.Connection) -> None:
    """Let a connection run the SQL of `exact_value`."""
    connection.create_function(_FUNCTION, 2, _exact)


def _exact(rounded: Value, digits: Value) -> Value:
    try:
        return digits if isinstance(digits, str) and float(digits) == rounded else rounded
    except ValueError:
        return rounded
