"""Files that appear under their names whole, or not at all."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol, Self

import pyarrow as pa

from sqlnorm.errors import OutputError
from sqlnorm.runtime.permissions import UMASK_ONLY, Permissions

_FLUSH_BYTES = 16 << 20


@contextmanager
def _reporting(what: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {what}: {error.strerror}.") from None


def _write_all(descriptor: int, data: bytes | pa.Buffer) -> int:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
    return len(data)


def temporary_name(path: Path) -> Path:
    """The name that a file has while it is being written."""
    return path.with_name(f"{path.name}.tmp")


def require_free(path: Path, inputs: Iterable[Path], force: bool) -> None:
    """Raise OutputError unless a file may be written here. Not even `force` replaces an input."""
    if existing := list(filter(os.path.exists, (path, temporary_name(path)))):
        for read in inputs:
            if any(map(read.samefile, existing)):
                raise OutputError(f"{read} is a source, and is never overwritten.")
    if os.path.lexists(path) and not force:
        raise OutputError(f"{path} exists.", {"force": "Pass --force to overwrite it."})
    if path.is_dir():
        raise OutputError(f"{path} is a folder.")


def sync_folder(folder: Path) -> None:
    """Make the folder's new names survive a crash, where the system has a way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Output(Protocol):
    """Anything that takes bytes: a file, standard output, or a compressor."""

    def write(self, data: bytes | pa.Buffer, /) -> object:
        """Write all of the data."""


class StandardOutput:
    """Standard output, with the same methods as a PendingFile."""

    def __init__(self) -> None:
        self.size = 0
        sys.stdout.flush()

    def write(self, data: bytes | pa.Buffer, /) -> None:
        """Write all of the data, unbuffered."""
        with _reporting("to standard output"):
            self.size += _write_all(sys.stdout.fileno(), data)

    def close(self) -> None:
        """Do nothing, since another table may follow."""


class PendingFile:
    """A file that is written under a temporary name, until `rename` or `discard`."""

    def __init__(self, path: Path, permissions: Permissions = UMASK_ONLY) -> None:
        self.path = path
        self.size = self._flushed = 0
        self._temporary = temporary_name(path)
        with _reporting(path):
            # One that a killed run left is replaced, and a link in its place is not followed.
            self._temporary.unlink(missing_ok=True)
            descriptor = permissions.narrowed_to(path).create(self._temporary)
            self._file = os.fdopen(descriptor, "wb", buffering=0)
            self._identity = os.fstat(self._file.fileno())

    def write(self, data: bytes | pa.Buffer, /) -> None:
        """Append data to the file."""
        if not self._file.closed:  # Arrow writes a footer when an abandoned writer is collected.
            with _reporting(self.path):
                self.size += _write_all(self._file.fileno(), data)
            if sys.platform == "linux" and self.size - self._flushed >= _FLUSH_BYTES:
                # Linux starts writing these pages out, which leaves little for fsync to wait for.
                with suppress(OSError):
                    os.posix_fadvise(self._file.fileno(), 0, self.size, os.POSIX_FADV_DONTNEED)
                self._flushed = self.size

    def close(self) -> None:
        """Sync the file to disk and close it. It keeps its temporary name."""
        with _reporting(self.path), self._file:
            try:
                os.fsync(self._file.fileno())
            finally:  # A full disk or Ctrl-C may well show here, and the file is still ours.
                self._identity = os.fstat(self._file.fileno())

    def is_still_ours(self) -> bool:
        """Whether no other process that writes the same output has taken the temporary name."""
        with suppress(OSError):
            now = self._temporary.stat()
            unchanged = not self._file.closed or now.st_mtime_ns == self._identity.st_mtime_ns
            return os.path.samestat(now, self._identity) and unchanged
        return False

    def rename(self) -> None:
        """Give the closed file its final name."""
        with _reporting(self.path):
            self._temporary.replace(self.path)

    def discard(self) -> None:
        """Close and delete the file."""
        is_ours = self.is_still_ours()
        self._file.close()
        if is_ours:
            self._temporary.unlink()


class PendingFiles:
    """Files that get their names together when the block ends, or are removed if it fails."""

    def __init__(self) -> None:
        self._files: list[PendingFile] = []
        self._made_folders: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def make_folder(self, folder: Path) -> None:
        """Make a folder if it is missing. It is removed again if the block fails."""
        self._made_folders += [path for path in (folder, *folder.parents) if not path.exists()]
        with _reporting(folder):
            folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise OutputError(f"cannot write in {folder}: Permission denied.")

    def create(self, path: Path, permissions: Permissions = UMASK_ONLY) -> PendingFile:
        """Start a file that will get this path."""
        try:
            self._files.append(file := PendingFile(path, permissions))
        except KeyboardInterrupt:  # The file may exist already, with nobody to discard it.
            temporary_name(path).unlink(missing_ok=True)
            raise
        return file

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if not failure:
                self._commit()
        finally:
            for file in self._files:
                file.discard()
            for folder in self._made_folders:
                with suppress(OSError):
                    folder.rmdir()

    def _commit(self) -> None:
        for file in self._files:
            if not file.is_still_ours():
                raise OutputError(f"another process is writing {file.path}.")
        for file in self._files:
            file.rename()
        for folder in {file.path.parent for file in self._files}:
            sync_folder(folder)
        self._files, self._made_folders = [], []


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file, and make its folder if needed. The file gets its name only once it is whole."""
    with PendingFiles() as files:
        files.make_folder(path.parent)
        file = files.create(path)
        file.write(content)
        file.close()
