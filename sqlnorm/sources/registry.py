"""Chooses the kind of source that reads a file: by its content, or failing that its name."""

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.formats import FORMATS, FileName, part_path
from sqlnorm.messages import name_of
from sqlnorm.runtime.decompression import read_head
from sqlnorm.sources.base import FileSource
from sqlnorm.sources.sql.source import DumpSource

_HEAD_BYTES = 4096


def _kinds() -> Iterator[type[FileSource]]:
    """Every kind of file source. Each is imported only if those before it do not match."""
    yield DumpSource
    yield resolve_name("sqlnorm.sources.xml.source:XmlSource")
    for known in FORMATS.values():
        if known.reader:
            yield resolve_name(known.reader)


def kind_in_content(path: Path) -> type[FileSource] | None:
    """The kind of source that recognizes a file's first bytes, if one does."""
    head = read_head(path, _HEAD_BYTES)
    return next((kind for kind in _kinds() if kind.recognizes(head)), None)


def kind_in_name(path: Path) -> type[FileSource] | None:
    """The kind of source that a file's ending suggests, if any."""
    name = FileName.parse(path.name)
    if name.format and name.format.reader:
        kind: type[FileSource] = resolve_name(name.format.reader)
        return kind
    return DumpSource if name.is_dump else None


def open_file(path: Path) -> FileSource:
    """The source for a file. If it is one part of a table, the source has all the parts."""
    if not path.is_file():  # Looking into a pipe would consume its bytes.
        return DumpSource([path], stem="")
    name = FileName.parse(path.name)
    kind = kind_in_content(path) or kind_in_name(path)
    if kind is None:
        if name.format and not name.format.is_script:
            raise DumpError(
                f"{name_of(path)} is named like {name.format.title}, which sqlnorm writes but "
                "cannot read. Use the dump, or a Parquet or CSV file."
            )
        kind = DumpSource  # Its reader has the best explanations of what else a file may be.
    return kind(_all_parts(path), name.bare_stem)


def _all_parts(path: Path) -> list[Path]:
    name = FileName.parse(path.name)
    if name.count == 1:
        return [path]
    if not 1 <= name.number <= name.count:
        raise IncompleteDump(f"{name_of(path)} is misnamed: its part number is out of range.")
    paths = []
    for number in range(1, name.count + 1):
        part = part_path(path, number, name.count)
        if not part.is_file():
            raise IncompleteDump(
                f"{name_of(part)} is missing, so its table is incomplete. "
                f"Put all {name.count:,} parts in one folder."
            )
        paths.append(part)
    return paths
