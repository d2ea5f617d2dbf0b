"""`sqlnorm.show`."""

import os
from dataclasses import replace

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.options import (
    BadDates,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
)
from sqlnorm.progress import Progress
from sqlnorm.querying.overview import Overview, overview_of
from sqlnorm.runtime.workspace import Workspace

_DEFAULT_ROWS = 5


@command
def show(
    *sources: Location,
    table: Names = (),
    rows: int | None = None,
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
    mirror: str | None = None,
    progress: Progress | None = None,
) -> Overview:
    """List the sources' tables, with their rows, sizes, keys and columns.

    Each table also gets its first `rows` rows: by default 5 with `table`, and otherwise none.
    Each keyword is the option of that name in `sqlnorm show --help`.
    """
    options = SourceOptions.among(locals())
    if rows is None:
        rows = _DEFAULT_ROWS if table else 0
    if rows < 0:
        raise UsageError("--rows must be 0 or more.")
    # Only all rows could tell that a dead column is empty.
    planner = replace(options, extra_columns=extra_columns or "keep").planner()
    with Workspace(Resources(), progress) as workspace:
        try:
            found = options.find_sources(sources, planner, workspace)
        except DumpError as error:
            if not table and len(sources) > 1 and not os.path.lexists(sources[-1]):
                error.advice["table"] = "If the last argument is a table, put --table before it."
            raise
        return overview_of(found, planner, workspace, rows)
