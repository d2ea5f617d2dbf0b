"""Applying change sets in Postgres."""

from functools import partial

from sqlnorm.changes import postgres_sql
from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.postgres import Postgres
from sqlnorm.native import copy_binary
from sqlnorm.text import printable


class PostgresApplier(Applier):
    """Applies change sets to tables in Postgres."""

    def __init__(self, database: Postgres) -> None:
        self._database = database

    def deletes_cascade(self, changes: ChangeSet) -> bool:
        statements = postgres_sql.Statements(changes.header, self._database.quoted(changes.table))
        return bool(self._database.run(f"SELECT {statements.cascades}")[0][0])

    def lock_table(self, table: str) -> None:
        self._database.run(f"LOCK TABLE {self._database.quoted(table)} IN SHARE ROW EXCLUSIVE MODE")

    def apply_rows(self, changes: ChangeSet) -> int:
        statements = postgres_sql.Statements(changes.header, self._database.quoted(changes.table))
        self._database.run(statements.create_staging)
        with self._database.binary_copy(postgres_sql.STAGING) as copy:
            for batch in changes.batches(self._database.options.progress):
                copy.write(memoryview(copy_binary.encode(batch)))
        self._database.run(
            "SELECT set_config('search_path', %s, true)",
            [self._database.connection.users_search_path],
        )
        with self._database.options.progress.stage(
            f"changing {printable(changes.table)}", None, "steps"
        ):
            self._database.run(statements.prepare)
            deleted = self._database.connection.execute(statements.delete.encode()).rowcount
            self._database.run(statements.insert)
        self._database.run(f"{statements.finish}; SET LOCAL search_path = pg_catalog")
        return deleted

    def after_changes(self, changes: ChangeSet) -> None:
        self._database.with_brief_locks(
            changes.table, partial(self._database.define_views, changes.table)
        )
