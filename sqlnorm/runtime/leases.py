"""Leases, which keep what a command is using in the cache from being removed by another.

A lease is a list of paths and a file lock. The system drops the lock when its process dies, so a
killed command holds nothing.
"""

import json
import uuid
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

_LEASES = "leases"
_owned: "weakref.WeakKeyDictionary[object, Lease]" = weakref.WeakKeyDictionary()


def _cache_lock(cache: Path) -> BaseFileLock:
    """Held to take a lease and to remove entries, so that neither happens during the other."""
    return FileLock(cache / "sqlnorm.lock")


class Lease:
    """Holds paths in a cache folder until `release`, or until nothing refers to the lease."""

    def __init__(self, cache: Path, paths: Iterable[Path]) -> None:
        """Take the lease before making or opening the paths."""
        names = [str(path.relative_to(cache)) for path in paths]
        lock_path = cache / _LEASES / f"{uuid.uuid4().hex}.lock"
        lock = FileLock(lock_path, thread_local=False)
        self._finalizer = weakref.finalize(self, _end_lease, lock)
        with suppress(OSError):  # Nothing is removed from a cache that cannot be written.
            lock_path.parent.mkdir(parents=True, exist_ok=True)
            with _cache_lock(cache):
                lock.acquire()
                lock_path.with_suffix(".json").write_text(json.dumps(names))

    def release(self) -> None:
        """End the lease now."""
        self._finalizer()

    def keep_for(self, owner: object) -> None:
        """Let the lease last as long as `owner`, in place of any that it had before."""
        _owned[owner] = self


def _end_lease(lock: BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).with_suffix(".json").unlink(missing_ok=True)
        Path(lock.lock_file).unlink(missing_ok=True)


@contextmanager
def leased_paths(cache: Path) -> Iterator[set[Path]]:
    """The paths that are in use. No new lease begins until the block ends."""
    with _cache_lock(cache):
        paths: set[Path] = set()
        for lock_path in cache.glob(f"{_LEASES}/{'[0-9a-f]' * 32}.lock"):
            lock = FileLock(lock_path)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                with suppress(FileNotFoundError, ValueError):  # It may just be ending.
                    names = json.loads(lock_path.with_suffix(".json").read_bytes())
                    paths.update(cache / name for name in names)
            else:
                _end_lease(lock)  # Its process has died.
        yield paths
