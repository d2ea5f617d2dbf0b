"""Loading into MySQL or MariaDB.

Its DDL cannot be rolled back, so a table is built under another name and swapped in by one RENAME,
together with the records.
"""

import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pymysql

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base import Target
from sqlnorm.databases.mysql import structure as mysql_structure
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.records import RecordTable
from sqlnorm.databases.sequences import ColumnSequence
from sqlnorm.databases.structure import Element, Kind
from sqlnorm.databases.watching import watched
from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql import Inserts, mysql_rows, quote_name
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.mysql_server import MysqlAddress

_MOST_WARNINGS = 65535
_LAX_BYTES = 2 * _MOST_WARNINGS  # No statement this short can raise more.
_TABLE = """
    SELECT t.table_name, t.table_type, t.engine, e.transactions = 'YES' AND t.engine != 'Aria'
    FROM information_schema.tables t LEFT JOIN information_schema.engines e USING (engine)
    WHERE t.table_schema = database() AND t.table_name = %s
"""
_NUMERIC = re.compile(r"\w*int\b|decimal")
_NEXTVAL = re.compile(r"nextval\((`(?:[^`]|``)*`\.`(?:[^`]|``)*`)\)")
_DEPENDENTS = """
    SELECT concat('the trigger ', trigger_name) FROM information_schema.triggers
    WHERE event_object_schema = database() AND BINARY event_object_table = %s
    UNION SELECT concat('the foreign key ', constraint_name, ' of ', table_name)
    FROM information_schema.referential_constraints
    WHERE unique_constraint_schema = database() AND BINARY referenced_table_name = %s
        AND (constraint_schema != database() OR table_name != referenced_table_name)
"""


class MysqlTarget(Target):
    forms = ValueForms(portable=False, mysql=True)
    dialect = "mysql"
    long_text = "LONGTEXT"
    record_table_options = "ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
    driver_error = pymysql.Error

    def __init__(self, url: str, workspace: Workspace, ddl: DdlOptions, engine: str | None) -> None:
        super().__init__(workspace, ddl)
        self.session, self.engine = (
            MysqlSession(MysqlAddress.parse(url), workspace.progress),
            engine,
        )
        self.name = self.session.name
        ((self._ignores_case, self._is_mariadb),) = self.execute(
            "SELECT @@lower_case_table_names, version() LIKE '%MariaDB%'"
        )

    def close(self) -> None:
        self.session.close()

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        return self.session.execute(sql, values)

    def transaction(self) -> AbstractContextManager[None]:
        return self.session.transaction()

    def lock_records(self) -> AbstractContextManager[None]:
        return self.session.lock_records()

    def clear_leftovers(self) -> None:
        self.session.clear_leftovers()

    def explain(self, error: Exception) -> str:
        return MysqlAddress.cause(error)

    def quote_table(self, table: str) -> str:
        return quote_name(table)

    def table_key(self, table: str) -> str:
        return table.lower() if self._ignores_case else table

    def _facts(self, table: str) -> tuple[Any, ...] | None:
        """Its kind, its engine, and whether that can roll back."""
        found = self.execute(_TABLE, [table])
        return next(
            (row[1:] for row in found if self.table_key(row[0]) == self.table_key(table)), None
        )

    def columns_of(self, table: str) -> list[str] | None:
        if not self._facts(table):
            return None
        return [row[0] for row in self.execute(f"SHOW COLUMNS FROM {quote_name(table)}")]

    def structure_of(self, table: str) -> list[Element]:
        return mysql_structure.parse_structure(self.session.show_create_table(table))

    def comparable(self, column: str) -> str:
        return f"sha2({quote_name(column)}, 256)"

    def may_write_records(self) -> bool:
        try:
            self.records.create()
            self.execute(f"UPDATE {RECORDS} SET row_count = row_count WHERE false")
        except pymysql.OperationalError:
            return False
        return True

    def _set_mode(self, table: NormalizedTable) -> None:
        mode = mysql.sql_mode(has_blank_enum=table.stats.has_blank_enum)
        self.execute(f"SET sql_mode = '{mode},NO_ENGINE_SUBSTITUTION'")
        if table.stats.has_blank_enum:
            with suppress(pymysql.OperationalError):  # MySQL 8 wants a privilege for it.
                self.execute(f"SET max_error_count = {_MOST_WARNINGS}")

    def _require_replaceable(self, table: str) -> None:
        facts = self._facts(table)
        if facts and facts[0] != "BASE TABLE":
            raise DatabaseError(f"cannot replace {named(table)}: it is not a plain table.")
        if dependents := [row[0] for row in self.execute(_DEPENDENTS, [table, table])]:
            raise DatabaseError(
                f"cannot replace {named(table)}, which would lose or break: "
                f"{'; '.join(dependents)}. Drop them first."
            )

    def require_loadable(self, table: NormalizedTable) -> None:
        self._require_replaceable(table.name)
        self._set_mode(table)
        with self.session.scratch(f"{table.name} trial") as (staging, retired):
            self._build(table, staging)
            self._rebuild_additions(table, staging)
            self.execute(f"RENAME TABLE {staging} TO {retired}")
            self.execute(f"INSERT INTO {retired} SELECT * FROM {retired}")

    def require_rollback(self, table: str, doing: str) -> None:
        _, engine, can_roll_back = self._facts(table) or (None, None, False)
        if not can_roll_back:
            raise DatabaseError(
                f"cannot {doing} {named(table)}: its engine, {engine}, cannot roll back, "
                "so a failure would leave half of the rows. Use InnoDB."
            )

    def require_appendable(self, table: NormalizedTable) -> None:
        self.require_rollback(table.name, "append to")
        self._require_movable_sequences(table)
        columns, nulls = mysql.column_list(table.definition), ["NULL"] * len(table.schema)
        select = f"SELECT {', '.join(nulls)} FROM dual WHERE false"
        self.execute(f"INSERT INTO {quote_name(table.name)} ({columns}) {select}")

    def _require_movable_sequences(self, table: NormalizedTable) -> None:
        try:
            for sequence in self._sequences(table):
                self.execute(f"SELECT setval({sequence.name}, 0) FROM dual WHERE false")
                self.execute(f"SELECT {sequence.column} FROM {quote_name(table.name)} LIMIT 0")
        except pymysql.OperationalError as error:
            raise DatabaseError(
                f"a sequence of {named(table.name)} must be moved past the appended rows, which "
                f"needs SELECT and INSERT on it and SELECT on the table: {self.explain(error)}."
            ) from None

    def _sequences(self, table: NormalizedTable) -> Iterator[ColumnSequence]:
        """MariaDB's sequences. An AUTO_INCREMENT counter follows the rows by itself."""
        for column, kind, *_, default, _ in self.execute(
            f"SHOW COLUMNS FROM {quote_name(table.name)}"
        ):
            found = _NEXTVAL.fullmatch(default) if isinstance(default, str) else None
            if found and table.definition.find(column) and _NUMERIC.match(kind):
                ((start, increment, lowest, highest),) = self.execute(
                    f"SELECT start_value, increment, minimum_value, maximum_value FROM {found[1]}"
                )
                yield ColumnSequence(
                    quote_name(column), found[1], start, increment or 1, lowest, highest
                )

    def _insert(self, table: NormalizedTable, name: str) -> Fingerprint:
        self._set_mode(table)
        is_lax, size = table.stats.has_blank_enum, self.session.statement_bytes
        inserts = Inserts(table.definition, name, min(size, _LAX_BYTES) if is_lax else size)

        def send(statements: Iterable[bytes]) -> None:
            for statement in statements:
                self.session.send([statement])
                if is_lax:
                    self._require_only_blanks(table)

        fingerprint = self.send_rows(
            table, lambda chunk: mysql_rows(chunk.mysql), lambda rows: send(inserts.add(rows))
        )
        send(inserts.finish())
        return fingerprint

    def _require_only_blanks(self, table: NormalizedTable) -> None:
        """A server that is lax enough for an ENUM's blank only warns of a value that it cut."""
        enums = [f"'{c.name.lower()}'" for c in table.definition.columns if c.type.name == "enum"]
        for level, _, message in self.execute("SHOW WARNINGS"):
            if level != "Note" and not any(name in message.lower() for name in enums):
                raise DatabaseError(f"a value does not fit {named(table.name)}: {message}.")

    def append_rows(self, table: NormalizedTable) -> None:
        self._insert(table, table.name)
        for sequence in self._sequences(table):
            sequence.advance(self, table.name)  # MariaDB's setval never moves back.

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        name, columns = "sqlnorm_copy", mysql.column_list(table.definition)
        self._set_mode(table)
        self.execute(
            f"CREATE TEMPORARY TABLE {name} SELECT {columns} FROM {quote_name(table.name)} LIMIT 0"
        )
        self._insert(table, name)
        yield name
        self.execute(f"DROP TEMPORARY TABLE {name}")

    def _build(self, table: NormalizedTable, staging: str) -> Fingerprint:
        self.execute(mysql.create_table(table.description.table, staging, self.engine))
        fingerprint = self._insert(table, staging)
        if self.ddl.indexes and (indexes := mysql.add_indexes(table.definition, staging)):
            with watched(
                self.progress,
                f"indexing {printable(table.name)}",
                self.session.share_built,
            ):
                self.execute(indexes)
        return fingerprint

    def _rebuild_additions(
        self, table: NormalizedTable, staging: str
    ) -> tuple[Additions, dict[str, Element]]:
        """Also returns the constraints that were built under temporary names, by those names."""
        additions = find_additions(self, table, self.structure_of(staging))
        if not additions.to_build:
            return additions, {}
        # These are named per database, so the old table has their names until it is dropped.
        shared = [Kind.FOREIGN_KEY] if self._is_mariadb else [Kind.FOREIGN_KEY, Kind.CHECK]
        elements, renamed = [], {}
        for element in additions.to_build:
            name = f"sqlnorm_{uuid.uuid4().hex}" if element.kind in shared else element.name
            elements.append(replace(self._with_exact_default(table.name, element), name=name))
            if name != element.name:
                renamed[name] = element
        # Strict, or NOT NULL would turn a NULL into a zero.
        mode = mysql.sql_mode(has_blank_enum=False)
        self.execute(f"SET sql_mode = '{mode},NO_ENGINE_SUBSTITUTION', foreign_key_checks = 1")
        statement = mysql_structure.alter_table(table.definition, staging, elements)
        label = f"rebuilding what was added to {printable(table.name)}"
        with (
            watched(self.progress, label, self.session.share_built),
            additions.building(self, additions.to_build),
        ):
            self.session.send([statement.encode(errors="surrogateescape")])
        # An engine that has no foreign keys ignores them without a word.
        built = {element.name for element in self.structure_of(staging)}
        if lost := [element for name, element in renamed.items() if name not in built]:
            raise DatabaseError(
                f"cannot replace {named(table.name)}, which would lose {lost[0].label}: the new "
                "table's engine does not support it. Use InnoDB."
            )
        return additions, renamed

    def _with_exact_default(self, table: str, element: Element) -> Element:
        """SHOW CREATE TABLE puts a question mark for a character of four bytes, or a stray byte."""
        is_constant = element.kind is Kind.DEFAULT and element.definition.startswith("DEFAULT '")
        if not (is_constant and "?" in element.definition):
            return element
        column, copy = quote_name(element.name), "sqlnorm_default"
        self.execute(
            f"CREATE TEMPORARY TABLE {copy} SELECT {column} FROM {quote_name(table)} LIMIT 0"
        )
        self.execute(f"INSERT INTO {copy} VALUES ()")
        ((charset, digits),) = self.execute(f"SELECT charset({column}), hex({column}) FROM {copy}")
        self.execute(f"DROP TEMPORARY TABLE {copy}")
        return replace(element, definition=f"DEFAULT _{charset} x'{digits}'")

    def _restore_names(self, table: str, renamed: dict[str, Element]) -> None:
        """Give constraints their own names back, once the old table is gone."""
        clauses = []
        for name, element in renamed.items():
            kind = "FOREIGN KEY" if element.kind is Kind.FOREIGN_KEY else "CHECK"
            clauses += [f"DROP {kind} {name}", mysql_structure.add_constraint(element)]
        statement = f"ALTER TABLE {quote_name(table)} {', '.join(clauses)}"
        try:
            self.execute("SET foreign_key_checks = 0")  # The rows have been checked.
            self.retry_while_locked(table, partial(self.session.execute_unless_locked, statement))
            self.execute("SET foreign_key_checks = 1")
        except (pymysql.Error, DatabaseError) as error:
            raise DatabaseError(
                f"{named(table)} is loaded, but its constraints still have temporary names: "
                f"{self.explain(error)}. To finish, run: {printable(statement)}"
            ) from None

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        self._set_mode(table)
        with self.session.scratch(table.name) as (staging, retired):
            record = record.with_fingerprint(self._build(table, staging))
            ours = self.structure_of(staging)
            additions, renamed = self._rebuild_additions(table, staging)
            self.execute(f"ANALYZE TABLE {staging}")
            record = additions.recorded(record, ours)
            self.retry_while_locked(
                table.name, partial(self._swap, staging, retired, additions, record, may_replace)
            )
            if renamed:
                self.execute(f"DROP TABLE {retired}")
                self._restore_names(table.name, renamed)
        return additions.notes

    def _swap(
        self, staging: str, retired: str, additions: Additions, record: Record, may_replace: bool
    ) -> bool:
        name, renames = quote_name(record.table_name), []
        with self.session.scratch(RECORDS) as (new_records, old_records):
            if replaces := bool(self._facts(record.table_name)):
                if not may_replace:
                    raise self.exists_error(record.table_name)
                self._require_replaceable(record.table_name)
                additions.require_unchanged(self.structure_of(record.table_name))
                renames.append((name, retired))
            next_records = RecordTable(self, new_records)
            if self.records.exists():
                self.execute(f"CREATE TABLE {new_records} LIKE {RECORDS}")
                self.execute(f"INSERT INTO {new_records} SELECT * FROM {RECORDS}")
                next_records.upgrade()
                renames.append((RECORDS, old_records))
            else:
                next_records.create()
            next_records.write(record)
            renames += [(staging, name), (new_records, RECORDS)]
            if not self.session.execute_unless_locked(_rename(renames)):
                return False
            if replaces:
                self._undo_if_altered(retired, additions, renames)
            return True

    def _undo_if_altered(
        self, retired: str, additions: Additions, renames: list[tuple[str, str]]
    ) -> None:
        """The lock that RENAME waited for may have been that of the user's ALTER TABLE."""
        try:
            # RENAME itself changes the names that the server gave to constraints.
            additions.require_unchanged(self.structure_of(retired), (Kind.FOREIGN_KEY, Kind.CHECK))
        except DatabaseError:
            self.execute(_rename([(new, old) for old, new in reversed(renames)]))
            raise


def _rename(renames: Iterable[tuple[str, str]]) -> str:
    return f"RENAME TABLE {', '.join(f'{old} TO {new}' for old, new in renames)}"
