"""`sqlnorm verify`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.statuses import ExitStatus
from sqlnorm.messages import counted, format_size
from sqlnorm.reports import (
    VerifyReport,
)


@click.command()
@click.argument("folder", metavar="SITE_OR_RUN_FOLDER", type=options.FOLDER)
@click.option("--deep", is_flag=True, help="Also count the rows, and check their order.")
@options.resources
@options.summary
def verify(folder: str, as_json: bool, quiet: bool, **keywords: Any) -> ExitStatus:
    """Check a published site against its indexes.

    Every file that an index lists must exist, and have the listed size and checksums.

    \b
    Examples:
      sqlnorm verify site/
      sqlnorm verify --deep site/enwiki/20260101
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.verify(folder, progress=progress, **keywords)
    printing.show(report, _summary(report), as_json, quiet)
    for problem in report.problems:
        click.echo(f"error: {problem.path} {problem.message.rstrip('.')}.", err=True)
    return ExitStatus.FAILED if report.problems else ExitStatus.OK


def _summary(report: VerifyReport) -> Iterator[str]:
    files = f"{counted(report.files, 'file')} ({format_size(report.bytes)})"
    verdict = counted(len(report.problems), "problem") if report.problems else "no problems"
    yield printing.headline(f"Checked {files} in {counted(report.runs, 'run')}: {verdict}")
