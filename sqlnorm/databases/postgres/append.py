"""Appending across foreign keys in Postgres.

Rows whose parents have not come yet wait in temporary tables. One statement then inserts them all,
and Postgres checks keys only at the end of a statement. So even a cycle needs no special privilege.
"""

from contextlib import suppress

import psycopg

from sqlnorm.databases.base.append import Appender
from sqlnorm.databases.postgres.target import PostgresTarget
from sqlnorm.dialects import postgres_rows
from sqlnorm.dialects.postgres import quote_name
from sqlnorm.dialects.postgres_sequences import advance_sequences
from sqlnorm.normalize.table import NormalizedTable

_HAS_EMPTY_PARENT = """
    SELECT FROM pg_constraint JOIN pg_class parent ON parent.oid = confrelid
    WHERE conrelid = %s::regclass AND confrelid <> conrelid AND NOT condeferred
        AND relkind = 'r' AND pg_relation_size(confrelid) = 0
        AND has_database_privilege(current_database(), 'TEMPORARY')
"""


class PostgresAppender(Appender):
    """Appends to tables in Postgres."""

    _target: PostgresTarget

    def __init__(self, target: PostgresTarget) -> None:
        super().__init__(target)
        self._inserts: list[str] = []  # Of the rows that wait.
        self._afterwards: list[tuple[str, list[str]]] = []  # Each table, with statements.

    def _append_among_keys(self, table: NormalizedTable) -> None:
        if not self._try_to_append(table):
            self._set_aside(table)
        self._target.connection.set_search_path("pg_catalog")

    def _try_to_append(self, table: NormalizedTable) -> bool:
        target = self._target
        # An attempt that fails leaves its rows in the table as dead space.
        if target.execute(_HAS_EMPTY_PARENT, [target.quote_table(table.name)]):
            return False
        with suppress(psycopg.errors.ForeignKeyViolation), target.transaction():
            target.append_rows(table)
            return True
        return False

    def _set_aside(self, table: NormalizedTable) -> None:
        target = self._target
        quoted, names = target.quote_table(table.name), target.column_names(table)
        columns = ", ".join(map(quote_name, names))
        waiting = f"sqlnorm_waiting_{len(self._inserts)}"
        target.execute(
            f"CREATE TEMPORARY TABLE {waiting} ON COMMIT DROP "
            f"AS SELECT {columns} FROM {quoted} WITH NO DATA"
        )
        rows, is_ours = f"pg_temp.{waiting}", target.inserter.has_loaded(table.name)
        target.inserter.copy_as_text(table, rows)
        before = postgres_rows.loosen_rules(quoted, rows, table.description, is_ours=is_ours)
        target.inserter.execute_noting_rules(table.name, before)
        ((written,),) = target.execute(f"SELECT {postgres_rows.written_columns(quoted, names)}")
        self._inserts.append(
            f"INSERT INTO {quoted} ({written}) OVERRIDING SYSTEM VALUE SELECT {written} FROM {rows}"
        )
        afterwards = [advance_sequences(quoted, names), postgres_rows.restore_checks(quoted)]
        self._afterwards.append((table.name, afterwards))

    def _check_keys(self) -> None:
        if not self._inserts:
            return
        target = self._target
        inserts = ", ".join(f"t{number} AS ({sql})" for number, sql in enumerate(self._inserts))
        # The tables' triggers run under the search path that they were written for.
        target.connection.set_search_path(target.connection.users_search_path)
        with target.progress.stage("checking foreign keys", None, "steps"):
            target.execute(f"WITH {inserts} SELECT")
            for table, statements in self._afterwards:
                target.inserter.execute_noting_rules(table, statements)
