"""The interface that each database implements so that change sets can be applied to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.header import DELETE, INSERT, ChangeSetHeader
from sqlnorm.databases.base.target import Target
from sqlnorm.dialects.common import quote_name

STAGING = "temp.sqlnorm_changes"
_UPDATED = "temp.sqlnorm_updated"


class Applier(ABC):
    """The steps of applying a change set that differ between databases, in their order."""

    def __init__(self, target: Target) -> None:
        self._target = target

    def _is_true(self, condition: str) -> bool:
        ((answer,),) = self._target.execute(f"SELECT {condition}")
        return bool(answer)

    def lock_table(self, table: str) -> None:  # noqa: B027
        """Keep other writers off a table and its record until the transaction ends."""

    def has_cascades(self, changes: ChangeSet) -> bool:
        """Whether a foreign key changes other rows when a row of their table is deleted."""
        return False

    @abstractmethod
    def has_triggers(self, changes: ChangeSet) -> bool:
        """Whether their table has a DELETE or INSERT trigger or rule."""

    @abstractmethod
    def stage(self, changes: ChangeSet) -> str:
        """Copy the changes into a temporary table. Return a query for the rows they replace."""

    @abstractmethod
    def replace_rows(self, changes: ChangeSet) -> None:
        """Delete, then insert, the staged rows. Updated ones keep the user's own columns."""

    def before_commit(self, table: str) -> None:  # noqa: B027
        """Do what remains inside the transaction, once a table has all its changes."""

    def after_commit(self, chain: Sequence[ChangeSet]) -> None:  # noqa: B027
        """Do what the database cannot do inside a transaction."""


class FileApplier(Applier):
    """Applies change sets to a database file, in SQL that both DuckDB and SQLite run.

    In that SQL, `t` is the table and `c` is the temporary table of changes.
    """

    @abstractmethod
    def _fill_staging(self, changes: ChangeSet) -> None:
        """Create the table STAGING, with these changes in it."""

    @abstractmethod
    def _stored_columns(self, table: str) -> list[str]:
        """The columns of a table, other than the generated ones."""

    @abstractmethod
    def _delete_replaced(self, changes: ChangeSet) -> None:
        """Delete the rows that the staged changes update or delete."""

    def _staged_columns(self, changes: ChangeSet) -> list[str]:
        """The columns whose values come from STAGING."""
        return list(changes.header.columns)

    def _replaced(self, changes: ChangeSet) -> str:
        """SQL from FROM on, for each change with the row that it replaces."""
        table = self._target.quote_table(changes.table)
        return f"FROM {STAGING} c, {table} t WHERE {is_replaced(changes.header)}"

    def stage(self, changes: ChangeSet) -> str:
        self._fill_staging(changes)
        return f"SELECT t.* {self._replaced(changes)}"

    def replace_rows(self, changes: ChangeSet) -> None:
        target, header = self._target, changes.header
        table, op = target.quote_table(changes.table), quote_name(header.op_column)
        ours = self._staged_columns(changes)
        added = [name for name in self._stored_columns(changes.table) if name not in ours]
        selected = ", ".join(filter(None, [_list(ours, "c."), _list(added, "t.")]))
        target.execute(
            f"CREATE TEMP TABLE {_UPDATED} AS SELECT {selected} {self._replaced(changes)} "
            f"AND c.{op} <> '{DELETE}'"
        )
        self._delete_replaced(changes)
        target.execute(f"INSERT INTO {table} ({_list(ours + added)}) SELECT * FROM {_UPDATED}")
        target.execute(
            f"INSERT INTO {table} ({_list(ours)}) "
            f"SELECT {_list(ours)} FROM {STAGING} WHERE {op} = '{INSERT}'"
        )
        target.execute(f"DROP TABLE {STAGING}")
        target.execute(f"DROP TABLE {_UPDATED}")


def is_replaced(header: ChangeSetHeader) -> str:
    """The condition that the change `c` updates or deletes the row `t`."""
    same_key = " AND ".join(f"t.{name} = c.{name}" for name in map(quote_name, header.key))
    return f"{same_key} AND c.{quote_name(header.op_column)} <> '{INSERT}'"


def _list(columns: Iterable[str], qualifier: str = "") -> str:
    return ", ".join(qualifier + quote_name(name) for name in columns)
