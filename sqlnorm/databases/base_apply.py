"""The interface that each database implements so that change sets can be applied to it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sqlnorm.changes.change_set import ChangeSet


class Applier(ABC):
    """The steps of applying a change set that differ between databases, in their order."""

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
