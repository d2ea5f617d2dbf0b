"""Decides whether each database of a command's sources gets a schema of its own.

That is so if the selected tables come from more than one database. A large dump may show its second
database only while it is being read, so until then the answer is open.
"""

from collections.abc import Iterable, Sequence

from sqlnorm.dialects.postgres_words import needs_quotes
from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.normalize.lowercase import note_on_quotes, require_distinct
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import peek
from sqlnorm.sources.base import Source


class Placement:
    """The databases that the sources have stated so far, and the schema that each goes to."""

    def __init__(self, sources: Sequence[Source], planner: Planner) -> None:
        self.is_enabled = False  # If not, all tables go to the default place.
        self._planner = planner
        self._unseen = [source for source in sources if source.can_be_reread]
        self._databases: dict[str, None] = {}  # A set that keeps its order.
        self._placed_alone: Source | None = None  # Its database was taken for the only one.

    @property
    def has_several(self) -> bool:
        """Whether each database is known to get a schema of its own."""
        return len(self._databases) > 1

    def own_schema(self, database: str) -> str:
        """The schema that a database gets if there are several."""
        return database.lower() if self._planner.shape.lowercase else database

    def schema_of(self, database: str | None) -> str | None:
        """The schema for a database's tables, as far as is known. None is the default place."""
        return self.own_schema(database) if database and self.has_several else None

    def add_database(self, database: str | None, source: Source) -> None:
        """Note that a source has a selected table in a database."""
        if not self.is_enabled or database is None or database in self._databases:
            return
        if self._placed_alone:
            raise UsageError(
                f"{source.name} has the database {named(database)}, so each database needs a "
                f"schema of its own. But {self._placed_alone.name} was read before that was known, "
                f"and got none. Name {source.name} first among the sources.",
                {"db_schema": "To keep all tables in one schema, name it with --db-schema."},
            )
        self._databases[database] = None
        if self._planner.shape.lowercase:
            require_distinct(self._databases, "databases", "the sources")

    def add(self, found: NormalizedSource) -> None:
        """Note the databases that a peek or a read has found."""
        if found.source in self._unseen:
            self._unseen.remove(found.source)
        for database in self._databases_in(found):
            self.add_database(database, found.source)

    def _databases_in(self, found: NormalizedSource) -> list[str | None]:
        selected = self._planner.selection.tables
        skipped = [each for each, name in found.unselected if selected.selects(each, name)]
        return [*(table.database.name for table in found.tables), *skipped]

    def decide(self, source: Source, databases: Iterable[str | None]) -> None:
        """Make the answer final, if a source's tables depend on it."""
        if not self.is_enabled or not any(databases):
            return
        while self._unseen and not self.has_several:
            self.add(peek(self._unseen[0], self._planner))
        if not self.has_several:
            self._placed_alone = source

    def place(self, read: NormalizedSource) -> None:
        """Give each table of a source that has been read its schema."""
        self.add(read)
        self.decide(read.source, self._databases_in(read))
        for table in read.tables:
            table.db_schema = schema = self.schema_of(table.database.name)
            if schema and self._planner.shape.lowercase and needs_quotes(schema):
                table.notes.append(note_on_quotes(f"the schema {named(schema)}"))
