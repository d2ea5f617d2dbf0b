"""`sqlnorm.query`."""

import os

from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.errors import DumpError, UsageError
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
from sqlnorm.querying.answer import Answer, answer_query
from sqlnorm.querying.copies import takes_parquet_as_it_is
from sqlnorm.querying.statements import Parameters, sql_text
from sqlnorm.querying.wiki_sources import with_tables_of_wikis
from sqlnorm.runtime import cache
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.single import SingleOutput


@command
def query(
    sql: Location,
    *sources: Location,
    params: Parameters | None = None,
    output: Location | None = None,
    force: bool = False,
    preview: int | None = None,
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
    bad_dates: BadDates = "refuse",
    sort: bool = True,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Answer:
    """Run DuckDB's SQL on the sources' tables, and on MediaWiki's views over them.

    `sql` is the SQL itself, a Path or "@FILE" that holds it, or "-" for standard input. `params` is
    a list of values for each ? in it, or a dict for each $name.

    The answer holds the rows, unless they are written to the file `output`. Iterate over it to get
    a dict for each row, or call its `to_arrow`, `to_pandas` or `to_polars`. With `preview`, it
    counts all rows but holds only that many, as text.

    `columns` and `where` are as in `convert`. Each other keyword is the option of that name in
    `sqlnorm query --help`, and --no-sort is sort=False.
    """
    options = SourceOptions.among(locals())
    sql = sql_text(sql, sources)
    planner = options.planner()
    with Workspace(Resources(memory, temp_dir, threads), progress, cache.folder()) as workspace:
        try:
            found = options.find_sources(
                with_tables_of_wikis(sources, sql, mirror),
                planner,
                workspace,
                by_ranges=takes_parquet_as_it_is(planner),
            )
        except DumpError as error:
            if os.path.lexists(sql):
                raise UsageError(
                    f"{error.message} {sql} is a path, but the SQL comes first: "
                    "sqlnorm query SQL SOURCE..."
                ) from None
            raise
        file = SingleOutput.at(output, found, allow_scripts=False, force=force) if output else None
        return answer_query(sql, SourceReader(found, planner, workspace), file, preview, params)
