"""`sqlnorm.diff`."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlnorm.changes.comparison import Comparison
from sqlnorm.changes.diffing import compare_sources
from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.commands.unused_options import refuse_unused
from sqlnorm.errors import UsageError
from sqlnorm.formats import FileName
from sqlnorm.messages import named
from sqlnorm.options import (
    BadDates,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
    Size,
    split_commas,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import DiffReport, FileReport
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.destination import notes_on_compression
from sqlnorm.sinks.single import SingleOutput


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
    now: Moment | None = None,
    release: str | None = None,
    schema: Location | None = None,
    reference: bool = True,
    extra_columns: ExtraColumns | None = None,
    text: Names = (),
    booleans: bool = False,
    lowercase: bool = False,
    bad_dates: BadDates = "refuse",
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
    options = SourceOptions.among(locals())
    start = time.monotonic()
    file_options = {"--level": level is not None, "--force": force}
    if not output:
        refuse_unused(file_options | {"--old-values": old_values}, "without -o")
    elif output == "-":
        refuse_unused(file_options, "with -o -")
    planner = options.planner()
    folder = Path(output).parent if output and output != "-" else None
    with Workspace(Resources(memory, temp_dir, threads), progress, folder) as workspace:
        before = options.find_source(old, planner, workspace)
        after = options.find_source(new, planner, workspace)
        output_at = partial(
            SingleOutput.at, sources=[before, after], allow_scripts=True, force=force, level=level
        )
        file = output_at(output) if output else None
        if file and file.type.format.is_script and (ignore_columns or old_values):
            raise UsageError("--ignore-columns and --old-values cannot be used for a script.")
        further_files: dict[str, SingleOutput] = {}

        def further_output(name: str) -> SingleOutput:
            further_files[name] = output_at(_path_beside(file, name))
            return further_files[name]

        found = compare_sources(
            before,
            after,
            planner,
            workspace,
            file,
            old_values,
            split_commas(ignore_columns),
            further_output=further_output if file else None,
        )
    seconds = round(time.monotonic() - start, 3)
    further = [
        _report(comparison, further_files.get(comparison.header.table), seconds)
        for comparison in found.further
    ]
    report = _report(found.comparison, file, seconds)
    unused = notes_on_compression([file.type], None, level) if file else []
    return replace(report, notes=found.notes + unused, further_tables=further)


def _path_beside(file: SingleOutput | None, table: str) -> Path:
    """Where the changes of one of an XML dump's further tables go."""
    if file is None or file.path is None:
        raise UsageError(
            f"the dumps have several tables, such as {named(table)}, and standard output takes "
            "only one. Name a file with -o.",
            {"table": "Or choose one table with --table."},
        )
    name = FileName.parse(file.path.name)
    return file.path.with_name(f"{name.stem}-{table}{name.ending}")


def _report(comparison: Comparison, file: SingleOutput | None, seconds: float) -> DiffReport:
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
        notes=[],
        seconds=seconds,
    )


def _file_report(file: SingleOutput | None) -> FileReport | None:
    if file is None or file.path is None:
        return None
    return FileReport(str(file.path), file.type.format.name, file.path.stat().st_size)
