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
    """Matches the names in --table, --text, --columns and --where against sources' tables."""

    def __init__(self, planner: Planner) -> None:
        self._condition = planner.condition
        self._unmatched_tables = list(planner.selection.tables)
        self._unmatched_columns = {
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
        if self._unmatched_tables or any(self._unmatched_columns.values()):
            return False
        return self._condition is None or self._condition_applied

    def add(self, found: NormalizedSource) -> None:
        """Match the remaining names against a source's tables."""
        for name in found.unselected:
            self._add_table(None, name)
        for table in found.tables:
            self._add_table(table.database.name or found.source.database, table.name)
            # The first plan still has the dead columns, which the options may name.
            for plan in (table.first_plan or table.plan, table.plan):
                self._add_columns(plan.full_table)
            if table.is_filtered:
                self._condition_applied = True

    def _add_table(self, database: str | None, name: str) -> None:
        self._tables_seen[name] = None
        self._unmatched_tables = [
            asked for asked in self._unmatched_tables if not is_called(asked, database, name)
        ]

    def _add_columns(self, table: Table) -> None:
        self._columns_seen |= dict.fromkeys(table.column_names)
        for option, names in self._unmatched_columns.items():
            matched = columns_called(names, table)
            self._unmatched_columns[option] = [name for name in names if name not in matched]

    def raise_for_unmatched(self) -> None:
        """Raise UsageError if a name is left. All sources must have been seen."""
        if self._unmatched_tables:
            raise UsageError(
                f"there is no table {named(self._unmatched_tables[0])}. "
                f"The tables are: {_shortened_list(self._tables_seen)}."
            )
        for option, names in self._unmatched_columns.items():
            if names:
                raise UsageError(
                    f"{option}: there is no column {named(names[0])}. "
                    f"The columns are: {_shortened_list(self._columns_seen)}."
                )
        if self._condition and not self._condition_applied and self._condition.last_error:
            raise self._condition.last_error


def _shortened_list(names: Collection[str]) -> str:
    shown = ", ".join(map(named, list(names)[:_MOST_NAMES_SHOWN]))
    return f"{shown}, ..." if len(names) > _MOST_NAMES_SHOWN else shown
