"""Appending across foreign keys in MySQL or MariaDB.

The server checks each row as it comes. So a table whose parents have not come yet is inserted with
the checks off, and its orphans are counted before that and again before the commit.
"""

import pymysql

from sqlnorm.databases.base.append import Appender
from sqlnorm.databases.mysql.target import MysqlTarget
from sqlnorm.dialects.foreign_keys import Constraint
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import counted, printable
from sqlnorm.normalize.table import NormalizedTable

_NO_PARENT_ROW = (1216, 1452)


class MysqlAppender(Appender):
    """Appends to tables in MySQL or MariaDB."""

    _target: MysqlTarget

    def __init__(self, target: MysqlTarget) -> None:
        super().__init__(target)
        self._earlier_orphans: dict[tuple[MysqlTarget, Constraint], int] = {}

    def _append_among_keys(self, table: NormalizedTable) -> None:
        target = self._target
        target.execute("SAVEPOINT sqlnorm_append")
        try:
            target.append_rows(table)
        except pymysql.IntegrityError as error:
            keys = target.foreign_keys.present([table.name])
            own = target.table_key(target.quote_table(table.name))
            constraints = [
                key.constraint for key in keys if target.table_key(key.constraint.child) == own
            ]
            if error.args[0] not in _NO_PARENT_ROW or not constraints:
                raise
            target.execute("ROLLBACK TO sqlnorm_append")
            for constraint in constraints:
                self._earlier_orphans.setdefault(
                    (target, constraint), _count_orphans(target, constraint)
                )
            with target.session.without_key_checks():
                target.append_rows(table)

    def _check_keys(self) -> None:
        for (target, constraint), earlier in self._earlier_orphans.items():
            if (orphans := _count_orphans(target, constraint) - earlier) > 0:
                raise DatabaseError(
                    f"{counted(orphans, 'row')} would break {constraint.label} in "
                    f"{target.name}, so no table with a foreign key was changed. "
                    f"Load the missing rows of {printable(constraint.parent)} with them."
                )


def _count_orphans(target: MysqlTarget, constraint: Constraint) -> int:
    ((orphans,),) = target.execute(constraint.count_orphans())
    return int(orphans)
