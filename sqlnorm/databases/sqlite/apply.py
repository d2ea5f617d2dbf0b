"""Applying change sets in SQLite."""

import sqlite3
from collections.abc import Sequence
from itertools import product

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.header import INSERT
from sqlnorm.databases.base.apply import STAGING, FileApplier
from sqlnorm.databases.sqlite.target import SqliteTarget
from sqlnorm.databases.sqlite.views import define_views
from sqlnorm.databases.sqlite.wide_decimals import (
    add_digits,
    declared_types,
    digits_column,
    has_digits,
)
from sqlnorm.dialects.sqlite import fit_name, last_id, name_list, quote_name
from sqlnorm.errors import DumpError
from sqlnorm.messages import named, printable

_LOAD_INSTEAD = "Nothing was changed. Load the new dump with `sqlnorm load --replace`."


class SqliteApplier(FileApplier):
    """Applies change sets to tables in SQLite. No foreign key acts on our connection."""

    _target: SqliteTarget

    def __init__(self, target: SqliteTarget) -> None:
        self._target = target

    def has_triggers(self, changes: ChangeSet) -> bool:
        """Only a trigger's SQL says what fires it, so SQLite is asked what it would run."""
        table = self._target.quote_table(changes.table)
        for statement in (f"DELETE FROM {table}", f"INSERT INTO {table} DEFAULT VALUES"):
            steps = self._target.execute(f"EXPLAIN {statement}")
            if any(opcode == "Program" for _, opcode, *_ in steps):
                return True
        return False

    def _fill_staging(self, changes: ChangeSet) -> None:
        self._require_room_for_zero_dates(changes)
        target = self._target
        # The columns have no types, so that no value is converted.
        target.execute(f"CREATE TABLE {STAGING} ({name_list(changes.header.schema.names)})")
        for batch in changes.batches(target.progress):
            target.connection.insert(STAGING, batch)

    def _require_room_for_zero_dates(self, changes: ChangeSet) -> None:
        sql = """SELECT name FROM pragma_table_info(?, 'main') WHERE "notnull" """
        for (name,) in self._target.execute(sql, [fit_name(changes.table)]):
            if name in changes.header.description.had_zero_dates:
                raise DumpError(
                    f"cannot apply {changes.name}: column {named(name)} of {named(changes.table)} "
                    "now has zero dates, which become NULL, and SQLite cannot drop its NOT NULL. "
                    f"{_LOAD_INSTEAD}"
                )

    def _staged_columns(self, changes: ChangeSet) -> list[str]:
        """If the table or STAGING has a column for exact digits, the other gets it too."""
        driver, names = self._target.connection.driver, list(changes.header.columns)
        tables = (self._target.quote_table(changes.table), STAGING)
        types = [declared_types(driver, table) for table in tables]
        rounded = [name for name in names if any(has_digits(name, each) for each in types)]
        for table, name in product(tables, rounded):
            add_digits(driver, table, name)
        return [*names, *map(digits_column, rounded)]

    def _stored_columns(self, table: str) -> list[str]:
        sql = "SELECT name FROM pragma_table_info(?, 'main')"
        return [name for (name,) in self._target.execute(sql, [fit_name(table)])]

    def _delete_replaced(self, changes: ChangeSet) -> None:
        target, header = self._target, changes.header
        key, op = name_list(header.key), quote_name(header.op_column)
        target.execute(
            f"DELETE FROM {target.quote_table(changes.table)} "
            f"WHERE ({key}) IN (SELECT {key} FROM {STAGING} WHERE {op} <> '{INSERT}')"
        )

    def replace_rows(self, changes: ChangeSet) -> None:
        try:
            super().replace_rows(changes)
        except sqlite3.IntegrityError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_CONSTRAINT_CHECK:
                raise
            raise DumpError(
                f"cannot apply {changes.name}: a new row breaks a check of {named(changes.table)} "
                f"({printable(str(error))}), and SQLite cannot change a check. {_LOAD_INSTEAD}"
            ) from None
        if self._target.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'"):
            self._target.execute(
                "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ? COLLATE NOCASE",
                [last_id(changes.header.description.table), fit_name(changes.table)],
            )

    def before_commit(self, table: str) -> None:
        self._target.changed_tables.add(table)
        define_views(self._target, table)

    def after_commit(self, chain: Sequence[ChangeSet]) -> None:
        self._target.note_orphans()
