"""Applying change sets in MySQL or MariaDB."""

from collections.abc import Sequence
from functools import partial

import pymysql

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.mysql import STAGING, USERS_KEYS_HOLD, MysqlChangeSql
from sqlnorm.databases.base.apply import Applier
from sqlnorm.databases.mysql.broken_checks import insert_despite_checks
from sqlnorm.databases.mysql.catalog import require_rollback
from sqlnorm.databases.mysql.target import MysqlTarget
from sqlnorm.dialects.mysql import Inserts, mysql_rows
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named, printable


class MysqlApplier(Applier):
    """Applies change sets to tables in MySQL or MariaDB."""

    _target: MysqlTarget

    def _prepare(self, changes: ChangeSet) -> MysqlChangeSql:
        """The SQL for a change set, with the session set up to run it."""
        sql = MysqlChangeSql(changes.header)
        self._target.execute(sql.set_session)
        return sql

    def _execute_all(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self._target.execute(statement)

    def lock_table(self, table: str) -> None:
        # The lock on the records keeps other commands off. LOCK TABLES would end the transaction.
        require_rollback(self._target, table, "change")

    def has_cascades(self, changes: ChangeSet) -> bool:
        return self._is_true(self._prepare(changes).has_cascades)

    def has_triggers(self, changes: ChangeSet) -> bool:
        return self._is_true(self._prepare(changes).has_triggers)

    def stage(self, changes: ChangeSet) -> str:
        session, sql = self._target.session, self._prepare(changes)
        session.execute(sql.drop_staging)  # A temporary table outlives an earlier rollback.
        session.execute(sql.create_staging)
        inserts = Inserts(sql.staging_definition, STAGING, session.statement_bytes)
        for batch in changes.mysql_batches(self._target.progress):
            session.send(inserts.add(mysql_rows(batch)))
        session.send(inserts.finish())
        return sql.replaced_rows

    def replace_rows(self, changes: ChangeSet) -> None:
        target, sql = self._target, MysqlChangeSql(changes.header)
        with target.progress.stage(f"changing {printable(changes.table)}", None, "steps"):
            self._execute_all([*sql.save_added_columns, *sql.suspend_keys, sql.delete])
            insert = partial(self._execute_all, sql.insert)
            insert_despite_checks(target, target.session, target.flavor, changes.table, insert)
            self._execute_all([*sql.restore_keys, sql.drop_staging])
        if not self._is_true(USERS_KEYS_HOLD):
            raise DatabaseError(
                f"{changes.name} would break a foreign key that you added from or to "
                f"{named(changes.table)}. Nothing was changed. Drop the foreign key first."
            )

    def after_commit(self, chain: Sequence[ChangeSet]) -> None:
        table = chain[0].table
        each_sql = [MysqlChangeSql(changes.header) for changes in chain]
        highest = max(each_sql, key=lambda sql: sql.next_id)
        if not highest.next_id:
            return
        try:
            self._target.retry_while_locked(table, partial(self._advance_counter, highest))
        except (pymysql.Error, DatabaseError) as error:
            raise DatabaseError(
                f"the changes are applied, but the auto-increment state of {named(table)} could "
                f"not be set: {self._target.explain(error)}. "
                f"To finish, run: {printable(highest.set_next_id)}"
            ) from None

    def _advance_counter(self, sql: MysqlChangeSql) -> bool:
        """Move the auto-increment state forward, never back. False if the table is locked."""
        if not self._is_true(sql.counter_is_behind):
            return True
        return self._target.session.execute_unless_locked(sql.set_next_id)
