"""Applying change sets in SQLite."""

from collections.abc import Iterable, Sequence
from functools import partial

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.header import INSERT
from sqlnorm.databases.base.apply import STAGING, FileApplier
from sqlnorm.databases.sqlite.loosening import Loosener
from sqlnorm.databases.sqlite.structure import stored_columns
from sqlnorm.databases.sqlite.target import SqliteTarget
from sqlnorm.databases.sqlite.views import define_views
from sqlnorm.databases.sqlite.wide_decimals import (
    DIGITS_TYPE,
    add_digits,
    declared_types,
    digits_column,
)
from sqlnorm.dialects.sqlite import fit_name, last_id, quote_name
from sqlnorm.runtime.names import fold_ascii_case


class SqliteApplier(FileApplier):
    """Applies change sets to tables in SQLite. No foreign key acts on our connection."""

    _target: SqliteTarget

    def __init__(self, target: SqliteTarget) -> None:
        self._target = target
        self._looseners: dict[str, Loosener] = {}

    def has_triggers(self, changes: ChangeSet) -> bool:
        """Only a trigger's SQL says what fires it, so SQLite is asked what it would run."""
        table = self._target.quote_table(changes.table)
        for statement in (f"DELETE FROM {table}", f"INSERT INTO {table} DEFAULT VALUES"):
            steps = self._target.execute(f"EXPLAIN {statement}")
            if any(opcode == "Program" for _, opcode, *_ in steps):
                return True
        return False

    def _fill_staging(self, changes: ChangeSet) -> None:
        """STAGING gets all the table's columns, so that those for digits have the same names."""
        target = self._target
        types = declared_types(target.connection.driver, target.quote_table(changes.table))
        names = dict.fromkeys([*map(fold_ascii_case, changes.header.schema.names), *types])
        # The other columns have no types, so that no value is converted.
        columns = [
            f"{quote_name(name)} {DIGITS_TYPE if types.get(name) == DIGITS_TYPE else ''}"
            for name in names
        ]
        target.execute(f"CREATE TABLE {STAGING} ({', '.join(columns)})")
        for batch in changes.batches(target.progress):
            target.connection.insert(STAGING, batch)

    def _digits_columns(self, changes: ChangeSet, names: Iterable[str]) -> list[str]:
        """The columns for the digits of these. If the table or STAGING has one, both get it."""
        driver, table = self._target.connection.driver, self._target.quote_table(changes.table)
        types = [declared_types(driver, each) for each in (table, STAGING)]
        rounded = [name for name in names if any(digits_column(name, each) for each in types)]
        for name in rounded:
            add_digits(driver, STAGING, name)
        return [add_digits(driver, table, name) for name in rounded]

    def _staged_columns(self, changes: ChangeSet) -> list[str]:
        return [*changes.header.columns, *self._digits_columns(changes, changes.header.columns)]

    def _stored_columns(self, table: str) -> list[str]:
        return stored_columns(self._target.connection.driver, fit_name(table))

    def _replaced(self, changes: ChangeSet) -> str:
        digits = map(quote_name, self._digits_columns(changes, changes.header.key))
        return super()._replaced(changes) + "".join(f" AND t.{each} IS c.{each}" for each in digits)

    def _delete_replaced(self, changes: ChangeSet) -> None:
        target, header = self._target, changes.header
        digits = [
            f"ifnull({quote_name(each)}, '')" for each in self._digits_columns(changes, header.key)
        ]
        key, op = ", ".join([*map(quote_name, header.key), *digits]), quote_name(header.op_column)
        target.execute(
            f"DELETE FROM {target.quote_table(changes.table)} "
            f"WHERE ({key}) IN (SELECT {key} FROM {STAGING} WHERE {op} <> '{INSERT}')"
        )

    def replace_rows(self, changes: ChangeSet) -> None:
        table, description = changes.table, changes.header.description
        connection = self._target.connection
        if table not in self._looseners:
            self._looseners[table] = Loosener.from_record(self._target, connection, table)
        self._looseners[table].insert(description, partial(super().replace_rows, changes))
        if connection.last_id(fit_name(table)) is not None:
            connection.advance_counter(fit_name(table), last_id(description.table))

    def before_commit(self, table: str) -> None:
        self._looseners.pop(table).record()
        self._target.changed_tables.add(table)
        define_views(self._target, table)

    def after_commit(self, chain: Sequence[ChangeSet]) -> None:
        self._target.note_orphans()
