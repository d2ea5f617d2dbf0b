"""One file from a mirror to a folder. It gets its name only once it is whole and checked."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from sqlnorm.errors import DownloadError, OutputError
from sqlnorm.mirror.client import Client, RetryableError
from sqlnorm.mirror.status import RemoteFile
from sqlnorm.progress import Advance, Progress


def partial_path(path: Path) -> Path:
    """Where a file is while it is being downloaded."""
    return path.with_name(f".{path.name}.partial")


def fault_in(path: Path, file: RemoteFile) -> str | None:
    """How a file on disk differs from what the mirror lists."""
    size = path.stat().st_size
    if file.size not in (None, size):
        return f"it has {size:,} bytes, not {file.size:,}"
    if file.checksum:
        algorithm, expected = file.checksum
        with path.open("rb") as opened:
            digest = hashlib.new(algorithm, usedforsecurity=False)
            found = hashlib.file_digest(opened, lambda: digest).hexdigest()
        if found != expected:
            return f"its {algorithm} checksum is {found}, not {expected}"
    return None


def download(
    client: Client, file: RemoteFile, folder: Path, progress: Progress, *, replace: bool
) -> bool:
    """Whether it had to be downloaded. `replace` allows another file of its name to be lost."""
    path, lock = folder / file.name, folder / f".{file.name}.lock"
    try:
        if path.exists():
            if not (fault := fault_in(path, file)):
                return False
            if not replace:
                raise OutputError(f"{path} exists, and {fault}. Pass --force to overwrite it.")
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            # Another process may have brought it while this one waited.
            if is_needed := not path.exists() or bool(fault_in(path, file)):
                with progress.stage(file.name, file.size, "bytes") as advance:
                    _Transfer(client, file, path, advance).run()
        with suppress(OSError):
            lock.unlink()
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}.") from None
    return is_needed


class _Transfer:
    def __init__(self, client: Client, file: RemoteFile, path: Path, advance: Advance) -> None:
        self._client, self._file, self._path, self._advance = client, file, path, advance
        self._partial = partial_path(path)

    def run(self) -> None:
        if self._partial.is_symlink():
            self._partial.unlink()
        self._partial.touch()
        self._advance(self._held())
        # What an earlier run left may be the start of another file, so one fault is forgiven.
        for _ in range(2):
            self._client.retrying(self._file.path, self._continue, self._held)
            if not (fault := fault_in(self._partial, self._file)):
                self._partial.replace(self._path)
                return
            self._start_over()
        self._partial.unlink()
        raise DownloadError(
            f"{self._client.url}/{self._file.path} is not the file that its run lists: {fault}. "
            "Try again later, or try another mirror."
        )

    def _held(self) -> int:
        return self._partial.stat().st_size

    def _start_over(self) -> None:
        self._advance(-self._held())
        os.truncate(self._partial, 0)

    def _continue(self) -> None:
        start, size = self._held(), self._file.size
        if size is not None and start >= size:
            return
        with self._client.get(self._file.path, start) as response, self._partial.open("ab") as out:
            if response.status == 416:  # There is no more.
                return
            if response.status == 200:  # The server ignores ranges.
                self._start_over()
            elif not re.match(rf"bytes {start}-", response.headers.get("Content-Range", "")):
                self._start_over()
                raise RetryableError("the server sends another range than the one asked for")
            for chunk in self._client.chunks(response):
                out.write(chunk)
                out.flush()
                self._advance(len(chunk))
                if size is not None and self._held() > size:
                    return
            os.fsync(out.fileno())
            is_said_whole = response.status == 200 and "Content-Length" in response.headers
        if size is not None and self._held() < size and not is_said_whole:
            raise RetryableError("the connection was cut")
