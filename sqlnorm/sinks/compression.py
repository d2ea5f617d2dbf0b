"""Compresses on the workers' threads, in blocks of a fixed size: the bytes never depend on them."""

import gzip
from collections.abc import Callable, Iterable
from typing import Protocol

import pyarrow as pa

from sqlnorm.sinks.base import Writer
from sqlnorm.sinks.xz import Xz
from sqlnorm.sources.streams import zstd
from sqlnorm.workers import Line, Workers


class Container(Protocol):
    header: bytes
    block_bytes: int

    def compress(self, data: bytes) -> tuple[bytes, bytes]:
        """A block, and what the footer must know of it."""

    def footer(self, entries: list[bytes]) -> bytes: ...


class _Joined:
    """For formats whose readers take streams that follow one another as one."""

    header = b""
    block_bytes = 4 << 20

    def __init__(self, compress: Callable[[bytes], bytes]) -> None:
        self._compress = compress

    def compress(self, data: bytes) -> tuple[bytes, bytes]:
        return self._compress(data), b""

    def footer(self, entries: list[bytes]) -> bytes:
        return b"" if entries else self._compress(b"")


def _container(compression: str, level: int | None) -> Container:
    if compression == "xz":
        return Xz(level)
    if compression == "gz":
        return _Joined(lambda data: gzip.compress(data, 6 if level is None else level, mtime=0))
    parameter = zstd.CompressionParameter
    options: dict[int, int] = {parameter.compression_level: level or 3, parameter.checksum_flag: 1}
    return _Joined(lambda data: zstd.compress(data, options=options))


class Compressor:
    def __init__(self, out: Writer, compression: str, level: int | None, workers: Workers) -> None:
        self._out = out
        self._container = _container(compression, level)
        self._line: Line[tuple[bytes, bytes]] = Line(workers)
        self._pieces: list[memoryview] = []
        self._room = self._container.block_bytes
        self._entries: list[bytes] = []
        out.write(self._container.header)

    def write(self, data: bytes | pa.Buffer, /) -> None:
        rest = memoryview(data)
        while rest:
            piece, rest = rest[: self._room], rest[self._room :]
            self._pieces.append(piece)
            self._room -= len(piece)
            if not self._room:
                self._end_block()

    def _end_block(self) -> None:
        block, self._pieces, self._room = b"".join(self._pieces), [], self._container.block_bytes
        self._write_blocks(self._line.add(self._container.compress, block))

    def _write_blocks(self, blocks: Iterable[tuple[bytes, bytes]]) -> None:
        for block, entry in blocks:
            self._out.write(block)
            self._entries.append(entry)

    def finish(self) -> None:
        if self._pieces:
            self._end_block()
        self._write_blocks(self._line.drain())
        self._out.write(self._container.footer(self._entries))
