"""convert and check."""

from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, summary
from sqlnorm.cli.bars import progress_bars

DRIFT_FOUND = 3


@click.command()
@options.sources
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    help="A folder, a file whose ending names its format, or - for stdout.  [default: .]",
)
@options.formats
@click.option(
    "--part-size",
    metavar="SIZE",
    help="Split a table into parts with at most this much of rows before compression, such as 1G.",
)
@options.force
@options.reading
@options.selecting
@options.no_sort
@options.table_shape
@options.resources
@options.printing
def convert(sources: tuple[str, ...], as_json: bool, quiet: bool, **given: Any) -> None:
    """Write dumps as CSV, SQL, Parquet or JSONL.

    Without --to it writes CSV and a Postgres script. If anything fails, it writes no file.

    \b
    Examples:
      sqlnorm convert page.sql.gz
      sqlnorm convert backup.sql --to parquet -o tables/
      sqlnorm convert page.sql.gz --to postgres -o - | psql wiki
    """
    options.require_one_use_of_stdout(as_json, given["output"])
    with progress_bars(quiet) as progress:
        report = sqlnorm.convert(*sources, progress=progress, **given)
    summary.show(report, summary.conversion, as_json, quiet)


@click.command()
@options.sources
@click.option("--schema-only", is_flag=True, help="Show the columns and their drift, at once.")
@options.reading
@options.no_sort
@options.resources
@options.printing
def check(sources: tuple[str, ...], as_json: bool, quiet: bool, **given: Any) -> int:
    """Say whether dumps are whole, and how they drift.

    The exit status is 0 if conversion would change nothing, 3 if it would, and 1 for a file that
    cannot be converted.

    \b
    Examples:
      sqlnorm check pagelinks.sql.gz
      sqlnorm check --schema-only --release 1.43 page.sql.gz
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.check(*sources, progress=progress, **given)
    summary.show(report, summary.inspection, as_json, quiet, is_data=True)
    return DRIFT_FOUND if report.has_drift else 0


COMMANDS = (convert, check)
