"""Finds the database, table and column names in the options that match nothing in any source."""

from collections.abc import Collection

from sqlnorm.errors import Advice, UsageError
from sqlnorm.messages import named
from sqlnorm.model.table import Table
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.plan import columns_called
from sqlnorm.normalize.planner import Planner
from sqlnorm.sources.base import Source
from sqlnorm.sources.xml.tables import XML_TABLES
from sqlnorm.table_filter import matches, matches_table

_MOST_NAMES_SHOWN = 30


class NameCheck:
    """Matches the names in options such as --table, --columns and --where against the sources."""

    def __init__(self, planner: Planner) -> None:
        self._condition = planner.condition
        self._filter = planner.selection.tables
        self._unmatched_databases = list(self._filter.databases)
        self._unmatched_tables = [*self._filter.tables, *self._filter.excluded]
        self._has_selected_table = False
        self._unmatched_columns = {
            "--text": list(planner.shape.text),
            "--columns": list(planner.selection.columns),
        }
        self._condition_applied = False
        # Dictionaries, as sets that keep their order.
        self._databases_seen: dict[str, None] = {}
        self._withheld_databases: dict[str, None] = {}
        self._tables_seen: dict[str, None] = {}
        self._columns_seen: dict[str, None] = {}

    @property
    def is_satisfied(self) -> bool:
        """Whether every name has been matched."""
        if self._unmatched_databases or self._unmatched_tables:
            return False
        if any(self._unmatched_columns.values()):
            return False
        return self._condition is None or self._condition_applied

    def add(self, found: NormalizedSource) -> None:
        """Match the remaining names against a source's tables."""
        assumed = None if self._filter.is_default else found.source.origin.wiki
        for name in found.source.possible_tables or ():  # It may be excluded, just in case.
            self._unmatched_tables = [
                asked
                for asked in self._unmatched_tables
                if asked in self._filter.tables or not matches_table(asked, assumed, name)
            ]
        for database, name in found.unselected:
            self._add_table(database, name, assumed)
        for table in found.tables:
            database = table.database.name or found.source.database
            self._add_table(database, table.plan.declared.name, assumed)
            # The first plan still has the dead columns, which the options may name.
            for plan in (table.first_plan or table.plan, table.plan):
                self._add_columns(plan.full_table)
            if table.is_filtered:
                self._condition_applied = True

    def needless_tables(self, source: Source) -> list[str]:
        """The tables that an XML dump may have, but that would match no remaining name."""
        return [
            name
            for name in source.possible_tables or ()
            if not self._would_match(XML_TABLES[name].table, source.origin.wiki)
        ]

    def _would_match(self, table: Table, database: str | None) -> bool:
        if any(matches_table(asked, database, table.name) for asked in self._unmatched_tables):
            return True
        if any(columns_called(names, table) for names in self._unmatched_columns.values()):
            return True
        if self._condition and not self._condition_applied:
            return self._condition.names_any(table.column_names)
        return False

    def _add_table(self, database: str | None, name: str, assumed_database: str | None) -> None:
        if self._filter.selects(database, name, assumed_database):
            self._has_selected_table = True
        is_withheld = self._filter.withholds(database)
        is_available = self._filter.selects_database(database, assumed_database)
        database = database or assumed_database
        if database:
            self._databases_seen[database] = None
        if database and is_withheld:
            self._withheld_databases[database] = None
        else:
            self._unmatched_databases = [
                asked for asked in self._unmatched_databases if not matches(asked, database)
            ]
        if is_available:
            self._tables_seen[name] = None
        # A table of another database may be excluded, but it cannot be what --table asks for.
        self._unmatched_tables = [
            asked
            for asked in self._unmatched_tables
            if not matches_table(asked, database, name)
            or (asked in self._filter.tables and not is_available)
        ]

    def _add_columns(self, table: Table) -> None:
        self._columns_seen |= dict.fromkeys(table.column_names)
        for option, names in self._unmatched_columns.items():
            matched = columns_called(names, table)
            self._unmatched_columns[option] = [name for name in names if name not in matched]

    def raise_for_unmatched(self) -> None:
        """Raise UsageError if a name is left. All sources must have been seen."""
        if self._unmatched_databases:
            known = "The sources do not name their databases."
            if self._databases_seen:
                known = f"The databases are: {_shortened_list(self._databases_seen)}."
            raise UsageError(f"there is no database {named(self._unmatched_databases[0])}. {known}")
        if self._unmatched_tables:
            problem = f"there is no table {named(self._unmatched_tables[0])}."
            if self._tables_seen:
                problem += f" The tables are: {_shortened_list(self._tables_seen)}."
            advice = dict(self._advice_on_withheld())
            if "," in self._unmatched_tables[0]:
                advice["table"] = "To name several tables, repeat the option for each."
            raise UsageError(problem, advice)
        for option, names in self._unmatched_columns.items():
            if names:
                raise UsageError(
                    f"{option}: there is no column {named(names[0])}. "
                    f"The columns are: {_shortened_list(self._columns_seen)}."
                )
        if self._condition and not self._condition_applied and self._condition.last_error:
            raise self._condition.last_error

    def require_a_table(self) -> None:
        """Raise UsageError if every table is left out. All sources must have been seen."""
        if self._has_selected_table or not (self._tables_seen or self._databases_seen):
            return
        raise UsageError("every table of the sources is left out.", self._advice_on_withheld())

    def _advice_on_withheld(self) -> Advice:
        if not self._withheld_databases:
            return {}
        names = _shortened_list(self._withheld_databases)
        return {"database": f"To read a server's own database ({names}), name it with --database."}


def _shortened_list(names: Collection[str]) -> str:
    shown = ", ".join(map(named, list(names)[:_MOST_NAMES_SHOWN]))
    return f"{shown}, ..." if len(names) > _MOST_NAMES_SHOWN else shown
