"""`sqlnorm publish`."""

import shlex
import sys
from collections.abc import Iterator
from typing import Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.statuses import ExitStatus
from sqlnorm.errors import UsageError
from sqlnorm.formats import FORMATS
from sqlnorm.messages import counted, format_size
from sqlnorm.reports import PublishReport


@click.command(context_settings={"allow_extra_args": True})
@click.option(
    "--config",
    type=click.Path(dir_okay=False),
    help="A TOML file of settings. Options override it.",
)
@click.option(
    "--from",
    "source",
    type=click.Path(),
    metavar="SOURCE",
    help="A folder of dumps named like enwiki-20260101-page.sql.gz, a mirror's URL, or a "
    "mysql:// URL.",
)
@click.option("-o", "--output", type=options.FOLDER, help="The site's folder.")
@click.option("--wiki", "wikis", multiple=True, metavar="NAME", help="Only this wiki. Repeatable.")
@click.option(
    "--table",
    "tables",
    multiple=True,
    metavar="NAME",
    help="Only this table or XML dump. Repeatable.  [default: the public SQL tables]",
)
@click.option(
    "--withdraw",
    multiple=True,
    metavar="[WIKI:]TABLE[.COLUMN]",
    help="Delete this from every run of the site, and keep it out of later ones. Repeatable.",
)
@click.option(
    "--date", metavar="YYYYMMDD", help="Only this run. For a live database, the run's date."
)
@options.file_types(keyword="formats", formats=FORMATS)
@click.option(
    "--part-size",
    metavar="SIZE",
    help="Split larger tables into parts. K, M and G are powers of 1024.  "
    "[default: 5,000,000,000 bytes]",
)
@click.option(
    "--keep",
    type=int,
    metavar="N",
    help="Delete a run once N complete newer ones replace it.  [default: keep all]",
)
@click.option(
    "--base-url", metavar="URL", help="The site's public address, for torrents and feeds."
)
@click.option(
    "--jobs", type=int, metavar="N", help="Tables to publish at once.  [default: cores, at most 4]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@options.resources
@options.summary
def publish(as_json: bool, quiet: bool, **keywords: Any) -> ExitStatus:
    """Build or update a static site of normalized tables.

    By default each table is written as CSV, as scripts for Postgres and MySQL, and as Parquet, with
    its changes since the previous run. An XML dump is written only as Parquet. Any web server can
    serve the site.

    What is already published is skipped, so you can run this from cron. Outside a terminal it
    prints only errors and warnings.

    \b
    Examples:
      sqlnorm publish --from dumps/ -o site/
      sqlnorm publish --from https://dumps.wikimedia.org --wiki simplewiki \\
          --keep 3 -o site/
      sqlnorm publish --config mirror.toml
    """
    if click.get_current_context().args:  # Other commands take their source as an argument.
        raise UsageError(
            "publish takes no arguments, only options. Name the source with --from, and repeat "
            "--wiki or --table for each name."
        )
    with progress_bars(quiet) as progress:
        report = sqlnorm.publish(progress=progress, **keywords)
    if report.dry_run:
        printing.show(report, _preview(report), as_json, quiet, to_stdout=True)
    else:
        on_terminal = sys.stderr.isatty()
        printing.show(report, _summary(report), as_json, quiet or not on_terminal)
        # Only with new tables, or cron would send the same mail every night.
        if report.published and not (on_terminal or quiet or as_json):
            for table in report.unlisted:
                click.echo(f"warning: the site still has {_unlisted(table)}", err=True)
    for warning in report.warnings:
        click.echo(printing.wrapped("warning: ", warning), err=True)
    for failure in report.failures:
        click.echo(printing.wrapped("error: ", f"{failure.subject}: {failure.message}"), err=True)
    return ExitStatus.FAILED if report.failures else ExitStatus.OK


def _preview(report: PublishReport) -> Iterator[str]:
    tables = [f"{job.wiki}/{job.date}:{job.table}" for job in report.published]
    yield printing.headline(
        f"Would publish {counted(len(tables), 'table')}; {report.up_to_date:,} already up to date. "
        "Nothing was changed"
    )
    yield from printing.entries("remove", report.withdrawn)
    yield from printing.entries("delete", report.deleted)
    yield from _left_alone(report)
    yield from printing.entries("write", tables)
    # Columns and keys are known for certain only once the rows have been read.
    changes = [f"{each}, if its columns and key stay the same" for each in _change_sets(report)]
    yield from printing.entries("write", changes)
    yield from _not_compared(report)


def _change_sets(report: PublishReport) -> list[str]:
    return [f"the changes of {table}" for table in sorted(report.changes)]


def _not_compared(report: PublishReport) -> Iterator[str]:
    for table, reason in sorted(report.not_compared.items()):
        yield printing.entry("note", f"no change set for {table}: {reason}")


def _unlisted(table: str) -> str:
    return f"{table}, which the settings no longer ask for. To delete it, use --withdraw."


def _left_alone(report: PublishReport) -> Iterator[str]:
    yield from printing.entries("kept", report.kept)
    yield from printing.entries("kept", map(_unlisted, report.unlisted))
    yield from printing.entries("skipped", report.notes)


def _summary(report: PublishReport) -> Iterator[str]:
    published = counted(len(report.published), "table")
    counts = f"Published {published}; {report.up_to_date:,} already up to date"
    if report.failures:
        counts += f"; {len(report.failures):,} failed"
    yield printing.headline(counts)
    yield from printing.entries("removed", report.withdrawn)
    yield from printing.entries("deleted", report.deleted)
    yield from _left_alone(report)
    for job in sorted(report.published, key=lambda job: (job.wiki, job.date, job.table)):
        size = f"{counted(job.rows, 'row')}, {format_size(job.bytes)}"
        yield printing.entry("wrote", f"{job.wiki}/{job.date}:{job.table} ({size})")
    yield from printing.entries("wrote", _change_sets(report))
    yield from _not_compared(report)
    if report.published:
        command = f"python3 -m http.server -b 127.0.0.1 -d {shlex.quote(report.site)}"
        yield printing.entry("view", command, wrap=False)
