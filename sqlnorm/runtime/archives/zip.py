"""Lists and reads zip archives."""

import copy
import lzma
import stat
import time
import weakref
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import name_of
from sqlnorm.progress import Advance
from sqlnorm.runtime.archives.streams import Stream, StreamReader
from sqlnorm.runtime.input_files import ArchiveEntry

_CHUNK_BYTES = 256 << 10
_ENCRYPTED = 0x1  # A bit of a file's flags.
_DEFLATE64 = 9  # Windows Explorer uses this method for large files, and zipfile lacks it.
_DEFLATE64_READ_BYTES = 4 << 10  # All the output for so much input comes at once.


def list_zip(
    path: Path, reader: StreamReader, advance: Advance
) -> Iterator[tuple[str, ArchiveEntry]]:
    """Yield the name and entry of each file. Its CRC is checked whenever it is read to its end."""
    with _explained(path):
        if not zipfile.is_zipfile(path):
            raise IncompleteDump(
                f"{name_of(path)} is incomplete: a zip archive cannot be read without its end. "
                "Download or copy it again."
            )
        archive = zipfile.ZipFile(path)
    weakref.finalize(reader, archive.close)
    for info in archive.infolist():
        if info.flag_bits & _ENCRYPTED:
            raise DumpError(f"{name_of(path)} is encrypted. Unpack it with its password first.")
        if info.filename.endswith(("/", "\\")):
            continue
        stream = Stream(partial(_chunks, path, archive, info), info.file_size)
        read = None if stat.S_ISLNK(info.external_attr >> 16) else partial(reader.read, stream, 0)
        yield (
            info.filename,
            ArchiveEntry(info.file_size, time.mktime((*info.date_time, 0, 0, -1)), read),
        )


def _chunks(
    path: Path, archive: zipfile.ZipFile, info: zipfile.ZipInfo
) -> Generator[bytes, None, None]:
    """Yield a file's bytes. The last chunk comes only once the CRC is seen to match."""
    bytes_left, crc = info.file_size, 0
    with _explained(path):
        for chunk in filter(None, _unchecked_chunks(archive, info)):
            bytes_left, crc = bytes_left - len(chunk), zlib.crc32(chunk, crc)
            if bytes_left <= 0 and (bytes_left, crc) != (0, info.CRC):
                raise zipfile.BadZipFile(f"the CRC of {info.filename} does not match")
            yield chunk
        if bytes_left:
            raise zipfile.BadZipFile(f"{info.filename} ends early")


def _unchecked_chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    info = copy.copy(info)
    del info.CRC  # zipfile then computes none.
    if info.compress_type != _DEFLATE64:
        with archive.open(info) as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")
        return
    from inflate64 import Inflater

    info.compress_type, info.file_size = zipfile.ZIP_STORED, info.compress_size
    with archive.open(info) as file:
        yield from map(Inflater().inflate, iter(partial(file.read, _DEFLATE64_READ_BYTES), b""))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn whatever zipfile raises into an error for the user."""
    name = name_of(path)
    try:
        yield
    except NotImplementedError as error:
        raise DumpError(
            f"{name} is a kind of zip archive that sqlnorm cannot read ({error}). Unpack it first."
        ) from None
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError) as error:
        raise DumpError(
            f"{name} is damaged: it is not valid zip data ({error}). Download or copy it again."
        ) from None
