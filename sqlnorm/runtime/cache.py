"""The user's cache folder, which holds downloads and the sorted copies that `query` makes.

When it outgrows its limit, the least recently used entries are removed.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from sqlnorm.errors import OutputError
from sqlnorm.formats import FileName
from sqlnorm.options import parse_size
from sqlnorm.runtime.leases import leased_paths

DEFAULT_LIMIT = "50G"  # English Wikipedia's link tables, downloaded and converted.
LISTING = "listing.json"


def folder() -> Path:
    """Where the cache is."""
    return Path(os.environ.get("SQLNORM_CACHE_DIR") or platformdirs.user_cache_path("sqlnorm"))


def url_folder(digest: str) -> Path:
    """The folder for files that were named by their address, given a hash of where they are."""
    return folder() / "downloads" / "urls" / digest[:32]


def is_download(path: Path) -> bool:
    """Whether a path is that of a download in the cache."""
    return path.is_relative_to(folder() / "downloads")


def limit() -> int:
    """The most bytes that the cache keeps."""
    return parse_size(os.environ.get("SQLNORM_CACHE_SIZE") or DEFAULT_LIMIT, "SQLNORM_CACHE_SIZE")


@dataclass(frozen=True)
class EntryOnDisk:
    """A download, or the folder with the list of one source's tables and any copies of them."""

    path: Path
    kind: str
    name: str
    bytes: int
    last_used: float

    def remove(self) -> None:
        """Delete it from the disk."""
        if self.path.is_dir():
            shutil.rmtree(self.path, ignore_errors=True)
        else:
            self.path.unlink(missing_ok=True)


def _entries() -> Iterator[EntryOnDisk]:
    for copy in folder().glob("tables/" + "[0-9a-f]" * 32):
        with suppress(OSError):  # Another process may be removing it.
            name = "(unfinished)"
            with suppress(OSError, ValueError, KeyError):
                name = json.loads((copy / LISTING).read_bytes())["source"]
            sizes = {file.name: file.stat().st_size for file in copy.iterdir()}
            kind = "copy" if any(FileName.parse(each).format for each in sizes) else "listing"
            yield EntryOnDisk(copy, kind, name, sum(sizes.values()), copy.stat().st_mtime)
    for files in folder().glob("downloads/urls/" + "[0-9a-f]" * 32):
        with suppress(OSError):
            sizes = {file.name: file.stat().st_size for file in files.iterdir()}
            names = ", ".join(sorted(name for name in sizes if not name.startswith(".")))
            used = files.stat().st_mtime
            yield EntryOnDisk(files, "download", names or "(unfinished)", sum(sizes.values()), used)
    # Only names like a run's files: the folder may be one that the user keeps other things in.
    for file in folder().glob(f"downloads/*/*-{'[0-9]' * 8}-*"):
        with suppress(OSError):
            if file.is_file() and file.suffix != ".lock":
                facts = file.stat()
                used = max(facts.st_atime, facts.st_mtime)
                yield EntryOnDisk(file, "download", file.name, facts.st_size, used)


def entries() -> list[EntryOnDisk]:
    """Everything in the cache, the most recently used first."""
    return sorted(_entries(), key=lambda entry: entry.last_used, reverse=True)


def trim() -> None:
    """Remove the least recently used entries until the rest fit the limit. Those in use stay."""
    room = limit()
    if sum(entry.bytes for entry in entries()) <= room:
        return
    with suppress(OSError), leased_paths(folder()) as in_use:  # The cache may be read-only.
        for entry in sorted(entries(), key=lambda entry: entry.path not in in_use):
            if entry.bytes <= room or entry.path in in_use:
                room -= entry.bytes
            else:
                entry.remove()


def clear() -> list[EntryOnDisk]:
    """Remove every entry that no running command is using, and return those."""
    if not entries():
        return []
    try:
        with leased_paths(folder()) as in_use:
            unused = [entry for entry in entries() if entry.path not in in_use]
            for entry in unused:
                entry.remove()
    except OSError as error:
        raise OutputError(f"cannot clear {folder()}: {error.strerror}.") from None
    return unused
