"""Read a file however it is compressed."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ\0": lzma.decompress,
    b"\x28\xb5\x2f\xfd": lambda data: pa.input_stream(pa.py_buffer(data), "zstd").read(),
}


def plain_bytes(source: bytes | Path) -> bytes:
    """The content of `source`, decompressed if its first bytes say gzip, bzip2, xz or zstd."""
    data = source if isinstance(source, bytes) else source.read_bytes()
    for magic, decompress in DECOMPRESSORS.items():
        if data.startswith(magic):
            return decompress(data)
    return data
