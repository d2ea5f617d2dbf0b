"""`sync`: brings the tables of a database to a mirror's newest run."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlnorm import databases
from sqlnorm.changes.change_set import ChangeSet, chains
from sqlnorm.changes.comparison import NotComparable
from sqlnorm.changes.diffing import compare_sources
from sqlnorm.changes.header import NotExact
from sqlnorm.commands.apply import applied
from sqlnorm.commands.load import load_sources
from sqlnorm.commands.reporting import timed_report
from sqlnorm.commands.unused_options import given_options, refuse_unused
from sqlnorm.databases import read_back
from sqlnorm.databases.applying import TableChanged, apply_chains
from sqlnorm.databases.base import Database
from sqlnorm.databases.table_source import LoadedTable
from sqlnorm.download.cache import into_cache
from sqlnorm.download.chains import chain_to
from sqlnorm.download.client import DownloadError
from sqlnorm.download.mirror import Mirror
from sqlnorm.download.names import TABLE, WIKI, require_name
from sqlnorm.download.status import RemoteRun
from sqlnorm.errors import DatabaseError, DumpError
from sqlnorm.normalize.job import Job
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Location, Options
from sqlnorm.portable import Description
from sqlnorm.report import Report, SourceReport
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source
from sqlnorm.sources.parts import file_source
from sqlnorm.text import listed, named
from sqlnorm.wiki.records import Record

_OPTIONS = {"mirror", "indexes", "memory", "temp_dir", "threads"}


def sync(
    wiki: str,
    *tables: str,
    into: Location,
    db_schema: str | None = None,
    replace: bool = False,
    engine: str | None = None,
    **options: Any,
) -> Report:
    """Bring a database to a mirror's newest run: by change sets where they reach, else in full."""
    settings = Options(**options)
    refuse_unused(given_options(settings) - _OPTIONS, "on sync, which copies whole tables")
    require_name(wiki, WIKI)
    names = [require_name(table, TABLE) for table in dict.fromkeys(tables)]
    with (
        timed_report() as report,
        closing(databases.connect(into, settings, db_schema, engine)) as database,
        database.doing("sync"),
        Mirror(settings.mirror, settings.progress) as mirror,
    ):
        newest = mirror.newest(wiki, names)
        syncer = _Syncer(database, mirror, newest, report, replace, engine)
        # A table that its record rules out is refused before any is touched.
        records = {table: syncer.record_of(table) for table in names or newest.tables}
        for table, record in records.items():  # One at a time: the cache need not hold them all.
            if record:
                syncer.update(record)
            else:
                syncer.load(table)
        report.into, report.views = database.name, database.view_notes
    return report


class _Syncer:
    """Brings tables to one run. Without `replace`, it changes only those that are as loaded."""

    def __init__(
        self,
        database: Database,
        mirror: Mirror,
        newest: RemoteRun,
        report: Report,
        replace: bool,
        engine: str | None,
    ) -> None:
        self._database, self._mirror, self._newest = database, mirror, newest
        self._report, self._replace, self._engine = report, replace, engine
        self._run_of = cache(partial(mirror.run, newest.wiki))

    def record_of(self, table: str) -> Record | None:
        """The record of a copy of this wiki's table, or None if it is to be loaded afresh."""
        if self._database.columns_of(table) is None:
            return None
        records, wiki = self._database.records_of(table), self._newest.wiki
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
        with self._database.doing("apply changes to"):
            apply_chains(self._database, chains(change_sets))

    def _report_applied(self, changes: ChangeSet, name: str) -> None:
        self._report.applied.append(dataclasses.replace(applied(changes), change_set=name))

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
                with Job(self._database.options) as job:
                    outline = job.outline(self._download(run, table))
                for found in outline.tables:
                    if found.name == table:
                        yield from _outcomes(found.plan)

    def _added_columns(self, description: Description) -> list[str]:
        ours = self._database.column_names(NormalTable.empty(Plan.of(description), ""))
        present = self._database.columns_of(description.table.name) or []
        return [name for name in present if name not in ours]

    def _download(self, run: RemoteRun, table: str) -> Source:
        # Parquet is quickest, and is what change sets are made from. MySQL needs its own values.
        has_parquet = any(file.format == "parquet" for file in run.tables[table])
        formats = ["parquet"] if has_parquet and not self._database.needs.exact else []
        files = [*run.files_of(table, formats), *filter(None, [run.namespaces])]
        return file_source(into_cache(self._mirror, files)[0])

    def load(self, table: str, why: str | None = None) -> None:
        """Load a table in full. `why` is the reason, for one that is there already."""
        source, loaded_before = self._download(self._newest, table), len(self._report.tables)
        with Job(dataclasses.replace(self._database.options, table=table)) as job:
            load_sources(
                job, self._database, [source], self._report, replace=True, engine=self._engine
            )
        if why:
            for loaded in self._report.tables[loaded_before:]:
                loaded.notes.append(f"loaded in full, since {why}")

    def _update_from_whole_table(
        self, description: Description, added: list[str], obstacle: str
    ) -> None:
        """Make the change set here, since a full load would lose the user's `added` columns."""
        table = description.table.name
        old, new = LoadedTable(self._database, description), self._download(self._newest, table)
        with (
            Job(self._database.options) as job,
            TemporaryDirectory(prefix="sqlnorm-", dir=job.temp_dir) as folder,
        ):
            path = Path(folder, f"{old.stem}-changes.parquet")
            try:
                compare_sources(job, old, new, SingleOutput.at(path, ["parquet"], [], force=False))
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
    for count in range(len(plan.undecided) + 1):
        for dropped in combinations(plan.undecided, count):
            yield dataclasses.replace(plan.description, table=plan.table.without(dropped))


def _is_of(run: RemoteRun, record: Record) -> bool:
    """A run may be made again under its date. Its change set then tells of the new content."""
    changes = run.changes.get(record.table_name)
    return record.dump_date == run.date and (not changes or changes.result == record.fingerprint)
