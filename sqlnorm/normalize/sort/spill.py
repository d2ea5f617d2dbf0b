"""Keeps rows that do not fit in memory as compressed blocks in a temporary file.

A block is compressed alone with LZ4, which is quick, or as part of a zstd stream, which is small.
"""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from sqlnorm.errors import OutputError
from sqlnorm.runtime.decompression import zstd

_WINDOW_LOG = 22  # It reaches back over the largest page that Wikimedia allows.
STREAM_WINDOW = 1 << _WINDOW_LOG
_STREAM_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.window_log: _WINDOW_LOG,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}
_READ_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)


class Codec(Enum):
    """How a block is compressed."""

    LZ4 = auto()
    STREAM_START = auto()
    STREAM = auto()  # It can be read only after the blocks before it.


@dataclass(frozen=True, slots=True)
class SpilledBlock:
    """Where a block is in its spill file."""

    offset: int
    size: int
    codec: Codec


def compress_block(batch: pa.RecordBatch) -> pa.Buffer:
    """A batch as a block of LZ4."""
    return _serialized(batch, "lz4")


def _serialized(batch: pa.RecordBatch, compression: str | None) -> pa.Buffer:
    stream = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(stream, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return stream.getvalue()


class SpillFile:
    """A temporary file of blocks, which any thread may use. It is created at the first block.

    It has no name, so it disappears with the process, however that ends.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.size = 0
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def append(self, compressed: pa.Buffer, codec: Codec = Codec.LZ4) -> SpilledBlock:
        """Store a block."""
        if self.folder is None:
            raise OutputError(
                "the rows do not fit in memory, and no temporary folder is on a disk.",
                {"temp_dir": "Name one with --temp-dir."},
            )
        try:
            with self._lock:
                if self._file is None:
                    self._file = tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
                block = SpilledBlock(self.size, compressed.size, codec)
                self._file.seek(block.offset)
                self._file.write(compressed)
                self._file.flush()
                self.size += block.size
                return block
        except OSError as error:
            advice = {
                "temp_dir": "Pass --temp-dir with a folder that has more room.",
                "memory": "With a larger --memory, fewer rows go to the disk.",
            }
            message = f"cannot spill rows to {self.folder}: {error.strerror}."
            raise OutputError(message, advice) from None

    def read(self, blocks: Iterable[SpilledBlock]) -> Iterator[pa.RecordBatch]:
        """The rows of stored blocks. Those of a stream must come in order, from its start."""
        assert self._file
        for block in blocks:
            with self._lock:
                self._file.seek(block.offset)
                data = self._file.read(block.size)
            if block.codec is Codec.STREAM_START:
                stream = zstd.ZstdDecompressor()
            if block.codec is not Codec.LZ4:
                data = stream.decompress(data)
            yield pa.ipc.open_stream(data, options=_READ_OPTIONS).read_next_batch()

    def close(self) -> None:
        """Delete the file."""
        if self._file:
            with suppress(OSError):  # On a full disk, what is still buffered cannot be written.
                self._file.close()


class BlockStream:
    """Stores batches as one zstd stream, in which a block may refer to the rows before it."""

    def __init__(self, file: SpillFile) -> None:
        self._file = file
        self._compressor = zstd.ZstdCompressor(options=_STREAM_OPTIONS)
        self._codec = Codec.STREAM_START

    def append(self, batch: pa.RecordBatch) -> SpilledBlock:
        """Store a batch as the stream's next block."""
        data = self._compressor.compress(_serialized(batch, None), zstd.ZstdCompressor.FLUSH_BLOCK)
        block = self._file.append(pa.py_buffer(data), self._codec)
        self._codec = Codec.STREAM
        return block
