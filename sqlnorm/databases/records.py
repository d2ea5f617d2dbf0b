"""Reads and writes the table sqlnorm_tables. changes/records.py defines its rows."""

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

from sqlnorm.changes import records
from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.structure import Element, ElementKind
from sqlnorm.model.stored import require_known_version


class RecordTarget(Protocol):
    """What a RecordTable needs of its `Target`, where each member is described."""

    placeholder: ClassVar[str]
    long_text: ClassVar[str]
    record_key: ClassVar[str | None]
    record_table_options: ClassVar[str]
    name: str

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        """Execute a statement, and return its rows."""

    def quote_table(self, table: str) -> str:
        """A table's name as SQL."""

    def columns_of(self, table: str) -> list[str] | None:
        """The names of a table's columns, or None if there is no such table."""

    def structure_of(self, table: str) -> list[Element]:
        """What a table consists of."""

    def table_key(self, table: str) -> str:
        """What all spellings of a table's name have in common."""


class RecordTable:
    """The table sqlnorm_tables in a target, or a copy of it under another name."""

    def __init__(self, target: RecordTarget, name: str = RECORDS) -> None:
        self._target = target
        self._name = name

    @property
    def _quoted(self) -> str:
        return self._target.quote_table(self._name)

    @property
    def _quoted_beside_parameters(self) -> str:
        """The quoted name for a statement with parameters, where a driver may act on a % sign."""
        if self._target.placeholder == "%s":
            return self._quoted.replace("%", "%%")
        return self._quoted

    def exists(self) -> bool:
        """Whether the table has been created."""
        return self._target.columns_of(self._name) is not None

    def create(self) -> None:
        """Create the table, unless it exists."""
        target = self._target
        if not self.exists():
            columns = records.columns_sql(target.long_text)
            if target.record_key:
                columns += f", {records.key_sql(target.record_key)}"
            target.execute(
                f"CREATE TABLE IF NOT EXISTS {self._quoted} ({columns}) "
                f"{target.record_table_options}"
            )

    def upgrade(self) -> None:
        """Add the columns of version 2 to a table of version 1. Its rows keep their version."""
        target = self._target
        present = target.columns_of(self._name) or []
        for column in records.ADDED_IN_VERSION_2:
            if column not in present:
                target.execute(f"ALTER TABLE {self._quoted} ADD COLUMN {column} {target.long_text}")
        if add_key := self.missing_key_sql():
            target.execute(add_key)

    def missing_key_sql(self) -> str | None:
        """The statement that adds a primary key, or None if the table needs none or has one."""
        key_type = self._target.record_key
        if not key_type:
            return None
        if any(
            each.kind is ElementKind.PRIMARY_KEY for each in self._target.structure_of(self._name)
        ):
            return None
        return f"ALTER TABLE {self._quoted} ADD COLUMN {records.key_sql(key_type)}"

    def read(self) -> list[Record]:
        """All records. Raises DumpError if any is from a newer sqlnorm."""
        target = self._target
        present = target.columns_of(self._name)
        if present is None:
            return []
        for (version,) in target.execute(f"SELECT DISTINCT format_version FROM {self._quoted}"):
            require_known_version(version, records.FORMAT_VERSION, f"{RECORDS} in {target.name}")
        columns = [name for name in records.COLUMNS if name in present]
        rows = target.execute(f"SELECT {', '.join(columns)} FROM {self._quoted}")
        return [Record(**dict(zip(columns, row, strict=True))) for row in rows]

    def of_table(self, table: str) -> list[Record]:
        """The records of one table, under any spelling that the database takes for its name."""
        return [record for record in self.read() if self._is_same(record.table_name, table)]

    def write(self, record: Record) -> None:
        """Write a table's record in place of its earlier ones."""
        statement = f"DELETE FROM {self._quoted_beside_parameters}"
        self._execute_on_records_of(record.table_name, statement)
        self._insert(record)

    def write_append(self, record: Record) -> None:
        """Add the record of an append, which makes the table's fingerprint untrue."""
        statement = f"UPDATE {self._quoted_beside_parameters} SET fingerprint = NULL"
        self._execute_on_records_of(record.table_name, statement)
        self._insert(record)

    def write_structure(self, table: str, structure: str) -> None:
        """Change the structure in the record of a table's load."""
        placeholder = self._target.placeholder
        for record in self.of_table(table):
            if record.structure is not None:
                self._target.execute(
                    f"UPDATE {self._quoted_beside_parameters} SET structure = {placeholder} "
                    f"WHERE table_name = {placeholder} AND structure IS NOT NULL",
                    [structure, record.table_name],
                )

    def _is_same(self, table: str, other: str) -> bool:
        return self._target.table_key(table) == self._target.table_key(other)

    def _execute_on_records_of(self, table: str, statement: str) -> None:
        target = self._target
        for (spelling,) in target.execute(f"SELECT DISTINCT table_name FROM {self._quoted}"):
            if self._is_same(spelling, table):
                target.execute(f"{statement} WHERE table_name = {target.placeholder}", [spelling])

    def _insert(self, record: Record) -> None:
        target = self._target
        row = record.as_row(target.columns_of(self._name) or [])
        columns = ", ".join(row)
        placeholders = ", ".join(target.placeholder for _ in row)
        target.execute(
            f"INSERT INTO {self._quoted_beside_parameters} ({columns}) VALUES ({placeholders})",
            list(row.values()),
        )
