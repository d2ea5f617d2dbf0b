"""What -o, --to and --compress ask for, and which file each table gets."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlnorm.errors import UsageError
from sqlnorm.normalize.plan import Plan
from sqlnorm.options import Location
from sqlnorm.sinks import COMPRESSIONS, FORMATS, Format
from sqlnorm.sinks.files import require_free
from sqlnorm.sources.base import Source
from sqlnorm.sources.part_names import parts_on_disk
from sqlnorm.text import safe_name

DEFAULT_FORMATS = ("csv", "postgres")
_LEVELS = {"xz": range(10), "gz": range(10), "zst": range(1, 23)}
_LOOKS_LIKE_A_FILE = re.compile(r"\.(sql|json|tsv|txt|xlsx?|zip|bz2|gz|xz|zst|duckdb|db)$", re.I)


@dataclass(frozen=True)
class Target:
    format: Format
    compression: str

    @property
    def ending(self) -> str:
        if self.compression == "none":
            return self.format.ending
        return f"{self.format.ending}.{self.compression}"


def targets_for(formats: Sequence[str], compression: str) -> list[Target]:
    if unknown := [name for name in formats if name not in FORMATS]:
        raise UsageError(f"--to takes {', '.join(FORMATS)}, not {unknown[0]!r}.")
    if compression not in COMPRESSIONS:
        raise UsageError(f"--compress takes {', '.join(COMPRESSIONS)}, not {compression!r}.")
    chosen = [FORMATS[name] for name in dict.fromkeys(formats)]
    return [Target(known, compression if known.is_text else "none") for known in chosen]


def target_of(path: Path, formats: Sequence[str] = ()) -> Target | None:
    """What a file's ending stands for. A bare .sql needs --to to say whose SQL it is."""
    name = path.name.lower()
    compression = next((known for known in COMPRESSIONS if name.endswith(f".{known}")), "none")
    name = name.removesuffix(f".{compression}")
    for known in FORMATS.values():
        if name.endswith(known.ending) and (known.is_text or compression == "none"):
            return Target(known, compression)
    if name.endswith(".sql") and len(formats) == 1 and FORMATS[formats[0]].is_script:
        return Target(FORMATS[formats[0]], compression)
    return None


def require_level(level: int | None, targets: Sequence[Target]) -> None:
    for target in targets:
        levels = _LEVELS.get(target.compression)
        if levels and level is not None and level not in levels:
            raise UsageError(f"--level is {levels[0]} to {levels[-1]} for {target.compression}.")


def output_stem(source: Source, table: str, database: str | None) -> str:
    """The name of a table's outputs, without an ending. `database` tells twins apart."""
    if source.is_named_after(table) and not database:
        return source.stem
    own = safe_name(f"{database}-{table}" if database else table)
    return f"{source.stem}-{own}" if source.stem else own


class Destination:
    """A folder, one file, or standard output."""

    def __init__(
        self,
        output: Location | None,
        formats: Sequence[str],
        compression: str | None,
        force: bool,
        in_parts: bool = False,
    ) -> None:
        self._force, self._in_parts = force, in_parts
        self._taken: set[str] = set()
        self._tables = 0
        self.folder: Path | None = None
        self._file: Path | None = None
        if output == "-":
            self.targets = targets_for(formats or ["csv"], compression or "none")
            if len(self.targets) > 1:
                raise UsageError("-o - takes one format.")
            if in_parts:
                raise UsageError("--part-size writes files, so it cannot go with -o -.")
            return
        self.targets = targets_for(formats or DEFAULT_FORMATS, compression or "xz")
        path = Path(output or ".")
        if path.is_dir() or os.fspath(output or "").endswith(("/", os.sep)):
            self.folder = path
        elif target := target_of(path, formats):
            if set(formats) - {target.format.name} or compression not in (None, target.compression):
                raise UsageError(f"the ending of {path} disagrees with --to or --compress.")
            self.folder, self._file, self.targets = path.parent, path, [target]
        elif path.exists() or _LOOKS_LIKE_A_FILE.search(path.name):
            endings = ", ".join(known.ending for known in FORMATS.values())
            raise UsageError(
                f"-o {path} is no folder, and its ending names no format. "
                f"Use {endings}; all but .parquet may add .xz, .gz or .zst."
            )
        else:
            self.folder = path

    def foresee(self, source: Source, sources: Sequence[Source], plan: Plan) -> None:
        """Refuse now what `claim` would refuse after the table has been read."""
        self._paths(output_stem(source, plan.table.name, None), sources)

    def claim(
        self, source: Source, table: str, database: str | None, sources: Sequence[Source]
    ) -> list[Path | None]:
        """A path for each target, or None for standard output. `database` tells twins apart."""
        self.require_room_for(1)
        self._tables += 1
        stem = first_choice = output_stem(source, table, database)
        twins = 1
        # Some file systems ignore case and accents' encoding.
        while (folded := unicodedata.normalize("NFC", stem).casefold()) in self._taken:
            twins += 1
            stem = f"{first_choice}~{twins}"
        self._taken.add(folded)
        return self._paths(stem, sources)

    def require_room_for(self, tables: int) -> None:
        is_stream_of_scripts = not self.folder and self.targets[0].format.is_script
        if (
            self._tables + tables > 1
            and (self._file or not self.folder)
            and not is_stream_of_scripts
        ):
            raise UsageError(
                f"-o {self._file or '-'} holds one table, and there are more. "
                "Choose one with --table, or give -o a folder."
            )

    def earlier_parts(self, path: Path) -> list[Path]:
        """What a run in parts replaces, beside the file itself. Two sets must never mix."""
        return parts_on_disk(path) if self._in_parts else []

    def _paths(self, stem: str, sources: Sequence[Source]) -> list[Path | None]:
        if not self.folder:
            return [None]
        paths = [self._file or self.folder / (stem + target.ending) for target in self.targets]
        for taken in [*paths, *(part for path in paths for part in self.earlier_parts(path))]:
            require_free(taken, (read for source in sources for read in source.paths), self._force)
        return list(paths)
