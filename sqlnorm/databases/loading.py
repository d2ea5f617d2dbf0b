"""Loads sources into a target. It decides early which tables to load, to skip and to refuse."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sqlnorm.changes.diffing import table_or_empty
from sqlnorm.changes.records import RECORDS, Record, namespaces_to_json
from sqlnorm.databases.appending import is_appended_already
from sqlnorm.databases.base import Target
from sqlnorm.databases.base_append import Appender
from sqlnorm.databases.base_load import LoadQueue
from sqlnorm.databases.dialect_classes import appender_for, load_queue_for
from sqlnorm.databases.linking import complete_keys
from sqlnorm.databases.read_back import holds_recorded_content
from sqlnorm.dialects.left_out import NO_CONSTRAINTS, all_keys, all_rules
from sqlnorm.errors import DatabaseError, DumpError, UsageError
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.stored_description import description_to_json
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import peek, quick_survey, survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import options_signature, with_rejected_rows
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, SourceReport
from sqlnorm.sources.base import Source, permissions_of
from sqlnorm.sources.siteinfo import namespaces_beside
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS

_BLOCK_BYTES = 1 << 20
_SLOTS = REVISION_SLOTS.table.name


class LoadResult(NamedTuple):
    """What happened to one table of a source that was read."""

    table: NormalizedTable
    is_skipped: bool = False
    notes: Sequence[str] = ()


def checksum_of(source: Source, progress: Progress) -> str | None:
    """The SHA-1 of a source's files, as Wikimedia lists it. None for a pipe or a live source."""
    if source.size is None:
        return None
    digest = hashlib.sha1(usedforsecurity=False)
    with progress.stage(f"checksumming {printable(source.stem)}", source.size, "bytes") as advance:
        for path in source.paths:
            with path.open("rb") as file:
                while block := file.read(_BLOCK_BYTES):
                    digest.update(block)
                    advance(len(block))
    return f"sha1:{digest.hexdigest()}"


def _record_template(source: Source, options: str, checksum: str | None) -> Record:
    """A record with all that a source's tables have in common."""
    origin = source.origin
    namespaces = namespaces_beside(source, origin)
    return Record(
        table_name="",
        source=source.short_name,
        wiki=origin.wiki,
        dump_date=origin.date,
        checksum=checksum,
        options=options,
        source_tables=0,
        namespaces=namespaces_to_json(namespaces) if namespaces else None,
    )


def load_sources(
    reader: SourceReader, target: Target, report: Report, *, may_replace: bool
) -> None:
    """Load all of a reader's sources into a target, and add them to the report."""
    target.keep_private(permissions_of(reader.sources))
    target.clear_leftovers()
    target.prepare_records()
    already_reported = len(report.tables)
    already_skipped = len(report.skipped)
    with load_queue_for(target) as queue, appender_for(target) as appender:
        loader = Loader(reader, target, queue, appender, may_replace=may_replace)
        for source in reader.sources:
            _load_source(source, reader, loader, target, report)
    for entry in report.tables[already_reported:]:
        entry.notes += queue.notes.get(entry.name, [])
    complete_keys(target, loader.created, report.skipped[already_skipped:], report)


def _load_source(
    source: Source, reader: SourceReader, loader: "Loader", target: Target, report: Report
) -> None:
    unchanged = loader.tables_not_to_read(source)
    report.skipped += unchanged
    if loader.is_finished(source):
        if source.notes:
            report.sources.append(SourceReport(source.name, None, list(source.notes)))
        return
    validate = partial(loader.validate_before_rows, source)
    with reader.read(
        source, target.forms, validate, skip=unchanged, skip_small=loader.unwanted
    ) as normalized:
        for result in loader.load(source, normalized):
            if result.is_skipped:
                report.skipped.append(result.table.name)
            else:
                _leave_out_rules(result.table, target)
                entry = result.table.report(portable=target.forms.portable)
                entry.notes += result.notes
                report.tables.append(entry)
    if RECORDS in loader.unwanted and any(name == RECORDS for _, name in normalized.unselected):
        normalized.notes.append(f"left out {named(RECORDS)}, the record of an earlier load")
    report.sources.append(normalized.report())


def _leave_out_rules(table: NormalizedTable, target: Target) -> None:
    if target.ddl.data_only:
        return
    if target.ddl.constraints:
        table.leave_out(target.rules_left_out(table))
    else:
        table.leave_out(all_rules(table.definition, NO_CONSTRAINTS))
        table.leave_out(all_keys(table.definition, NO_CONSTRAINTS))


def report_left_out_of_skipped(reader: SourceReader, target: Target, report: Report) -> None:
    """Add what the earlier loads left out of the tables that this one has skipped."""
    if not report.skipped:
        return
    known = set(report.left_out)
    for source in reader.sources:
        if not source.can_be_reread:
            continue
        found = quick_survey(source, reader.planner)
        left_out: list[LeftOut] = []
        for table in found.tables:
            if table.name in report.skipped:
                _leave_out_rules(table, target)
                left_out += table.left_out
        if new := [item for item in (*left_out, *found.left_out) if item not in known]:
            entry = next((each for each in report.sources if each.name == source.name), None)
            if entry is None:
                report.sources.append(entry := SourceReport(source.name, found.complete, []))
            entry.left_out.extend(new)


class Loader:
    """Loads one command's sources. Creating it validates every table that a peek shows."""

    def __init__(
        self,
        reader: SourceReader,
        target: Target,
        queue: LoadQueue,
        appender: Appender,
        *,
        may_replace: bool,
    ) -> None:
        self._target = target
        self._queue = queue
        self._appender = appender
        self.created: list[NormalizedTable] = []  # Without their rows.
        self._may_replace = may_replace
        self._requires_keys = bool(target.setting_that_requires_keys) and not target.ddl.data_only
        self._rejects_rows = reader.rejects is not None
        planner, sources = reader.planner, reader.sources
        self._selected = planner.selection.tables
        # A dump of a database that sqlnorm loaded has its own records, which would be false here.
        self.unwanted = [] if RECORDS in self._selected.tables else [RECORDS]
        # The source and database of the table that has each name.
        self._owners: dict[str, tuple[Source, str | None]] = {}
        self._validated: set[str] = set()

        peeked = {each: self._peek(each, planner) for each in sources if each.can_be_reread}
        options = options_signature(planner.selection, planner.shape, target.ddl, target.engine)
        self._templates = {
            source: _record_template(source, options, checksum_of(source, target.progress))
            for source in sources
        }
        records = []
        if target.records.exists() and target.may_write_records():
            records = target.records.read()
        self._earlier = {source: self._earlier_loads(source, records) for source in sources}
        self._unchanged = {source: self._unchanged_loads(source) for source in sources}

        for source, tables in peeked.items():
            for table in tables:
                if table.name in self.unwanted:
                    continue
                self._reserve_name(source, table)
                if table.name not in self.unchanged_tables(source):
                    self._validate(source, table)

    def _peek(self, source: Source, planner: Planner) -> Sequence[NormalizedTable]:
        """The tables to validate early. If keys are required, a missing one is certain."""
        if not self._requires_keys:
            return peek(source, planner).tables
        found = quick_survey(source, planner)
        if not found.complete and not all(table.definition.key for table in found.tables):
            found = survey(source, planner)
        return found.tables

    def _earlier_loads(self, source: Source, records: list[Record]) -> list[Record]:
        """The records of selected tables that came from this content, with the same options."""
        template = self._templates[source]
        if template.checksum is None:
            return []
        options = [template.options]
        if self._rejects_rows:
            options.append(with_rejected_rows(template.options))
        return [
            record
            for record in records
            if record.checksum == template.checksum
            and record.options in options
            and (source.names_its_tables or source.is_named_after(record.table_name))
            and self._is_selected(record, template)
        ]

    def _is_selected(self, record: Record, template: Record) -> bool:
        stated_database = None if record.wiki == template.wiki else record.wiki
        return self._selected.selects(stated_database, record.table_name, template.wiki)

    def _skippable_loads(self, source: Source) -> list[Record]:
        """The earlier loads that have a fingerprint, and the source's date and namespaces."""
        template = self._templates[source]
        return [
            record
            for record in self._earlier[source]
            if record.fingerprint
            # The views are made from these, and the checksum does not cover them.
            and (record.dump_date, record.namespaces) == (template.dump_date, template.namespaces)
        ]

    def _unchanged_loads(self, source: Source) -> list[Record]:
        """The earlier loads whose tables, read back, have the recorded fingerprint."""
        unchanged = []
        for record in self._skippable_loads(source):
            description = record.loaded_description
            if description and holds_recorded_content(self._target, record, description):
                unchanged.append(record)
        return unchanged

    def _version_1_load(self, source: Source, table: str) -> Record | None:
        """The record of version 1 for a table that may be skipped once the source has been read.

        sqlnorm 0.1.0 read some dumps differently, so its checksum alone proves nothing. With
        --replace the table is simply loaded again, which also upgrades the record.
        """
        if self._may_replace or self._target.columns_of(table) is None:
            return None
        for record in self._skippable_loads(source):
            if record.table_name == table and record.description is None:
                return record
        return None

    def unchanged_tables(self, source: Source) -> list[str]:
        """The tables of a source that the target holds already."""
        return [record.table_name for record in self._unchanged[source]]

    def tables_not_to_read(self, source: Source) -> list[str]:
        """The unchanged tables, except those whose rejected rows the new rejects file needs."""
        options = self._templates[source].options
        return [each.table_name for each in self._unchanged[source] if each.options == options]

    def is_finished(self, source: Source) -> bool:
        """Whether the target holds every selected table of a source already."""
        unchanged = self._unchanged[source]
        if len(self.tables_not_to_read(source)) < len(unchanged):
            return False
        wanted = self._selected.exact_count
        if wanted and len(unchanged) >= wanted:
            return True
        # Each record says how many tables its source has.
        return any(record.source_tables <= len(unchanged) for record in unchanged)

    def _reserve_name(self, source: Source, table: NormalizedTable) -> None:
        """Refuse a table whose name is taken by our records, or by another table of this load."""
        key = self._target.table_key(table.name)
        if key == RECORDS:
            raise UsageError(
                f"{source.name} has a table {named(RECORDS)}, a name that sqlnorm needs itself.",
                {"table": "Choose other tables with --table."},
            )
        owner = (source, table.database.name)
        first_owner = self._owners.setdefault(key, owner)
        if first_owner != owner and not self._target.ddl.data_only:
            first_source, first_database = first_owner
            advice = {"table": "Choose one with --table DATABASE.NAME."}
            if first_database == table.database.name:
                advice = {"sources": "Or name only one of those files as a source."}
            raise UsageError(
                f"two tables are called {named(table.name)}, in {first_source.name} and in "
                f"{source.name}. Load each into a schema or a database of its own.",
                advice,
            )

    def validate_before_rows(self, source: Source, plan: Plan) -> None:
        """Validate a table that is about to be read, unless it needs a key that may yet follow."""
        if plan.table.key or not self._requires_keys:
            self._validate_once(source, plan)

    def _validate_once(self, source: Source, plan: Plan) -> None:
        """Refuse a table that cannot be loaded, unless it has been validated already."""
        name = plan.table.name
        if name not in self._validated and name not in self.unchanged_tables(source):
            self._validate(source, NormalizedTable(plan, source.name))

    def _validate(self, source: Source, table: NormalizedTable) -> None:
        """Refuse a table that cannot be loaded. `table` must have no rows."""
        if table.plan.dead_columns:
            # It is validated again once the rows have shown which dead columns stay.
            table = replace(table, plan=table.plan.without_dead_columns())
        else:
            self._validated.add(table.name)
        if self._target.ddl.data_only:
            self._require_appendable(table)
        elif self._may_replace or self._target.columns_of(table.name) is None:
            self._require_key(table)
            self._target.require_loadable(table)
        elif not self._version_1_load(source, table.name):
            raise self._target.exists_error(table.name)

    def _require_key(self, table: NormalizedTable) -> None:
        target = self._target
        if self._requires_keys and not table.definition.key:
            raise DatabaseError(
                f"{named(table.name)} has no primary key, and {target.name} refuses such tables "
                f"({target.setting_that_requires_keys} is on).",
                {
                    "data_only": "To load it, create the table with an extra AUTO_INCREMENT "
                    "column as its primary key, and pass --data-only."
                },
            )

    def _require_appendable(self, table: NormalizedTable) -> None:
        target = self._target
        columns = target.columns_of(table.name)
        if columns is None:
            raise DatabaseError(
                f"there is no {named(table.name)} in {target.name} to append to. "
                "Create it, or load without --data-only."
            )
        present = {column.lower() for column in columns}
        for name in target.column_names(table):
            if name.lower() not in present:
                raise DatabaseError(
                    f"{named(table.name)} in {target.name} has no column {named(name)}. "
                    "To load that column, add it to the table.",
                    {"columns": "To leave it out, name the others with --columns."},
                )
        target.require_appendable(table)

    def _require_same_checksum(self, source: Source) -> None:
        """Refuse a source that has changed, whose rows would get the checksum of other content."""
        if checksum_of(source, self._target.progress) != self._templates[source].checksum:
            raise DumpError(
                f"{source.name} changed while it was being read, so its rows were not loaded. "
                "Run the command again once the file is complete."
            )

    def load(self, source: Source, normalized: NormalizedSource) -> Iterator[LoadResult]:
        """Load, append or skip each table of a source that has been read."""
        self._require_same_checksum(source)
        if self._outdates_slots(normalized):
            empty = table_or_empty(normalized, _SLOTS, Plan.of(REVISION_SLOTS))
            empty.notes.append("emptied, since the new revisions have no further slots")
            normalized = replace(normalized, tables=[*normalized.tables, empty])
        for table in normalized.tables:
            self._reserve_name(source, table)
            self._validate_once(source, table.plan)
        template = self._templates[source]
        if not source.can_be_reread:  # XML in a pipe has only now said which wiki it is from.
            template = _record_template(source, template.options, template.checksum)
        unselected = [name for _, name in normalized.unselected if name != RECORDS]
        for table in normalized.tables:
            record = replace(
                template,
                table_name=table.name,
                source_tables=len(normalized.tables) + len(unselected),
                wiki=table.database.name or template.wiki,
            )
            if table.rejected:
                record = replace(record, options=with_rejected_rows(record.options))
            if table.name in self.unchanged_tables(source):
                yield LoadResult(table, is_skipped=True)
            elif self._target.ddl.data_only:
                yield self._append(source, table, record)
            else:
                yield self._create(source, table, record)

    def _outdates_slots(self, normalized: NormalizedSource) -> bool:
        """Whether an XML dump without further slots replaces revisions that we loaded some for.

        Those would keep the text of revisions that have been hidden or deleted since.
        """
        source, target = normalized.source, self._target
        if not (self._may_replace and source.possible_tables):
            return False
        names = [table.name for table in normalized.tables]
        if REVISIONS.table.name not in names or _SLOTS in (*names, *self._owners):
            return False
        if (None, _SLOTS) in normalized.unselected:
            return False
        if not self._selected.selects(None, _SLOTS, source.origin.wiki):
            return False
        has_rows = any(record.row_count for record in target.records.of_table(_SLOTS))
        return has_rows and target.columns_of(_SLOTS) is not None

    def _create(self, source: Source, table: NormalizedTable, record: Record) -> LoadResult:
        if earlier := self._version_1_load(source, table.name):
            if not self._holds_same_rows(table, earlier):
                raise self._target.exists_error(table.name)
            return LoadResult(table, is_skipped=True)
        record = replace(record, description=description_to_json(table.description))
        self._queue.add(table, record, self._may_replace)
        self.created.append(replace(table, stored_rows=None))
        return LoadResult(table)

    def _holds_same_rows(self, table: NormalizedTable, record: Record) -> bool:
        """Whether both the source's table and the target's have the recorded fingerprint."""
        fingerprint = Fingerprint(table.schema)
        for measured in table.map(lambda batch: Fingerprint.measure(batch.portable_for_text)):
            fingerprint.add(measured)
        if str(fingerprint) != record.fingerprint:
            return False
        return holds_recorded_content(self._target, record, table.description)

    def _append(self, source: Source, table: NormalizedTable, record: Record) -> LoadResult:
        # One file may hold tables of one name from several databases.
        was_appended = any(
            earlier.table_name == table.name and table.database.name in (None, earlier.wiki)
            for earlier in self._earlier[source]
        )
        if was_appended and is_appended_already(self._target, table):
            return LoadResult(table, is_skipped=True)
        return LoadResult(table, notes=self._appender.add(table, record))
