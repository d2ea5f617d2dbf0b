"""How long-running work reports its progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

Advance = Callable[[int], None]  # Adds an amount to the work that is done.
Unit = Literal["bytes", "rows", "steps"]


class Progress:
    """Receives progress reports. This class shows nothing; a subclass can draw bars."""

    is_shown = False  # If True, sqlnorm also asks database servers how far they have got.

    @contextmanager
    def stage(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        """Begin a stage of the work, and yield the function that advances it.

        Both may be called on any thread, and stages may overlap.
        """
        yield lambda amount: None
