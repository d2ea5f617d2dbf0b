"""A change set's header: its table, the old and the new fingerprint, and its counts."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import listed, named
from sqlnorm.model.database import SiteInfo
from sqlnorm.model.description import Description
from sqlnorm.sources.xml.tables import XML_TABLES

# The values of a change set's first column.
INSERT, UPDATE, DELETE = "insert", "update", "delete"


class UnfitForMysql(DumpError):
    """A change set cannot give a MySQL table the values that loading the new dump would."""


@dataclass(frozen=True)
class ChangeSetHeader:
    """What a change set says about its table, its sources and its rows."""

    description: Description  # Of the new table.
    source: str
    wiki: str | None = None
    date: str | None = None
    has_old_values: bool = False
    ignored_columns: tuple[str, ...] = ()
    # Nullable columns with zero dates. Both are NULL in the portable form, which hides a change.
    zero_date_columns: tuple[str, ...] = ()
    # Columns whose old MySQL type cannot hold every new value. The server might round or cut one.
    widened_columns: tuple[str, ...] = ()
    has_blank_enum: bool = False  # Only a lax MySQL server takes one.
    is_complete: bool = True  # False if the new source was cut short.
    site: SiteInfo | None = None  # Only for a table from an XML dump.
    text_column: str | None = None  # The one whose values may be stored as deltas.

    # The rest is known only when all rows have been compared.
    base: str = ""  # The old table's fingerprint.
    result: str = ""  # The new table's fingerprint.
    rows: int = 0  # In the new table.
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    deltas: int = 0  # How many rows store their text as a delta.

    @property
    def table(self) -> str:
        """The table's name."""
        return self.description.table.name

    @property
    def key(self) -> tuple[str, ...]:
        """The columns that rows are matched by."""
        return self.description.table.key

    @property
    def is_of_xml_table(self) -> bool:
        """Whether its table has the name and the key of one from an XML dump."""
        return self.table in XML_TABLES and self.key == XML_TABLES[self.table].table.key

    @property
    def columns(self) -> list[str]:
        """The names of the table's columns."""
        return self.description.table.column_names

    @property
    def removed(self) -> int:
        """How many rows applying deletes. An update is a delete and an insert."""
        return self.updated + self.deleted

    def _unused_name(self, name: str) -> str:
        while self.description.table.find(name):
            name = f"_{name}"
        return name

    @property
    def op_column(self) -> str:
        """The name of the column that says insert, update or delete."""
        return self._unused_name("op")

    @property
    def delta_column(self) -> str:
        """The name of the column of deltas, which the file has if there is a `text_column`."""
        return self._unused_name("text_delta")

    @cached_property
    def old_columns(self) -> dict[str, str]:
        """For each column outside the key, the column that holds its value before the change."""
        if not self.has_old_values:
            return {}
        outside_key = [name for name in self.columns if name not in self.key]
        return {name: self._unused_name(f"old_{name}") for name in outside_key}

    @cached_property
    def schema(self) -> pa.Schema:
        """The operation and the table's columns. A deleted row is NULL outside its key."""
        fields = [pa.field(self.op_column, pa.string(), nullable=False)]
        for field in self.description.schema:
            fields.append(field.with_nullable(field.name not in self.key))
        return pa.schema(fields)

    @property
    def file_schema(self) -> pa.Schema:
        """The columns of the file: those of `schema`, and then any old values or deltas."""
        fields = list(self.schema)
        for name, old_name in self.old_columns.items():
            fields.append(self.schema.field(name).with_name(old_name))
        if self.text_column:
            fields.append(pa.field(self.delta_column, pa.binary()))
        return pa.schema(fields)

    # In the methods below, `name` is what errors call the change set.

    def require_applicable(self, name: str) -> None:
        """Raise DumpError if the change set leaves changes out."""
        if self.ignored_columns:
            raise DumpError(
                f"{name} ignores changes in {listed(self.ignored_columns)}, so it is a report and "
                "cannot be applied. Make it again with `sqlnorm diff`, ignoring no columns."
            )

    def require_complete(self, name: str) -> None:
        """Raise IncompleteDump if the new source was cut short."""
        if not self.is_complete:
            raise IncompleteDump(
                f"{name} leads to an incomplete table: it was made from a dump that was cut short. "
                "Make it again from a complete dump.",
                {"allow_incomplete": "To apply it as it is, pass --allow-incomplete."},
            )

    def require_no_wider_types(self, name: str) -> None:
        """Raise UnfitForMysql if a MySQL table of the old types could not hold the new values."""
        if self.widened_columns:
            column = self.description.table[self.widened_columns[0]]
            raise UnfitForMysql(
                f"{name} cannot change a MySQL table: {named(column.name)} has become "
                f"{column.type}, and its old type cannot hold all such values. "
                "A full load is needed."
            )

    def require_fit_for_mysql(self, name: str) -> None:
        """Raise UnfitForMysql unless the portable rows are enough to update a MySQL table."""
        self.require_no_wider_types(name)
        if self.zero_date_columns:
            raise UnfitForMysql(
                f"{name} cannot give MySQL its exact values: in "
                f"{named(self.zero_date_columns[0])}, zero dates became NULL. Load the new dump, "
                "or make a MySQL script from the two dumps with `sqlnorm diff`."
            )
