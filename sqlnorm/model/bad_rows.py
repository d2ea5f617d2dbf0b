"""Finding the bad rows, once a whole column has failed a check."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue
from sqlnorm.messages import named

REJECTS_ADVICE = {"rejects": "To set such rows aside and keep the rest, pass --rejects FILE."}


class Cause(StrEnum):
    """Why a row was rejected, as the rejects file says it."""

    BAD_VALUE = "bad-value"
    REPEATED_KEY = "repeated-key"
    WRONG_LENGTH = "wrong-length"


class RejectedRow(NamedTuple):
    """A row that would have stopped the run, had --rejects not been given."""

    number: int  # Among its table's rows in the source, counted from 1.
    cause: Cause
    column: str | None  # The one with the bad value, if that is the cause.
    problem: str
    content: Mapping[str, object]  # Its values, as the fields of its line in the rejects file.

    @classmethod
    def of(cls, bad: BadValue, number: int, content: Mapping[str, object]) -> "RejectedRow":
        """A row that is rejected for a value."""
        problem = f"Column {named(bad.column)} {bad.problem}"
        return cls(number, Cause.BAD_VALUE, bad.column, problem, content)


def first_null(values: pa.Array) -> int:
    """The position of the first NULL. There must be one."""
    row: int = pc.indices_nonzero(values.is_null())[0].as_py()
    return row


def first_refused(values: pa.Array, convert: Callable[[pa.Array], pa.Array | None]) -> int:
    """The position of the first value that `convert` refuses, found by bisection.

    `convert` takes a whole array, and returns None if any value in it is bad.
    """
    start, stop = 0, len(values)
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (start, middle) if convert(values[start:middle]) is None else (middle, stop)
    return start


def all_refused(count: int, convert: Callable[[slice], object]) -> dict[int, BadValue]:
    """The error for each of `count` rows that `convert` refuses, by position.

    `convert` takes a range of the rows, and raises BadValue for any bad one among them. A range
    that fails is also halved, so that many bad rows do not take quadratic time.
    """
    errors = {}
    untried = [(0, count)]
    while untried:
        start, stop = untried.pop()
        try:
            convert(slice(start, stop))
        except BadValue as bad:
            row = start + bad.row
            errors[row] = bad.with_traceback(None)  # Its frames would keep their arrays alive.
            cuts = sorted({start, (start + stop) // 2, row, row + 1, stop})
            untried += [piece for piece in pairwise(cuts) if piece[0] != row]
    return errors
