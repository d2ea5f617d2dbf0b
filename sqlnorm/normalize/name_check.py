"""Finds the table and column names in the options that match nothing in any source."""

from collections.abc import Collection

from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.model.table import Table
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.plan import columns_called
from sqlnorm.normalize.planner import Planner
from sqlnorm.sources.base import is_called

_MOST_NAMES_SHOWN = 30


class NameCheck:
    """Crosses off the names in --table, --text, --columns and --where as sources show them."""

    def __init__(self, planner: Planner) -> None:
        self._condition = planner.condition
        self._tables = list(planner.selection.tables)
        self._columns = {
            "--text": list(planner.shape.text),
            "--columns": list(planner.selection.columns),
        }
        self._condition_applied = False
        # Dictionaries, as sets that keep their order.
        self._tables_seen: dict[str, None] = {}
        self._columns_seen: dict[str, None] = {}

    @property
    def is_satisfied(self) -> bool:
        """Whether every name has been matched."""
        has_unused_condition = self._condition is not None and not self._condition_applied
        return not (self._tables or any(self._columns.values()) or has_unused_condition)

    def see(self, found: NormalizedSource) -> None:
        """Cross off whatever a source's tables match."""
        for name in found.passed_over:
            self._see_table(None, name)
        for table in found.tables:
            self._see_table(table.database.name or found.source.database, table.name)
            # The first plan still has the dead columns, which the options may name.
            for plan in (table.first_plan or table.plan, table.plan):
                self._see_columns(plan.full_table)
            self._condition_applied |= table.is_filtered

    def _see_table(self, database: str | None, name: str) -> None:
        self._tables_seen[name] = None
        self._tables = [asked for asked in self._tables if not is_called(asked, database, name)]

    def _see_columns(self, table: Table) -> None:
        self._columns_seen |= dict.fromkeys(table.column_names)
        for option, names in self._columns.items():
            matched = columns_called(names, table)
            self._columns[option] = [name for name in names if name not in matched]

    def raise_for_unmatched(self) -> None:
        """Raise UsageError if a name is left. All sources must have been seen."""
        if self._tables:
            raise UsageError(
                f"there is no table {named(self._tables[0])}. "
                f"The tables are: {_first_of(self._tables_seen)}."
            )
        for option, names in self._columns.items():
            if names:
                raise UsageError(
                    f"{option}: there is no column {named(names[0])}. "
                    f"The columns are: {_first_of(self._columns_seen)}."
                )
        if self._condition and not self._condition_applied and self._condition.last_error:
            raise self._condition.last_error


def _first_of(names: Collection[str]) -> str:
    shown = ", ".join(map(named, list(names)[:_MOST_NAMES_SHOWN]))
    return f"{shown}, ..." if len(names) > _MOST_NAMES_SHOWN else shown
