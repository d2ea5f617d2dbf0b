"""What one table becomes: its definition, its key, and each column's portable type."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pyarrow as pa

from sqlnorm.column_types import Family
from sqlnorm.findings import Finding
from sqlnorm.model import Column, Table
from sqlnorm.options import Options, as_list
from sqlnorm.schema.drift import Reconciliation
from sqlnorm.schema.references import References

UTC_TIME = pa.timestamp("us", "UTC")
_TIMES = {
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "timestamp": UTC_TIME,
    "time": pa.duration("us"),
}
_MOST_DECIMAL128_DIGITS = 38


@dataclass(frozen=True)
class Plan:
    dump: Table
    table: Table
    reference: str | None
    is_mediawiki: bool
    findings: list[Finding]
    as_text: frozenset[str]  # The columns that --text names.

    def portable_type(self, column: Column) -> pa.DataType:
        if column.name in self.as_text:
            return pa.string()
        if self.is_mediawiki and column.type.name == "bigint":
            return pa.int64()
        if self.is_mediawiki and column.type.is_string:
            # A reference may widen a type, but the dump's says whether the values are times.
            return _mediawiki_string_type(self.dump.find(column.name) or column)
        return _portable_type(column)

    @property
    def schema(self) -> pa.Schema:
        fields = []
        for column in self.table.columns:
            arrow_type = self.portable_type(column)
            may_be_zero = is_calendar(arrow_type) and column.name not in self.table.key
            fields.append(pa.field(column.name, arrow_type, column.nullable or may_be_zero))
        return pa.schema(fields)


def is_calendar(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type))


def _portable_type(column: Column) -> pa.DataType:
    declared = column.type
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


def _mediawiki_string_type(column: Column) -> pa.DataType:
    name = column.name.lower()
    if name == "cl_sortkey":
        return pa.binary()
    return UTC_TIME if column.type.size == 14 and not name.endswith("_expiry") else pa.string()


def columns_called(names: Collection[str], table: Table) -> dict[str, str]:
    """Which of these names, each COLUMN or TABLE.COLUMN, mean which column of this table."""
    found = {}
    for name in names:
        if column := table.find(name) or table.find(name.removeprefix(f"{table.name}.")):
            found[name] = column.name
    return found


def make_plan(dump: Table, references: References, options: Options) -> Plan:
    reference, is_mediawiki = references.choose(dump)
    settled = Reconciliation(dump, reference.table if reference else None, options.extra_columns)
    table = settled.table
    if not table.charset:  # The server's own default might not hold the values.
        table = replace(table, charset="binary" if is_mediawiki else "utf8mb4")
    as_text = frozenset(columns_called(as_list(options.text), table).values())
    label = reference.label if reference else None
    return Plan(dump, table, label, is_mediawiki, settled.findings, as_text)
