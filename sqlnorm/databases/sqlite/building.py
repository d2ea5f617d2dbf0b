"""Builds a table in SQLite, with the indexes that the user gave the table that it replaces.

The old table is dropped and the new one is made in one transaction, under the same name. So views
and foreign keys that name the table stay as they are.
"""

import sqlite3
from functools import partial

import pyarrow as pa

from sqlnorm.changes.records import Record
from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.sqlite.connection import SqliteConnection
from sqlnorm.databases.sqlite.loosening import Loosener
from sqlnorm.databases.sqlite.structure import objects_of, structure_made_by
from sqlnorm.databases.sqlite.views import define_views
from sqlnorm.databases.sqlite.wide_decimals import wide_columns
from sqlnorm.databases.structure import ElementKind
from sqlnorm.dialects.sqlite import SqliteIndex, SqliteTable, last_id, quote_name
from sqlnorm.dialects.sqlite_values import has_negative_zero, is_wide_decimal
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import counted, named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.runtime.names import fold_ascii_case


class SqliteBuilder:
    """Creates and fills one table. Making the builder refuses a table that cannot be loaded."""

    def __init__(
        self, target: Target, connection: SqliteConnection, table: NormalizedTable
    ) -> None:
        self._target, self._connection, self._table = target, connection, table
        self._quoted = target.quote_table(table.name)
        self._untyped = _columns_with_negative_zero(table)
        self._sql = SqliteTable(
            table.description, table.row_facts, table.database, target.ddl, self._untyped
        )
        others = target.execute(
            "SELECT name FROM sqlite_master WHERE tbl_name <> ? COLLATE NOCASE", [self._sql.name]
        )
        taken = {fold_ascii_case(name) for (name,) in others}
        self._indexes = self._sql.indexes(taken)
        self._require_free_name()
        self._additions = self._find_additions()

    def _require_free_name(self) -> None:
        name = self._sql.name
        for kind, has_pages in self._target.execute(
            "SELECT type, rootpage FROM sqlite_master "
            "WHERE name = ? COLLATE NOCASE AND type <> 'trigger'",
            [name],
        ):
            if kind != "table" or not has_pages:
                kind = "virtual table" if kind == "table" else kind
                raise DatabaseError(
                    f"cannot load {named(name)}: the {kind} of that name in {self._target.name} "
                    "is in the way. Drop it first."
                )
        for trigger in objects_of(self._connection.driver, "trigger", name):
            raise DatabaseError(
                f"cannot replace {named(name)}, which would lose the trigger {named(trigger)}. "
                "Drop it first."
            )

    def _find_additions(self) -> Additions:
        """The user's indexes. To add anything else, they must have made the table anew."""
        statements = [self._sql.create, *(index.create for index in self._indexes)]
        new = structure_made_by(statements, self._sql.name)
        additions = find_additions(self._target, self._table, new)
        for element in additions.to_build:
            if element.kind is not ElementKind.INDEX:
                raise DatabaseError(
                    f"cannot replace {named(self._table.name)}, whose definition was changed after "
                    f"it was loaded: that would lose {element.label}. Drop the table first.",
                    {"data_only": "To keep its definition, empty it and load with --data-only."},
                )
        return additions

    def load(self, record: Record, may_replace: bool) -> list[str]:
        """Build the table in the caller's transaction, and return notes for the summary."""
        target, table = self._target, self._table
        working_views = []
        if target.columns_of(table.name) is not None:
            if not may_replace:
                raise target.exists_error(table.name)
            working_views = [view for view in self._views() if not self._fault_of(view)]
            target.execute(f"DROP TABLE {self._quoted}")
        target.execute(self._sql.create)
        if self._sql.has_counter:
            self._connection.advance_counter(self._sql.name, last_id(table.description.table))
        loosener = Loosener(target, self._connection, table.name, target.structure_of(table.name))
        with self._connection.ignoring_checks():  # Testing them afterwards is faster.
            fingerprint = loosener.insert(table.description, self._fill)
        loosener.loosen_checks(table.description)
        dropped = [each for each in self._sql.checks if each.condition in loosener.dropped_checks]
        table.leave_out(check.left_out("some rows break it") for check in dropped)
        self._build_indexes(loosener)

        structure = target.structure_of(table.name)
        target.records.create()
        target.records.write(
            self._additions.recorded(record.with_fingerprint(fingerprint), structure)
        )
        define_views(target, table.name)
        for view in working_views:
            if fault := self._fault_of(view):
                raise DatabaseError(
                    f"cannot replace {named(table.name)}, which would break the view "
                    f"{named(view)}: {fault}. The old table is unchanged. Drop the view first."
                )
        return self._notes() + loosener.notes + self._additions.notes

    def _fill(self) -> Fingerprint:
        insert = partial(self._connection.insert, self._quoted)
        return self._target.send_rows(self._table, lambda batch: batch.portable, insert)

    def _views(self) -> list[str]:
        rows = self._target.execute("SELECT name FROM sqlite_master WHERE type = 'view'")
        return [name for (name,) in rows]

    def _fault_of(self, view: str) -> str | None:
        """Why a view cannot be queried, if it cannot."""
        try:
            self._target.execute(f"SELECT * FROM {self._target.quote_table(view)} LIMIT 0")
        except sqlite3.Error as error:
            return printable(str(error))
        return None

    def _build_indexes(self, loosener: Loosener) -> None:
        target, additions = self._target, self._additions
        displaced = {element.name for element in additions.displaced}
        ours = [index for index in self._indexes if index.name not in displaced]
        count = len(ours) + len(additions.to_build)
        if not count:
            return
        label = f"indexing {printable(self._table.name)}"
        with target.progress.stage(label, count, "steps") as advance:
            for index in ours:
                try:
                    self._create_index(index, loosener)
                except sqlite3.IntegrityError:
                    if not index.left_out:
                        raise
                    reason = "some rows are equal by MySQL's way of comparing them"
                    self._table.leave_out([index.left_out(reason)])
                advance(1)
            for element in additions.to_build:
                with additions.building(target, [element]):
                    target.execute(element.definition)
                advance(1)

    def _create_index(self, index: SqliteIndex, loosener: Loosener) -> None:
        try:
            self._target.execute(index.create)
        except sqlite3.IntegrityError:
            rounded = wide_columns(self._table.description, index.columns)
            if not rounded:
                raise
            with self._connection.savepoint():
                loosener.create_exact_index(index.name, index.create, rounded)

    def _notes(self) -> list[str]:
        """Notes on whatever is not stored in the usual way."""
        table, notes = self._table, []
        if self._sql.name != table.name:
            notes.append(f"in SQLite, table {named(table.name)} is called {named(self._sql.name)}")
        for name in self._untyped:
            notes.append(f"{named(name)} has no type in SQLite, since REAL would turn -0 into 0")
        for field in table.schema:
            if not (unusual := _unusual_values(field.type)):
                continue
            classes, explanation = unusual
            ((count,),) = self._target.execute(
                f"SELECT count(*) FROM {self._quoted} "
                f"WHERE typeof({quote_name(field.name)}) IN ({classes})"
            )
            if count:
                notes.append(f"{named(field.name)} has {counted(count, 'value')} {explanation}")
        return notes


def _unusual_values(arrow_type: pa.DataType) -> tuple[str, str] | None:
    """The storage classes, as SQL, that a type has only for rare values, and words for those."""
    if pa.types.is_duration(arrow_type):
        return (
            "'integer', 'real', 'blob'",
            "that would sort wrongly as text: a negative time is stored as seconds, "
            "and one of 100 hours or more as a BLOB",
        )
    if arrow_type == pa.uint64() or (is_wide_decimal(arrow_type) and not arrow_type.scale):
        return "'blob'", "above SQLite's largest integer: each is stored as a BLOB of its digits"
    return None


def _columns_with_negative_zero(table: NormalizedTable) -> list[str]:
    floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    if not floats:
        return []

    def in_batch(batch: TableBatch) -> set[str]:
        return {name for name in floats if has_negative_zero(batch.portable[name])}

    found = set().union(*table.map(in_batch))
    return [name for name in floats if name in found]
