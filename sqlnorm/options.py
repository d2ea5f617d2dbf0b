"""The options that several commands share, in groups. docs/commands.md describes each option.

A public function spells out its keywords, from which `SourceOptions` builds the selection and the
shape. The code below it takes only the groups that it uses.
"""

import glob
import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from sqlnorm.errors import UsageError
from sqlnorm.table_filter import TableFilter

Location = str | PathLike[str]  # A path or an address.
Names = str | Sequence[str]  # One name, or several.
Moment = datetime | str  # Text is in ISO 8601. With no zone, either is in UTC.
Size = int | float | str  # A number of bytes, or text such as "500M".
ExtraColumns = Literal["keep", "drop"]
BadDates = Literal["refuse", "null"]

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", re.IGNORECASE)
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
_SMALLEST_SIZE = 1 << 10  # Anything less is surely a number whose unit was forgotten.


def parse_size(size: Size, setting: str = "the value") -> int:
    """A size in bytes. `setting` names the option or the variable that gave it, for the error.

    >>> parse_size("1.5K")
    1536
    """
    if isinstance(size, int | float) and math.isfinite(size):
        return int(size)
    found = _SIZE.fullmatch(str(size).strip())
    if not found:
        raise UsageError(f"{setting} {size} is not a size. Write it like 500M or 2G.")
    return int(float(found[1]) * _UNITS[found[2].lower()])


def parse_size_option(option: str, size: Size) -> int:
    """The value of an option such as --memory, in bytes."""
    if (count := parse_size(size, option)) < _SMALLEST_SIZE:
        raise UsageError(f"{option} {size} is too small. Add a unit, as in 500M.")
    return count


def parse_now(now: Moment) -> datetime:
    """The value of --now, in UTC.

    >>> str(parse_now("2026-01-31 12:00+02:00"))
    '2026-01-31 10:00:00+00:00'
    """
    try:
        moment = datetime.fromisoformat(str(now))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--now {now} is not a time. Write it like 2026-01-31T12:00:00Z."
        ) from None


def as_tuple(names: Names) -> tuple[str, ...]:
    """One name or several, as a tuple."""
    return (names,) if isinstance(names, str) else tuple(names)


def split_commas(names: Names) -> tuple[str, ...]:
    """Names that may also be given as lists with commas, as a tuple.

    >>> split_commas(["a, b", "c"])
    ('a', 'b', 'c')
    """
    pieces = (piece.strip() for group in as_tuple(names) for piece in group.split(","))
    return tuple(piece for piece in pieces if piece)


@dataclass(frozen=True)
class Selection:
    """Which tables, columns and rows of the sources to take. By default, all of them."""

    tables: TableFilter = field(default_factory=TableFilter)
    columns: tuple[str, ...] = ()
    where: str | None = None
    allow_incomplete: bool = False
    now: datetime | None = None  # What NOW() gives in a dump that does not set the time.

    @classmethod
    def exactly(cls, *tables: str, columns: Sequence[str] = ()) -> Self:
        """The tables of these names, none of which is a pattern."""
        return cls(TableFilter(tuple(map(glob.escape, tables))), tuple(columns))


@dataclass(frozen=True)
class Shape:
    """How tables are normalized: the reference, the column types, the key and the row order."""

    release: str | None = None
    schema: Location | None = None
    reference: bool = True
    extra_columns: ExtraColumns | None = None
    text: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    sort: bool = True
    booleans: bool = False
    bad_dates: BadDates = "refuse"
    lowercase: bool = False

    def __post_init__(self) -> None:
        if self.release and self.schema:
            raise UsageError("--release and --schema both choose the reference. Pass only one.")
        if not self.reference and (self.release or self.schema):
            raise UsageError("--no-reference cannot be combined with --release or --schema.")
        if self.extra_columns not in (None, "keep", "drop"):
            raise UsageError("--extra-columns must be keep or drop.")
        if self.bad_dates not in ("refuse", "null"):
            raise UsageError("--bad-dates must be refuse or null.")


@dataclass(frozen=True)
class DdlOptions:
    """What a script or a load creates beside the rows."""

    indexes: bool = True
    data_only: bool = False
    constraints: bool = True


@dataclass(frozen=True)
class Resources:
    """What a command may use of the machine. None leaves the choice to sqlnorm."""

    memory: Size | None = None
    temp_dir: Location | None = None
    threads: int | None = None
    jobs: int | None = None  # Connections that work on a Postgres server at once.

    def __post_init__(self) -> None:
        if self.memory is not None:
            parse_size_option("--memory", self.memory)
        if self.temp_dir and not Path(self.temp_dir).is_dir():
            raise UsageError(f"--temp-dir {self.temp_dir} is not a folder.")
        if self.threads is not None and self.threads < 1:
            raise UsageError("--threads must be 1 or more.")
        if self.jobs is not None and self.jobs < 1:
            raise UsageError("--jobs must be 1 or more.")


def with_rejected_rows(signature: str) -> str:
    """The signature for a table that lacks some of its source's rows because of --rejects."""
    return json.dumps(json.loads(signature) | {"rejected_rows": True})


def with_source_table(signature: str, table: str, source_table: str) -> str:
    """The signature for a table that its source may spell in another letter case."""
    if table == source_table:
        return signature
    return json.dumps(json.loads(signature) | {"source_table": source_table})


def options_signature(
    selection: Selection, shape: Shape, ddl: DdlOptions, engine: str | None = None
) -> str:
    """The options that affect a table's content or definition, as JSON. Defaults are left out.

    `sqlnorm_tables` stores this text and later loads compare it, so its keys and their order must
    not change.
    """
    schema = hashlib.sha1(Path(shape.schema).read_bytes()).hexdigest() if shape.schema else None
    options = {
        "release": shape.release,
        "schema": schema,
        "no_reference": not shape.reference,
        "extra_columns": shape.extra_columns,
        "text": sorted(shape.text),
        "columns": selection.columns,
        "where": selection.where,
        "key": shape.key,
        "no_sort": not shape.sort,
        "no_indexes": not ddl.indexes,
        "data_only": ddl.data_only,
        "allow_incomplete": selection.allow_incomplete,
        "engine": engine,
        "booleans": shape.booleans,
        "null_bad_dates": shape.bad_dates == "null",
        "no_constraints": not ddl.constraints,
        "lowercase": shape.lowercase,
        "now": selection.now and selection.now.isoformat(),
    }
    return json.dumps({name: value for name, value in options.items() if value})
