"""`sqlnorm apply`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing, tables
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.database_summary import applied_changes, database_changes
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.messages import counted, without_secrets
from sqlnorm.reports import Report


@click.command(cls=SectionedCommand)
@click.argument("changes", metavar="CHANGES...", nargs=-1, required=True, type=click.Path())
@options.into(required=False)
@options.db_schema
@click.option(
    "--onto", metavar="OLD", type=click.Path(), help="Apply the changes to this file, and write -o."
)
@click.option(
    "-o", "--output", metavar="NEW", type=click.Path(), help="The file or folder to write."
)
@options.file_types()
@options.force
@options.reading
@options.lowercase
@options.selecting
@options.no_constraints
@options.table_shape
@options.resources
@options.summary
def apply(changes: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Apply change sets to a database, or to an old file.

    A change set is a .parquet file from `sqlnorm diff`. Several are applied in the order given, and
    if one fails, nothing is changed. The table must have exactly the rows that the first one starts
    from. The options for reading and writing files apply only with --onto.

    CHANGES may also be Wikimedia's daily adds-changes files, which add new revisions to a table of
    revisions. Those files do not include page moves or deletions.

    \b
    Examples:
      sqlnorm apply feb.parquet mar.parquet --into postgresql:///wiki
      sqlnorm apply feb.parquet --onto jan/page.parquet -o feb/page.csv.xz
    """
    options.require_one_use_of_stdout(as_json, keywords["output"])
    with progress_bars(quiet, keywords["output"]) as progress:
        report = sqlnorm.apply(*changes, progress=progress, **keywords)
    printing.show(report, _summary(report, keywords["onto"]), as_json, quiet)


def _summary(report: Report, onto: str | None) -> Iterator[str]:
    applied = f"Applied {counted(len(report.applied), 'change set')}"
    if not onto:
        yield printing.headline(f"{applied} to {report.into}", report.seconds)
        yield from database_changes(report)
        return
    yield printing.headline(f"{applied} to {without_secrets(onto)}", report.seconds)
    yield from applied_changes(report)
    yield from tables.source_notes(report)
    yield from tables.changes_and_notes(report.tables)
    yield from tables.table_list(report.tables)
    yield from tables.files_written(report.tables)
