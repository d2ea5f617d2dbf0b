"""Decides whether to repeat an append that the records say was made before.

The table is the user's, with other rows and types of their choosing, so it has no
fingerprint. The server compares the source's rows with the table's instead.
"""

from collections.abc import Sequence

from sqlnorm.changes.records import RECORDS
from sqlnorm.databases.base.target import Target
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import counted, named
from sqlnorm.normalize.table import NormalizedTable


def is_appended_already(target: Target, table: NormalizedTable) -> bool:
    """Whether the target's table has all these rows. Raises DatabaseError if it has only some."""
    quoted = target.quote_table(table.name)
    names = dict(zip(table.definition.column_names, target.column_names(table), strict=True))
    key = [names[name] for name in table.definition.key]
    action = f"check whether the rows of {table.source} are still in"
    with target.reporting_errors(action), target.users_search_path():
        if not target.execute(f"SELECT 1 FROM {quoted} LIMIT 1"):
            return table.rows == 0
        are_all_gone = False
        with target.temporary_copy(table) as copy:
            missing = _count_missing(target, copy, quoted, list(names.values()))
            # An edited row is missing too. Only its key tells it from a deleted one.
            if key and missing == table.rows:
                are_all_gone = _count_missing(target, copy, quoted, key) == table.rows
    if missing and not are_all_gone:
        raise DatabaseError(
            f"{table.source} was appended to {named(table.name)} in {target.name} before, and "
            f"{missing:,} of its {counted(table.rows, 'row')} have since been changed or deleted. "
            "Appending it again could double rows, so nothing was appended. To append it anyway, "
            f"delete its row from {RECORDS}."
        )
    return missing == 0


def _count_missing(target: Target, rows: str, table: str, columns: Sequence[str]) -> int:
    """How many of `rows` have no row of their own in `table` that is equal in these columns."""
    aliases = [f"c{number}" for number in range(len(columns))]
    values = ", ".join(
        f"{target.comparable(column)} AS {alias}"
        for column, alias in zip(columns, aliases, strict=True)
    )
    ((missing,),) = target.execute(
        f"SELECT sum(surplus) FROM (SELECT sum(side) AS surplus FROM ("
        f"SELECT {values}, 1 AS side FROM {rows} UNION ALL SELECT {values}, -1 FROM {table}"
        f") sides GROUP BY {', '.join(aliases)}) balance WHERE surplus > 0"
    )
    return int(missing or 0)
