"""Rows of values on standard output, for `query` and `show`."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

import click

_PIPE_WIDTH = 1000  # A pipe has no width, but a line with a whole article would help nobody.


def row_lines(
    names: Sequence[str],
    rows: Sequence[Sequence[str | None]],
    remarks: Sequence[str] = (),
    *,
    is_partial: bool = False,
    advice: str | None = None,
    allow_blocks: bool = True,
) -> Iterator[str]:
    """Rows that fit the terminal, and then the remarks and what was left out, in brackets.

    `advice` is added if anything was left out, or if the rows are not all (`is_partial`).
    """
    from sqlnorm.querying.display import lay_out

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    layout = lay_out(names, rows, width, allow_blocks=allow_blocks)
    yield from layout.lines
    footer = "; ".join([*remarks, *layout.omissions])
    if advice and (is_partial or layout.omissions):
        footer += f". {advice}"
    if footer:
        for line in textwrap.wrap(f"({footer})", width, break_on_hyphens=False):
            yield click.style(line, dim=True)
