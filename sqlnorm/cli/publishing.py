"""fetch, publish and verify."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import sqlnorm
from sqlnorm.cli import options, summary
from sqlnorm.cli.bars import progress_bars
from sqlnorm.formats import FORMATS
from sqlnorm.messages import counted, format_size, printable

if TYPE_CHECKING:
    from sqlnorm.reports import FetchReport, PublishReport, VerifyReport

FAILED = 1
_folder = click.Path(file_okay=False)


@click.command()
@click.argument("wiki")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@click.option("--date", metavar="YYYYMMDD", help="This run.  [default: the newest that is done]")
@options.mirror
@click.option("-o", "--output", type=_folder, help="The folder to fill.  [default: .]")
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(list(FORMATS)),
    help="From a site that sqlnorm published. Repeatable.  [default: mysql, or the next best]",
)
@click.option("--list", "list_only", is_flag=True, help="Only show the runs, tables and sizes.")
@options.force
@options.printing
def fetch(wiki: str, tables: tuple[str, ...], as_json: bool, quiet: bool, **given: Any) -> None:
    """Download a wiki's table dumps, all from one run.

    With no TABLE it takes them all. It resumes, checks each file, and skips what is there.

    \b
    Examples:
      sqlnorm fetch enwiki --list
      sqlnorm fetch simplewiki page redirect -o dumps/
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.fetch(wiki, *tables, progress=progress, **given)
    is_list = given["list_only"]
    summary.show(report, _listing if is_list else _fetched, as_json, quiet, is_data=is_list)


def _listing(report: "FetchReport") -> Iterator[str]:
    for run in report.runs:
        yield click.style(f"{report.wiki}/{run.date}", bold=True)
        rows = {name: _sizes(sizes) for name, sizes in run.tables.items()} | run.unfinished
        width = max((len(printable(name)) for name in rows), default=0)
        for name, text in rows.items():
            yield summary.hanging(f"  {printable(name):{width}}  ", printable(text))
        if not rows:
            yield "  no tables"
    yield from (summary.entry("skipped", note) for note in report.notes)


def _sizes(by_format: dict[str, int | None]) -> str:
    words = {name: format_size(size) if size else "done" for name, size in by_format.items()}
    return words.get("sql") or ", ".join(f"{name} {size}" for name, size in words.items())


def _fetched(report: "FetchReport") -> Iterator[str]:
    yield click.style(f"{report.wiki}/{report.date}", bold=True)
    for file in report.files:
        label = "wrote" if file.downloaded else "had"
        yield summary.entry(label, f"{file.path} ({format_size(file.bytes)})")
    yield from (summary.entry("skipped", note) for note in report.notes)
    yield f"Done: {counted(len(report.files), 'file')}, checked."


@click.command()
@click.option("--config", type=click.Path(dir_okay=False), help="A TOML file. Options win over it.")
@click.option(
    "--from",
    "source",
    type=click.Path(),
    metavar="SOURCE",
    help="A folder of WIKI-DATE-TABLE.sql.gz files, a mirror or a mysql:// URL.",
)
@click.option("-o", "--output", type=_folder, help="The site's folder.")
@click.option("--wiki", "wikis", multiple=True, metavar="NAME", help="Only this wiki. Repeatable.")
@click.option(
    "--table",
    "tables",
    multiple=True,
    metavar="NAME",
    help="Only this table. Repeatable.  [default: those that Wikimedia makes public]",
)
@click.option(
    "--remove-table",
    "remove_tables",
    multiple=True,
    metavar="NAME",
    help="Delete from the site this table, which is no longer published. Repeatable.",
)
@click.option("--date", metavar="YYYYMMDD", help="Only this run; or the date of a live one.")
@options.formats
@click.option("--part-size", metavar="SIZE", help="Split tables past this.  [default: 5 GB]")
@click.option("--keep", type=int, metavar="N", help="Complete runs to keep.  [default: all]")
@click.option("--base-url", metavar="URL", help="The site's address, for torrents and feeds.")
@click.option("--jobs", type=int, metavar="N", help="Tables at once.  [default: cores, at most 4]")
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
@options.resources
@options.printing
def publish(as_json: bool, quiet: bool, to: tuple[str, ...], **given: Any) -> int:
    """Keep a static site of normalized tables current.

    Without --to it writes CSV, Postgres, MySQL and Parquet, and each table's changes from the run
    before. It does only what is left to do, so run it from cron. Away from a terminal it prints
    nothing unless a job fails.

    \b
    Examples:
      sqlnorm publish --from dumps/ -o site/
      sqlnorm publish --from https://dumps.wikimedia.org --wiki simplewiki \\
          --keep 3 -o site/
      sqlnorm publish --config mirror.toml
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.publish(progress=progress, formats=to, **given)
    summary.show(report, _published, as_json, quiet or not sys.stderr.isatty())
    for failure in report.failures:
        click.echo(f"error: {failure.subject}: {failure.message}", err=True)
    return FAILED if report.failures else 0


def _published(report: "PublishReport") -> Iterator[str]:
    for job in report.published:
        facts = f"{counted(job.rows, 'row')}, {format_size(job.bytes)}"
        yield summary.entry("wrote", f"{job.wiki}/{job.date}:{job.table} ({facts})")
    yield from (summary.entry("wrote", f"the changes of {table}") for table in report.changes)
    yield from (summary.entry("deleted", run) for run in report.deleted)
    yield from (summary.entry("kept", note) for note in report.kept)
    yield from (summary.entry("skipped", note) for note in report.notes)
    failed = f", {len(report.failures):,} failed" if report.failures else ""
    yield f"{counted(len(report.published), 'table')} new, {report.up_to_date:,} current{failed}."


@click.command()
@click.argument("folder", metavar="SITE_OR_RUN_FOLDER", type=_folder)
@click.option("--deep", is_flag=True, help="Also read the rows: count them, and check key order.")
@options.resources
@options.printing
def verify(folder: str, as_json: bool, quiet: bool, **given: Any) -> int:
    """Check a published site against its indexes.

    Every file that an index lists must be there, with its size and its checksums.

    \b
    Examples:
      sqlnorm verify site/
      sqlnorm verify --deep site/enwiki/20260101
    """
    with progress_bars(quiet) as progress:
        report = sqlnorm.verify(folder, progress=progress, **given)
    for problem in report.problems:
        click.echo(f"error: {problem.path} {problem.message.rstrip('.')}.", err=True)
    summary.show(report, _verified, as_json, quiet)
    return FAILED if report.problems else 0


def _verified(report: "VerifyReport") -> Iterator[str]:
    files = f"{counted(report.files, 'file')} ({format_size(report.bytes)})"
    verdict = counted(len(report.problems), "problem") if report.problems else "all sound"
    yield f"{files} in {counted(report.runs, 'run')}: {verdict}."


COMMANDS = (fetch, publish, verify)
