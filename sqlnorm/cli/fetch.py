"""`sqlnorm fetch`."""

from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.formats import FORMATS
from sqlnorm.messages import counted, format_size, printable
from sqlnorm.reports import FetchReport


@click.command()
@click.argument("wiki")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@click.option(
    "--date", metavar="YYYYMMDD", help="The run to download.  [default: the newest finished one]"
)
@options.mirror
@click.option(
    "-o", "--output", type=options.FOLDER, help="The folder to download into.  [default: .]"
)
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(list(FORMATS)),
    help="The format to take from a site that `sqlnorm publish` made. Repeatable.  "
    "[default: mysql, else parquet, else csv]",
)
@click.option("--list", "list_only", is_flag=True, help="Only list the runs, tables and sizes.")
@options.force
@options.summary
def fetch(wiki: str, tables: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """Download a wiki's dumps, all from one run.

    WIKI is a database name, such as enwiki for the English Wikipedia. A run is the wiki's dumps of
    one date. TABLE is a SQL table, or an XML dump such as content-current, content-history,
    pages-articles or pages-logging. Without a TABLE, all SQL tables are downloaded.

    Each file is checked against its checksum. Run the command again to resume it: files that are
    already there are skipped.

    \b
    Examples:
      sqlnorm fetch enwiki --list
      sqlnorm fetch simplewiki page redirect -o dumps/
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.fetch(wiki, *tables, progress=progress, **keywords)
    if keywords["list_only"]:
        printing.show(report, _listing(report), as_json, quiet, to_stdout=True)
    else:
        printing.show(report, _summary(report), as_json, quiet)


def _summary(report: FetchReport) -> Iterator[str]:
    files, run = counted(len(report.files), "file"), f"{report.wiki}/{report.date}"
    if any(file.downloaded for file in report.files):
        yield printing.headline(f"Fetched and verified {files} of {run}")
    else:
        yield printing.headline(f"Verified {files} of {run}; there was nothing to download")
    yield from printing.entries("skipped", report.notes)
    for file in report.files:
        yield printing.file_entry("wrote" if file.downloaded else "kept", file.path, file.bytes)


def _listing(report: FetchReport) -> Iterator[str]:
    for run in report.runs:
        yield click.style(f"{report.wiki}/{run.date}", bold=True)
        statuses = {name: _sizes(sizes) for name, sizes in run.tables.items()} | run.unfinished
        width = max((len(printable(name)) for name in statuses), default=0)
        for name, status in sorted(statuses.items()):
            yield printing.wrapped(f"  {printable(name):{width}}  ", printable(status))
        if not statuses:
            yield "  no tables"
    yield from printing.entries("skipped", report.notes)


def _sizes(by_format: dict[str, int | None]) -> str:
    """A table's size in each format. Wikimedia has only its dump, which needs no label."""
    sizes = {name: format_size(size) if size else "done" for name, size in by_format.items()}
    if "sql" in sizes:
        return sizes["sql"]
    if list(sizes) == ["xml"]:
        return sizes["xml"]
    return ", ".join(f"{name} {size}" for name, size in sizes.items())
