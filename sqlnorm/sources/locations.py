"""Turns the SOURCE arguments of a command into sources."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sqlnorm.dialects.mysql import MYSQL_SCHEMES
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.formats import FileName, part_path
from sqlnorm.messages import name_of
from sqlnorm.mirror.names import RemoteName
from sqlnorm.mirror.xml_names import XmlName
from sqlnorm.options import Location
from sqlnorm.progress import Progress
from sqlnorm.sources.base import DefinitionLookup, Source
from sqlnorm.sources.folders import sources_in
from sqlnorm.sources.registry import open_file
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.sources.sql.split_dumps import join_split_dumps


def find_sources(
    locations: Iterable[Location], define: DefinitionLookup, mirror: str | None, progress: Progress
) -> list[Source]:
    """The sources at files, folders and addresses. Names like enwiki:page are downloaded first.

    `define` gives the definition of a table whose dump has no CREATE TABLE.
    """
    names = _without_repeats([os.fspath(location) for location in locations])
    if not names:
        raise UsageError("no source was given. Name at least one.")
    downloaded = _download(names, mirror, progress)
    sources: list[Source] = []
    for name in names:
        if name in downloaded:
            sources += downloaded[name]
        else:
            sources += _sources_at(name, define)
    if len(names) == 1:  # A folder has joined its own files.
        return sources
    return join_split_dumps(sources, define, is_ordered=True)


def find_source(
    location: Location, define: DefinitionLookup, mirror: str | None, progress: Progress
) -> Source:
    """The source at a location that must hold only one."""
    return only_source(location, find_sources([location], define, mirror, progress))


def only_source(location: Location, sources: list[Source]) -> Source:
    """The source that was found at a location, unless there are several."""
    if len(sources) > 1:
        names = ", ".join(source.name for source in sources)
        raise UsageError(f"{location} holds several sources. Name one of them: {names}.")
    return sources[0]


def _without_repeats(names: list[str]) -> list[str]:
    """Each name once. If a shell pattern named several parts of a table, only the first."""
    firsts: dict[object, str] = {}
    for name in names:
        count = FileName.parse(name).count
        identity = part_path(Path(name), 1, count) if count > 1 else name
        firsts.setdefault(identity, name)
    return list(firsts.values())


def _download(names: list[str], mirror: str | None, progress: Progress) -> dict[str, list[Source]]:
    """The sources for each name like enwiki:page, unless a local file has that very name."""
    parsed = {name: RemoteName.parse(name) for name in names if not os.path.lexists(name)}
    remote = {name: found for name, found in parsed.items() if found}
    if not remote:
        return {}
    from sqlnorm.mirror.cache import download_tables

    paths, lease = download_tables(list(remote.values()), mirror, progress)
    sources: dict[str, list[Source]] = {}
    for name, found in remote.items():
        sources[name] = [_open_download(parts) for parts in paths[found]]
        for source in sources[name]:
            lease.keep_for(source)
    return sources


def _open_download(parts: list[Path]) -> Source:
    """The source for a table's files. The cache may also hold other copies of an XML dump."""
    if name := XmlName.parse(parts[0].name):
        from sqlnorm.sources.xml.source import XmlSource

        return XmlSource(parts, name.stem)
    return open_file(parts[0])


def _sources_at(name: str, define: DefinitionLookup) -> list[Source]:
    if name == "-":
        return [DumpSource([], stem="")]
    if name.startswith(MYSQL_SCHEMES):
        from sqlnorm.sources.live import LiveSource

        return [LiveSource(name)]
    if re.match(r"\w+://", name):
        raise UsageError(
            f"{name} is not a supported source: an address must begin with mysql://.",
            {"mirror": "For a table on a mirror, write WIKI:TABLE and pass --mirror."},
        )
    path = Path(name)
    try:
        path.stat()
        return sources_in(path, define) if path.is_dir() else [open_file(path)]
    except OSError as error:
        raise DumpError(f"cannot read {name_of(path)}: {error.strerror}.") from None
