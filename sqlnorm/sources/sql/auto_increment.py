"""Keeps a table's AUTO_INCREMENT counter (native/numbering.pyx) in step with its definition."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.messages import named
from sqlnorm.model.column_types import Family
from sqlnorm.model.table import Column, Table
from sqlnorm.native.numbering import IdCounter, IdSettings
from sqlnorm.sources.sql.row_faults import RESTORE
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError

_ENGINES_WITHOUT_GAPS = ("MYISAM", "ARIA", "MEMORY", "HEAP")


class AutoIncrement:
    """The numbering of one table's rows.

    A column may become AUTO_INCREMENT after some rows, as in phpMyAdmin's files. So until there is
    such a column, all integer columns are watched.
    """

    def __init__(self, state: TableState) -> None:
        self._state = state
        self._definition: Table | None = None  # The one that the counter follows.
        self._highest: Counter[str] = Counter()
        self._with_zero: set[str] = set()  # Columns whose zeros a server would number.
        self.counter = IdCounter()

    @property
    def is_outdated(self) -> bool:
        """Whether the table was altered. Then `see` must get all rows before `start_insert`."""
        return self._definition is not self._state.definition

    def start_insert(self, settings: IdSettings) -> None:
        """Prepare the counter for the rows of an INSERT."""
        self.counter.start_statement()
        self.counter.settings = settings
        if self.is_outdated:
            self._follow(self._state.definition)

    def _follow(self, table: Table) -> None:
        counter, column = self.counter, _id_column(table)
        if not self._definition or table.next_id != self._definition.next_id:
            counter.restart_at(min(table.next_id or 1, (1 << 64) - 1))
        self._definition = table
        if not column:
            counter.column = -1
            return
        if counter.column < 0:
            counter.highest = self._highest[column.name]
        counter.column = table.columns.index(column)
        counter.leaves_gaps = self._state.details.engine not in _ENGINES_WITHOUT_GAPS
        # MyISAM counts apart for each value of the columns that come before it in its index.
        indexes = [index.columns for index in table.primary_key_and_indexes]
        places = [columns.index(column.name) for columns in indexes if column.name in columns]
        counter.is_known = min(places, default=0) == 0

    def see(self, batch: pa.RecordBatch, keeps_zero: bool) -> None:
        """Look at rows that have been scanned."""
        if self.counter.column >= 0:
            return
        for column, values in zip(self._state.definition.columns, batch.columns, strict=True):
            if pa.types.is_integer(values.type):
                highest = pc.max(values).as_py() or 0
                self._highest[column.name] = max(self._highest[column.name], highest)
            elif column.type.family is Family.FLOAT and column.auto_increment:
                values = values.view(pa.string()).cast(pa.float64())
            else:
                continue
            if values.null_count or not (keeps_zero or pc.index(values, 0).as_py() < 0):
                self._with_zero.add(column.name)

    def finish(self) -> None:
        """Refuse rows that a server would have numbered, and the counter has not."""
        for each in self._state.definition.columns:
            if each.type.family is Family.FLOAT and each.name in self._with_zero:
                raise StatementError(
                    f"a row leaves {named(each.name)} to AUTO_INCREMENT, but sqlnorm numbers only "
                    f"integer columns. {RESTORE}"
                )
        column = _id_column(self._state.definition)
        if column and column.name in self._with_zero:
            raise StatementError(
                f"{named(column.name)} becomes AUTO_INCREMENT after rows that give it 0 or NULL, "
                f"which a server numbers in an order of its own. {RESTORE}"
            )


def _id_column(table: Table) -> Column | None:
    for column in table.columns:
        if column.auto_increment and column.type.family is Family.INTEGER:
            return column
    return None
