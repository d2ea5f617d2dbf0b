"""The portable form of a table: each column's Arrow type, and a description that files carry."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlnorm.column_types import FAMILIES, ColumnType, Family
from sqlnorm.errors import DumpError
from sqlnorm.model import Column, Computed, Index, IndexPart, Table

UTC_TIME = pa.timestamp("us", "UTC")
METADATA_KEY = b"sqlnorm"
FORMAT_VERSION = 1

_TIMES = {
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "timestamp": UTC_TIME,
    "time": pa.duration("us"),
}
_MOST_DECIMAL128_DIGITS = 38


def is_calendar(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type))


def _plain_type(declared: ColumnType) -> pa.DataType:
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
    reference: str | None = None
    is_mediawiki: bool = False
    packed_times: frozenset[str] = frozenset()  # Strings that hold MediaWiki's 14-digit times.
    as_text: frozenset[str] = frozenset()  # The columns that --text named.
    had_zero_dates: frozenset[str] = frozenset()  # There a NULL may stand for a zero date.

    def portable_type(self, column: Column) -> pa.DataType:
        if column.name in self.as_text:
            return pa.string()
        if column.name in self.packed_times:
            return UTC_TIME
        if self.is_mediawiki and column.type.name == "bigint":
            return pa.int64()
        if self.is_mediawiki and column.type.is_string:
            return pa.binary() if column.name.lower() == "cl_sortkey" else pa.string()
        return _plain_type(column.type)

    @cached_property
    def schema(self) -> pa.Schema:
        fields = []
        for column in self.table.columns:
            arrow_type = self.portable_type(column)
            may_be_zero = is_calendar(arrow_type) and column.name not in self.table.key
            fields.append(pa.field(column.name, arrow_type, column.nullable or may_be_zero))
        return pa.schema(fields)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)}, default=_as_json)

    @classmethod
    def from_json(cls, text: str | bytes, source: str) -> "Description":
        try:
            fields = json.loads(text)
            require_format(fields.pop("format"), FORMAT_VERSION, source)
            for name in ("packed_times", "as_text", "had_zero_dates"):
                fields[name] = frozenset(fields[name])
            return cls(**fields | {"table": _table(fields["table"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DumpError(f"{source} is damaged: its description is wrong ({error!r}).") from None


def require_format(found: int, known: int, source: str) -> None:
    if found != known:
        raise DumpError(f"{source} is in format {found}, from a newer sqlnorm. Upgrade sqlnorm.")


def _as_json(value: object) -> object:
    if isinstance(value, bytes):
        return {"hex": value.hex()}
    return sorted(value) if isinstance(value, frozenset) else Computed(value).name


def _table(fields: dict[str, Any]) -> Table:
    _require_plain(fields, words=("charset", "collation"), numbers=("next_id",))
    parts: dict[str, Any] = {
        "columns": tuple(map(_column, fields["columns"])),
        "primary_key": fields["primary_key"] and _index(fields["primary_key"]),
        "indexes": tuple(map(_index, fields["indexes"])),
        "left_out": tuple(fields["left_out"]),
    }
    table = Table(**fields | parts)
    indexes = filter(None, (table.primary_key, *table.indexes))
    if not {name for index in indexes for name in index.columns} <= set(table.column_names):
        raise ValueError("an index names no column")
    return table


def _column(fields: dict[str, Any]) -> Column:
    declared, default = fields["type"], fields["default"]
    _require_plain(declared, words=("charset", "collation"), numbers=("size", "scale"))
    if declared["name"] not in FAMILIES:
        raise ValueError(declared["name"])
    members = tuple(bytes.fromhex(member["hex"]) for member in declared["members"])
    if default is not None:
        default = Computed[default] if isinstance(default, str) else bytes.fromhex(default["hex"])
    parts = {"type": ColumnType(**declared | {"members": members}), "default": default}
    return Column(**fields | parts)


def _index(fields: dict[str, Any]) -> Index:
    for part in fields["parts"]:
        _require_plain(part, numbers=("prefix",))
    parts = tuple(IndexPart(**part) for part in fields["parts"])
    return Index(fields["name"], parts, bool(fields["unique"]))


def _require_plain(
    fields: dict[str, Any], words: tuple[str, ...] = (), numbers: tuple[str, ...] = ()
) -> None:
    """These go into SQL unquoted, and a file may come from anywhere."""
    for name in (*words, *numbers):
        value = fields[name]
        is_word = isinstance(value, str) and value.isascii() and value.replace("_", "").isalnum()
        if value is not None and not (is_word if name in words else isinstance(value, int)):
            raise ValueError(name)
