"""Foreign keys in MySQL or MariaDB.

A key is added with foreign_key_checks off, as a dump adds it. A query then counts its orphans.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import groupby

import pymysql

from sqlnorm.changes.records import RECORDS
from sqlnorm.databases.base.keys import (
    CannotAdd,
    ForeignKeys,
    KeyTarget,
    PresentKey,
    WantedKey,
    no_parent,
)
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.dialects import mysql_keys
from sqlnorm.dialects.foreign_keys import Constraint
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.messages import counted, printable

_IS_NAME_TAKEN = """
    SELECT 1 FROM information_schema.table_constraints
    WHERE constraint_schema = database() AND constraint_name = %s AND (
        constraint_type = 'FOREIGN KEY' OR constraint_type = 'CHECK' AND table_name = %s)
"""
_NO_SUCH_TABLE = 1146
# The errors by which a server refuses a key: for its columns, indexes, partitions or privileges.
_REFUSALS = {1005, 1072, 1142, 1215, 1239, 1506, 1821, 1822, 1823, 1824, 1825, 1826, 1830, 1901}
_REFUSALS |= {1905, 3104, 3733, 3734, 3780, 3823, 6125}


class MysqlKeys(ForeignKeys):
    """The foreign keys of the tables in one database."""

    def __init__(self, target: KeyTarget, session: MysqlSession) -> None:
        super().__init__(target)
        self._session = session

    def present(self, tables: Collection[str]) -> list[PresentKey]:
        target = self._target
        ((database,),) = target.execute("SELECT database()")
        query = mysql_keys.keys_around(tables, RECORDS if target.records.exists() else None)
        found = []
        for key, rows in groupby(target.execute(query), lambda row: row[:8]):
            schema, table, name, parent_schema, parent, on_delete, on_update, is_ours = key
            own, theirs = zip(*(map(quote_name, row[8:]) for row in rows), strict=True)
            child = mysql_keys.quote_table(None if schema == database else schema, table)
            # A bare name would mean a table of the child's database.
            is_here = schema == parent_schema == database
            parent = mysql_keys.quote_table(None if is_here else parent_schema, parent)
            constraint = Constraint(table, name, child, own, parent, theirs, on_delete, on_update)
            found.append(PresentKey(constraint, bool(is_ours)))
        return found

    def _constraint_for(self, wanted: WantedKey) -> Constraint:
        key, child, parent = wanted.key, wanted.child.table, wanted.parent
        ((database,),) = self._target.execute("SELECT database()")
        if parent or key.parent_database in (None, database):
            quoted_parent = quote_name(parent.table.name if parent else key.parent_table)
        else:
            quoted_parent = mysql_keys.quote_table(key.parent_database, key.parent_table)
            # A load into the parent's database cannot see the record that says it is ours.
            key = replace(key, name=mysql_keys.substitute_name(child.name, key.name))
        quoted = (quote_name(child.name), quoted_parent)
        return mysql_keys.constraint_for(key, child, parent.table if parent else None, quoted)

    def _add(self, constraint: Constraint, wanted: WantedKey | None = None) -> None:
        target = self._target
        if wanted and target.execute(_IS_NAME_TAKEN, [constraint.name, constraint.table]):
            constraint = replace(
                constraint, name=mysql_keys.substitute_name(constraint.table, constraint.name)
            )
        try:
            # With the checks off, the server would take a key that no new row could meet.
            target.execute(f"SELECT 1 FROM {constraint.parent} LIMIT 0")
            self._alter(constraint.table, mysql_keys.add_key(constraint))
        except pymysql.Error as error:
            if error.args[0] == _NO_SUCH_TABLE:
                raise no_parent(constraint) from None
            if error.args[0] not in _REFUSALS:
                raise
            raise CannotAdd(f"the server refuses it: {printable(target.explain(error))}") from None
        if wanted and not target.execute(_IS_NAME_TAKEN, [constraint.name, constraint.table]):
            raise CannotAdd("the table's engine has no foreign keys")

    def _drop(self, constraint: Constraint) -> None:
        self._alter(constraint.table, mysql_keys.drop_key(constraint))

    def _alter(self, table: str, statement: str) -> None:
        with self._session.without_key_checks():
            self._target.retry_while_locked(
                table, partial(self._session.execute_unless_locked, statement)
            )

    def check(self, tables: Collection[str]) -> list[str]:
        constraints = self.ours(tables)
        if not constraints:
            return []
        notes = []
        with self._target.progress.stage(
            "checking foreign keys", len(constraints), "steps"
        ) as advance:
            for constraint in constraints:
                ((orphans,),) = self._target.execute(constraint.count_orphans())
                if orphans:
                    notes.append(f"{constraint.label} has {counted(orphans, 'orphan row')}")
                advance(1)
        return notes
