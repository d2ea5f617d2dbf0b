"""The steps of building a Postgres table and swapping it in.

load_queue.py takes the same steps in several transactions, to share the work between connections.
"""

import pyarrow as pa

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.postgres.catalog import Relation, unused_name
from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.postgres.indexing import Indexer
from sqlnorm.databases.postgres.keys import PostgresKeys
from sqlnorm.databases.postgres.leftovers import STAGING_PREFIX, TableLock, drop_leftovers
from sqlnorm.databases.postgres.locks import lock_schema, with_brief_locks
from sqlnorm.databases.postgres.staging import Staging
from sqlnorm.databases.postgres.swap import Swap, require_replaceable, require_views_to_fit
from sqlnorm.databases.postgres.views import define_views
from sqlnorm.databases.structure import Element, ElementKind, column_types, survives_cast
from sqlnorm.dialects import postgres_rows
from sqlnorm.dialects.postgres import PostgresTable, fit_name, quote_name
from sqlnorm.dialects.postgres_functions import drop_unused_functions
from sqlnorm.dialects.postgres_rules import PostgresRules
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.native import copy_binary
from sqlnorm.normalize.table import NormalizedTable


class PostgresBuilder:
    """Builds tables in one schema."""

    def __init__(
        self, target: Target, connection: Connection, indexer: Indexer, keys: PostgresKeys
    ) -> None:
        self._target = target
        self._connection = connection
        self._indexer = indexer
        self._keys = keys
        self._schema = target.db_schema

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        """Take all the steps in one transaction, so that a failure leaves nothing behind."""
        self.create_schema()
        with self._target.transaction():
            staging = self.create_staging(table)
            record = record.with_fingerprint(self.fill(staging, table))
            self._indexer.raise_memory(self._connection, is_alone=True)
            for index in staging.plan_indexes():
                self._indexer.build(self._connection, index)
            return self.put_in_place(staging, table, record, may_replace)

    def rehearse(self, table: NormalizedTable) -> Additions:
        """Build the table without rows, roll that back, and return what the user added."""
        with self._connection.transaction(force_rollback=True):
            self.create_schema()
            name = f"sqlnorm_trial_{self._connection.select_value('SELECT pg_backend_pid()')}"
            trial = Staging(
                self._connection, self._schema, name, self._ddl_of(table), self._rules_of(table)
            )
            trial.create()
            if not self._target.may_write_records():
                raise DatabaseError(
                    f"this user may not write {RECORDS} in {self._target.name}. "
                    "Ask its owner for SELECT, INSERT, UPDATE and DELETE on it."
                )
            old = self._find(table.name)
            if not old:
                return Additions(table.name)
            require_replaceable(old, table.name)
            for index in trial.plan_indexes():
                self._target.execute(index.statement)
            trial.add_key()
            additions = self._rebuild_additions(table, trial)
            require_views_to_fit(old, Relation.get(self._connection, trial.quoted), table.name)
            self._target.execute(f"ALTER TABLE {trial.quoted} OWNER TO {old.owner}")
        return additions

    def users_indexes(self, table: NormalizedTable) -> list[Element]:
        """The indexes that the user added to the old table, if they can be built early."""
        if not self._find(table.name):
            return []
        return _early_indexes(self.rehearse(table))

    def create_schema(self) -> None:
        """Create the schema, unless it exists."""
        if not self._target.execute("SELECT FROM pg_namespace WHERE nspname = %s", [self._schema]):
            with self._target.transaction():
                lock_schema(self._target)
                self._target.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(self._schema)}")

    def lock_of(self, table: str) -> TableLock:
        """The lock that a load of this table holds."""
        return TableLock(self._connection, self._schema, fit_name(table))

    def create_staging(self, table: NormalizedTable) -> Staging:
        """Wait for any other load of a table, and create its staging table, in a transaction."""
        ddl = self._ddl_of(table)
        with self._target.progress.stage(f"creating {printable(table.name)}", None, "steps"):
            self.lock_of(table.name).take()
            drop_leftovers(self._connection, self._schema, only_for=ddl.name)
            name = unused_name(self._connection, self._schema, STAGING_PREFIX + ddl.name)
            staging = Staging(self._connection, self._schema, name, ddl, self._rules_of(table))
            staging.create()
        return staging

    def fill(self, staging: Staging, table: NormalizedTable) -> Fingerprint:
        """Copy the rows into a staging table, in the transaction that created it."""
        into, columns = staging.quoted, staging.ddl.columns.values()
        if staging.rules and staging.rules.generated:
            self._target.execute(postgres_rows.create_waiting_rows(staging.quoted, columns))
            into = postgres_rows.WAITING_ROWS
        with self._connection.binary_copy(into, ", FREEZE") as copy:
            fingerprint = self._target.send_rows(
                table, lambda batch: _binary(batch.portable), copy.write
            )
        if into != staging.quoted:
            moving = postgres_rows.insert_waiting_rows(
                staging.quoted, table.description, is_ours=True
            )
            self._target.execute("; ".join(moving))
        return fingerprint

    def put_in_place(
        self, staging: Staging, table: NormalizedTable, record: Record, may_replace: bool
    ) -> list[str]:
        """Finish an indexed staging table and swap it in, in a transaction. Returns notes."""
        staging.add_key()
        additions = self._rebuild_additions(table, staging)
        notes = staging.ddl.notes + additions.notes
        if staging.rules:
            with self._target.progress.stage(f"checking {printable(table.name)}", None, "steps"):
                added = staging.add_rules(staging.rules)
            table.leave_out(added.left_out)
            notes += added.notes
        key_notes: list[str] = []

        def swap() -> None:
            key_notes[:] = self._swap(staging, additions, record, may_replace)

        with_brief_locks(self._target, table.name, swap)
        return notes + key_notes

    def _ddl_of(self, table: NormalizedTable) -> PostgresTable:
        return PostgresTable(
            table.description,
            table.row_facts,
            with_indexes=self._target.ddl.indexes,
            with_rules=self._target.ddl.constraints,
        )

    def _rules_of(self, table: NormalizedTable) -> PostgresRules | None:
        if not self._target.ddl.constraints:
            return None
        return PostgresRules(
            table.description, table.row_facts, self._schema, with_indexes=self._target.ddl.indexes
        )

    def _rebuild_additions(self, table: NormalizedTable, staging: Staging) -> Additions:
        """Give the staging table what the user added to the old one, and analyze it."""
        additions = find_additions(self._target, table, staging.structure())
        built = staging.keep_users_indexes(_early_indexes(additions))
        for index in additions.displaced:
            staging.drop_index(index)
        to_build = [element for element in additions.to_build if element not in built]
        statements = {element: staging.statement_for(element) for element in to_build}
        # The user's functions run under the search path that they were written for.
        self._connection.set_search_path(self._connection.users_search_path)
        for element, statement in statements.items():
            label = f"rebuilding {element.label}"
            with (
                self._target.progress.stage(label, None, "steps"),
                additions.building(self._target, [element]),
            ):
                if element.kind is ElementKind.COLUMN:
                    self._require_exact_type(additions, staging, element)
                self._target.execute(statement)
        with self._target.progress.stage(f"analyzing {printable(table.name)}", None, "steps"):
            self._target.execute(f"ANALYZE {staging.quoted}")
        self._connection.set_search_path("pg_catalog")
        return additions

    def _require_exact_type(self, additions: Additions, staging: Staging, column: Element) -> None:
        """Refuse the user's type for a column if it would round or cut a value."""
        our_type = column_types(additions.new)[column.name]
        is_exact = survives_cast(quote_name(column.name), our_type, column.definition)
        if self._target.execute(f"SELECT FROM {staging.quoted} WHERE NOT ({is_exact}) LIMIT 1"):
            raise additions.inexact_type_error(column.name)

    def _swap(
        self, staging: Staging, additions: Additions, record: Record, may_replace: bool
    ) -> list[str]:
        """Put the staging table in place, with its record, views and keys. Returns notes."""
        name = record.table_name
        swap = Swap(self._connection, self._schema, staging, fit_name(name))
        if swap.old:
            if not may_replace:
                raise self._target.exists_error(name)
            swap.lock()
            additions.require_unchanged(self._target.structure_of(name))
        dropped_keys = self._keys.drop_around(name)
        swap.exchange()
        self._target.records.create()
        # Only the owner may add columns. Anyone else goes on writing version 1.
        if (records := self._find(RECORDS)) and records.may_alter:
            self._target.records.upgrade()
        self._target.records.write(record)  # The views are made from it.
        define_views(self._target, name)
        swap.finish()
        if swap.old:
            self._target.execute(drop_unused_functions(self._schema))
        self._target.records.write(additions.recorded(record, self._target.structure_of(name)))
        return self._keys.restore_around(name, dropped_keys)

    def _find(self, table: str) -> Relation | None:
        return Relation.find(self._connection, self._target.quote_table(table))


def _early_indexes(additions: Additions) -> list[Element]:
    """The user's indexes that can be built before their other additions.

    A constraint locks the table against other builds. If a column's type is to change, an index
    might mean something else on the type that it has until then.
    """
    if additions.changed_types:
        return []
    return [element for element in additions.to_build if element.kind is ElementKind.INDEX]


def _binary(batch: pa.RecordBatch) -> memoryview:
    return memoryview(copy_binary.encode(batch))
