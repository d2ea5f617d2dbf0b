"""A file's bytes, decompressed. The content decides how, since names lie."""

import bz2
import lzma
import sys
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

from isal import igzip_lib

from sqlnorm.errors import DumpError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Chunks = Generator[bytes, None, None]

_MAGIC_BYTES = 6
_MOST_LAYERS = 2  # A web server may gzip a .gz file once more.


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


@dataclass(frozen=True)
class Codec:
    name: str
    magic: tuple[bytes, ...]
    start: Callable[[], Decompressor]
    error: type[Exception]


_CODECS = (
    Codec(
        "gzip",
        (b"\x1f\x8b",),
        lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP),
        igzip_lib.IsalError,
    ),
    Codec("bzip2", (b"BZh",), bz2.BZ2Decompressor, OSError),
    Codec("xz", (b"\xfd7zXZ\0",), lzma.LZMADecompressor, lzma.LZMAError),
    Codec("zstd", (b"\x28\xb5\x2f\xfd", b"P*M\x18"), zstd.ZstdDecompressor, zstd.ZstdError),
)


def decompressed(raw: Iterator[bytes], name: str, chunk_bytes: int) -> Chunks:
    """Yield all that can be read, and only then raise EOFError if the stream was cut."""
    for _ in range(_MOST_LAYERS):
        head = b""
        while len(head) < _MAGIC_BYTES and (more := next(raw, b"")):
            head += more
        raw = chain([head], raw)
        codec = next((codec for codec in _CODECS if head.startswith(codec.magic)), None)
        if codec is None:
            break
        raw = _decode(raw, codec, name, chunk_bytes)
    yield from filter(None, raw)


def _decode(raw: Iterator[bytes], codec: Codec, name: str, chunk_bytes: int) -> Chunks:
    # The file classes would do, but they drop the last chunk of a cut stream, and lzma's and bz2's
    # pass over a damaged later stream in silence.
    data = next(raw)
    while data:
        decompressor = codec.start()
        while not decompressor.eof:
            if not data and decompressor.needs_input and not (data := next(raw, b"")):
                while tail := decompressor.decompress(b"", chunk_bytes):
                    yield tail
                raise EOFError
            try:
                chunk, data = decompressor.decompress(data, chunk_bytes), b""
            except codec.error as error:
                raise DumpError(
                    f"{name} is damaged: it is not valid {codec.name} data ({error}). "
                    "Download or copy it again."
                ) from None
            if chunk:
                yield chunk
        data = decompressor.unused_data.lstrip(b"\0")  # Streams may be padded.
        while len(data) < _MAGIC_BYTES and (more := next(raw, b"")):
            data = (data + more).lstrip(b"\0")
