"""`sqlnorm.diff`."""

import time

from sqlnorm.changes.diffing import compare_sources
from sqlnorm.commands import command
from sqlnorm.commands.unused_options import refuse_unused
from sqlnorm.errors import UsageError
from sqlnorm.normalize.planner import Planner
from sqlnorm.options import (
    ExtraColumns,
    Location,
    Names,
    Resources,
    Selection,
    Shape,
    Size,
    as_tuple,
    split_commas,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import DiffReport, FileReport
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.locations import find_source


@command
def diff(
    old: Location,
    new: Location,
    *,
    output: Location | None = None,
    old_values: bool = False,
    ignore_columns: Names = (),
    key: Names = (),
    level: int | None = None,
    force: bool = False,
    table: Names = (),
    exclude_table: Names = (),
    database: Names = (),
    columns: Names = (),
    where: str | None = None,
    allow_incomplete: bool = False,
    release: str | None = None,
    schema: Location | None = None,
    reference: bool = True,
    extra_columns: ExtraColumns | None = None,
    text: Names = (),
    booleans: bool = False,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> DiffReport:
    """Compare two dumps of a table by key, and write the changes to `output`, if there is one.

    Each keyword is the option of that name in `sqlnorm diff --help`, and False stands for an
    option's --no- form.
    """
    start = time.monotonic()
    file_options = {"--level": level is not None, "--force": force}
    if not output:
        refuse_unused(file_options | {"--old-values": old_values}, "without -o")
    elif output == "-":
        refuse_unused(file_options, "with -o -")
    selection = Selection.of(table, exclude_table, database, columns, where, allow_incomplete)
    shape = Shape(
        release,
        schema,
        reference,
        extra_columns,
        as_tuple(text),
        split_commas(key),
        booleans=booleans,
    )
    planner = Planner(selection, shape)
    resources = Resources(memory, temp_dir, threads)
    progress = progress or Progress()
    before = find_source(old, planner.references.define, mirror, progress)
    after = find_source(new, planner.references.define, mirror, progress)
    file, folder = None, None
    if output:
        file = SingleOutput.at(
            output, [before, after], allow_scripts=True, force=force, level=level
        )
        if file.type.format.is_script and (ignore_columns or old_values):
            raise UsageError("--ignore-columns and --old-values cannot be used for a script.")
        if file.path:
            folder = file.path.parent
    with Workspace(resources, progress, folder) as workspace:
        comparison, notes = compare_sources(
            before, after, planner, workspace, file, old_values, split_commas(ignore_columns)
        )
    header = comparison.header
    return DiffReport(
        table=header.table,
        key=list(header.key),
        rows=header.rows,
        inserted=header.inserted,
        updated=header.updated,
        deleted=header.deleted,
        column_changes=dict(comparison.column_changes.most_common()),
        file=_file_report(file),
        notes=notes,
        seconds=round(time.monotonic() - start, 3),
    )


def _file_report(file: SingleOutput | None) -> FileReport | None:
    if file is None or file.path is None:
        return None
    return FileReport(str(file.path), file.type.format.name, file.path.stat().st_size)
