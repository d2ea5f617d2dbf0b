"""The foreign keys of a command's scripts, as a script that runs after all the tables.

A table's own script has none, so that it can be run alone and in any order.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlnorm.dialects import left_out, mysql_keys, postgres, postgres_keys
from sqlnorm.dialects.foreign_keys import find_parent, referenced_columns
from sqlnorm.formats import Format
from sqlnorm.messages import named
from sqlnorm.model.table import ForeignKey, Table
from sqlnorm.normalize.foreign_keys import has_index_on
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions


class _Reference(NamedTuple):
    key: ForeignKey
    child: NormalizedTable
    parent: NormalizedTable

    @property
    def referenced(self) -> list[str]:
        return referenced_columns(self.key, self.parent.definition)

    def quoted(self, quote_table: Callable[[str | None, str], str]) -> tuple[str, str]:
        """The names of the child and of the parent, as SQL."""
        child, parent = self.child, self.parent
        return quote_table(child.db_schema, child.name), quote_table(parent.db_schema, parent.name)


class _KeyScript(ABC):
    opening: str
    ending: str

    def __init__(self, ddl: DdlOptions) -> None:
        self._ddl = ddl

    def _as_created(self, table: NormalizedTable) -> Table:
        return table.definition if self._ddl.indexes else replace(table.definition, indexes=())

    @abstractmethod
    def obstacle(self, reference: _Reference) -> str | None:
        """Why the database would refuse a key, if it would."""

    @abstractmethod
    def statement(self, reference: _Reference) -> str:
        """The statement that adds a key."""


class _PostgresKeys(_KeyScript):
    opening = postgres.SCRIPT_OPENING
    ending = postgres.SCRIPT_ENDING

    def obstacle(self, reference: _Reference) -> str | None:
        key, child, parent = reference
        unique = postgres_keys.unique_sets(self._as_created(parent))
        if not any(each <= set(reference.referenced) for each in unique):
            return postgres_keys.NOT_UNIQUE
        for own, theirs in zip(key.columns, reference.referenced, strict=True):
            own_type, their_type = child.schema.field(own).type, parent.schema.field(theirs).type
            if not postgres_keys.can_refer(own_type, their_type):
                return postgres_keys.OTHER_TYPES
        return None

    def statement(self, reference: _Reference) -> str:
        key, child, parent = reference
        quoted = reference.quoted(postgres_keys.quote_table)
        constraint = postgres_keys.constraint_for(
            key, child.description, parent.description, quoted
        )
        return postgres_keys.add_key_or_warn(constraint, key, self._as_created(parent))


class _MysqlKeys(_KeyScript):
    opening = (
        "-- Written by sqlnorm. Run it with the mysql or mariadb client, after the tables.\n"
        "SET NAMES utf8mb4;\n"
        "SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0;\n"
    )
    ending = "SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS;\n"

    def __init__(self, ddl: DdlOptions) -> None:
        super().__init__(ddl)
        self._names_taken: set[tuple[str | None, str]] = set()  # Each with its database.

    def obstacle(self, reference: _Reference) -> str | None:
        key, child, parent = reference
        if not has_index_on(self._as_created(parent), reference.referenced):
            return "MySQL needs an index on the columns that it refers to"
        for own, theirs in zip(key.columns, reference.referenced, strict=True):
            one, other = child.definition[own].type, parent.definition[theirs].type
            if (
                one.is_blob
                or one.family != other.family
                or not (one.is_string or one.same_as(other))
            ):
                return "its columns differ in type from those that it refers to"
        return None

    def statement(self, reference: _Reference) -> str:
        key, child, parent = reference
        if (child.db_schema, key.name.lower()) in self._names_taken:
            key = replace(key, name=mysql_keys.substitute_name(child.name, key.name))
        self._names_taken.add((child.db_schema, key.name.lower()))
        quoted = reference.quoted(mysql_keys.quote_table)
        return mysql_keys.add_key(
            mysql_keys.constraint_for(key, child.definition, parent.definition, quoted)
        )


_SCRIPTS: dict[str, type[_KeyScript]] = {"postgres": _PostgresKeys, "mysql": _MysqlKeys}


def keys_script(
    file_format: Format,
    children: Sequence[NormalizedTable],
    written: Sequence[NormalizedTable],
    ddl: DdlOptions,
) -> str | None:
    """The script that adds these tables' keys, or None. The tables are told what it leaves out.

    `written` has all the tables that have a script in this format.
    """
    if not ddl.constraints or file_format.name not in _SCRIPTS:
        reason = "this kind of script has none" if ddl.constraints else left_out.NO_CONSTRAINTS
        for child in children:
            child.leave_out(left_out.all_keys(child.definition, reason))
        return None
    script = _SCRIPTS[file_format.name](ddl)
    statements = "".join(f"{each};\n" for each in _statements(script, children, written))
    return script.opening + statements + script.ending if statements else None


def _statements(
    script: _KeyScript, children: Sequence[NormalizedTable], written: Sequence[NormalizedTable]
) -> Iterator[str]:
    for child in children:
        for key in child.definition.foreign_keys:
            reason: str | None = f"there is no script for {named(key.parent_table)}"
            if parent := _parent_of(key, child, children) or _parent_of(key, child, written):
                reference = _Reference(key, child, parent)
                reason = _missing_column(reference) or script.obstacle(reference)
                if not reason:
                    yield script.statement(reference)
            if reason:
                child.leave_out([left_out.foreign_key(child.definition, key, reason)])


def _missing_column(reference: _Reference) -> str | None:
    parent = reference.parent.definition
    if missing := [name for name in reference.referenced if not parent.find(name)]:
        return f"{named(parent.name)} has no column {named(missing[0])}"
    if len(reference.referenced) != len(reference.key.columns):
        return "it refers to another number of columns than it has"
    return None


def _parent_of(
    key: ForeignKey, child: NormalizedTable, tables: Sequence[NormalizedTable]
) -> NormalizedTable | None:
    if key.parent_database:
        beside = [
            each
            for each in tables
            if key.parent_database in (each.db_schema, each.database.origin.wiki)
        ]
    else:
        beside = [each for each in tables if each.db_schema == child.db_schema]
    by_name = {table.name: table for table in beside}
    name = find_parent(key, by_name)
    return by_name[name] if name else None


def parents_first(tables: Sequence[NormalizedTable]) -> list[NormalizedTable]:
    """The tables, each after those that it refers to, as far as cycles allow."""
    parents = {
        table: {_parent_of(key, table, tables) for key in table.definition.foreign_keys} - {table}
        for table in tables
    }
    ordered = []
    while parents:
        ready = [table for table, its in parents.items() if not any(p in parents for p in its)]
        for table in ready or [next(iter(parents))]:
            ordered.append(table)
            del parents[table]
    return ordered
