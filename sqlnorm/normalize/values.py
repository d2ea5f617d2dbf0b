"""Validates a source's values, converts them to the portable form, and keeps statistics on them."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Context, Decimal, DecimalException, Inexact, InvalidOperation
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue
from sqlnorm.messages import excerpt, printable
from sqlnorm.model.bad_rows import first_null, first_refused
from sqlnorm.model.collations import collation_of
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.description import Description, is_calendar
from sqlnorm.model.table import Column
from sqlnorm.native import text, times
from sqlnorm.normalize.history import HistoryShare
from sqlnorm.normalize.mysql_form import mysql_values
from sqlnorm.normalize.plan import Plan

_LARGEST_INT64 = (1 << 63) - 1
_FLOAT_LIMIT = 3.402823466385289e38  # Every value of a FLOAT is below this.
_FIRST_YEAR = 1901  # Of MySQL's YEAR type.

# The times that have a MySQL form, as Arrow counts them: years 1 to 9999, and under 839 hours.
_DAY = 86_400_000_000  # In microseconds, like the hour.
_HOUR = _DAY // 24
_VALID_DATES = range(-719_162, 2_932_897)
_VALID_TIMESTAMPS = range(_VALID_DATES.start * _DAY, _VALID_DATES.stop * _DAY)
_VALID_DURATIONS = range(1 - 839 * _HOUR, 839 * _HOUR)

_MYSQL_FORM_PREFIX = "\0"  # No real column name holds a NUL.


def mysql_form_name(column: str) -> str:
    """The name of the extra column in which a batch carries a column's MySQL form."""
    return _MYSQL_FORM_PREFIX + column


def is_mysql_form_name(name: str) -> bool:
    """Whether a name is from `mysql_form_name`."""
    return name.startswith(_MYSQL_FORM_PREFIX)


def shown_value(scalar: pa.Scalar) -> str:
    """A value as a message quotes it."""
    value = scalar.as_py()
    if value is None:
        return "NULL"
    if isinstance(value, str):
        value = value.encode()
    return f"'{excerpt(value)}'" if isinstance(value, bytes) else str(value)


@dataclass
class ValueStats:
    """Statistics on a table's values, by column name.

    They are kept for all columns, since an ALTER TABLE after the rows may add a key on any of them.
    """

    escaped: Counter[str] = field(default_factory=Counter)
    zero_dates: Counter[str] = field(default_factory=Counter)
    bad_dates: Counter[str] = field(default_factory=Counter)  # Those that became NULL.
    longest: Counter[str] = field(default_factory=Counter)  # In bytes.
    highest_id: Counter[str] = field(default_factory=Counter)
    has_blank_enum: bool = False
    history: HistoryShare = field(default_factory=HistoryShare)
    # Those with a line that psql would misread in CSV. See sinks/postgres.py.
    columns_with_fragile_lines: set[str] = field(default_factory=set)
    dead_columns_with_data: set[str] = field(default_factory=set)
    # The errors to raise if a column turns out to be in the key.
    first_null: dict[str, BadValue] = field(default_factory=dict)
    first_invalid_time: dict[str, BadValue] = field(default_factory=dict)
    # The errors to raise if a column turns out to be boolean.
    first_non_boolean: dict[str, BadValue] = field(default_factory=dict)

    def add(self, later: "ValueStats", rows_before: int) -> None:
        """Add the statistics of a batch that has `rows_before` rows before it."""
        self.escaped += later.escaped
        self.zero_dates += later.zero_dates
        self.bad_dates += later.bad_dates
        self.longest |= later.longest  # The union of two Counters takes the larger values.
        self.highest_id |= later.highest_id
        self.has_blank_enum |= later.has_blank_enum
        self.history.add(later.history)
        self.columns_with_fragile_lines |= later.columns_with_fragile_lines
        self.dead_columns_with_data |= later.dead_columns_with_data
        for name, bad in later.first_null.items():
            self.first_null.setdefault(name, bad.in_row(rows_before + bad.row))
        for name, bad in later.first_invalid_time.items():
            self.first_invalid_time.setdefault(name, bad.in_row(rows_before + bad.row))
        for name, bad in later.first_non_boolean.items():
            self.first_non_boolean.setdefault(name, bad.in_row(rows_before + bad.row))


class Converter:
    """Converts a source's values to the portable form. A value that is invalid raises BadValue.

    Integers keep their MySQL widths here, so that they take less room in the sort, and booleans
    stay 0 and 1. A cast to the portable type finishes both.
    """

    def __init__(
        self,
        plan: Plan,
        *,
        portable: bool = True,
        mysql: bool = False,
        stored_as: Description | None = None,
        find_nulls: bool = False,
    ) -> None:
        """`portable` and `mysql` say which forms the sinks need.

        The input is in the MySQL form, or with `stored_as`, in that description's portable form.
        With `find_nulls`, each column's first NULL goes into `stats`, for validating a key.
        """
        self._plan = plan
        self._find_nulls = find_nulls
        self._needs_portable = portable
        self._needs_mysql = mysql
        self._stored_as = stored_as
        self.stats = ValueStats()

    def convert_batch(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Convert the plan's declared columns. Any MySQL forms that are needed come after them."""
        converted = {}
        mysql_forms = {}
        for column, values in zip(self._plan.declared.columns, batch.columns, strict=True):
            converted[column.name] = self.convert_column(column, values)
            # For any other column, the sink derives the MySQL form from the portable one.
            is_time = pa.types.is_temporal(converted[column.name].type)
            if self._needs_mysql and (is_time or column.name in self._plan.as_text):
                mysql_forms[mysql_form_name(column.name)] = self.in_mysql_form(column, values)
        rows = pa.record_batch(converted | mysql_forms)
        self.stats.history = HistoryShare.of(rows)
        return rows

    def in_mysql_form(self, column: Column, values: pa.Array) -> pa.Array:
        """A column of the input in the MySQL form."""
        if self._stored_as is None:
            return values
        return mysql_values(self._stored_as, column, values)

    def convert_column(self, column: Column, values: pa.Array) -> pa.Array:
        """Convert one column of the input."""
        wanted = self._plan.portable_type(column)
        if self._find_nulls and values.null_count and not column.generated:
            self._note_null(column, values)
        if self._stored_as is not None:
            if pa.types.is_temporal(values.type):
                _validate_time_range(column, values)
            if values.type == wanted and self._can_pass_through(column, values):
                return values
        return self._from_mysql_form(column, self.in_mysql_form(column, values), wanted)

    def _can_pass_through(self, column: Column, portable: pa.Array) -> bool:
        """Whether these are valid times, floats or decimals, which converting would not change.

        Integers and strings need no parsing, so they take the usual way. So do invalid values,
        which get their error there.
        """
        try:
            if column.name in self._plan.description.packed_times:
                if pa.types.is_timestamp(portable.type):
                    portable.cast(pa.timestamp("s", "UTC"))  # Fails on a fraction of a second.
            elif pa.types.is_decimal(portable.type):
                portable.validate(full=True)  # Fails on too many digits.
        except pa.ArrowInvalid:
            return False
        if pa.types.is_floating(portable.type) or pa.types.is_decimal(portable.type):
            return _is_in_range(portable, column.type)
        return bool(pa.types.is_temporal(portable.type))

    def _from_mysql_form(self, column: Column, values: pa.Array, wanted: pa.DataType) -> pa.Array:
        if pa.types.is_integer(wanted) or pa.types.is_boolean(wanted):
            return self._integers(column, values, wanted)
        if pa.types.is_integer(values.type):  # --text names the column.
            return pc.cast(values, wanted)
        if pa.types.is_temporal(wanted):
            return self._times(column, values, wanted)
        if wanted in (pa.string(), pa.binary()):
            return self._strings(column, values, wanted)
        return _numbers(column, values, wanted)

    def _note_null(self, column: Column, values: pa.Array) -> None:
        problem = "is NULL, which a key cannot be."
        self.stats.first_null[column.name] = BadValue(first_null(values), column.name, problem)

    def _integers(self, column: Column, values: pa.Array, wanted: pa.DataType) -> pa.Array:
        # Any column may be declared AUTO_INCREMENT after the rows, as phpMyAdmin does it.
        highest = pc.max(values).as_py() or 0
        self.stats.highest_id[column.name] = highest
        # A late ALTER TABLE may also change a TINYINT's display width to 1.
        if pa.types.is_boolean(wanted) or column.type.name == "tinyint":
            self._find_non_boolean(column, values, wanted)
        if column.type.name == "year":
            _validate_years(column, values)
        if values.type == pa.uint64() and wanted == pa.int64():
            if highest > _LARGEST_INT64:
                problem = "which is out of range for the signed 64 bits that MediaWiki's ids get"
                raise _first_bad(column, values, lambda value: value > _LARGEST_INT64, problem)
            return values.view(wanted)
        return values

    def _find_non_boolean(self, column: Column, values: pa.Array, wanted: pa.DataType) -> None:
        lowest, highest = _lowest_and_highest(values)
        if lowest >= 0 and highest <= 1:
            return
        is_boolean = pc.is_in(values, pa.array([0, 1, None], values.type))
        row = pc.index(is_boolean, False).as_py()
        advice = {
            "booleans": "Without --booleans, such columns stay numbers.",
            "text": f"To keep only this one as text, pass --text {printable(column.name)}.",
        }
        bad = BadValue(row, column.name, f"holds {values[row]}, but a boolean is 0 or 1.", advice)
        # Until the key is known, the column may yet be declared AUTO_INCREMENT, and stay a number.
        may_be_counter = self._find_nulls and not column.nullable and column.default is None
        if pa.types.is_boolean(wanted) and not may_be_counter:
            raise bad
        self.stats.first_non_boolean[column.name] = bad

    def _times(self, column: Column, values: pa.Array, wanted: pa.DataType) -> pa.Array:
        parsed, zero_count, first_zero, first_impossible = times.parse(values, wanted)
        self.stats.zero_dates[column.name] = zero_count
        first_lost = first_zero
        if first_impossible >= 0 and self._plan.nulls_bad_dates and is_calendar(wanted):
            self.stats.bad_dates[column.name] = parsed.null_count - values.null_count - zero_count
            first_lost = first_impossible
        elif first_impossible >= 0:
            bad = _impossible_time(column, values, first_impossible, wanted)
            if self._needs_portable:
                raise bad
            self.stats.first_invalid_time[column.name] = bad
            return parsed
        if first_lost >= 0:
            problem = "which would become NULL, and it is in the key"
            bad = _bad_value(column, values, first_lost, problem)
            self.stats.first_invalid_time[column.name] = bad
        return parsed

    def _strings(self, column: Column, values: pa.Array, wanted: pa.DataType) -> pa.Array:
        if column.name not in self._plan.as_text:
            values = self._as_mysql_stores(column, values)
        if wanted == pa.string():
            values, escaped_count = text.escape(values)
            self.stats.escaped[column.name] = escaped_count
            if text.has_fragile_line(values):
                self.stats.columns_with_fragile_lines.add(column.name)
        self.stats.longest[column.name] = text.longest(values)
        return values

    def _as_mysql_stores(self, column: Column, values: pa.Array) -> pa.Array:
        """Trim, pad and respell as a server would. Only handwritten INSERTs need it."""
        declared = column.type
        if declared.name == "char":
            return pc.ascii_rtrim(values.view(pa.string()), " ").view(pa.binary())
        if declared.name == "binary":
            return pc.ascii_rpad(values.view(pa.string()), declared.size, "\0").view(pa.binary())
        if declared.family is Family.LABEL:
            return self._labels(column, values)
        return values

    def _labels(self, column: Column, values: pa.Array) -> pa.Array:
        declared = column.type
        used = pc.unique(values).drop_null().to_pylist()
        if declared.name == "enum" and b"" in used:
            self.stats.has_blank_enum = True
        members = set(declared.members)  # An ENUM may have 65,535.
        respelled = {
            label: _stored_label(declared, label) for label in used if label not in members
        }
        if unknown := {label for label, stored in respelled.items() if stored is None}:
            problem = f"which is not in its {declared.name.upper()}"
            raise _first_bad(column, values, lambda label: label in unknown, problem)
        if all(label == stored for label, stored in respelled.items()):
            return values
        return pa.array([respelled.get(label, label) for label in values.to_pylist()], pa.binary())


def _stored_label(declared: ColumnType, label: bytes) -> bytes | None:
    """An ENUM or SET value as a server would store it, or None if it would refuse the value."""
    if declared.charset != "binary":
        label = label.rstrip(b" ")
    pieces = label.split(b",") if declared.name == "set" else [label]
    chosen = set()
    for piece in pieces:
        matches = [piece] if piece in declared.members else _members_like(declared, piece)
        if not matches and label.isdigit() and len(label) < 6:  # So a server reads it as a number.
            return declared.label_numbered(int(label))
        if label and len(matches) != 1:
            return None
        chosen.update(matches)
    return b",".join(member for member in dict.fromkeys(declared.members) if member in chosen)


def _impossible_time(column: Column, values: pa.Array, row: int, wanted: pa.DataType) -> BadValue:
    if not is_calendar(wanted):
        return _bad_value(column, values, row, "which is an impossible time")
    bad = _bad_value(column, values, row, "which is an impossible date")
    bad.advice["bad_dates"] = "To make such dates NULL, pass --bad-dates null."
    return bad


def _members_like(declared: ColumnType, label: bytes) -> list[bytes]:
    """The members that equal a label but for its case or, if the collation agrees, its accents."""

    def equal_under(fold: Callable[[str], str]) -> list[bytes]:
        def folded(value: bytes) -> str:
            return "".join(map(fold, value.decode(errors="surrogateescape")))

        return [member for member in declared.members if folded(member) == folded(label)]

    fold = collation_of(declared, None, may_guess=False).fold
    return (fold and equal_under(fold)) or equal_under(str.lower)


def _validate_years(column: Column, values: pa.Array) -> None:
    def is_too_short(year: int) -> bool:
        if year == 0:  # In a YEAR(2) that means 2000, and otherwise it is MySQL's zero year.
            return column.type.size == 2
        return year < _FIRST_YEAR

    if any(map(is_too_short, pc.unique(values).drop_null().to_pylist())):
        raise _first_bad(column, values, is_too_short, "which is not a YEAR of four digits")


def _validate_time_range(column: Column, portable: pa.Array) -> None:
    """Raise BadValue for a portable time that no MySQL column could hold."""
    if pa.types.is_date(portable.type):
        counts, valid = portable.view(pa.int32()), _VALID_DATES
    elif pa.types.is_timestamp(portable.type):
        counts, valid = portable.view(pa.int64()), _VALID_TIMESTAMPS
    else:
        counts, valid = portable.view(pa.int64()), _VALID_DURATIONS
    lowest, highest = _lowest_and_highest(counts)
    if lowest in valid and highest in valid:
        return
    row = _first_row_where(counts, lambda count: count not in valid)
    raise BadValue(row, column.name, f"holds a time that is out of range for {column.type}.")


def _numbers(column: Column, digits: pa.Array, wanted: pa.DataType) -> pa.Array:
    """Parse the text of floats or decimals."""

    def parse(some_digits: pa.Array) -> pa.Array | None:
        try:
            if pa.types.is_decimal(wanted):
                numbers = _decimals(some_digits.view(pa.string()), wanted)
            else:
                numbers = pc.cast(some_digits.view(pa.string()), wanted)
        except (pa.ArrowInvalid, DecimalException):
            return None
        return numbers if _is_in_range(numbers, column.type) else None

    numbers = parse(digits)
    if numbers is None:
        row = first_refused(digits, parse)
        raise _bad_value(column, digits, row, f"which is out of range for {column.type}")
    return numbers


def _decimals(digits: pa.Array, wanted: pa.DataType) -> pa.Array:
    # Arrow's cast overflows on long numbers and crashes on large exponents, so it gets neither.
    integer_digits = wanted.precision - wanted.scale
    plain_number = rf"^-?0*\d{{0,{integer_digits}}}(\.\d{{0,{wanted.scale}}})?$"
    if pc.all(pc.match_substring_regex(digits, plain_number), min_count=0).as_py():
        return pc.cast(digits, wanted)
    lossless = Context(wanted.precision, traps=[Inexact, InvalidOperation])
    last_place = Decimal(1).scaleb(-wanted.scale)
    numbers = [
        None if number is None else lossless.quantize(Decimal(number, lossless), last_place)
        for number in digits.to_pylist()
    ]
    return pa.array(numbers, wanted)


def _is_in_range(numbers: pa.Array, declared: ColumnType) -> bool:
    """Whether floats or decimals are finite, small enough for a FLOAT, and of an allowed sign."""
    lowest, highest = _lowest_and_highest(numbers)
    if declared.unsigned and lowest < 0:
        return False
    limit = _FLOAT_LIMIT if declared.name == "float" else math.inf
    return bool(max(-lowest, highest) < limit)


def _lowest_and_highest(numbers: pa.Array) -> tuple[Any, Any]:
    """Both are 0 if all values are NULL."""
    extremes = pc.min_max(numbers).as_py()
    return extremes["min"] or 0, extremes["max"] or 0


def _first_row_where(values: pa.Array, is_bad: Callable[[Any], bool]) -> int:
    rows = enumerate(values.to_pylist())
    return next(row for row, value in rows if value is not None and is_bad(value))


def _first_bad(
    column: Column, values: pa.Array, is_bad: Callable[[Any], bool], problem: str
) -> BadValue:
    return _bad_value(column, values, _first_row_where(values, is_bad), problem)


def _bad_value(column: Column, values: pa.Array, row: int, problem: str) -> BadValue:
    advice = {"text": f"Pass --text {printable(column.name)} to keep the column as text."}
    return BadValue(row, column.name, f"holds {shown_value(values[row])}, {problem}.", advice)
