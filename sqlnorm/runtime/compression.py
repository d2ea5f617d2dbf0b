"""Compresses on several threads. Blocks have a fixed size, so threads never change the bytes.

A file has three sections: what comes before its rows, the rows, and what comes after them.
"""

import gzip
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Protocol

import pyarrow as pa

from sqlnorm.formats import BZIP2, GZIP, XZ, Compression
from sqlnorm.runtime.bzip2_container import Bzip2Container
from sqlnorm.runtime.decompression import zstd
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.workers import OrderedQueue, Workers
from sqlnorm.runtime.xz import XzContainer

Block = tuple[bytes, bytes]  # A compressed block, and its entry for the file's footer.

_TASK_BYTES_PER_BYTE = 6  # A task holds its block, the result, and at most four blocks of tables.


class Container(Protocol):
    """A compressed file format whose blocks can be made independently."""

    header: bytes
    block_bytes: int
    has_sections: bool  # Whether each section should start a new block.

    def prepare(self, data: bytes, number: int) -> Callable[[], Block]:
        """The task that compresses a block. `number` counts the blocks of its section.

        Call it for every block, in order, since each may affect the settings for the next.
        """

    def join(self, block: bytes) -> bytes:
        """The bytes that a compressed block adds to the file. Call it for every block, in order."""

    def footer(self, entries: list[bytes]) -> bytes:
        """The end of the file, given each block's entry."""


class _ConcatenatedStreams:
    """gzip and zstd, whose readers take a series of whole streams as one file."""

    header = b""
    block_bytes = 4 << 20
    has_sections = False  # A small file stays one stream, which even the simplest reader takes.

    def __init__(self, compress: Callable[[bytes], bytes]) -> None:
        self._compress = compress

    def prepare(self, data: bytes, number: int) -> Callable[[], Block]:
        return lambda: (self._compress(data), b"")

    def join(self, block: bytes) -> bytes:
        return block

    def footer(self, entries: list[bytes]) -> bytes:
        return b"" if entries else self._compress(b"")


def _container(compression: Compression, level: int | None) -> Container:
    if compression == XZ:
        return XzContainer(level)
    if compression == BZIP2:
        return Bzip2Container(level)
    if compression == GZIP:
        gzip_level = 6 if level is None else level
        return _ConcatenatedStreams(lambda data: gzip.compress(data, gzip_level, mtime=0))
    parameter = zstd.CompressionParameter
    options: dict[int, int] = {parameter.compression_level: level or 3, parameter.checksum_flag: 1}
    return _ConcatenatedStreams(lambda data: zstd.compress(data, options=options))


class Compressor:
    """Takes bytes and writes them, compressed, to `out`. Call `finish` after the last.

    A CSV file and a Postgres script hold the same rows. So that those are compressed only once, a
    compressor takes over any equal block from its `peers`, which must be written to just before it.
    """

    def __init__(
        self,
        out: Output,
        compression: Compression,
        level: int | None,
        workers: Workers,
        peers: Sequence["Compressor"] = (),
    ) -> None:
        """Write the file's header. The `peers` must have the same compression and level."""
        self._out, self._workers, self._peers = out, workers, peers
        self._container = _container(compression, level)
        self._queue: OrderedQueue[Block] = OrderedQueue(workers, workers.memory // 2)
        self._pieces: list[memoryview] = []
        self._room = self._container.block_bytes
        self._block_number = 0
        self._entries: list[bytes] = []
        # For each block that is not yet written: what to call if it is the last of its stream.
        self._stream_ends: deque[Callable[[], None] | None] = deque()
        # The blocks that the latest call has started, by their number in the section.
        self._latest: dict[int, tuple[bytes, Future[Block]]] = {}
        self._equal_peers = list(peers)  # Those whose blocks in this section all equal ours.
        out.write(self._container.header)

    def write(self, data: bytes | pa.Buffer, /) -> None:
        """Take more bytes. They are written once their block is full and compressed."""
        self._latest = {}
        rest = memoryview(data)
        while rest:
            piece, rest = rest[: self._room], rest[self._room :]
            self._pieces.append(piece)
            self._room -= len(piece)
            if not self._room:
                self._end_block()

    def end_section(self) -> None:
        """Begin a new block here, so that what follows is cut as it is in other files."""
        if self._container.has_sections:
            self._latest = {}
            self._end_block()
            self._block_number, self._equal_peers = 0, list(self._peers)

    def end_stream(self, then: Callable[[], None]) -> None:
        """Begin a new stream here, which can be decompressed without what comes before it.

        `then` is called when the old stream is written, before any of the new one is. The old
        stream must not be empty.
        """
        self._end_block()
        if self._stream_ends:
            self._stream_ends[-1] = then
        else:
            self._restart(then)

    def finish(self) -> None:
        """Write the remaining blocks and the footer."""
        self._end_block()
        self._write_blocks(self._queue.drain())
        self._out.write(self._container.footer(self._entries))

    def _end_block(self) -> None:
        data, self._pieces, self._room = b"".join(self._pieces), [], self._container.block_bytes
        if not data:
            return
        task = self._container.prepare(data, self._block_number)
        block = self._block_from_peer(data) or self._workers.pool.submit(task)
        self._latest[self._block_number] = data, block
        self._block_number += 1
        self._stream_ends.append(None)
        self._write_blocks(self._queue.add(block, _TASK_BYTES_PER_BYTE * len(data)))

    def _block_from_peer(self, data: bytes) -> "Future[Block] | None":
        """A peer's block with this data. Earlier ones must match too: they tuned the encoder."""
        number = self._block_number
        self._equal_peers = [
            peer
            for peer in self._equal_peers
            if number in peer._latest and peer._latest[number][0] == data
        ]
        return self._equal_peers[0]._latest[number][1] if self._equal_peers else None

    def _write_blocks(self, blocks: Iterable[Block]) -> None:
        for block, entry in blocks:
            self._out.write(self._container.join(block))
            self._entries.append(entry)
            if then := self._stream_ends.popleft():
                self._restart(then)

    def _restart(self, then: Callable[[], None]) -> None:
        self._out.write(self._container.footer(self._entries))
        self._entries = []
        then()
        self._out.write(self._container.header)
