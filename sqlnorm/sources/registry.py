"""Chooses the kind of source that reads a file: by its content, or failing that its name."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.formats import FORMATS, FileName
from sqlnorm.messages import name_of
from sqlnorm.mirror.xml_names import XmlName
from sqlnorm.runtime.decompression import read_head
from sqlnorm.runtime.input_files import InputFile, Pipe, StoredFile
from sqlnorm.sources.base import FileSource
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.sources.xml.source import XmlSource

_HEAD_BYTES = 4096


def _kinds() -> Iterator[type[FileSource]]:
    """Every kind of file source. Each is imported only if those before it do not match."""
    yield DumpSource
    yield XmlSource
    for known in FORMATS.values():
        if known.reader:
            yield resolve_name(known.reader)


def kind_in_content(path: StoredFile) -> type[FileSource] | None:
    """The kind of source that recognizes a file's first bytes, if one does."""
    head = read_head(path, _HEAD_BYTES)
    return next((kind for kind in _kinds() if kind.recognizes(head)), None)


def kind_in_name(path: InputFile) -> type[FileSource] | None:
    """The kind of source that a file's ending suggests, if any."""
    name = FileName.parse(path.name)
    if name.format and name.format.reader:
        kind: type[FileSource] = resolve_name(name.format.reader)
        return kind
    if XmlName.parse(path.name):
        return XmlSource
    return DumpSource if name.is_dump else None


def kind_of(path: StoredFile) -> type[FileSource] | None:
    """The kind of source that a file's content shows, or failing that its name."""
    if not path.is_file():  # Looking into a pipe would consume its bytes.
        return kind_in_name(path)
    return kind_in_content(path) or kind_in_name(path)


def open_pipe(pipe: Pipe, *, may_wait: bool = True) -> FileSource:
    """The source for a pipe. It must hold a dump, since Parquet and CSV are read more than once.

    If its name does not tell XML from SQL, this waits for its first bytes. Without `may_wait`, it
    assumes SQL instead.
    """
    kind = kind_in_name(pipe)
    if not kind and may_wait and XmlSource.recognizes(read_head(pipe, _HEAD_BYTES)):
        kind = XmlSource
    return XmlSource([pipe], stem="") if kind is XmlSource else DumpSource([pipe], stem="")


def open_file(path: StoredFile) -> FileSource:
    """The source for a file. If it is one part of a table, the source has all the parts."""
    if isinstance(path, Path) and not path.is_file():
        return open_pipe(Pipe(path))
    name = FileName.parse(path.name)
    kind = kind_of(path)
    if kind is None:
        if name.format and not name.format.is_script:
            raise DumpError(
                f"{name_of(path)} is named like {name.format.title}, which sqlnorm writes but "
                "cannot read. Use the dump, or a Parquet or CSV file."
            )
        kind = DumpSource  # Its reader has the best explanations of what else a file may be.
    return kind(_all_parts(path), name.bare_stem)


def open_parts(paths: Sequence[Path]) -> FileSource:
    """The source for all the files that a mirror lists for one table or XML dump."""
    if name := XmlName.parse(paths[0].name):
        return XmlSource(paths, name.stem)
    return open_file(paths[0])


def _all_parts(path: StoredFile) -> list[StoredFile]:
    name = FileName.parse(path.name)
    if name.count == 1:
        return [path]
    if not 1 <= name.number <= name.count:
        raise IncompleteDump(f"{name_of(path)} is misnamed: its part number is out of range.")
    paths = []
    for number in range(1, name.count + 1):
        part = path.with_name(str(name.as_part(number, name.count)))
        if not part.is_file():
            raise IncompleteDump(
                f"{name_of(part)} is missing, so its table is incomplete. "
                f"Put all {name.count:,} parts in one folder."
            )
        paths.append(part)
    return paths
