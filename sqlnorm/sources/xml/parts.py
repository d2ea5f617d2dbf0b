"""Groups XML files into dumps.

A dump may be split into parts, and may be there in several forms, such as 7z and bzip2.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sqlnorm.errors import DumpError
from sqlnorm.formats import (
    BZIP2,
    XML,
    FileName,
    FileType,
    is_named_like_xml,
    multistream_index_path,
    xml_file_type,
)
from sqlnorm.messages import name_of
from sqlnorm.mirror.xml_names import XmlName, listed_parts, missing_parts, multistream_index_of
from sqlnorm.runtime.decompression import compression_of_file, read_head
from sqlnorm.runtime.input_files import InputFile, StoredFile

_MULTISTREAM = "-multistream"  # Such a dump has the same content as the one without this.
_COMPARED_BYTES = 16 << 10  # These reach past the siteinfo, into the first page.


@dataclass(frozen=True)
class XmlFiles:
    """The files that one XML dump is read from."""

    paths: Sequence[StoredFile]  # In page order.
    stem: str
    missing: Sequence[str] = ()  # The parts that are known to exist, and are not among them.
    other_forms: Sequence[StoredFile] = ()  # Files with the same content, which are not read.


class _Part(NamedTuple):
    path: StoredFile
    name: XmlName


def xml_dumps(paths: Sequence[StoredFile]) -> list[XmlFiles]:
    """The dumps that these XML files make up."""
    groups: defaultdict[Hashable, list[StoredFile]] = defaultdict(list)
    for path in paths:
        groups[_dump_of(path)].append(path)
    return [_best_form(group) for group in groups.values()]


def index_beside(path: InputFile) -> Path | None:
    """A multistream file's index, if that is in its folder. It may have been decompressed."""
    if not isinstance(path, Path) or compression_of_file(path) != BZIP2:
        return None
    if name := multistream_index_of(path.name):
        index = path.with_name(name)
    elif xml_file_type(path) == FileType(XML, BZIP2):
        index = multistream_index_path(path)
    else:
        return None
    return next((each for each in (index, index.with_suffix("")) if each.is_file()), None)


def _dump_of(path: StoredFile) -> Hashable:
    """A key that is equal for all the files of one dump."""
    name = XmlName.parse(path.name)
    if not is_named_like_xml(path.name):
        return path
    if not name:
        return path.parent, FileName.parse(path.name).bare_stem, read_head(path, _COMPARED_BYTES)
    stem = name.stem.removesuffix(_MULTISTREAM)
    # Only the folder tells two runs called "latest" apart, or the two Content File Exports.
    return stem if name.date and name.kind else (path.parent, stem)


def _best_form(paths: Sequence[StoredFile]) -> XmlFiles:
    """A whole file if there is one, and otherwise the fullest set of parts."""
    paths = sorted(paths, key=_preference)
    names = {path: XmlName.parse(path.name) for path in paths}
    parts = [_Part(path, name) for path, name in names.items() if name and name.is_part]
    whole = next((path for path, name in names.items() if not (name and name.is_part)), None)
    if whole:
        best = XmlFiles([whole], FileName.parse(whole.name).bare_stem)
    else:
        forms = map(_files_of, _sets_of_parts(parts))
        best = min(forms, key=lambda form: (bool(form.missing), -len(form.paths)))
    chosen = set(best.paths)
    return replace(best, other_forms=[path for path in paths if path not in chosen])


def _preference(path: StoredFile) -> tuple[float, bool, bool, bool, bool]:
    """A sort key that puts the quickest form to read first, or the newest if names have no date."""
    name, compression = XmlName.parse(path.name), compression_of_file(path)
    age = 0 if name and name.date else -path.stat().st_mtime
    lacks_index, is_multistream = index_beside(path) is None, _MULTISTREAM in path.name
    return age, compression is not None, compression == BZIP2, lacks_index, is_multistream


def _sets_of_parts(parts: Sequence[_Part]) -> list[list[_Part]]:
    """One set with each part in its preferred form, or a set for each form if the splits differ."""
    first_forms: dict[Hashable, _Part] = {}
    by_form: defaultdict[Hashable, list[_Part]] = defaultdict(list)
    for part in sorted(parts, key=lambda part: part.name.place):
        first_forms.setdefault(part.name.pages, part)
        by_form[part.name.form].append(part)
    merged = list(first_forms.values())
    if not (overlap := _overlap(merged)):
        return [merged]
    if any(map(_overlap, by_form.values())):
        first, second = (name_of(part.path) for part in overlap)
        raise DumpError(
            f"{first} and {second} have overlapping ranges of pages, so they are not parts of one "
            "dump. Keep each dump in a folder of its own."
        )
    return list(by_form.values())


def _overlap(parts: Sequence[_Part]) -> tuple[_Part, _Part] | None:
    for before, after in pairwise(parts):
        end, start = before.name.last_page, after.name.first_page
        share_a_page = before.name.first_revision or after.name.first_revision
        if end and start and (start < end or (start == end and not share_a_page)):
            return before, after
    return None


def _files_of(parts: Sequence[_Part]) -> XmlFiles:
    paths = [part.path for part in parts]
    missing = missing_parts(paths) or list(_gaps(parts))
    if len(parts) == 1 and len(listed_parts(paths)) != 1:  # It is not known to be the whole dump.
        return XmlFiles(paths, FileName.parse(paths[0].name).bare_stem, missing)
    return XmlFiles(paths, min(part.name.stem for part in parts), missing)


def _gaps(parts: Sequence[_Part]) -> Iterator[str]:
    numbers = sorted({part.name.number for part in parts if part.name.number})
    for before, after in pairwise([0, *numbers]):
        if after == before + 2:
            yield f"part {before + 1}"
        elif after > before + 2:
            yield f"parts {before + 1} to {after - 1}"
