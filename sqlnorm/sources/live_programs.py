"""The views, triggers, routines and the like of a running server, which are left out."""

from collections.abc import Iterator
from dataclasses import replace

import pymysql
from pymysql.cursors import SSCursor

from sqlnorm.dialects.mysql import quote_name
from sqlnorm.left_out import LeftOut
from sqlnorm.model.portable_text import portable_text
from sqlnorm.sources.base import left_out_program

# For each catalog: the column with the database, and those with the kind, the name and the table.
_CATALOGS = {
    "tables": ("table_schema", "table_type, table_name, NULL"),
    "routines": ("routine_schema", "routine_type, routine_name, NULL"),
    "triggers": ("trigger_schema", "'trigger', trigger_name, event_object_table"),
    "events": ("event_schema", "'event', event_name, NULL"),
    "libraries": ("library_schema", "'library', library_name, NULL"),
}
_KINDS = ("sequence", "library", "package", "package body", "function", "procedure", "view",
          "trigger", "event")  # fmt: skip
# A privilege is missing; the server has no such catalog, or cannot read it; or the thing is broken
# or has just been dropped.
_NOT_SHOWN = (1044, 1142, 1143, 1227, 1370, 1109, 1146, 1290, 1545, 1548, 1558, 1577, 1728, 1805,
              1305, 1356, 1360, 1449, 1539)  # fmt: skip


def programs_in(cursor: SSCursor, databases: str) -> Iterator[LeftOut]:
    """The programs that the user may see, without their SQL.

    `databases` is what follows a database's name in a condition, such as "= database()".
    """
    found = []
    for catalog, (database, columns) in _CATALOGS.items():
        found += _rows_if_shown(
            cursor,
            f"SELECT {database}, {columns} FROM information_schema.{catalog} "
            f"WHERE {database} {databases}",
        )
    programs = sorted([portable_text(cell or b"") for cell in row] for row in found)
    for wanted in _KINDS:
        for database, kind, name, table in programs:
            if kind.lower() == wanted:
                yield left_out_program(wanted, name, table or None, database)


def with_sql(cursor: SSCursor, program: LeftOut) -> LeftOut:
    """A program with the statement that creates it, if the server shows that to this user."""
    name = f"{quote_name(program.database or '')}.{quote_name(program.name or '')}"
    for row in _rows_if_shown(cursor, f"SHOW CREATE {program.kind} {name}"):
        for cell in row[1:]:  # Its place depends on the kind.
            if cell and cell[:6].upper() == b"CREATE":
                return replace(program, sql=portable_text(cell) + _position(cursor, program, name))
    return replace(program, reason=f"{program.reason}, and the server does not show its SQL")


def _position(cursor: SSCursor, program: LeftOut, quoted_name: str) -> str:
    """For a sequence, a second statement that moves it past the values that it has given out."""
    if program.kind != "sequence":
        return ""
    rows = _rows_if_shown(cursor, f"SELECT next_not_cached_value FROM {quoted_name}")
    if not rows:
        return ""
    return f";\nDO SETVAL({quote_name(program.name or '')}, {int(rows[0][0] or 0)}, 0)"


def _rows_if_shown(cursor: SSCursor, query: str) -> list[tuple[bytes | None, ...]]:
    try:
        cursor.execute(query)
        return list(cursor.fetchall())
    except pymysql.Error as error:
        if not error.args or error.args[0] not in _NOT_SHOWN:
            raise
        return []
