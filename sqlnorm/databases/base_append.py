"""`Appender`: appends the tables of one load, whatever the order of their foreign keys."""

from contextlib import ExitStack
from dataclasses import replace
from types import TracebackType
from typing import Self

from sqlnorm.changes.records import Record
from sqlnorm.databases.base import NO_RECORD_KEPT, Target
from sqlnorm.normalize.table import NormalizedTable


class Appender:
    """Use it as a context manager, at whose end all rows are committed.

    Each table has a transaction of its own until one comes that a foreign key leads from or to.
    That table and all after it share one, so that rows may come before those that they refer to.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._transaction = ExitStack()
        self._keeps_records = False
        self._uncommitted: list[Record] = []

    def add(self, table: NormalizedTable, record: Record) -> list[str]:
        """Append a table's rows, and return notes for the summary."""
        target = self._target
        if not self._uncommitted:
            if not (target.foreign_keys and target.foreign_keys.present([table.name])):
                return target.append(table, record)
            self._keeps_records = target.may_write_records()
            if self._keeps_records:
                target.records.create()
            self._transaction.enter_context(target.transaction())
        self._uncommitted.append(replace(record, row_count=table.rows))
        self._append_among_keys(table)
        return [] if self._keeps_records else [NO_RECORD_KEPT]

    def _append_among_keys(self, table: NormalizedTable) -> None:
        """Append rows whose parents may be yet to come."""
        self._target.append_rows(table)

    def _check_keys(self) -> None:
        """Finish what had to wait for later tables, and fail if a row has no parent."""

    def _commit(self) -> None:
        with ExitStack() as locks, self._transaction:
            self._check_keys()
            if self._keeps_records:
                locks.enter_context(self._target.lock_records())
                for record in self._uncommitted:
                    self._target.records.write_append(record)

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
