"""`sqlnorm cache`."""

import shutil
import sys
from collections.abc import Iterator

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.messages import format_size, printable
from sqlnorm.reports import CacheReport

_SHORTEST_PATH = 20  # Fewer characters would hardly identify a file.


@click.command()
@click.option("--clear", is_flag=True, help="Remove everything that no command is using.")
@options.summary
def cache(clear: bool, as_json: bool, quiet: bool) -> None:
    """List or clear the cached copies and downloads.

    SQLNORM_CACHE_DIR sets the folder, and SQLNORM_CACHE_SIZE (such as 10G) sets its size limit.

    \b
    Example:
      sqlnorm cache --clear
    """
    report = sqlnorm.cache(clear=clear)
    printing.show(report, _summary(report), as_json, quiet, to_stdout=True)


def _summary(report: CacheReport) -> Iterator[str]:
    total = format_size(sum(entry.bytes for entry in report.entries))
    folder = printable(report.folder)
    if report.was_cleared:
        yield f"Removed {total} from {folder}."
        return
    for entry in report.entries:
        start = f"{entry.last_used}  {format_size(entry.bytes):>8}  {entry.kind:8}  "
        yield start + _shortened(printable(entry.name), columns_used=len(start))
    yield f"{total} of at most {format_size(report.limit)}, in {folder}."


def _shortened(path: str, columns_used: int) -> str:
    """On a terminal, as much of a path's end as fits on the line."""
    room = max(_SHORTEST_PATH, shutil.get_terminal_size().columns - columns_used)
    if not sys.stdout.isatty() or len(path) <= room:
        return path
    return "…" + path[-(room - 1) :]
