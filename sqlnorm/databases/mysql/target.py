"""Loading into MySQL or MariaDB.

Its DDL cannot be rolled back, so a table is built under another name and swapped in by one RENAME,
together with the records.
"""

import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import pymysql

from sqlnorm.changes.mysql import TEMPORARY_KEY
from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql import structure as mysql_structure
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.mysql.keys import MysqlKeys
from sqlnorm.databases.mysql.namespaces import define_namespaces
from sqlnorm.databases.mysql.rules import BAD_RESULT, BROKEN_CHECK, UNTRIED, CheckNames, ServerRules
from sqlnorm.databases.mysql.schemas import MysqlSchemas
from sqlnorm.databases.records import RecordTable
from sqlnorm.databases.sequences import ColumnSequence
from sqlnorm.databases.server_progress import watched
from sqlnorm.databases.structure import Element, Kind, column_types
from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql import Inserts, mysql_rows, quote_name
from sqlnorm.dialects.mysql_ddl import MysqlDdl, options_left_out
from sqlnorm.dialects.mysql_equivalents import Flavor
from sqlnorm.errors import DatabaseError, SqlnormError
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.table import Table
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.schema.xml_tables import xml_table_like
from sqlnorm.sources.mysql_server import MysqlAddress

_DATA_TRUNCATED = 1265  # The code of the warning on a blank ENUM, and on a string that was cut.
_DUPLICATE_ENTRY = 1062
_MOST_WARNINGS = 65535  # The highest max_error_count.
_LAX_BYTES = 2 * _MOST_WARNINGS  # No statement this short can raise more warnings.
_TABLE = """
    SELECT t.table_name, t.table_type, t.engine, e.transactions = 'YES' AND t.engine != 'Aria'
    FROM information_schema.tables t LEFT JOIN information_schema.engines e USING (engine)
    WHERE t.table_schema = database() AND t.table_name = %s
"""
_KEY_SETTINGS = """
    SHOW VARIABLES WHERE variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key',
        'sql_generate_invisible_primary_key', 'default_storage_engine')
"""
_NUMERIC = re.compile(r"\w*int\b|decimal")
_GENERATED = re.compile(r"\b(?:VIRTUAL|STORED|PERSISTENT)\b")  # In the Extra of SHOW COLUMNS.
_NEXTVAL = re.compile(r"nextval\((`(?:[^`]|``)*`\.`(?:[^`]|``)*`)\)")
_TRIGGERS = """
    SELECT concat('the trigger ', trigger_name) FROM information_schema.triggers
    WHERE event_object_schema = database() AND BINARY event_object_table = %s
"""


class _TableInfo(NamedTuple):
    """What information_schema says about a table or a view."""

    table_type: str
    engine: str | None
    can_roll_back: bool


class _Staged(NamedTuple):
    """A staging table that has its rows and the dump's indexes."""

    name: str
    ddl: MysqlDdl
    check_names: CheckNames
    fingerprint: Fingerprint


class MysqlTarget(Target):
    """A connection to a MySQL or MariaDB database."""

    forms = ValueForms(portable=False, mysql=True)
    dialect = "mysql"
    long_text = "LONGTEXT"
    record_key: ClassVar[str | None] = "BIGINT NOT NULL AUTO_INCREMENT"
    record_table_options = "ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
    driver_error = pymysql.Error
    foreign_keys: MysqlKeys

    def __init__(
        self, url: str, workspace: Workspace, ddl: DdlOptions, engine: str | None = None
    ) -> None:
        super().__init__(workspace, ddl)
        self.session = MysqlSession(MysqlAddress.parse(url), workspace.progress)
        self.foreign_keys = MysqlKeys(self)
        self.engine = engine
        self.name = self.session.name
        ((self._ignores_case, self._is_mariadb),) = self.execute(
            "SELECT @@lower_case_table_names, version() LIKE '%MariaDB%'"
        )
        flavor = Flavor.MariaDB if self._is_mariadb else Flavor.MySQL
        self._rules = ServerRules(self, self.session, flavor)
        self.setting_that_requires_keys = self._find_setting_that_requires_keys()
        self.db_schema = self.session.database
        self.schemas = MysqlSchemas(self)

    def copy_for(self, schema: str) -> Self:
        other = super().copy_for(schema)
        other.session = self.session.in_database(schema)
        other.name = other.session.name
        other._rules = ServerRules(other, other.session, self._rules.flavor)
        return other

    def _find_setting_that_requires_keys(self) -> str | None:
        settings = dict(self.execute(_KEY_SETTINGS))
        enabled = {name for name, value in settings.items() if value == "ON"}
        is_innodb = (self.engine or settings["default_storage_engine"]).lower() == "innodb"
        if is_innodb and "sql_generate_invisible_primary_key" in enabled:
            return None
        if is_innodb and "innodb_force_primary_key" in enabled:
            return "innodb_force_primary_key"
        return "sql_require_primary_key" if "sql_require_primary_key" in enabled else None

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

    def _find(self, table: str) -> _TableInfo | None:
        for name, table_type, engine, can_roll_back in self.execute(_TABLE, [table]):
            if self.table_key(name) == self.table_key(table):
                return _TableInfo(table_type, engine, bool(can_roll_back))
        return None

    def columns_of(self, table: str) -> list[str] | None:
        if not self._find(table):
            return None
        return [row[0] for row in self.execute(f"SHOW COLUMNS FROM {quote_name(table)}")]

    def structure_of(self, table: str) -> list[Element]:
        """Our foreign keys are not part of it, since they come and go with other tables."""
        elements = mysql_structure.parse_structure(self.session.show_create_table(table))
        if all(each.kind is not Kind.FOREIGN_KEY for each in elements):
            return elements
        ours = {(Kind.FOREIGN_KEY, link.name) for link in self.foreign_keys.ours([table])}
        return [each for each in elements if (each.kind, each.name) not in ours]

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
        """Set the sql_mode in which the server takes this table's rows as they are."""
        mode = mysql.sql_mode(has_blank_enum=table.stats.has_blank_enum)
        self.execute(f"SET sql_mode = '{mode},NO_ENGINE_SUBSTITUTION'")
        if table.stats.has_blank_enum:
            with suppress(pymysql.OperationalError):  # MySQL 8 wants a privilege for it.
                self.execute(f"SET max_error_count = {_MOST_WARNINGS}")

    def _require_replaceable(self, table: str) -> None:
        info = self._find(table)
        if info and info.table_type != "BASE TABLE":
            raise DatabaseError(
                f"cannot replace {named(table)}: it is not a plain table. Drop or rename it first."
            )
        dependents = [row[0] for row in self.execute(_TRIGGERS, [table])]
        for link, is_ours, _ in self.foreign_keys.present([table]):
            if not is_ours and self.table_key(link.child) != self.table_key(quote_name(table)):
                dependents.append(f"the foreign key {link.name} of {link.table}")
        if dependents:
            raise DatabaseError(
                f"cannot replace {named(table)}, which would lose or break: "
                f"{'; '.join(dependents)}. Drop them first."
            )

    def require_loadable(self, table: NormalizedTable) -> None:
        self._require_replaceable(table.name)
        self._set_mode(table)
        with self.session.scratch(f"{table.name} trial") as (staging, retired):
            staged = self._build(table, staging)
            self._rebuild_additions(table, staged)
            self.execute(f"RENAME TABLE {staging} TO {retired}")
            columns = mysql.column_list(staged.ddl.inserted)
            self.execute(f"INSERT INTO {retired} ({columns}) SELECT {columns} FROM {retired}")

    def rules_left_out(self, table: NormalizedTable) -> list[LeftOut]:
        self._set_mode(table)
        return self._rules.ddl_for(table).left_out + options_left_out(table.definition, self.engine)

    def require_rollback(self, table: str, action: str) -> None:
        """Refuse a table whose engine has no transactions. `action` is a verb, for the message."""
        info = self._find(table)
        if info is None:
            raise DatabaseError(f"cannot {action} {named(table)}: there is no such table.")
        if not info.can_roll_back:
            raise DatabaseError(
                f"cannot {action} {named(table)}: its engine, {info.engine}, cannot roll back, "
                "so a failure would leave only some of the rows. Use InnoDB."
            )

    def require_appendable(self, table: NormalizedTable) -> None:
        self.require_rollback(table.name, "append to")
        self._require_movable_sequences(table)
        inserted = self._inserted(table, table.name)
        columns = mysql.column_list(inserted)
        nulls = ", ".join("NULL" for _ in inserted.columns)
        self.execute(
            f"INSERT INTO {quote_name(table.name)} ({columns}) SELECT {nulls} FROM dual WHERE false"
        )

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
        columns = self.execute(f"SHOW COLUMNS FROM {quote_name(table.name)}")
        for column, column_type, _nullable, _key, default, _extra in columns:
            if not (table.definition.find(column) and _NUMERIC.match(column_type)):
                continue
            if isinstance(default, str) and (found := _NEXTVAL.fullmatch(default)):
                sequence = found[1]
                ((start, increment, lowest, highest),) = self.execute(
                    f"SELECT start_value, increment, minimum_value, maximum_value FROM {sequence}"
                )
                # An increment of 0 means the server's auto_increment_increment.
                yield ColumnSequence(
                    quote_name(column), sequence, start, increment or 1, lowest, highest
                )

    def _inserted(self, table: NormalizedTable, into: str) -> Table:
        """The table without those of its generated columns that `into` computes too."""
        if not any(column.generation for column in table.definition.columns):
            return table.definition
        shown = self.execute(f"SHOW COLUMNS FROM {quote_name(into)}")
        computed = [table.definition.find(row[0]) for row in shown if _GENERATED.search(row[-1])]
        return table.definition.without(
            [each.name for each in computed if each and each.generation]
        )

    def _insert(self, table: NormalizedTable, into: str) -> Fingerprint:
        self._set_mode(table)
        is_lax = table.stats.has_blank_enum
        statement_bytes = self.session.statement_bytes
        if is_lax:
            statement_bytes = min(statement_bytes, _LAX_BYTES)
        inserted = self._inserted(table, into)
        inserts = Inserts(inserted, into, statement_bytes)

        def encode(batch: TableBatch) -> bytes:
            return mysql_rows(batch.mysql.select(inserted.column_names))

        def send(statements: Iterable[bytes]) -> None:
            for statement in statements:
                self.session.send([statement])
                if is_lax:
                    self._require_only_enum_warnings(table)

        fingerprint = self.send_rows(table, encode, lambda rows: send(inserts.add(rows)))
        send(inserts.finish())
        return fingerprint

    def _require_only_enum_warnings(self, table: NormalizedTable) -> None:
        """Fail if a value was cut. In the mode that takes blank ENUMs, that is only a warning."""
        columns = table.definition.columns
        enums = [f"'{column.name.lower()}'" for column in columns if column.type.name == "enum"]
        for level, code, message in self.execute("SHOW WARNINGS"):
            # Only a warning's text says which column it is about.
            names_enum = any(name in message.lower() for name in enums)
            is_blank_enum = code == _DATA_TRUNCATED and names_enum
            if level != "Note" and not is_blank_enum:
                raise DatabaseError(f"a value does not fit {named(table.name)}: {message}.")

    def append_rows(self, table: NormalizedTable) -> None:
        self._insert(table, table.name)
        for sequence in self._sequences(table):
            sequence.advance(self, table.name)  # MariaDB's setval never moves back.

    @contextmanager
    def _temporary_table(self, select: str) -> Iterator[str]:
        """A temporary table with a query's result. After an error, it stays until we close."""
        name = "sqlnorm_copy"
        # The server's default for temporary tables may be MEMORY, which has no TEXT or BLOB.
        self.execute(f"CREATE TEMPORARY TABLE {name} {TEMPORARY_KEY} ENGINE=InnoDB {select}")
        yield name
        self.execute(f"DROP TEMPORARY TABLE {name}")

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        columns = mysql.column_list(table.definition)
        self._set_mode(table)
        select = f"SELECT {columns} FROM {quote_name(table.name)} LIMIT 0"
        with self._temporary_table(select) as copy:
            self._insert(table, copy)
            yield copy

    def _build(self, table: NormalizedTable, staging: str) -> _Staged:
        """Build the staging table. An expression that does not suit the rows is left out."""
        refused: dict[LeftOut, str] = {}
        suspects: dict[LeftOut, str] = {}  # Checks that are off until the rows show which fail.
        while True:
            ddl = self._rules.ddl_for(table, dict.fromkeys(suspects, UNTRIED) | refused)
            try:
                staged = self._build_once(table, ddl, staging)
                if miscomputed := self._rules.miscomputed(table, ddl, staging):
                    reason = "the server computes other values than the source has"
                    refused |= dict.fromkeys(miscomputed, reason)
                elif suspects:
                    refused |= self._rules.broken_checks(suspects, staging)
                    suspects = {}
                else:
                    table.leave_out(ddl.left_out)
                    return staged
            except pymysql.Error as error:
                if error.args[0] in BROKEN_CHECK and ddl.conditions:
                    suspects = ddl.conditions
                elif error.args[0] in BAD_RESULT and ddl.computed_rules:
                    reason = f"an expression of the table fails on its rows: {self.explain(error)}"
                    refused |= dict.fromkeys(ddl.computed_rules, reason)
                else:
                    raise
            self.execute(f"DROP TABLE {staging}")

    def _build_once(self, table: NormalizedTable, ddl: MysqlDdl, staging: str) -> _Staged:
        """Create the staging table, fill it, and build the dump's indexes."""
        speller, check_names = ddl.speller, self._rules.check_names(ddl, staging)
        self.execute(ddl.create_table(staging, self.engine, check_names=check_names.in_staging))
        try:
            fingerprint = self._insert(table, staging)
            self._add_indexes(table, ddl.add_indexes(staging))
        except pymysql.IntegrityError as error:
            if error.args[0] != _DUPLICATE_ENTRY or not speller.notes:
                raise
            raise DatabaseError(
                f"cannot load {named(table.name)}, since {self.name} holds two values of a unique "
                f"key equal: {printable(self.explain(error))} ({'; '.join(speller.notes)}).",
                {
                    "data_only": "To keep both rows, create the table with a binary collation for "
                    "that key, and load it with --data-only."
                },
            ) from None
        return _Staged(staging, ddl, check_names, fingerprint)

    def _add_indexes(self, table: NormalizedTable, statements: list[str]) -> None:
        if self.ddl.indexes and statements:
            with watched(
                self.progress,
                f"indexing {printable(table.name)}",
                self.session.share_built,
            ):
                for statement in statements:
                    self.execute(statement)

    def _rebuild_additions(
        self, table: NormalizedTable, staged: _Staged
    ) -> tuple[Additions, dict[str, Element]]:
        """Give the staging table what the user added to the old one.

        It also returns the constraints that were built under temporary names, by those names.
        """
        staging = staged.name
        ours = staged.check_names.in_place(self.structure_of(staging))
        additions = find_additions(self, table, ours)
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
        self.execute(f"SET sql_mode = '{mode},NO_ENGINE_SUBSTITUTION', foreign_key_checks = 1")
        statements = mysql_structure.alter_table(staged.ddl, staging, elements, additions.displaced)
        label = f"rebuilding what was added to {printable(table.name)}"
        with (
            watched(self.progress, label, self.session.share_built),
            additions.building(self, additions.to_build),
        ):
            for column in additions.changed_types:
                self._require_exact_type(additions, staging, column)
            self.session.send(each.encode(errors="surrogateescape") for each in statements)
        # An engine that has no foreign keys ignores them silently.
        built = {element.name for element in self.structure_of(staging)}
        if lost := [element for name, element in renamed.items() if name not in built]:
            raise DatabaseError(
                f"cannot replace {named(table.name)}, which would lose {lost[0].label}: the new "
                "table's engine does not support it. Use InnoDB."
            )
        return additions, renamed

    def _is_named_per_database(self, element: Element) -> bool:
        if element.kind is Kind.CHECK:
            return not self._is_mariadb
        return element.kind is Kind.FOREIGN_KEY

    def _require_exact_type(self, additions: Additions, staging: str, column: str) -> None:
        """Refuse the user's type for a column unless each value survives the way there and back."""
        quoted = quote_name(column)
        select = f"SELECT {quoted} AS original, {quoted} AS converted FROM {staging}"
        with self._temporary_table(select) as copy:
            for types in (additions.changed_types, column_types(additions.new)):
                statement = f"ALTER TABLE {copy} MODIFY converted {types[column]} NULL"
                self.session.send([statement.encode(errors="surrogateescape")])
            is_same = f"{self.comparable('original')} <=> {self.comparable('converted')}"
            differing = self.execute(f"SELECT 1 FROM {copy} WHERE NOT ({is_same}) LIMIT 1")
        if differing:
            raise additions.inexact_type_error(column)

    def _with_exact_default(self, table: str, element: Element) -> Element:
        """The element, with its default's true bytes if SHOW CREATE TABLE may have garbled them.

        That prints a question mark for a character of four bytes, or for a stray byte.
        """
        is_constant = element.kind is Kind.DEFAULT and element.definition.startswith("DEFAULT '")
        if not (is_constant and "?" in element.definition):
            return element
        column = quote_name(element.name)
        with self._temporary_table(f"SELECT {column} FROM {quote_name(table)} LIMIT 0") as copy:
            self.execute(f"INSERT INTO {copy} VALUES ()")
            ((charset, digits),) = self.execute(
                f"SELECT charset({column}), hex({column}) FROM {copy}"
            )
        return replace(element, definition=f"DEFAULT _{charset} x'{digits}'")

    def _restore_names(self, table: str, renamed: dict[str, Element]) -> None:
        """Give constraints their own names back, once the old table is gone."""
        clauses = []
        for name, element in renamed.items():
            kind = "FOREIGN KEY" if element.kind is Kind.FOREIGN_KEY else "CHECK"
            clauses += [f"DROP {kind} {name}", mysql_structure.add_constraint(element)]
        statement = f"ALTER TABLE {quote_name(table)} {', '.join(clauses)}"
        try:
            with self.session.without_key_checks():  # The rows have been checked.
                self.retry_while_locked(
                    table, partial(self.session.execute_unless_locked, statement)
                )
        except (pymysql.Error, DatabaseError) as error:
            raise DatabaseError(
                f"{named(table)} is loaded, but its constraints still have temporary names: "
                f"{self.explain(error)}. To finish, run: {printable(statement)}"
            ) from None

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        self._set_mode(table)
        with self.session.scratch(table.name) as (staging, retired):
            staged = self._build(table, staging)
            record = record.with_fingerprint(staged.fingerprint)
            ours = self.structure_of(staging)
            additions, renamed = self._rebuild_additions(table, staged)
            renamed |= staged.check_names.to_restore(ours)
            self.execute(f"ANALYZE TABLE {staging}")
            record = additions.recorded(record, staged.check_names.in_place(ours))
            swap = partial(self._swap, staging, retired, additions, record, may_replace)
            on_keys = self._swap_across_keys(table.name, swap)
            if renamed:
                self.execute(f"DROP TABLE {retired}")
                self._restore_names(table.name, renamed)
        if xml_table_like(table.definition.column_names):
            define_namespaces(self, record)
        return staged.ddl.speller.notes + staged.check_names.notes + additions.notes + on_keys

    def _swap_across_keys(self, table: str, swap: Callable[[], bool]) -> list[str]:
        """Retry a swap, with our keys off for each attempt, or they would follow the old table."""
        notes: list[str] = []

        def attempt() -> bool:
            dropped = self.foreign_keys.take_off(table)
            try:
                is_done = swap()
            except (SqlnormError, pymysql.Error):
                self.foreign_keys.put_back(table, dropped)
                raise
            notes[:] = self.foreign_keys.put_back(table, dropped)
            return is_done

        self.retry_while_locked(table, attempt)
        return notes

    def _swap(
        self, staging: str, retired: str, additions: Additions, record: Record, may_replace: bool
    ) -> bool:
        """Swap the table and the records in by one RENAME. Return False if they are locked."""
        name = quote_name(record.table_name)
        renames = []
        with self.session.scratch(RECORDS) as (new_records, old_records):
            has_old_table = self._find(record.table_name) is not None
            if has_old_table:
                if not may_replace:
                    raise self.exists_error(record.table_name)
                self._require_replaceable(record.table_name)
                additions.require_unchanged(self.structure_of(record.table_name))
                renames.append((name, retired))
            next_records = RecordTable(self, new_records)
            if self.records.exists():
                # Some servers would refuse even an empty copy of a table without a key.
                add_key = self.records.missing_key_sql()
                if add_key and not self.session.execute_unless_locked(add_key):
                    return False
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
            if has_old_table:
                self._undo_if_altered(retired, additions, renames)
            return True

    def _undo_if_altered(
        self, retired: str, additions: Additions, renames: list[tuple[str, str]]
    ) -> None:
        """Swap the old table back if it was altered while RENAME waited for its lock."""
        try:
            # RENAME itself changes the names that the server gave to constraints.
            additions.require_unchanged(self.structure_of(retired), (Kind.FOREIGN_KEY, Kind.CHECK))
        except DatabaseError:
            self.execute(_rename([(new, old) for old, new in reversed(renames)]))
            raise


def _rename(renames: Iterable[tuple[str, str]]) -> str:
    return f"RENAME TABLE {', '.join(f'{old} TO {new}' for old, new in renames)}"
