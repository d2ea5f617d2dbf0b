"""Moves the sequences behind a table's columns past its rows, in MariaDB and DuckDB.

Postgres does the same in SQL, which its script shares: see `dialects/postgres.py`.
"""

from dataclasses import dataclass
from math import floor

from sqlnorm.databases.base.target import Target


@dataclass(frozen=True)
class ColumnSequence:
    """A sequence whose next value is a column's default."""

    column: str  # Quoted.
    name: str  # As the database's setval takes it.
    start: int  # No value before this one is given out any more.
    increment: int
    lowest: int
    highest: int

    def advance(self, target: Target, table: str) -> None:
        """Make its next value come after the column's values, in the sequence's own steps."""
        furthest = "max" if self.increment > 0 else "min"
        ((reached,),) = target.execute(
            f"SELECT {furthest}({self.column}) FROM {target.quote_table(table)} "
            f"WHERE {self.column} BETWEEN {self.lowest} AND {self.highest}"
        )
        if reached is None:
            return
        steps = (floor(reached) - self.start) // self.increment
        if steps >= 0:
            target.execute(f"SELECT setval({self.name}, {self.start + steps * self.increment})")
