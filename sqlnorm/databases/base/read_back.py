"""The interface that each database implements so that a loaded table can be read back."""

from abc import ABC, abstractmethod
from collections.abc import Generator

import pyarrow as pa

from sqlnorm.errors import DatabaseError

BATCH_BYTES = 1 << 20  # Enough to spread the cost of each Arrow call over thousands of rows.


class NotAsLoaded(DatabaseError):
    """A table lacks a column, or has a value that no load gave it. The message is one clause."""


class TableScanner(ABC):
    """Reads the described columns of one table. Columns go by their names in the description."""

    @abstractmethod
    def missing_columns(self) -> list[str]:
        """The described columns that the table lacks."""

    @abstractmethod
    def retyped_columns(self) -> list[str]:
        """The described columns whose type in the table stands for another portable type."""

    def rewritable_columns(self) -> list[str]:
        """The described columns whose values the database may have rewritten as it loaded them."""
        return []

    @abstractmethod
    def scan(self, source: str) -> Generator[list[pa.Array], None, None]:
        """The portable arrays of each batch. `source` is SQL for the table or a subquery of it.

        A retyped column is converted to its described type. Raises BadValue for a value that this
        would change, or that has no portable form.
        """
