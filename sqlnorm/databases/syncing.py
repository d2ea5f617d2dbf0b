"""Brings loaded tables to a mirror's newest run."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlnorm.changes.change_set import ChangeSet, chains
from sqlnorm.changes.comparison import NotComparable
from sqlnorm.changes.diffing import compare_sources
from sqlnorm.changes.header import NotExact
from sqlnorm.changes.records import Record
from sqlnorm.databases import read_back
from sqlnorm.databases.applying import TableChanged, apply_chains
from sqlnorm.databases.base import Target
from sqlnorm.databases.chains import chain_to
from sqlnorm.databases.loading import load_sources
from sqlnorm.databases.table_source import LoadedTable
from sqlnorm.errors import DatabaseError, DownloadError, DumpError
from sqlnorm.formats import FORMATS, FileType
from sqlnorm.messages import listed, named
from sqlnorm.mirror.cache import into_cache
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.status import RemoteRun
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


class Syncer:
    """Brings tables to one run. Without `replace`, it changes only those that are as loaded."""

    def __init__(
        self,
        database: Target,
        mirror: Mirror,
        newest: RemoteRun,
        report: Report,
        replace: bool,
    ) -> None:
        self._database, self._mirror, self._newest = database, mirror, newest
        self._report, self._replace = report, replace
        self._run_of = cache(partial(mirror.run, newest.wiki))

    def sync(self, tables: list[str]) -> None:
        """Update or load each table."""
        # A table that its record rules out is refused before any is touched.
        records = {table: self.record_of(table) for table in tables}
        for table, record in records.items():  # One at a time: the cache need not hold them all.
            if record:
                self.update(record)
            else:
                self.load(table)

    def record_of(self, table: str) -> Record | None:
        """The record of a copy of this wiki's table, or None if it is to be loaded afresh."""
        if self._database.columns_of(table) is None:
            return None
        records, wiki = self._database.records.of_table(table), self._newest.wiki
        # Without a fingerprint it has had rows appended, which a full load would lose.
        if len(records) == 1 and records[0].wiki == wiki and records[0].fingerprint:
            shaped_by = set(json.loads(records[0].options)) - {"no_indexes", "engine"}
            if not shaped_by:
                return dataclasses.replace(records[0], table_name=table)
        self._require_replace(table, f"is not a plain copy of {wiki}'s")
        return None

    def _require_replace(self, table: str, problem: str) -> None:
        if not self._replace:
            raise DatabaseError(
                f"{named(table)} in {self._database.name} {problem}, so it was left alone. "
                "Pass --replace to replace it, or sync into another schema or database."
            )

    def update(self, record: Record) -> None:
        """Bring a table that has a record to the newest run."""
        table, newest = record.table_name, self._newest
        if (record.dump_date or "") > newest.date:
            note = f"{named(table)} is of {record.dump_date}, after the mirror's {newest.date}"
            self._report.sources.append(SourceReport(table, None, [f"{note}: left as it is"]))
            return
        try:
            obstacle = None
            if not _is_of(newest, record):
                obstacle = self._follow_changes(record)
                if not obstacle:
                    return
            description = self._verified_description(record)
        except TableChanged:
            description = None
        if not description:
            problem = "has been changed since it was loaded"
            if not record.description:  # Then the mirror's columns may be what has changed.
                problem = "does not match its record, with the columns that the mirror has"
            self._require_replace(table, problem)
            self.load(table, why=f"it {problem}")
        elif not obstacle:
            self._report.skipped.append(table)
        elif added := self._added_columns(description):
            self._update_from_whole_table(description, added, obstacle)
        else:
            self.load(table, why=obstacle)

    def _follow_changes(self, record: Record) -> str | None:
        """Apply the mirror's change sets, or say why they are of no use.

        What the database refuses is an error, since a full load would not get past it either.
        """
        chain = chain_to(self._newest, record, self._run_of)
        if not chain:
            return "no change set of the mirror's leads on from what the table held"
        try:
            change_sets = list(map(ChangeSet, into_cache(self._mirror, chain)))
            for changes in change_sets:
                if changes.table != record.table_name or not changes.header.is_complete:
                    return f"{changes.path.name} does not lead to the whole table"
            self._apply(change_sets)
        except (DownloadError, DumpError) as refusal:
            return f"the changes did not apply: {refusal}"
        for changes in change_sets:  # Where the cache keeps it is of no interest.
            self._report_applied(changes, changes.path.name)
        return None

    def _apply(self, change_sets: list[ChangeSet]) -> None:
        with self._database.reporting_errors("apply changes to"):
            apply_chains(self._database, chains(change_sets))

    def _report_applied(self, changes: ChangeSet, name: str) -> None:
        self._report.applied.append(dataclasses.replace(changes.report(), change_set=name))

    def _verified_description(self, record: Record) -> Description | None:
        """The table's description, if the table holds the content in its record."""
        tried: list[Description] = []
        for description in self._possible_descriptions(record):
            if any(description.schema == earlier.schema for earlier in tried):
                continue
            if read_back.holds_recorded_content(self._database, record, description):
                return description
            tried.append(description)
        return None

    def _possible_descriptions(self, record: Record) -> Iterator[Description]:
        """A record of version 1 has none, so the mirror's files are asked, the smallest first."""
        if description := record.loaded_description:
            yield description
            return
        table, newest = record.table_name, self._newest
        if changes := newest.changes.get(table):
            with suppress(DownloadError, DumpError):
                (path,) = into_cache(self._mirror, [changes.file])
                yield ChangeSet(path).header.description
        for date in dict.fromkeys([newest.date, record.dump_date or newest.date]):
            run = newest if date == newest.date else self._run_of(date)
            if table in run.tables:
                outline = quick_survey(self._download(run, table), Planner())
                for found in outline.tables:
                    if found.name == table:
                        yield from _outcomes(found.plan)

    def _added_columns(self, description: Description) -> list[str]:
        ours = self._database.column_names(NormalizedTable(Plan.of(description), ""))
        present = self._database.columns_of(description.table.name) or []
        return [name for name in present if name not in ours]

    def _download(self, run: RemoteRun, table: str) -> Source:
        # Parquet is quickest, and is what change sets are made from. MySQL needs its own values.
        has_parquet = any(file.format == "parquet" for file in run.tables[table])
        formats = ["parquet"] if has_parquet and not self._database.forms.mysql else []
        files = [*run.files_of(table, formats), *filter(None, [run.namespaces])]
        return open_file(into_cache(self._mirror, files)[0])

    def load(self, table: str, why: str | None = None) -> None:
        """Load a table in full. `why` is the reason, for one that is there already."""
        source, loaded_before = self._download(self._newest, table), len(self._report.tables)
        reader = SourceReader([source], Planner(Selection((table,))), self._database.workspace)
        load_sources(reader, self._database, self._report, may_replace=True)
        if why:
            for loaded in self._report.tables[loaded_before:]:
                loaded.notes.append(f"loaded in full, since {why}")

    def _update_from_whole_table(
        self, description: Description, added: list[str], obstacle: str
    ) -> None:
        """Make the change set here, since a full load would lose the user's `added` columns."""
        table = description.table.name
        old, new = LoadedTable(self._database, description), self._download(self._newest, table)
        workspace = self._database.workspace
        with TemporaryDirectory(prefix="sqlnorm-", dir=workspace.temp_dir) as folder:
            path = Path(folder, f"{old.stem}-changes.parquet")
            try:
                output = SingleOutput(path, FileType(FORMATS["parquet"]))
                compare_sources(old, new, Planner(), workspace, output)
            except NotComparable as reason:
                raise self._would_lose(table, added, reason.obstacle) from None
            changes = ChangeSet(path)
            try:
                self._apply([changes])
            except NotExact:
                why = "a change set cannot give MySQL the new values exactly"
                raise self._would_lose(table, added, why) from None
        self._report_applied(changes, new.short_name)
        note = f"{named(table)} was compared with the mirror's whole table, since {obstacle}"
        self._report.sources.append(SourceReport(new.name, True, [note]))

    def _would_lose(self, table: str, added: list[str], why: str) -> DatabaseError:
        return DatabaseError(
            f"{named(table)} in {self._database.name} needs a full load, since {why}. That would "
            f"lose the columns that you added {listed(added)}, so it was left alone. "
            "Copy those columns to another table, and drop them from this one."
        )


def _outcomes(plan: Plan) -> Iterator[Description]:
    """Each description that a plan may lead to, as its dead columns go or stay."""
    for count in range(len(plan.dead_columns) + 1):
        for dropped in combinations(plan.dead_columns, count):
            yield dataclasses.replace(plan.description, table=plan.table.without(dropped))


def _is_of(run: RemoteRun, record: Record) -> bool:
    """A run may be made again under its date. Its change set then tells of the new content."""
    changes = run.changes.get(record.table_name)
    return record.dump_date == run.date and (not changes or changes.result == record.fingerprint)
