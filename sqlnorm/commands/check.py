"""`sqlnorm.check`."""

from sqlnorm.commands import command
from sqlnorm.errors import UsageError
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.rejects import RejectsFile, writing_rejects
from sqlnorm.options import (
    BadDates,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
    Selection,
    Shape,
    Size,
    as_tuple,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.files import PendingFiles
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source
from sqlnorm.sources.locations import find_sources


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
    if rejects and schema_only:
        raise UsageError("--schema-only reads no rows, so it cannot be combined with --rejects.")
    selection = Selection.of(
        table, exclude_table, database, allow_incomplete=allow_incomplete, now=now
    )
    shape = Shape(
        release,
        schema,
        reference,
        extra_columns,
        as_tuple(text),
        sort=sort,
        booleans=booleans,
        bad_dates=bad_dates,
    )
    planner = Planner(selection, shape)
    resources = Resources(memory, temp_dir, threads)
    with timed_report() as report, Workspace(resources, progress) as workspace:
        found = find_sources(
            sources, planner.references.define, mirror, workspace.progress, workspace.temp_dir
        )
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
