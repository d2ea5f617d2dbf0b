"""What the statements of a dump have said about a table so far."""

from dataclasses import dataclass, field

from sqlnorm.model.table import Table
from sqlnorm.sources.base import IgnoreOrReplaceInserts, SourceTable
from sqlnorm.sources.sql.table_builder import DdlDetails


@dataclass(eq=False)
class TableState:
    """A table while its dump is being read. Code outside the dump reader gets only snapshots."""

    definition: Table
    database: str | None = None
    details: DdlDetails = field(default_factory=DdlDetails)
    ignore_or_replace_inserts: IgnoreOrReplaceInserts | None = None
    has_create_table: bool = True  # If not, its definition is from a reference.
    rows: int = 0
    names_columns: bool = True
    notes: list[str] = field(default_factory=list)
    at_first_insert: SourceTable | None = None

    def snapshot(self) -> SourceTable:
        """The table as it is now."""
        return SourceTable(
            self.definition,
            self.database,
            ignore_or_replace_inserts=self.ignore_or_replace_inserts,
            rows=self.rows,
            names_columns=self.names_columns,
            notes=tuple(self.notes),
        )

    def note(self, note: str) -> None:
        """Add a note for the summary, unless it is there already."""
        if note not in self.notes:
            self.notes.append(note)

    def see_ignore_or_replace(self, is_from_server: bool, is_replace: bool) -> None:
        """Record an INSERT IGNORE or a REPLACE, with the unique indexes that apply to it."""
        if earlier := self.ignore_or_replace_inserts:
            is_from_server = is_from_server and earlier.is_from_server
            is_replace = is_replace or earlier.has_replace
        unique = tuple(index for index in self.definition.primary_key_and_indexes if index.unique)
        self.ignore_or_replace_inserts = IgnoreOrReplaceInserts(unique, is_from_server, is_replace)
