"""Loading into Postgres.

`load` builds a table and swaps it in within one transaction, so a failure leaves nothing behind.
load_queue.py takes the same steps in several transactions, to share the work between connections.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, Self

import psycopg
import pyarrow as pa

from sqlnorm.changes.postgres import RECORD_KEY, add_key_if_published
from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases import wiki_views
from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.postgres import connection as postgres_connection
from sqlnorm.databases.postgres.catalog import Relation, unused_name
from sqlnorm.databases.postgres.indexing import Indexer
from sqlnorm.databases.postgres.keys import PostgresKeys
from sqlnorm.databases.postgres.leftovers import STAGING_PREFIX, TableLock, drop_leftovers
from sqlnorm.databases.postgres.rules import noting_loosened_rules
from sqlnorm.databases.postgres.schemas import PostgresSchemas
from sqlnorm.databases.postgres.staging import Staging
from sqlnorm.databases.postgres.structure import read_structure
from sqlnorm.databases.postgres.swap import Swap, require_replaceable, require_views_to_fit
from sqlnorm.databases.structure import Element, Kind, column_types, survives_cast
from sqlnorm.dialects import postgres_rows
from sqlnorm.dialects.postgres import (
    PostgresTable,
    advance_sequences,
    copy_rows,
    fit_name,
    quote_name,
    quote_text,
    require_sequence_rights,
)
from sqlnorm.dialects.postgres_functions import drop_unused_functions
from sqlnorm.dialects.postgres_rules import PostgresRules
from sqlnorm.errors import DatabaseError
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.native import copy_binary
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.reports import Report, SourceReport
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.wiki.views import VIEW_NAMES, ViewDialect

_COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_TRAILER = b"\xff\xff"
_LOCK_TIMEOUT = "300ms"  # Under deadlock_timeout, so that we give way before a reader is made to.
_DEFAULT_JOBS = 2  # The server may be shared.
_DIALECT = ViewDialect(quote_text, ' COLLATE "C"')
_RAISE_ERROR = """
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
        AND (relname ~ '(links|page|page_props|redirect|linktarget|wb_items_per_site)$'
            OR relname IN ('revisions', 'log_items'))
        AND relname !~ '^sqlnorm_'
"""
_TITLE_INDEX = """
    SELECT FROM pg_index WHERE indrelid = %s::regclass
        AND pg_get_indexdef(indexrelid) LIKE '%%(page_namespace, page_title)'
"""


class PostgresTarget(Target):
    """A connection to a Postgres database, which loads into one of its schemas."""

    dialect = "postgres"
    record_key: ClassVar[str | None] = RECORD_KEY
    driver_error = psycopg.Error
    foreign_keys: PostgresKeys

    def __init__(
        self, url: str, workspace: Workspace, ddl: DdlOptions, schema: str | None = None
    ) -> None:
        super().__init__(workspace, ddl)
        self.connection = postgres_connection.connect(url)
        self.name = postgres_connection.address_of(self.connection)
        self.jobs = workspace.resources.jobs or _DEFAULT_JOBS
        self.indexer = Indexer(self.connection, url, self.progress, self.jobs)
        self.foreign_keys = PostgresKeys(self)
        self._loosened_rules: dict[str, list[str]] = {}  # Notes, by table.
        ((encoding,),) = self.execute("SELECT getdatabaseencoding()")
        self.db_schema = fit_name(schema or self.connection.users_schema or "public")
        self.schemas = PostgresSchemas(self)
        if encoding != "UTF8":
            self.close()
            raise DatabaseError(
                f"{self.name} has the encoding {encoding}, and sqlnorm needs UTF8. "
                "Create a database with: createdb --template=template0 --encoding=UTF8"
            )

    def report_notes(self, report: Report) -> None:
        super().report_notes(report)
        for table, notes in self._loosened_rules.items():
            if notes:
                lines = [f"in {named(table)}, {note}" for note in notes]
                report.sources.append(SourceReport(table, None, lines))

    def copy_for(self, schema: str) -> Self:
        other = super().copy_for(fit_name(schema))
        other._loosened_rules = {}
        return other

    def close(self) -> None:
        self.connection.close()
        self.indexer.close()

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        cursor = self.connection.execute(sql.encode(), values)
        return cursor.fetchall() if cursor.description is not None else []

    def transaction(self) -> AbstractContextManager[object]:
        return self.connection.transaction()

    def quote_table(self, table: str) -> str:
        return f"{quote_name(self.db_schema)}.{quote_name(fit_name(table))}"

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
        """The error's text, without lines that point into our own SQL."""
        if isinstance(error, psycopg.errors.InsufficientPrivilege) and error.diag.message_primary:
            return error.diag.message_primary
        return super().explain(error)

    @contextmanager
    def users_search_path(self) -> Iterator[None]:
        with self.connection.transaction(force_rollback=True):
            self.connection.set_search_path(self.connection.users_search_path)
            yield

    def _lock_schema(self) -> None:
        """Wait for other loads into this schema, since all share its records and views."""
        self.execute(
            "SELECT pg_advisory_xact_lock(hashtext('sqlnorm'), hashtext(%s))", [self.db_schema]
        )

    def create_schema(self) -> None:
        """Create the schema, unless it exists."""
        if not self.execute("SELECT FROM pg_namespace WHERE nspname = %s", [self.db_schema]):
            with self.transaction():
                self._lock_schema()
                self.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(self.db_schema)}")

    def prepare_records(self) -> None:
        if self.records.exists() and self.may_write_records():
            self.execute(add_key_if_published(self.quote_table(RECORDS)))

    def may_write_records(self) -> bool:
        if not self._find(RECORDS):
            sql = "SELECT has_schema_privilege(%s, 'CREATE')"
            return bool(self._select_value(sql, [self.db_schema]))
        privileges = ["SELECT", "INSERT", "UPDATE", "DELETE"]
        sql = "SELECT bool_and(has_table_privilege(%s, each)) FROM unnest(%s::text[]) each"
        return bool(self._select_value(sql, [self.quote_table(RECORDS), privileges]))

    def _ddl_of(self, table: NormalizedTable) -> PostgresTable:
        return PostgresTable(
            table.description,
            table.row_facts,
            with_indexes=self.ddl.indexes,
            with_rules=self.ddl.constraints,
        )

    def _rules_of(self, table: NormalizedTable) -> PostgresRules | None:
        if not self.ddl.constraints:
            return None
        return PostgresRules(
            table.description, table.row_facts, self.db_schema, with_indexes=self.ddl.indexes
        )

    def rules_left_out(self, table: NormalizedTable) -> list[LeftOut]:
        description = table.description
        if table.stored_rows is None:  # It was skipped, so only its record knows of zero dates.
            recorded = (each.loaded_description for each in self.records.of_table(table.name))
            description = next(filter(None, recorded), description)
        return PostgresRules(description, table.row_facts, with_indexes=self.ddl.indexes).left_out

    def require_loadable(self, table: NormalizedTable) -> None:
        self._rehearse(table)

    def users_indexes(self, table: NormalizedTable) -> list[Element]:
        """The indexes that the user added to the old table, if they can be built early."""
        if not self._find(table.name):
            return []
        return _early_indexes(self._rehearse(table))

    def _rehearse(self, table: NormalizedTable) -> Additions:
        """Build the table without rows, roll that back, and return what the user added."""
        with self.connection.transaction(force_rollback=True):
            self.create_schema()
            name = f"sqlnorm_trial_{self._select_value('SELECT pg_backend_pid()')}"
            trial = Staging(
                self.connection, self.db_schema, name, self._ddl_of(table), self._rules_of(table)
            )
            trial.create()
            if not self.may_write_records():
                raise DatabaseError(
                    f"this user may not write {RECORDS} in {self.name}. "
                    "Ask its owner for SELECT, INSERT, UPDATE and DELETE on it."
                )
            old = self._find(table.name)
            if not old:
                return Additions(table.name)
            require_replaceable(old, table.name)
            for index in trial.plan_indexes():
                self.execute(index.statement)
            trial.add_key()
            additions = self._rebuild_additions(table, trial)
            require_views_to_fit(old, Relation.get(self.connection, trial.quoted), table.name)
            self.execute(f"ALTER TABLE {trial.quoted} OWNER TO {old.owner}")
        return additions

    def _rebuild_additions(self, table: NormalizedTable, staging: Staging) -> Additions:
        """Give the staging table what the user added to the old one, and analyze it."""
        additions = find_additions(self, table, staging.structure())
        built = staging.keep_users_indexes(_early_indexes(additions))
        for index in additions.displaced:
            staging.drop_index(index)
        to_build = [element for element in additions.to_build if element not in built]
        statements = {element: staging.statement_for(element) for element in to_build}
        # The user's functions run under the search path that they were written for.
        self.connection.set_search_path(self.connection.users_search_path)
        for element, statement in statements.items():
            label = f"rebuilding {element.label}"
            with (
                self.progress.stage(label, None, "steps"),
                additions.building(self, [element]),
            ):
                if element.kind is Kind.COLUMN:
                    self._require_exact_type(additions, staging, element)
                self.execute(statement)
        with self.progress.stage(f"analyzing {printable(table.name)}", None, "steps"):
            self.execute(f"ANALYZE {staging.quoted}")
        self.connection.set_search_path("pg_catalog")
        return additions

    def _require_exact_type(self, additions: Additions, staging: Staging, column: Element) -> None:
        """Refuse the user's type for a column if it would round or cut a value."""
        our_type = column_types(additions.new)[column.name]
        is_exact = survives_cast(quote_name(column.name), our_type, column.definition)
        if self.execute(f"SELECT FROM {staging.quoted} WHERE NOT ({is_exact}) LIMIT 1"):
            raise additions.inexact_type_error(column.name)

    def require_appendable(self, table: NormalizedTable) -> None:
        quoted = self.quote_table(table.name)
        with self.connection.transaction(force_rollback=True):
            # A default may name its sequence without a schema.
            self.connection.set_search_path(self.connection.users_search_path)
            self.execute(require_sequence_rights(quoted, self.column_names(table)))
            self._append_by_rules(table, quoted)

    def append_rows(self, table: NormalizedTable) -> None:
        quoted = self.quote_table(table.name)
        self._append_by_rules(table, quoted)
        self.execute(advance_sequences(quoted, self.column_names(table)))

    def _append_by_rules(self, table: NormalizedTable, quoted: str) -> None:
        """Append the rows, and loosen the rules of ours that would refuse or change them."""
        columns = self.column_names(table)
        has_rules = self._select_value(f"SELECT {postgres_rows.has_rules(quoted, columns)}")
        is_ours = self.has_loaded(table.name)
        if not (has_rules or (is_ours and postgres_rows.zero_date_columns(table.description))):
            self.copy_as_text(table, quoted)
            return
        self.execute(postgres_rows.create_waiting_rows(quoted, columns))
        self.copy_as_text(table, postgres_rows.WAITING_ROWS)
        statements = postgres_rows.insert_waiting_rows(quoted, table.description, is_ours=is_ours)
        self.execute_noting_rules(table.name, statements)

    def execute_noting_rules(self, table: str, statements: Sequence[str]) -> None:
        """Execute statements that may loosen a table's rules, and keep that for the report."""
        notes: list[str] = []
        with noting_loosened_rules(self.connection, notes):
            for statement in statements:
                self.execute(statement)
        self._loosened_rules.setdefault(table, []).extend(notes)

    def has_loaded(self, table: str) -> bool:
        """Whether a record shows that we made a table, and this user may alter it."""
        relation = self._find(table)
        if not (relation and relation.may_alter and self.may_write_records()):
            return False
        return any(not record.is_append for record in self.records.of_table(table))

    def copy_as_text(self, table: NormalizedTable, into: str) -> None:
        """Copy the rows as text, so that the server converts them to the user's types."""
        # The table's triggers run under the search path that they were written for.
        self.connection.set_search_path(self.connection.users_search_path)
        sql = f"COPY {into} ({PostgresTable(table.description).column_list}) FROM STDIN"
        with self.connection.copy(sql) as copy:
            self.send_rows(
                table, lambda batch: memoryview(copy_rows(batch.portable_for_text)), copy.write
            )

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        name = "pg_temp.sqlnorm_copy"
        columns = PostgresTable(table.description).column_list
        select = f"SELECT {columns} FROM {self.quote_table(table.name)}"
        with self.connection.transaction(force_rollback=True):
            self.execute(f"CREATE TABLE {name} AS {select} WITH NO DATA")
            self.copy_as_text(table, name)
            yield name

    @contextmanager
    def binary_copy(self, into: str, options: str = "") -> Iterator[psycopg.Copy]:
        """A binary COPY into a table, whose name is quoted. The caller writes only the rows."""
        sql = f"COPY {into} FROM STDIN (FORMAT binary{options})"
        with self.connection.copy(sql) as copy:
            copy.write(_COPY_HEADER)
            yield copy
            copy.write(_COPY_TRAILER)

    def clear_leftovers(self) -> None:
        drop_leftovers(self.connection, self.db_schema)
        self.execute(drop_unused_functions(self.db_schema))

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        self.create_schema()
        with self.transaction():
            staging = self.create_staging(table)
            record = record.with_fingerprint(self.fill(staging, table))
            self.indexer.raise_memory(self.connection, is_alone=True)
            for index in staging.plan_indexes():
                self.indexer.build(self.connection, index)
            return self.put_in_place(staging, table, record, may_replace)

    def lock_of(self, table: str) -> TableLock:
        """The lock that a load of this table holds."""
        return TableLock(self.connection, self.db_schema, fit_name(table))

    def create_staging(self, table: NormalizedTable) -> Staging:
        """Wait for any other load of a table, and create its staging table, in a transaction."""
        ddl = self._ddl_of(table)
        with self.progress.stage(f"creating {printable(table.name)}", None, "steps"):
            self.lock_of(table.name).take()
            drop_leftovers(self.connection, self.db_schema, only_for=ddl.name)
            name = unused_name(self.connection, self.db_schema, STAGING_PREFIX + ddl.name)
            staging = Staging(self.connection, self.db_schema, name, ddl, self._rules_of(table))
            staging.create()
        return staging

    def fill(self, staging: Staging, table: NormalizedTable) -> Fingerprint:
        """Copy the rows into a staging table, in the transaction that created it."""
        into, columns = staging.quoted, staging.ddl.columns.values()
        if staging.rules and staging.rules.generated:
            self.execute(postgres_rows.create_waiting_rows(staging.quoted, columns))
            into = postgres_rows.WAITING_ROWS
        with self.binary_copy(into, ", FREEZE") as copy:
            fingerprint = self.send_rows(table, lambda batch: _binary(batch.portable), copy.write)
        if into != staging.quoted:
            moving = postgres_rows.insert_waiting_rows(
                staging.quoted, table.description, is_ours=True
            )
            self.execute("; ".join(moving))
        return fingerprint

    def put_in_place(
        self, staging: Staging, table: NormalizedTable, record: Record, may_replace: bool
    ) -> list[str]:
        """Finish an indexed staging table and swap it in, in a transaction. Returns notes."""
        staging.add_key()
        additions = self._rebuild_additions(table, staging)
        notes = staging.ddl.notes + additions.notes
        if staging.rules:
            with self.progress.stage(f"checking {printable(table.name)}", None, "steps"):
                added = staging.add_rules(staging.rules)
            table.leave_out(added.left_out)
            notes += added.notes
        on_keys: list[str] = []

        def swap() -> None:
            on_keys[:] = self._swap(staging, additions, record, may_replace)

        self.with_brief_locks(table.name, swap)
        return notes + on_keys

    def _select_value(self, sql: str, values: Sequence[object] | None = None) -> Any:
        ((value,),) = self.execute(sql, values)
        return value

    def with_brief_locks(self, table: str, work: Callable[[], object]) -> None:
        """Do `work` in a transaction, and retry it whenever it has to wait for a lock."""

        def attempt() -> bool:
            try:
                with self.transaction():
                    self._lock_schema()
                    self.execute(f"SET LOCAL lock_timeout = '{_LOCK_TIMEOUT}'")
                    work()
            except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
                return False
            return True

        self.retry_while_locked(table, attempt)

    def _swap(
        self, staging: Staging, additions: Additions, record: Record, may_replace: bool
    ) -> list[str]:
        """Put the staging table in place, with its record, views and keys. Returns notes."""
        name = record.table_name
        swap = Swap(self.connection, self.db_schema, staging, fit_name(name))
        if swap.old:
            if not may_replace:
                raise self.exists_error(name)
            swap.lock()
            additions.require_unchanged(self.structure_of(name))
        dropped_keys = self.foreign_keys.take_off(name)
        swap.exchange()
        self.records.create()
        # Only the owner may add columns. Anyone else goes on writing version 1.
        if (records := self._find(RECORDS)) and records.may_alter:
            self.records.upgrade()
        self.records.write(record)  # The views are made from it.
        self.define_views(name)
        swap.finish()
        if swap.old:
            self.execute(drop_unused_functions(self.db_schema))
        self.records.write(additions.recorded(record, self.structure_of(name)))
        return self.foreign_keys.put_back(name, dropped_keys)

    def define_views(self, changed_table: str) -> None:
        """Create or update MediaWiki's views after a table has changed."""
        relations = self.execute(_RELATIONS, [wiki_views.MARK, self.db_schema, list(VIEW_NAMES)])
        views = wiki_views.views_to_define(
            self,
            changed_table,
            _DIALECT,
            columns=self.execute(_COLUMNS, [self.db_schema]),
            our_views=[name for name, is_ours in relations if is_ours],
            taken_names=[name for name, _ in relations],
            has_title_index=self._has_title_index,
        )
        raise_error = self.quote_table("sqlnorm_refuse")
        for view in views:
            if view.problem and not self._select_value("SELECT to_regproc(%s)", [raise_error]):
                self.execute(_RAISE_ERROR.format(raise_error))
            wiki_views.create_view(self, view, _DIALECT, raise_error)

    def _has_title_index(self, table: str) -> bool:
        return bool(self.execute(_TITLE_INDEX, [self.quote_table(table)]))


def _early_indexes(additions: Additions) -> list[Element]:
    """The user's indexes that can be built before their other additions.

    A constraint locks the table against other builds. If a column's type is to change, an index
    might mean something else on the type that it has until then.
    """
    if additions.changed_types:
        return []
    return [element for element in additions.to_build if element.kind is Kind.INDEX]


def _binary(batch: pa.RecordBatch) -> memoryview:
    return memoryview(copy_binary.encode(batch))
