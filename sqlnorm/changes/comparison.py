"""Two tables, compared by key in one merge."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import aligned
from sqlnorm.changes.change_set import operations_in
from sqlnorm.changes.header import DELETE, INSERT, UPDATE, Header
from sqlnorm.errors import DumpError
from sqlnorm.messages import listed, named, printable
from sqlnorm.model.description import is_calendar
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.native.compare import differences
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.normalize.values import mysql_form_name
from sqlnorm.runtime.workspace import Workspace


class NotComparable(DumpError):
    def __init__(self, message: str, obstacle: str) -> None:
        super().__init__(message)
        self.obstacle = obstacle  # Without the sources' names.


def require_comparable(old: NormalizedTable, new: NormalizedTable) -> None:
    for table in (old, new):
        if not table.definition.key:
            why = "--columns leaves out its key" if table.plan.sort_key else "it has no key"
            raise NotComparable(
                f"the rows of {named(table.name)} in {table.source} cannot be matched: {why}. "
                "Name columns that are unique together with --key.",
                why,
            )
    if found := _differences(old, new):
        shared = [field.name for field in new.schema if _type_in(old, field.name) == field.type]
        raise NotComparable(
            f"{old.source} and {new.source} differ in more than rows: {'; '.join(found)}. "
            "A full load is needed. To compare what they share, pass "
            f"--columns {printable(','.join(shared))} and, for another key, --key.",
            "; ".join(found),
        )


def _type_in(table: NormalizedTable, column: str) -> pa.DataType | None:
    return table.schema.field(column).type if column in table.schema.names else None


def _differences(old: NormalizedTable, new: NormalizedTable) -> list[str]:
    before, after = old.schema.names, new.schema.names
    found = [f"{named(name)} is only in the old one" for name in before if name not in after]
    found += [f"{named(name)} is only in the new one" for name in after if name not in before]
    if not found and before != after:
        found.append(f"the columns were in the order {listed(before)} and are in {listed(after)}")
    for name in before:
        if name in after and _type_in(old, name) != _type_in(new, name):
            types = (table.definition[name].type for table in (old, new))
            found.append("{} was {} and is {}".format(named(name), *types))
    if old.definition.key != new.definition.key:
        found.append(
            f"the key was {listed(old.definition.key)} and is {listed(new.definition.key)}"
        )
    return found


class Comparison:
    """With `exact`, zero dates are told from NULL, and travel in shadow columns at the end."""

    def __init__(
        self, old: NormalizedTable, new: NormalizedTable, header: Header, exact: bool
    ) -> None:
        self._old, self._new, self._header = old, new, header
        self._shadowed = [field.name for field in new.schema if exact and is_calendar(field.type)]
        self._compared = [name for name in header.columns if name not in header.ignored_columns]
        self._fingerprints = Fingerprint(old.schema), Fingerprint(new.schema)
        self._counts: Counter[str] = Counter()
        self.column_changes: Counter[str] = Counter()

    def _rows(self, table: NormalizedTable, fingerprint: Fingerprint) -> Iterator[pa.RecordBatch]:
        def prepare(chunk: TableBatch) -> tuple[pa.RecordBatch, tuple[int, int]]:
            batch = chunk.portable
            for name in self._shadowed:
                zeros = pc.if_else(batch[name].is_null(), chunk.mysql[name].cast(pa.binary()), None)
                batch = batch.append_column(mysql_form_name(name), zeros)
            return batch, Fingerprint.measure(chunk.portable)

        for batch, measured in table.map(prepare):
            fingerprint.add(measured)
            yield batch

    def changes(self, workspace: Workspace) -> Iterator[pa.RecordBatch]:
        old, new = map(self._rows, (self._old, self._new), self._fingerprints)
        label = f"comparing {printable(self._new.name)}"
        with workspace.progress.stage(label, self._old.rows + self._new.rows, "rows") as advance:
            pairs = aligned(old, new, self._header.key)
            for batch, column_changes, rows in workspace.workers.map(self._compare, pairs):
                self.column_changes += column_changes
                self._counts += operations_in(batch)
                advance(rows)
                yield batch

    def _compare(
        self, pair: tuple[pa.RecordBatch, pa.RecordBatch]
    ) -> tuple[pa.RecordBatch, Counter[str], int]:
        old, new = pair
        old, new = new[:0] if old is None else old, old[:0] if new is None else new
        header, shadows = self._header, [mysql_form_name(name) for name in self._shadowed]
        old_rows, new_rows, changes = differences(old, new, header.key, self._compared + shadows)
        is_insert, is_delete = pc.less(old_rows, 0), pc.less(new_rows, 0)
        before = old.take(pc.if_else(is_insert, None, old_rows))
        after = new.take(pc.if_else(is_delete, None, new_rows))
        arrays = [pc.if_else(is_insert, INSERT, pc.if_else(is_delete, DELETE, UPDATE))]
        for name in header.columns:
            arrays.append(
                pc.coalesce(after[name], before[name]) if name in header.key else after[name]
            )
        arrays += [before[name] for name in header.old_columns] + [after[name] for name in shadows]
        schema = pa.schema([*header.file_schema, *(after.field(name) for name in shadows)])
        counts = Counter(dict(zip(self._compared, changes, strict=False)))
        return pa.RecordBatch.from_arrays(arrays, schema=schema), counts, len(old) + len(new)

    @property
    def header(self) -> Header:
        """Complete, once all changes have been taken."""
        base, result = self._fingerprints
        return replace(
            self._header,
            base=str(base),
            result=str(result),
            rows=result.rows,
            inserted=self._counts[INSERT],
            updated=self._counts[UPDATE],
            deleted=self._counts[DELETE],
        )
