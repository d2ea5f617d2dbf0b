"""Turns the SOURCE arguments of a command into sources."""

import glob
import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from sqlnorm.dialects.mysql import MYSQL_SCHEMES
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.formats import FileName
from sqlnorm.messages import abridged, name_of, without_secrets
from sqlnorm.mirror.names import RemoteName
from sqlnorm.options import Location
from sqlnorm.progress import Progress
from sqlnorm.runtime.archives.opening import open_archive
from sqlnorm.runtime.input_files import (
    Member,
    Pipe,
    StoredFile,
    archive_order,
    reporting_read_errors,
)
from sqlnorm.sources.base import DefinitionLookup, Source
from sqlnorm.sources.folders import content_folder, other_forms_note, sources_in, visible_entries
from sqlnorm.sources.registry import kind_of, open_file, open_parts, open_pipe
from sqlnorm.sources.sql.split_dumps import join_split_dumps
from sqlnorm.sources.xml.parts import XmlFiles, xml_dumps
from sqlnorm.sources.xml.source import XmlSource
from sqlnorm.table_filter import matches

if TYPE_CHECKING:
    from sqlnorm.runtime.leases import Lease

_URL = re.compile(r"https?://", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?[]")


def find_sources(
    locations: Iterable[Location],
    define: DefinitionLookup,
    mirror: str | None,
    progress: Progress,
    temp_dir: Path | None = None,
    *,
    by_ranges: bool = False,
) -> list[Source]:
    """The sources at paths, patterns and addresses. URLs and names like enwiki:page are downloaded.

    `define` gives the definition of a table whose dump has no CREATE TABLE. `temp_dir` is for
    the content of an archive that has to be read out of order. `by_ranges` is for a caller that
    can read a `RemoteParquetSource`.
    """
    names = list(dict.fromkeys(os.fspath(location) for location in locations))
    if not names:
        raise UsageError("no source was given. Name at least one.")
    tables = _download_tables(names, mirror, progress, by_ranges=by_ranges)
    downloads, lease = _download_urls(names, progress)
    finder = _FileFinder(temp_dir, progress)
    found: list[Source | StoredFile] = []
    for name in names:
        if name in tables:
            found += tables[name]
        elif name in downloads:
            found += finder.files_at(str(downloads[name]))
        elif source := _source_without_a_file(name):
            found.append(source)
        else:
            found += finder.files_at(name)
    sources = list(_opened(_without_repeats(found), define))
    if len(found) > 1:  # A folder has joined its own files.
        sources = join_split_dumps(sources, define, is_ordered=True)
    for source in sources:
        if lease and not set(source.disk_paths).isdisjoint(downloads.values()):
            lease.keep_for(source)
    return sources


def only_source(location: Location, sources: list[Source]) -> Source:
    """The source that was found at a location, unless there are several."""
    if len(sources) == 1:
        return sources[0]
    place = without_secrets(os.fspath(location))
    names = ", ".join(source.name for source in sources)
    raise UsageError(f"{place} holds several sources. Name one of them: {names}.")


def _download_tables(
    names: Sequence[str], mirror: str | None, progress: Progress, *, by_ranges: bool
) -> dict[str, list[Source]]:
    """The sources for each name like enwiki:page, unless a local file has that very name."""
    parsed = {name: RemoteName.parse(name) for name in names if not os.path.lexists(name)}
    remote = {name: found for name, found in parsed.items() if found}
    if not remote:
        return {}
    from sqlnorm.mirror.cache import download_tables
    from sqlnorm.sources.own.remote_parquet import RemoteParquetSource

    tables, lease = download_tables(list(remote.values()), mirror, progress, by_ranges=by_ranges)
    sources: dict[str, list[Source]] = {}
    for name, found in remote.items():
        sources[name] = [
            open_parts(table) if isinstance(table, list) else RemoteParquetSource(table)
            for table in tables[found]
        ]
        for source in sources[name]:
            lease.keep_for(source)
    return sources


def _download_urls(
    names: Sequence[str], progress: Progress
) -> tuple[dict[str, Path], "Lease | None"]:
    urls = list(filter(_URL.match, names))
    if not urls:
        return {}, None
    from sqlnorm.mirror.urls import download_urls

    return download_urls(urls, progress)


def _source_without_a_file(name: str) -> Source | None:
    if name == "-":
        return open_pipe(Pipe())
    if name.startswith(MYSQL_SCHEMES):
        from sqlnorm.sources.live import LiveSource

        return LiveSource(name)
    if re.match(r"\w+://", name):
        raise UsageError(
            f"{without_secrets(name)} is not a supported source: an address must begin with "
            "https://, http:// or mysql://."
        )
    return None


class _FileFinder:
    """Finds the files and folders that a path or a pattern names. Each archive is listed once."""

    def __init__(self, temp_dir: Path | None, progress: Progress) -> None:
        self._temp_dir, self._progress = temp_dir, progress
        self._archives: dict[Path, Member | None] = {}

    def files_at(self, name: str) -> Sequence[StoredFile]:
        """The files and folders with a name. An archive counts as the folder in it."""
        path = Path(name)
        with reporting_read_errors(path):
            if os.path.lexists(path):
                return [self._file_or_archive(path)]
            holder = next((parent for parent in path.parents if os.path.lexists(parent)), path)
            if top := self._archive(holder):
                return _members(top, path.relative_to(holder).as_posix())
            if not _WILDCARD.search(name):
                path.stat()  # This raises the reason.
            paths = sorted(glob.glob(name, recursive=True))  # noqa: PTH207
        if not paths:
            raise DumpError(f"no file matches {name}. Check the pattern and its folder.")
        return [file for each in paths for file in self.files_at(each)]

    def _file_or_archive(self, path: Path) -> StoredFile:
        path.stat()  # A link may lead nowhere.
        top = self._archive(path)
        return content_folder(top) if top else path

    def _archive(self, path: Path) -> Member | None:
        if path not in self._archives and path.is_file():
            self._archives[path] = open_archive(path, self._temp_dir, self._progress)
        return self._archives.get(path)


def _members(top: Member, pattern: str) -> list[StoredFile]:
    """What is named by the rest of a path such as backup.zip/shop/orders.sql."""
    member = top / pattern
    if member.is_dir() or member.inner in top.archive.files:
        return [member]
    if found := list(_glob(top, member.inner.parts)):
        return found
    names = [f"{each.name}/" if each.is_dir() else each.name for each in visible_entries(top)]
    raise DumpError(
        f"{name_of(top)} has no file or folder that matches {pattern}. "
        f"At its top it has {abridged(names) or 'nothing'}."
    )


def _glob(path: StoredFile, pattern: Sequence[str]) -> Iterator[StoredFile]:
    """What the components of a pattern match from a path on. `glob` cannot look into archives."""
    if not pattern:
        yield path
    elif path.is_dir():
        first, *rest = pattern
        if first == "**":
            yield from _glob(path, rest)
        for entry in visible_entries(path):
            if first == "**":
                yield from _glob(entry, pattern)
            elif matches(first, entry.name):
                yield from _glob(entry, rest)


def _without_repeats(found: Sequence[Source | StoredFile]) -> list[Source | StoredFile]:
    """Each file once. If a pattern named several parts of a table, only the first."""
    firsts: dict[Hashable, Source | StoredFile] = {}
    for each in found:
        identity: Hashable = each
        if not isinstance(each, Source):
            identity = each.parent, replace(FileName.parse(each.name), number=1)
        firsts.setdefault(identity, each)
    return list(firsts.values())


def _opened(found: Sequence[Source | StoredFile], define: DefinitionLookup) -> Iterator[Source]:
    """The sources in these files and folders. An XML dump takes the place of its first file."""
    files = [each for each in found if not isinstance(each, Source) and each.is_file()]
    xml_files = dict.fromkeys(file for file in files if kind_of(file) is XmlSource)
    dumps = {dump.paths[0]: dump for dump in xml_dumps(list(xml_files))}
    for each in found:
        if isinstance(each, Source):
            yield each
            continue
        with reporting_read_errors(each):
            if each.is_dir():
                yield from sorted(sources_in(each, define), key=_archive_order)
            elif each in dumps:
                yield _named_xml_source(dumps[each])
            elif _is_named_pipe(each):  # Its writer may fill the pipes before it first.
                yield open_pipe(Pipe(each), may_wait=each == found[0])
            elif each not in xml_files:
                yield open_file(each)


def _is_named_pipe(file: StoredFile) -> TypeGuard[Path]:
    """Whether it is from mkfifo, and not one that a shell has made for <(COMMAND)."""
    return isinstance(file, Path) and file.is_fifo() and not file.is_relative_to("/dev")


def _archive_order(source: Source) -> int:
    return archive_order(source.paths[0])


def _named_xml_source(dump: XmlFiles) -> Source:
    """The source for XML files that were named. Whoever names some parts wants just those."""
    source, notes = XmlSource(dump.paths, dump.stem), []
    if dump.other_forms:
        names, reason = other_forms_note(dump)
        notes.append(f"not read: {names}: {reason}")
    if dump.missing and len(dump.paths) > 1:
        notes.append(f"only the parts that were named are read, and not {abridged(dump.missing)}")
    source.notes = notes
    return source
