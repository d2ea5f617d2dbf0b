"""Applying change sets in Postgres."""

from functools import partial

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.postgres import STAGING, PostgresChangeSql, is_published_without_key
from sqlnorm.databases.base.apply import Applier
from sqlnorm.databases.postgres.locks import with_brief_locks
from sqlnorm.databases.postgres.target import PostgresTarget
from sqlnorm.databases.postgres.views import define_views
from sqlnorm.dialects.postgres_keys import RESTORE_KEYS
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named, printable
from sqlnorm.native import copy_binary


class PostgresApplier(Applier):
    """Applies change sets to tables in Postgres."""

    _target: PostgresTarget

    def _sql(self, changes: ChangeSet) -> PostgresChangeSql:
        return PostgresChangeSql(changes.header, self._target.quote_table(changes.table))

    def lock_table(self, table: str) -> None:
        quoted = self._target.quote_table(table)
        self._target.execute(f"LOCK TABLE {quoted} IN SHARE ROW EXCLUSIVE MODE")
        if self._is_true(is_published_without_key(quoted)):
            raise DatabaseError(
                f"cannot change {named(table)}: it is in a publication and has no primary key. "
                f"Add one, or run: ALTER TABLE {printable(quoted)} REPLICA IDENTITY FULL"
            )

    def has_cascades(self, changes: ChangeSet) -> bool:
        return self._is_true(self._sql(changes).has_cascades)

    def has_triggers(self, changes: ChangeSet) -> bool:
        return self._is_true(self._sql(changes).has_triggers)

    def stage(self, changes: ChangeSet) -> str:
        target, sql = self._target, self._sql(changes)
        target.execute(sql.create_staging)
        with target.connection.binary_copy(STAGING) as copy:
            for batch in changes.batches(target.progress):
                copy.write(memoryview(copy_binary.encode(batch)))
        target.execute(sql.tune_planner)
        return sql.replaced_rows

    def replace_rows(self, changes: ChangeSet) -> None:
        target, sql = self._target, self._sql(changes)
        has_keys = bool(target.foreign_keys.ours([changes.table]))
        if has_keys:
            with_brief_locks(target, changes.table, partial(target.execute, sql.suspend_keys))
            target.execute("SET LOCAL lock_timeout TO DEFAULT")
        # The table's triggers run under the search path that they were written for.
        target.connection.set_search_path(target.connection.users_search_path)
        with target.progress.stage(f"changing {printable(changes.table)}", None, "steps"):
            statements = [sql.save_added_columns, sql.delete, sql.insert, sql.finish]
            target.inserter.execute_noting_rules(changes.table, statements)
        target.execute("SET LOCAL search_path = pg_catalog")
        if has_keys:
            target.execute(RESTORE_KEYS)

    def before_commit(self, table: str) -> None:
        with_brief_locks(self._target, table, partial(define_views, self._target, table))
