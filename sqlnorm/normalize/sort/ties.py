"""What the sort does about rows that have the same key."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import DumpError

# Makes the error for two rows with one key, given the rows and, where known, their numbers.
DescribeRepeatedKey = Callable[[pa.RecordBatch, Sequence[int]], DumpError]


@dataclass(frozen=True)
class TiedBatch:
    """A batch in key order, in which some rows have the same key."""

    batch: pa.RecordBatch
    key: Sequence[int]  # The positions of its columns.
    example: pa.RecordBatch  # Two such rows.
    example_numbers: Sequence[int]  # Their numbers in the source, where those are known.

    def repeats_key(self) -> pa.Array:
        """For each row, whether the row before it has the same key."""
        columns = [self.batch.column(position) for position in self.key]
        equal = reduce(pc.and_, (pc.equal(values[1:], values[:-1]) for values in columns))
        return pa.concat_arrays([pa.array([False]), equal])


class TiePolicy(ABC):
    """Resolves ties wherever the sort finds them: in one batch, or in any merge."""

    drops_rows: ClassVar[bool] = True

    @abstractmethod
    def resolve(self, tied: TiedBatch) -> pa.RecordBatch:
        """Return the batch with one row for each key, or raise DumpError. Any thread may call."""


@dataclass(frozen=True)
class Refuse(TiePolicy):
    """Every tie is an error."""

    drops_rows = False
    describe: DescribeRepeatedKey

    def resolve(self, tied: TiedBatch) -> pa.RecordBatch:
        raise self.describe(tied.example, tied.example_numbers)


@dataclass(frozen=True)
class DropIdentical(TiePolicy):
    """Rows that are equal in every column count once. Any other tie is an error."""

    # Makes the error, given one of the rows and the columns in which another differs from it.
    describe: Callable[[pa.RecordBatch, Sequence[str]], DumpError]

    def resolve(self, tied: TiedBatch) -> pa.RecordBatch:
        batch, repeats_key = tied.batch, tied.repeats_key()
        later = batch.filter(repeats_key)
        earlier = batch[:-1].filter(repeats_key[1:])
        differences = list(map(differ, earlier.columns, later.columns))
        row = pc.index(reduce(pc.or_, differences), True).as_py()
        if row >= 0:
            columns = zip(batch.schema.names, differences, strict=True)
            names = [name for name, differs in columns if differs[row].as_py()]
            raise self.describe(later[row : row + 1], names)
        return batch.filter(pc.invert(repeats_key))


@dataclass(frozen=True)
class KeepFirst(TiePolicy):
    """Of the rows with one key, the one with the lowest number stays."""

    number_column: str
    on_dropped: Callable[[pa.RecordBatch], None]  # Each merge calls it with the rows it drops.

    def resolve(self, tied: TiedBatch) -> pa.RecordBatch:
        repeats_key = tied.repeats_key()
        starts_key = pc.invert(repeats_key)
        groups = pc.cumulative_sum(starts_key.cast(pa.int64()))
        places = pa.table({"group": groups, "number": tied.batch[self.number_column]})
        order = pc.sort_indices(places, [("group", "ascending"), ("number", "ascending")])
        self.on_dropped(tied.batch.take(order.filter(repeats_key)))
        return tied.batch.take(order.filter(starts_key))


def differ(first: pa.Array, second: pa.Array) -> pa.Array:
    """Where two arrays have different values. NULL equals NULL."""
    return pc.coalesce(pc.not_equal(first, second), pc.xor(first.is_null(), second.is_null()))
