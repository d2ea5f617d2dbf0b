"""Refuses rows that a server would silently drop under INSERT IGNORE or REPLACE.

Each unique index gets a spool of the values as the server compares them. Sorting finds the ties.
"""

from collections.abc import Sequence
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue, DumpError
from sqlnorm.messages import named, printable
from sqlnorm.model.column_types import BYTES_TWIN, Family
from sqlnorm.model.description import Description
from sqlnorm.model.table import Index, IndexPart
from sqlnorm.native.encode import as_text
from sqlnorm.normalize.collations import collation_of
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.sort.spool import SortedBatch, SortSpace, Spool
from sqlnorm.normalize.values import Converter, shown_value
from sqlnorm.sources.base import SilentInserts, SourceBatch


def indexes_to_check(inserts: SilentInserts, plan: Plan, is_filtered: bool) -> list[Index]:
    """The unique indexes whose collisions the table's own sort might not find."""

    def is_found_by_sort(index: Index) -> bool:
        if is_filtered or index.columns != plan.sort_key:
            return False
        return all(
            plan.declared[name].type.family is Family.INTEGER and name not in plan.as_text
            for name in index.columns
        )

    return [index for index in inserts.indexes if not is_found_by_sort(index)]


class CollisionCheck:
    """Looks for two rows with one value in a unique index. It must see all rows of the table."""

    def __init__(
        self, index: Index, inserts: SilentInserts, plan: Plan, source: str, store: SortSpace
    ) -> None:
        self.index, self._table, self._source = index, plan.declared, source
        # The server knows nothing of our reference, so values get their plain types.
        self._plan = Plan.of(Description(plan.declared, as_text=plan.as_text))
        # What a dump tool read from a server had no collisions there, so a guess only does harm.
        collation = partial(collation_of, may_guess=not inserts.is_from_server)
        self._collations = {
            name: collation(plan.declared[name].type, plan.declared.charset)
            for name in index.columns
            if plan.declared[name].type.name in BYTES_TWIN
        }
        self._spool = Spool(store, range(len(index.parts)), self._explain)

    def prepare(self, rows: SourceBatch) -> SortedBatch:
        """Any thread may do this part."""
        exact = [rows.batch[name] for name in self.index.columns]
        try:
            compared = list(map(self._as_compared, self.index.parts, exact))
        except BadValue as bad:
            raise bad.located(rows.file, self._table.name, rows.rows_before) from None
        first = rows.rows_before + 1
        arrays = [*compared, *exact, pa.arange(first, first + rows.batch.num_rows)]
        batch = pa.record_batch(arrays, [str(place) for place in range(len(arrays))])
        # NULL collides with nothing.
        return self._spool.sort(batch.filter(reduce(pc.and_, map(pc.is_valid, exact))))

    def add(self, prepared: SortedBatch) -> None:
        """Take in what `prepare` gave."""
        self._spool.add(prepared)

    def finish(self) -> None:
        """Compare the batches with each other, and free their memory."""
        for _ in self._spool.map(lambda batch: None):
            pass
        self._spool.discard()

    def _as_compared(self, part: IndexPart, exact: pa.Array) -> pa.Array:
        column = self._table[part.column]
        values = Converter(self._plan, portable=False).convert_column(column, exact)
        if pa.types.is_temporal(values.type):  # A zero date has become NULL, but does collide.
            return pc.coalesce(as_text(values).view(pa.binary()), exact)
        if pa.types.is_floating(values.type):
            stored = values.cast(pa.float32()) if column.type.name == "float" else values
            return pc.add(stored.cast(pa.float64()), 0.0)  # That turns -0 into 0.
        # Under IGNORE the server cuts a value that is too long for its column.
        length = part.prefix or (column.type.length if column.type.is_string else 0)
        if length and values.type == pa.string():
            values = pc.utf8_slice_codeunits(values, 0, length)
        elif length:
            values = pc.binary_slice(values, 0, length)
        collation = self._collations.get(column.name)
        return collation.folded(values) if collation else values

    def _explain(self, rows: pa.RecordBatch, _numbers: Sequence[int]) -> DumpError:
        names = self.index.columns
        rows = rows.sort_by(rows.schema.names[-1])
        first, second = rows.columns[-1].to_pylist()
        exact = rows.columns[len(names) : -1]
        one, other = (
            ", ".join(
                f"{printable(name)}={shown_value(values[row])}"
                for name, values in zip(names, exact, strict=True)
            )
            for row in (0, 1)
        )
        is_guess = one != other and any(each.is_guess for each in self._collations.values())
        return DumpError(
            f"{self._source}: rows {first:,} and {second:,} of {named(self._table.name)} "
            f"{'may have' if is_guess else 'have'} the same key in the unique index "
            f"{named(self.index.name)}: {one if one == other else f'({one}) and ({other})'}. "
            "Under INSERT IGNORE or REPLACE a server keeps only one of them. "
            "Remove one, or restore the file into MySQL and dump that."
        )
