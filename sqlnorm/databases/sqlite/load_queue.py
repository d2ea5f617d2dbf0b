"""The end of a load into SQLite, where foreign keys are checked."""

import sqlite3

from sqlnorm.databases.base_load import LoadQueue
from sqlnorm.dialects.sqlite import fit_name
from sqlnorm.messages import counted, named, printable

_ORPHANS = "SELECT parent, count(*) FROM pragma_foreign_key_check(?) GROUP BY fkid, parent"


class SqliteLoadQueue(LoadQueue):
    """Loads each table at once, and counts the rows without a parent when all are there."""

    def finish(self) -> None:
        for table, notes in self.notes.items():
            notes += self._foreign_key_notes(table)

    def _foreign_key_notes(self, table: str) -> list[str]:
        try:
            orphans = self._target.execute(_ORPHANS, [fit_name(table)])
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise
            return [
                f"SQLite cannot check its foreign keys ({printable(str(error))}): "
                "the columns that they refer to need a unique index"
            ]
        notes = []
        for parent, count in orphans:
            if self._target.columns_of(parent) is None:
                notes.append(f"a foreign key refers to {named(parent)}, which is not loaded yet")
            else:
                notes.append(
                    f"a foreign key to {named(parent)} is broken by {counted(count, 'row')} "
                    "(PRAGMA foreign_key_check lists them)"
                )
        return notes
