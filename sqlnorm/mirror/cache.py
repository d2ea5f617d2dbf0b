"""Downloads tables that are named like enwiki:page into the user's cache."""

import hashlib
import os
import time
import weakref
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from sqlnorm.errors import DownloadError
from sqlnorm.messages import name_by_address
from sqlnorm.mirror.client import CONNECTIONS, HttpClient
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import RemoteName
from sqlnorm.mirror.status import RemoteFile, RemoteRun
from sqlnorm.mirror.transfer import partial_path
from sqlnorm.progress import Progress
from sqlnorm.runtime import cache
from sqlnorm.runtime.leases import Lease
from sqlnorm.runtime.names import safe_name
from sqlnorm.runtime.workers import Workers

if TYPE_CHECKING:
    from sqlnorm.mirror.ranges import RangedParquet

_PARQUET = "parquet"


def folder_of(mirror: Mirror) -> Path:
    """A mirror's own folder in the cache. Two mirrors may give one name to different files."""
    return cache.folder() / "downloads" / safe_name(mirror.url.partition("://")[2])


@dataclass(frozen=True)
class RangedTable:
    """A table whose Parquet is read by ranges, in place of a download."""

    files: list["RangedParquet"]
    folder: Path  # Where the ranges are kept.
    namespaces: Path | None  # The download of its run's namespaces.


def download_tables(
    names: Sequence[RemoteName], url: str | None, progress: Progress, *, by_ranges: bool = False
) -> tuple[dict[RemoteName, list[list[Path] | RangedTable]], Lease]:
    """Download tables. Returns the parts of each name's tables, and a lease that keeps them cached.

    A wiki's tables with no date all come from one run. With `by_ranges` a table is taken as
    Parquet if the run has that, and is not downloaded if the server sends ranges.
    """
    tables_by_run: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    for name in names:
        tables_by_run[name.wiki, name.date].append(name.table)
    with Mirror(url, progress) as mirror:
        runs = {
            (wiki, date): mirror.newest(wiki, tables, date)
            for (wiki, date), tables in tables_by_run.items()
        }
        parts = {
            name: _parts_of(runs[name.wiki, name.date], name.table, prefers_parquet=by_ranges)
            for name in names
        }
        all_tables = list(chain.from_iterable(parts.values()))
        files = {key: [run.namespaces] if run.namespaces else [] for key, run in runs.items()}
        lease = _lease(
            mirror,
            list(chain(*files.values(), *all_tables)),
            [_ranges_folder(mirror, table) for table in all_tables],
        )
        client = HttpClient(url)  # Ranges are read after the mirror has been closed.
        weakref.finalize(lease, client.close)
        found: dict[RemoteName, list[list[Path] | RangedTable]] = {name: [] for name in parts}
        for name, tables in parts.items():
            key = name.wiki, name.date
            for table in tables:
                ranged = _by_ranges(client, mirror, runs[key], table) if by_ranges else None
                found[name].append(ranged or _paths(mirror, table))
                if not ranged:
                    files[key] += table
        for key, run in runs.items():
            with mirror.explaining_gaps(run, tables_by_run[key]):
                _download(mirror, files[key])
    return found, lease


def _parts_of(run: RemoteRun, name: str, *, prefers_parquet: bool) -> list[list[RemoteFile]]:
    parts = []
    for table in run.tables_of(name):
        takes_parquet = prefers_parquet and _PARQUET in run.formats_of(table)
        parts.append(run.files_of(table, [_PARQUET] if takes_parquet else []))
    return parts


def _ranges_folder(mirror: Mirror, parts: Sequence[RemoteFile]) -> Path:
    """The cache's folder for ranges of a table. Another version of the table gets another."""
    return cache.url_folder(hashlib.sha256(repr((mirror.url, parts)).encode()).hexdigest())


def _by_ranges(
    client: HttpClient, mirror: Mirror, run: RemoteRun, parts: Sequence[RemoteFile]
) -> RangedTable | None:
    """A table to read by ranges. None means that it has to be downloaded, or already is."""
    if parts[0].format != _PARQUET or all(path.exists() for path in _paths(mirror, parts)):
        return None
    from sqlnorm.mirror.ranges import RangedParquet

    folder = _ranges_folder(mirror, parts)
    try:
        with closing(Workers(CONNECTIONS)) as workers:
            files = list(workers.map(lambda part: RangedParquet(client, part, folder), parts))
    except DownloadError:  # A download may follow more redirects, and explains a gap better.
        return None
    with suppress(OSError):
        os.utime(folder)
    name_by_address(folder, f"{mirror.url}/{run.layout.folder}")
    namespaces = folder_of(mirror) / run.namespaces.name if run.namespaces else None
    return RangedTable(files, folder, namespaces)


def _paths(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    return [folder_of(mirror) / file.name for file in files]


def into_cache(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    """Download files, which stay in the cache while `mirror` exists or until the next call."""
    _lease(mirror, files).keep_for(mirror)
    return _download(mirror, files)


def _lease(mirror: Mirror, files: Sequence[RemoteFile], folders: Sequence[Path] = ()) -> Lease:
    paths = _paths(mirror, files)
    return Lease(cache.folder(), [*paths, *map(partial_path, paths), *folders])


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
