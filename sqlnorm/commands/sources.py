"""From what a user names to sources."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sqlnorm.download.names import RemoteName
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.mysql_text import MYSQL_SCHEMES
from sqlnorm.options import Location, Options
from sqlnorm.sources.base import Source
from sqlnorm.sources.files import DUMP_NAME, DumpFile, name_of, stem_of
from sqlnorm.sources.mydumper import MydumperFolder, is_mydumper_folder
from sqlnorm.sources.part_names import PartName, part_path
from sqlnorm.sources.parts import file_source

# Our own files, in the order in which they are preferred when a folder has one table in several.
_OUR_ENDINGS = ("parquet", "mysql.sql", "csv")
_OUR_FILE = re.compile(r"(.+)\.(parquet|mysql\.sql|csv)(?:\.(?:xz|gz|zst|bz2))?", re.I | re.S)


def find_sources(locations: Iterable[Location | Source], options: Options) -> list[Source]:
    named = dict.fromkeys(
        location if isinstance(location, Source) else os.fspath(location) for location in locations
    )
    if not named:
        raise UsageError("name at least one source.")
    names = [name for name in named if isinstance(name, str)]
    downloaded = _downloaded(names, options)
    for name in _repeated_parts(names):
        del named[name]
    sources: list[Source] = []
    for location in named:
        if isinstance(location, Source):
            sources.append(location)
        elif location in downloaded:
            sources.append(file_source(downloaded[location]))
        else:
            sources += _sources_at(location)
    return sources


def _downloaded(names: list[str], options: Options) -> dict[str, Path]:
    """A file for each name like enwiki:page. A local file of that very name comes first."""
    parsed = {name: RemoteName.parse(name) for name in names if not os.path.lexists(name)}
    remote = {name: found for name, found in parsed.items() if found}
    if not remote:
        return {}
    from sqlnorm.download.cache import download_tables

    paths = download_tables(list(remote.values()), options.mirror, options.progress)
    return {name: paths[found] for name, found in remote.items()}


def _repeated_parts(names: list[str]) -> list[str]:
    """A shell pattern names every part of a table, and the first stands for them all."""
    firsts: dict[Path, str] = {}
    return [
        name
        for name in names
        if (count := PartName.parse(name).count) > 1
        and firsts.setdefault(part_path(Path(name), 1, count), name) != name
    ]


def _sources_at(name: str) -> list[Source]:
    if name == "-":
        return [DumpFile(None)]
    if name.startswith(MYSQL_SCHEMES):
        from sqlnorm.sources.live import LiveDatabase

        return [LiveDatabase(name)]
    if re.match(r"\w+://", name):
        raise UsageError(
            f"{name} is no source: of addresses, only mysql:// ones are. "
            "For a table on a mirror, write WIKI:TABLE and pass --mirror."
        )
    path = Path(name)
    try:
        path.stat()
        return _sources_in(path) if path.is_dir() else [file_source(path)]
    except OSError as error:
        raise DumpError(f"cannot read {name_of(path)}: {error.strerror}.") from None


def _sources_in(folder: Path) -> list[Source]:
    """The dumps, and those of our files that were not made from them."""
    # macOS leaves a ._ file beside each real one.
    files = sorted(p for p in folder.iterdir() if not p.name.startswith(".") and not p.is_dir())
    dumps = [path for path in files if _is_dump(path)]
    if is_mydumper_folder(folder, dumps):
        return [MydumperFolder(folder, dumps)]
    made_from_dumps = tuple(f"{stem_of(dump)}-" for dump in dumps)
    ours: dict[str, Path] = {}
    for ending in _OUR_ENDINGS:
        for path in files:
            found = _OUR_FILE.fullmatch(path.name)
            if found and found[2].lower() == ending and _is_table(path, ending, bool(dumps)):
                _require_one_set(ours.setdefault(PartName.parse(path.name).stem, path), path)
    others = [path for stem, path in ours.items() if not f"{stem}-".startswith(made_from_dumps)]
    if not dumps and not others:
        raise DumpError(f"{name_of(folder)} holds no dump, and no table that sqlnorm wrote.")
    paths = sorted(dumps + others)
    repeated = set(_repeated_parts([str(path) for path in paths]))
    return [file_source(path) for path in paths if str(path) not in repeated]


def _require_one_set(chosen: Path, other: Path) -> None:
    first, second = PartName.parse(chosen.name), PartName.parse(other.name)
    if first.ending == second.ending and 1 < first.count != second.count > 1:
        raise DumpError(
            f"{name_of(chosen)} and {name_of(other)} are of two sets of parts. Name one of them."
        )


def _is_dump(path: Path) -> bool:
    if not DUMP_NAME.fullmatch(path.name) or _OUR_FILE.fullmatch(path.name):
        return False
    return not stem_of(path).endswith(".pg")


def _is_table(path: Path, ending: str, is_among_dumps: bool) -> bool:
    if ending == "parquet":
        from sqlnorm.portable import METADATA_KEY
        from sqlnorm.sources.parquet import metadata_of

        return METADATA_KEY in metadata_of(path)
    # Nothing in a CSV file says that we wrote it.
    return not (ending == "csv" and is_among_dumps)
