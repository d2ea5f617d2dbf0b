"""`sqlnorm.check`."""

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.errors import UsageError
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.rejects import RejectsFile, writing_rejects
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
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.files import PendingFiles
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source


@command
def check(
    *sources: Location,
    schema_only: bool = False,
    table: Names = (),
    exclude_table: Names = (),
    database: Names = (),
    allow_incomplete: bool = False,
    now: Moment | None = None,
    release: str | None = None,
    schema: Location | None = None,
    reference: bool = True,
    extra_columns: ExtraColumns | None = None,
    text: Names = (),
    booleans: bool = False,
    bad_dates: BadDates = "refuse",
    rejects: Location | None = None,
    force: bool = False,
    sort: bool = True,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Read dumps as `convert` would, write no table, and report what it would change.

    With `schema_only`, no rows are read. Each keyword is the option of that name in
    `sqlnorm check --help`, and --no-sort is sort=False.
    """
    options = SourceOptions.among(locals())
    if rejects and schema_only:
        raise UsageError("--schema-only reads no rows, so it cannot be combined with --rejects.")
    planner = options.planner()
    resources = Resources(memory, temp_dir, threads)
    with timed_report() as report, Workspace(resources, progress) as workspace:
        found = options.find_sources(sources, planner, workspace)
        rejects_file = RejectsFile(rejects, found, None, force=force) if rejects else None
        reader = SourceReader(found, planner, workspace, rejects_file)
        with PendingFiles() as files, writing_rejects(rejects_file, files):
            for source in found:
                _check_source(reader, source, report, schema_only)
    return report


def _check_source(reader: SourceReader, source: Source, report: Report, schema_only: bool) -> None:
    if schema_only:
        checked = reader.peek(source)
    else:
        with reader.read(source) as checked:
            for each in checked.tables:
                each.check_keys(reader.workspace.progress)
    report.sources.append(checked.report())
    report.tables += [
        each.report(portable=True, has_rows=not schema_only) for each in checked.tables
    ]
