import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any

from sqlnorm import databases
from sqlnorm.commands.reporting import table_report, timed_report
from sqlnorm.commands.sources import find_sources
from sqlnorm.databases.base import Database
from sqlnorm.databases.loader import Loader
from sqlnorm.errors import UsageError
from sqlnorm.normalize.job import Job
from sqlnorm.options import Location, Options
from sqlnorm.permissions import Permissions
from sqlnorm.report import Report, SourceReport
from sqlnorm.sources.base import Source
from sqlnorm.text import named
from sqlnorm.wiki.records import RECORDS


def load(
    *sources: Location | Source,
    into: Location,
    db_schema: str | None = None,
    replace: bool = False,
    engine: str | None = None,
    **options: Any,
) -> Report:
    """Load the sources into Postgres, MySQL or a DuckDB file: all or nothing for each table."""
    settings = Options(**options)
    if replace and settings.data_only:
        raise UsageError("--replace makes a new table and --data-only appends to one. Pass one.")
    with (
        timed_report() as report,
        Job(settings) as job,
        closing(databases.connect(into, settings, db_schema, engine)) as database,
        database.doing("load into"),
    ):
        found = find_sources(sources, settings)
        load_sources(job, database, found, report, replace=replace, engine=engine)
        report.into, report.views = database.name, database.view_notes
    return report


def _permissions_of(sources: Sequence[Source]) -> Permissions:
    permissions = Permissions.of(path for source in sources for path in source.paths)
    if all(source.paths or source.database for source in sources):
        return permissions
    return permissions.narrowed_to(sys.stdin.fileno())


def load_sources(
    job: Job,
    database: Database,
    sources: Sequence[Source],
    report: Report,
    *,
    replace: bool,
    engine: str | None,
) -> None:
    """Load sources that have been found into an open database, and add them to the report."""
    database.keep_private(_permissions_of(sources))
    loader = Loader(job, database, sources, may_replace=replace, engine=engine)
    for source in sources:
        report.skipped += (done := loader.done[source])
        if loader.is_finished(source):
            if source.notes:
                report.sources.append(SourceReport(source.name, None, list(source.notes)))
            continue
        foresee = partial(loader.foresee, source)
        with job.read(source, database.needs, foresee, unwanted=done + loader.unwanted) as read:
            if source is sources[-1] and not any(loader.done.values()):
                job.require_all_met()
            for table, notes in loader.load(source, read):
                if notes is None:
                    report.skipped.append(table.name)
                    continue
                report.tables.append(table_report(table, portable=database.needs.portable))
                report.tables[-1].notes += notes
        if RECORDS in loader.unwanted and RECORDS in read.passed_over:
            read.notes.append(f"left out {named(RECORDS)}, the record of an earlier load")
        report.sources.append(SourceReport(source.name, read.complete, read.notes))
