"""Takes the rows that would stop a run out of a table's batches, for --rejects.

A batch is first converted as usual, and screened only if that fails. The sort finds repeated keys
much later, so each row takes its number and its original values there, in hidden columns.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue
from sqlnorm.messages import listed, named
from sqlnorm.model.bad_rows import Cause, RejectedRow, all_refused
from sqlnorm.model.table import Index, Table
from sqlnorm.native.encode import as_text
from sqlnorm.normalize.collisions import IndexComparison
from sqlnorm.normalize.rejects import RejectLog
from sqlnorm.normalize.sort.spool import SortedBatch, SortSpace, Spool
from sqlnorm.normalize.sort.ties import KeepFirst
from sqlnorm.sources.base import TableId

# No real column name holds a NUL.
_NUMBER = "\0\0number"
_ORIGINAL_PREFIX = "\0\0original "
_SLICE_ROWS = 4096  # Rejected rows become Python objects, which take far more than in a batch.

# Raises BadValue if any of a column's values would stop the run.
ValidateColumn = Callable[[str, pa.Array], object]


def with_originals(
    converted: pa.RecordBatch, rows: pa.RecordBatch, numbers: pa.Array
) -> pa.RecordBatch:
    """Converted rows, with their numbers and all their original values in hidden columns."""
    names = [*converted.schema.names, *(_ORIGINAL_PREFIX + name for name in rows.schema.names)]
    return pa.record_batch([*converted.columns, *rows.columns, numbers], [*names, _NUMBER])


def originals_of(spooled: pa.RecordBatch) -> tuple[pa.RecordBatch, pa.Array]:
    """The rows and the numbers that `with_originals` was given."""
    hidden = [name for name in spooled.schema.names if name.startswith(_ORIGINAL_PREFIX)]
    names = [name.removeprefix(_ORIGINAL_PREFIX) for name in hidden]
    return spooled.select(hidden).rename_columns(names), spooled[_NUMBER]


class Screen:
    """Rejects rows of one table. Its methods may run on any thread."""

    def __init__(self, table: TableId, log: RejectLog) -> None:
        self.has_repeated_keys = False
        self.is_closed = False  # Once all repeats are recorded. Later merges find some again.
        self._table = table
        self._log = log

    def reject(self, rows: Sequence[RejectedRow]) -> None:
        """Record rows that are left out."""
        self._log.add(self._table, rows)

    def good_rows(
        self,
        rows: pa.RecordBatch,
        numbers: pa.Array,
        columns: Sequence[str],
        validate: ValidateColumn,
    ) -> pa.Array:
        """Reject each row for its first bad value in these columns. Return a mask of the others."""
        bad_places: list[int] = []
        for start in range(0, rows.num_rows, _SLICE_ROWS):
            errors: dict[int, BadValue] = {}
            for name in reversed(columns):
                errors |= _bad_values(name, rows[name].slice(start, _SLICE_ROWS), validate)
            places = pa.array([start + row for row in errors], pa.int64())
            contents = _contents(rows.take(places), numbers.take(places))
            pairs = zip(errors.values(), contents, strict=True)
            self.reject([RejectedRow.of(bad, number, content) for bad, (number, content) in pairs])
            bad_places += places.to_pylist()
        return pc.invert(pc.is_in(pa.arange(0, rows.num_rows), pa.array(bad_places, pa.int64())))

    def tie_policy(self, key: Sequence[str]) -> KeepFirst:
        """The policy that keeps the first row with each key, and rejects the others."""

        def reject_repeats(spooled: pa.RecordBatch) -> None:
            if self.is_closed:
                return
            self.has_repeated_keys = True
            self._reject_repeats(spooled, f"An earlier row has the same key {listed(key)}.")

        return KeepFirst(_NUMBER, reject_repeats)

    def without_repeats(
        self, spooled: pa.RecordBatch, index: Index, numbers: pa.Array
    ) -> pa.RecordBatch:
        """Reject the rows that `repeats_in` found for an index, and return the others."""
        is_repeat = pc.is_in(spooled[_NUMBER], numbers)
        problem = f"An earlier row has the same value in the unique index {named(index.name)}."
        self._reject_repeats(spooled.filter(is_repeat), problem)
        return spooled.filter(pc.invert(is_repeat))

    def _reject_repeats(self, spooled: pa.RecordBatch, problem: str) -> None:
        for start in range(0, spooled.num_rows, _SLICE_ROWS):
            contents = _contents(*originals_of(spooled.slice(start, _SLICE_ROWS)))
            self.reject(
                [
                    RejectedRow(number, Cause.REPEATED_KEY, None, problem, content)
                    for number, content in contents
                ]
            )


def repeats_in(rows: Spool, table: Table, index: Index, space: SortSpace) -> pa.Array:
    """The numbers of the spooled rows that have the value of an earlier row in a unique index."""
    comparison = IndexComparison(table, index, may_guess=False)
    repeats: list[pa.Array] = []
    ties = KeepFirst(_NUMBER, lambda dropped: repeats.append(dropped[_NUMBER]))
    values = Spool(space, range(len(index.parts)), ties)

    def sorted_values(spooled: pa.RecordBatch) -> SortedBatch:
        folded = [comparison.folded(part, spooled[part.column]) for part in index.parts]
        batch = pa.record_batch([*folded, spooled[_NUMBER]], [*index.columns, _NUMBER])
        return values.sort(batch.filter(reduce(pc.and_, map(pc.is_valid, folded))))

    for batch in rows.map(sorted_values):
        values.add(batch)
    values.count_rows()  # This compares the batches with each other.
    values.discard()
    return pa.chunked_array(repeats, pa.int64()).combine_chunks()


def _bad_values(name: str, values: pa.Array, validate: ValidateColumn) -> dict[int, BadValue]:
    """The error for each row that has one. A value that comes many times is tried once."""
    encoded = values.dictionary_encode(null_encoding="encode")
    distinct = encoded.dictionary
    errors = all_refused(len(distinct), lambda rows: validate(name, distinct[rows]))
    if not errors:
        return {}
    indices = enumerate(encoded.indices.to_pylist())
    return {row: errors[index] for row, index in indices if index in errors}


def _contents(rows: pa.RecordBatch, numbers: pa.Array) -> Iterator[tuple[int, dict[str, object]]]:
    """Each row's number, and its `RejectedRow.content`."""
    columns = [as_text(each) if _needs_text(each.type) else each for each in rows.columns]
    values = pa.record_batch(columns, rows.schema.names).to_pylist()
    return zip(numbers.to_pylist(), ({"values": each} for each in values), strict=True)


def _needs_text(portable: pa.DataType) -> bool:
    kinds = (pa.types.is_temporal, pa.types.is_decimal, pa.types.is_floating)
    return any(is_kind(portable) for is_kind in kinds)
