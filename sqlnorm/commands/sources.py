"""From what a user names to sources."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sqlnorm.commands.folders import sources_in
from sqlnorm.download.names import RemoteName
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.mysql_text import MYSQL_SCHEMES
from sqlnorm.options import Location, Options
from sqlnorm.sources.base import Source
from sqlnorm.sources.files import DumpFile, name_of
from sqlnorm.sources.part_names import PartName, part_path
from sqlnorm.sources.parts import file_source


def find_sources(locations: Iterable[Location | Source], options: Options) -> list[Source]:
    """The sources that files, folders, addresses and names like enwiki:page stand for."""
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
            sources.append(downloaded[location])
        else:
            sources += _sources_at(location, options)
    return sources


def _downloaded(names: list[str], options: Options) -> dict[str, Source]:
    """A source for each name like enwiki:page. A local file of that very name comes first."""
    parsed = {name: RemoteName.parse(name) for name in names if not os.path.lexists(name)}
    remote = {name: found for name, found in parsed.items() if found}
    if not remote:
        return {}
    from sqlnorm.download.cache import download_tables

    sources = download_tables(list(remote.values()), options.mirror, options.progress)
    return {name: sources[found] for name, found in remote.items()}


def _repeated_parts(names: list[str]) -> list[str]:
    """A shell pattern names every part of a table, and the first stands for them all."""
    firsts: dict[Path, str] = {}
    return [
        name
        for name in names
        if (count := PartName.parse(name).count) > 1
        and firsts.setdefault(part_path(Path(name), 1, count), name) != name
    ]


def _sources_at(name: str, options: Options) -> list[Source]:
    if name == "-":
        return [DumpFile(None)]
    if name.startswith(MYSQL_SCHEMES):
        from sqlnorm.sources.live import LiveDatabase

        return [LiveDatabase(name)]
    if re.match(r"\w+://", name):
        raise UsageError(
            f"{name} is not a supported source: an address must begin with mysql://. "
            "For a table on a mirror, write WIKI:TABLE and pass --mirror."
        )
    path = Path(name)
    try:
        path.stat()
        return sources_in(path, options) if path.is_dir() else [file_source(path)]
    except OSError as error:
        raise DumpError(f"cannot read {name_of(path)}: {error.strerror}.") from None
