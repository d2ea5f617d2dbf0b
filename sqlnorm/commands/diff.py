import time
from collections.abc import Sequence
from typing import Any

from sqlnorm.changes.diffing import compare_sources
from sqlnorm.changes.writers import WRITERS
from sqlnorm.commands.sources import find_sources
from sqlnorm.commands.unused_options import given_options, refuse_unused
from sqlnorm.errors import UsageError
from sqlnorm.normalize.job import Job
from sqlnorm.options import Location, Options, comma_list
from sqlnorm.report import DiffReport, FileReport
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source


def one_source(location: Location | Source, options: Options) -> Source:
    """The source at a location, which must hold only one."""
    first, *others = find_sources([location], options)
    if others:
        raise UsageError(f"{location} holds several sources. Name one of them.")
    return first


def diff(
    old: Location | Source,
    new: Location | Source,
    *,
    output: Location | None = None,
    old_values: bool = False,
    ignore_columns: str | Sequence[str] = (),
    level: int | None = None,
    force: bool = False,
    **options: Any,
) -> DiffReport:
    """Compare two dumps of a table by key, and write the changes to `output`, if there is one."""
    start, settings = time.monotonic(), Options(**options)
    if not settings.sort:
        raise UsageError("a diff needs the rows sorted.")
    refuse_unused(given_options(settings) & {"indexes", "data_only"}, "on a diff")
    writing = {"old_values": old_values, "level": level is not None, "force": force}
    if not output:
        refuse_unused([name for name, is_given in writing.items() if is_given], "without -o")
    elif output == "-":
        refuse_unused([name for name in ("level", "force") if writing[name]], "with -o -")
    before, after = one_source(old, settings), one_source(new, settings)
    inputs = [*before.paths, *after.paths]
    file = (
        SingleOutput.at(output, list(WRITERS), inputs, force=force, level=level) if output else None
    )
    if file and file.target.format.is_script and (ignore_columns or old_values):
        raise UsageError("--ignore-columns and --old-values are for reading, not for scripts.")
    with Job(settings, near=file.path.parent if file and file.path else None) as job:
        ignored = comma_list(ignore_columns)
        comparison, notes = compare_sources(job, before, after, file, old_values, ignored)
    header = comparison.header
    written = None
    if file and file.path:
        written = FileReport(str(file.path), file.target.format.name, file.path.stat().st_size)
    return DiffReport(
        table=header.table,
        key=list(header.key),
        rows=header.rows,
        inserted=header.inserted,
        updated=header.updated,
        deleted=header.deleted,
        column_changes=dict(comparison.column_changes.most_common()),
        file=written,
        notes=notes,
        seconds=round(time.monotonic() - start, 3),
    )
