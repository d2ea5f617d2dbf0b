"""Compares two key-sorted tables in one merge."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes import deltas
from sqlnorm.changes.align import Pair, aligned, both_sides
from sqlnorm.changes.change_set import count_operations
from sqlnorm.changes.header import DELETE, INSERT, UPDATE, ChangeSetHeader
from sqlnorm.messages import printable
from sqlnorm.model.description import is_calendar
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.native.compare import differences
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.normalize.values import mysql_form_name
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.xml.tables import PAGE_COLUMN


class _ComparedRange(NamedTuple):
    """The result of comparing one range of keys."""

    changes: pa.RecordBatch
    column_changes: Counter[str]
    rows_read: int


class _Range(NamedTuple):
    """The old and the new rows in one range of keys."""

    old: pa.RecordBatch
    new: pa.RecordBatch
    row_before: pa.RecordBatch  # The new table's last row before the range, if it has one.


def _ranges(pairs: Iterator[Pair]) -> Iterator[_Range]:
    row_before = None
    for old, new in map(both_sides, pairs):
        yield _Range(old, new, new[:0] if row_before is None else row_before)
        if new.num_rows:
            row_before = new[-1:]


def _size_of(keys: _Range) -> int:
    return int(keys.old.nbytes + keys.new.nbytes)


class Comparison:
    """Finds the rows that were inserted, updated and deleted between two tables.

    With `for_mysql`, a zero date counts as different from NULL. Each batch of changes then ends
    with an extra column for each date column, which holds its zero dates in the MySQL form.
    """

    def __init__(
        self,
        old: NormalizedTable,
        new: NormalizedTable,
        header: ChangeSetHeader,
        *,
        for_mysql: bool,
    ) -> None:
        self._old, self._new, self._header = old, new, header
        self._date_columns: list[str] = []
        if for_mysql:
            self._date_columns = [field.name for field in new.schema if is_calendar(field.type)]
        self._zero_date_columns = [mysql_form_name(name) for name in self._date_columns]
        self._compared = [name for name in header.columns if name not in header.ignored_columns]
        self._base, self._result = Fingerprint(old.schema), Fingerprint(new.schema)
        self._operations: Counter[str] = Counter()
        self._deltas = 0
        self.column_changes: Counter[str] = Counter()  # In how many rows each column changed.

    def changes(self, workspace: Workspace) -> Iterator[pa.RecordBatch]:
        """The changes in key order, with the columns of the header's `file_schema`."""
        old = self._batches(self._old, self._base)
        new = self._batches(self._new, self._result)
        label = f"comparing {printable(self._new.name)}"
        with workspace.progress.stage(label, self._old.rows + self._new.rows, "rows") as advance:
            ranges = _ranges(aligned(old, new, self._header.key))
            for compared in workspace.workers.map(self._compare, ranges, _size_of):
                self.column_changes += compared.column_changes
                self._operations += count_operations(compared.changes)
                if self._header.text_column:
                    self._deltas += pc.count(compared.changes[self._header.delta_column]).as_py()
                advance(compared.rows_read)
                yield compared.changes

    @property
    def header(self) -> ChangeSetHeader:
        """The header with its fingerprints and counts, which are final once `changes` has ended."""
        return replace(
            self._header,
            base=str(self._base),
            result=str(self._result),
            rows=self._result.rows,
            inserted=self._operations[INSERT],
            updated=self._operations[UPDATE],
            deleted=self._operations[DELETE],
            deltas=self._deltas,
        )

    def _batches(
        self, table: NormalizedTable, fingerprint: Fingerprint
    ) -> Iterator[pa.RecordBatch]:
        """A table's rows with their zero dates. They are added to `fingerprint` on the way."""

        def prepare(batch: TableBatch) -> tuple[pa.RecordBatch, tuple[int, int]]:
            rows = batch.portable
            for name in self._date_columns:
                mysql_values = batch.mysql[name].cast(pa.binary())
                zero_dates = pc.if_else(rows[name].is_null(), mysql_values, None)
                rows = rows.append_column(mysql_form_name(name), zero_dates)
            return rows, Fingerprint.measure(batch.portable)

        for rows, measured in table.map(prepare):
            fingerprint.add(measured)
            yield rows

    def _compare(self, keys: _Range) -> _ComparedRange:
        old, new = keys.old, keys.new
        columns = self._compared + self._zero_date_columns
        # For each change, the number of its row on each side, or -1 where it has none.
        old_rows, new_rows, counts = differences(old, new, self._header.key, columns)
        is_insert, is_delete = pc.less(old_rows, 0), pc.less(new_rows, 0)
        new_rows = pc.if_else(is_delete, None, new_rows)
        changes = self._changes_batch(
            operations=pc.if_else(is_insert, INSERT, pc.if_else(is_delete, DELETE, UPDATE)),
            before=old.take(pc.if_else(is_insert, None, old_rows)),
            after=new.take(new_rows),
            previous_texts=self._previous_texts(keys, new_rows),
        )
        # The counts of the zero dates come last, and are left out.
        column_changes = Counter(dict(zip(self._compared, counts, strict=False)))
        return _ComparedRange(changes, column_changes, old.num_rows + new.num_rows)

    def _previous_texts(self, keys: _Range, new_rows: pa.Array) -> pa.Array | None:
        """For some new rows, the text of the previous row, or NULL if that is of another page."""
        if not self._header.text_column:
            return None
        columns = [PAGE_COLUMN, self._header.text_column]
        rows = pa.concat_batches([keys.row_before.select(columns), keys.new.select(columns)])
        places = pc.add(new_rows, keys.row_before.num_rows - 1)
        pages, texts = rows.take(pc.if_else(pc.less(places, 0), None, places)).columns
        return pc.if_else(pc.equal(pages, keys.new[PAGE_COLUMN].take(new_rows)), texts, None)

    def _changes_batch(
        self,
        operations: pa.Array,
        before: pa.RecordBatch,
        after: pa.RecordBatch,
        previous_texts: pa.Array | None,
    ) -> pa.RecordBatch:
        header = self._header
        arrays = [operations]
        for name in header.columns:
            if name in header.key:
                arrays.append(pc.coalesce(after[name], before[name]))
            else:
                arrays.append(after[name])
        arrays += [before[name] for name in header.old_columns]
        if text := header.text_column:
            whole_texts, encoded = deltas.encode(after[text], before[text], previous_texts)
            arrays[header.schema.names.index(text)] = whole_texts
            arrays.append(encoded)
        arrays += [after[name] for name in self._zero_date_columns]
        zero_date_fields = [after.field(name) for name in self._zero_date_columns]
        schema = pa.schema([*header.file_schema, *zero_date_fields])
        return pa.RecordBatch.from_arrays(arrays, schema=schema)
