"""`sqlnorm convert`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing, tables
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.next_steps import next_steps
from sqlnorm.reports import (
    Report,
)


@click.command()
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

    Without --to it writes CSV and a Postgres script, or Parquet for an XML dump. If anything fails,
    it writes no file.

    \b
    Examples:
      sqlnorm convert page.sql.gz
      sqlnorm convert backup.sql --to parquet -o tables/
      sqlnorm convert backup.sql -o backup.pg.sql
      sqlnorm convert page.sql.gz --to postgres -o - | psql wiki
      sqlnorm convert wiki.xml.bz2 --where "page_namespace = 10" -o some.xml
    """
    options.require_one_use_of_stdout(as_json, keywords["output"])
    with progress_bars(quiet) as progress:
        report = sqlnorm.convert(*sources, progress=progress, **keywords)
    printing.show(
        report, _summary(report, keywords["schema"], keywords["data_only"]), as_json, quiet
    )


def _summary(report: Report, schema_file: str | None, data_only: bool) -> Iterator[str]:
    yield printing.headline(f"Converted {tables.totals(report.tables)}", report.seconds)
    yield from tables.source_notes(report)
    yield from tables.changes_and_notes(report.tables)
    yield from tables.references(report.tables, schema_file)
    yield from tables.table_list(report.tables)
    yield from tables.files_written(report.tables)
    yield from next_steps(report.tables, data_only=data_only)
