"""`sqlnorm.load`."""

from contextlib import closing

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.databases.loading.left_out import report_left_out_of_skipped
from sqlnorm.databases.loading.sources import load_sources
from sqlnorm.databases.registry import connect
from sqlnorm.errors import UsageError
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.rejects import GrowingRejects
from sqlnorm.options import (
    BadDates,
    DdlOptions,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
    Size,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.files import PendingFiles
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.left_out import writing_left_out


@command
def load(
    *sources: Location,
    into: Location,
    db_schema: str | None = None,
    replace: bool = False,
    engine: str | None = None,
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
    left_out: Location | None = None,
    force: bool = False,
    sort: bool = True,
    indexes: bool = True,
    constraints: bool = True,
    data_only: bool = False,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Load the sources into Postgres, MySQL, DuckDB or SQLite. Each table is all or nothing.

    Each keyword is the option of that name in `sqlnorm load --help`, and --no-sort is
    sort=False.
    """
    options = SourceOptions.among(locals())
    if replace and data_only:
        raise UsageError("--replace makes a new table and --data-only appends to one. Pass one.")
    planner = options.planner()
    ddl = DdlOptions(indexes, data_only, constraints)
    with (
        timed_report() as report,
        Workspace(Resources(memory, temp_dir, threads, jobs), progress) as workspace,
        closing(connect(into, workspace, ddl, db_schema, engine)) as target,
        target.reporting_errors("load into"),
    ):
        found = options.find_sources(sources, planner, workspace)
        rejects_file = GrowingRejects(rejects, found, into, force=force) if rejects else None
        reader = SourceReader(found, planner, workspace, rejects_file)
        if target.schemas and not db_schema:
            reader.separate_databases()
        others = (into, rejects, schema)
        with (
            PendingFiles() as files,
            writing_left_out(left_out, files, found, report, others=others, force=force),
        ):
            load_sources(reader, target, report, may_replace=replace)
            if left_out:
                report_left_out_of_skipped(reader, target, report)
        if rejects_file:
            rejects_file.finish()
        target.add_to_report(report)
    return report
