"""`sqlnorm check`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing, tables
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.cli.statuses import ExitStatus
from sqlnorm.messages import counted, printable
from sqlnorm.reports import Report, TableReport


@click.command(cls=SectionedCommand)
@options.sources
@click.option(
    "--schema-only", is_flag=True, help="Check and list the columns, without reading rows."
)
@options.reading
@options.rejects
@options.force_rejects
@options.no_sort
@options.resources
@options.summary
def check(sources: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> ExitStatus:
    """Check dumps, and list what conversion would change.

    It reads every row, checks the values and the keys, and compares MediaWiki's tables with
    MediaWiki's schema. The exit status is 0 if conversion would change nothing, 3 if it would
    change something, and 1 if a file is incomplete or cannot be converted.

    \b
    Examples:
      sqlnorm check pagelinks.sql.gz
      sqlnorm check --schema-only --release 1.43 page.sql.gz
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.check(*sources, progress=progress, **keywords)
    summary = _summary(report, keywords["schema"], keywords["schema_only"])
    printing.show(report, summary, as_json, quiet, to_stdout=True)
    return ExitStatus.DRIFT_FOUND if report.has_drift else ExitStatus.OK


def _summary(report: Report, schema_file: str | None, schema_only: bool) -> Iterator[str]:
    yield printing.headline(f"Checked {tables.totals(report.tables)}: {_verdict(report)}")
    yield from tables.source_notes(report)
    yield from tables.references(report.tables, schema_file)
    yield from tables.all_findings_and_notes(report.tables)
    yield from _passed_checks(report)
    if not schema_only:
        yield from tables.table_list(report.tables)
        return
    for table, line in zip(report.tables, tables.table_list(report.tables), strict=True):
        yield line
        yield from _columns(table)


def _verdict(report: Report) -> str:
    drift = [finding for table in report.tables for finding in table.findings if finding.drift]
    if not drift:
        return "no drift"
    return f"conversion would make {counted(len(drift), 'change')}"


def _passed_checks(report: Report) -> Iterator[str]:
    complete = [source.name for source in report.sources if source.complete]
    if len(complete) == 1:
        yield printing.entry("ok", f"{complete[0]} is complete")
    elif complete:
        yield printing.entry("ok", f"{len(complete):,} sources are complete")
    if compared := [table for table in report.tables if table.keys_unique]:
        yield printing.entry("ok", tables.about(compared, report.tables, "every key is unique"))


def _columns(table: TableReport) -> Iterator[str]:
    width = max(len(printable(column.name)) for column in table.columns)
    for column in table.columns:
        text = f"{printable(column.name):{width}}  {column.type}"
        if not column.nullable:
            text += " NOT NULL"
        yield printing.entry("column", text, wrap=False)
