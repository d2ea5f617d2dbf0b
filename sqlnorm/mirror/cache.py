"""Downloads tables that are named like enwiki:page into the user's cache."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import RemoteName
from sqlnorm.mirror.status import RemoteFile, RemoteRun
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
) -> tuple[dict[RemoteName, list[list[Path]]], Lease]:
    """Download tables. Returns the parts of each name's tables, and a lease that keeps them cached.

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
        parts = {name: _parts_of(runs[name.wiki, name.date], name.table) for name in names}
        files = {key: [run.namespaces] if run.namespaces else [] for key, run in runs.items()}
        for name, tables in parts.items():
            files[name.wiki, name.date] += chain.from_iterable(tables)
        lease = _lease(mirror, list(chain.from_iterable(files.values())))
        for key, run in runs.items():
            with mirror.explaining_gaps(run, tables_by_run[key]):
                _download(mirror, files[key])
    paths = {name: [_paths(mirror, table) for table in tables] for name, tables in parts.items()}
    return paths, lease


def _parts_of(run: RemoteRun, name: str) -> list[list[RemoteFile]]:
    return [run.files_of(table) for table in run.tables_of(name)]


def _paths(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    return [folder_of(mirror) / file.name for file in files]


def into_cache(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    """Download files, which stay in the cache while `mirror` exists or until the next call."""
    _lease(mirror, files).keep_for(mirror)
    return _download(mirror, files)


def _lease(mirror: Mirror, files: Sequence[RemoteFile]) -> Lease:
    paths = _paths(mirror, files)
    return Lease(cache.folder(), [*paths, *map(partial_path, paths)])


def _download(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    mirror.download(files, folder_of(mirror))
    paths = _paths(mirror, files)
    for path in paths:
        _mark_used(path)
    cache.trim()
    return paths


def _mark_used(path: Path) -> None:
    """Set the access time, which many file systems do not. The mtime identifies the file."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
