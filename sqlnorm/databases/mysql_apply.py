"""Applying change sets in MySQL or MariaDB."""

import pymysql

from sqlnorm.changes import mysql_sql
from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.mysql import Mysql
from sqlnorm.errors import DatabaseError
from sqlnorm.sinks.mysql import Inserts, mysql_rows
from sqlnorm.text import named, printable


class MysqlApplier(Applier):
    """Applies change sets to tables in MySQL or MariaDB."""

    def __init__(self, database: Mysql) -> None:
        self._database = database

    def deletes_cascade(self, changes: ChangeSet) -> bool:
        return bool(
            self._database.run(f"SELECT {mysql_sql.Statements(changes.header).cascades}")[0][0]
        )

    def lock_table(self, table: str) -> None:
        self._database.require_rollback(table, "change")

    def apply_rows(self, changes: ChangeSet) -> int:
        statements = mysql_sql.Statements(changes.header)
        self._database.run(f"SET sql_mode = '{mysql_sql.sql_mode(changes.header)}'")
        self._database.run(
            statements.drop_staging
        )  # It outlives the rollback of an earlier change set.
        self._database.run(statements.create_staging)
        inserts = Inserts(
            statements.staging, mysql_sql.STAGING, self._database.session.statement_bytes
        )
        for batch in changes.exact_batches(self._database.options.progress):
            self._database.session.send(inserts.add(mysql_rows(batch)))
        self._database.session.send(inserts.finish())
        with self._database.options.progress.stage(
            f"changing {printable(changes.table)}", None, "steps"
        ):
            deleted = self._database.session.send([statements.delete.encode()])
            self._database.run(statements.insert)
        self._database.run(statements.drop_staging)
        return deleted

    def after_commit(self, changes: ChangeSet) -> None:
        statement = mysql_sql.Statements(changes.header).set_next_id
        if not statement:
            return
        try:
            self._database.when_free(
                changes.table, lambda: self._database.session.run_unless_locked(statement)
            )
        except (pymysql.Error, DatabaseError) as error:
            raise DatabaseError(
                f"the changes are applied, but the auto-increment state of {named(changes.table)} "
                f"is not: {self._database.explain(error)}. To finish, run: {printable(statement)}"
            ) from None
