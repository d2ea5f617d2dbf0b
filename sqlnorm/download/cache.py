"""Tables that are named like enwiki:page, as checked files in the user's cache."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlnorm import cache_folder
from sqlnorm.cache_leases import Lease
from sqlnorm.download.mirror import Mirror
from sqlnorm.download.names import RemoteName
from sqlnorm.download.status import RemoteFile
from sqlnorm.download.transfer import partial_path
from sqlnorm.progress import Progress
from sqlnorm.sources.base import Source
from sqlnorm.sources.parts import file_source
from sqlnorm.text import safe_name


def folder_of(mirror: Mirror) -> Path:
    """Two mirrors may give one name to different files."""
    return cache_folder.folder() / "downloads" / safe_name(mirror.url.partition("://")[2])


def download_tables(
    names: Sequence[RemoteName], url: str | None, progress: Progress
) -> dict[RemoteName, Source]:
    """Each table as a source, whose files stay in the cache for as long as it exists.

    A wiki's tables with no date come from one run.
    """
    asked: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    for name in names:
        asked[name.wiki, name.date].append(name.table)
    with Mirror(url, progress) as mirror:
        runs = {key: mirror.newest(key[0], tables, key[1]) for key, tables in asked.items()}
        parts = {name: runs[name.wiki, name.date].files_of(name.table) for name in names}
        files = [file for table in parts.values() for file in table]
        files += [run.namespaces for run in runs.values() if run.namespaces]
        lease = _lease(mirror, files)
        paths = dict(zip(files, _download(mirror, files), strict=True))
    sources = {name: file_source(paths[table[0]]) for name, table in parts.items()}
    for source in sources.values():
        lease.keep_for(source)
    return sources


def into_cache(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    """Download files, which stay in the cache while `mirror` exists or until the next call."""
    _lease(mirror, files).keep_for(mirror)
    return _download(mirror, files)


def _lease(mirror: Mirror, files: Sequence[RemoteFile]) -> Lease:
    paths = [folder_of(mirror) / file.name for file in files]
    return Lease(cache_folder.folder(), [*paths, *map(partial_path, paths)])


def _download(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    folder = folder_of(mirror)
    mirror.download(files, folder)
    paths = [folder / file.name for file in files]
    for path in paths:
        _mark_used(path)
    cache_folder.trim()
    return paths


def _mark_used(path: Path) -> None:
    """Many file systems do not record reads. The mtime stays, as it identifies a file."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
