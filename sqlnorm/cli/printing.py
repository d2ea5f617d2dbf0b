"""The layout of a summary: a headline, and then indented lines that each have a label."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from sqlnorm.messages import format_size, printable

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_COLOURS = {"fixed": "green", "drift": "yellow"}
_LABEL_WIDTH = 10
_NARROWEST_LINE = 40  # On a narrower terminal, wrapping at words would do more harm than good.


def show(
    report: "DataclassInstance",
    summary: Iterable[str],
    as_json: bool,
    quiet: bool,
    *,
    to_stdout: bool = False,
) -> None:
    """Print a report as JSON, or else the lines of its summary.

    A summary goes to standard error, unless it is the command's actual output.
    """
    if as_json:
        click.echo(json.dumps(asdict(report), indent=2))
    elif not quiet:
        for line in summary:
            click.echo(line, err=not to_stdout)


def wrapped(start: str, text: str) -> str:
    """The text after a start that may be styled. On a terminal it is wrapped at words."""
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        return start + text
    start_width = len(click.unstyle(start))
    wrapper = textwrap.TextWrapper(
        max(_NARROWEST_LINE, shutil.get_terminal_size().columns - 1),
        initial_indent=" " * start_width,
        subsequent_indent=" " * min(start_width, _LABEL_WIDTH),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return start + wrapper.fill(text)[start_width:]


def headline(text: str, seconds: float | None = None) -> str:
    """The first line of a summary: one sentence that says what was done."""
    if seconds is not None and seconds >= 1:  # Nobody has waited for anything quicker.
        text += f" ({seconds:.1f} s)"
    return click.style(wrapped("", f"{printable(text)}."), bold=True)


def entry(label: str, text: str, *, wrap: bool = True) -> str:
    """An indented line with a label. A command to copy, or a table's row, must not be wrapped."""
    start = click.style(f"  {label}".ljust(_LABEL_WIDTH), fg=_COLOURS.get(label))
    if wrap:
        return wrapped(start, printable(text))
    return start + printable(text)


def entries(label: str, texts: Iterable[str]) -> Iterator[str]:
    """A line for each different text, all with one label."""
    for text in dict.fromkeys(texts):
        yield entry(label, text)


def file_entry(label: str, path: str, size: int) -> str:
    """A line with a file's path and size."""
    return entry(label, f"{path} ({format_size(size)})")
