"""Appending across foreign keys in MySQL or MariaDB.

The server checks each row as it comes. So a table whose parents have not come yet is inserted with
the checks off, and its orphans are counted before that and again before the commit.
"""

import pymysql

from sqlnorm.databases.base.append import Appender
from sqlnorm.databases.base.keys import label_of
from sqlnorm.databases.mysql.target import MysqlTarget
from sqlnorm.dialects.foreign_keys import Link
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import counted, printable
from sqlnorm.normalize.table import NormalizedTable

_NO_PARENT_ROW = (1216, 1452)


class MysqlAppender(Appender):
    """Appends to tables in MySQL or MariaDB."""

    _target: MysqlTarget

    def __init__(self, target: MysqlTarget) -> None:
        super().__init__(target)
        self._earlier_orphans: dict[tuple[MysqlTarget, Link], int] = {}

    def _append_among_keys(self, table: NormalizedTable) -> None:
        target = self._target
        target.execute("SAVEPOINT sqlnorm_append")
        try:
            target.append_rows(table)
        except pymysql.IntegrityError as error:
            keys = target.foreign_keys.present([table.name])
            own = target.table_key(target.quote_table(table.name))
            links = [key.link for key in keys if target.table_key(key.link.child) == own]
            if error.args[0] not in _NO_PARENT_ROW or not links:
                raise
            target.execute("ROLLBACK TO sqlnorm_append")
            for link in links:
                self._earlier_orphans.setdefault((target, link), _count_orphans(target, link))
            with target.session.without_key_checks():
                target.append_rows(table)

    def _check_keys(self) -> None:
        for (target, link), earlier in self._earlier_orphans.items():
            if (orphans := _count_orphans(target, link) - earlier) > 0:
                raise DatabaseError(
                    f"{counted(orphans, 'row')} would break {label_of(link)} in "
                    f"{target.name}, so no table with a foreign key was changed. "
                    f"Load the missing rows of {printable(link.parent)} with them."
                )


def _count_orphans(target: MysqlTarget, link: Link) -> int:
    ((orphans,),) = target.execute(link.count_orphans())
    return int(orphans)
