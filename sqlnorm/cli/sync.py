"""`sqlnorm sync`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.database_summary import database_changes
from sqlnorm.messages import counted
from sqlnorm.reports import Report


@click.command()
@click.argument("wiki")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@options.mirror
@options.into(required=True)
@options.db_schema
@click.option(
    "--replace",
    is_flag=True,
    help="Also replace tables that were edited, or are not from this wiki.",
)
@options.engine
@options.no_indexes
@options.no_constraints
@options.resources
@options.jobs
@options.summary
def sync(wiki: str, tables: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Update a database to a wiki's newest dump on a mirror.

    A table is updated with the mirror's change sets if possible, and otherwise loaded in full.
    Columns that you added keep their values. Without a TABLE, it syncs all of the SQL tables.

    \b
    Example:
      sqlnorm sync simplewiki page pagelinks --into postgresql:///wiki \\
          --mirror https://example.org/dumps
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.sync(wiki, *tables, progress=progress, **keywords)
    printing.show(report, _summary(report), as_json, quiet)


def _summary(report: Report) -> Iterator[str]:
    loaded = {table.name for table in report.tables}
    updated = {change.table for change in report.applied}
    changed = counted(len(loaded | updated), "table")
    yield printing.headline(f"Updated {changed} in {report.into}", report.seconds)
    yield from database_changes(report)
