"""Reads a SQLite table's structure."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from sqlnorm.databases.sqlite.wide_decimals import DIGITS_TYPE
from sqlnorm.databases.structure import Element, ElementKind

_OBJECTS = (
    "SELECT name, sql FROM sqlite_master "
    "WHERE type = ? AND tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL"
)
# The first five branches step over quoted text and comments.
_PUNCTUATION = re.compile(
    r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|--[^\n]*|/\*.*?\*/|[(),]""", re.DOTALL
)


def objects_of(connection: sqlite3.Connection, kind: str, table: str) -> dict[str, str]:
    """The SQL of each "table", "view", "index" or "trigger" that belongs to a table, by name."""
    return dict(connection.execute(_OBJECTS, [kind, table]))


def stored_columns(connection: sqlite3.Connection, table: str) -> list[str]:
    """The names of a table's columns, other than the generated ones."""
    rows = connection.execute("SELECT name FROM pragma_table_info(?, 'main')", [table])
    return [name for (name,) in rows]


def read_structure(connection: sqlite3.Connection, table: str) -> list[Element]:
    """A table's columns, each clause of its CREATE TABLE, and its indexes.

    Only the clauses show all that was declared, such as a CHECK or a collation. The columns
    of wide_decimals.py depend on the rows, so they are no part of the structure.
    """
    columns = connection.execute("SELECT name, type FROM pragma_table_xinfo(?, 'main')", [table])
    elements = [
        Element(ElementKind.COLUMN, name, declared, (name,))
        for name, declared in columns
        if declared != DIGITS_TYPE
    ]
    for sql in objects_of(connection, "table", table).values():
        elements += [
            Element(ElementKind.TABLE_SETTING, clause)
            for clause in map(str.strip, clauses_of(sql))
            if clause and not clause.endswith(DIGITS_TYPE)
        ]
    for name, sql in objects_of(connection, "index", table).items():
        parts = connection.execute("SELECT name FROM pragma_index_info(?) WHERE cid >= 0", [name])
        elements.append(Element(ElementKind.INDEX, name, sql, tuple(column for (column,) in parts)))
    return elements


def structure_made_by(statements: Iterable[str], table: str) -> list[Element]:
    """The structure that these statements give a table. They are tried in memory."""
    with closing(sqlite3.connect(":memory:")) as trial:
        for statement in statements:
            trial.execute(statement)
        return read_structure(trial, table)


def clauses_of(create_table: str) -> Iterator[str]:
    """Each column and constraint, and then the table's options, with the spaces around them."""
    depth = start = 0
    for found in _PUNCTUATION.finditer(create_table):
        if found[0] == "(":
            depth += 1
            if depth == 1:
                start = found.end()
        elif found[0] in (",", ")") and depth == 1:
            yield create_table[start : found.start()]
            start = found.end()
        if found[0] == ")":
            depth -= 1
    yield create_table[start:]
