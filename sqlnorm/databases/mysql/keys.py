"""Foreign keys in MySQL or MariaDB.

A key is added with foreign_key_checks off, as a dump adds it. A query then counts its orphans.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import groupby

import pymysql

from sqlnorm.changes import mysql_keys as catalog
from sqlnorm.databases.base.keys import (
    CannotAdd,
    ForeignKeys,
    KeyTarget,
    PresentKey,
    WantedKey,
    label_of,
    no_parent,
)
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.dialects import mysql_keys
from sqlnorm.dialects.foreign_keys import Link
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.messages import counted, printable

_PRESENT = """
    SELECT k.constraint_schema, k.table_name, k.constraint_name, u.referenced_table_schema,
        k.referenced_table_name, k.delete_rule, k.update_rule, {is_ours},
        u.column_name, u.referenced_column_name
    FROM {key_columns} WHERE {condition}
    ORDER BY BINARY k.constraint_schema, BINARY k.table_name, BINARY k.constraint_name,
        u.ordinal_position
"""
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
        query = _PRESENT.format(
            is_ours=catalog.IS_OURS if target.records.exists() else catalog.HAS_OUR_NAME,
            key_columns=catalog.KEY_COLUMNS,
            condition=" OR ".join(map(catalog.is_around, tables)) or "FALSE",
        )
        found = []
        for key, rows in groupby(target.execute(query), lambda row: row[:8]):
            schema, table, name, parent_schema, parent, on_delete, on_update, is_ours = key
            own, theirs = zip(*(map(quote_name, row[8:]) for row in rows), strict=True)
            child = quote_name(table) if schema == database else _qualified(schema, table)
            # A bare name would mean a table of the child's database.
            is_here = schema == parent_schema == database
            parent = quote_name(parent) if is_here else _qualified(parent_schema, parent)
            link = Link(table, name, child, own, parent, theirs, on_delete, on_update)
            found.append(PresentKey(link, bool(is_ours)))
        return found

    def _link(self, wanted: WantedKey) -> Link:
        key, child, parent = wanted.key, wanted.child.table, wanted.parent
        ((database,),) = self._target.execute("SELECT database()")
        if parent or key.parent_database in (None, database):
            quoted_parent = quote_name(parent.table.name if parent else key.parent_table)
        else:
            quoted_parent = _qualified(str(key.parent_database), key.parent_table)
            # A load into the parent's database cannot see the record that says it is ours.
            key = replace(key, name=mysql_keys.substitute_name(child.name, key.name))
        quoted = (quote_name(child.name), quoted_parent)
        return mysql_keys.link_for(key, child, parent.table if parent else None, quoted)

    def _add(self, link: Link, wanted: WantedKey | None = None) -> None:
        target = self._target
        if wanted and target.execute(_IS_NAME_TAKEN, [link.name, link.table]):
            link = replace(link, name=mysql_keys.substitute_name(link.table, link.name))
        try:
            # With the checks off, the server would take a key that no new row could meet.
            target.execute(f"SELECT 1 FROM {link.parent} LIMIT 0")
            self._alter(link.table, mysql_keys.add_key(link))
        except pymysql.Error as error:
            if error.args[0] == _NO_SUCH_TABLE:
                raise no_parent(link) from None
            if error.args[0] not in _REFUSALS:
                raise
            raise CannotAdd(f"the server refuses it: {printable(target.explain(error))}") from None
        if wanted and not target.execute(_IS_NAME_TAKEN, [link.name, link.table]):
            raise CannotAdd("the table's engine has no foreign keys")

    def _drop(self, link: Link) -> None:
        drop = f"ALTER TABLE {link.child} DROP FOREIGN KEY {quote_name(link.name)}"
        self._alter(link.table, drop)

    def _alter(self, table: str, statement: str) -> None:
        session = self._session
        with session.without_key_checks():
            self._target.retry_while_locked(
                table, partial(session.execute_unless_locked, statement)
            )

    def check(self, tables: Collection[str]) -> list[str]:
        links = self.ours(tables)
        if not links:
            return []
        notes = []
        with self._target.progress.stage("checking foreign keys", len(links), "steps") as advance:
            for link in links:
                ((orphans,),) = self._target.execute(link.count_orphans())
                if orphans:
                    notes.append(f"{label_of(link)} has {counted(orphans, 'orphan row')}")
                advance(1)
        return notes


def _qualified(database: str, table: str) -> str:
    return f"{quote_name(database)}.{quote_name(table)}"
