"""`sqlnorm convert`."""

from collections.abc import Iterator, Mapping
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing, tables
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.cli.next_steps import next_steps
from sqlnorm.reports import Report


@click.command(cls=SectionedCommand)
@options.sources
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    help="A folder, a file whose ending gives the format, or - for stdout.  [default: .]",
)
@options.file_types()
@click.option(
    "--part-size",
    metavar="SIZE",
    help="Split each table into parts of at most this size before compression, such as 1G. "
    "K, M and G are powers of 1024.",
)
@options.force
@options.reading
@options.lowercase
@options.rejects
@options.left_out
@options.selecting
@options.no_sort
@options.no_constraints
@options.table_shape
@options.resources
@options.summary
def convert(sources: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Write dumps as CSV, SQL, Parquet, JSONL or MediaWiki's XML.

    Each table gets its own files, with its rows sorted by key. Without --to, these are a CSV file
    and a Postgres script, or a Parquet file for an XML dump. If anything fails, no file is written.

    \b
    Examples:
      sqlnorm convert page.sql.gz
      sqlnorm convert backup.sql --to parquet -o tables/
      sqlnorm convert backup.sql -o backup.pg.sql
      sqlnorm convert page.sql.gz --to postgres -o - | psql wiki
      sqlnorm convert wiki.xml.bz2 --where "page_namespace = 10" -o some.xml
    """
    options.require_one_use_of_stdout(as_json, keywords["output"])
    with progress_bars(quiet, keywords["output"]) as progress:
        report = sqlnorm.convert(*sources, progress=progress, **keywords)
    printing.show(report, _summary(report, keywords), as_json, quiet)


def _summary(report: Report, keywords: Mapping[str, Any]) -> Iterator[str]:
    yield printing.headline(f"Converted {tables.totals(report.tables)}", report.seconds)
    yield from tables.source_notes(report)
    yield from tables.references(report.tables, keywords["schema"])
    yield from tables.changes_and_notes(report.tables)
    yield from tables.short_table_list(report.tables)
    yield from tables.files_written(report.tables)
    yield from next_steps(
        report.tables,
        data_only=keywords["data_only"],
        is_incomplete=any(source.complete is False for source in report.sources),
        csv_options=_csv_options(keywords),
    )


def _csv_options(keywords: Mapping[str, Any]) -> list[str]:
    """The options that decide column types, which a CSV file does not record."""
    arguments = []
    if not keywords["reference"]:
        arguments.append("--no-reference")
    if keywords["booleans"]:
        arguments.append("--booleans")
    return arguments
