"""Exact values into portable ones, a batch at a time, and a tally of what that took."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Context, Decimal, DecimalException, Inexact, InvalidOperation

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue
from sqlnorm.messages import excerpt, printable
from sqlnorm.model.bad_rows import first_null, first_refused
from sqlnorm.model.column_types import Family
from sqlnorm.model.description import is_calendar
from sqlnorm.model.table import Column
from sqlnorm.native import text, times
from sqlnorm.normalize.plan import Plan

_LARGEST_SIGNED = (1 << 63) - 1
_LARGEST_FLOAT = 3.402823466385289e38


def shadow_name(column: str) -> str:
    """Where a column's exact values travel beside its portable ones. No real name holds a NUL."""
    return f"\0{column}"


def shown_value(scalar: pa.Scalar) -> str:
    """A value as a message quotes it."""
    value = scalar.as_py()
    if isinstance(value, str | bytes):
        return f"'{excerpt(value.encode() if isinstance(value, str) else value)}'"
    return "NULL" if value is None else str(value)


@dataclass
class ValueStats:
    """What was seen in the values. It covers all that an ALTER TABLE after the rows may need."""

    escaped: Counter[str] = field(default_factory=Counter)
    zero_dates: Counter[str] = field(default_factory=Counter)
    longest: Counter[str] = field(default_factory=Counter)  # In bytes.
    highest_id: Counter[str] = field(default_factory=Counter)
    has_blank_enum: bool = False
    dead_in_use: set[str] = field(default_factory=set)
    # For each column, its first NULL, and the first other value that bars it from the key.
    nulls: dict[str, BadValue] = field(default_factory=dict)
    unfit_for_key: dict[str, BadValue] = field(default_factory=dict)

    def add(self, later: "ValueStats", rows_before: int) -> None:
        self.escaped += later.escaped
        self.zero_dates += later.zero_dates
        self.longest |= later.longest
        self.highest_id |= later.highest_id
        self.has_blank_enum |= later.has_blank_enum
        self.dead_in_use |= later.dead_in_use
        for own, more in ((self.nulls, later.nulls), (self.unfit_for_key, later.unfit_for_key)):
            for name, bad in more.items():
                own.setdefault(name, bad.in_row(rows_before + bad.row))


class Converter:
    """Integers keep MySQL's widths here, so that they take less room in the sort."""

    def __init__(self, plan: Plan, *, portable: bool = True, exact: bool = False) -> None:
        self._plan = plan
        self._portable = portable
        self._exact = exact
        self.stats = ValueStats()

    def batch(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The dump's columns in the dump's order, then their shadows."""
        arrays = dict.fromkeys(batch.schema.names)
        for column, values in zip(self._plan.dump.columns, batch.columns, strict=True):
            arrays[column.name] = converted = self.column(column, values)
            # Any other column's exact values can be had back from the portable ones.
            if self._exact and (
                pa.types.is_temporal(converted.type) or column.name in self._plan.as_text
            ):
                arrays[shadow_name(column.name)] = values
        return pa.RecordBatch.from_arrays(list(arrays.values()), list(arrays))

    def column(self, column: Column, values: pa.Array) -> pa.Array:
        wanted = self._plan.portable_type(column)
        if values.null_count and not column.generated:
            self._note_null(column, values)
        if pa.types.is_integer(wanted):
            return self._integers(column, values, wanted)
        if pa.types.is_integer(values.type):
            return pc.cast(values, wanted)
        if pa.types.is_temporal(wanted):
            return self._times(column, values, wanted)
        if wanted not in (pa.string(), pa.binary()):
            return _numbers(column, values, wanted)
        if column.name not in self._plan.as_text:
            values = self._as_mysql_stores(column, values)
        if wanted == pa.string():
            values, self.stats.escaped[column.name] = text.escape(values)
        self.stats.longest[column.name] = text.longest(values)
        return values

    def _note_null(self, column: Column, values: pa.Array) -> None:
        if not self._plan.dump.primary_key:  # Then one may yet be declared on this column.
            bad = BadValue(first_null(values), column.name, "is NULL, which a key cannot be.")
            self.stats.nulls[column.name] = bad

    def _integers(self, column: Column, values: pa.Array, wanted: pa.DataType) -> pa.Array:
        narrows = values.type == pa.uint64() and wanted == pa.int64()
        # Any column may be declared AUTO_INCREMENT after the rows, as phpMyAdmin does it.
        highest = self.stats.highest_id[column.name] = pc.max(values).as_py() or 0
        if narrows and highest > _LARGEST_SIGNED:
            problem = "which is past the signed 64 bits that MediaWiki's ids are given"
            _refuse(column, values, lambda value: value > _LARGEST_SIGNED, problem)
        if column.type.name == "year":
            no_years = range(0 if column.type.size == 2 else 1, 1901)  # In a YEAR(2), 0 is 2000.
            if any(year in no_years for year in pc.unique(values).drop_null().to_pylist()):
                _refuse(column, values, no_years.__contains__, "which is not a YEAR of four digits")
        return values.view(wanted) if narrows else values

    def _times(self, column: Column, values: pa.Array, wanted: pa.DataType) -> pa.Array:
        parsed, zeros, first_zero, first_impossible = times.parse(values, wanted)
        self.stats.zero_dates[column.name] = zeros
        if first_impossible >= 0:
            kind = "date" if is_calendar(wanted) else "time"
            bad = _bad(column, values, first_impossible, f"which is an impossible {kind}")
            if self._portable:
                raise bad
            self.stats.unfit_for_key[column.name] = bad
        elif zeros:
            problem = "which would become NULL, and it is in the key"
            self.stats.unfit_for_key[column.name] = _bad(column, values, first_zero, problem)
        return parsed

    def _as_mysql_stores(self, column: Column, values: pa.Array) -> pa.Array:
        """Dump tools write values as they are stored. People who write INSERTs do not."""
        declared = column.type
        if declared.name == "char":
            return pc.ascii_rtrim(values.view(pa.string()), " ").view(pa.binary())
        if declared.name == "binary":
            return pc.ascii_rpad(values.view(pa.string()), declared.size, "\0").view(pa.binary())
        if declared.family is Family.LABEL:
            used = set(pc.unique(values).to_pylist()) - {None}
            self.stats.has_blank_enum |= declared.name == "enum" and b"" in used
            members = set(declared.members)  # An ENUM may have 65,535.
            stored = {
                label: label if label in members else _stored_label(column, label) for label in used
            }
            if None in stored.values():
                problem = f"which is not in its {declared.name.upper()}"
                _refuse(column, values, lambda label: stored[label] is None, problem)
            if any(label != spelling for label, spelling in stored.items()):
                return pa.array(map(stored.get, values.to_pylist()), pa.binary())
        return values


def _stored_label(column: Column, label: bytes) -> bytes | None:
    members = column.type.members
    if column.type.charset != "binary":
        label = label.rstrip(b" ")
    chosen = set()
    for piece in label.split(b",") if column.type.name == "set" else [label]:
        alike = [piece] if piece in members else [m for m in members if m.lower() == piece.lower()]
        if label and len(alike) != 1:
            return None
        chosen.update(alike)
    return b",".join(member for member in dict.fromkeys(members) if member in chosen)


def _decimals(digits: pa.Array, wanted: pa.DataType) -> pa.Array:
    """Arrow's cast wraps long numbers round and crashes on large exponents, so it gets neither."""
    whole = wanted.precision - wanted.scale
    fitting = rf"^-?0*\d{{0,{whole}}}(\.\d{{0,{wanted.scale}}})?$"
    if pc.all(pc.match_substring_regex(digits, fitting), min_count=0).as_py():
        return pc.cast(digits, wanted)
    exactly = Context(wanted.precision, traps=[Inexact, InvalidOperation])
    step = Decimal(1).scaleb(-wanted.scale)
    numbers = [
        number and exactly.quantize(Decimal(number, exactly), step) for number in digits.to_pylist()
    ]
    return pa.array(numbers, wanted)


def _numbers(column: Column, values: pa.Array, wanted: pa.DataType) -> pa.Array:
    declared = column.type
    limit = _LARGEST_FLOAT if declared.name == "float" else math.inf

    def cast(digits: pa.Array) -> pa.Array | None:
        try:
            if pa.types.is_decimal(wanted):
                numbers = _decimals(digits.view(pa.string()), wanted)
            else:
                numbers = pc.cast(digits.view(pa.string()), wanted)
        except (pa.ArrowInvalid, DecimalException):
            return None
        low, high = (end.as_py() or 0 for end in pc.min_max(numbers).values())
        in_range = max(-low, high) < limit and (low >= 0 or not declared.unsigned)
        return numbers if in_range else None

    if (numbers := cast(values)) is not None:
        return numbers
    raise _bad(column, values, first_refused(values, cast), f"which is out of range for {declared}")


def _bad(column: Column, values: pa.Array, row: int, problem: str) -> BadValue:
    value = values[row].as_py()
    shown = f"'{excerpt(value)}'" if isinstance(value, bytes) else value
    advice = f"Pass --text {printable(column.name)} to keep the column as text."
    return BadValue(row, column.name, f"holds {shown}, {problem}.", {"text": advice})


def _refuse(column: Column, values: pa.Array, is_bad: Callable[..., bool], problem: str) -> None:
    for row, value in enumerate(values.to_pylist()):
        if value is not None and is_bad(value):
            raise _bad(column, values, row, problem)
