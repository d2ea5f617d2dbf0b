"""Reads a Parquet file on a mirror by byte ranges, and keeps those in the cache.

The unit is a row group, since the footer has a checksum for each. So no byte is used unverified,
and bytes from another version of the file are noticed.
"""

import bisect
import io
import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from isal.isal_zlib import crc32

from sqlnorm.errors import DownloadError, OutputError
from sqlnorm.mirror.client import HttpClient, RetryableError
from sqlnorm.mirror.status import RemoteFile
from sqlnorm.runtime.files import write_atomically
from sqlnorm.runtime.input_files import RandomAccessFile
from sqlnorm.runtime.parquet_checksums import (
    MAGIC,
    TRAILER_BYTES,
    ByteRange,
    Damaged,
    verify_footer,
)

# Readers guess the size of a footer, and read up to 256 KiB. That must not fetch a row group.
_PADDING_BYTES = 1 << 20


class RangesUnavailable(DownloadError):
    """A file cannot be read by ranges. Downloading it works, or shows what is wrong."""


class RangedParquet:
    """A Parquet file on a published site. Any number of threads may read it.

    It reads as the file does, but with padding before the footer, which Parquet allows.
    """

    def __init__(self, client: HttpClient, file: RemoteFile, folder: Path) -> None:
        """Get the footer, unless `folder` has it. Raises RangesUnavailable."""
        if file.size is None or file.checksum is None:
            raise RangesUnavailable(f"nothing tells the versions of {file.name} apart.")
        self._client, self._path, self._folder = client, file.path, folder
        self.name = file.name
        self.stored_size = file.size
        self.size = file.size + _PADDING_BYTES
        self.failure: DownloadError | OutputError | None = None  # For readers that lose errors.
        self._footer_path = folder / f"{file.name}.footer"
        try:
            self._footer = self._footer_path.read_bytes()
            self._groups = self._verified_groups()
        except (OSError, RangesUnavailable):
            self._footer = self._fetch_footer()
            self._groups = self._verified_groups()
            write_atomically(self._footer_path, self._footer)
        self._locks = {group: threading.Lock() for group in self._groups}
        self._verified: set[ByteRange] = set()
        self._cancelled: Future[bytes] = Future()

    def cancel(self) -> None:
        """Make reads that need the server fail at once, even if it has stalled."""
        self._client.close()
        with suppress(InvalidStateError):
            self._cancelled.set_exception(DownloadError("the download was cancelled."))

    def _fetch_footer(self) -> bytes:
        size = self.stored_size
        trailer = self._fetch(max(0, size - TRAILER_BYTES), size)
        footer_start = size - TRAILER_BYTES - int.from_bytes(trailer[:4], "little")
        if not trailer.endswith(MAGIC) or footer_start < len(MAGIC):
            raise RangesUnavailable(f"{self.name} does not end as a Parquet file does.")
        return self._fetch(footer_start, size)

    def _verified_groups(self) -> Sequence[ByteRange]:
        with suppress(Damaged, pa.ArrowException, OSError, UnicodeDecodeError):
            metadata = pq.read_metadata(pa.BufferReader(MAGIC + self._footer)).metadata
            outline = io.BufferedReader(RandomAccessFile(self.read_outline, self.stored_size))
            if (groups := verify_footer(outline, metadata or {})) is not None:
                return groups
        raise RangesUnavailable(f"{self.name} has no valid checksums.")

    def read_outline(self, position: int, count: int) -> bytes:
        """Bytes of the file as it is stored, but with zeros for its row groups."""
        return self._outline(position, position + count, self.stored_size)

    def _outline(self, start: int, stop: int, size: int) -> bytes:
        footer_start = size - len(self._footer)
        head = MAGIC[start:stop]
        tail = self._footer[max(0, start - footer_start) : max(0, stop - footer_start)]
        return head + bytes(stop - start - len(head) - len(tail)) + tail

    def open(self) -> RandomAccessFile:
        """A file object that fetches what is read from it."""
        return RandomAccessFile(self._read, self.size)

    def _read(self, position: int, count: int) -> bytes:
        pieces, stop = [], position + count
        while position < stop:
            number = bisect.bisect_right(self._groups, position, key=lambda group: group.stop)
            if position < len(MAGIC):
                piece = MAGIC[position:stop]
            elif number == len(self._groups):
                piece = self._outline(position, stop, self.size)
            else:
                piece = self._read_in(self._groups[number], position, stop)
            pieces.append(piece)
            position += len(piece)
        return b"".join(pieces)

    def _read_in(self, group: ByteRange, start: int, stop: int) -> bytes:
        path = self._folder / f".{self.name}.{group.start}"
        with self._locks[group]:
            if self.failure:
                raise self.failure
            if group not in self._verified:
                try:
                    self._refresh(group, path)
                except (DownloadError, OutputError) as error:
                    self.failure = error
                    raise
                self._verified.add(group)
        wanted = min(stop, group.stop) - start
        with path.open("rb") as file:
            file.seek(start - group.start)
            data = file.read(wanted)
        if len(data) != wanted:
            raise OSError(f"{path} was changed while it was in use")
        return data

    def _refresh(self, group: ByteRange, path: Path) -> None:
        """Fetch a row group, unless the cache has it undamaged."""
        with suppress(OSError):
            if crc32(path.read_bytes()) == group.crc32:
                return
        for _ in range(2):  # The damage may have happened on the way.
            data = self._fetch_unless_cancelled(group)
            if crc32(data) == group.crc32:
                write_atomically(path, data)
                return
        with suppress(OSError):
            self._footer_path.unlink()  # It may be that of an earlier version.
        raise self._changed(f"bytes {group.start:,} to {group.stop:,} do not match their checksum")

    def _fetch_unless_cancelled(self, group: ByteRange) -> bytes:
        pool = ThreadPoolExecutor(1)
        fetched = pool.submit(self._fetch, group.start, group.stop)
        pool.shutdown(wait=False)
        done, _ = wait([fetched, self._cancelled], return_when=FIRST_COMPLETED)
        return done.pop().result()

    def _fetch(self, start: int, stop: int) -> bytes:
        data = bytearray()

        def resume() -> None:
            first = start + len(data)
            with self._client.get_range(self._path, first, stop) as response:
                if response.status == 200:
                    raise RangesUnavailable(
                        f"{self._client.url} does not send parts of {self.name}."
                    )
                sent, _, size = response.headers.get("Content-Range", "").partition("/")
                if response.status == 416 or size not in ("", "*", str(self.stored_size)):
                    raise self._changed("it does not have the size that its run lists")
                if sent != f"bytes {first}-{stop - 1}":
                    raise RetryableError("the server sent a different range from the one requested")
                for chunk in self._client.chunks(response):
                    data.extend(chunk)
                    if len(data) > stop - start:
                        data.clear()
                        raise RetryableError("the server sent more than the range requested")
            if len(data) < stop - start:
                raise RetryableError("the connection was cut")

        self._client.with_retries(self._path, resume, data.__len__)
        return bytes(data)

    def _changed(self, evidence: str) -> DownloadError:
        return DownloadError(
            f"{self._client.url}/{self._path} is damaged, or has changed on the server: "
            f"{evidence}. Try again later, or try another mirror."
        )
