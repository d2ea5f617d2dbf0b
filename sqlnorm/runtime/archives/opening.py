"""Tells an archive by its content, and opens it as a folder."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sqlnorm.errors import DumpError
from sqlnorm.formats import SEVEN_ZIP, is_named_like_data
from sqlnorm.messages import name_of, printable
from sqlnorm.progress import Advance, Progress
from sqlnorm.runtime.archives.streams import StreamReader
from sqlnorm.runtime.decompression import compression_of_file, read_head
from sqlnorm.runtime.input_files import Archive, ArchiveEntry, Member, StoredFile

_ZIP = re.compile(rb"PK\x03\x04|PK\x05\x06")
_ZIP_END_BYTES = 22  # The last record. It begins with the number of its volume, counted from 0.
_END_OF_ZIP_VOLUMES = re.compile(rb"PK\x05\x06(?!\0\0).{16}\0\0", re.DOTALL)
_TAR = re.compile(rb".{257}ustar(?:\0| {2}\0)", re.DOTALL)
_HEAD_BYTES = 512
# Outputs are named after members. On Windows a colon in a name would choose a drive.
_NOT_IN_A_NAME = re.compile(r"[\0-\x1f:]" if os.name == "nt" else r"[\0-\x1f]")
_DEEPEST_PATH = 100

_Lister = Callable[[Path, StreamReader, Advance], Iterable[tuple[str, ArchiveEntry]]]


def is_archive(path: StoredFile) -> bool:
    """Whether a file is an archive, other than a 7z archive that serves to compress one file."""
    with suppress(DumpError):  # Reading the file reports the damage.
        return path.is_file() and _lister_for(path) is not None
    return False


def open_archive(path: Path, temp_dir: Path | None, progress: Progress) -> Member | None:
    """The top folder of an archive. None for any other file.

    `temp_dir` is for a copy of its content, should that have to be read in another order.
    """
    if not (list_files := _lister_for(path)):
        _refuse_zip_volume(path)
        return None
    reader = StreamReader(name_of(path), temp_dir)
    with progress.stage(f"listing {printable(path.name)}", path.stat().st_size, "bytes") as advance:
        files = _by_inner_path(path, list_files(path, reader, advance))
    return Member(Archive(path, files), PurePosixPath())


def _lister_for(path: StoredFile) -> _Lister | None:
    head, compression = read_head(path, _HEAD_BYTES), compression_of_file(path)
    if _TAR.match(head):
        from sqlnorm.runtime.archives.tar import list_tar

        return list_tar
    if _ZIP.match(head) and not compression:
        from sqlnorm.runtime.archives.zip import list_zip

        return list_zip
    if compression == SEVEN_ZIP:
        from sqlnorm.runtime.archives.seven_zip import list_seven_zip, read_directory

        is_named_after_its_file = is_named_like_data(Path(Path(path.name).stem))  # wiki.xml.7z
        if not is_named_after_its_file or read_directory(path).file_count > 1:
            return list_seven_zip
    return None


def _refuse_zip_volume(path: Path) -> None:
    """Refuse the last volume of a split zip archive, which is the one that ends in .zip."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _ZIP_END_BYTES))
        if _END_OF_ZIP_VOLUMES.fullmatch(file.read(_ZIP_END_BYTES)):
            raise DumpError(
                f"{name_of(path)} is one volume of a zip archive. Join them first, with "
                "`zip -s 0 SPLIT.zip --out WHOLE.zip`."
            )


def _by_inner_path(
    path: Path, listed: Iterable[tuple[str, ArchiveEntry]]
) -> dict[PurePosixPath, ArchiveEntry]:
    """Of files with the same name the last one counts, as it does when an archive is unpacked."""
    files: dict[PurePosixPath, ArchiveEntry] = {}
    names: dict[PurePosixPath, str] = {}
    for name, entry in listed:
        pieces = re.split(r"[/\\]", _NOT_IN_A_NAME.sub("_", name))  # Some Windows tools write \.
        inner = PurePosixPath(*(piece for piece in pieces if piece != ".."))
        if not 0 < len(inner.parts) <= _DEEPEST_PATH:
            raise DumpError(f"{name_of(path)} has a file with an unusable name: {name[:200]!r}.")
        if names.setdefault(inner, name).removeprefix("./") != name.removeprefix("./"):
            raise DumpError(
                f"{name_of(path)} has two files that would get one name: {names[inner]!r} and "
                f"{name!r}. Unpack it first."
            )
        files[inner] = entry
    return files
