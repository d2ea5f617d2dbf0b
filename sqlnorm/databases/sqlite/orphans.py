"""Counts the rows that break a foreign key. SQLite enforces no key on our connection."""

import sqlite3
from collections.abc import Collection, Iterator

from sqlnorm.databases.base.target import Target
from sqlnorm.messages import counted, named, printable

_LINKS = """
    SELECT DISTINCT tables.name, keys."table"
    FROM sqlite_master tables, pragma_foreign_key_list(tables.name, 'main') keys
    WHERE tables.type = 'table'
"""
_ORPHANS = "SELECT parent, count(*) FROM pragma_foreign_key_check(?) GROUP BY fkid, parent"


def orphan_notes(target: Target, changed_tables: Collection[str]) -> list[str]:
    """Notes on the broken foreign keys that lead from or to these tables."""
    changed = set(map(target.table_key, changed_tables))
    children = dict.fromkeys(
        child
        for child, parent in target.execute(_LINKS)
        if target.table_key(child) in changed or target.table_key(parent) in changed
    )
    return [f"{named(child)}: {note}" for child in children for note in _notes_on(target, child)]


def _notes_on(target: Target, table: str) -> Iterator[str]:
    try:
        orphans = target.execute(_ORPHANS, [table])
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise
        yield (
            f"SQLite cannot check its foreign keys ({printable(str(error))}): "
            "the columns that they refer to need a unique index"
        )
        return
    for parent, count in orphans:
        if target.columns_of(parent) is None:
            yield f"a foreign key refers to {named(parent)}, which is not loaded yet"
        else:
            yield (
                f"a foreign key to {named(parent)} is broken by {counted(count, 'row')} "
                "(PRAGMA foreign_key_check lists them)"
            )
