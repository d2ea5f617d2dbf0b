"""Loading into MySQL or MariaDB.

Its DDL cannot be rolled back, so a table is built under another name and swapped in by one RENAME,
together with the records. A named lock marks a staging table as in use; one whose lock is free was
left by a run that died, and is dropped.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import pymysql

from sqlnorm.changes import mysql_sql
from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base import Database, stamped
from sqlnorm.databases.watching import watched
from sqlnorm.errors import DatabaseError, SqlnormError
from sqlnorm.fingerprint import Fingerprint
from sqlnorm.mysql_server import Connection, MysqlAddress
from sqlnorm.mysql_text import quote_name
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Options
from sqlnorm.sinks import mysql_ddl
from sqlnorm.sinks.mysql import STATEMENT_BYTES, Inserts, mysql_rows
from sqlnorm.text import in_bytes, named, printable
from sqlnorm.wiki import records
from sqlnorm.wiki.records import RECORDS, Record

_SCRATCH = re.compile(r"sqlnorm_(?:new|old)_([0-9a-f]{16})")
_LOCK_WAIT_TIMEOUT = 1205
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
    driver_error = pymysql.Error

    def __init__(self, url: str, options: Options, engine: str | None) -> None:
        super().__init__(options)
        self._address, self._engine = MysqlAddress.parse(url), engine
        self.name = self._address.name
        self._connection = self._address.connect()
        ((self._packet_bytes, self._ignores_case, self._database, self._id),) = self.run(
            "SELECT @@max_allowed_packet, @@lower_case_table_names, database(), connection_id()"
        )
        self._statement_bytes = min(STATEMENT_BYTES, self._packet_bytes // 2)

    def close(self) -> None:
        for connection in (self._connection, self.__dict__.get("_helper")):
            if connection and connection.open:
                connection.close()

    @cached_property
    def _helper(self) -> "Connection[Any]":
        return self._address.connect()

    def explain(self, error: Exception) -> str:
        return MysqlAddress.cause(error)

    def run(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        with self._connection.cursor() as cursor:
            cursor.execute(sql, values)
            return list(cursor.fetchall())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._connection.begin()
        try:
            yield
        except (SqlnormError, pymysql.Error):
            with suppress(pymysql.Error):  # A lost connection has rolled back by itself.
                self._connection.rollback()
            raise
        except BaseException:
            self._abandon()
            raise
        self._connection.commit()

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

    def create_records(self, name: str = RECORDS) -> None:
        if not self._facts(name):
            options = "ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
            self.run(
                f"CREATE TABLE IF NOT EXISTS {quote_name(name)} ({records.DEFINITION}) {options}"
            )

    def may_keep_records(self) -> bool:
        try:
            self.create_records()
            self.run(f"UPDATE {RECORDS} SET row_count = row_count WHERE false")
        except pymysql.OperationalError:
            return False
        return True

    def _scratch_id(self, table: str) -> str:
        return hashlib.sha256(f"{self._database}/{table}".encode()).hexdigest()[:16]

    def _lock(self, scratch_id: str, seconds: int) -> bool:
        return bool(self.run("SELECT get_lock(%s, %s)", [f"sqlnorm {scratch_id}", seconds])[0][0])

    def _unlock(self, scratch_id: str) -> None:
        self.run("SELECT release_lock(%s)", [f"sqlnorm {scratch_id}"])

    @staticmethod
    def _drop_scratch(scratch_id: str) -> str:
        return f"DROP TABLE IF EXISTS sqlnorm_new_{scratch_id}, sqlnorm_old_{scratch_id}"

    @contextmanager
    def _scratch(self, table: str) -> Iterator[tuple[str, str]]:
        """The names for a table's next and last version, held and then cleared."""
        scratch_id = self._scratch_id(table)
        with self.options.progress.stage(f"waiting for {printable(table)}", None, "steps"):
            if not self._lock(scratch_id, mysql_sql.FOR_EVER_SECONDS):
                raise DatabaseError(f"the wait for another load of {named(table)} was ended.")
        self.run(self._drop_scratch(scratch_id))
        try:
            yield f"sqlnorm_new_{scratch_id}", f"sqlnorm_old_{scratch_id}"
        except SqlnormError:
            self._clear(scratch_id)
            raise
        except BaseException:
            self._abandon()
            raise
        self._clear(scratch_id)

    def _clear(self, scratch_id: str) -> None:
        self.run(self._drop_scratch(scratch_id))
        self._unlock(scratch_id)

    def _abandon(self) -> None:
        """The connection may be in mid-statement, so a new one ends it and clears up."""
        with suppress(pymysql.Error, DatabaseError):
            abandoned, self._connection = self._connection, self._address.connect(read_timeout=30)
            with suppress(pymysql.Error):
                self.run(f"KILL {self._id}")
            ((self._id,),) = self.run("SELECT connection_id()")
            if abandoned.open:
                abandoned.close()
            self.clear_leftovers(seconds=5)

    def clear_leftovers(self, seconds: int = 0) -> None:
        names = [name for (name,) in self.run("SHOW TABLES LIKE 'sqlnorm%'")]
        for scratch_id in {found[1] for found in map(_SCRATCH.fullmatch, names) if found}:
            if self._lock(scratch_id, seconds):
                self._clear(scratch_id)

    def _set_mode(self, table: NormalTable) -> None:
        self.run(f"SET sql_mode = '{mysql_ddl.sql_mode(table)},NO_ENGINE_SUBSTITUTION'")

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
        with self._scratch(f"{table.name} trial") as (staging, retired):
            self._build(table, staging)
            self.run(f"RENAME TABLE {staging} TO {retired}")
            self.run(f"INSERT INTO {retired} SELECT * FROM {retired}")

    def _require_rollback(self, table: str, doing: str) -> None:
        _, engine, can_roll_back = self._facts(table) or (None, None, False)
        if not can_roll_back:
            raise DatabaseError(
                f"cannot {doing} {named(table)}: its engine, {engine}, cannot roll back, "
                "so a failure would leave half of the rows. Use InnoDB."
            )

    def require_appendable(self, table: NormalTable) -> None:
        self._require_rollback(table.name, "append to")
        columns, nulls = mysql_ddl.column_list(table.definition), ["NULL"] * len(table.schema)
        select = f"SELECT {', '.join(nulls)} FROM dual WHERE false"
        self.run(f"INSERT INTO {quote_name(table.name)} ({columns}) {select}")

    def _send(self, statements: Iterable[bytes]) -> None:
        for statement in statements:
            if len(statement) >= self._packet_bytes:
                raise DatabaseError(
                    f"a row takes {in_bytes(len(statement))}, and {self.name} accepts "
                    f"{in_bytes(self._packet_bytes)}. Raise its max_allowed_packet."
                )
            self._connection.query(statement)

    def _insert(self, table: NormalTable, name: str) -> Fingerprint:
        self._set_mode(table)
        inserts = Inserts(table.definition, name, self._statement_bytes)
        fingerprint = self.pour(
            table, lambda chunk: mysql_rows(chunk.exact), lambda rows: self._send(inserts.add(rows))
        )
        self._send(inserts.finish())
        return fingerprint

    def append_rows(self, table: NormalTable) -> None:
        self._insert(table, table.name)

    def _build(self, table: NormalTable, staging: str) -> Fingerprint:
        self.run(mysql_ddl.create_table(table, staging, self._engine))
        fingerprint = self._insert(table, staging)
        if self.options.indexes and (indexes := mysql_ddl.add_indexes(table.definition, staging)):
            with watched(self.options.progress, f"indexing {printable(table.name)}", self._built):
                self.run(indexes)
        self.run(f"ANALYZE TABLE {staging}")
        return fingerprint

    def _built(self) -> float:
        with self._helper.cursor() as cursor:  # Only MariaDB reports it.
            cursor.execute(
                f"SELECT progress FROM information_schema.processlist WHERE id = {self._id}"
            )
            return float(cursor.fetchall()[0][0]) / 100

    def load(self, table: NormalTable, record: Record, may_replace: bool) -> list[str]:
        self._set_mode(table)
        with self._scratch(table.name) as (staging, retired):
            record = stamped(record, self._build(table, staging))
            self.when_free(table.name, lambda: self._swap(staging, retired, record, may_replace))
        return []

    def _swap(self, staging: str, retired: str, record: Record, may_replace: bool) -> bool:
        name, renames = quote_name(record.table_name), []
        with self._scratch(RECORDS) as (new_records, old_records):
            if self._facts(record.table_name):
                if not may_replace:
                    raise self.exists_error(record.table_name)
                self._require_replaceable(record.table_name)
                renames.append(f"{name} TO {retired}")
            self.create_records(new_records)
            if self._facts(RECORDS):
                self.run(f"INSERT INTO {new_records} SELECT * FROM {RECORDS}")
                renames.append(f"{RECORDS} TO {old_records}")
            self.write_record(record, new_records)
            renames += [f"{staging} TO {name}", f"{new_records} TO {RECORDS}"]
            return self._run_unless_locked(f"RENAME TABLE {', '.join(renames)}")

    def _run_unless_locked(self, sql: str) -> bool:
        self.run("SET lock_wait_timeout = 1")
        try:
            self.run(sql)
        except pymysql.OperationalError as error:
            if error.args[0] != _LOCK_WAIT_TIMEOUT:
                raise
            succeeded = False
        else:
            succeeded = True
        self.run("SET lock_wait_timeout = DEFAULT")
        return succeeded

    @contextmanager
    def holding_records(self) -> Iterator[None]:
        self.run(f"DO get_lock({mysql_sql.RECORDS_LOCK}, {mysql_sql.FOR_EVER_SECONDS})")
        try:
            yield
        finally:
            with suppress(pymysql.Error):  # A lost connection holds nothing.
                self.run(f"DO release_lock({mysql_sql.RECORDS_LOCK})")

    def deletes_cascade(self, changes: ChangeSet) -> bool:
        return bool(self.run(f"SELECT {mysql_sql.Statements(changes.header).cascades}")[0][0])

    def lock_table(self, table: str) -> None:
        self._require_rollback(table, "change")

    def apply_rows(self, changes: ChangeSet) -> int:
        statements = mysql_sql.Statements(changes.header)
        self.run(f"SET sql_mode = '{mysql_sql.sql_mode(changes.header)}'")
        self.run(statements.drop_staging)  # It outlives the rollback of an earlier change set.
        self.run(statements.create_staging)
        inserts = Inserts(statements.staging, mysql_sql.STAGING, self._statement_bytes)
        for batch in changes.exact_batches(self.options.progress):
            self._send(inserts.add(mysql_rows(batch)))
        self._send(inserts.finish())
        with self.options.progress.stage(f"changing {printable(changes.table)}", None, "steps"):
            deleted = self._connection.query(statements.delete)
            self.run(statements.insert)
        self.run(statements.drop_staging)
        return int(deleted)

    def after_commit(self, changes: ChangeSet) -> None:
        statement = mysql_sql.Statements(changes.header).set_next_id
        if not statement:
            return
        try:
            self.when_free(changes.table, lambda: self._run_unless_locked(statement))
        except (pymysql.Error, DatabaseError) as error:
            raise DatabaseError(
                f"the changes are applied, but the auto-increment state of {named(changes.table)} "
                f"is not: {self.explain(error)}. To finish, run: {printable(statement)}"
            ) from None
