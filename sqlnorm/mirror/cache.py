"""Downloads tables that are named like enwiki:page into the user's cache."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import RemoteName
from sqlnorm.mirror.status import RemoteFile
from sqlnorm.mirror.transfer import partial_path
from sqlnorm.progress import Progress
from sqlnorm.runtime import cache
from sqlnorm.runtime.leases import Lease
from sqlnorm.runtime.names import safe_name


def folder_of(mirror: Mirror) -> Path:
    """A mirror's own folder in the cache. Two mirrors may give one name to different files."""
    return cache.folder() / "downloads" / safe_name(mirror.url.partition("://")[2])


def download_tables(
    names: Sequence[RemoteName], url: str | None, progress: Progress
) -> tuple[dict[RemoteName, Path], Lease]:
    """Download tables. Returns each one's file or first part, and a lease that keeps them cached.

    A wiki's tables with no date all come from one run.
    """
    tables_by_run: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    for name in names:
        tables_by_run[name.wiki, name.date].append(name.table)
    with Mirror(url, progress) as mirror:
        runs = {
            (wiki, date): mirror.newest(wiki, tables, date)
            for (wiki, date), tables in tables_by_run.items()
        }
        parts = {name: runs[name.wiki, name.date].files_of(name.table) for name in names}
        files = [file for table in parts.values() for file in table]
        files += [run.namespaces for run in runs.values() if run.namespaces]
        lease = _lease(mirror, files)
        paths = dict(zip(files, _download(mirror, files), strict=True))
    return {name: paths[table[0]] for name, table in parts.items()}, lease


def into_cache(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    """Download files, which stay in the cache while `mirror` exists or until the next call."""
    _lease(mirror, files).keep_for(mirror)
    return _download(mirror, files)


def _lease(mirror: Mirror, files: Sequence[RemoteFile]) -> Lease:
    paths = [folder_of(mirror) / file.name for file in files]
    return Lease(cache.folder(), [*paths, *map(partial_path, paths)])


def _download(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    folder = folder_of(mirror)
    mirror.download(files, folder)
    paths = [folder / file.name for file in files]
    for path in paths:
        _mark_used(path)
    cache.trim()
    return paths


def _mark_used(path: Path) -> None:
    """Set the access time, which many file systems do not. The mtime identifies the file."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
