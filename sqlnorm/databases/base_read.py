"""What reading a loaded table back asks of a database."""

from abc import ABC, abstractmethod
from collections.abc import Generator

import pyarrow as pa

from sqlnorm.errors import DatabaseError

BATCH_BYTES = 1 << 20  # Enough to spread the cost of each Arrow call over thousands of rows.


class NotAsLoaded(DatabaseError):
    """A table has a column or a value that loading did not give it. The message is one clause."""


class TableScanner(ABC):
    """Reads the described columns of one table."""

    @abstractmethod
    def altered_columns(self) -> list[str]:
        """The described columns that the table lacks, or has with another type."""

    @abstractmethod
    def columns(self, source: str) -> Generator[list[pa.Array], None, None]:
        """The portable arrays of each batch, from the table or subquery that `source` spells.

        Raises BadValue for a value that has no portable form.
        """
