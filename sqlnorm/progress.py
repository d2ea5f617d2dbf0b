"""How long work says where it is. This base shows nothing; the command line draws bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

Advance = Callable[[int], None]
Unit = Literal["bytes", "rows", "steps"]


class Progress:
    is_shown = False

    @contextmanager
    def stage(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        """Yield a function that adds to the amount done. Any thread may call it."""
        yield lambda amount: None
