"""What the statements of a dump have said about a table so far."""

from dataclasses import dataclass, field

from sqlnorm.model.table import Table
from sqlnorm.sources.base import SilentInserts, SourceTable


@dataclass(eq=False)
class TableState:
    """A table while its dump is being read. Code outside the dump reader gets only snapshots."""

    definition: Table
    database: str | None = None
    silent_inserts: SilentInserts | None = None
    rows: int = 0
    names_columns: bool = True
    notes: list[str] = field(default_factory=list)
    at_first_insert: SourceTable | None = None

    def snapshot(self) -> SourceTable:
        """The table as it is now."""
        return SourceTable(
            self.definition,
            self.database,
            silent_inserts=self.silent_inserts,
            rows=self.rows,
            names_columns=self.names_columns,
            notes=tuple(self.notes),
        )
