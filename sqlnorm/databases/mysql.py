"""Loading into MySQL or MariaDB.

Its DDL cannot be rolled back, so a table is built under another name and swapped in by one RENAME,
together with the records.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

import pymysql

from sqlnorm.databases.base import Database, stamped
from sqlnorm.databases.mysql_session import Session
from sqlnorm.databases.watching import watched
from sqlnorm.errors import DatabaseError
from sqlnorm.fingerprint import Fingerprint
from sqlnorm.mysql_server import MysqlAddress
from sqlnorm.mysql_text import quote_name
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Options
from sqlnorm.sinks import mysql_ddl
from sqlnorm.sinks.mysql import Inserts, mysql_rows
from sqlnorm.text import named, printable
from sqlnorm.wiki import records
from sqlnorm.wiki.records import RECORDS, Record

_MOST_WARNINGS = 65535
_LAX_BYTES = 2 * _MOST_WARNINGS  # No statement this short can raise more.
_TABLE = """
    SELECT t.table_name, t.table_type, t.engine, e.transactions = 'YES' AND t.engine != 'Aria'
    FROM information_schema.tables t LEFT JOIN information_schema.engines e USING (engine)
    WHERE t.table_schema = database() AND t.table_name = %s
"""
_DEPENDENTS = """
    SELECT concat('the trigger ', trigger_name) FROM information_schema.triggers
    WHERE event_object_schema = database() AND BINARY event_object_table = %s
    UNION SELECT concat('the foreign key ', constraint_name, ' of ', table_name)
    FROM information_schema.referential_constraints
    WHERE unique_constraint_schema = database() AND BINARY referenced_table_name = %s
        AND (constraint_schema != database() OR table_name != referenced_table_name)
"""


class Mysql(Database):
    needs = Needs(portable=False, exact=True)
    dialect = "mysql"
    long_text = "LONGTEXT"
    driver_error = pymysql.Error

    def __init__(self, url: str, options: Options, engine: str | None) -> None:
        super().__init__(options)
        self.session, self._engine = Session(MysqlAddress.parse(url), options.progress), engine
        self.name = self.session.name
        ((self._ignores_case,),) = self.run("SELECT @@lower_case_table_names")

    def close(self) -> None:
        self.session.close()

    def run(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        return self.session.run(sql, values)

    def transaction(self) -> AbstractContextManager[None]:
        return self.session.transaction()

    def holding_records(self) -> AbstractContextManager[None]:
        return self.session.holding_records()

    def clear_leftovers(self) -> None:
        self.session.clear_leftovers()

    def explain(self, error: Exception) -> str:
        return MysqlAddress.cause(error)

    def quoted(self, table: str) -> str:
        return quote_name(table)

    def table_key(self, table: str) -> str:
        return table.lower() if self._ignores_case else table

    def _facts(self, table: str) -> tuple[Any, ...] | None:
        """Its kind, its engine, and whether that can roll back."""
        found = self.run(_TABLE, [table])
        return next(
            (row[1:] for row in found if self.table_key(row[0]) == self.table_key(table)), None
        )

    def columns_of(self, table: str) -> list[str] | None:
        if not self._facts(table):
            return None
        return [row[0] for row in self.run(f"SHOW COLUMNS FROM {quote_name(table)}")]

    def _create_records_as(self, name: str) -> None:
        self.run(
            f"CREATE TABLE IF NOT EXISTS {name} ({records.definition(self.long_text)}) "
            "ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
        )

    def create_records(self) -> None:
        if not self._facts(RECORDS):
            self._create_records_as(RECORDS)

    def may_keep_records(self) -> bool:
        try:
            self.create_records()
            self.run(f"UPDATE {RECORDS} SET row_count = row_count WHERE false")
        except pymysql.OperationalError:
            return False
        return True

    def _set_mode(self, table: NormalTable) -> None:
        self.run(f"SET sql_mode = '{mysql_ddl.sql_mode(table)},NO_ENGINE_SUBSTITUTION'")
        if table.tally.has_blank_enum:
            with suppress(pymysql.OperationalError):  # MySQL 8 wants a privilege for it.
                self.run(f"SET max_error_count = {_MOST_WARNINGS}")

    def _require_replaceable(self, table: str) -> None:
        facts = self._facts(table)
        if facts and facts[0] != "BASE TABLE":
            raise DatabaseError(f"cannot replace {named(table)}: it is not a plain table.")
        if dependents := [row[0] for row in self.run(_DEPENDENTS, [table, table])]:
            raise DatabaseError(
                f"cannot replace {named(table)}, which would lose or break: "
                f"{'; '.join(dependents)}. Drop them first."
            )

    def require_loadable(self, table: NormalTable) -> None:
        self._require_replaceable(table.name)
        self._set_mode(table)
        with self.session.scratch(f"{table.name} trial") as (staging, retired):
            self._build(table, staging)
            self.run(f"RENAME TABLE {staging} TO {retired}")
            self.run(f"INSERT INTO {retired} SELECT * FROM {retired}")

    def require_rollback(self, table: str, doing: str) -> None:
        _, engine, can_roll_back = self._facts(table) or (None, None, False)
        if not can_roll_back:
            raise DatabaseError(
                f"cannot {doing} {named(table)}: its engine, {engine}, cannot roll back, "
                "so a failure would leave half of the rows. Use InnoDB."
            )

    def require_appendable(self, table: NormalTable) -> None:
        self.require_rollback(table.name, "append to")
        columns, nulls = mysql_ddl.column_list(table.definition), ["NULL"] * len(table.schema)
        select = f"SELECT {', '.join(nulls)} FROM dual WHERE false"
        self.run(f"INSERT INTO {quote_name(table.name)} ({columns}) {select}")

    def _insert(self, table: NormalTable, name: str) -> Fingerprint:
        self._set_mode(table)
        is_lax, size = table.tally.has_blank_enum, self.session.statement_bytes
        inserts = Inserts(table.definition, name, min(size, _LAX_BYTES) if is_lax else size)

        def send(statements: Iterable[bytes]) -> None:
            for statement in statements:
                self.session.send([statement])
                if is_lax:
                    self._require_only_blanks(table)

        fingerprint = self.pour(
            table, lambda chunk: mysql_rows(chunk.exact), lambda rows: send(inserts.add(rows))
        )
        send(inserts.finish())
        return fingerprint

    def _require_only_blanks(self, table: NormalTable) -> None:
        """A server that is lax enough for an ENUM's blank only warns of a value that it cut."""
        enums = [f"'{c.name.lower()}'" for c in table.definition.columns if c.type.name == "enum"]
        for level, _, message in self.run("SHOW WARNINGS"):
            if level != "Note" and not any(name in message.lower() for name in enums):
                raise DatabaseError(f"a value does not fit {named(table.name)}: {message}.")

    def append_rows(self, table: NormalTable) -> None:
        self._insert(table, table.name)

    def _build(self, table: NormalTable, staging: str) -> Fingerprint:
        self.run(mysql_ddl.create_table(table, staging, self._engine))
        fingerprint = self._insert(table, staging)
        if self.options.indexes and (indexes := mysql_ddl.add_indexes(table.definition, staging)):
            with watched(
                self.options.progress,
                f"indexing {printable(table.name)}",
                self.session.share_built,
            ):
                self.run(indexes)
        self.run(f"ANALYZE TABLE {staging}")
        return fingerprint

    def load(self, table: NormalTable, record: Record, may_replace: bool) -> list[str]:
        self._set_mode(table)
        with self.session.scratch(table.name) as (staging, retired):
            record = stamped(record, self._build(table, staging))
            self.when_free(table.name, lambda: self._swap(staging, retired, record, may_replace))
        return []

    def _swap(self, staging: str, retired: str, record: Record, may_replace: bool) -> bool:
        name, renames = quote_name(record.table_name), []
        with self.session.scratch(RECORDS) as (new_records, old_records):
            if self._facts(record.table_name):
                if not may_replace:
                    raise self.exists_error(record.table_name)
                self._require_replaceable(record.table_name)
                renames.append(f"{name} TO {retired}")
            if self._facts(RECORDS):
                self.run(f"CREATE TABLE {new_records} LIKE {RECORDS}")
                self.run(f"INSERT INTO {new_records} SELECT * FROM {RECORDS}")
                self.upgrade_records(new_records)
                renames.append(f"{RECORDS} TO {old_records}")
            else:
                self._create_records_as(new_records)
            self.write_record(record, new_records)
            renames += [f"{staging} TO {name}", f"{new_records} TO {RECORDS}"]
            return self.session.run_unless_locked(f"RENAME TABLE {', '.join(renames)}")
