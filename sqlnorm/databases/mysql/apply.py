"""Applying change sets in MySQL or MariaDB."""

from collections.abc import Sequence

import pymysql

from sqlnorm.changes import mysql as mysql_sql
from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.mysql.target import MysqlTarget
from sqlnorm.dialects.mysql import Inserts, mysql_rows
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named, printable


class MysqlApplier(Applier):
    """Applies change sets to tables in MySQL or MariaDB."""

    def __init__(self, database: MysqlTarget) -> None:
        self._database = database

    def deletes_cascade(self, changes: ChangeSet) -> bool:
        statements = mysql_sql.Statements(changes.header)
        return bool(self._database.execute(f"SELECT {statements.cascades}")[0][0])

    def lock_table(self, table: str) -> None:
        self._database.require_rollback(table, "change")

    def stage(self, changes: ChangeSet) -> str:
        session, statements = self._database.session, mysql_sql.Statements(changes.header)
        session.execute(f"SET {mysql_sql.settings(changes.header)}")
        session.execute(statements.drop_staging)  # It outlives an earlier rollback.
        session.execute(statements.create_staging)
        inserts = Inserts(statements.staging, mysql_sql.STAGING, session.statement_bytes)
        for batch in changes.exact_batches(self._database.progress):
            session.send(inserts.add(mysql_rows(batch)))
        session.send(inserts.finish())
        return statements.replaced_rows

    def replace_rows(self, changes: ChangeSet) -> None:
        database, sql = self._database, mysql_sql.Statements(changes.header)
        with database.progress.stage(f"changing {printable(changes.table)}", None, "steps"):
            for statement in (*sql.save_added_columns, sql.delete, *sql.insert, sql.drop_staging):
                database.execute(statement)

    def after_commit(self, chain: Sequence[ChangeSet]) -> None:
        database, table = self._database, chain[0].table
        statements = max(
            (mysql_sql.Statements(changes.header) for changes in chain),
            key=lambda each: each.next_id,
        )

        def advance_counter() -> bool:
            ((is_behind,),) = database.execute(f"SELECT {statements.counter_is_behind}")
            return not is_behind or database.session.execute_unless_locked(statements.set_next_id)

        if not statements.next_id:
            return
        try:
            database.retry_while_locked(table, advance_counter)
        except (pymysql.Error, DatabaseError) as error:
            raise DatabaseError(
                f"the changes are applied, but the auto-increment state of {named(table)} is not: "
                f"{database.explain(error)}. To finish, run: {printable(statements.set_next_id)}"
            ) from None
