"""The files that sources read: one on a disk, a member of an archive, or a pipe.

`Member` and `Pipe` have the few methods of `Path` that sources use, so a source need not know which
of the three it has. Neither can be passed to a library as a path.
"""

import errno
import io
import os
import sys
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal, Self, cast

from sqlnorm.errors import DumpError
from sqlnorm.messages import name_of


@dataclass(frozen=True)
class ArchiveEntry:
    """What an archive's listing says of a file."""

    st_size: int  # These two are named as in the result of `Path.stat`.
    st_mtime: float
    # Gives up to so many bytes from a position in the file. None for a link or a device.
    read: Callable[[int, int], bytes] | None
    order: int = 0  # Files are quickest to read in this order.


class Archive:
    """The files and folders in an archive."""

    def __init__(self, path: Path, files: Mapping[PurePosixPath, ArchiveEntry]) -> None:
        self.path = path
        self.files = files
        self.folders: dict[PurePosixPath, set[str]] = {PurePosixPath(): set()}
        for file in files:
            for child in (file, *file.parents[:-1]):
                self.folders.setdefault(child.parent, set()).add(child.name)


@dataclass(frozen=True)
class Member:
    """A path in an archive: to a file, a folder, or the archive's top. It need not exist."""

    archive: Archive
    inner: PurePosixPath

    def __str__(self) -> str:
        return str(self.archive.path / self.inner)

    def __truediv__(self, name: str) -> Self:
        return replace(self, inner=self.inner / name)

    @property
    def name(self) -> str:
        """Its name without any folder. The top is named after the archive."""
        return self.inner.name or Path(self.archive.path.stem).name.removesuffix(".tar")

    @property
    def parent(self) -> Self:
        """The folder that it is in."""
        return replace(self, inner=self.inner.parent)

    @property
    def is_link(self) -> bool:
        """Whether it is a link or a device, whose content is not in its entry."""
        return self.inner in self.archive.files and not self.stat().read

    def with_name(self, name: str) -> Self:
        """Another path in the same folder."""
        return self.parent / name

    def is_file(self) -> bool:
        """Whether there is a file here that has content."""
        return self.inner in self.archive.files and not self.is_link

    def is_dir(self) -> bool:
        """Whether there is a folder here."""
        return self.inner in self.archive.folders

    def iterdir(self) -> Iterator[Self]:
        """The files and folders in this folder."""
        return (self / name for name in self.archive.folders[self.inner])

    def stat(self) -> ArchiveEntry:
        """The file's size and time."""
        if self.inner not in self.archive.files:
            raise FileNotFoundError(errno.ENOENT, "the archive has no such file")
        return self.archive.files[self.inner]

    def open(self, mode: Literal["rb"], buffering: int = -1) -> BinaryIO:
        """Open the file. It can seek, but that may be slow."""
        entry = self.stat()
        if not entry.read:
            raise DumpError(
                f"{name_of(self)} is a link or a special file. Unpack the archive first."
            )
        raw = RandomAccessFile(entry.read, entry.st_size)
        return io.BufferedReader(raw) if buffering else cast(BinaryIO, raw)

    def read_bytes(self) -> bytes:
        """The file's whole content."""
        with self.open("rb") as file:
            return file.read()


class RandomAccessFile(io.RawIOBase):
    """A file object for a function that reads up to so many bytes from a position."""

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read, self._size = read, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        starts = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        if starts[whence] + offset < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = starts[whence] + offset
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        size = min(len(buffer), self._size - self._position)
        data = self._read(self._position, size) if size > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class Pipe:
    """Standard input, or a named pipe. It is read once, but its start can be looked at first."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.name = path.name if path else ""
        self._peeked: list[bytes] = []
        self._descriptor: int | None = None
        self._has_ended = False

    def __str__(self) -> str:
        return str(self.path or "standard input")

    def with_name(self, name: str) -> Path:
        """A path in the same folder. Standard input counts as being in the current one."""
        return self.path.with_name(name) if self.path else Path(name)

    def is_file(self) -> bool:
        """False, even if standard input comes from a file."""
        return False

    def stat(self) -> os.stat_result:
        """What the system knows of it."""
        return self.path.stat() if self.path else os.fstat(sys.stdin.fileno())

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        """Raise OSError. Only `chunks` can read a pipe."""
        raise OSError(errno.ESPIPE, "a pipe can be read only once")

    def chunks(self, size: int, *, peek: bool) -> Generator[bytes, None, None]:
        """Yield its bytes. With `peek` they are kept, and the next call yields them again."""
        yield from list(self._peeked)
        while chunk := self._read(size):
            if peek:
                self._peeked.append(chunk)
            yield chunk

    def _read(self, size: int) -> bytes:
        if self._has_ended:  # A terminal would wait for more.
            return b""
        with reporting_read_errors(self):
            if self._descriptor is None:
                self._descriptor = self._open()
            # Unbuffered, so that a thread which waits here holds no lock that exiting needs.
            chunk = os.read(self._descriptor, size)
        self._has_ended = not chunk
        return chunk

    def _open(self) -> int:
        if not self.path:
            return sys.stdin.fileno()
        file = self.path.open("rb", 0)
        weakref.finalize(self, file.close)
        return file.fileno()


StoredFile = Path | Member  # What a folder holds. It may be a folder itself.
InputFile = StoredFile | Pipe


def read_error(file: InputFile, error: OSError) -> DumpError:
    """The error for a file that the system cannot open or read."""
    return DumpError(f"cannot read {name_of(file)}: {error.strerror}.")


@contextmanager
def reporting_read_errors(file: InputFile) -> Iterator[None]:
    """Turn any OSError into a `read_error`."""
    try:
        yield
    except OSError as error:
        raise read_error(file, error) from None


def disk_paths(files: Iterable[InputFile]) -> list[Path]:
    """The paths of files, or of the archives that hold them. Standard input has none."""
    paths = []
    for file in files:
        if isinstance(file, Path):
            paths.append(file)
        elif isinstance(file, Member):
            paths.append(file.archive.path)
        elif file.path:
            paths.append(file.path)
    return list(dict.fromkeys(paths))


def archive_order(file: InputFile) -> int:
    """A sort key for the order in which files are quickest to read. On a disk, all are equal."""
    return file.stat().order if isinstance(file, Member) else 0
