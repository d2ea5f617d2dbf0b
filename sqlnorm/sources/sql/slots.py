"""Describes a column to the scanner (native/scan.pyx): its kind of value, limits and default."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.table import Column, Computed
from sqlnorm.native.scan import Holds, Layout, Scanner, Written
from sqlnorm.sources.sql import expressions
from sqlnorm.sources.sql.stored_values import StoredValues

_HOLDS = {
    Family.INTEGER: Holds.INTEGER,
    Family.BIT: Holds.BIT_FIELD,
    Family.DECIMAL: Holds.DECIMAL,
    Family.LABEL: Holds.LABEL,
}
_HOLDS_BY_NAME = {
    "year": Holds.YEAR,
    "float": Holds.FLOAT,
    "double": Holds.DOUBLE,
    "date": Holds.DATE,
    "datetime": Holds.DATETIME,
    "timestamp": Holds.DATETIME,
    "time": Holds.TIME,
}
_RANGED = (Holds.INTEGER, Holds.BIT_FIELD, Holds.YEAR)
_SIGNED = (pa.int8(), pa.int16(), pa.int32(), pa.int64())
_UNSIGNED = (pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64())


def mysql_form_type(declared: ColumnType) -> pa.DataType:
    """The Arrow type that holds a column's values in the MySQL form."""
    if declared.family not in (Family.INTEGER, Family.BIT):
        return pa.binary()
    lowest, highest = declared.limits
    if lowest < 0:
        return next(signed for signed in _SIGNED if highest.bit_length() < signed.bit_width)
    return next(unsigned for unsigned in _UNSIGNED if highest.bit_length() <= unsigned.bit_width)


@dataclass(frozen=True)
class Slot:
    """A column as the scanner needs to know it."""

    holds: Holds
    type: pa.DataType
    nullable: bool
    generated: bool
    lowest: int
    highest: int
    default: bytes  # SQL, or empty if a value must be given.
    size: int = 0
    scale: int = -1  # The decimals of a number or of a second. A plain FLOAT or DOUBLE has -1.
    convert: Callable[[Written, bytes], bytes | None] | None = None

    @classmethod
    def of(cls, column: Column, values: StoredValues | None = None) -> "Slot":
        """The slot for a column. `values` converts what is not written as it is stored."""
        declared = column.type
        holds = _HOLDS_BY_NAME.get(declared.name, _HOLDS.get(declared.family, Holds.STRING))
        lowest, highest = declared.limits if holds in _RANGED else (0, 0)
        size, scale = declared.size or 0, -1 if declared.scale is None else declared.scale
        if declared.family is Family.TIME:
            scale = size
        return cls(
            holds,
            mysql_form_type(declared),
            column.nullable,
            column.generated,
            lowest,
            highest,
            default_as_sql(column),
            size,
            scale,
            partial((values or StoredValues()).convert, column),
        )


def default_as_sql(column: Column) -> bytes:
    """A column's default for the scanner, with the comma that ends it. Empty if it has none."""
    if column.default is Computed.NOW:  # Like any default of a TIMESTAMP, it is given in UTC.
        clock = b"UTC_TIMESTAMP" if column.type.name == "timestamp" else b"NOW"
        return b"%b(%d)," % (clock, column.type.size or 0)
    # A TIMESTAMP's expression would give a local time.
    if column.default_expression and column.type.name != "timestamp":
        sql = b"(%b)" % column.default_expression.encode()
        return sql + b"," if expressions.can_evaluate(sql) else b""
    if column.defaults_to_first_label:
        return b"1,"
    if not isinstance(column.default, bytes):
        return b"NULL," if column.default is None and column.nullable else b""
    if column.type.family is Family.BIT:
        return column.default + b","
    return b"_utf8mb4 X'%b'," % column.default.hex().encode()


def default_value(column: Column) -> pa.Array:
    """The value of a column in a row that omits it, as an array of one."""
    scanner = Scanner([Slot.of(column)])
    scanner.scan(b"()", 0, Layout([], 1, b"", b""), 1)
    ((values, _spellings),) = scanner.take()
    return values
