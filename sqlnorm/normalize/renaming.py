"""Changes the letter case of a normalized table's names, in its plan and in its rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import pyarrow as pa

from sqlnorm.model.description import Description
from sqlnorm.model.table import ExpressionPart, ForeignKey, Index, IndexPart, Table
from sqlnorm.normalize.table import NormalizedTable, StoredRows
from sqlnorm.normalize.values import ValueStats, mysql_form_name

Result = TypeVar("Result")
Respell = Callable[[str], str]


@dataclass(frozen=True)
class Renaming:
    """New spellings for names. Expressions stay as they are, since they ignore a column's case."""

    table: Respell
    column: Respell
    other: Respell = str  # For indexes, constraints, and what foreign keys refer to.

    def apply(self, table: NormalizedTable) -> NormalizedTable:
        """The table under its new names. Its `plan.declared` keeps those of the source."""
        plan = replace(
            table.plan,
            full_table=self._definition(table.plan.full_table),
            description=self._description(table.plan.description),
            dead_columns=self._columns(table.plan.dead_columns),
        )
        rows = None
        if table.stored_rows is not None:
            names = {name: self.column(name) for name in table.definition.column_names}
            names |= {mysql_form_name(old): mysql_form_name(new) for old, new in names.items()}
            rows = _RenamedRows(table.stored_rows, names)
        return replace(
            table,
            plan=plan,
            first_plan=table.first_plan or table.plan,
            stats=self._stats(table.stats),
            stored_rows=rows,
        )

    def _columns(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.column, names))

    def _description(self, description: Description) -> Description:
        return replace(
            description,
            table=self._definition(description.table),
            packed_times=frozenset(self._columns(description.packed_times)),
            as_text=frozenset(self._columns(description.as_text)),
            had_zero_dates=frozenset(self._columns(description.had_zero_dates)),
            booleans=frozenset(self._columns(description.booleans)),
            as_bytes=frozenset(self._columns(description.as_bytes)),
        )

    def _definition(self, table: Table) -> Table:
        key, valueless = table.primary_key, table.valueless
        return replace(
            table,
            name=self.table(table.name),
            columns=tuple(replace(each, name=self.column(each.name)) for each in table.columns),
            primary_key=key and replace(self._index(key), name=key.name),
            indexes=tuple(map(self._index, table.indexes)),
            foreign_keys=tuple(map(self._foreign_key, table.foreign_keys)),
            special_indexes=tuple(
                replace(each, name=self.other(each.name), columns=self._columns(each.columns))
                for each in table.special_indexes
            ),
            expression_indexes=tuple(
                replace(each, name=self.other(each.name), parts=self._mixed_parts(each.parts))
                for each in table.expression_indexes
            ),
            checks=tuple(
                replace(
                    each,
                    name=each.name and self.other(each.name),
                    column=each.column and self.column(each.column),
                )
                for each in table.checks
            ),
            valueless=valueless and replace(valueless, parts=self._definition(valueless.parts)),
        )

    def _part(self, part: IndexPart) -> IndexPart:
        return replace(part, column=self.column(part.column))

    def _mixed_parts(
        self, parts: Iterable[IndexPart | ExpressionPart]
    ) -> tuple[IndexPart | ExpressionPart, ...]:
        return tuple(self._part(part) if isinstance(part, IndexPart) else part for part in parts)

    def _index(self, index: Index) -> Index:
        parts = tuple(map(self._part, index.parts))
        return replace(index, name=self.other(index.name), parts=parts)

    def _foreign_key(self, key: ForeignKey) -> ForeignKey:
        return replace(
            key,
            name=self.other(key.name),
            columns=self._columns(key.columns),
            parent_database=key.parent_database and self.other(key.parent_database),
            parent_table=self.other(key.parent_table),
            parent_columns=tuple(map(self.other, key.parent_columns)),
        )

    def _stats(self, stats: ValueStats) -> ValueStats:
        def renamed(counts: Counter[str]) -> Counter[str]:
            return Counter({self.column(name): count for name, count in counts.items()})

        return replace(
            stats,
            escaped=renamed(stats.escaped),
            zero_dates=renamed(stats.zero_dates),
            bad_dates=renamed(stats.bad_dates),
            longest=renamed(stats.longest),
            highest_id=renamed(stats.highest_id),
            columns_with_fragile_lines=set(self._columns(stats.columns_with_fragile_lines)),
        )


@dataclass(frozen=True)
class _RenamedRows:
    """Stored rows, with other names for some of their columns."""

    rows: StoredRows
    names: dict[str, str]

    def map(self, work: Callable[[pa.RecordBatch], Result]) -> Iterator[Result]:
        """Apply `work` to each batch on the worker threads, and yield the results in order."""
        return self.rows.map(lambda batch: work(self._renamed(batch)))

    def _renamed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch.rename_columns([self.names.get(name, name) for name in batch.schema.names])
