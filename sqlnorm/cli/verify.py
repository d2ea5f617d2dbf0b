"""`sqlnorm verify`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.comparison_summary import comparison_summary
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.cli.statuses import ExitStatus
from sqlnorm.messages import counted, format_size, printable
from sqlnorm.reports import VerifyReport


@click.command(cls=SectionedCommand)
@options.sources
@click.option(
    "--against",
    type=click.Path(),
    metavar="DATABASE",
    help="postgresql://..., mysql://..., FILE.duckdb or FILE.sqlite.",
)
@click.option("--deep", is_flag=True, help="In a site, also count the rows and check their order.")
@click.option("--db-schema", metavar="NAME", help="The schema in Postgres or DuckDB.")
@options.reading
@options.lowercase
@options.rejects
@click.option("-f", "--force", is_flag=True, help="Overwrite the file of --rejects.")
@options.selecting
@options.no_sort
@options.resources
@options.summary
def verify(sources: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> ExitStatus:
    """Compare dumps with a database, or check a published site.

    With --against, every value of every table is compared, whichever tool loaded the database.
    Nothing is written to it. Pass the options that chose and shaped the tables in the load.

    Otherwise SOURCE is the folder of a site or a run. Every file that an index lists must exist,
    and have the listed size and checksums.

    \b
    Examples:
      sqlnorm verify shop.sql.gz --against postgresql:///shop
      sqlnorm verify site/
      sqlnorm verify --deep site/enwiki/20260101
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.verify(*sources, progress=progress, **keywords)
    summary = comparison_summary(report) if report.against else _site_summary(report)
    printing.show(report, summary, as_json, quiet)
    for problem in report.problems:
        text = f"{printable(problem.path)} {problem.message.rstrip('.')}."
        click.echo(printing.wrapped("error: ", text), err=True)
    return ExitStatus.FAILED if report.problems else ExitStatus.OK


def _site_summary(report: VerifyReport) -> Iterator[str]:
    files = f"{counted(report.files, 'file')} ({format_size(report.bytes)})"
    verdict = counted(len(report.problems), "problem") if report.problems else "no problems"
    yield printing.headline(f"Checked {files} in {counted(report.runs, 'run')}: {verdict}")
