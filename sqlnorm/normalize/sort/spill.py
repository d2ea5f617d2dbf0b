"""Rows that do not fit in memory, as compressed blocks in one nameless file."""

import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from sqlnorm.errors import OutputError

_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READ_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)


@dataclass(frozen=True, slots=True)
class Spilled:
    offset: int
    size: int


def pack(batch: pa.RecordBatch) -> pa.Buffer:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, batch.schema, options=_OPTIONS) as writer:
        writer.write_batch(batch)
    return stream.getvalue()


class SpillFile:
    """It has no name, so it goes when the process does, however that ends."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._file: BinaryIO | None = None
        self._size = 0
        self._lock = threading.Lock()

    def append(self, packed: pa.Buffer) -> Spilled:
        if self.folder is None:
            raise OutputError("there is no folder on a disk to spill rows to. Pass --temp-dir.")
        try:
            with self._lock:
                self._file = self._file or tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
                self._file.seek(self._size)
                self._file.write(packed)
                self._file.flush()
                self._size += packed.size
                return Spilled(self._size - packed.size, packed.size)
        except OSError as error:
            raise OutputError(
                f"cannot spill rows to {self.folder}: {error.strerror}. "
                "Pass --temp-dir with more room, or a larger --memory."
            ) from None

    def read(self, block: Spilled) -> pa.RecordBatch:
        assert self._file
        with self._lock:
            self._file.seek(block.offset)
            packed = self._file.read(block.size)
        return pa.ipc.open_stream(packed, options=_READ_OPTIONS).read_next_batch()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # On a full disk, what is still buffered cannot be written.
                self._file.close()
