"""Rebuilds on a MySQL staging table what the user added to the table that it replaces."""

import uuid
from dataclasses import replace
from functools import partial

import pymysql

from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql import structure as mysql_structure
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.mysql.staging import StagingTable
from sqlnorm.databases.server_progress import polled_progress
from sqlnorm.databases.structure import Element, ElementKind, column_types
from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.dialects.mysql_equivalents import Flavor
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named, printable
from sqlnorm.normalize.table import NormalizedTable


class AdditionsBuilder:
    """Carries the user's indexes, constraints, types and settings over to a new table."""

    def __init__(self, target: Target, session: MysqlSession, flavor: Flavor) -> None:
        self._target = target
        self._session = session
        self._flavor = flavor

    def rebuild(
        self, table: NormalizedTable, staged: StagingTable
    ) -> tuple[Additions, dict[str, Element]]:
        """Give the staging table what the user added to the old one.

        It also returns the constraints that were built under temporary names, by those names.
        """
        staging = staged.name
        ours = staged.check_names.in_place(self._target.structure_of(staging))
        additions = find_additions(self._target, table, ours)
        if not additions.to_build:
            return additions, {}
        elements = []
        renamed = {}
        for element in additions.to_build:
            if self._is_named_per_database(element):  # The old table still has that name.
                temporary_name = f"sqlnorm_{uuid.uuid4().hex}"
                renamed[temporary_name] = element
                elements.append(replace(element, name=temporary_name))
            else:
                elements.append(self._with_exact_default(table.name, element))
        # Strict, or NOT NULL would turn a NULL into a zero.
        mode = mysql.sql_mode(has_blank_enum=False)
        self._target.execute(
            f"SET sql_mode = '{mode},NO_ENGINE_SUBSTITUTION', foreign_key_checks = 1"
        )
        statements = mysql_structure.alter_table(staged.ddl, staging, elements, additions.displaced)
        label = f"rebuilding what was added to {printable(table.name)}"
        with (
            polled_progress(self._target.progress, label, self._session.share_built),
            additions.building(self._target, additions.to_build),
        ):
            for column in additions.changed_types:
                self._require_exact_type(additions, staging, column)
            self._session.send(each.encode(errors="surrogateescape") for each in statements)
        # An engine that has no foreign keys ignores them silently.
        built = {element.name for element in self._target.structure_of(staging)}
        if lost := [element for name, element in renamed.items() if name not in built]:
            raise DatabaseError(
                f"cannot replace {named(table.name)}, which would lose {lost[0].label}: the new "
                "table's engine does not support it. Use InnoDB."
            )
        return additions, renamed

    def _is_named_per_database(self, element: Element) -> bool:
        if element.kind is ElementKind.CHECK:
            return self._flavor is Flavor.MySQL
        return element.kind is ElementKind.FOREIGN_KEY

    def _require_exact_type(self, additions: Additions, staging: str, column: str) -> None:
        """Refuse the user's type for a column if it would round or cut a value."""
        quoted = quote_name(column)
        select = f"SELECT {quoted} AS original, {quoted} AS converted FROM {staging}"
        with self._session.temporary_table(select) as copy:
            for types in (additions.changed_types, column_types(additions.new)):
                statement = f"ALTER TABLE {copy} MODIFY converted {types[column]} NULL"
                self._session.send([statement.encode(errors="surrogateescape")])
            is_same = " <=> ".join(map(self._target.comparable, ["original", "converted"]))
            differing = self._target.execute(f"SELECT 1 FROM {copy} WHERE NOT ({is_same}) LIMIT 1")
        if differing:
            raise additions.inexact_type_error(column)

    def _with_exact_default(self, table: str, element: Element) -> Element:
        """The element, with its default's true bytes if SHOW CREATE TABLE may have garbled them.

        That prints a question mark for a character of four bytes, or for a stray byte.
        """
        is_string = element.definition.startswith("DEFAULT '")
        if not (element.kind is ElementKind.DEFAULT and is_string and "?" in element.definition):
            return element
        column = quote_name(element.name)
        select = f"SELECT {column} FROM {quote_name(table)} LIMIT 0"
        with self._session.temporary_table(select) as copy:
            self._target.execute(f"INSERT INTO {copy} VALUES ()")
            ((charset, digits),) = self._target.execute(
                f"SELECT charset({column}), hex({column}) FROM {copy}"
            )
        return replace(element, definition=f"DEFAULT _{charset} x'{digits}'")

    def restore_names(self, table: str, renamed: dict[str, Element]) -> None:
        """Give constraints their own names back, once the old table is gone."""
        clauses = []
        for name, element in renamed.items():
            kind = "FOREIGN KEY" if element.kind is ElementKind.FOREIGN_KEY else "CHECK"
            clauses += [f"DROP {kind} {name}", mysql_structure.add_constraint(element)]
        statement = f"ALTER TABLE {quote_name(table)} {', '.join(clauses)}"
        try:
            with self._session.without_key_checks():  # The rows have been checked.
                self._target.retry_while_locked(
                    table, partial(self._session.execute_unless_locked, statement)
                )
        except (pymysql.Error, DatabaseError) as error:
            raise DatabaseError(
                f"{named(table)} is loaded, but its constraints still have temporary names: "
                f"{self._target.explain(error)}. To finish, run: {printable(statement)}"
            ) from None
