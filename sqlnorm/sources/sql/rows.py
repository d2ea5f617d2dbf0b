"""Scans the rows of one table's INSERTs into batches in the MySQL form."""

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
_RANGED = (Holds.INTEGER, Holds.BIT_FIELD, Holds.YEAR)
_MAX_BATCH_ROWS = 1 << 18  # Few enough that sorting a batch works within the CPU cache.
_PROBLEMS = {
    "malformed": "is not well-formed SQL",
    "expression": "gives {column} an expression, and only literal values can be read",
    "too-few": "has fewer values than its {columns}",
    "too-many": "has more values than its {columns}",
    "wrong-type": "gives {column} a value that is not a valid {type}",
    "out-of-range": "gives {column} a number that is out of range for {type}",
    "null": "gives NULL to {column}, which is NOT NULL",
    "no-default": "gives no value to {column}, which has no constant default",
}
CANNOT_CHECK_INDEX = (
    "So sqlnorm cannot tell which rows a server would drop under INSERT IGNORE or REPLACE. "
    "Restore the file into MySQL and dump that database."
)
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
    default: bytes  # A literal, or empty if a value must be given.

    @classmethod
    def of(cls, column: Column) -> "Slot":
        """The slot for a column."""
        declared = column.type
        holds = Holds.YEAR if declared.name == "year" else _HOLDS.get(declared.family, Holds.STRING)
        lowest, highest = declared.limits if holds in _RANGED else (0, 0)
        if not isinstance(column.default, bytes):
            default = b"NULL," if column.default is None and column.nullable else b""
        elif holds is Holds.BIT_FIELD:
            default = column.default + b","
        else:
            default = b"_utf8mb4 X'%b'," % column.default.hex().encode()
        arrow_type = mysql_form_type(column.type)
        return cls(holds, arrow_type, column.nullable, column.generated, lowest, highest, default)


def default_value(column: Column) -> pa.Array:
    """The value of a column in a row that omits it, as an array of one."""
    scanner = Scanner([Slot.of(column)])
    scanner.scan(b"()", 0, Layout([], 1, b"", b""), 1)
    ((values, _spellings),) = scanner.take()
    return values


class TableRows:
    """The scanner for one table, and the conversion of what it has scanned into batches."""

    def __init__(self, state: TableState, batch_bytes: int) -> None:
        self.state = state
        self._columns = state.definition.columns
        self._slots = [Slot.of(column) for column in self._columns]
        self._missing_values = {column.name: 0 for column in self._columns if column.generated}
        self._file = ""
        self._settings = SessionSettings()
        self.scanner = Scanner(self._slots)
        # Defaults take room that the text does not, so the row count needs a bound of its own.
        least_row_bytes = sum(len(slot.default) // 2 + 4 for slot in self._slots)
        # So does the padding that BINARY will get.
        for column in self._columns:
            if column.type.name == "binary":
                least_row_bytes += column.type.length
        self.max_rows = max(1, min(batch_bytes // least_row_bytes, _MAX_BATCH_ROWS))

    def layout(
        self, names: Sequence[str] | None, header: bytes, settings: SessionSettings
    ) -> Layout:
        """How the values of an INSERT map to columns. `names` is its column list, if any."""
        places = {column.name.lower(): place for place, column in enumerate(self._columns)}
        if names is None:
            given = [place for place, column in enumerate(self._columns) if not column.invisible]
        elif unknown := [name for name in names if name.lower() not in places]:
            raise StatementError(f"the table has no column {named(unknown[0])}.")
        else:
            given = [places[name.lower()] for name in names]
        if len(set(given)) < len(given):
            raise StatementError("it names a column twice.")
        return Layout(given, len(self._columns), header, byte_classes(settings))

    def switch_to(self, file: str, settings: SessionSettings) -> list[SourceBatch]:
        """Return the rows so far if the file or the settings change: a batch has one of each."""
        if (file, settings) == (self._file, self._settings):
            return []
        earlier = self.take()
        self._file, self._settings = file, settings
        return earlier

    @property
    def next_row(self) -> int:
        """The number of the row that is scanned next, counted from 1."""
        return self.state.rows + self.scanner.rows + 1

    def explain(self, bad: BadRow, expected_values: int) -> str:
        """What is wrong with a row, in words that follow its number."""
        column = self._columns[bad.column]
        return _PROBLEMS[bad.fault].format(
            column=named(column.name), type=column.type, columns=counted(expected_values, "column")
        )

    def take(self) -> list[SourceBatch]:
        """Take the scanned rows as one batch, or as none if there are no rows."""
        if not self.scanner.rows:
            return []
        try:
            arrays = [
                self._in_mysql_form(column, *scanned)
                for column, scanned in zip(self._columns, self.scanner.take(), strict=True)
            ]
        except BadValue as bad:
            raise bad.located(self._file, self.state.definition.name, self.state.rows) from None
        batch = pa.RecordBatch.from_arrays(arrays, [column.name for column in self._columns])
        assert self.state.at_first_insert
        rows = SourceBatch(self.state.at_first_insert, batch, self.state.rows, self._file)
        self.state.rows += batch.num_rows
        return [rows]

    def release(self) -> list[SourceBatch]:
        """Take the rows, and free the scanner's buffers."""
        rows = self.take()
        self.scanner = Scanner(self._slots)
        return rows

    def _in_mysql_form(
        self, column: Column, values: pa.Array, spellings: dict[str, pa.Array]
    ) -> pa.Array:
        if "absent" in spellings:
            self._missing_values[column.name] += spellings.pop("absent").true_count
        if column.type.name == "timestamp":
            if "default" not in spellings:
                return self._in_utc(column, values)
            given = pc.if_else(spellings["default"], None, values)  # A default is in UTC already.
            return pc.coalesce(self._in_utc(column, given), values)
        if column.type.family not in (Family.TEXT, Family.LABEL):
            return values
        return self._in_utf8(column, values, spellings)

    def _in_utf8(
        self, column: Column, values: pa.Array, spellings: dict[str, pa.Array]
    ) -> pa.Array:
        """Recode text. `spellings` marks the rows whose literal has a character set of its own."""
        stored = column.type.charset or charsets.UTF8
        written = self._settings.charset or charsets.UTF8
        if charsets.BINARY in (stored, written):  # The server converts neither to nor from it.
            written = stored
        if not spellings:
            return charsets.to_utf8(values, written, column.name)
        charset_of = {"raw": stored, "utf8": charsets.UTF8, "latin1": "latin1"}
        in_use = [written, *(charset_of[spelling] for spelling in spellings)]
        if not any(map(charsets.needs_recoding, in_use)):
            return values
        plain, recoded = values, []
        for spelling, rows in spellings.items():
            plain = pc.if_else(rows, None, plain)
            own = pc.if_else(rows, values, None)
            recoded.append(charsets.to_utf8(own, charset_of[spelling], column.name))
        return pc.coalesce(charsets.to_utf8(plain, written, column.name), *recoded)

    def _in_utc(self, column: Column, values: pa.Array) -> pa.Array:
        zone = self._settings.time_zone
        if zone is None or time_zones.is_unknown(zone):
            note = "TIMESTAMP values were taken as UTC: the dump declares no time zone"
            if note not in self.state.notes:
                self.state.notes.append(note)
            return values
        if time_zones.is_utc(zone):
            return values
        return time_zones.to_utc(values, zone, column.name)

    def finish(self) -> None:
        """Leave out the generated columns that got no values."""
        for name, missing in self._missing_values.items():
            if not missing:
                continue
            if missing < self.state.rows:
                raise StatementError(
                    f"only some rows give the generated column {named(name)} a value."
                )
            self._refuse_unchecked_index(name)
            self.state.definition = self.state.definition.without([name])
            self.state.notes.append(
                f"generated column {named(name)} is left out: the dump has no values for it"
            )

    def _refuse_unchecked_index(self, column: str) -> None:
        inserts = self.state.ignore_or_replace_inserts
        if not inserts or inserts.is_from_server:
            return
        for index in inserts.indexes:
            if column in index.columns:
                raise StatementError(
                    f"the unique index {named(index.name)} uses the generated column "
                    f"{named(column)}, for which the dump has no values. {CANNOT_CHECK_INDEX}"
                )
