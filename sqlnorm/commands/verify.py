"""`sqlnorm.verify`."""

import time
from contextlib import closing
from pathlib import Path

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.commands.unused_options import refuse_unused
from sqlnorm.databases.registry import open_snapshot
from sqlnorm.databases.verifying.verifier import Verifier
from sqlnorm.errors import UsageError
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.rejects import GrowingRejects
from sqlnorm.options import (
    BadDates,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
    Size,
)
from sqlnorm.progress import Progress
from sqlnorm.publishing.verifier import verify_folder
from sqlnorm.reports import VerifyReport
from sqlnorm.runtime.workspace import Workspace


@command
def verify(
    *sources: Location,
    against: Location | None = None,
    deep: bool = False,
    db_schema: str | None = None,
    table: Names = (),
    exclude_table: Names = (),
    database: Names = (),
    columns: Names = (),
    where: str | None = None,
    allow_incomplete: bool = False,
    now: Moment | None = None,
    release: str | None = None,
    schema: Location | None = None,
    reference: bool = True,
    extra_columns: ExtraColumns | None = None,
    text: Names = (),
    booleans: bool = False,
    lowercase: bool = False,
    bad_dates: BadDates = "refuse",
    rejects: Location | None = None,
    force: bool = False,
    sort: bool = True,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> VerifyReport:
    """Compare the sources with the database `against`, or check a published site.

    A table that differs raises nothing, and nor does a faulty file: see the report's `problems`.
    Without `against`, the one source is a site, or one of its wikis or runs, which is checked
    against its indexes. With `deep`, its rows are read too.
    """
    options = SourceOptions.among(locals())
    resources = Resources(memory, temp_dir, threads)
    if against is None:
        for_databases = {"--db-schema": db_schema, "--rejects": rejects, "--force": force}
        refuse_unused(for_databases | options.given(), "without --against")
        with Workspace(resources, progress) as workspace:
            return verify_folder(_only_folder(sources), deep, workspace)

    refuse_unused({"--deep": deep}, "with --against")
    planner = options.planner()
    start = time.monotonic()
    with (
        Workspace(resources, progress) as workspace,
        closing(open_snapshot(against, workspace, db_schema)) as snapshot,
        snapshot.reporting_errors(),
    ):
        found = options.find_sources(sources, planner, workspace)
        rejects_file = GrowingRejects(rejects, found, against, force=force) if rejects else None
        reader = SourceReader(found, planner, workspace, rejects_file)
        report = VerifyReport(against=snapshot.name)
        Verifier(reader, snapshot, db_schema).verify(report)
        if rejects_file:
            rejects_file.finish()
    report.seconds = round(time.monotonic() - start, 3)
    return report


def _only_folder(sources: tuple[Location, ...]) -> Path:
    if len(sources) != 1 or Path(sources[0]).is_file():
        raise UsageError(
            "name the database to compare with, with --against. "
            "Without it, verify takes the folder of one published site, wiki or run."
        )
    if "://" in str(sources[0]):
        raise UsageError(
            "verify checks a site in its folder, not at its address. To check files as they are "
            "downloaded, use `sqlnorm fetch`. To compare a source with a database, pass --against."
        )
    return Path(sources[0])
