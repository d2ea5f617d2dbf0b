"""Compresses on several threads. Blocks have a fixed size, so threads never change the bytes."""

import gzip
from collections.abc import Callable, Iterable
from typing import Protocol

import pyarrow as pa

from sqlnorm.formats import GZIP, XZ, Compression
from sqlnorm.runtime.decompression import zstd
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.workers import OrderedQueue, Workers
from sqlnorm.runtime.xz import XzContainer


class Container(Protocol):
    """A compressed file format whose blocks can be made independently."""

    header: bytes
    block_bytes: int

    def compress(self, data: bytes) -> tuple[bytes, bytes]:
        """Return the compressed block, and its entry for the footer."""

    def footer(self, entries: list[bytes]) -> bytes:
        """The end of the file, given each block's entry."""


class _ConcatenatedStreams:
    """gzip and zstd, whose readers take a series of whole streams as one file."""

    header = b""
    block_bytes = 4 << 20

    def __init__(self, compress: Callable[[bytes], bytes]) -> None:
        self._compress = compress

    def compress(self, data: bytes) -> tuple[bytes, bytes]:
        return self._compress(data), b""

    def footer(self, entries: list[bytes]) -> bytes:
        return b"" if entries else self._compress(b"")


def _container(compression: Compression, level: int | None) -> Container:
    if compression == XZ:
        return XzContainer(level)
    if compression == GZIP:
        return _ConcatenatedStreams(
            lambda data: gzip.compress(data, 6 if level is None else level, mtime=0)
        )
    parameter = zstd.CompressionParameter
    options: dict[int, int] = {parameter.compression_level: level or 3, parameter.checksum_flag: 1}
    return _ConcatenatedStreams(lambda data: zstd.compress(data, options=options))


class Compressor:
    """Takes bytes and writes them, compressed, to `out`. Call `finish` after the last."""

    def __init__(
        self, out: Output, compression: Compression, level: int | None, workers: Workers
    ) -> None:
        self._out = out
        self._container = _container(compression, level)
        self._blocks: OrderedQueue[tuple[bytes, bytes]] = OrderedQueue(workers)
        self._pieces: list[memoryview] = []
        self._room = self._container.block_bytes
        self._entries: list[bytes] = []
        out.write(self._container.header)

    def write(self, data: bytes | pa.Buffer, /) -> None:
        """Take more bytes. They are written once their block is full and compressed."""
        rest = memoryview(data)
        while rest:
            piece, rest = rest[: self._room], rest[self._room :]
            self._pieces.append(piece)
            self._room -= len(piece)
            if not self._room:
                self._end_block()

    def _end_block(self) -> None:
        block, self._pieces, self._room = b"".join(self._pieces), [], self._container.block_bytes
        self._write_blocks(self._blocks.submit(self._container.compress, block))

    def _write_blocks(self, blocks: Iterable[tuple[bytes, bytes]]) -> None:
        for block, entry in blocks:
            self._out.write(block)
            self._entries.append(entry)

    def finish(self) -> None:
        """Write the remaining blocks and the footer."""
        if self._pieces:
            self._end_block()
        self._write_blocks(self._blocks.drain())
        self._out.write(self._container.footer(self._entries))
