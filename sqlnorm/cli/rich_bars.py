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


def _format_rows(count: float) -> str:
    for scale, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= scale:
            return f"{count / scale:.1f}{letter} rows"
    return f"{count:.0f} rows"


_FORMATTERS = {"bytes": format_size, "rows": _format_rows}


def _rate(task: progress.Task) -> float:
    """The amount done per second, up to now.

    Rich's own rate ends at the last advance, so it does not fall while a block is compressed. The
    first advance is left out, as it may be what a download had before it was resumed.
    """
    done = task.completed - task.fields.get("first", 0)
    if done <= 0 or not task.elapsed:
        return 0
    return float(done / task.elapsed)


def _format_seconds(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"


class _AmountAndRate(progress.ProgressColumn):
    """The bytes or rows done and their rate, or for other work, a percentage."""

    def render(self, task: progress.Task) -> Text:
        format_amount = _FORMATTERS.get(task.fields["unit"])
        if not format_amount:
            return Text(f"{task.percentage:.0f}%" if task.total else "")
        text = format_amount(task.completed)
        if rate := _rate(task):
            text += f", {format_amount(rate)}/s"
        return Text(text)


class _TimeLeft(progress.ProgressColumn):
    """The estimated time left, or without an estimate, the time taken."""

    def render(self, task: progress.Task) -> Text:
        rate = _rate(task)
        if rate and task.remaining and task.remaining > 0:
            return Text(f"{_format_seconds(ceil(task.remaining / rate))} left", "cyan")
        return Text(f"{_format_seconds(task.elapsed or 0)} so far", "cyan")


class Bars(Progress):
    """Draws a bar for each stage that is under way. Use it as a context manager."""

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
