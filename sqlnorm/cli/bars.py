"""Progress bars, on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sqlnorm.progress import Progress


@contextmanager
def progress_bars(quiet: bool) -> Iterator[Progress]:
    """A Progress that draws bars on standard error, if that is a terminal."""
    if quiet or not sys.stderr.isatty():
        yield Progress()
        return
    from sqlnorm.cli.rich_bars import Bars

    with Bars() as bars:
        yield bars
