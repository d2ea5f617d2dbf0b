"""Reads from any position of streams that can only be decompressed from their start.

A compressed tar is one such stream, a 7z archive has one for each solid block, and a zip archive
one for each file. Starting again for every read would take quadratic time. Three things avoid it:

- The head of each file is kept in memory, since that is all that choosing its reader needs.
- A few decoders stay where they stopped. So files can be read in their order, even several times
  each, as when one is checksummed and then loaded.
- If reads jump about all the same, the stream is copied to a temporary file that has no name.
"""

import io
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, BinaryIO

from sqlnorm.errors import OutputError
from sqlnorm.runtime.input_files import RandomAccessFile

_HEAD_BYTES = 32 << 10  # Enough for a table's definition, or for the head of a gzipped file.
_MEMORY_BYTES = 32 << 20  # For all heads together, and as much again for the copies.
_MOST_DECODERS = 4  # Each holds a dictionary, which is 64 MiB at the highest levels of xz and 7z.
# A stream is copied once this many times its size has been decompressed only to be skipped.
# Commands that read its files in order stay below that.
_MOST_SKIPPED_PASSES = 6


@dataclass(eq=False)
class Stream:
    """Bytes that can only be had in order."""

    start: Callable[[], Generator[bytes, None, None]]  # Each call yields them from the first on.
    size: int
    skipped: int = 0
    heads: dict[int, bytes] = field(default_factory=dict)  # By the position of their file.
    copied_to: int | None = None  # Its position in the temporary file.


class Decoder:
    """One pass through a stream. It holds the latest chunk, and cannot go back before that."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.start = self.end = 0  # Of the chunk, in the stream.
        self._chunk = b""
        self._chunks = chunks

    def read(self, position: int, size: int) -> bytes:
        """Up to `size` bytes from a position. Empty only at the end of the stream."""
        assert position >= self.start
        while position >= self.end and (chunk := next(self._chunks, b"")):
            self._chunk, self.start, self.end = chunk, self.end, self.end + len(chunk)
        offset = position - self.start
        return self._chunk[offset : offset + size]

    def as_file(self) -> BinaryIO:
        """The stream as a file that can only seek forwards."""
        return io.BufferedReader(RandomAccessFile(self.read, sys.maxsize))


class StreamReader:
    """Reads the streams of one archive. Any number of threads may share it."""

    def __init__(self, archive_name: str, temp_dir: Path | None) -> None:
        self._archive_name, self._temp_dir = archive_name, temp_dir
        self._decoders: dict[Decoder, Stream] = {}  # The most recently used is last.
        self._room_for_heads = _MEMORY_BYTES
        self._copies: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep_head(self, stream: Stream, content: BinaryIO, file_start: int, file_size: int) -> None:
        """Keep a file's first bytes in memory, if there is room. `content` is the stream's."""
        size = min(file_size, _HEAD_BYTES)
        if 0 < size <= self._room_for_heads:
            content.seek(file_start)
            stream.heads[file_start] = content.read(size)
            self._room_for_heads -= size

    def read(self, stream: Stream, file_start: int, offset: int, size: int) -> bytes:
        """Up to `size` bytes from an offset in a file. Empty only at the end of the stream."""
        if kept := stream.heads.get(file_start, b"")[offset : offset + size]:
            return kept
        position = file_start + offset
        with self._lock:
            if stream.copied_to is None and stream.skipped > _MOST_SKIPPED_PASSES * stream.size:
                self._copy(stream)
            if self._copies and stream.copied_to is not None:
                self._copies.seek(stream.copied_to + position)
                return self._copies.read(size)
            decoder = self._take_decoder(stream, position)
            stream.skipped += max(0, position - decoder.end)
            data = decoder.read(position, size)
            self._decoders[decoder] = stream  # One that has failed is not put back.
            return data

    def _take_decoder(self, stream: Stream, position: int) -> Decoder:
        """Take out the decoder that is closest before a position, or start a new one."""
        usable = [
            decoder
            for decoder, its_stream in self._decoders.items()
            if its_stream is stream and decoder.start <= position
        ]
        if usable:
            closest = max(usable, key=lambda decoder: decoder.start)
            del self._decoders[closest]
            return closest
        if len(self._decoders) == _MOST_DECODERS:
            del self._decoders[next(iter(self._decoders))]
        return Decoder(stream.start())

    def _copy(self, stream: Stream) -> None:
        self._decoders = {}
        try:
            if not self._copies:
                folder = str(self._temp_dir) if self._temp_dir else None
                self._copies = tempfile.SpooledTemporaryFile(_MEMORY_BYTES, dir=folder)  # noqa: SIM115
                weakref.finalize(self, self._copies.close)
            start = self._copies.seek(0, os.SEEK_END)
            with closing(stream.start()) as chunks:
                for chunk in chunks:
                    self._copies.write(chunk)
            self._copies.flush()
        except OSError as error:
            raise OutputError(
                f"{self._archive_name} cannot be read in the order of its content, and making a "
                f"temporary copy of that failed: {error.strerror}.",
                {"temp_dir": "Name another folder with --temp-dir."},
            ) from None
        stream.copied_to = start
