"""`sqlnorm.read`."""

import inspect

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.normalize.reader import SourceReader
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
from sqlnorm.querying.table_reader import TableReader
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.locations import only_source


@command
def read(
    source: Location,
    table: str | None = None,
    *,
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
    bad_dates: BadDates = "refuse",
    sort: bool = True,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> TableReader:
    """Open one table of a source. Its rows are read when they are first asked for.

    `table` chooses among those of a file or a folder. Each keyword is the option of that name in
    `sqlnorm convert --help`, and --no-sort is sort=False.
    """
    options = SourceOptions.among(locals() | {"table": table or ()})
    planner = options.planner()
    workspace = Workspace(Resources(memory, temp_dir, threads), progress)
    found = options.find_sources([source], planner, workspace)
    folder_notes = [note for each in found for note in each.notes]
    reader = SourceReader(found, planner, workspace)
    if len(found) > 1 and not planner.selection.tables.is_default:
        found = reader.sources_with_tables()
    return TableReader(
        only_source(source, found),
        reader,
        folder_notes=folder_notes,
        options=inspect.signature(read).parameters,
    )
