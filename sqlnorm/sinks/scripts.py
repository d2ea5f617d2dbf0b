"""What spans the scripts of a command: one file for all tables, and the foreign keys."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from sqlnorm.errors import UsageError
from sqlnorm.formats import KEYS_STEM, FileType
from sqlnorm.messages import named
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.reports import TableReport
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.permissions import Permissions


class Section:
    """One table's stretch of a file that goes on after it."""

    def __init__(self, file: Output) -> None:
        self._file = file

    def write(self, data: bytes | pa.Buffer, /) -> None:
        """Write to the file."""
        self._file.write(data)

    def close(self) -> None:
        """Leave the file open."""


@dataclass(frozen=True)
class WrittenScript:
    """A table that has been written as a script."""

    table: NormalizedTable
    stem: str
    permissions: Permissions
    report: TableReport


@dataclass(frozen=True)
class KeysScript:
    """The foreign keys of some tables, ready to be written after them."""

    file_type: FileType
    text: str
    tables: list[WrittenScript]

    @property
    def stem(self) -> str:
        """A name that begins as the tables' do, and sorts after them."""
        common = os.path.commonprefix([each.stem for each in self.tables])  # noqa: RUF071
        return common[: common.rfind("-") + 1] + KEYS_STEM


class Scripts:
    """The tables that a command has written as scripts."""

    def __init__(self, ddl: DdlOptions, *, share_a_file: bool) -> None:
        self._ddl, self._share_a_file = ddl, share_a_file
        self._written: dict[FileType, list[WrittenScript]] = defaultdict(list)
        self._sources: dict[tuple[str | None, str], str] = {}  # By schema and table.

    def require_new_name(self, table: NormalizedTable) -> None:
        """Refuse a table that one script would create twice."""
        if not self._share_a_file or self._ddl.data_only:
            return
        if first := self._sources.get((table.db_schema, table.name)):
            raise UsageError(
                f"two tables are called {named(table.name)}, in {first} and in {table.source}, "
                "and one script cannot create both. Give -o a folder."
            )
        self._sources[table.db_schema, table.name] = table.source

    def add(self, file_type: FileType, script: WrittenScript) -> None:
        """Remember a table, but not its rows."""
        earlier = self._written[file_type]
        if earlier and self._share_a_file and file_type.format.has_mysql_values:
            _require_alike_in_schema(earlier[0].table, script.table)
        without_rows = replace(script.table, stored_rows=None)
        self._written[file_type].append(replace(script, table=without_rows))

    def foreign_keys(self) -> Iterator[KeysScript]:
        """A script for the keys of each source, and one for all that have a single table."""
        if self._ddl.data_only:
            return
        for file_type, written in self._written.items():
            from sqlnorm.sinks.key_scripts import keys_script  # Only scripts need the dialects.

            tables = [each.table for each in written]
            groups: dict[str | None, list[WrittenScript]] = defaultdict(list)
            for each in written:
                is_alone = self._share_a_file or len(each.table.database.tables) <= 1
                groups[None if is_alone else each.table.source].append(each)
            for group in groups.values():
                children = [each.table for each in group]
                if text := keys_script(file_type.format, children, tables, self._ddl):
                    yield KeysScript(file_type, text, group)


def _require_alike_in_schema(first: NormalizedTable, other: NormalizedTable) -> None:
    """After USE, a MySQL script cannot return to the database that it was started in."""
    if bool(first.db_schema) != bool(other.db_schema):
        without = other if first.db_schema else first
        raise UsageError(
            f"{without.source} states no database for {named(without.name)}, and other tables go "
            "to databases of their own, so one script cannot hold them all. Give -o a folder."
        )
