"""Applying change sets in Postgres."""

from functools import partial

from sqlnorm.changes import postgres as postgres_sql
from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.postgres.target import PostgresTarget
from sqlnorm.messages import printable
from sqlnorm.native import copy_binary


class PostgresApplier(Applier):
    """Applies change sets to tables in Postgres."""

    def __init__(self, database: PostgresTarget) -> None:
        self._database = database

    def _statements(self, changes: ChangeSet) -> postgres_sql.Statements:
        return postgres_sql.Statements(changes.header, self._database.quote_table(changes.table))

    def deletes_cascade(self, changes: ChangeSet) -> bool:
        return bool(self._database.execute(f"SELECT {self._statements(changes).cascades}")[0][0])

    def lock_table(self, table: str) -> None:
        self._database.execute(
            f"LOCK TABLE {self._database.quote_table(table)} IN SHARE ROW EXCLUSIVE MODE"
        )

    def stage(self, changes: ChangeSet) -> str:
        database, statements = self._database, self._statements(changes)
        database.execute(statements.create_staging)
        with database.binary_copy(postgres_sql.STAGING) as copy:
            for batch in changes.batches(database.progress):
                copy.write(memoryview(copy_binary.encode(batch)))
        database.execute(statements.prepare)
        return statements.replaced_rows

    def replace_rows(self, changes: ChangeSet) -> None:
        database, sql = self._database, self._statements(changes)
        # The table's triggers run under the search path that they were written for.
        users_path = database.connection.users_search_path
        database.execute("SELECT set_config('search_path', %s, true)", [users_path])
        with database.progress.stage(f"changing {printable(changes.table)}", None, "steps"):
            for statement in (sql.save_added_columns, sql.delete, sql.insert, sql.finish):
                database.execute(statement)
        database.execute("SET LOCAL search_path = pg_catalog")

    def after_changes(self, changes: ChangeSet) -> None:
        self._database.with_brief_locks(
            changes.table, partial(self._database.define_views, changes.table)
        )
