"""Reads a file's bytes and decompresses them. The content tells the compression, not the name."""

import bz2
import lzma
import platform
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

from sqlnorm.errors import DumpError
from sqlnorm.formats import BZIP2, COMPRESSIONS, GZIP, SEVEN_ZIP, XZ, ZSTD, Compression
from sqlnorm.messages import name_of
from sqlnorm.progress import Advance
from sqlnorm.runtime.bzip2 import IrregularBzip2, parallel_chunks
from sqlnorm.runtime.input_files import InputFile, Pipe, StoredFile, reporting_read_errors
from sqlnorm.runtime.workers import prefetch

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Chunks = Generator[bytes, None, None]

CHUNK_BYTES = 1 << 20  # Small enough to be still in the CPU's cache when the scanner gets to it.
_CHUNKS_AHEAD = 16
SIGNATURE_BYTES = 6  # The longest signatures are xz's and 7z's.
_MOST_LAYERS = 2  # A web server may gzip a .gz file once more.
# WikiTeam's dumps have windows of 2 GiB. By default zstd refuses those above 128 MiB.
_ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


@dataclass(frozen=True)
class _Library:
    start_stream: Callable[[], _Decompressor]
    error: type[Exception]


def _gzip_library() -> _Library:
    """ISA-L is Intel's, and tuned for x86. On ARM, zlib-ng inflates about 1.4 times as fast."""
    if platform.machine() in ("aarch64", "arm64"):  # As in pyproject.toml.
        from zlib_ng import zlib_ng

        gzip_only = 16 + zlib_ng.MAX_WBITS
        return _Library(lambda: zlib_ng._ZlibDecompressor(gzip_only), zlib_ng.error)
    from isal import igzip_lib

    return _Library(
        lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP), igzip_lib.IsalError
    )


_LIBRARIES = {
    GZIP: _gzip_library(),
    BZIP2: _Library(bz2.BZ2Decompressor, OSError),
    XZ: _Library(lzma.LZMADecompressor, lzma.LZMAError),
    ZSTD: _Library(lambda: zstd.ZstdDecompressor(options=_ZSTD_OPTIONS), zstd.ZstdError),
}


def read_chunks(
    path: InputFile,
    size: int = CHUNK_BYTES,
    advance: Advance = lambda count: None,
    threads: int = 1,
) -> Chunks:
    """A file's content in chunks, decompressed on another thread.

    `advance` is told of the bytes read from the file. If the compressed data is cut short, EOFError
    is raised after the last chunk. Only bzip2 can use several `threads`.
    """
    if isinstance(path, Path) and compression_of_file(path) == BZIP2:
        return _read_bzip2(path, size, advance, threads)  # Its library has threads of its own.
    return prefetch(_read_and_decompress(path, size, advance), _CHUNKS_AHEAD)


def read_head(path: InputFile, size: int) -> bytes:
    """The first bytes of a file's content. Of a damaged file, those before the damage.

    A pipe keeps them for `read_chunks`.
    """
    head = b""
    with (
        closing(_read_and_decompress(path, size, lambda count: None, peek=True)) as chunks,
        suppress(DumpError, EOFError),
    ):
        while len(head) < size and (chunk := next(chunks, b"")):
            head += chunk
    return head[:size]


def _read_and_decompress(
    path: InputFile, size: int, advance: Advance, peek: bool = False
) -> Chunks:
    if isinstance(path, Pipe):
        raw = _counted(path.chunks(size, peek=peek), advance)
    elif compression_of_file(path) == SEVEN_ZIP:
        raw = _seven_zip_chunks(path, size, advance)
    else:
        raw = _counted(_raw_chunks(path, size), advance)
    return decompressed(raw, name_of(path), size)


def _seven_zip_chunks(path: StoredFile, size: int, advance: Advance) -> Chunks:
    from sqlnorm.runtime.archives.seven_zip import read_directory

    directory = read_directory(path)
    if directory.file_count > 1:
        raise DumpError(
            f"{name_of(path)} is an archive of {directory.file_count:,} files, where one file is "
            "needed. Unpack it first."
        )
    advance(path.stat().st_size - sum(block.packed_bytes for block in directory.blocks))
    for block in directory.blocks:
        yield from block.chunks(size, advance)


def _read_bzip2(path: Path, size: int, advance: Advance, threads: int) -> Chunks:
    with closing(_bzip2_chunks(path, size, advance, threads)) as chunks:
        yield from decompressed(chunks, name_of(path), size)  # It may be compressed twice.


def _bzip2_chunks(path: Path, size: int, advance: Advance, threads: int) -> Chunks:
    bytes_yielded = 0
    try:
        with closing(parallel_chunks(path, size, threads, advance)) as chunks:
            for chunk in chunks:
                bytes_yielded += len(chunk)
                yield chunk
    except IrregularBzip2:
        # The standard decoder reads padded streams, and tells a cut from damage.
        raw = _counted(_raw_chunks(path, size), (lambda count: None) if bytes_yielded else advance)
        bytes_to_skip = bytes_yielded
        for chunk in _decompress_streams(raw, BZIP2, name_of(path), size):
            if rest := chunk[bytes_to_skip:]:
                yield rest
            bytes_to_skip = max(0, bytes_to_skip - len(chunk))


def _raw_chunks(path: StoredFile, size: int) -> Iterator[bytes]:
    with reporting_read_errors(path), path.open("rb", 0) as file:
        while chunk := file.read(size):
            yield chunk


def _counted(chunks: Iterator[bytes], advance: Advance) -> Iterator[bytes]:
    for chunk in chunks:
        advance(len(chunk))
        yield chunk


def compression_of(head: bytes) -> Compression | None:
    """The compression whose signature these bytes start with."""
    return next((each for each in COMPRESSIONS.values() if head.startswith(each.signatures)), None)


def compression_of_file(path: InputFile) -> Compression | None:
    """The compression of a file. A pipe, or a file that cannot be opened, counts as having none."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return compression_of(file.read(SIGNATURE_BYTES))
    return None


def decompressed(raw: Iterator[bytes], name: str, chunk_bytes: int) -> Chunks:
    """Yield all that can be decompressed, and only then raise EOFError if the data was cut."""
    for _ in range(_MOST_LAYERS):
        head = b""
        while len(head) < SIGNATURE_BYTES and (more := next(raw, b"")):
            head += more
        raw = chain([head], raw)
        if not (compression := compression_of(head)):
            break
        if compression == SEVEN_ZIP:
            raise DumpError(
                f"{name} holds a 7z archive, which cannot be read as a stream, since its "
                "directory is at its end. Save it as a file of its own, and name that file."
            )
        raw = _decompress_streams(raw, compression, name, chunk_bytes)
    yield from filter(None, raw)


def _decompress_streams(
    raw: Iterator[bytes], compression: Compression, name: str, chunk_bytes: int
) -> Chunks:
    # The libraries' file classes drop the last chunk of a cut stream, and those of lzma and bz2
    # silently ignore a damaged later stream.
    library = _LIBRARIES[compression]
    data = next(raw)
    while data:
        decompressor = library.start_stream()
        while not decompressor.eof:
            if not data and decompressor.needs_input and not (data := next(raw, b"")):
                while tail := decompressor.decompress(b"", chunk_bytes):
                    yield tail
                raise EOFError
            try:
                chunk, data = decompressor.decompress(data, chunk_bytes), b""
            except library.error as error:
                raise DumpError(
                    f"{name} is damaged: it is not valid {compression.program} data ({error}). "
                    "Download or copy it again."
                ) from None
            if chunk:
                yield chunk
        data = decompressor.unused_data.lstrip(b"\0")  # Streams may be padded with zeros.
        while len(data) < SIGNATURE_BYTES and (more := next(raw, b"")):
            data = (data + more).lstrip(b"\0")
