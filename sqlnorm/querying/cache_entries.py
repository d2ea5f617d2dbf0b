"""Finds the folder in the cache where a command keeps what it has made of a source."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.messages import name_of
from sqlnorm.normalize.planner import Planner
from sqlnorm.options import DdlOptions, options_signature
from sqlnorm.runtime import cache
from sqlnorm.runtime.input_files import Member
from sqlnorm.runtime.leases import Lease
from sqlnorm.sources.base import Source

_FORMAT_VERSION = 2
_ENDS_BYTES = 1 << 20  # How much of each end of a file goes into its cache key.


@contextmanager
def cache_entry(source: Source, planner: Planner, command: str) -> Iterator[Path | None]:
    """Create a command's entry for a source, and keep others from removing it during the block.

    It yields None for a pipe or a live database, and if the cache cannot be written.
    """
    if source.size is None:
        yield None
        return
    folder = cache.folder() / "tables" / _cache_key(source, planner, command)
    lease = Lease(cache.folder(), [folder])
    try:
        yield folder if _create_or_touch(folder) else None
    finally:
        lease.release()


def name_in_cache(source: Source) -> str:
    """What `sqlnorm cache` calls a source's entry."""
    return name_of(Path(str(source.paths[0])).absolute()) if source.size else source.name


def reading_options(planner: Planner) -> str:
    """The options that affect a table's rows or columns, as text that can be compared."""
    return options_signature(planner.selection, planner.shape, DdlOptions())


def _create_or_touch(folder: Path) -> bool:
    """Mark a folder as just used, creating it if need be. Return whether that worked."""
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        os.utime(folder)
    except OSError:  # Many containers have no home to write to.
        return False
    return True


def _cache_key(source: Source, planner: Planner, command: str) -> str:
    """A name for a source's cache entry, which changes whenever the command's result might.

    Clocks tick too slowly to tell two quick writes apart, so a file's two ends count as well. A
    compressed file's end has the checksum of all of it.
    """
    tables = astuple(planner.selection.tables)
    settings = [_FORMAT_VERSION, __version__, command, reading_options(planner), tables]
    digest = hashlib.sha256(json.dumps(settings).encode())
    members = [str(path.inner) for path in source.paths if isinstance(path, Member)]
    digest.update("".join(map(repr, members)).encode())
    for path in source.disk_paths:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            # Marking a download as used changes its ctime. It was checked against its mirror.
            ctime = None if cache.is_download(path) else status.st_ctime_ns
            times = (status.st_mtime_ns, ctime)
            digest.update(repr((path.name, status.st_ino, status.st_size, times)).encode())
            digest.update(file.read(_ENDS_BYTES))
            file.seek(max(0, status.st_size - _ENDS_BYTES))
            digest.update(file.read())
    return digest.hexdigest()[:32]
