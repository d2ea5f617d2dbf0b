"""`sqlnorm.show`."""

from sqlnorm.commands import command
from sqlnorm.errors import UsageError
from sqlnorm.normalize.planner import Planner
from sqlnorm.options import (
    BadDates,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
    Selection,
    Shape,
    as_tuple,
)
from sqlnorm.progress import Progress
from sqlnorm.querying.overview import Overview, overview_of
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.locations import find_sources


@command
def show(
    *sources: Location,
    table: Names = (),
    rows: int = 5,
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

    The tables that `table` names also get their first `rows` rows. Each keyword is the option of
    that name in `sqlnorm show --help`.
    """
    if rows < 0:
        raise UsageError("--rows must be 0 or more.")
    selection = Selection.of(table, exclude_table, database, (), None, allow_incomplete, now=now)
    shape = Shape(
        release,
        schema,
        reference,
        extra_columns or "keep",  # Only all rows could tell that a dead column is empty.
        as_tuple(text),
        booleans=booleans,
        bad_dates=bad_dates,
    )
    planner = Planner(selection, shape)
    with Workspace(Resources(), progress) as workspace:
        found = find_sources(
            sources, planner.references.define, mirror, workspace.progress, workspace.temp_dir
        )
        return overview_of(found, planner, workspace, rows if table else 0)
