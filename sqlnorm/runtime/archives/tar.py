"""Lists and reads tar archives, plain or compressed."""

import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import name_of
from sqlnorm.progress import Advance
from sqlnorm.runtime.archives.streams import Decoder, Stream, StreamReader
from sqlnorm.runtime.decompression import CHUNK_BYTES, compression_of_file, read_chunks
from sqlnorm.runtime.input_files import ArchiveEntry


def list_tar(
    path: Path, reader: StreamReader, advance: Advance
) -> Iterator[tuple[str, ArchiveEntry]]:
    """Yield the name and entry of each file. A compressed archive is read to its end for that."""
    try:
        if compression_of_file(path):
            yield from _list_compressed(path, reader, advance)
        else:
            yield from _list_plain(path)
    except EOFError:
        raise IncompleteDump(
            f"{name_of(path)} is incomplete: the tar archive stops before its end. "
            "Download or copy it again."
        ) from None
    except (tarfile.TarError, ValueError) as error:
        raise DumpError(
            f"{name_of(path)} is damaged or incomplete: it is not valid tar data ({error}). "
            "Download or copy it again."
        ) from None


def _list_plain(path: Path) -> Iterator[tuple[str, ArchiveEntry]]:
    with path.open("rb") as content:
        for info in _infos(content):
            read = partial(_read_plain, path, info.offset_data) if _is_regular(info) else None
            yield info.name, ArchiveEntry(info.size, info.mtime, read)


def _read_plain(path: Path, file_start: int, offset: int, size: int) -> bytes:
    with path.open("rb", 0) as file:
        file.seek(file_start + offset)
        return file.read(size)


def _list_compressed(
    path: Path, reader: StreamReader, advance: Advance
) -> Iterator[tuple[str, ArchiveEntry]]:
    stream = Stream(partial(read_chunks, path), size=0)
    content = Decoder(read_chunks(path, advance=advance)).as_file()
    for info in _infos(content):
        read = None
        if _is_regular(info):
            reader.keep_head(stream, content, info.offset_data, info.size)
            read = partial(reader.read, stream, info.offset_data)
        yield info.name, ArchiveEntry(info.size, info.mtime, read, info.offset)
    stream.size = content.tell()


def _is_regular(info: tarfile.TarInfo) -> bool:
    return info.isfile() and not info.issparse()


def _infos(content: BinaryIO) -> Iterator[tarfile.TarInfo]:
    """Yield all but the folders, and then check that the archive is whole."""
    with tarfile.open(fileobj=content, mode="r:") as archive:
        yield from (info for info in archive if not info.isdir())
        # tarfile stops without an error at a header that is cut or damaged.
        if content.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError
    while rest := content.read(CHUNK_BYTES):
        if rest.strip(b"\0"):
            raise tarfile.ReadError("a header is not valid, or data follows the end")
