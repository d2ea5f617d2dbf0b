"""What applying change sets asks of a database."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sqlnorm.changes.change_set import ChangeSet


class Applier(ABC):
    """The steps of applying a change set that differ from one database to another."""

    @abstractmethod
    def stage(self, changes: ChangeSet) -> str:
        """Copy the changes into a temporary table. Return a query for the rows they replace."""

    @abstractmethod
    def replace_rows(self, changes: ChangeSet) -> None:
        """Delete, then insert, the staged rows. Updated ones keep the user's own columns."""

    def deletes_cascade(self, changes: ChangeSet) -> bool:
        """Whether deleting a row of their table changes another's rows."""
        return False

    def lock_table(self, table: str) -> None:  # noqa: B027
        """Keep other writers off a table and its record until the transaction ends."""

    def after_changes(self, changes: ChangeSet) -> None:  # noqa: B027
        """Inside the transaction, once the last change set is in."""

    def after_commit(self, chain: Sequence[ChangeSet]) -> None:  # noqa: B027
        """For what a database cannot do inside a transaction."""
