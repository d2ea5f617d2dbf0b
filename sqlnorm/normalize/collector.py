"""Takes in one table's rows as they are read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from sqlnorm.errors import BadValue, DumpError
from sqlnorm.messages import named, printable
from sqlnorm.normalize.collisions import CollisionCheck
from sqlnorm.normalize.dead_columns import holds_data
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.sort.spool import Sorted, Spool, Store
from sqlnorm.normalize.values import Converter, ValueStats, shown_value
from sqlnorm.sources.base import SourceBatch

if TYPE_CHECKING:
    from sqlnorm.normalize.where import Condition


@dataclass(frozen=True)
class ValueForms:
    """The forms of the values that the sinks will ask for."""

    portable: bool = True
    mysql: bool = False


@dataclass(frozen=True)
class Prepared:
    """A batch that is ready to be added to its collector."""

    collector: "RowCollector"
    ordered: Sorted
    stats: ValueStats
    rows_before: int
    for_checks: list[Sorted]


class RowCollector:
    """Converts, filters and spools a table's rows, by the plan made at its first INSERT."""

    def __init__(
        self,
        plan: Plan,
        source: str,
        store: Store,
        forms: ValueForms,
        sort: bool,
        condition: "Condition | None",
        checks: Sequence[CollisionCheck] = (),
    ) -> None:
        self.checks = checks
        self.plan, self._source, self._store = plan, source, store
        self._forms, self._sort, self._condition = forms, sort, condition
        self.stats = ValueStats()
        self.rows = 0
        # Until a table has its primary key, any column may turn out to be needed for it.
        needed = {*plan.table.column_names, *plan.sort_key}
        unneeded = set(plan.dump.column_names) - needed if plan.dump.primary_key else set()
        carried = plan.dump.without(unneeded)
        if carried.key != plan.sort_key:  # Then nothing vouches that the key has no NULL.
            carried = replace(carried, primary_key=None)
        self._carried = replace(plan, dump=carried)
        self._key = plan.sort_key if sort and _is_certain(plan) else ()
        self.spool = self._new_spool()

    def _new_spool(self) -> Spool:
        places = [self._carried.dump.column_names.index(name) for name in self._key]
        explain = partial(_repeated_key, self._source, self.plan.dump.name, self._key)
        return Spool(self._store, places, explain)

    def prepare(self, rows: SourceBatch) -> Prepared:
        """Any thread may do this part."""
        converter = Converter(self._carried, portable=self._forms.portable, exact=self._forms.mysql)
        batch, kept = rows.batch.select(self._carried.dump.column_names), None
        table = self.plan.dump.name
        try:
            if self._condition:
                kept = self._condition.rows_kept(self.plan, rows.batch)
                batch = batch.take(kept)
            batch = converter.batch(batch)
        except BadValue as bad:
            raise _among(kept, bad).located(rows.file, table, rows.rows_before) from None
        stats = converter.stats
        for faults in (stats.nulls, stats.unfit_for_key):
            faults.update({name: _among(kept, fault) for name, fault in faults.items()})
            for fault in filter(None, map(faults.get, self._key)):
                raise fault.located(rows.file, table, rows.rows_before)
        # These two look at all rows, whatever --where keeps.
        stats.dead_in_use = {
            name
            for name in self.plan.undecided
            if holds_data(self.plan.dump[name], rows.batch[name])
        }
        for_checks = [check.prepare(rows) for check in self.checks]
        ordered = self.spool.sort(batch, rows.rows_before if kept is None else None)
        return Prepared(self, ordered, stats, rows.rows_before, for_checks)

    def add(self, prepared: Prepared) -> None:
        """Take in what `prepare` gave, in the order of the source."""
        self.stats.add(prepared.stats, prepared.rows_before)
        self.rows += prepared.ordered.rows.rows
        self.spool.add(prepared.ordered)
        for check, values in zip(self.checks, prepared.for_checks, strict=True):
            check.add(values)

    def finish(self, final: Plan) -> None:
        """Now that the source has ended and the key is certain, sort by it if that is still due."""
        key = final.sort_key
        nulls = map(self.stats.nulls.get, (*key, *final.dump.key))
        for bad in filter(None, (*nulls, *map(self.stats.unfit_for_key.get, key))):
            raise bad.located(self._source, self.plan.dump.name, 0)
        for check in self.checks:
            check.finish()
        if not self._sort or not key or key == self._key:
            return
        earlier, self._key = self.spool, key
        self.spool = self._new_spool()
        self.spool.was_in_order = earlier.was_in_order
        for rows in earlier.map(self.spool.sort):
            self.spool.add(rows)
        earlier.discard()


def _among(kept: pa.Array | None, bad: BadValue) -> BadValue:
    """With the row counted as before --where."""
    return bad if kept is None else bad.in_row(kept[bad.row].as_py())


def _is_certain(plan: Plan) -> bool:
    """Whether sorting may start at once. Any other key may yet give way to one that an ALTER TABLE
    declares after the rows. Old MediaWiki tables have a UNIQUE index in their key's place."""
    dump = plan.dump
    stand_ins = dump.indexes if plan.description.is_mediawiki else ()
    indexes = filter(None, (dump.primary_key, *stand_ins))
    return any(index.unique and set(index.columns) <= set(plan.sort_key) for index in indexes)


def _repeated_key(
    source: str, table: str, key: Sequence[str], rows: pa.RecordBatch, numbers: Sequence[int]
) -> DumpError:
    def shown(row: int, name: str) -> str:
        return shown_value(rows[name][row])

    which = f"rows {numbers[0]:,} and {numbers[1]:,}" if numbers else "two rows"
    repeated = ", ".join(f"{printable(name)}={shown(0, name)}" for name in key)
    names = [name for name in rows.schema.names if not name.startswith("\0")][:8]
    both = " and ".join(f"({', '.join(shown(row, name) for name in names)})" for row in (0, 1))
    return DumpError(
        f"{source}: {which} of {named(table)} have the same key, {repeated}: {both}. "
        "Remove one of them.",
        {"sort": "To keep both, pass --no-sort."},
    )
