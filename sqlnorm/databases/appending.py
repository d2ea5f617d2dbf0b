"""Decides whether to repeat an append that the records say was made before.

The table is the user's, with other rows and types of their choosing, so no fingerprint can speak
for it. The server compares the source's rows with the table's instead.
"""

from collections.abc import Sequence

from sqlnorm.changes.records import RECORDS
from sqlnorm.databases.base import Target
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import counted, named
from sqlnorm.normalize.table import NormalizedTable


def is_appended_already(database: Target, table: NormalizedTable) -> bool:
    """True if the table has all these rows, and False if it has none. Otherwise it refuses."""
    target = database.quote_table(table.name)
    names = dict(zip(table.definition.column_names, database.column_names(table), strict=True))
    key = [names[name] for name in table.definition.key]
    with database.reporting_errors(f"check whether the rows of {table.source} are still in"):
        if not database.execute(f"SELECT 1 FROM {target} LIMIT 1"):
            return not table.rows
        with database.temporary_copy(table) as copy:
            missing = _count_missing(database, copy, target, list(names.values()))
            # Rows that were edited are still there. Only a key tells them from deleted ones.
            are_all_gone = (
                bool(key)
                and missing == table.rows
                and _count_missing(database, copy, target, key) == table.rows
            )
    if missing and not are_all_gone:
        raise DatabaseError(
            f"{table.source} was appended to {named(table.name)} in {database.name} before, and "
            f"{missing:,} of its {counted(table.rows, 'row')} have since been changed or deleted. "
            "Appending it again could double rows, so nothing was appended. To append it anyway, "
            f"delete its row from {RECORDS}."
        )
    return not missing


def _count_missing(database: Target, rows: str, table: str, columns: Sequence[str]) -> int:
    """How many of `rows` have no row of their own in `table` that is equal in these columns."""
    aliases = [f"c{number}" for number in range(len(columns))]
    values = ", ".join(
        f"{database.comparable(column)} AS {alias}"
        for column, alias in zip(columns, aliases, strict=True)
    )
    ((missing,),) = database.execute(
        f"SELECT sum(surplus) FROM (SELECT sum(side) AS surplus FROM ("
        f"SELECT {values}, 1 AS side FROM {rows} UNION ALL SELECT {values}, -1 FROM {table}"
        f") sides GROUP BY {', '.join(aliases)}) balance WHERE surplus > 0"
    )
    return int(missing or 0)
