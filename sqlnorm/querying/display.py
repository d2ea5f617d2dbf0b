"""Rows of text laid out for people to read. No value is ever broken across lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len, set_cell_size

from sqlnorm.messages import abridged, counted, printable

TextRow = Sequence[str | None]  # None is NULL.

NULL = "NULL"
_GAP = "  "
_ELLIPSIS = "…"
_NARROWEST_TEXT = 28  # Text is not shortened below this, so that a time always stays whole.
_MOST_BLOCKS = 10  # More rows than this are easier to compare in a table that lacks some columns.
_MOST_CHARACTERS = 2000  # No screen is wider, and measuring a whole article takes time.
# A number of up to MySQL's 65 digits, a size, or what `show` puts for one that it does not know.
_NUMBER = re.compile(r"(?=.{,67}$)-?[0-9,]+(\.[0-9]+)?(e[-+]?[0-9]+)?( [kMGT]?B)?|\?|")


@dataclass(frozen=True)
class _Column:
    """A column's name and values, safe to print."""

    name: str
    cells: list[str]
    is_numeric: bool

    @property
    def width(self) -> int:
        return max(map(cell_len, [self.name, *self.cells]))

    def width_within(self, text_width: int) -> int:
        """Its width if text is shortened to `text_width`. Numbers are never shortened."""
        if self.is_numeric:
            return max([min(cell_len(self.name), text_width), *map(len, self.cells)])
        return min(self.width, text_width)


@dataclass
class RenderedRows:
    """Some rows as lines, and what had to be left out of them."""

    lines: list[str] = field(default_factory=list)
    hidden_columns: list[str] = field(default_factory=list)
    has_shortened_values: bool = False

    @property
    def omissions(self) -> list[str]:
        """A phrase for each kind of thing that is missing from the lines."""
        phrases = []
        if hidden := self.hidden_columns:
            phrases.append(f"{counted(len(hidden), 'column')} not shown: {abridged(hidden)}")
        if self.has_shortened_values:
            phrases.append(f"{_ELLIPSIS} ends a shortened value")
        return phrases


def lay_out(
    names: Sequence[str], rows: Sequence[TextRow], width: int, *, allow_blocks: bool = True
) -> RenderedRows:
    """Rows as a table of this width, with long text shortened.

    If the columns do not fit even so, a few rows get a block each, and more lose the last columns.

    >>> lay_out(["id", "title"], [["1", "Malta"], ["20", None]], 80).lines
    ['id  title', '──  ─────', ' 1  Malta', '20  NULL']
    """
    columns = [_column(name, [row[place] for row in rows]) for place, name in enumerate(names)]
    count = _columns_that_fit(columns, width)
    if allow_blocks and count < len(columns) and 0 < len(rows) <= _MOST_BLOCKS:
        return _as_blocks(columns, width)
    rendered = _as_table(columns[:count], width)
    rendered.hidden_columns = list(names[count:])
    return rendered


def _column(name: str, values: TextRow) -> _Column:
    cells = [NULL if value is None else printable(_start_of(value)) for value in values]
    not_null = [cell for cell in cells if cell != NULL]
    is_numeric = bool(not_null) and all(map(_NUMBER.fullmatch, not_null))
    return _Column(printable(name), cells, is_numeric)


def _start_of(value: str) -> str:
    return value if len(value) <= _MOST_CHARACTERS else value[:_MOST_CHARACTERS] + _ELLIPSIS


def _columns_that_fit(columns: Sequence[_Column], width: int) -> int:
    """How many of the first columns fit at their narrowest. The very first always counts."""
    used = -len(_GAP)
    for count, column in enumerate(columns):
        used += len(_GAP) + column.width_within(_NARROWEST_TEXT)
        if used > width:
            return max(1, count)
    return len(columns)


def _as_table(columns: Sequence[_Column], width: int) -> RenderedRows:
    room = width - len(_GAP) * (len(columns) - 1)
    narrowest = [column.width_within(min(width, _NARROWEST_TEXT)) for column in columns]
    wanted = [column.width for column in columns]
    for text_width in range(width, 0, -1):
        widths = [
            max(low, min(high, text_width)) for low, high in zip(narrowest, wanted, strict=True)
        ]
        if sum(widths) <= room:
            break
    rendered = RenderedRows()
    padded = []
    for column, size in zip(columns, widths, strict=True):
        texts = [column.name, "─" * size, *column.cells]
        padded.append([_padded(text, size, to_right=column.is_numeric) for text in texts])
        rendered.has_shortened_values |= any(cell_len(cell) > size for cell in column.cells)
    rendered.lines = [_GAP.join(cells).rstrip() for cells in zip(*padded, strict=True)]
    return rendered


def _as_blocks(columns: Sequence[_Column], width: int) -> RenderedRows:
    name_width = min(max(cell_len(column.name) for column in columns), width // 2)
    room = max(1, width - name_width - len(_GAP))
    rendered = RenderedRows()
    for place in range(len(columns[0].cells)):
        rendered.lines.append(f"── row {place + 1} ".ljust(name_width, "─"))
        for column in columns:
            cell = column.cells[place]
            rendered.has_shortened_values |= cell_len(cell) > room
            line = _padded(column.name, name_width) + _GAP + _padded(cell, room)
            rendered.lines.append(line.rstrip())
    return rendered


def _padded(text: str, width: int, *, to_right: bool = False) -> str:
    """The text in exactly this many cells of a terminal."""
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + _ELLIPSIS
    return " " * spare + text if to_right else text + " " * spare
