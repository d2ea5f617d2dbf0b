"""`sqlnorm.convert`."""

import os

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.rejects import RejectsFile, writing_rejects
from sqlnorm.options import (
    BadDates,
    DdlOptions,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
    Size,
    as_tuple,
    parse_size_option,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.conversion import Conversion
from sqlnorm.sinks.destination import Destination
from sqlnorm.sinks.file_set import WriteOptions
from sqlnorm.sinks.left_out import writing_left_out


@command
def convert(
    *sources: Location,
    output: Location | None = None,
    to: Names = (),
    compress: str | None = None,
    level: int | None = None,
    part_size: Size | None = None,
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
    rejects: Location | None = None,
    left_out: Location | None = None,
    sort: bool = True,
    indexes: bool = True,
    constraints: bool = True,
    data_only: bool = False,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Write every table of the sources in each format. If anything fails, no file is written.

    Without `to`, the formats are CSV and a Postgres script, or Parquet for an XML dump. Each
    keyword is the option of that name in `sqlnorm convert --help`, and --no-sort is sort=False.
    """
    options = SourceOptions.among(locals())
    size = None if part_size is None else parse_size_option("--part-size", part_size)
    destination = Destination(output, as_tuple(to), compress, force=force, in_parts=bool(size))
    writing = WriteOptions(destination.types, level, DdlOptions(indexes, data_only, constraints))
    if writing.xml_type and not sort:
        raise UsageError("XML keeps a page's revisions together, so --no-sort cannot go with it.")
    if writing.without_xml().types:
        planner, unwanted = options.planner(), []
    else:
        from sqlnorm.changes.records import RECORDS
        from sqlnorm.sinks.xml.document import follows_revisions

        # A database that sqlnorm has loaded holds its records too.
        planner, unwanted = options.planner(is_exempt=follows_revisions), [RECORDS]
    resources = Resources(memory, temp_dir, threads)
    with timed_report() as report, Workspace(resources, progress, destination.folder) as workspace:
        try:
            found = options.find_sources(sources, planner, workspace)
        except DumpError as error:
            if output is None and len(sources) > 1 and not os.path.lexists(sources[-1]):
                error.advice["output"] = "If the last argument is the output, put -o before it."
            raise
        rejects_file = RejectsFile(rejects, found, output, force=force) if rejects else None
        reader = SourceReader(found, planner, workspace, rejects_file)
        if any(file_type.format.is_script for file_type in destination.types):
            reader.separate_databases()
        inputs = [path for source in found for path in source.paths]
        with (
            Conversion(destination, writing, workspace, inputs, size) as conversion,
            writing_rejects(rejects_file, conversion.files),
            writing_left_out(
                left_out,
                conversion.files,
                found,
                report,
                others=(output, rejects, schema),
                force=force,
            ),
        ):
            conversion.convert(reader, report, unwanted)
    return report
