"""Collects one table's rows while its source is being read."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue, DumpError
from sqlnorm.messages import named
from sqlnorm.model.bad_rows import REJECTS_ADVICE
from sqlnorm.normalize.collisions import CollisionCheck, is_checked_by_sort
from sqlnorm.normalize.dead_columns import holds_data
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.repeats import RepeatErrors, with_digests
from sqlnorm.normalize.screening import Screen, originals_of, repeats_in, with_originals
from sqlnorm.normalize.sort.compact import CompactSpool
from sqlnorm.normalize.sort.spool import SortedBatch, SortSpace, Spool
from sqlnorm.normalize.sort.ties import DropIdentical, Refuse, TiePolicy
from sqlnorm.normalize.values import Converter, ValueStats
from sqlnorm.sources.base import SourceBatch, SourceTable

if TYPE_CHECKING:
    from sqlnorm.normalize.where import Condition

Rows = TypeVar("Rows", pa.RecordBatch, pa.Array)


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
        first: SourceBatch,
        source_name: str,
        space: SortSpace,
        forms: ValueForms,
        *,
        sort: bool,
        condition: "Condition | None",
        checks: Sequence[CollisionCheck] = (),
        screen: Screen | None = None,
    ) -> None:
        """With a `screen`, rows that would stop the run are rejected instead."""
        self.screen = screen
        self._stored_as = first.table.description if first.is_portable else None
        self.plan = plan
        self.checks = checks
        self.stats = ValueStats()
        self.rows = 0
        self.repeats = 0  # Rows that came again unchanged. `finish` takes them out of `rows`.
        self.is_filtered = condition is not None or first.matches is not None
        self.is_compact = _needs_compact_spool(first.table)
        self._may_repeat_rows = sort and first.table.may_repeat_rows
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
        if self.screen:
            return self.screen.tie_policy(self._key)
        return Refuse(errors.same_key)

    def prepare(self, rows: SourceBatch) -> PreparedBatch:
        """Filter, convert and sort a batch. This may run on any thread."""
        if self.screen:
            self.screen.reject(rows.rejected)
            with suppress(BadValue):
                return self._prepare(rows)
            rows = self._screened(rows, self.screen)
        try:
            return self._prepare(rows)
        except BadValue as bad:
            if not self.screen:
                bad.advice |= REJECTS_ADVICE
            raise rows.locate(bad) from None

    def _converter(self) -> Converter:
        return Converter(
            self._spooled_plan,
            portable=self._forms.portable,
            mysql=self._forms.mysql,
            stored_as=self._stored_as,
            find_nulls=self._may_have_null_in_key,
        )

    def _prepare(self, rows: SourceBatch) -> PreparedBatch:
        converter = self._converter()
        kept = self._matching_rows(rows)
        converted = self._convert(rows.batch, kept, converter)
        self._find_data_in_dead_columns(rows.batch, converter)
        if self._may_repeat_rows:
            left_out = rows.batch.drop_columns(self._spooled_plan.declared.column_names)
            converted = with_digests(converted, _taken(left_out, kept))
        elif self.screen:
            numbers = _taken(rows.row_numbers, kept)
            converted = with_originals(converted, _taken(rows.batch, kept), numbers)
        index_values = [check.prepare(rows) for check in self.checks]
        # After --where, a row's place in the batch no longer gives its number in the source.
        sorted_rows = self.spool.sort(converted, rows.rows_before if kept is None else None)
        return PreparedBatch(
            self, sorted_rows, converter.stats, converted.num_rows, rows.rows_before, index_values
        )

    def _matching_rows(self, rows: SourceBatch) -> pa.Array | None:
        """The positions of the rows that --where keeps, or None without it."""
        if rows.matches is not None:
            return pc.indices_nonzero(rows.matches)
        if not self._condition:
            return None
        return self._condition.matching_rows(self.plan, rows.batch, self._stored_as)

    def _screened(self, rows: SourceBatch, screen: Screen) -> SourceBatch:
        """Reject the rows with a bad value. One that --where leaves out need not be valid."""

        def validate_for_condition(name: str, values: pa.Array) -> None:
            converter = Converter(self.plan, stored_as=self._stored_as)
            converter.convert_column(self.plan.declared[name], values)

        if self._condition:
            used = [
                name
                for name in self._condition.columns(self.plan)
                if name in rows.batch.schema.names
            ]
            rows = rows.filter(
                screen.good_rows(rows.batch, rows.row_numbers, used, validate_for_condition)
            )
        kept = self._matching_rows(rows)
        numbers = _taken(rows.row_numbers, kept)
        names = self._spooled_plan.declared.column_names
        validate = partial(self._validate, partial(_require_usable_key, self._key))
        is_good = screen.good_rows(_taken(rows.batch, kept), numbers, names, validate)
        rejected = numbers.filter(pc.invert(is_good))
        return rows.filter(pc.invert(pc.is_in(rows.row_numbers, rejected)))

    def _validate(self, require: Callable[[ValueStats], None], name: str, values: pa.Array) -> None:
        converter = self._converter()
        converter.convert_column(self.plan.declared[name], values)
        require(converter.stats)

    def _convert(
        self, batch: pa.RecordBatch, kept: pa.Array | None, converter: Converter
    ) -> pa.RecordBatch:
        """Convert the rows whose numbers are in `kept`, or all. Errors count all rows."""

        def renumbered(bad: BadValue) -> BadValue:
            return bad if kept is None else bad.in_row(kept[bad.row].as_py())

        batch = _taken(batch.select(self._spooled_plan.declared.column_names), kept)
        try:
            converted = converter.convert_batch(batch)
        except BadValue as bad:
            raise renumbered(bad) from None
        stats = converter.stats
        for errors in (stats.first_null, stats.first_invalid_time, stats.first_non_boolean):
            errors.update({name: renumbered(error) for name, error in errors.items()})
        _require_usable_key(self._key, stats)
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

    def finish(self, final: Plan, table: SourceTable) -> None:
        """Validate the table's final key, and sort by it if the rows were collected without it."""
        screened_by = None  # The plan, if rows are to be rejected because of it.
        try:
            _require_fit_for(final, self.stats)
        except BadValue as bad:
            if not self.screen:
                bad.advice |= REJECTS_ADVICE
                raise bad.located(self._source_name, self.plan.declared.name, 0) from None
            screened_by = final
            for name in final.sort_key:  # The rows that these count will be gone.
                del self.stats.zero_dates[name], self.stats.bad_dates[name]
        for check in self.checks:
            check.finish()
        key = final.sort_key if self._sort else ()
        if screened_by or (key and key != self._key):
            self._sort_again(key, partial(self._fit_rows, screened_by))
        count = self.spool.count_rows()
        if self._may_repeat_rows:
            self.repeats = self.rows - count
        self.rows = count
        if self.screen:
            self.screen.is_closed = True
            self._refuse_replaced_rows(self.screen, table)
            if self._sort and not self._may_repeat_rows:
                self._reject_repeats_in_indexes(self.screen, final)

    def _reject_repeats_in_indexes(self, screen: Screen, final: Plan) -> None:
        """Reject the rows on which building a unique index of the output would fail."""
        declared = self._spooled_plan.declared
        for index in final.table.primary_key_and_indexes:
            if not (index.unique and all(map(declared.find, index.columns))):
                continue
            if is_checked_by_sort(index, final):
                continue
            numbers = repeats_in(self.spool, declared, index, self._space)
            if len(numbers):
                keep = partial(screen.without_repeats, index=index, numbers=numbers)
                self._sort_again(self._key, keep)
                self.rows = self.spool.count_rows()

    def _fit_rows(self, screened_by: Plan | None, batch: pa.RecordBatch) -> pa.RecordBatch:
        if not (self.screen and screened_by):
            return batch
        validate = partial(self._validate, partial(_require_fit_for, screened_by))
        names = self._spooled_plan.declared.column_names
        return batch.filter(self.screen.good_rows(*originals_of(batch), names, validate))

    def _sort_again(
        self, key: tuple[str, ...], keep: Callable[[pa.RecordBatch], pa.RecordBatch]
    ) -> None:
        earlier = self.spool
        self._key = key
        self.spool = self._new_spool()
        self.spool.was_in_order = earlier.was_in_order
        for batch in earlier.map(lambda batch: self.spool.sort(keep(batch))):
            self.spool.add(batch)
        earlier.discard()

    def _refuse_replaced_rows(self, screen: Screen, table: SourceTable) -> None:
        inserts = table.ignore_or_replace_inserts
        if screen.has_repeated_keys and inserts and inserts.has_replace:
            raise DumpError(
                f"{self._source_name}: rows of {named(table.definition.name)} have the same key. "
                "Under REPLACE a server keeps the later one, but --rejects would keep the first. "
                "Restore the file into MySQL and dump that."
            )


def _taken(rows: Rows, positions: pa.Array | None) -> Rows:
    return rows if positions is None else rows.take(positions)


def _require_usable_key(key: Sequence[str], stats: ValueStats) -> None:
    _raise_for_columns(stats.first_null, key)
    _raise_for_columns(stats.first_invalid_time, key)


def _require_fit_for(final: Plan, stats: ValueStats) -> None:
    """Raise BadValue for a value that the table's final definition does not allow."""
    _require_usable_key(final.sort_key, stats)
    _raise_for_columns(stats.first_null, final.declared.key)
    _raise_for_columns(stats.first_non_boolean, sorted(final.description.booleans))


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

    That is so for an XML dump, and for Parquet or CSV with whole texts. SQL dumps need speed more.
    """
    if table.may_repeat_rows:
        return True
    has_long_text = any(column.type.name == "longtext" for column in table.definition.columns)
    return has_long_text and table.description is not None
