"""What the SQL for foreign keys has in common in Postgres and MySQL.

The rest is in postgres_keys.py and mysql_keys.py. Loads, scripts and change sets all use these.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sqlnorm.messages import named
from sqlnorm.model.table import ForeignKey, Table


@dataclass(frozen=True)
class Constraint:
    """A foreign key in one database's terms. All but the first two fields are SQL."""

    table: str
    name: str
    child: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    on_delete: str
    on_update: str

    @property
    def label(self) -> str:
        """The key in words, for a message."""
        return f"foreign key {named(self.name)} of {named(self.table)}"

    def definition(self, default_action: str) -> str:
        """What follows the constraint's name. The server's default action is omitted."""
        sql = (
            f"FOREIGN KEY ({', '.join(self.columns)}) "
            f"REFERENCES {self.parent} ({', '.join(self.parent_columns)})"
        )
        for event, action in (("DELETE", self.on_delete), ("UPDATE", self.on_update)):
            if action != default_action:
                sql += f" ON {event} {action}"
        return sql

    def has_same_columns(self, other: "Constraint") -> bool:
        """Whether both lead from the same columns to the same columns."""
        ends = (self.child, self.columns, self.parent, self.parent_columns)
        return ends == (other.child, other.columns, other.parent, other.parent_columns)

    def count_orphans(self, compared: Callable[[str], str] = lambda column: column) -> str:
        """A query for how many rows refer to no row. `compared` is applied to both sides."""
        refers = " AND ".join(f"c.{column} IS NOT NULL" for column in self.columns)
        matches = " AND ".join(
            f"{compared(f'p.{theirs}')} = {compared(f'c.{own}')}"
            for own, theirs in zip(self.columns, self.parent_columns, strict=True)
        )
        return (
            f"SELECT count(*) FROM {self.child} c WHERE {refers} "
            f"AND NOT EXISTS (SELECT 1 FROM {self.parent} p WHERE {matches})"
        )


def find_parent(key: ForeignKey, names: Iterable[str]) -> str | None:
    """Which of these tables a key refers to. Some servers take a name in any letter case."""
    alike = [name for name in names if name.lower() == key.parent_table.lower()]
    if key.parent_table in alike:
        return key.parent_table
    return alike[0] if len(alike) == 1 else None


def referenced_columns(key: ForeignKey, parent: Table | None) -> list[str]:
    """The parent's columns, as it spells them. If a key names none, MariaDB takes its own."""
    names = []
    for name in key.parent_columns or key.columns:
        column = parent.find(name) if parent else None
        names.append(column.name if column else name)
    return names
