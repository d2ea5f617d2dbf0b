"""Downloads one file. It gets its name only once it is complete and has been checked."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from sqlnorm.errors import DownloadError, OutputError
from sqlnorm.mirror.client import HttpClient, RetryableError
from sqlnorm.mirror.status import RemoteFile
from sqlnorm.mirror.xml_names import XmlName
from sqlnorm.progress import Advance, Progress
from sqlnorm.runtime.files import write_atomically


def partial_path(path: Path) -> Path:
    """Where a file is while it is being downloaded."""
    return path.with_name(f".{path.name}.partial")


def write_parts_list(files: Sequence[RemoteFile], folder: Path) -> None:
    """If the files are an XML dump's parts, list them. Their names do not say how many exist."""
    parts = {file.name: xml for file in files if (xml := XmlName.parse(file.name)) and xml.is_part}
    if parts:
        path = folder / next(iter(parts.values())).parts_list
        write_atomically(path, "".join(f"{name}\n" for name in parts).encode())


def _mismatch(path: Path, file: RemoteFile) -> str | None:
    """How a file on disk differs from what the mirror lists, or None if it does not."""
    size = path.stat().st_size
    if file.size is not None and size != file.size:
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
    client: HttpClient, file: RemoteFile, folder: Path, progress: Progress, *, replace: bool
) -> bool:
    """Download a file unless the folder has it, and return whether it was downloaded.

    `replace` allows a different file of the same name to be overwritten.
    """
    path, lock = folder / file.name, folder / f".{file.name}.lock"
    try:
        if path.exists():
            if not (mismatch := _mismatch(path, file)):
                return False
            if not replace:
                raise OutputError(
                    f"{path} exists, and {mismatch}.", {"force": "Pass --force to overwrite it."}
                )
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            # Another process may have downloaded it while this one waited.
            is_needed = not path.exists() or _mismatch(path, file) is not None
            if is_needed:
                with progress.stage(file.name, file.size, "bytes") as advance:
                    _Transfer(client, file, path, advance).run()
        with suppress(OSError):
            lock.unlink()
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}.") from None
    return is_needed


class _Transfer:
    """A download into a partial file, which resumes where it was interrupted."""

    def __init__(self, client: HttpClient, file: RemoteFile, path: Path, advance: Advance) -> None:
        self._client, self._file, self._path, self._advance = client, file, path, advance
        self._partial = partial_path(path)

    def run(self) -> None:
        if self._partial.is_symlink():
            self._partial.unlink()
        self._partial.touch()
        self._advance(self._received())
        # What an earlier command left may be the start of another file, so it gets a second try.
        for _ in range(2):
            self._client.with_retries(self._file.path, self._resume, self._received)
            if not (mismatch := _mismatch(self._partial, self._file)):
                self._partial.replace(self._path)
                return
            self._start_over()
        self._partial.unlink()
        raise DownloadError(
            f"{self._client.url}/{self._file.path} is not the file that its run lists: {mismatch}. "
            "Try again later, or try another mirror."
        )

    def _received(self) -> int:
        return self._partial.stat().st_size

    def _start_over(self) -> None:
        self._advance(-self._received())
        os.truncate(self._partial, 0)

    def _resume(self) -> None:
        start, size = self._received(), self._file.size
        if size is not None and start >= size:
            return
        request = self._client.get(self._file.path, start, any_host=bool(self._file.checksum))
        with request as response, self._partial.open("ab") as out:
            if response.status == 416:  # The range starts at the file's end.
                return
            if response.status == 200:  # The server ignores ranges.
                self._start_over()
            elif not re.match(rf"bytes {start}-", response.headers.get("Content-Range", "")):
                self._start_over()
                raise RetryableError("the server sent a different range from the one requested")
            for chunk in self._client.chunks(response):
                out.write(chunk)
                out.flush()
                self._advance(len(chunk))
                if size is not None and self._received() > size:
                    return
            os.fsync(out.fileno())
            has_declared_length = response.status == 200 and "Content-Length" in response.headers
        if size is not None and self._received() < size and not has_declared_length:
            raise RetryableError("the connection was cut")
