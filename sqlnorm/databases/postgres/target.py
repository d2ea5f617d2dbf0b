"""Loading into Postgres. A table is built and swapped in within one transaction, so whatever
happens, nothing is left behind."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from typing import Any

import psycopg
import pyarrow as pa

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases import wiki_views
from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base import Target
from sqlnorm.databases.postgres import connection as postgres_connection
from sqlnorm.databases.postgres.catalog import Relation
from sqlnorm.databases.postgres.staging import Staging
from sqlnorm.databases.postgres.structure import read_structure
from sqlnorm.databases.postgres.swap import Swap, require_replaceable
from sqlnorm.databases.structure import Element
from sqlnorm.databases.watching import watched
from sqlnorm.dialects.postgres import (
    PostgresTable,
    advance_sequences,
    copy_rows,
    fit_name,
    quote_name,
    quote_text,
    require_sequence_rights,
)
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import printable
from sqlnorm.native import copy_binary
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.wiki.views import VIEW_NAMES, ViewDialect

_COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_TRAILER = b"\xff\xff"
_LOCK_TIMEOUT = "300ms"  # Under deadlock_timeout, so that we give way before a reader is made to.
_INDEX_MEMORY_KB = 512 << 10  # Postgres's default of 64 MB sorts a large index in many passes.
_DIALECT = ViewDialect(quote_text, ' COLLATE "C"')
_REFUSAL = """
    CREATE FUNCTION {} (reason text) RETURNS boolean LANGUAGE plpgsql STABLE
    AS 'BEGIN RAISE EXCEPTION USING MESSAGE = reason; END'
"""
_RELATIONS = """
    SELECT relname::text, relkind = 'v' AND pg_has_role(relowner, 'USAGE')
        AND coalesce(starts_with(obj_description(c.oid, 'pg_class'), %s), false)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = %s AND relname = ANY (%s)
"""
_COLUMNS = """
    SELECT relname::text, attname::text, format_type(atttypid, NULL)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute ON attrelid = c.oid
    WHERE nspname = %s AND relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped
        AND relname ~ '(links|page|page_props|redirect|linktarget|wb_items_per_site)$'
        AND relname !~ '^sqlnorm_'
"""
_TITLE_INDEX = """
    SELECT FROM pg_index WHERE indrelid = %s::regclass
        AND pg_get_indexdef(indexrelid) LIKE '%%(page_namespace, page_title)'
"""
# Reading the table is the first half of a build, and writing the sorted entries the second.
_INDEX_PROGRESS = """
    SELECT CASE WHEN tuples_total > 0 THEN 0.5 + 0.5 * tuples_done / tuples_total
        WHEN blocks_total > 0 THEN 0.5 * blocks_done / blocks_total ELSE 0 END
    FROM pg_stat_progress_create_index WHERE pid = %s
"""


class PostgresTarget(Target):
    dialect = "postgres"
    driver_error = psycopg.Error

    def __init__(self, url: str, workspace: Workspace, ddl: DdlOptions, schema: str | None) -> None:
        super().__init__(workspace, ddl)
        self._url = url
        self.connection = postgres_connection.connect(url)
        self.name = postgres_connection.address_of(self.connection)
        ((encoding,),) = self.execute("SELECT getdatabaseencoding()")
        self._schema = fit_name(schema or self.connection.users_schema or "public")
        if encoding != "UTF8":
            self.close()
            raise DatabaseError(
                f"{self.name} is in {encoding}, and the rows are Unicode. "
                "Make a database with: createdb --template=template0 --encoding=UTF8"
            )

    def close(self) -> None:
        self.connection.close()
        if "_watcher" in self.__dict__:
            self._watcher.close()

    @cached_property
    def _watcher(self) -> postgres_connection.Connection:
        return postgres_connection.connect(self._url)

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        cursor = self.connection.execute(sql.encode(), values)
        return cursor.fetchall() if cursor.description is not None else []

    def transaction(self) -> AbstractContextManager[object]:
        return self.connection.transaction()

    def quote_table(self, table: str) -> str:
        return f"{quote_name(self._schema)}.{quote_name(fit_name(table))}"

    def _find(self, table: str) -> Relation | None:
        return Relation.find(self.connection, self.quote_table(table))

    def columns_of(self, table: str) -> list[str] | None:
        relation = self._find(table)
        return list(relation.column_types()) if relation else None

    def column_names(self, table: NormalizedTable) -> list[str]:
        return list(PostgresTable(table.description).columns.values())

    def structure_of(self, table: str) -> list[Element]:
        return read_structure(self.connection, self.quote_table(table))

    def comparable(self, column: str) -> str:
        return f'{quote_name(column)}::text COLLATE "C"'

    def explain(self, error: Exception) -> str:
        """Without the context lines that say where in our own SQL the error arose."""
        if isinstance(error, psycopg.errors.InsufficientPrivilege) and error.diag.message_primary:
            return error.diag.message_primary
        return super().explain(error)

    def _set_search_path(self, path: str) -> None:
        self.execute("SELECT set_config('search_path', %s, true)", [path])

    def _take_turn(self) -> None:
        """Loads into one schema share its records and views, so they swap one at a time."""
        self.execute(
            "SELECT pg_advisory_xact_lock(hashtext('sqlnorm'), hashtext(%s))", [self._schema]
        )

    def _create_schema(self) -> None:
        if not self.execute("SELECT FROM pg_namespace WHERE nspname = %s", [self._schema]):
            with self.transaction():
                self._take_turn()
                self.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(self._schema)}")

    def may_write_records(self) -> bool:
        if not self._find(RECORDS):
            return bool(
                self.execute("SELECT has_schema_privilege(%s, 'CREATE')", [self._schema])[0][0]
            )
        rights = ["SELECT", "INSERT", "UPDATE", "DELETE"]
        sql = "SELECT bool_and(has_table_privilege(%s, each)) FROM unnest(%s::text[]) each"
        return bool(self.execute(sql, [self.quote_table(RECORDS), rights])[0][0])

    def require_loadable(self, table: NormalizedTable) -> None:
        with self.connection.transaction(force_rollback=True):
            self._create_schema()
            name = f"sqlnorm_trial_{self._backend_pid()}"
            trial = Staging(
                self.connection,
                self._schema,
                name,
                PostgresTable(table.description, table.row_facts, with_indexes=self.ddl.indexes),
            )
            self.execute(trial.create())
            if not self.may_write_records():
                raise DatabaseError(f"this user may not write {RECORDS} in {self.name}.")
            if (old := self._find(table.name)) and (new := self._find(trial.name)):
                require_replaceable(old, new, table.name)
                for statement in trial.index_builds().values():
                    self.execute(statement)
                self._rebuild_additions(table, trial)
                self.execute(f"ALTER TABLE {trial.quoted} OWNER TO {old.owner}")

    def _rebuild_additions(self, table: NormalizedTable, staging: Staging) -> Additions:
        additions = find_additions(self, table, staging.structure())
        statements = {element: staging.statement_for(element) for element in additions.to_build}
        # The user's functions run under the search path that they were written for.
        self._set_search_path(self.connection.users_search_path)
        for element, statement in statements.items():
            label = f"rebuilding {element.label}"
            with (
                self.progress.stage(label, None, "steps"),
                additions.building(self, [element]),
            ):
                self.execute(statement)
        with self.progress.stage(f"analyzing {printable(table.name)}", None, "steps"):
            self.execute(f"ANALYZE {staging.quoted}")
        self._set_search_path("pg_catalog")
        return additions

    def require_appendable(self, table: NormalizedTable) -> None:
        target = self.quote_table(table.name)
        with self.connection.transaction(force_rollback=True):
            self.execute(require_sequence_rights(target, self.column_names(table)))
            self._copy_as_text(table, target)

    def append_rows(self, table: NormalizedTable) -> None:
        target = self.quote_table(table.name)
        self._copy_as_text(table, target)
        self.execute(advance_sequences(target, self.column_names(table)))

    def _copy_as_text(self, table: NormalizedTable, target: str) -> None:
        # As text, so that the server converts to whatever types the user chose. The table's
        # triggers run under the search path that they were written for.
        self._set_search_path(self.connection.users_search_path)
        sql = f"COPY {target} ({PostgresTable(table.description).column_list}) FROM STDIN"
        with self.connection.cursor().copy(sql.encode()) as copy:
            self.send_rows(
                table, lambda chunk: memoryview(copy_rows(chunk.portable_for_text)), copy.write
            )

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        name = "pg_temp.sqlnorm_copy"
        select = f"SELECT {PostgresTable(table.description).column_list} FROM {self.quote_table(table.name)}"
        with self.connection.transaction(force_rollback=True):
            self.execute(f"CREATE TABLE {name} AS {select} WITH NO DATA")
            self._copy_as_text(table, name)
            yield name

    @contextmanager
    def binary_copy(self, target: str, options: str = "") -> Iterator[psycopg.Copy]:
        sql = f"COPY {target} FROM STDIN (FORMAT binary{options})"
        with self.connection.cursor().copy(sql.encode()) as copy:
            copy.write(_COPY_HEADER)
            yield copy
            copy.write(_COPY_TRAILER)

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        ddl = PostgresTable(table.description, table.row_facts, with_indexes=self.ddl.indexes)
        staging = Staging(self.connection, self._schema, fit_name(f"sqlnorm_new_{ddl.name}"), ddl)
        self._create_schema()
        with self.transaction():
            # A second load of this table waits here for the first to end.
            with self.progress.stage(f"creating {printable(table.name)}", None, "steps"):
                self.execute(staging.create())
            with self.binary_copy(staging.quoted, ", FREEZE") as copy:
                fingerprint = self.send_rows(
                    table, lambda chunk: _binary(chunk.portable), copy.write
                )
            self.execute(
                "SELECT set_config(name, greatest(setting::int, %s)::text, true) "
                "FROM pg_settings WHERE name = 'maintenance_work_mem'",
                [_INDEX_MEMORY_KB],
            )
            built = partial(self._built, self._backend_pid())
            for name, statement in staging.index_builds().items():
                with watched(self.progress, f"indexing {printable(name)}", built):
                    self.execute(statement)
            additions = self._rebuild_additions(table, staging)
            record = record.with_fingerprint(fingerprint)
            self.with_brief_locks(
                table.name, partial(self._swap, staging, additions, record, may_replace)
            )
        return ddl.notes + additions.notes

    def _backend_pid(self) -> int:
        """The server process of this transaction. Behind a pooler, the next may have another."""
        return int(self.execute("SELECT pg_backend_pid()")[0][0])

    def _built(self, pid: int) -> float:
        found = self._watcher.execute(_INDEX_PROGRESS, [pid]).fetchone()
        return float(found[0]) if found else 0.0

    def with_brief_locks(self, table: str, work: Callable[[], None]) -> None:
        def attempt() -> bool:
            try:
                with self.transaction():
                    self._take_turn()
                    self.execute(f"SET LOCAL lock_timeout = '{_LOCK_TIMEOUT}'")
                    work()
            except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
                return False
            return True

        self.retry_while_locked(table, attempt)

    def _swap(
        self, staging: Staging, additions: Additions, record: Record, may_replace: bool
    ) -> None:
        name = record.table_name
        swap = Swap(self.connection, self._schema, staging, fit_name(name))
        if swap.old:
            if not may_replace:
                raise self.exists_error(name)
            swap.lock()
            additions.require_unchanged(self.structure_of(name))
        swap.exchange()
        self.records.create()
        # Only the owner may add columns. Anyone else goes on writing version 1.
        if (records := self._find(RECORDS)) and records.may_alter:
            self.records.upgrade()
        self.records.write(record)  # The views are made from it.
        self.define_views(name)
        swap.finish()
        self.records.write(additions.recorded(record, self.structure_of(name)))

    def define_views(self, changed: str) -> None:
        relations = dict(
            self.execute(_RELATIONS, [wiki_views.MARK, self._schema, list(VIEW_NAMES)])
        )
        ours = [name for name, is_ours in relations.items() if is_ours]
        columns, refusal = (
            self.execute(_COLUMNS, [self._schema]),
            self.quote_table("sqlnorm_refuse"),
        )

        def has_title_index(table: str) -> bool:
            return bool(self.execute(_TITLE_INDEX, [self.quote_table(table)]))

        for view in wiki_views.due_views(
            self, columns, changed, ours, relations, _DIALECT, has_title_index
        ):
            if view.problem and not self.execute("SELECT to_regproc(%s)", [refusal])[0][0]:
                self.execute(_REFUSAL.format(refusal))
            name, select = (
                self.quote_table(view.name),
                wiki_views.definition(view, _DIALECT, refusal),
            )
            self.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")
            self.execute(f"COMMENT ON VIEW {name} IS {wiki_views.comment(view, _DIALECT)}")


def _binary(batch: pa.RecordBatch) -> memoryview:
    return memoryview(copy_binary.encode(batch))
