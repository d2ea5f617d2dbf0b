"""`Snapshot`: the interface through which `verify` reads a database that any tool has loaded."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pyarrow as pa

from sqlnorm.databases.verifying.canonical import Storage
from sqlnorm.errors import DatabaseError
from sqlnorm.model.description import Description
from sqlnorm.normalize.collector import ValueForms


class StoredTable(NamedTuple):
    """A table in a database. In MySQL, its schema is its database."""

    schema: str
    name: str


@dataclass(frozen=True)
class ColumnReading:
    """How to read a column's values without losing anything of them."""

    sql: str
    arrow_type: pa.DataType
    storage: Storage = Storage.OTHER
    time_zone: str | None = None  # The one in which its times are read, if that is a choice.


class Snapshot(ABC):
    """A connection that can only read, and sees the whole database as it was at one moment."""

    forms: ClassVar[ValueForms] = ValueForms()  # The form in which its values come.
    driver_error: ClassVar[type[Exception]]
    has_schemas: ClassVar[bool] = True
    # Whether a tool may have put the tables into a schema that it named after their database.
    may_name_schema_after_source: ClassVar[bool] = True

    name: str  # For messages; it never holds a password.
    default_schemas: Sequence[str]  # Where a table's bare name is looked for.

    @abstractmethod
    def close(self) -> None:
        """Close the connection."""

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Turn the driver's errors into DatabaseError."""
        try:
            yield
        except self.driver_error as error:
            raise DatabaseError(f"cannot read {self.name}: {self.explain(error)}") from None

    def explain(self, error: Exception) -> str:
        """The text of a driver's error, for a message."""
        return str(error).strip()

    def fit_name(self, name: str) -> str:
        """The name that a load gives a schema or a table."""
        return name

    def column_names(self, description: Description) -> Sequence[str]:
        """The names that a load gives a table's columns."""
        return description.table.column_names

    @abstractmethod
    def schemas(self) -> list[str]:
        """The names of all schemas."""

    @abstractmethod
    def tables_in(self, schema: str) -> list[str]:
        """The names of a schema's tables, without its views."""

    @abstractmethod
    def column_types(self, table: StoredTable) -> dict[str, str]:
        """Each column's type, as the database spells it, by the column's name."""

    @abstractmethod
    def reading(self, column: str, column_type: str, portable: pa.DataType) -> ColumnReading | None:
        """How to read a column to compare it with `portable` values, or None if it cannot be."""

    def notes_on(self, table: StoredTable) -> list[str]:
        """What the summary should say about reading a table."""
        return []

    @abstractmethod
    def scan(
        self, table: StoredTable, readings: Sequence[ColumnReading], description: Description
    ) -> Generator[list[pa.Array], None, None]:
        """The arrays of each batch of rows. `description` has a column for each reading."""


def select_list(readings: Sequence[ColumnReading]) -> str:
    """What follows SELECT."""
    return ", ".join(reading.sql for reading in readings)
