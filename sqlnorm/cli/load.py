"""`sqlnorm load`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing, tables
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.database_summary import database_changes
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.reports import Report


@click.command(cls=SectionedCommand)
@options.sources
@options.into(required=True)
@options.db_schema
@click.option("--replace", is_flag=True, help="Replace tables that already exist.")
@options.engine
@options.reading
@options.lowercase
@options.rejects
@options.left_out
@options.force_rejects
@options.selecting
@options.no_sort
@options.no_constraints
@options.table_shape
@options.resources
@options.jobs
@options.summary
def load(sources: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Load dumps into Postgres, MySQL, DuckDB or SQLite.

    Each table is loaded completely or not at all, and readers see the old table until the new one
    is ready. After an interruption, run the same command to load the remaining tables. Except in
    MySQL, a wiki also gets views, such as links and redirects, that show page titles beside ids.

    \b
    Examples:
      sqlnorm load page.sql.gz pagelinks.sql.gz --into postgresql:///wiki
      sqlnorm load backup.sql --into mysql://me@localhost/shop --replace
      sqlnorm load dumps/ --into wiki.duckdb
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.load(*sources, progress=progress, **keywords)
    printing.show(report, _summary(report, keywords["schema"]), as_json, quiet)


def _summary(report: Report, schema_file: str | None) -> Iterator[str]:
    loaded = tables.totals(report.tables) if report.tables else "nothing"
    yield printing.headline(f"Loaded {loaded} into {report.into}", report.seconds)
    yield from database_changes(report, schema_file)
