"""What checking a table finds."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "column-order",
    "extra-column",
    "missing-column",
    "column-type",
    "index",
    "no-primary-key",
    "row-order",
    "no-column-list",
    "empty-table",
]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    subject: str | None  # The column or index concerned.
    message: str
    drift: bool  # Whether conversion changes anything for it. If not, it is a note.
