"""One table's INSERTs: binds their columns, drives the scanner, and gives rows in exact form."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue
from sqlnorm.messages import counted, named
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.table import Column
from sqlnorm.native.scan import BadRow, Holds, Layout, Scanner
from sqlnorm.sources.base import SourceBatch
from sqlnorm.sources.sql import charsets, time_zones
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError
from sqlnorm.sources.sql.variables import SessionSettings, byte_classes

_HOLDS = {
    Family.INTEGER: Holds.INTEGER,
    Family.BIT: Holds.BIT_FIELD,
    Family.DECIMAL: Holds.NUMBER,
    Family.FLOAT: Holds.NUMBER,
    Family.LABEL: Holds.LABEL,
    Family.TIME: Holds.TIME,
}
_MOST_ROWS = 1 << 18  # In a batch. Their sort then works within the cache.
_FAULTS = {
    "malformed": "is not well-formed SQL",
    "expression": "gives {column} an expression, and only literal values can be read",
    "too-few": "has fewer values than its {columns}",
    "too-many": "has more values than its {columns}",
    "wrong-type": "gives {column} a value that is no {type}",
    "out-of-range": "gives {column} a number that is out of range for {type}",
    "null": "gives NULL to {column}, which is NOT NULL",
    "no-default": "gives no value to {column}, which has no constant default",
}
_INTEGERS = [
    pa.type_for_alias(f"{sign}int{bits}") for bits in (8, 16, 32, 64) for sign in ("", "u")
]


def mysql_form_type(declared: ColumnType) -> pa.DataType:
    if declared.family not in (Family.INTEGER, Family.BIT):
        return pa.binary()
    lowest, highest = declared.limits
    return next(
        integer
        for integer in _INTEGERS
        if pa.types.is_signed_integer(integer) == (lowest < 0)
        and highest.bit_length() + (lowest < 0) <= integer.bit_width
    )


@dataclass(frozen=True)
class Slot:
    """A column as the scanner needs to know it."""

    holds: Holds
    type: pa.DataType
    nullable: bool
    generated: bool
    lowest: int
    highest: int
    default: bytes  # A literal, or empty if a value must be given.

    @classmethod
    def of(cls, column: Column) -> "Slot":
        declared = column.type
        holds = Holds.YEAR if declared.name == "year" else _HOLDS.get(declared.family, Holds.STRING)
        lowest, highest = declared.limits if holds < Holds.NUMBER else (0, 0)
        if not isinstance(column.default, bytes):
            default = b"NULL," if column.default is None and column.nullable else b""
        elif holds is Holds.BIT_FIELD:
            default = column.default + b","
        else:
            default = b"_utf8mb4 X'%b'," % column.default.hex().encode()
        arrow_type = mysql_form_type(column.type)
        return cls(holds, arrow_type, column.nullable, column.generated, lowest, highest, default)


def default_value(column: Column) -> pa.Array:
    """What a row that leaves the column out gets, as an array of one value."""
    scanner = Scanner([Slot.of(column)])
    scanner.scan(b"()", 0, Layout([], 1, b"", b""), 1)
    return scanner.take()[0][0]


class TableRows:
    def __init__(self, table: TableState, batch_bytes: int) -> None:
        self.table = table
        self._columns = table.definition.columns
        self._slots = [Slot.of(column) for column in self._columns]
        self._valueless = {column.name: 0 for column in self._columns if column.generated}
        self._origin = ""
        self._settings = SessionSettings()
        self.scanner = Scanner(self._slots)
        # Defaults take room that the text does not, so the row count needs a bound of its own.
        least_row_bytes = sum(len(slot.default) // 2 + 4 for slot in self._slots)
        # So does the padding that BINARY will get.
        least_row_bytes += sum(c.type.length for c in self._columns if c.type.name == "binary")
        self.most_rows = max(1, min(batch_bytes // least_row_bytes, _MOST_ROWS))

    def layout(
        self, names: Sequence[str] | None, header: bytes, settings: SessionSettings
    ) -> Layout:
        places = {column.name.lower(): place for place, column in enumerate(self._columns)}
        if names is None:
            given = [place for place, column in enumerate(self._columns) if not column.invisible]
        elif unknown := [name for name in names if name.lower() not in places]:
            raise StatementError(f"the table has no column {named(unknown[0])}")
        else:
            given = [places[name.lower()] for name in names]
        if len(set(given)) < len(given):
            raise StatementError("it names a column twice")
        return Layout(given, len(self._columns), header, byte_classes(settings))

    def switch_to(self, origin: str, settings: SessionSettings) -> list[SourceBatch]:
        """A batch holds rows of one file, read under the same settings."""
        if (origin, settings) == (self._origin, self._settings):
            return []
        earlier = self.take()
        self._origin, self._settings = origin, settings
        return earlier

    @property
    def next_row(self) -> int:
        return self.table.rows + self.scanner.rows + 1

    def explain(self, bad: BadRow, values_wanted: int) -> str:
        column = self._columns[bad.column]
        return _FAULTS[bad.fault].format(
            column=named(column.name), type=column.type, columns=counted(values_wanted, "column")
        )

    def take(self) -> list[SourceBatch]:
        if not self.scanner.rows:
            return []
        try:
            arrays = [
                self._exact(column, *scanned)
                for column, scanned in zip(self._columns, self.scanner.take(), strict=True)
            ]
        except BadValue as bad:
            raise bad.located(self._origin, self.table.definition.name, self.table.rows) from None
        batch = pa.RecordBatch.from_arrays(arrays, [column.name for column in self._columns])
        assert self.table.at_first_insert
        rows = SourceBatch(self.table.at_first_insert, batch, self.table.rows, self._origin)
        self.table.rows += batch.num_rows
        return [rows]

    def release(self) -> list[SourceBatch]:
        """Take the rows, and free the scanner's buffers."""
        rows = self.take()
        self.scanner = Scanner(self._slots)
        return rows

    def _exact(self, column: Column, values: pa.Array, spelled: dict[str, pa.Array]) -> pa.Array:
        if "absent" in spelled:
            self._valueless[column.name] += spelled.pop("absent").true_count
        if column.type.name == "timestamp":
            if "default" not in spelled:
                return self._in_utc(column, values)
            given = pc.if_else(spelled["default"], None, values)  # A default is in UTC already.
            return pc.coalesce(self._in_utc(column, given), values)
        if column.type.family not in (Family.TEXT, Family.LABEL):
            return values
        stored = column.type.charset or charsets.UTF8
        written = self._settings.charset or charsets.UTF8
        if charsets.BINARY in (stored, written):  # The server converts neither to nor from it.
            written = stored
        if not spelled:
            return charsets.to_utf8(values, written, column.name)
        charset_of = {"raw": stored, "utf8": charsets.UTF8, "latin1": "latin1"}
        if not any(map(charsets.needs_recoding, [written, *map(charset_of.__getitem__, spelled)])):
            return values
        plain, recoded = values, []
        for spelling, rows in spelled.items():
            plain = pc.if_else(rows, None, plain)
            own = pc.if_else(rows, values, None)
            recoded.append(charsets.to_utf8(own, charset_of[spelling], column.name))
        return pc.coalesce(charsets.to_utf8(plain, written, column.name), *recoded)

    def _in_utc(self, column: Column, values: pa.Array) -> pa.Array:
        zone = self._settings.time_zone
        if zone is None or time_zones.is_unknown(zone):
            note = "TIMESTAMP values were taken as UTC: the dump declares no time zone"
            if note not in self.table.notes:
                self.table.notes.append(note)
            return values
        return values if time_zones.is_utc(zone) else time_zones.to_utc(values, zone, column.name)

    def finish(self) -> None:
        """Leave out the generated columns that got no values."""
        for name, missing in self._valueless.items():
            if 0 < missing < self.table.rows:
                raise StatementError(f"only some rows give generated column {named(name)} a value")
            if missing:
                self.table.definition = self.table.definition.without([name])
                self.table.notes.append(
                    f"generated column {named(name)} is left out: the dump has no values for it"
                )
