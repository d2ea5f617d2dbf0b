"""The options that mean the same in every command."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Literal

from sqlnorm.errors import UsageError
from sqlnorm.progress import Progress

Location = str | PathLike[str]

SMALLEST_MEMORY = 1 << 10
_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", re.IGNORECASE)


def parse_size(size: int | str) -> int:
    """
    >>> parse_size("1.5K")
    1536
    """
    if isinstance(size, int):
        return size
    found = _SIZE.fullmatch(size.strip())
    if not found:
        raise UsageError(f"{size!r} is not a size. Write it like 500M or 2G.")
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2].lower() or " "))


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def comma_list(names: str | Sequence[str]) -> list[str]:
    """
    >>> comma_list(["a, b", "c"])
    ['a', 'b', 'c']
    """
    return [name.strip() for group in as_list(names) for name in group.split(",") if name.strip()]


@dataclass(frozen=True)
class Options:
    """Each library call takes these as keyword arguments. docs/commands.md describes them."""

    table: str | Sequence[str] = ()
    release: str | None = None
    schema: Location | None = None
    reference: bool = True
    extra_columns: Literal["keep", "drop"] | None = None
    text: str | Sequence[str] = ()
    columns: str | Sequence[str] = ()
    where: str | None = None
    key: str | Sequence[str] = ()
    sort: bool = True
    indexes: bool = True
    data_only: bool = False
    allow_incomplete: bool = False
    memory: int | str | None = None
    temp_dir: Location | None = None
    threads: int | None = None
    mirror: str | None = None
    progress: Progress = field(default_factory=Progress)

    def signature(self, **more: object) -> str:
        """The options that bear on a table's content and definition, as JSON."""
        schema = self.schema and hashlib.sha1(Path(self.schema).read_bytes()).hexdigest()
        chosen = {
            "release": self.release,
            "schema": schema,
            "no_reference": not self.reference,
            "extra_columns": self.extra_columns,
            "text": sorted(as_list(self.text)),
            "columns": comma_list(self.columns),
            "where": self.where,
            "key": comma_list(self.key),
            "no_sort": not self.sort,
            "no_indexes": not self.indexes,
            "data_only": self.data_only,
            "allow_incomplete": self.allow_incomplete,
        }
        return json.dumps({name: value for name, value in (chosen | more).items() if value})

    def __post_init__(self) -> None:
        if self.release and self.schema:
            raise UsageError("--release and --schema both choose the reference. Pass one.")
        if not self.reference and (self.release or self.schema):
            other = "--release" if self.release else "--schema"
            raise UsageError(
                f"{other} chooses a reference, and --no-reference uses none. Pass one."
            )
        if self.extra_columns not in (None, "keep", "drop"):
            raise UsageError("--extra-columns takes keep or drop.")
        if self.threads is not None and self.threads < 1:
            raise UsageError("--threads must be 1 or more.")
        if self.memory is not None and parse_size(self.memory) < SMALLEST_MEMORY:
            raise UsageError(f"--memory {self.memory} is too little. Give a unit, as in 500M.")
