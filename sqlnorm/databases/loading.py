"""Decides, before the long work, which tables to load, to skip and to refuse."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.appending import is_appended_already
from sqlnorm.databases.base import Target
from sqlnorm.databases.read_back import holds_recorded_content
from sqlnorm.errors import DatabaseError, DumpError, UsageError
from sqlnorm.messages import named, printable
from sqlnorm.model.description import Description
from sqlnorm.model.stored_description import description_to_json
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import peek, survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import options_signature
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, SourceReport
from sqlnorm.sources.base import Source, is_called, permissions_of
from sqlnorm.sources.siteinfo import namespaces_beside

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


def _record_for(source: Source, options: str, checksum: str | None) -> Record:
    """A record that lacks only its table."""
    run = source.origin
    namespaces = namespaces_beside(source, run)
    listed = json.dumps(namespaces) if namespaces else None
    return Record("", source.short_name, run.wiki, run.date, checksum, options, 0, listed)


def load_sources(
    reader: SourceReader, database: Target, report: Report, *, may_replace: bool
) -> None:
    """Load all of a reader's sources into a database, and add them to the report."""
    database.keep_private(permissions_of(reader.sources))
    loader = Loader(reader, database, may_replace=may_replace)
    for source in reader.sources:
        report.skipped += (done := loader.done[source])
        if loader.is_finished(source):
            if source.notes:
                report.sources.append(SourceReport(source.name, None, list(source.notes)))
            continue
        validate = partial(loader.validate, source)
        with reader.read(source, database.forms, validate, skip=done + loader.unwanted) as read:
            for table, notes in loader.load(source, read):
                if notes is None:
                    report.skipped.append(table.name)
                    continue
                report.tables.append(table.report(portable=database.forms.portable))
                report.tables[-1].notes += notes
        if RECORDS in loader.unwanted and RECORDS in read.passed_over:
            read.notes.append(f"left out {named(RECORDS)}, the record of an earlier load")
        report.sources.append(read.report())


class Loader:
    """Loads one command's sources. `done` has the tables of each that need no loading."""

    def __init__(self, reader: SourceReader, database: Target, *, may_replace: bool) -> None:
        self._database, self._may_replace = database, may_replace
        sources, self._planner = reader.sources, reader.planner
        self._claims: dict[str, tuple[Source, str | None]] = {}
        self._checked: set[str] = set()
        self._asked = set(self._planner.selection.tables)
        # A source that sqlnorm once loaded has records of its own, which would be false here.
        self.unwanted = [] if self._asked else [RECORDS]
        database.clear_leftovers()
        peeks = {
            source: peek(source, self._planner).tables for source in sources if source.can_be_reread
        }
        signature = options_signature(
            self._planner.selection, self._planner.shape, database.ddl, database.engine
        )
        self._origins = {
            source: _record_for(source, signature, checksum_of(source, self._database.progress))
            for source in sources
        }
        has_records = database.columns_of(RECORDS) is not None and database.may_write_records()
        records = database.records.read() if has_records else []
        self._earlier = {source: self._records_of(source, records) for source in sources}
        self._matching = {source: self._still_held(source) for source in sources}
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
        """The records of earlier loads of this very source, with the same options."""
        origin, asked = self._origins[source], self._asked
        return [
            record
            for record in records
            if origin.checksum
            and (record.checksum, record.options) == (origin.checksum, origin.options)
            # A CSV file has its table's name in its own, and not in its content.
            and (".csv" not in origin.source or source.is_named_after(record.table_name))
            and (not asked or any(is_called(n, record.wiki, record.table_name) for n in asked))
        ]

    def _still_held(self, source: Source) -> list[Record]:
        """Those of a source's earlier loads whose tables, read back, are unchanged."""
        origin = self._origins[source]
        candidates = [
            record
            for record in self._earlier[source]
            if record.fingerprint
            # The views are made from these, and they are not in the file's content.
            and (record.dump_date, record.namespaces) == (origin.dump_date, origin.namespaces)
        ]
        in_source = self._descriptions_in(
            source, {record.table_name for record in candidates if record.description is None}
        )
        return [
            record
            for record in candidates
            if (description := record.loaded_description or in_source.get(record.table_name))
            and holds_recorded_content(self._database, record, description)
        ]

    def _descriptions_in(self, source: Source, tables: set[str]) -> dict[str, Description]:
        """For records of version 1, which have no description of their own."""
        if not tables:
            return {}
        found = peek(source, self._planner).tables
        if not tables <= {table.name for table in found}:
            found = survey(source, self._planner).tables
        # sqlnorm 0.1.0 dropped every dead column.
        return {t.name: replace(t, plan=t.plan.without_dead_columns()).description for t in found}

    def is_finished(self, source: Source) -> bool:
        """Whether every wanted table of a source is in the database already."""
        matching = self._matching[source]
        if self._asked and len(matching) >= len(self._asked):
            return True
        return any(record.source_tables <= len(matching) for record in matching)

    def _claim(self, source: Source, table: NormalizedTable) -> None:
        key = self._database.table_key(table.name)
        if key == RECORDS:
            raise UsageError(
                f"{source.name} has a table {named(RECORDS)}. Choose others with --table."
            )
        earlier = self._claims.setdefault(key, (source, table.database.name))
        if earlier != (source, table.database.name) and not self._database.ddl.data_only:
            raise UsageError(
                f"two tables are called {named(table.name)}, in {earlier[0].name} and in "
                f"{source.name}. Load them apart (--table DATABASE.NAME), each into a schema or "
                "a database of its own."
            )

    def _check(self, table: NormalizedTable) -> None:
        """The table must have no rows."""
        database = self._database
        columns = database.columns_of(table.name)
        if (
            table.plan.dead_columns
        ):  # Dead columns are checked once the rows have shown that they stay.
            table = replace(table, plan=table.plan.without_dead_columns())
        else:
            self._checked.add(table.name)
        if not self._database.ddl.data_only:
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

    def validate(self, source: Source, plan: Plan) -> None:
        """For a table that no peek has shown."""
        if plan.table.name not in self._checked:
            self._check(NormalizedTable(plan, source.name))

    def _require_unchanged(self, source: Source) -> None:
        """Otherwise its rows would be recorded under the checksum of other content."""
        if checksum_of(source, self._database.progress) != self._origins[source].checksum:
            raise DumpError(
                f"{source.name} changed while it was being read, so its rows were not loaded. "
                "Run the command again once the file is complete."
            )

    def load(
        self, source: Source, read: NormalizedSource
    ) -> Iterator[tuple[NormalizedTable, list[str] | None]]:
        """Load each table, and yield it with its notes, or with None if it was skipped."""
        self._require_unchanged(source)
        tables, database = read.tables, self._database
        for table in tables:
            self._claim(source, table)
            self.validate(source, table.plan)
        count = len(tables) + sum(name != RECORDS for name in read.passed_over)
        for table in tables:
            record = replace(self._origins[source], table_name=table.name, source_tables=count)
            record = replace(record, wiki=table.database.name or record.wiki)
            if not self._database.ddl.data_only:
                record = replace(record, description=description_to_json(table.description))
                yield table, database.load(table, record, self._may_replace)
            elif self._was_appended(source, table) and is_appended_already(database, table):
                yield table, None
            else:
                yield table, database.append(table, record)

    def _was_appended(self, source: Source, table: NormalizedTable) -> bool:
        # One file may hold tables of one name from several databases.
        return any(
            record.table_name == table.name and table.database.name in (None, record.wiki)
            for record in self._earlier[source]
        )
