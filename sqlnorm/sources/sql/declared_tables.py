"""The tables that a dump has declared so far, and how its statements find them by name."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlnorm.messages import named
from sqlnorm.sources.base import TableId
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError


@dataclass(eq=False)
class DeclaredTable:
    """A table that a dump has named, whether or not it was selected."""

    database: str | None
    name: str
    state: TableState | None  # None for a table that was not selected.
    has_rows: bool = False
    is_created: bool = True  # False if an INSERT is the first that the dump has of it.
    assumed_database: str | None = None  # For a table that was declared with no database.

    @property
    def has_selected_rows(self) -> bool:
        """Whether it was selected, and an INSERT into it has been seen."""
        return self.has_rows and self.state is not None


class DeclaredTables:
    """The tables of a dump, in the order of their declaration."""

    def __init__(self) -> None:
        self._by_id: dict[TableId, DeclaredTable] = {}
        self._by_lower_name: dict[str, list[DeclaredTable]] = {}

    def __iter__(self) -> Iterator[DeclaredTable]:
        return iter(self._by_id.values())

    def __len__(self) -> int:
        return len(self._by_id)

    def get(self, database: str | None, name: str) -> DeclaredTable | None:
        """The table that was declared with exactly this database and name."""
        return self._by_id.get((database, name))

    def called(self, name: str) -> list[DeclaredTable]:
        """The tables of this name, in any database and in any letter case."""
        return self._by_lower_name.get(name.lower(), [])

    def find(self, database: str | None, name: str) -> DeclaredTable | None:
        """The table that a statement means: an exact match, or else the only similar one."""
        if exact := self.get(database, name):
            return exact
        same_name = self.called(name)
        matches = [table for table in same_name if table.database == database]
        if not matches:
            matches = [table for table in same_name if _may_be_in(table, database)]
        if same_case := [table for table in matches if table.name == name]:
            matches = same_case
        if len(matches) != 1:
            return None
        (match,) = matches
        if database:
            match.assumed_database = database
        return match

    def add(self, database: str | None, name: str, state: TableState | None) -> DeclaredTable:
        """Declare a table."""
        table = DeclaredTable(database, name, state)
        self._by_lower_name.setdefault(name.lower(), []).append(table)
        self._by_id[database, name] = table
        return table

    def remove(self, table: DeclaredTable, verb: str) -> None:
        """Forget a table, unless its rows have been read. `verb` is for the error message."""
        if table.has_selected_rows:
            raise StatementError(
                f"it {verb} {named(table.name)} after its rows. "
                "Were two dumps joined into one file?"
            )
        self._by_lower_name[table.name.lower()].remove(table)
        del self._by_id[table.database, table.name]


def _may_be_in(table: DeclaredTable, database: str | None) -> bool:
    # A file that names no database is restored into one that it may name later.
    if not database:
        return True
    return (table.database or table.assumed_database) in (None, database)
