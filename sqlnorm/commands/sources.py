"""From what a user names to sources."""

from collections.abc import Iterable
from os import fspath
from pathlib import Path

from sqlnorm.errors import DumpError, UsageError
from sqlnorm.options import Location
from sqlnorm.sources.base import Source
from sqlnorm.sources.files import DUMP_NAME, DumpFile, name_of, stem_of
from sqlnorm.sources.mydumper import MydumperFolder, is_mydumper_folder


def find_sources(locations: Iterable[Location]) -> list[Source]:
    names = list(dict.fromkeys(fspath(location) for location in locations))
    if not names:
        raise UsageError("name at least one source.")
    return [source for name in names for source in _sources_at(name)]


def _sources_at(name: str) -> list[Source]:
    if name == "-":
        return [DumpFile(None)]
    path = Path(name)
    try:
        path.stat()
        return _sources_in(path) if path.is_dir() else [DumpFile(path)]
    except OSError as error:
        raise DumpError(f"cannot read {name_of(path)}: {error.strerror}.") from None


def _sources_in(folder: Path) -> list[Source]:
    dumps = sorted(path for path in folder.iterdir() if _is_dump(path))
    if not dumps:
        raise DumpError(f"{name_of(folder)} holds no .sql file, plain or compressed.")
    if is_mydumper_folder(folder, dumps):
        return [MydumperFolder(folder, dumps)]
    return [DumpFile(path) for path in dumps]


def _is_dump(path: Path) -> bool:
    # Our Postgres scripts and macOS's ._ files end in .sql too.
    if not DUMP_NAME.fullmatch(path.name) or path.name.startswith("."):
        return False
    return not stem_of(path).endswith(".pg") and not path.is_dir()
