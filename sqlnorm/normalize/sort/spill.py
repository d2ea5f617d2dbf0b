"""Keeps rows that do not fit in memory as compressed blocks in a temporary file."""

import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from sqlnorm.errors import OutputError

_WRITE_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READ_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)


@dataclass(frozen=True, slots=True)
class SpilledBlock:
    """Where a block is in its spill file."""

    offset: int
    size: int


def compress_block(batch: pa.RecordBatch) -> pa.Buffer:
    """A batch as the bytes that a spill file stores."""
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, batch.schema, options=_WRITE_OPTIONS) as writer:
        writer.write_batch(batch)
    return stream.getvalue()


class SpillFile:
    """A temporary file of blocks, which any thread may use. It is created at the first block.

    It has no name, so it disappears with the process, however that ends.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._file: BinaryIO | None = None
        self._size = 0
        self._lock = threading.Lock()

    def append(self, compressed: pa.Buffer) -> SpilledBlock:
        """Store a block from `compress_block`."""
        if self.folder is None:
            raise OutputError(
                "the rows do not fit in memory, and no temporary folder is on a disk.",
                {"temp_dir": "Name one with --temp-dir."},
            )
        try:
            with self._lock:
                if self._file is None:
                    self._file = tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
                block = SpilledBlock(self._size, compressed.size)
                self._file.seek(block.offset)
                self._file.write(compressed)
                self._file.flush()
                self._size += block.size
                return block
        except OSError as error:
            advice = {
                "temp_dir": "Pass --temp-dir with a folder that has more room.",
                "memory": "With a larger --memory, fewer rows go to the disk.",
            }
            message = f"cannot spill rows to {self.folder}: {error.strerror}."
            raise OutputError(message, advice) from None

    def read(self, block: SpilledBlock) -> pa.RecordBatch:
        """The rows of a stored block."""
        assert self._file
        with self._lock:
            self._file.seek(block.offset)
            compressed = self._file.read(block.size)
        return pa.ipc.open_stream(compressed, options=_READ_OPTIONS).read_next_batch()

    def close(self) -> None:
        """Delete the file."""
        if self._file:
            with suppress(OSError):  # On a full disk, what is still buffered cannot be written.
                self._file.close()
