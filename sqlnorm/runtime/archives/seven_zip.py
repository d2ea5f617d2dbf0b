"""Lists and reads 7z archives with py7zr.

py7zr's `extract` pushes up to 128 MB at a time to a writer, and cannot be paused. So this module
takes the directory from py7zr, and pulls small chunks from its decoders.
"""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import IO, Any

import py7zr
from py7zr.compressor import SevenZipDecompressor
from py7zr.properties import COMPRESSION_METHOD

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import name_of
from sqlnorm.progress import Advance
from sqlnorm.runtime.archives.streams import Decoder, Stream, StreamReader
from sqlnorm.runtime.input_files import ArchiveEntry, StoredFile, read_error

_CHUNK_BYTES = 1 << 20
_START_BYTES = 32  # The signature, and where the directory is. Positions count from their end.
# Some decoders give all their output at once, which may be 1,000 times this.
_READ_BYTES = 64 << 10
# These keep the input that they have not used yet, and can be asked for more output without any.
_BUFFERING_METHODS = (
    COMPRESSION_METHOD.LZMA,
    COMPRESSION_METHOD.LZMA2,
    COMPRESSION_METHOD.MISC_BZIP2,
)


@dataclass(frozen=True)
class Block:
    """Files that were compressed as one stream, and can only be read from its start."""

    archive: StoredFile
    start: int
    packed_bytes: int
    folder: Any  # py7zr's record of the block, under 7z's own word for it.

    @property
    def files(self) -> list[Any]:
        """py7zr's records of the files, in the order of their bytes."""
        return list(self.folder.files or ())

    def chunks(self, size: int, advance: Advance) -> Generator[bytes, None, None]:
        """Yield the files' bytes. A file's last chunk comes only once its CRC is seen to match.

        `advance` is told of the bytes read from the archive.
        """
        coders = self.folder.coders
        is_buffering = any(coder["method"] in _BUFFERING_METHODS for coder in coders)
        with _explained(self.archive), self.archive.open("rb") as packed:
            packed.seek(self.start)
            decoder = SevenZipDecompressor(
                coders, self.packed_bytes, self.folder.unpacksizes, None, blocksize=_READ_BYTES
            )
            for file in self.files:
                decoder.digest = 0
                bytes_left = file.uncompressed
                while bytes_left:
                    consumed = decoder.consumed
                    chunk = _next_chunk(decoder, packed, min(size, bytes_left), is_buffering)
                    advance(decoder.consumed - consumed)
                    bytes_left -= len(chunk)
                    if not bytes_left and file.crc32 not in (None, decoder.digest):
                        raise py7zr.Bad7zFile(f"the CRC of {file.filename} does not match")
                    yield chunk


def _next_chunk(
    decoder: SevenZipDecompressor, packed: IO[bytes], size: int, is_buffering: bool
) -> bytes:
    # py7zr reads more input at every call, needed or not. That would pile up in memory.
    chunk = decoder.decompress(io.BytesIO(), size) if is_buffering else b""
    while not chunk:
        consumed = decoder.consumed
        chunk = decoder.decompress(packed, size)
        if not chunk and decoder.consumed == consumed:
            raise py7zr.Bad7zFile("a file's data ends early")
    return bytes(chunk)


@dataclass(frozen=True)
class Directory:
    """What a 7z archive holds."""

    blocks: list[Block]
    empty_files: list[Any]  # py7zr's records of them. No block has these.

    @property
    def file_count(self) -> int:
        """How many files it holds, not counting folders."""
        return len(self.empty_files) + sum(len(block.files) for block in self.blocks)


def read_directory(path: StoredFile) -> Directory:
    """Read the directory at an archive's end. No file is decompressed."""
    with _explained(path), path.open("rb") as file:
        _refuse_truncated(path, file)
        with py7zr.SevenZipFile(file) as archive:
            if archive.needs_password():
                raise py7zr.PasswordRequired
            streams = archive.header.main_streams
            blocks = list(_blocks(path, streams)) if streams else []
            empty = [each for each in archive.files if each.emptystream and not each.is_directory]
            return Directory(blocks, empty)


def list_seven_zip(
    path: StoredFile, reader: StreamReader, advance: Advance
) -> Iterator[tuple[str, ArchiveEntry]]:
    """Yield the name and entry of each file. Solid blocks are read for their files' heads."""
    directory, orders = read_directory(path), count()
    for file in directory.empty_files:
        yield file.filename, ArchiveEntry(0, _time_of(file), lambda offset, size: b"")
    for block in directory.blocks:
        files = block.files
        size = sum(file.uncompressed for file in files)
        stream = Stream(partial(block.chunks, _CHUNK_BYTES, lambda count: None), size)
        content = Decoder(block.chunks(_CHUNK_BYTES, advance)).as_file()
        start = 0
        for file in files:
            if len(files) > 1:
                reader.keep_head(stream, content, start, file.uncompressed)
            read = None if file.is_symlink else partial(reader.read, stream, start)
            yield file.filename, ArchiveEntry(file.uncompressed, _time_of(file), read, next(orders))
            start += file.uncompressed


def _time_of(file: Any) -> float:
    return float(file.lastwritetime.totimestamp()) if file.lastwritetime else 0.0


def _blocks(path: StoredFile, streams: Any) -> Iterator[Block]:
    start = _START_BYTES + streams.packinfo.packpos
    sizes = iter(streams.packinfo.packsizes)
    for folder in streams.unpackinfo.folders:
        packed_bytes = sum(next(sizes) for _ in folder.packed_indices)
        yield Block(path, start, packed_bytes, folder)
        start += packed_bytes


def _refuse_truncated(path: StoredFile, file: IO[bytes]) -> None:
    start = file.read(_START_BYTES)
    directory_start = int.from_bytes(start[12:20], "little")
    directory_bytes = int.from_bytes(start[20:28], "little")
    is_unfinished = not any(start[8:])  # 7-Zip fills these in last.
    if is_unfinished or path.stat().st_size < _START_BYTES + directory_start + directory_bytes:
        raise IncompleteDump(
            f"{name_of(path)} is incomplete: a 7z archive cannot be read without its end. "
            "Download or copy it again. If it is split into volumes, join them first."
        )
    file.seek(0)


@contextmanager
def _explained(path: StoredFile) -> Iterator[None]:
    """Turn whatever py7zr raises into an error for the user."""
    name = name_of(path)
    try:
        yield
    except (DumpError, MemoryError):
        raise
    except py7zr.PasswordRequired:
        raise DumpError(f"{name} is encrypted. Unpack it with its password first.") from None
    except py7zr.UnsupportedCompressionMethodError:
        raise DumpError(
            f"{name} uses a 7z compression method that sqlnorm cannot read. Unpack it first."
        ) from None
    except Exception as error:  # Each decoder has its own errors, and the parser raises any.
        if isinstance(error, OSError) and error.strerror:
            raise read_error(path, error) from None
        raise DumpError(
            f"{name} is damaged: it is not valid 7z data ({error}). Download or copy it again."
        ) from None
