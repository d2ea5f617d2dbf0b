"""Finds the rows that only a source or only a database has, whatever their order.

Values are compared, not their hashes. Both sides are read in step, and batches that are equal
cancel out. All others go into one spool, sorted by every column, with a count of 1 for the source's
rows and -1 for the database's. Wherever the sort finds equal rows it adds up their counts, and
drops those that make 0:

    source     a b c d         spool   b  c  d        left   c  1
    database   a b d e                 b  d  e               e -1
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import get_args

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import Pair, aligned, both_sides
from sqlnorm.databases.verifying.canonical import CanonicalColumn
from sqlnorm.native.compare import differences
from sqlnorm.normalize.sort.spool import SortedBatch, SortSpace, Spool
from sqlnorm.normalize.sort.ties import TiedBatch, TiePolicy
from sqlnorm.progress import Advance
from sqlnorm.reports import RowDifference, RowDifferenceKind, TableComparison

_MOST_EXAMPLES = 5  # Of each kind, so that many missing rows do not hide a changed one.
_SHOWN_BYTES = 100  # Of a value.
_BYTES_BEFORE_CHANGE = 20
_COUNT = "count"
_NULL = -1  # As a value's rank.


class _AddCounts(TiePolicy):
    """Equal rows become one, with the sum of their counts. If that is 0, none is left."""

    def resolve(self, tied: TiedBatch) -> pa.RecordBatch:
        is_last = pa.concat_arrays([pc.invert(tied.repeats_key()[1:]), pa.array([True])])
        totals = pc.cumulative_sum(tied.batch[_COUNT]).filter(is_last)
        counts = pc.subtract(totals, pa.concat_arrays([pa.array([0]), totals[:-1]]))
        is_left = pc.not_equal(counts, 0)
        rows = tied.batch.drop_columns(_COUNT).take(pc.indices_nonzero(is_last).filter(is_left))
        return rows.append_column(_COUNT, counts.filter(is_left))


class UnmatchedRows:
    """Compares the rows of one table, and counts the differences into its report.

    A spooled row has two columns for each of the table's: a rank, and the canonical value. The rank
    tells NULL from an empty value, and sorts short numbers before long ones.
    """

    def __init__(
        self, columns: Sequence[CanonicalColumn], report: TableComparison, space: SortSpace
    ) -> None:
        """The columns of the report's `key` come first. Without one, all of them match rows."""
        self._columns = columns
        self._report = report
        self._key_length = len(report.key) or len(columns)
        self._names = [name for place in range(len(columns)) for name in _names_at(place)]
        self._space = space
        self._spool = Spool(space, range(len(self._names)), _AddCounts())
        self._examples: Counter[RowDifferenceKind] = Counter()

    def compare(
        self, expected: Iterator[pa.RecordBatch], found: Iterator[pa.RecordBatch], advance: Advance
    ) -> None:
        """Read both sides to their ends. `advance` counts the database's rows."""
        pairs = _in_step(expected, found)
        for rows, unequal in self._space.workers.map(self._prepare, pairs, _size_of):
            self._report.database_rows += rows
            advance(rows)
            if unequal:
                self._spool.add(unequal)
        key = self._names[: 2 * self._key_length]
        only_expected = self._spool.map(lambda rows: rows.filter(pc.greater(rows[_COUNT], 0)))
        only_found = self._spool.map(lambda rows: rows.filter(pc.less(rows[_COUNT], 0)))
        for old, new in map(both_sides, aligned(only_expected, only_found, key)):
            self._count(old, new, key)
        self._spool.discard()
        self._report.first_rows.sort(key=lambda row: get_args(RowDifferenceKind).index(row.kind))

    def _prepare(self, pair: Pair) -> tuple[int, SortedBatch | None]:
        """The number of the database's rows, and both sides for the spool if they differ."""
        expected, found = pair
        if expected is not None and found is not None:
            sides = zip(self._columns, expected.columns, found.columns, strict=True)
            if all(column.are_equal(left, right) for column, left, right in sides):
                return found.num_rows, None
        counted = []
        if expected is not None:
            values = map(CanonicalColumn.expected, self._columns, expected.columns)
            counted.append(self._spooled(values, 1))
        if found is not None:
            values = map(CanonicalColumn.found, self._columns, found.columns)
            counted.append(self._spooled(values, -1))
        return 0 if found is None else found.num_rows, self._spool.sort(pa.concat_batches(counted))

    def _spooled(self, canonical: Iterable[pa.Array], count: int) -> pa.RecordBatch:
        arrays = []
        for column, values in zip(self._columns, canonical, strict=True):
            rank = pc.binary_length(values)
            if not column.is_number:
                rank = pc.min_element_wise(rank, pa.scalar(0, rank.type), skip_nulls=False)
            arrays += [rank.fill_null(_NULL), values.fill_null(b"")]
        counts = pa.repeat(count, len(arrays[0]))
        return pa.record_batch([*arrays, counts], [*self._names, _COUNT])

    def _count(self, expected: pa.RecordBatch, found: pa.RecordBatch, key: list[str]) -> None:
        """Count the unmatched rows in one range of keys. Two with one key are a changed row."""
        report = self._report
        in_expected, in_found, _ = differences(expected, found, key, self._names[len(key) :])
        is_extra, is_missing = pc.less(in_expected, 0), pc.less(in_found, 0)
        is_changed = pc.invert(pc.or_(is_extra, is_missing))
        before = expected.take(in_expected.filter(is_changed))
        after = found.take(in_found.filter(is_changed))
        report.changed += before.num_rows
        report.missing += pc.sum(expected[_COUNT], min_count=0).as_py() - before.num_rows
        report.extra += -pc.sum(found[_COUNT], min_count=0).as_py() - after.num_rows
        for place, column in enumerate(self._columns):
            unequal = (pc.not_equal(before[name], after[name]) for name in _names_at(place))
            if changes := reduce(pc.or_, unequal).true_count:
                earlier = report.column_changes.get(column.name, 0)
                report.column_changes[column.name] = earlier + changes
        for row in self._take_examples("changed", pa.arange(0, before.num_rows)):
            self._add_change(self._values(before, row), self._values(after, row))
        for row in self._take_examples("missing", in_expected.filter(is_missing)):
            key_values, others = self._shown_row(self._values(expected, row))
            report.first_rows.append(RowDifference("missing", key_values, others, {}))
        for row in self._take_examples("extra", in_found.filter(is_extra)):
            key_values, others = self._shown_row(self._values(found, row))
            report.first_rows.append(RowDifference("extra", key_values, {}, others))

    def _take_examples(self, kind: RowDifferenceKind, rows: pa.Array) -> list[int]:
        """As many of these rows as are still needed for examples."""
        wanted: list[int] = rows[: _MOST_EXAMPLES - self._examples[kind]].to_pylist()
        self._examples[kind] += len(wanted)
        return wanted

    def _values(self, rows: pa.RecordBatch, row: int) -> list[bytes | None]:
        spooled = [values[row].as_py() for values in rows.columns[:-1]]
        pairs = zip(spooled[::2], spooled[1::2], strict=True)
        return [None if rank == _NULL else value for rank, value in pairs]

    def _shown_row(
        self, values: list[bytes | None]
    ) -> tuple[dict[str, str | None], dict[str, str | None]]:
        """The key's values, and the others."""
        columns = zip(self._columns, values, strict=True)
        shown = [(column.name, _shown(column, value)) for column, value in columns]
        length = len(self._report.key)
        return dict(shown[:length]), dict(shown[length:])

    def _add_change(self, expected: list[bytes | None], found: list[bytes | None]) -> None:
        change = RowDifference("changed", self._shown_row(expected)[0], {}, {})
        for column, old, new in zip(self._columns, expected, found, strict=True):
            if old != new:
                start = _start_of_excerpt(old or b"", new or b"")
                change.source[column.name] = _shown(column, old, start)
                change.database[column.name] = _shown(column, new, start)
        self._report.first_rows.append(change)


def _names_at(place: int) -> tuple[str, str]:
    """The names of the spooled columns for one of the table's."""
    return f"rank {place}", f"value {place}"


def _in_step(left: Iterator[pa.RecordBatch], right: Iterator[pa.RecordBatch]) -> Iterator[Pair]:
    """Pairs of batches of equal length. A stream that has ended gives None."""
    left, right = filter(len, left), filter(len, right)
    first, second = next(left, None), next(right, None)
    while first is not None and second is not None:
        rows = min(len(first), len(second))
        yield first[:rows], second[:rows]
        first = first[rows:] if rows < len(first) else next(left, None)
        second = second[rows:] if rows < len(second) else next(right, None)
    if first is not None or second is not None:
        yield first, second
    yield from ((rest, None) for rest in left)
    yield from ((None, rest) for rest in right)


def _size_of(pair: Pair) -> int:
    return sum(rows.nbytes for rows in pair if rows is not None)


def _start_of_excerpt(old: bytes, new: bytes) -> int:
    """Where to start showing two values, so that their first difference is in sight."""
    ends = range(1, min(len(old), len(new)) + 1)
    same = bisect_left(ends, True, key=lambda end: old[:end] != new[:end])
    return 0 if same < _SHOWN_BYTES - _BYTES_BEFORE_CHANGE else same - _BYTES_BEFORE_CHANGE


def _shown(column: CanonicalColumn, value: bytes | None, start: int = 0) -> str | None:
    if value is None:
        return None
    part = value[start : start + _SHOWN_BYTES]
    shown = f"0x{part.hex()}" if column.is_binary else part.decode(errors="backslashreplace")
    if start:
        shown = f"...{shown}"
    return f"{shown}..." if start + len(part) < len(value) else shown
