"""load."""

from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, summary
from sqlnorm.cli.bars import progress_bars


@click.command()
@options.sources
@options.into(required=True)
@options.db_schema
@click.option("--replace", is_flag=True, help="Replace tables that exist.")
@options.engine
@options.reading
@options.selecting
@options.no_sort
@options.table_shape
@options.resources
@options.printing
def load(sources: tuple[str, ...], as_json: bool, quiet: bool, **given: Any) -> None:
    """Load dumps into Postgres, MySQL or a DuckDB file.

    Each table is all or nothing, and readers keep the old one until the new one is whole. After an
    interruption, the same command goes on with the tables that are left. In Postgres and DuckDB,
    MediaWiki's tables also get views with titles, such as links and redirects.

    \b
    Examples:
      sqlnorm load page.sql.gz pagelinks.sql.gz --into postgresql:///wiki
      sqlnorm load backup.sql --into mysql://me@localhost/shop --replace
      sqlnorm load dumps/ --into wiki.duckdb
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.load(*sources, progress=progress, **given)
    summary.show(report, summary.loading, as_json, quiet)


COMMANDS = (load,)
