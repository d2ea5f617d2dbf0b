"""`MysqlTarget`: loading into MySQL or MariaDB.

Their DDL cannot be rolled back, so a table is built under another name (staging.py), gets what the
user added to the old one (additions.py), and is swapped in by one RENAME (swap.py).
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, ClassVar, Self

import pymysql

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql import structure as mysql_structure
from sqlnorm.databases.mysql.additions import AdditionsBuilder
from sqlnorm.databases.mysql.broken_checks import insert_despite_checks
from sqlnorm.databases.mysql.catalog import (
    find_table,
    require_replaceable,
    require_rollback,
    setting_that_requires_keys,
)
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.mysql.inserting import insert_rows, set_mode_for, without_computed_columns
from sqlnorm.databases.mysql.keys import MysqlKeys
from sqlnorm.databases.mysql.namespaces import define_namespaces
from sqlnorm.databases.mysql.rules import ServerRules
from sqlnorm.databases.mysql.schemas import MysqlSchemas
from sqlnorm.databases.mysql.sequences import require_movable_sequences, sequences_of
from sqlnorm.databases.mysql.staging import StagingBuilder
from sqlnorm.databases.mysql.swap import Swap
from sqlnorm.databases.structure import Element, ElementKind
from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.dialects.mysql_ddl import options_left_out
from sqlnorm.dialects.mysql_equivalents import Flavor
from sqlnorm.left_out import LeftOut
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.schema.xml_tables import xml_table_like
from sqlnorm.sources.mysql_server import MysqlAddress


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
        self.foreign_keys = MysqlKeys(self, self.session)
        self.engine = engine
        self.name = self.session.name
        ((self._ignores_case, is_mariadb),) = self.execute(
            "SELECT @@lower_case_table_names, version() LIKE '%MariaDB%'"
        )
        self.flavor = Flavor.MariaDB if is_mariadb else Flavor.MySQL
        self._rules = ServerRules(self, self.session, self.flavor)
        self.setting_that_requires_keys = setting_that_requires_keys(self)
        self.db_schema = self.session.database
        self.schemas = MysqlSchemas(self)

    def copy_for(self, schema: str) -> Self:
        other = super().copy_for(schema)
        other.session = self.session.in_database(schema)
        other.name = other.session.name
        other.foreign_keys = MysqlKeys(other, other.session)
        other._rules = ServerRules(other, other.session, self.flavor)
        return other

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

    def columns_of(self, table: str) -> list[str] | None:
        if not find_table(self, table):
            return None
        return [row[0] for row in self.execute(f"SHOW COLUMNS FROM {quote_name(table)}")]

    def structure_of(self, table: str) -> list[Element]:
        """Our foreign keys are not part of it, since they come and go with other tables."""
        elements = mysql_structure.parse_structure(self.session.show_create_table(table))
        if all(each.kind is not ElementKind.FOREIGN_KEY for each in elements):
            return elements
        ours = {(ElementKind.FOREIGN_KEY, each.name) for each in self.foreign_keys.ours([table])}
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

    def require_loadable(self, table: NormalizedTable) -> None:
        """Build the table without rows, and try each privilege that the load will need."""
        require_replaceable(self, self.foreign_keys, table.name)
        set_mode_for(self.session, table)
        with self.session.scratch(f"{table.name} trial") as (staging, retired):
            staged = StagingBuilder(self, self.session, self._rules).build(table, staging)
            AdditionsBuilder(self, self.session, self.flavor).rebuild(table, staged)
            self.execute(f"RENAME TABLE {staging} TO {retired}")
            columns = mysql.column_list(staged.ddl.inserted)
            self.execute(f"INSERT INTO {retired} ({columns}) SELECT {columns} FROM {retired}")

    def rules_left_out(self, table: NormalizedTable) -> list[LeftOut]:
        set_mode_for(self.session, table)
        return self._rules.ddl_for(table).left_out + options_left_out(table.definition, self.engine)

    def require_appendable(self, table: NormalizedTable) -> None:
        require_rollback(self, table.name, "append to")
        require_movable_sequences(self, table)
        inserted = without_computed_columns(self.session, table, table.name)
        columns = mysql.column_list(inserted)
        nulls = ", ".join("NULL" for _ in inserted.columns)
        self.execute(
            f"INSERT INTO {quote_name(table.name)} ({columns}) SELECT {nulls} FROM dual WHERE false"
        )

    def append_rows(self, table: NormalizedTable) -> None:
        insert = partial(insert_rows, self, self.session, table, table.name)
        insert_despite_checks(self, self.session, self.flavor, table.name, insert)
        for sequence in sequences_of(self, table):
            sequence.advance(self, table.name)  # MariaDB's setval never moves back.

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        columns = mysql.column_list(table.definition)
        set_mode_for(self.session, table)
        select = f"SELECT {columns} FROM {quote_name(table.name)} LIMIT 0"
        with self.session.temporary_table(select) as copy:
            insert_rows(self, self.session, table, copy)
            yield copy

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        set_mode_for(self.session, table)
        additions_builder = AdditionsBuilder(self, self.session, self.flavor)
        with self.session.scratch(table.name) as (staging, retired):
            staged = StagingBuilder(self, self.session, self._rules).build(table, staging)
            record = record.with_fingerprint(staged.fingerprint)
            ours = self.structure_of(staging)
            additions, renamed = additions_builder.rebuild(table, staged)
            renamed |= staged.check_names.to_restore(ours)
            self.execute(f"ANALYZE TABLE {staging}")
            record = additions.recorded(record, staged.check_names.in_place(ours))
            keys = self.foreign_keys
            swap = Swap(self, self.session, keys, staging, retired, additions, record, may_replace)
            key_notes = swap.run()
            if renamed:
                self.execute(f"DROP TABLE {retired}")
                additions_builder.restore_names(table.name, renamed)
        if xml_table_like(table.definition.column_names):
            define_namespaces(self, record)
        return staged.ddl.speller.notes + staged.check_names.notes + additions.notes + key_notes
