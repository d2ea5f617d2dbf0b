"""`sqlnorm.check`."""

from sqlnorm.commands import command
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.options import (
    ExtraColumns,
    Location,
    Names,
    Resources,
    Selection,
    Shape,
    Size,
    as_tuple,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.locations import find_sources


@command
def check(
    *sources: Location,
    schema_only: bool = False,
    table: Names = (),
    exclude_table: Names = (),
    database: Names = (),
    allow_incomplete: bool = False,
    release: str | None = None,
    schema: Location | None = None,
    reference: bool = True,
    extra_columns: ExtraColumns | None = None,
    text: Names = (),
    booleans: bool = False,
    sort: bool = True,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Read dumps as `convert` would, write nothing, and report what it would change.

    With `schema_only`, no rows are read. Each keyword is the option of that name in
    `sqlnorm check --help`, and --no-sort is sort=False.
    """
    selection = Selection.of(table, exclude_table, database, allow_incomplete=allow_incomplete)
    shape = Shape(
        release, schema, reference, extra_columns, as_tuple(text), sort=sort, booleans=booleans
    )
    planner = Planner(selection, shape)
    resources = Resources(memory, temp_dir, threads)
    with timed_report() as report, Workspace(resources, progress) as workspace:
        found = find_sources(
            sources, planner.references.define, mirror, workspace.progress, workspace.temp_dir
        )
        reader = SourceReader(found, planner, workspace)
        for source in found:
            if schema_only:
                checked = reader.peek(source)
            else:
                with reader.read(source) as checked:
                    for each in checked.tables:
                        each.check_keys(workspace.progress)
            report.sources.append(checked.report())
            report.tables += [
                each.report(portable=True, has_rows=not schema_only) for each in checked.tables
            ]
    return report
