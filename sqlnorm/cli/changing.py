"""diff, apply and sync."""

from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, summary
from sqlnorm.cli.bars import progress_bars


@click.command()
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
    help="Hide changes to these. The result is a report, which cannot be applied.",
)
@click.option("--key", multiple=True, metavar="A,B", help="Match rows by these columns.")
@options.level
@options.force
@options.reading
@options.selecting
@options.resources
@options.printing
def diff(old: str, new: str, as_json: bool, quiet: bool, **given: Any) -> None:
    """Find the rows that changed between two dumps of a table.

    Without -o it only counts them.

    \b
    Examples:
      sqlnorm diff jan/page.sql.gz feb/page.sql.gz -o page-changes.parquet
      sqlnorm diff jan/page.sql.gz feb/page.sql.gz -o - --old-values \\
          --ignore-columns page_touched,page_links_updated
    """
    options.require_one_use_of_stdout(as_json, given["output"])
    with progress_bars(quiet) as progress:
        report = sqlnorm.diff(old, new, progress=progress, **given)
    summary.show(report, summary.difference, as_json, quiet, is_data=not given["output"])


@click.command()
@click.argument("changes", metavar="CHANGES...", nargs=-1, required=True, type=click.Path())
@options.into(required=False)
@options.db_schema
@click.option(
    "--onto", metavar="OLD", type=click.Path(), help="Rebuild the new file from this one."
)
@click.option("-o", "--output", metavar="NEW", type=click.Path(), help="As in convert, for --onto.")
@options.formats
@options.force
@options.reading
@options.selecting
@options.table_shape
@options.resources
@options.printing
def apply(changes: tuple[str, ...], as_json: bool, quiet: bool, **given: Any) -> None:
    """Apply change sets to a database, or to an old file.

    They apply in the order given, all or nothing, and only to the content that they start from.
    The options for reading and writing files are for --onto.

    \b
    Examples:
      sqlnorm apply feb.parquet mar.parquet --into postgresql:///wiki
      sqlnorm apply feb.parquet --onto jan/page.parquet -o feb/page.csv.xz
    """
    options.require_one_use_of_stdout(as_json, given["output"])
    with progress_bars(quiet) as progress:
        report = sqlnorm.apply(*changes, progress=progress, **given)
    summary.show(report, summary.loading, as_json, quiet)


@click.command()
@click.argument("wiki")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@options.mirror
@options.into(required=True)
@options.db_schema
@click.option(
    "--replace", is_flag=True, help="Also replace tables that were changed, or are not this wiki's."
)
@options.engine
@options.no_indexes
@options.resources
@options.printing
def sync(wiki: str, tables: tuple[str, ...], as_json: bool, quiet: bool, **given: Any) -> None:
    """Bring a database to a mirror's newest run.

    A table follows the mirror's change sets where they reach, and is loaded in full where they do
    not. Columns that you added keep their values. With no TABLE it takes all of the run's.

    \b
    Example:
      sqlnorm sync simplewiki page pagelinks --into postgresql:///wiki \\
          --mirror https://example.org/dumps
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.sync(wiki, *tables, progress=progress, **given)
    summary.show(report, summary.loading, as_json, quiet)


COMMANDS = (diff, apply, sync)
