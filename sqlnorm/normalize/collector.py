"""Collects one table's rows while its source is being read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from sqlnorm.errors import BadValue
from sqlnorm.normalize.collisions import CollisionCheck
from sqlnorm.normalize.dead_columns import holds_data
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.repeats import RepeatErrors, with_digests
from sqlnorm.normalize.sort.compact import CompactSpool
from sqlnorm.normalize.sort.spool import SortedBatch, SortSpace, Spool
from sqlnorm.normalize.sort.ties import DropIdentical, Refuse, TiePolicy
from sqlnorm.normalize.values import Converter, ValueStats
from sqlnorm.sources.base import SourceBatch, SourceTable

if TYPE_CHECKING:
    from sqlnorm.normalize.where import Condition


@dataclass(frozen=True)
class ValueForms:
    """The forms of the values that the sinks will ask for."""

    portable: bool = True
    mysql: bool = False


@dataclass(frozen=True)
class PreparedBatch:
    """A batch that has been filtered, converted and sorted, and can be added to its collector."""

    collector: "RowCollector"
    sorted_rows: SortedBatch
    stats: ValueStats
    rows: int  # Before the sort dropped any repeats.
    rows_before: int
    index_values: list[SortedBatch]  # One for each of the collector's collision checks.


class RowCollector:
    """Filters, converts and spools a table's rows, by the plan made at its first batch."""

    def __init__(
        self,
        plan: Plan,
        table: SourceTable,
        source_name: str,
        space: SortSpace,
        forms: ValueForms,
        *,
        sort: bool,
        condition: "Condition | None",
        checks: Sequence[CollisionCheck] = (),
    ) -> None:
        self.plan = plan
        self.checks = checks
        self.stats = ValueStats()
        self.rows = 0
        self.repeats = 0  # Rows that came again unchanged. `finish` takes them out of `rows`.
        self.is_compact = _needs_compact_spool(table)
        self._may_repeat_rows = sort and table.may_repeat_rows
        self._source_name = source_name
        self._space = space
        self._forms = forms
        self._sort = sort
        self._condition = condition
        self._spooled_plan = _without_unneeded_columns(plan)
        self._may_have_null_in_key = _may_have_null_in_key(self._spooled_plan)
        self._key = plan.sort_key if sort and _has_final_key(plan) else ()
        self.spool = self._new_spool()

    def _new_spool(self) -> Spool:
        names = self._spooled_plan.declared.column_names
        key_positions = [names.index(name) for name in self._key]
        kind = CompactSpool if self.is_compact else Spool
        return kind(self._space, key_positions, self._tie_policy())

    def _tie_policy(self) -> TiePolicy:
        errors = RepeatErrors(self._source_name, self.plan.declared.name, self._key)
        if self._may_repeat_rows:
            return DropIdentical(errors.different_values)
        return Refuse(errors.same_key)

    def prepare(self, rows: SourceBatch) -> PreparedBatch:
        """Filter, convert and sort a batch. This may run on any thread."""
        stored_as = rows.table.description if rows.is_portable else None
        converter = Converter(
            self._spooled_plan,
            portable=self._forms.portable,
            mysql=self._forms.mysql,
            stored_as=stored_as,
            find_nulls=self._may_have_null_in_key,
        )
        try:
            kept = None
            if self._condition:
                kept = self._condition.matching_rows(self.plan, rows.batch, stored_as)
            converted = self._convert(rows.batch, kept, converter)
            self._find_data_in_dead_columns(rows.batch, converter)
        except BadValue as bad:
            raise bad.located(rows.file, self.plan.declared.name, rows.rows_before) from None
        if self._may_repeat_rows:
            left_out = rows.batch.drop_columns(self._spooled_plan.declared.column_names)
            converted = with_digests(converted, left_out if kept is None else left_out.take(kept))
        index_values = [check.prepare(rows) for check in self.checks]
        # After --where, a row's place in the batch no longer gives its number in the source.
        sorted_rows = self.spool.sort(converted, rows.rows_before if kept is None else None)
        return PreparedBatch(
            self, sorted_rows, converter.stats, converted.num_rows, rows.rows_before, index_values
        )

    def _convert(
        self, batch: pa.RecordBatch, kept: pa.Array | None, converter: Converter
    ) -> pa.RecordBatch:
        """Convert the rows whose numbers are in `kept`, or all. Errors count all rows."""

        def renumbered(bad: BadValue) -> BadValue:
            return bad if kept is None else bad.in_row(kept[bad.row].as_py())

        batch = batch.select(self._spooled_plan.declared.column_names)
        if kept is not None:
            batch = batch.take(kept)
        try:
            converted = converter.convert_batch(batch)
        except BadValue as bad:
            raise renumbered(bad) from None
        stats = converter.stats
        for errors in (stats.first_null, stats.first_invalid_time, stats.first_non_boolean):
            errors.update({name: renumbered(error) for name, error in errors.items()})
        _raise_for_columns(stats.first_null, self._key)
        _raise_for_columns(stats.first_invalid_time, self._key)
        return converted

    def _find_data_in_dead_columns(self, batch: pa.RecordBatch, converter: Converter) -> None:
        """This looks at all rows, whatever --where keeps."""
        for name in self.plan.dead_columns:
            column = self.plan.declared[name]
            if holds_data(column, converter.in_mysql_form(column, batch[name])):
                converter.stats.dead_columns_with_data.add(name)

    def add(self, prepared: PreparedBatch) -> None:
        """Add a prepared batch. Batches must come in the order of the source."""
        self.stats.add(prepared.stats, prepared.rows_before)
        self.rows += prepared.rows
        self.spool.add(prepared.sorted_rows)
        for check, values in zip(self.checks, prepared.index_values, strict=True):
            check.add(values)

    def finish(self, final: Plan) -> None:
        """Validate the table's final key, and sort by it if the rows were collected without it."""
        try:
            _raise_for_columns(self.stats.first_null, (*final.sort_key, *final.declared.key))
            _raise_for_columns(self.stats.first_invalid_time, final.sort_key)
            _raise_for_columns(self.stats.first_non_boolean, sorted(final.description.booleans))
        except BadValue as bad:
            raise bad.located(self._source_name, self.plan.declared.name, 0) from None
        for check in self.checks:
            check.finish()
        if self._sort and final.sort_key and final.sort_key != self._key:
            self._sort_again(final.sort_key)
        self.repeats = self.rows - self.spool.count_rows()
        self.rows -= self.repeats

    def _sort_again(self, key: tuple[str, ...]) -> None:
        earlier = self.spool
        self._key = key
        self.spool = self._new_spool()
        self.spool.was_in_order = earlier.was_in_order
        for batch in earlier.map(self.spool.sort):
            self.spool.add(batch)
        earlier.discard()


def _raise_for_columns(errors: dict[str, BadValue], columns: Sequence[str]) -> None:
    for name in columns:
        if name in errors:
            raise errors[name]


def _without_unneeded_columns(plan: Plan) -> Plan:
    """The plan with only those declared columns that the outputs or the sort may need."""
    declared = plan.declared
    if declared.primary_key:  # Otherwise a key may yet be declared on any column.
        needed = {*plan.table.column_names, *plan.sort_key}
        declared = declared.without(set(declared.column_names) - needed)
    return replace(plan, declared=declared)


def _may_have_null_in_key(plan: Plan) -> bool:
    """Whether the sort key may be other than a primary key that was declared before the rows."""
    return not plan.declared.primary_key or plan.declared.key != plan.sort_key


def _has_final_key(plan: Plan) -> bool:
    """Whether no ALTER TABLE after the rows can change the key, so that sorting may start now."""
    candidates = [plan.declared.primary_key]
    if plan.description.is_mediawiki:  # Its old tables have a UNIQUE index as their key.
        candidates += plan.declared.indexes
    key = set(plan.sort_key)
    return any(index and index.unique and key.issuperset(index.columns) for index in candidates)


def _needs_compact_spool(table: SourceTable) -> bool:
    """Whether the rows may be far larger than their source, as those of a wiki's history are.

    That is so for an XML dump, and for our own files of whole texts. SQL dumps need the speed more.
    """
    if table.may_repeat_rows:
        return True
    has_long_text = any(column.type.name == "longtext" for column in table.definition.columns)
    return has_long_text and table.description is not None
