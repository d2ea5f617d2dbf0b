"""Loads sources into a target. It decides early where each table goes, and which to skip."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sqlnorm.changes.diffing import table_or_empty
from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.loading.existing_names import as_in_target, existing_schema
from sqlnorm.databases.loading.foreign_keys import complete_keys
from sqlnorm.databases.loading.left_out import leave_out_rules, skipped_name
from sqlnorm.databases.loading.loader import Loader, records_of, requires_keys
from sqlnorm.databases.loading.source_records import checksum_of, record_for, record_template
from sqlnorm.databases.registry import appender_for, load_queue_for
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.messages import named
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import peek, quick_survey, survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import options_signature
from sqlnorm.reports import Report, SourceReport, TableReport
from sqlnorm.sources.base import Source, permissions_of
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS

_SLOTS = REVISION_SLOTS.table.name


def load_sources(
    reader: SourceReader, target: Target, report: Report, *, may_replace: bool
) -> None:
    """Load all of a reader's sources into a target, and add them to the report."""
    target.keep_private(permissions_of(reader.sources))
    _prepare(target)
    with ExitStack() as cleanup:
        if target.schemas:
            cleanup.callback(target.schemas.drop_unused)
        load = _Load(reader, target, report, cleanup, may_replace=may_replace)
        load.run()
    load.finish()


def _prepare(target: Target) -> None:
    target.clear_leftovers()
    target.prepare_records()


class _Unchanged(NamedTuple):
    """A table that an earlier load has left just as this one would."""

    loader: Loader
    record: Record
    database: str | None  # As its source states it.


class _Load:
    """One run of `load`. It gives each table of the sources to the loader of its schema.

    `home` is the target that the address names. Other schemas share its connection.
    """

    def __init__(
        self,
        reader: SourceReader,
        home: Target,
        report: Report,
        cleanup: ExitStack,
        *,
        may_replace: bool,
    ) -> None:
        """The tables are in place once `cleanup` has been closed."""
        self._reader, self._home, self._report, self._cleanup = reader, home, report, cleanup
        self._may_replace = may_replace
        self._placement = reader.placement
        self._selected = reader.planner.selection.tables
        # A dump of a database that sqlnorm loaded has its own records, which would be false here.
        self._unwanted = [] if RECORDS in self._selected.tables else [RECORDS]
        self._appender = cleanup.enter_context(appender_for(home))
        self._loaders: dict[Target, Loader] = {}
        self._last_loader: Loader | None = None
        self._database_in: dict[Target, str] = {}  # Of each schema that is a database's own.
        self._entries: list[tuple[Loader, TableReport]] = []
        # The tables of the current source that cannot be validated until their schema is known.
        self._waiting: list[NormalizedTable] = []

        planner, sources = reader.planner, reader.sources
        self._peeks = {each: self._peek(each) for each in sources if each.can_be_reread}
        options = options_signature(planner.selection, planner.shape, home.ddl, home.engine)
        self._templates = {
            source: record_template(source, options, checksum_of(source, home.progress))
            for source in sources
        }
        self._recorded_databases = self._find_recorded_databases()

    def _peek(self, source: Source) -> NormalizedSource:
        """The tables to validate early. If the server requires keys, it looks until it is sure."""
        planner = self._reader.planner
        if not requires_keys(self._home):
            found = peek(source, planner)
        else:
            found = quick_survey(source, planner)
            if not found.complete and not all(table.definition.key for table in found.tables):
                found = survey(source, planner)
        self._placement.add(found)
        return found

    def _find_recorded_databases(self) -> dict[Source, list[str]]:
        """The databases that earlier loads have found in each source, which a peek may miss."""
        schemas, stating = self._home.schemas, list(filter(self._states_databases, self._peeks))
        if not (schemas and stating and self._placement.is_enabled):
            return {}
        records = []
        for name in sorted(schemas.with_records()):
            with suppress(self._home.driver_error, DumpError):  # It may be somebody else's.
                records += schemas.target_for(name).records.read()
        found: dict[Source, list[str]] = {}
        for source in stating:
            for record in records_of(source, self._templates[source], records):
                database = self._stated_database(source, record)
                if database and self._selected.selects(database, record.source_table):
                    self._placement.add_database(database, source)
                    found.setdefault(source, []).append(database)
        return found

    def _states_databases(self, source: Source) -> bool:
        """Whether a source says which database its tables belong to."""
        found = self._peeks.get(source)
        return found is not None and any(_databases_in(found))

    def _stated_database(self, source: Source, record: Record) -> str | None:
        """The database of a recorded table. A record has the source's wiki if none was stated."""
        if not self._states_databases(source):
            return None
        is_assumed = record.wiki == self._templates[source].wiki
        return None if is_assumed and None in _databases_in(self._peeks[source]) else record.wiki

    def _is_undecided(self, source: Source) -> bool:
        """Whether the schemas depend on a part of a source that is yet to be read."""
        if not self._placement.is_enabled or self._placement.has_several:
            return False
        return source not in self._peeks or self._peeks[source].may_hold_more

    def _loader_for(self, database: str | None) -> Loader:
        """The loader of a database's tables. The first call prepares their schema."""
        home, schema = self._home, self._placement.schema_of(database)
        target = existing_schema(home, schema) if home.ddl.data_only else home.in_schema(schema)
        if schema and database and home.schemas and target not in self._database_in:
            home.schemas.prepare(target)
            self._database_in[target] = database
        if schema and database and (first := self._database_in[target]) != database:
            raise UsageError(
                f"the databases {named(first)} and {named(database)} would be one in {home.name}.",
                {"database": "Load one at a time, with --database."},
            )
        if target not in self._loaders:
            if target is not home:
                _prepare(target)
            self._loaders[target] = Loader(
                target,
                self._cleanup.enter_context(load_queue_for(target)),
                self._appender,
                self._templates,
                may_replace=self._may_replace,
                rejects_rows=self._reader.rejects is not None,
            )
        return self._loaders[target]

    def _validated(self, source: Source, table: NormalizedTable) -> tuple[Loader, NormalizedTable]:
        """A table's loader, and the table as that takes it. Raises if it cannot be loaded."""
        loader = self._loader_for(table.database.name)
        table.db_schema = self._placement.schema_of(table.database.name)
        if self._home.ddl.data_only:
            _, table = as_in_target(self._home, table)
        loader.validate(source, table)
        return loader, table

    def run(self) -> None:
        """Validate every table that a peek has shown, and then load each source."""
        is_undecided = False  # Whether a source so far may yet show a second database.
        for source in self._reader.sources:
            is_undecided = is_undecided or self._is_undecided(source)
            for table in self._peeks[source].tables if source in self._peeks else ():
                is_wanted = table.plan.declared.name not in self._unwanted
                if is_wanted and not (is_undecided and table.database.name):
                    self._validated(source, table)
        for source in self._reader.sources:
            self._load_source(source)

    def _unchanged(self, source: Source) -> list[_Unchanged]:
        """The selected tables of a source that are in their place already."""
        databases = dict.fromkeys([None, *self._recorded_databases.get(source, [])])
        assumed = self._templates[source].wiki
        unchanged = []
        for loader in dict.fromkeys(map(self._loader_for, databases)):
            for record in loader.earlier_loads(source):
                database = self._stated_database(source, record)
                if (
                    self._selected.selects(database, record.source_table, assumed)
                    and self._loader_for(database) is loader
                    and loader.is_unchanged(source, record)
                ):
                    unchanged.append(_Unchanged(loader, record, database))
        return unchanged

    def _is_finished(self, source: Source, unchanged: list[_Unchanged]) -> bool:
        """Whether these are all the selected tables of a source."""
        # Each record says how many tables its source has.
        if any(each.record.source_tables <= len(unchanged) for each in unchanged):
            return True
        wanted = self._selected.exact_count
        if self._states_databases(source):  # One name may stand for a table in each database.
            found = self._peeks[source]
            wanted = None if found.may_hold_more else len(found.tables)
        return bool(wanted and len(unchanged) >= wanted)

    def _load_source(self, source: Source) -> None:
        report, unchanged = self._report, self._unchanged(source)
        # A table that had rejected rows is read again, since the new rejects file needs them.
        not_to_read = [
            each for each in unchanged if not each.loader.lacks_rejected_rows(source, each.record)
        ]
        if len(not_to_read) == len(unchanged) and self._is_finished(source, unchanged):
            self._placement.decide(source, [each.database for each in unchanged])
            self._skip_unread(source, unchanged)
            if source.notes:
                report.sources.append(SourceReport(source.name, None, list(source.notes)))
            return
        if self._is_undecided(source):
            not_to_read = [each for each in not_to_read if not each.database]
        self._skip_unread(source, not_to_read)
        self._waiting.clear()
        with self._reader.read(
            source,
            self._home.forms,
            partial(self._validate_before_rows, source),
            skip=[(each.database, each.record.source_table) for each in not_to_read],
            skip_small=self._unwanted,
        ) as normalized:
            self._load_tables(source, normalized)
        if self._unwanted and any(name == RECORDS for _, name in normalized.unselected):
            normalized.notes.append(f"left out {named(RECORDS)}, the record of an earlier load")
        report.sources.append(normalized.report())

    def _skip_unread(self, source: Source, unchanged: list[_Unchanged]) -> None:
        for loader, record, database in unchanged:
            if database:
                loader.reserve_name(record.table_name, source, (database, record.source_table))
            self._skip(loader, self._placement.schema_of(database), record.table_name)

    def _skip(self, loader: Loader, schema: str | None, table: str) -> None:
        loader.skipped.append(table)
        self._report.skipped.append(skipped_name(schema, table))

    def _validate_before_rows(self, source: Source, table: NormalizedTable) -> None:
        """Validate a table that is about to be read, unless its key or its schema is still open."""
        self._placement.add_database(table.database.name, source)
        if table.definition.key or not requires_keys(self._home):
            self._waiting.append(table)
        if not (table.database.name and self._is_undecided(source)):
            while self._waiting:
                self._validated(source, self._waiting.pop(0))

    def _load_tables(self, source: Source, normalized: NormalizedSource) -> None:
        """Load, append or skip each table of a source that has been read."""
        template = self._templates[source]
        if checksum_of(source, self._home.progress) != template.checksum:
            raise DumpError(
                f"{source.name} changed while it was being read, so its rows were not loaded. "
                "Run the command again once the file is complete."
            )
        if self._would_leave_stale_slots(normalized):
            empty = table_or_empty(normalized, _SLOTS, Plan.of(REVISION_SLOTS))
            empty.notes.append("emptied, since the new revisions have no further slots")
            normalized = replace(normalized, tables=[*normalized.tables, empty])
        validated = [self._validated(source, table) for table in normalized.tables]
        if not source.can_be_reread:  # XML in a pipe has only now said which wiki it is from.
            template = record_template(source, template.options, template.checksum)
        unselected = [name for _, name in normalized.unselected if name != RECORDS]
        template = replace(template, source_tables=len(normalized.tables) + len(unselected))
        for loader, table in validated:
            if self._last_loader and self._last_loader is not loader:
                self._last_loader.queue.finish()  # So that tables take their names in order.
            self._last_loader = loader
            result = loader.load(source, table, record_for(table, template))
            if result.is_skipped:
                self._skip(loader, table.db_schema, table.name)
            else:
                leave_out_rules(table, loader.target)
                entry = table.report(portable=loader.target.forms.portable)
                entry.notes += result.notes
                self._report.tables.append(entry)
                self._entries.append((loader, entry))

    def _would_leave_stale_slots(self, normalized: NormalizedSource) -> bool:
        """Whether an XML dump has no `revision_slots`, while the revisions that it replaces do.

        The old slots would keep the text of revisions that have been hidden or deleted since.
        """
        source, target = normalized.source, self._home
        if not (self._may_replace and source.possible_tables):
            return False
        names = [table.name for table in normalized.tables]
        if REVISIONS.table.name not in names or _SLOTS in names:
            return False
        if (None, _SLOTS) in normalized.unselected or self._loader_for(None).has_reserved(_SLOTS):
            return False
        if not self._selected.selects(None, _SLOTS, source.origin.wiki):
            return False
        has_rows = any(record.row_count for record in target.records.of_table(_SLOTS))
        return has_rows and target.columns_of(_SLOTS) is not None

    def finish(self) -> None:
        """Add the foreign keys, once the tables of all schemas are in place."""
        for loader, entry in self._entries:
            entry.notes += loader.queue.notes.get(entry.name, [])
        for loader in self._loaders.values():
            if loader.created or loader.skipped:
                complete_keys(loader.target, loader.created, loader.skipped, self._report)


def _databases_in(found: NormalizedSource) -> set[str | None]:
    return {table.database.name for table in found.tables} | {name for name, _ in found.unselected}
