"""Scans the rows of one table's INSERTs into batches in the MySQL form."""

from collections.abc import Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue, DumpError
from sqlnorm.messages import counted, named
from sqlnorm.model.bad_rows import REJECTS_ADVICE, Cause, RejectedRow, all_refused
from sqlnorm.model.column_types import Family
from sqlnorm.model.table import Column
from sqlnorm.native.scan import BadRow, Layout, Scanner
from sqlnorm.sources.base import SourceBatch
from sqlnorm.sources.sql import charsets, stored_strings, time_zones
from sqlnorm.sources.sql.auto_increment import AutoIncrement
from sqlnorm.sources.sql.row_faults import FAULTS, RESTORE, WRONG_LENGTH
from sqlnorm.sources.sql.slots import Slot, default_as_sql
from sqlnorm.sources.sql.stored_values import StoredValues
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError
from sqlnorm.sources.sql.variables import SessionSettings, SessionVariables, byte_classes

_MAX_BATCH_ROWS = 1 << 18  # Few enough that sorting a batch works within the CPU cache.
_REJECTED_ROW_BYTES = 1000  # About what its Python objects take, beside its SQL.
CANNOT_CHECK_INDEX = (
    "So sqlnorm cannot tell which rows a server would drop under INSERT IGNORE or REPLACE. "
    + RESTORE
)


Scanned = tuple[pa.Array, dict[str, pa.Array]]  # A column's values, and its special spellings.


def _some_rows(scanned: Scanned, mask: pa.Array) -> Scanned:
    values, spellings = scanned
    return values.filter(mask), {name: rows.filter(mask) for name, rows in spellings.items()}


class TableRows:
    """The scanner for one table, and the conversion of what it has scanned into batches."""

    def __init__(self, state: TableState, batch_bytes: int, rejects_rows: bool) -> None:
        self._rejects_rows = rejects_rows
        self._rejected: list[RejectedRow] = []  # Since the last batch.
        self._rejected_bytes = 0
        self._rows_taken = 0  # Not counting rejected ones.
        self.state = state
        self._columns = state.definition.columns
        self._values = StoredValues(state.note)
        self._ids = AutoIncrement(state)
        self._slots = [Slot.of(column, self._values) for column in self._columns]
        self._missing_values = {column.name: 0 for column in self._columns if column.generated}
        self._file = ""
        self._settings = SessionSettings()
        self.scanner = Scanner(self._slots, self._ids.counter)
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
        self._refuse_changed_default()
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

    def _refuse_changed_default(self) -> None:
        """The slots have the defaults that the table had at its first rows."""
        for column, slot in zip(self.state.definition.columns, self._slots, strict=False):
            if not column.auto_increment and default_as_sql(column) != slot.default:
                raise StatementError(
                    f"the default of {named(column.name)} was changed after earlier rows. {RESTORE}"
                )

    def start_insert(self, file: str, session: SessionVariables) -> list[SourceBatch]:
        """Prepare for an INSERT's rows. Return those so far, if they cannot share a batch."""
        settings, earlier = session.settings, []
        is_alike = settings is self._settings or settings.reads_like(self._settings)
        if file != self._file or not is_alike or self._ids.is_outdated:
            earlier = self.take()
        self._file, self._settings = file, settings
        self._values.use(settings)
        self._ids.start_insert(session.ids)
        return earlier

    @property
    def next_row(self) -> int:
        """The number of the row that is scanned next, counted from 1."""
        return self.state.rows + self.scanner.rows + len(self._rejected) + 1

    @property
    def nbytes(self) -> int:
        """The memory that the rows since the last batch take."""
        return self.scanner.nbytes + self._rejected_bytes

    def reject(self, bad: BadRow, columns: Sequence[str], sql: bytes) -> None:
        """Leave out the row that is next. It gives values to `columns`, and `sql` is its text."""
        problem = f"The row {self.explain(bad, len(columns))}."
        content = {"columns": columns, "sql": sql, **self._how_written}
        if bad.fault in WRONG_LENGTH:
            cause, name = Cause.WRONG_LENGTH, None
        else:
            cause, name = Cause.BAD_VALUE, self._columns[bad.column].name
        self._rejected.append(RejectedRow(self.next_row, cause, name, problem, content))
        self._rejected_bytes += len(sql) + _REJECTED_ROW_BYTES

    @property
    def _how_written(self) -> Mapping[str, object]:
        """What it takes to understand values that have not been converted."""
        return {"charset": self._settings.charset, "time_zone": self._settings.time_zone}

    def explain(self, bad: BadRow, expected_values: int) -> str:
        """What is wrong with a row, in words that follow its number."""
        column = self._columns[bad.column]
        return FAULTS[bad.fault].problem.format(
            column=named(column.name), type=column.type, columns=counted(expected_values, "column")
        )

    def take(self) -> list[SourceBatch]:
        """Take the scanned rows as one batch, or as none if there are no rows."""
        count = self.scanner.rows + len(self._rejected)
        if not count:
            return []
        first, numbers = self.state.rows + 1, None
        scanned: list[Scanned] = self.scanner.take()
        if self._rejects_rows:
            numbers = pa.arange(first, first + count)
            unread = pa.array([row.number for row in self._rejected], pa.int64())
            numbers = numbers.filter(pc.invert(pc.is_in(numbers, unread)))
        try:
            batch = self._batch_of(scanned)
        except BadValue as bad:
            self._require_usable_settings(scanned)
            if numbers is None:
                bad.advice |= REJECTS_ADVICE
                raise self._located(bad) from None
            is_good = self._reject_bad_values(scanned, numbers)
            batch = self._batch_of([_some_rows(each, is_good) for each in scanned])
            numbers = numbers.filter(is_good)
        self._ids.see(batch, self._settings.keeps_zero_id)
        assert self.state.at_first_insert
        rows = SourceBatch(
            self.state.at_first_insert,
            batch,
            self.state.rows,
            self._file,
            rejected=self._rejected,
            numbers=numbers,
        )
        self.state.rows += count
        self._rows_taken += batch.num_rows
        self._rejected, self._rejected_bytes = [], 0
        return [rows]

    def _batch_of(self, scanned: Sequence[Scanned]) -> pa.RecordBatch:
        columns = list(zip(self._columns, scanned, strict=True))
        arrays = {column.name: self._in_mysql_form(column, *each) for column, each in columns}
        for column, (_, spellings) in columns:
            if "absent" in spellings:
                self._missing_values[column.name] += spellings["absent"].true_count
        return pa.record_batch(arrays)

    def _located(self, bad: BadValue) -> DumpError:
        return bad.located(self._file, self.state.definition.name, self.state.rows)

    def _require_usable_settings(self, scanned: Sequence[Scanned]) -> None:
        """Raise any error that needs no row, such as for an unknown time zone."""
        try:
            self._batch_of([(values[:0], {}) for values, _ in scanned])
        except BadValue as bad:
            raise self._located(bad) from None

    def _reject_bad_values(self, scanned: Sequence[Scanned], numbers: pa.Array) -> pa.Array:
        """Reject the rows that have no MySQL form, and return a mask of the others."""

        def convert(place: int, rows: slice) -> None:
            values, spellings = scanned[place]
            masks = {spelling: mask[rows] for spelling, mask in spellings.items()}
            self._in_mysql_form(self._columns[place], values[rows], masks)

        errors: dict[int, BadValue] = {}
        for place in reversed(range(len(scanned))):  # So each row keeps its first error.
            errors |= all_refused(len(numbers), partial(convert, place))
        places = pa.array(errors, pa.int64())
        names = [column.name for column in self._columns]
        bad_rows = pa.record_batch([values for values, _ in scanned], names).take(places)
        for (place, bad), values in zip(errors.items(), bad_rows.to_pylist(), strict=True):
            content = {"values": values, **self._how_written}
            self._rejected.append(RejectedRow.of(bad, numbers[place].as_py(), content))
        return pc.invert(pc.is_in(pa.arange(0, len(numbers)), places))

    def release(self) -> list[SourceBatch]:
        """Take the rows, and free the scanner's buffers."""
        rows = self.take()
        self.scanner = Scanner(self._slots, self._ids.counter)
        return rows

    def _in_mysql_form(
        self, column: Column, values: pa.Array, spellings: dict[str, pa.Array]
    ) -> pa.Array:
        spellings = {name: rows for name, rows in spellings.items() if name != "absent"}
        if column.type.name == "timestamp":
            if "default" not in spellings:
                return self._in_utc(column, values)
            given = pc.if_else(spellings["default"], None, values)  # A default is in UTC already.
            return pc.coalesce(self._in_utc(column, given), values)
        if column.type.family in (Family.TEXT, Family.LABEL):
            values = self._in_utf8(column, values, spellings)
        if column.type.is_string and self.state.has_create_table:
            return self._shortened(column, values)
        return stored_strings.respelled(values, column.type, spellings.get("raw"))

    def _shortened(self, column: Column, values: pa.Array) -> pa.Array:
        values = stored_strings.shortened(values, column.type, only_spaces=True)
        if self._settings.is_strict:  # A server would refuse the rest, so nothing need be lost.
            return values
        cut = stored_strings.shortened(values, column.type, only_spaces=False)
        if cut is not values:
            self.state.note(
                f"values too long for {named(column.name)} were cut, as the dump's sql_mode asks"
            )
        return cut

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
            self.state.note("TIMESTAMP values were taken as UTC: the dump declares no time zone")
            return values
        if time_zones.is_utc(zone):
            return values
        return time_zones.to_utc(values, zone, column.name)

    def finish(self) -> None:
        """Set aside the generated columns that got no values, and check the ids."""
        self._ids.finish()
        valueless = [name for name, missing in self._missing_values.items() if missing]
        for name in valueless:
            if self._missing_values[name] < self._rows_taken:
                raise StatementError(
                    f"only some rows give the generated column {named(name)} a value."
                )
            self._refuse_unchecked_index(name)
            self.state.notes.append(
                f"the dump has no values for generated column {named(name)}, so it is left out "
                "where no server computes it"
            )
        self.state.definition = self.state.definition.setting_aside(valueless)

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
