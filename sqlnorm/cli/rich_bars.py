"""A bar for each stage, with its rate and the time left."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import ceil
from typing import Self

from rich import progress
from rich.console import Console
from rich.table import Column
from rich.text import Text

from sqlnorm.messages import format_size
from sqlnorm.progress import Advance, Progress, Unit


def _in_rows(count: float) -> str:
    for scale, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= scale:
            return f"{count / scale:.1f}{letter} rows"
    return f"{count:.0f} rows"


def _rate(task: progress.Task) -> float:
    """Up to now. Rich's own ends at the last advance, so it stands still while a block is packed.

    The first advance is left out, as it may be what a download had before it was resumed.
    """
    done = task.completed - task.fields.get("first", 0)
    return done / task.elapsed if done > 0 and task.elapsed else 0


class _AmountAndRate(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        spell = {"bytes": format_size, "rows": _in_rows}.get(task.fields["unit"])
        if not spell:
            return Text(f"{task.percentage:.0f}%" if task.total else "")
        rate = _rate(task)
        return Text(spell(task.completed) + (f", {spell(rate)}/s" if rate else ""))


class _TimeLeft(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        rate = _rate(task)
        left = ceil(max(task.remaining or 0, 0) / rate) if rate else 0
        minutes, seconds = divmod(int(left or task.elapsed or 0), 60)
        return Text(f"{minutes}:{seconds:02} {'left' if left else 'so far'}", "cyan")


class Bars(Progress):
    is_shown = True

    def __init__(self) -> None:
        label = Column(no_wrap=True, overflow="ellipsis", max_width=34)
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False, table_column=label),
            progress.BarColumn(bar_width=None),
            _AmountAndRate(table_column=Column(no_wrap=True)),
            _TimeLeft(table_column=Column(no_wrap=True)),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()

    @contextmanager
    def stage(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        task = self._bars.add_task(label, total=total, unit=unit)
        has_begun = False

        def advance(amount: int) -> None:
            nonlocal has_begun
            with suppress(KeyError):  # A thread that reads ahead may outlive its stage.
                if not has_begun:
                    has_begun = True
                    self._bars.update(task, first=amount)
                self._bars.advance(task, amount)

        try:
            yield advance
        finally:
            self._bars.remove_task(task)
