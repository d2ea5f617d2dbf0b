"""Refuses rows that a server would silently drop under INSERT IGNORE or REPLACE.

Each unique index gets a spool of the values as the server compares them. Sorting finds the ties.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue, DumpError
from sqlnorm.messages import named, printable
from sqlnorm.model.collations import collation_of
from sqlnorm.model.column_types import BYTES_TWIN, Family
from sqlnorm.model.description import Description
from sqlnorm.model.table import Index, IndexPart, Table
from sqlnorm.native.encode import as_text
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.sort.spool import SortedBatch, SortSpace, Spool
from sqlnorm.normalize.sort.ties import Refuse
from sqlnorm.normalize.values import Converter, shown_value
from sqlnorm.sources.base import IgnoreOrReplaceInserts, SourceBatch


def indexes_to_check(
    inserts: IgnoreOrReplaceInserts, plan: Plan, *, is_filtered: bool
) -> list[Index]:
    """The unique indexes whose collisions the table's own sort might not find."""
    return [
        index for index in inserts.indexes if is_filtered or not is_checked_by_sort(index, plan)
    ]


def is_checked_by_sort(index: Index, plan: Plan) -> bool:
    """Whether the table's own sort finds all rows that collide in a unique index."""
    return index.columns == plan.sort_key and all(
        plan.declared[name].type.family is Family.INTEGER and name not in plan.as_text
        for name in index.columns
    )


class IndexComparison:
    """How a server compares the values in one index."""

    def __init__(self, table: Table, index: Index, *, may_guess: bool) -> None:
        self._table = table
        self._collations = {
            name: collation_of(table[name].type, table.charset, may_guess=may_guess)
            for name in index.columns
            if table[name].type.name in BYTES_TWIN
        }
        self.is_guess = any(collation.is_guess for collation in self._collations.values())

    def folded(self, part: IndexPart, values: pa.Array) -> pa.Array:
        """For portable values, others that are equal where the index holds those equal."""
        if pa.types.is_floating(values.type):
            if self._table[part.column].type.name == "float":
                values = values.cast(pa.float32())
            return pc.add(values.cast(pa.float64()), 0.0)  # That turns -0 into 0.
        if part.prefix and values.type == pa.string():
            values = pc.utf8_slice_codeunits(values, 0, part.prefix)
        elif part.prefix and values.type == pa.binary():
            values = pc.binary_slice(values, 0, part.prefix)
        collation = self._collations.get(part.column)
        return collation.folded(values) if collation and values.type == pa.string() else values


class CollisionCheck:
    """Looks for two rows with one value in a unique index. It must see all rows of the table."""

    def __init__(
        self,
        index: Index,
        inserts: IgnoreOrReplaceInserts,
        plan: Plan,
        source_name: str,
        space: SortSpace,
    ) -> None:
        self.index = index
        self._table = table = plan.declared
        self._source_name = source_name
        # The server knows nothing of the reference, so values get their plain types.
        self._plan = Plan.of(Description(table, as_text=plan.as_text))
        # Rows that a tool dumped from a server did not collide there, so a guess only does harm.
        self._comparison = IndexComparison(table, index, may_guess=not inserts.is_from_server)
        self._spool = Spool(space, range(len(index.parts)), Refuse(self._collision_error))

    def prepare(self, rows: SourceBatch) -> SortedBatch:
        """Extract and sort a batch's index values. This may run on any thread.

        The result has the values as the server compares them, then as the dump has them, and then
        the row numbers.
        """
        originals = [rows.batch[name] for name in self.index.columns]
        try:
            compared = list(map(self._as_compared, self.index.parts, originals))
        except BadValue as bad:
            raise rows.locate(bad) from None
        arrays = [*compared, *originals, rows.row_numbers]
        batch = pa.record_batch(arrays, [str(position) for position in range(len(arrays))])
        has_no_null = reduce(pc.and_, map(pc.is_valid, originals))  # NULL collides with nothing.
        return self._spool.sort(batch.filter(has_no_null))

    def add(self, prepared: SortedBatch) -> None:
        """Add a result of `prepare`."""
        self._spool.add(prepared)

    def finish(self) -> None:
        """Compare the batches with each other, and free their memory."""
        for _ in self._spool.map(lambda batch: None):
            pass
        self._spool.discard()

    def _as_compared(self, part: IndexPart, originals: pa.Array) -> pa.Array:
        """Values that are equal exactly where the server's index holds them equal."""
        column = self._table[part.column]
        values = Converter(self._plan, portable=False).convert_column(column, originals)
        if pa.types.is_temporal(values.type):  # A zero date has become NULL, but does collide.
            return pc.coalesce(as_text(values).view(pa.binary()), originals)
        if not part.prefix and column.type.is_string:  # Under IGNORE, a server cuts a long value.
            part = replace(part, prefix=column.type.length)
        return self._comparison.folded(part, values)

    def _collision_error(self, two_rows: pa.RecordBatch, _numbers: Sequence[int]) -> DumpError:
        two_rows = two_rows.sort_by(two_rows.schema.names[-1])
        first_number, second_number = two_rows.columns[-1].to_pylist()
        first, second = self._shown_key(two_rows, 0), self._shown_key(two_rows, 1)
        verb, values = "have", first
        if first != second:
            values = f"({first}) and ({second})"
            if self._comparison.is_guess:
                verb = "may have"
        return DumpError(
            f"{self._source_name}: rows {first_number:,} and {second_number:,} of "
            f"{named(self._table.name)} {verb} the same key in the unique index "
            f"{named(self.index.name)}: {values}. "
            "Under INSERT IGNORE or REPLACE a server keeps only one of them. "
            "Remove one, or restore the file into MySQL and dump that."
        )

    def _shown_key(self, rows: pa.RecordBatch, row: int) -> str:
        names = self.index.columns
        originals = rows.columns[len(names) : -1]
        return ", ".join(
            f"{printable(name)}={shown_value(values[row])}"
            for name, values in zip(names, originals, strict=True)
        )
