"""`Appender`: appends the tables of one load, whatever the order of their foreign keys."""

from contextlib import ExitStack
from dataclasses import replace
from types import TracebackType
from typing import Self

from sqlnorm.changes.records import Record
from sqlnorm.databases.base.target import NO_RECORD_KEPT, Target
from sqlnorm.normalize.table import NormalizedTable


class Appender:
    """Use it as a context manager, at whose end all rows are committed.

    Each table has its own transaction, up to the first table that is part of a foreign key. That
    table and all later ones share a transaction, so that rows may come before their parents.
    """

    def __init__(self, target: Target) -> None:
        self._target = target  # The target of the latest table.
        self._transaction = ExitStack()
        self._expected: list[Target] = []
        self._uncommitted: list[tuple[Target, Record | None]] = []

    def expect(self, target: Target) -> None:
        """Note that tables will be appended in this target's schema."""
        if target not in self._expected:
            self._expected.append(target)

    def add(self, target: Target, table: NormalizedTable, record: Record) -> list[str]:
        """Append a table's rows in a schema, and return notes for the summary."""
        self._target = target
        if not self._uncommitted:
            if not (target.foreign_keys and target.foreign_keys.present([table.name])):
                return target.append(table, record)
            for each in self._expected:  # In MySQL, CREATE TABLE would end the transaction.
                if each.may_write_records():
                    each.records.create()
            self._transaction.enter_context(target.transaction())
        keeps_record = target.records.exists() and target.may_write_records()
        kept = replace(record, row_count=table.rows) if keeps_record else None
        self._uncommitted.append((target, kept))
        self._append_among_keys(table)
        return [] if keeps_record else [NO_RECORD_KEPT]

    def _append_among_keys(self, table: NormalizedTable) -> None:
        """Append rows whose parents may be yet to come."""
        self._target.append_rows(table)

    def _check_keys(self) -> None:
        """Finish what had to wait for later tables, and fail if a row has no parent."""

    def _commit(self) -> None:
        with ExitStack() as locks, self._transaction:
            self._check_keys()
            for target, record in self._uncommitted:
                if record:
                    locks.enter_context(target.lock_records())
                    target.records.write_append(record)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error:
            self._transaction.__exit__(kind, error, traceback)
        elif self._uncommitted:
            self._commit()
