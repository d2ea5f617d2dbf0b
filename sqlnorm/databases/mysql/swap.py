"""Puts a finished staging table in the place of the old one.

MySQL cannot roll DDL back. So the new record goes into a copy of sqlnorm_tables, and one RENAME
swaps in both the table and that copy.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pymysql

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.additions import Additions
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql.catalog import find_table, require_replaceable
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.mysql.keys import MysqlKeys
from sqlnorm.databases.records import RecordTable
from sqlnorm.databases.structure import ElementKind
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import DatabaseError, SqlnormError


@dataclass(frozen=True)
class Swap:
    """The swap of one table. Afterwards the old table has the name `retired`."""

    target: Target
    session: MysqlSession
    keys: MysqlKeys
    staging: str
    retired: str
    additions: Additions
    record: Record
    may_replace: bool

    def run(self) -> list[str]:
        """Swap the tables as soon as their locks are free, and return notes on lost keys."""
        table = self.record.table_name
        notes: list[str] = []

        def attempt() -> bool:
            # Our foreign keys would follow the old table to its new name.
            dropped = self.keys.drop_around(table)
            try:
                is_done = self._try_to_rename()
            except (SqlnormError, pymysql.Error):
                self.keys.restore_around(table, dropped)
                raise
            notes[:] = self.keys.restore_around(table, dropped)
            return is_done

        self.target.retry_while_locked(table, attempt)
        return notes

    def _try_to_rename(self) -> bool:
        """Swap the table and the records in. Return False if they are locked."""
        target, table = self.target, self.record.table_name
        renames = []
        with self.session.scratch(RECORDS) as (new_records, old_records):
            has_old_table = find_table(target, table) is not None
            if has_old_table:
                if not self.may_replace:
                    raise target.exists_error(table)
                require_replaceable(target, self.keys, table)
                self.additions.require_unchanged(target.structure_of(table))
                renames.append((quote_name(table), self.retired))
            next_records = RecordTable(target, new_records)
            if target.records.exists():
                # Some servers would refuse even an empty copy of a table without a key.
                add_key = target.records.missing_key_sql()
                if add_key and not self.session.execute_unless_locked(add_key):
                    return False
                target.execute(f"CREATE TABLE {new_records} LIKE {RECORDS}")
                target.execute(f"INSERT INTO {new_records} SELECT * FROM {RECORDS}")
                next_records.upgrade()
                renames.append((RECORDS, old_records))
            else:
                next_records.create()
            next_records.write(self.record)
            renames += [(self.staging, quote_name(table)), (new_records, RECORDS)]
            if not self.session.execute_unless_locked(_rename(renames)):
                return False
            if has_old_table:
                self._undo_if_altered(renames)
            return True

    def _undo_if_altered(self, renames: list[tuple[str, str]]) -> None:
        """Swap the old table back if it was altered while RENAME waited for its lock."""
        structure = self.target.structure_of(self.retired)
        try:
            # RENAME itself changes the names that the server gave to constraints.
            self.additions.require_unchanged(
                structure, ignoring=(ElementKind.FOREIGN_KEY, ElementKind.CHECK)
            )
        except DatabaseError:
            self.target.execute(_rename([(new, old) for old, new in reversed(renames)]))
            raise


def _rename(renames: Iterable[tuple[str, str]]) -> str:
    return f"RENAME TABLE {', '.join(f'{old} TO {new}' for old, new in renames)}"
