"""Progress bars, on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sqlnorm.progress import Progress


@contextmanager
def progress_bars(quiet: bool, output: str | None = None) -> Iterator[Progress]:
    """A Progress that draws bars on standard error, if that is a terminal.

    It draws none if `output`, the value of -o, sends rows to the terminal too.
    """
    would_mix_with_rows = output == "-" and sys.stdout.isatty()
    if quiet or would_mix_with_rows or not sys.stderr.isatty():
        yield Progress()
        return
    from sqlnorm.cli.rich_bars import Bars

    with Bars() as bars:
        yield bars
