"""`sqlnorm diff`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.database_summary import change_counts
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.messages import counted
from sqlnorm.reports import DiffReport


@click.command(cls=SectionedCommand)
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path())
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    help="A .parquet, .csv, .jsonl, .pg.sql or .mysql.sql file, or - for CSV on stdout.",
)
@click.option("--old-values", is_flag=True, help="Add each row's values before the change.")
@click.option(
    "--ignore-columns",
    multiple=True,
    metavar="A,B",
    help="Ignore changes to these columns. The result cannot be applied.",
)
@click.option("--key", multiple=True, metavar="A,B", help="Match rows by these columns.")
@options.level
@options.force
@options.reading
@options.lowercase
@options.selecting
@options.resources
@options.summary
def diff(old: str, new: str, as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Find the rows that changed between two dumps of a table.

    Without -o, it only counts them. With -o, it writes a change set for `sqlnorm apply` (.parquet),
    a script for a database's client (.pg.sql, .mysql.sql), or rows to read (.csv, .jsonl).

    \b
    Examples:
      sqlnorm diff jan/page.sql.gz feb/page.sql.gz -o page-changes.parquet
      sqlnorm diff jan/page.sql.gz feb/page.sql.gz -o - --old-values \\
          --ignore-columns page_touched,page_links_updated
    """
    options.require_one_use_of_stdout(as_json, keywords["output"])
    with progress_bars(quiet, keywords["output"]) as progress:
        report = sqlnorm.diff(old, new, progress=progress, **keywords)
    printing.show(report, _summary(report), as_json, quiet, to_stdout=not keywords["output"])


def _summary(report: DiffReport) -> Iterator[str]:
    counts = change_counts(report.inserted, report.updated, report.deleted)
    now = counted(report.rows, "row")
    yield printing.headline(f"{report.table}: {counts}; {now} now", report.seconds)
    for column, count in report.column_changes.items():
        yield printing.entry("changed", f"{column} in {counted(count, 'row')}")
    yield from printing.entries("note", report.notes)
    if report.file and report.file.path != "-":
        yield printing.file_entry("wrote", report.file.path, report.file.bytes)
    for further in report.further_tables:
        yield from _summary(further)
