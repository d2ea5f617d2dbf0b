"""Tables that are named like enwiki:page, as checked files in the user's cache."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlnorm import cache_folder
from sqlnorm.download.mirror import Mirror
from sqlnorm.download.names import RemoteName
from sqlnorm.download.status import RemoteFile
from sqlnorm.progress import Progress
from sqlnorm.text import safe_name


def folder_of(mirror: Mirror) -> Path:
    """Two mirrors may give one name to different files."""
    return cache_folder.folder() / "downloads" / safe_name(mirror.url.partition("://")[2])


def download_tables(
    names: Sequence[RemoteName], url: str | None, progress: Progress
) -> dict[RemoteName, Path]:
    """Each table's file, or its first part. A wiki's tables with no date come from one run."""
    asked: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    for name in names:
        asked[name.wiki, name.date].append(name.table)
    with Mirror(url, progress) as mirror:
        runs = {key: mirror.newest(key[0], tables, key[1]) for key, tables in asked.items()}
        parts = {name: runs[name.wiki, name.date].files_of(name.table) for name in names}
        files = [file for table in parts.values() for file in table]
        files += [run.namespaces for run in runs.values() if run.namespaces]
        paths = dict(zip(files, into_cache(mirror, files), strict=True))
    return {name: paths[table[0]] for name, table in parts.items()}


def into_cache(mirror: Mirror, files: Sequence[RemoteFile]) -> list[Path]:
    folder = folder_of(mirror)
    mirror.download(files, folder)
    paths = [folder / file.name for file in files]
    for path in paths:
        _mark_used(path)
    cache_folder.trim(in_use=paths)
    return paths


def _mark_used(path: Path) -> None:
    """Many file systems do not record reads. The time of change stays, as it identifies a file."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
