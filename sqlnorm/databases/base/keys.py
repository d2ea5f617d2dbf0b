"""`ForeignKeys`: makes the foreign keys that the records describe, and checks their rows.

It works from the records and not from a command's sources. So a key arrives once both its tables
are there, whichever loads brought them and wherever one was interrupted.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from sqlnorm.changes.records import Record
from sqlnorm.databases.records import RecordTable, RecordTarget
from sqlnorm.dialects.foreign_keys import Constraint, find_parent
from sqlnorm.errors import DumpError, SqlnormError
from sqlnorm.messages import printable
from sqlnorm.model.description import Description
from sqlnorm.model.table import ForeignKey, Table
from sqlnorm.progress import Progress


class KeyTarget(RecordTarget, Protocol):
    """What ForeignKeys needs of its `Target`, where each member is described."""

    records: RecordTable
    progress: Progress

    def explain(self, error: Exception) -> str:
        """The text of a driver's error."""

    def retry_while_locked(self, table: str, attempt: Callable[[], bool]) -> None:
        """Call `attempt` until it gets its locks."""


class CannotAdd(SqlnormError):
    """The database cannot have a key. The message is a clause that says why."""


class PresentKey(NamedTuple):
    """A foreign key that the database has."""

    constraint: Constraint
    is_ours: bool
    is_valid: bool = False  # Whether the database knows that no row breaks it.


class WantedKey(NamedTuple):
    """A foreign key that a record describes."""

    key: ForeignKey
    child: Description
    parent: Description | None  # None unless we loaded it into the same place.


class MissingKey(NamedTuple):
    """A foreign key that could not be made."""

    table: Table
    key: ForeignKey
    reason: str


class ForeignKeys(ABC):
    """The foreign keys of a target. A key is "around" the two tables that it joins."""

    def __init__(self, target: KeyTarget) -> None:
        self._target = target
        # The tables of this command. A record of version 1 has no room for a description.
        self.loaded: dict[str, Description] = {}
        self._parsed: dict[str, Description | None] = {}  # By the JSON in a record.

    @abstractmethod
    def present(self, tables: Collection[str]) -> list[PresentKey]:
        """The keys around these tables, whoever made them."""

    @abstractmethod
    def check(self, tables: Collection[str]) -> list[str]:
        """Check the rows against our keys around these tables, and return notes on orphans."""

    @abstractmethod
    def _drop(self, constraint: Constraint) -> None:
        """Drop a key."""

    @abstractmethod
    def _constraint_for(self, wanted: WantedKey) -> Constraint:
        """A key in the database's terms."""

    @abstractmethod
    def _add(self, constraint: Constraint, wanted: WantedKey | None = None) -> None:
        """Add a key without checking the rows that are there, or raise CannotAdd."""

    def ours(self, tables: Collection[str]) -> list[Constraint]:
        """The keys around these tables that sqlnorm made."""
        return [key.constraint for key in self.present(tables) if key.is_ours]

    def _description_in(self, record: Record) -> Description | None:
        if record.description is None:
            return self.loaded.get(record.table_name)
        if record.description not in self._parsed:
            with suppress(DumpError):  # A damaged record stops only a load of its own table.
                self._parsed[record.description] = record.loaded_description
        return self._parsed.get(record.description)

    def _wanted(self, tables: Collection[str]) -> list[WantedKey]:
        """The described keys around these tables."""
        loads = {
            each.table_name: each for each in self._target.records.read() if not each.is_append
        }
        parents = {name.lower() for name in tables}
        wanted = []
        for name, record in loads.items():
            child = self._description_in(record)
            if not child or record.load_options.no_constraints:
                continue
            for key in child.table.foreign_keys:
                is_around = name in tables or key.parent_table.lower() in parents
                if is_around and self._target.columns_of(name):
                    wanted.append(WantedKey(key, child, self._parent_among(loads, key)))
        return wanted

    def _parent_among(self, loads: Mapping[str, Record], key: ForeignKey) -> Description | None:
        names = [
            name
            for name, each in loads.items()
            # --lowercase changes the key, and not the record.
            if key.parent_database in (None, each.wiki, (each.wiki or "").lower())
        ]
        parent = find_parent(key, names)
        return self._description_in(loads[parent]) if parent else None

    def add_missing(self, tables: Collection[str]) -> list[MissingKey]:
        """Add the described keys around these tables, and return those that cannot be made."""
        wanted = self._wanted(tables)
        if not wanted:
            return []
        present = [
            key.constraint for key in self.present({each.child.table.name for each in wanted})
        ]
        missing = []
        for each in wanted:
            constraint = self._constraint_for(each)
            if any(map(constraint.has_same_columns, present)):
                continue
            try:
                self._add(constraint, each)
                present.append(constraint)
            except CannotAdd as error:
                missing.append(MissingKey(each.child.table, each.key, error.message))
        return missing

    def drop_around(self, table: str) -> list[Constraint]:
        """Drop our keys around a table that is about to be replaced, and return them."""
        constraints = self.ours([table])
        for constraint in constraints:
            self._drop(constraint)
        return constraints

    def restore_around(self, table: str, dropped: Sequence[Constraint]) -> list[str]:
        """Undo `drop_around`, for the table that now has the name. Returns notes on lost keys."""
        if not dropped:
            return []
        own = self._target.quote_table(table)
        wanted = [self._constraint_for(each) for each in self._wanted([table])]
        self.add_missing([table])  # The end of the load names those that cannot be made.
        notes = []
        for constraint in dropped:
            if any(map(constraint.has_same_columns, wanted)):
                continue
            if constraint.child == own:
                notes.append(f"dropped {constraint.label}, which the new table does not have")
                continue
            try:
                self._add(constraint)
            except CannotAdd as error:
                notes.append(f"dropped {constraint.label}, since {error.message}")
        return notes


def no_parent(constraint: Constraint) -> CannotAdd:
    """The error for a key whose parent is not there."""
    return CannotAdd(f"there is no table {printable(constraint.parent)} for it to refer to")
