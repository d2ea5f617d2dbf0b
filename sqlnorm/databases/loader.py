"""Decides, before the long work, which tables to load, to skip and to refuse."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlnorm.databases.base import Database
from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.normalize.job import Job, Normalized
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import as_list
from sqlnorm.progress import Progress
from sqlnorm.sources.base import Source, is_called
from sqlnorm.text import named, printable
from sqlnorm.wiki.namespaces import namespaces_beside
from sqlnorm.wiki.records import RECORDS, Record

_BLOCK_BYTES = 1 << 20


def checksum_of(source: Source, progress: Progress) -> str | None:
    """SHA-1, which for a Wikimedia file is the one in its run's list."""
    if source.size is None:
        return None
    digest = hashlib.sha1(usedforsecurity=False)
    with progress.stage(f"summing {printable(source.stem)}", source.size, "bytes") as advance:
        for path in source.paths:
            with path.open("rb") as file:
                while block := file.read(_BLOCK_BYTES):
                    digest.update(block)
                    advance(len(block))
    return f"sha1:{digest.hexdigest()}"


def origin_of(source: Source, options: str, checksum: str | None) -> Record:
    """A record that lacks only its table."""
    run = source.run
    namespaces = namespaces_beside(source, run)
    listed = json.dumps(namespaces) if namespaces else None
    return Record("", source.short_name, run.wiki, run.date, checksum, options, 0, listed)


class Loader:
    def __init__(
        self,
        job: Job,
        database: Database,
        sources: Sequence[Source],
        *,
        may_replace: bool,
        engine: str | None,
    ) -> None:
        self._options, self._database, self._may_replace = job.options, database, may_replace
        self._claims: dict[str, tuple[Source, str | None]] = {}
        self._checked: set[str] = set()
        self._asked = set(as_list(self._options.table))
        # A source that sqlnorm once loaded has records of its own, which would be false here.
        self.unwanted = [] if self._asked else [RECORDS]
        database.clear_leftovers()
        peeks = {source: job.peek(source).tables for source in sources if source.can_be_reread}
        job.look_ahead(sources)
        signature = self._options.signature(engine=engine)
        self._origins = {
            source: origin_of(source, signature, checksum_of(source, self._options.progress))
            for source in sources
        }
        has_records = database.columns_of(RECORDS) is not None and database.may_keep_records()
        records = database.records() if has_records else []
        self._matching = {source: self._records_of(source, records) for source in sources}
        # Skipping is for going on with a load that stopped. If none did, --replace means it.
        if may_replace and all(map(self.is_finished, sources)):
            self._matching = {source: [] for source in sources}
        self.done = {
            source: [record.table_name for record in matching]
            for source, matching in self._matching.items()
        }
        for source in sources:
            for table in peeks.get(source, []):
                if table.name in self.unwanted:
                    continue
                self._claim(source, table)
                if table.name not in self.done[source]:
                    self._check(table)

    def _records_of(self, source: Source, records: list[Record]) -> list[Record]:
        origin, asked = self._origins[source], self._asked
        return [
            record
            for record in records
            if origin.checksum
            and (record.checksum, record.options) == (origin.checksum, origin.options)
            # A CSV file has its table's name in its own, and not in its content.
            and (".csv" not in origin.source or source.is_named_after(record.table_name))
            and (not asked or any(is_called(n, record.wiki, record.table_name) for n in asked))
            and self._database.stands(record)
        ]

    def is_finished(self, source: Source) -> bool:
        matching = self._matching[source]
        if self._asked and len(matching) >= len(self._asked):
            return True
        return any(record.source_tables <= len(matching) for record in matching)

    def _claim(self, source: Source, table: NormalTable) -> None:
        key = self._database.table_key(table.name)
        if key == RECORDS:
            raise UsageError(
                f"{source.name} has a table {named(RECORDS)}. Choose others with --table."
            )
        earlier = self._claims.setdefault(key, (source, table.database))
        if earlier != (source, table.database) and not self._options.data_only:
            raise UsageError(
                f"two tables are called {named(table.name)}, in {earlier[0].name} and in "
                f"{source.name}. Load them apart (--table DATABASE.NAME), each into a schema or "
                "a database of its own."
            )

    def _check(self, table: NormalTable) -> None:
        """The table must have no rows."""
        database = self._database
        columns = database.columns_of(table.name)
        self._checked.add(table.name)
        if not self._options.data_only:
            if columns is not None and not self._may_replace:
                raise database.exists_error(table.name)
            database.require_loadable(table)
            return
        if columns is None:
            raise DatabaseError(f"--data-only: there is no {named(table.name)} in {database.name}.")
        there = {column.lower() for column in columns}
        if lacking := [name for name in database.column_names(table) if name.lower() not in there]:
            raise DatabaseError(
                f"{named(table.name)} in {database.name} has no column {named(lacking[0])}. "
                "Add it, or choose others with --columns."
            )
        database.require_appendable(table)

    def foresee(self, source: Source, plan: Plan) -> None:
        """For a table that no peek has shown."""
        if plan.table.name not in self._checked:
            self._check(NormalTable.empty(plan, source.name))

    def load(self, source: Source, read: Normalized) -> Iterator[tuple[NormalTable, list[str]]]:
        tables = read.tables
        for table in tables:
            self._claim(source, table)
            self.foresee(source, table.plan)
        count = len(tables) + sum(name != RECORDS for name in read.passed_over)
        for table in tables:
            record = replace(self._origins[source], table_name=table.name, source_tables=count)
            record = replace(record, wiki=table.database or record.wiki)
            if self._options.data_only:
                yield table, self._database.append(table, record)
            else:
                record = replace(record, description=table.description.to_json())
                yield table, self._database.load(table, record, self._may_replace)
