"""Brings loaded tables up to date with a mirror's newest run."""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlnorm.changes.change_set import CHANGE_SET_FORMAT, ChangeSet, chains_by_table
from sqlnorm.changes.definitions import NotComparable
from sqlnorm.changes.diffing import compare_sources
from sqlnorm.changes.header import UnfitForMysql
from sqlnorm.changes.records import Record
from sqlnorm.databases import read_back
from sqlnorm.databases.applying.change_sets import TableChanged, apply_chains
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.loaded_table import LoadedTable
from sqlnorm.databases.loading.sources import load_sources
from sqlnorm.databases.registry import scanner_for
from sqlnorm.databases.syncing.find_change_sets import chain_to
from sqlnorm.errors import DatabaseError, DownloadError, DumpError, UsageError
from sqlnorm.formats import FileType, readable_formats
from sqlnorm.messages import named
from sqlnorm.mirror.cache import into_cache
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.status import XML_FORMAT, RemoteRun
from sqlnorm.mirror.xml_dumps import XML_DUMPS, dump_of, requested_as, table_called
from sqlnorm.model.description import Description
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import quick_survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import Selection
from sqlnorm.reports import Report, SourceReport
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source
from sqlnorm.sources.registry import open_file
from sqlnorm.sources.xml.tables import XML_TABLES

# The options in a record that leave a table a whole copy of the wiki's.
_HARMLESS_OPTIONS = {"no_indexes", "no_constraints", "engine", "topped_up"}


class _ChangesUnusable(Exception):
    """Change sets cannot bring a table up to date."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason  # A whole clause, for an error or for the report.


class Syncer:
    """Brings tables to one run. Without `replace`, it changes only those that are as loaded."""

    def __init__(
        self,
        target: Target,
        mirror: Mirror,
        newest: RemoteRun,
        names: Sequence[str],
        report: Report,
        *,
        replace: bool,
    ) -> None:
        self._target = target
        self._mirror = mirror
        self._names = names
        self._names_on_mirror = _names_on_mirror(newest, names)
        self._newest = newest.under_table_names(names)
        self._report = report
        self._replace = replace
        self._run_of = cache(self._fetch_run)

    def _fetch_run(self, date: str) -> RemoteRun:
        return self._mirror.run(self._newest.wiki, date).under_table_names(self._names)

    def sync(self) -> None:
        """Update or load each table, one at a time, so that the cache need not hold them all."""
        # A table that its record rules out is refused before any is touched.
        records = {table: self._record_of(table) for table in self._names_on_mirror}
        for table, record in records.items():
            if record:
                self._update(record)
            else:
                self._load(table)
        self._note_tables_that_went()

    def _note_tables_that_went(self) -> None:
        """Report loaded tables that an XML dump no longer has. A site leaves out the empty ones."""
        run = self._newest
        for dump in (XML_DUMPS[name] for name in self._names if name in XML_DUMPS):
            for table in sorted(XML_TABLES.keys() - self._names_on_mirror.keys()):
                records, name = self._target.records.of_table(table), dump.name_on_site(table)
                if any(_is_whole_load_of(record, run.wiki, name) for record in records):
                    note = (
                        f"{named(table)} is out of date, so drop it: {dump.name} of {run.date} "
                        "has no rows for it"
                    )
                    self._report.sources.append(SourceReport(table, None, [note]))

    def _record_of(self, table: str) -> Record | None:
        """The record of a copy of this wiki's table, or None if the table is to be loaded anew."""
        if self._target.columns_of(table) is None:
            return None
        records, wiki = self._target.records.of_table(table), self._newest.wiki
        name = self._names_on_mirror[table]
        if len(records) == 1 and _is_whole_load_of(records[0], wiki, name):
            return dataclasses.replace(records[0], table_name=table)
        origin = f"{wiki}:{requested_as(name)}" if dump_of(name) else wiki
        self._require_replace(
            f"{self._label(table)} was not loaded whole from {origin} with the default options."
        )
        return None

    def _label(self, table: str) -> str:
        return f"{named(table)} in {self._target.name}"

    def _require_replace(self, problem: str) -> None:
        """Refuse to go on without --replace. `problem` is the error's first sentences."""
        if not self._replace:
            raise DatabaseError(
                f"{problem} The table was not changed. To keep it, use another schema or database.",
                {"replace": "To replace it, pass --replace."},
            )

    def _update(self, record: Record) -> None:
        """Bring a table that has a record to the newest run."""
        table, newest = record.table_name, self._newest
        if record.dump_date and record.dump_date > newest.date:
            note = (
                f"{named(table)} was not changed: it is from {record.dump_date}, "
                f"which is later than the mirror's {newest.date}"
            )
            self._report.sources.append(SourceReport(table, None, [note]))
            return
        if _is_from_run(record, newest):
            if self._verified_description(record):
                self._report.skipped.append(table)
            else:
                self._replace_changed_table(record)
            return
        try:
            self._apply_mirrors_changes(record)
        except TableChanged:
            self._replace_changed_table(record)
        except _ChangesUnusable as unusable:
            self._update_from_whole_table(record, unusable.reason)

    def _replace_changed_table(self, record: Record) -> None:
        if description := record.loaded_description:
            problem = read_back.explain_mismatch(self._target, description)
        else:  # Then the mirror's columns may be what has changed.
            problem = "does not match its record when read with the columns that the mirror has"
        self._require_replace(f"{self._label(record.table_name)} {problem}.")
        self._load(record.table_name, reason=f"it {problem}")

    def _apply_mirrors_changes(self, record: Record) -> None:
        """Apply the mirror's change sets, or raise _ChangesUnusable.

        What the database refuses is an error, since a full load would not get past it either.
        """
        chain = chain_to(self._newest, record, self._run_of)
        if not chain:
            raise _ChangesUnusable(
                "the mirror has no change sets that start from the table's content"
            )
        try:
            change_sets = [ChangeSet(path) for path in into_cache(self._mirror, chain)]
            for changes in change_sets:
                if changes.table != record.table_name or not changes.header.is_complete:
                    raise _ChangesUnusable(
                        f"{changes.path.name} does not lead to the complete table"
                    )
            self._apply(change_sets)
        except (DownloadError, DumpError) as error:
            raise _ChangesUnusable(f"the changes did not apply: {error.message}") from None
        for changes in change_sets:  # Where the cache keeps it is of no interest.
            self._report_applied(changes, changes.path.name)

    def _apply(self, change_sets: list[ChangeSet]) -> None:
        with self._target.reporting_errors("apply changes to"):
            apply_chains(self._target, chains_by_table(change_sets))

    def _report_applied(self, changes: ChangeSet, name: str) -> None:
        self._report.applied.append(dataclasses.replace(changes.report(), change_set=name))

    def _update_from_whole_table(self, record: Record, reason: str) -> None:
        """Load the table in full or, if that would undo the user's work, apply the differences.

        `reason` says why the mirror's change sets were not used.
        """
        table = record.table_name
        description = self._verified_description(record)
        if not description:
            self._replace_changed_table(record)
            return
        added = self._added_columns(description)
        retyped = scanner_for(self._target, description).retyped_columns()
        if not added and not retyped:
            self._load(table, reason)
            return
        try:
            self._apply_differences(description, reason)
            return
        except _ChangesUnusable as unusable:
            reason = unusable.reason
        needs_load = f"{self._label(table)} needs a full load, since {reason}."
        if added:
            raise DatabaseError(
                f"{needs_load} That would lose the columns that you added: {_names(added)}. "
                "The table was not changed. Copy those columns to another table, and drop them "
                "from this one."
            )
        self._require_replace(
            f"{needs_load} That would undo the types that you gave to {_names(retyped)}."
        )
        self._load(table, reason)

    def _apply_differences(self, description: Description, reason: str) -> None:
        """Make the change set here and apply it, or raise _ChangesUnusable."""
        table, workspace = description.table.name, self._target.workspace
        old, new = LoadedTable(self._target, description), self._download(self._newest, table)
        with TemporaryDirectory(prefix="sqlnorm-", dir=workspace.temp_dir) as folder:
            path = Path(folder, f"{old.stem}-changes{CHANGE_SET_FORMAT.ending}")
            output = SingleOutput(path, FileType(CHANGE_SET_FORMAT))
            try:
                compare_sources(old, new, Planner(), workspace, output, use_deltas=False)
                changes = ChangeSet(path)
                self._apply([changes])
            except NotComparable as error:
                raise _ChangesUnusable(error.reason) from None
            except UnfitForMysql:
                raise _ChangesUnusable(
                    "a change set cannot give MySQL the new values exactly"
                ) from None
        self._report_applied(changes, new.short_name)
        note = f"{named(table)} was compared with the mirror's whole table, since {reason}"
        self._report.sources.append(SourceReport(new.name, True, [note]))

    def _load(self, table: str, reason: str | None = None) -> None:
        """Load a table in full. A table that is there already needs a `reason`, for the report."""
        source = self._download(self._newest, table)
        reader = SourceReader([source], Planner(Selection.exactly(table)), self._target.workspace)
        already_reported = len(self._report.tables)
        load_sources(reader, self._target, self._report, may_replace=True)
        if reason:
            for loaded in self._report.tables[already_reported:]:
                loaded.notes.append(f"loaded in full, since {reason}")

    def _download(self, run: RemoteRun, table: str) -> Source:
        """Fetch a table into the cache in the best format for the target, with its namespaces."""
        preferred = [known for known in readable_formats() if known.has_definition]
        if self._target.forms.mysql:
            preferred = [known for known in preferred if known.has_mysql_values]
        on_mirror = {file.format for file in run.tables[table]}
        available = [known.name for known in preferred if known.name in on_mirror]
        files = run.files_of(table, available[:1])  # With none of those, the run chooses.
        if run.namespaces:
            files.append(run.namespaces)
        with self._mirror.explaining_gaps(run, self._names):
            return open_file(into_cache(self._mirror, files)[0])

    def _added_columns(self, description: Description) -> list[str]:
        """The table's columns that are not in its description."""
        ours = self._target.column_names(NormalizedTable(Plan.of(description), ""))
        present = self._target.columns_of(description.table.name) or []
        return [name for name in present if name not in ours]

    def _verified_description(self, record: Record) -> Description | None:
        """The table's description, if the table holds the content in its record."""
        tried: list[Description] = []
        for description in self._possible_descriptions(record):
            if any(description.schema == earlier.schema for earlier in tried):
                continue
            if read_back.holds_recorded_content(self._target, record, description):
                return description
            tried.append(description)
        return None

    def _possible_descriptions(self, record: Record) -> Iterator[Description]:
        """The record's own description, or for version 1, those in the mirror's files.

        The change set comes first, since it is the smallest download.
        """
        if description := record.loaded_description:
            yield description
            return
        table, newest = record.table_name, self._newest
        if changes := newest.changes.get(table):
            with suppress(DownloadError, DumpError):
                (path,) = into_cache(self._mirror, [changes.file])
                yield ChangeSet(path).header.description
        yield from self._descriptions_in(newest, table)
        if record.dump_date and record.dump_date != newest.date:
            yield from self._descriptions_in(self._run_of(record.dump_date), table)

    def _descriptions_in(self, run: RemoteRun, table: str) -> Iterator[Description]:
        if table not in run.tables:
            return
        for found in quick_survey(self._download(run, table), Planner()).tables:
            if found.name == table:
                yield from _with_and_without_dead_columns(found.plan)


def _names_on_mirror(run: RemoteRun, names: Sequence[str]) -> dict[str, str]:
    """What the mirror calls each table that the names stand for, by its name in the database."""
    found: dict[str, str] = {}
    for name in names:
        if run.formats_of(name) == [XML_FORMAT]:
            raise UsageError(
                f"the mirror has {name} only as XML, which has no change sets. Sync from a site "
                f"that sqlnorm published, or run `sqlnorm load {run.wiki}:{name} --replace`."
            )
        for on_mirror in run.tables_of(name):
            table = table_called(on_mirror)
            if table in found:
                raise UsageError(
                    f"{requested_as(found[table])} and {name} both have a table {named(table)}. "
                    "Sync each into a schema or a database of its own."
                )
            found[table] = on_mirror
    return found


def _names(columns: Iterable[str]) -> str:
    return ", ".join(map(named, columns))


def _with_and_without_dead_columns(plan: Plan) -> Iterator[Description]:
    """Each description that a plan may lead to, as its dead columns are dropped or kept."""
    for count in range(len(plan.dead_columns) + 1):
        for dropped in combinations(plan.dead_columns, count):
            yield dataclasses.replace(plan.description, table=plan.table.without(dropped))


def _is_whole_load_of(record: Record, wiki: str, name: str) -> bool:
    """Whether a table was loaded from this one of a wiki, whole, and has had no rows appended."""
    if record.wiki != wiki or not record.fingerprint:
        return False
    # Several XML dumps of a run have a table `revisions`, and only the source tells them apart.
    stem = rf"{wiki}-\d{{8}}-{requested_as(name)}(?:-{table_called(name)})?[.\d]"
    if dump_of(name) and not re.match(stem, record.source):
        return False
    return set(json.loads(record.options)) <= _HARMLESS_OPTIONS


def _is_from_run(record: Record, run: RemoteRun) -> bool:
    """Whether a record names a run's content.

    A run may be made again under the same date. Only its change set can show that.
    """
    if record.dump_date != run.date:
        return False
    if record.load_options.topped_up:  # It is ahead of the run, so its fingerprint differs.
        return True
    changes = run.changes.get(record.table_name)
    return changes is None or changes.result == record.fingerprint
