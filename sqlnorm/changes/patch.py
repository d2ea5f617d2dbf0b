"""Rebuilds a table from an old source and its change sets, for `apply --onto`.

Only the old table is spooled. Its sorted rows are merged with the change sets twice: first to
verify the fingerprints and gather the statistics that the DDL needs, and then to write.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import keyed_by
from sqlnorm.changes.change_set import ChangeSet, new_rows, require_base
from sqlnorm.changes.deltas import BadDelta
from sqlnorm.changes.diffing import table_or_empty
from sqlnorm.errors import BadValue, DumpError
from sqlnorm.messages import named, printable
from sqlnorm.model.database import Database, Origin
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.native.compare import differences
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.outcome import NormalizedSource, empty_table_finding
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.normalize.values import Converter, ValueStats
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, SourceReport
from sqlnorm.runtime.names import safe_name
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.conversion import Conversion
from sqlnorm.sinks.file_set import TableOutput
from sqlnorm.sources.own.base import validate_nulls

Result = TypeVar("Result")


def rebuild(
    read: NormalizedSource,
    chains: Mapping[str, Sequence[ChangeSet]],
    conversion: Conversion,
    permissions: Permissions,
    workspace: Workspace,
    report: Report,
) -> None:
    """Apply each chain of change sets to its old table, and write and report the results."""
    options = conversion.options_for(read.source)
    tables = []
    for name, chain in chains.items():
        if read.source.possible_tables:
            old = table_or_empty(read, name, Plan.of(chain[0].header.description))
        else:
            old = read.only_table()
        tables.append(_PatchedRows(old, chain, options.forms, workspace).verified_table())
    # As in a dump, a further table is there only if it has rows.
    tables = [table for table in tables if table.rows] or tables[:1]
    outputs = [TableOutput(table, safe_name(table.name), permissions) for table in tables]
    report.tables += conversion.write_all(outputs, options)
    conversion.finish_scripts(report)
    for table in read.tables:
        if table.name not in chains:
            note = f"left out {named(table.name)}, since no change set for it was given"
            report.sources.append(SourceReport(read.source.name, read.complete, [note]))


def patched(
    batches: Iterator[pa.RecordBatch], chain: Sequence[ChangeSet]
) -> Iterator[pa.RecordBatch]:
    """Sorted rows, after a chain of change sets."""
    for changes in chain:
        batches = _with_changes(batches, changes)
    return batches


def _size_of(batch: pa.RecordBatch) -> int:
    return int(batch.nbytes)


class _PatchedRows:
    """The rows of an old table after a chain of change sets. Each pass computes them again."""

    def __init__(
        self,
        old: NormalizedTable,
        chain: Sequence[ChangeSet],
        forms: ValueForms,
        workspace: Workspace,
    ) -> None:
        self._old = old
        self._chain = chain
        self._last = chain[-1]
        self._forms = forms
        self._workspace = workspace
        self._plan = Plan.of(self._last.header.description)

    def map(self, work: Callable[[pa.RecordBatch], Result]) -> Iterator[Result]:
        """Apply `work` to all rows on the worker threads, and yield the results in key order."""
        batches = patched(self._old.batches(), self._chain)
        return self._workspace.workers.map(
            lambda batch: work(self._converter().convert_batch(batch)), batches, _size_of
        )

    def verified_table(self) -> NormalizedTable:
        """The new table. Raises DumpError unless the old and the new fingerprint are both right."""
        header = self._last.header
        rows, stats = self._verify()
        return NormalizedTable(
            self._plan,
            self._last.name,
            Database(None, Origin(header.wiki, header.date, header.site), (self._plan.table,)),
            rows=rows,
            is_sorted=True,
            is_complete=header.is_complete,
            findings=[] if rows else [empty_table_finding()],
            stats=stats,
            stored_rows=self,
        )

    def _verify(self) -> tuple[int, ValueStats]:
        """Check both fingerprints, and return the count and the statistics of the new rows."""
        old_schema, schema = self._old.schema, self._plan.description.schema
        base, result = Fingerprint(old_schema), Fingerprint(schema)
        if (old_schema.names, old_schema.types) != (schema.names, schema.types):
            # A fingerprint covers the columns, so this raises whatever the rows are.
            require_base(self._chain, str(base), self._old.source)

        stats = ValueStats()
        batches = self._new_batches(base)
        label = f"checking {printable(self._old.name)}"
        with self._workspace.progress.stage(label, self._last.header.rows, "rows") as advance:
            for measured, outcome in self._workspace.workers.map(self._measure, batches, _size_of):
                if isinstance(outcome, BadValue):
                    raise outcome.located(self._last.name, self._old.name, result.rows)
                stats.add(outcome, result.rows)
                rows_before = result.rows
                result.add(measured)
                advance(result.rows - rows_before)

        require_base(self._chain, str(base), self._old.source)
        if str(result) != self._last.header.result:
            raise DumpError(
                f"{self._last.name} is damaged: applying it does not give the table that it was "
                "made from. Download or make it again."
            )
        return result.rows, stats

    def _new_batches(self, base: Fingerprint) -> Iterator[pa.RecordBatch]:
        """The new rows. The old ones are added to `base` as they pass."""
        old = self._old_batches(base)
        try:
            yield from patched(old, self._chain)
        except BadDelta:
            for _ in old:  # Their fingerprint shows whether the change set is at fault.
                pass
            require_base(self._chain, str(base), self._old.source)
            raise

    def _old_batches(self, fingerprint: Fingerprint) -> Iterator[pa.RecordBatch]:
        """The old rows, which are added to `fingerprint` as they pass."""

        def measure(batch: TableBatch) -> tuple[pa.RecordBatch, tuple[int, int]]:
            return batch.portable, Fingerprint.measure(batch.portable)

        for batch, measured in self._old.map(measure):
            fingerprint.add(measured)
            yield batch

    def _measure(self, batch: pa.RecordBatch) -> tuple[tuple[int, int], ValueStats | BadValue]:
        """A batch's part of the fingerprint, and its statistics or its first bad value.

        That is returned and not raised, since only the caller knows how many rows came before.
        """
        measured = Fingerprint.measure(batch)
        converter = self._converter()
        try:
            validate_nulls(self._plan.description, batch, for_mysql=self._forms.mysql)
            converter.convert_batch(batch)
        except BadValue as bad:
            return measured, bad
        return measured, converter.stats

    def _converter(self) -> Converter:
        return Converter(self._plan, mysql=self._forms.mysql, stored_as=self._plan.description)


def _with_changes(old: Iterator[pa.RecordBatch], changes: ChangeSet) -> Iterator[pa.RecordBatch]:
    """Merge sorted rows with one change set. The result is sorted, and has no empty batch."""
    key, schema = changes.header.key, changes.header.description.schema
    last_key = None
    for rows, changed in changes.beside(old, Progress()):
        pieces = [
            pa.record_batch(piece.columns, schema=schema) for piece in _pieces(rows, changed, key)
        ]
        batch = pa.concat_batches(pieces)
        if not batch.num_rows:
            continue
        reordered, tie = keyed_by(batch, key).sort()
        if reordered is not None:
            batch = reordered
        # A fingerprint ignores the order of the rows, so it would not reveal this.
        keyed = keyed_by(batch, key)
        if tie or (last_key is not None and keyed.key_at(0) <= last_key):
            raise DumpError(
                f"{changes.name} is damaged: its rows are not in key order, or repeat a key. "
                "Download or make it again."
            )
        last_key = keyed.key_at(keyed.rows - 1)
        yield batch


def _pieces(
    rows: pa.RecordBatch | None, changed: pa.RecordBatch | None, key: Sequence[str]
) -> Iterator[pa.RecordBatch]:
    """For one range of keys: the inserted and updated rows, and the old rows that stay."""
    if changed is not None:
        yield new_rows(changed)
    if rows is None:
        return
    if changed is None:
        yield rows
    else:
        old_positions, change_positions, _ = differences(rows, changed, key, [])
        has_no_change = pc.less(change_positions, 0)
        yield rows.take(old_positions.filter(has_no_change))
