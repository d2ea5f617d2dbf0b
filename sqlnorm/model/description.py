"""A normalized table's description, and the Arrow type of each column in the portable form."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.table import Column, Table

UTC_TIME = pa.timestamp("us", "UTC")
METADATA_KEY = b"sqlnorm"  # Under which a file's metadata holds its table's description.

_TIMES = {
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "timestamp": UTC_TIME,
    "time": pa.duration("us"),
}
_MOST_DECIMAL128_DIGITS = 38


def is_calendar(arrow_type: pa.DataType) -> bool:
    """Whether it is a date or a timestamp: a type in which MySQL allows zero dates."""
    return bool(pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type))


def plain_type(declared: ColumnType) -> pa.DataType:
    """The portable type of a column of which only the MySQL type is known."""
    if declared.family in (Family.INTEGER, Family.BIT):
        # Signed, so that subtracting works; and no narrower than Postgres's narrowest.
        bits = declared.limits[1].bit_length()
        signed = (pa.int16(), pa.int32(), pa.int64())
        return next((integer for integer in signed if bits < integer.bit_width), pa.uint64())
    if declared.family is Family.DECIMAL:
        is_small = (declared.size or 0) <= _MOST_DECIMAL128_DIGITS
        return (pa.decimal128 if is_small else pa.decimal256)(declared.size, declared.scale)
    if declared.family is Family.TIME:
        return _TIMES[declared.name]
    return {Family.FLOAT: pa.float64(), Family.BYTES: pa.binary()}.get(declared.family, pa.string())


@dataclass(frozen=True)
class Description:
    """All that is needed, beside the portable rows, to write a table in any format."""

    table: Table
    reference: str | None = None  # The MediaWiki release or the file that it was checked against.
    is_mediawiki: bool = False
    packed_times: frozenset[str] = frozenset()  # Strings that hold MediaWiki's 14-digit times.
    as_text: frozenset[str] = frozenset()  # The columns that --text named.
    had_zero_dates: frozenset[str] = frozenset()  # There a NULL may stand for a zero date.
    booleans: frozenset[str] = frozenset()  # TINYINT(1) and BIT(1) columns that hold only 0 and 1.
    as_bytes: frozenset[str] = frozenset()  # MediaWiki's strings that hold no text.

    def portable_type(self, column: Column) -> pa.DataType:
        """A column's type in the portable form."""
        if column.name in self.as_text:
            return pa.string()
        if column.name in self.packed_times:
            return UTC_TIME
        if column.name in self.booleans and column.type.family in (Family.INTEGER, Family.BIT):
            return pa.bool_()
        if self.is_mediawiki and column.type.name == "bigint":
            return pa.int64()
        if self.is_mediawiki and column.type.is_string:
            return pa.binary() if column.name in self.as_bytes else pa.string()
        return plain_type(column.type)

    @cached_property
    def schema(self) -> pa.Schema:
        """The schema of the portable rows. A date outside the key may be NULL, for a zero date."""
        fields = []
        for column in self.table.columns:
            arrow_type = self.portable_type(column)
            may_be_zero = is_calendar(arrow_type) and column.name not in self.table.key
            fields.append(pa.field(column.name, arrow_type, column.nullable or may_be_zero))
        return pa.schema(fields)
