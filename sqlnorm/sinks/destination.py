"""What -o, --to and --compress ask for, and which files each table gets."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlnorm.errors import UsageError
from sqlnorm.formats import (
    COMPRESSIONS,
    DEFAULT_FORMATS,
    DUCKDB_ENDINGS,
    FORMATS,
    FORMATS_WITH_XML,
    NO_COMPRESSION,
    SQLITE_ENDINGS,
    XML,
    XZ,
    FileName,
    FileType,
    Format,
    file_types,
    is_named_like_data,
    multistream_index_path,
    part_path,
    xml_file_type,
)
from sqlnorm.options import Location
from sqlnorm.runtime.files import require_free


def output_path(output: Location) -> Path:
    """The path that -o gives. An address is refused, or it would become a folder's name."""
    if re.match(r"[a-z][\w+]+://", os.fspath(output), re.IGNORECASE):
        raise UsageError(
            "-o takes a local file or folder, and not an address. "
            "To fill a database, use `sqlnorm load SOURCE --into ADDRESS`."
        )
    return Path(output)


def file_type_of(path: Path, formats: Sequence[str] = ()) -> FileType | None:
    """The file type that a path's ending names, if it is one that sqlnorm writes.

    A plain .sql does not say whose SQL it is, so `formats` must then name one script format.
    """
    name = FileName.parse(path.name)
    file_format, compression = name.format, name.compression
    if name.is_dump and len(formats) == 1 and FORMATS_WITH_XML[formats[0]].is_script:
        file_format = FORMATS[formats[0]]
    if not file_format:
        return xml_file_type(path)
    if compression and not (compression.levels and file_format.is_text):
        return None
    return FileType(file_format, compression)


def describe_endings(formats: Iterable[Format]) -> str:
    """The endings of these formats, for a message."""
    endings = ", ".join(known.ending for known in formats)
    compressed = ", ".join(known.ending for known in COMPRESSIONS.values() if known.levels)
    return f"{endings} (a text format may be followed by {compressed})"


def notes_on_compression(
    types: Sequence[FileType], compress: str | None, level: int | None
) -> list[str]:
    """A note if --compress or --level has no effect on any of these file types.

    They are not refused, so that a script can pass the same options for every format.
    """
    if any(file_type.compression for file_type in types):
        return []
    options = []
    if compress not in (None, NO_COMPRESSION):
        options.append("--compress")
    if level is not None:
        options.append("--level")
    if not options:
        return []
    reason = "the output is not compressed"
    if not any(file_type.format.is_text for file_type in types):
        reason = f"{types[0].format.title} has its own compression"
    return [f"{' and '.join(options)} had no effect, because {reason}"]


class Destination:
    """Where `convert` writes: a folder, one file, or standard output."""

    def __init__(
        self,
        output: Location | None,
        formats: Sequence[str],
        compress: str | None,
        *,
        force: bool,
        in_parts: bool = False,
    ) -> None:
        self.folder: Path | None = None  # None for standard output.
        self._file: Path | None = None
        self._force, self._in_parts = force, in_parts
        self._formats, self.compress = formats, compress
        self._names_taken: set[str] = set()
        self._claims = 0
        if output == "-":
            self.types = file_types(
                formats or ["csv"], compress or NO_COMPRESSION, FORMATS_WITH_XML
            )
            if len(self.types) > 1:
                raise UsageError("-o - writes one format to standard output. Pass --to only once.")
            if in_parts:
                raise UsageError("--part-size writes several files, so it cannot go with -o -.")
            return
        self.types = file_types(formats or DEFAULT_FORMATS, compress or XZ.name, FORMATS_WITH_XML)
        path = output_path(output or ".")
        if path.is_dir() or os.fspath(output or "").endswith(("/", os.sep)):
            self.folder = path
        elif file_type := file_type_of(path, formats):
            _require_agreement(path, file_type, formats, compress)
            self.folder, self._file, self.types = path.parent, path, [file_type]
        elif path.exists() or is_named_like_data(path):
            raise UsageError(
                f"-o {path} is not a folder, and its ending names no format. "
                f"{_remedy_for_ending(path)} For a new folder, end the name with /."
            )
        else:
            self.folder = path
        if in_parts and any(file_type.format is XML for file_type in self.types):
            raise UsageError(
                "XML is written whole, so --part-size cannot go with it. To split it, convert "
                "ranges of pages one at a time, as in --where 'page_id < 100000'."
            )

    @property
    def is_one_file(self) -> bool:
        """Whether it is a single file or standard output, and not a folder."""
        return self.folder is None or self._file is not None

    def types_for(self, default_formats: Sequence[str]) -> list[FileType]:
        """The file types for a source, whose own defaults hold if the user chose no format."""
        if self._formats or self.is_one_file:
            return self.types
        return file_types(default_formats, self.compress or XZ.name)

    def validate(self, stem: str, types: Sequence[FileType], inputs: Sequence[Path]) -> None:
        """Raise now if `claim` would find a file in the way. No input is ever overwritten."""
        self._paths(stem, types, inputs)

    def claim(
        self, stem: str, types: Sequence[FileType], inputs: Sequence[Path]
    ) -> list[Path] | None:
        """Reserve a path for each file type. None means standard output."""
        self.require_capacity(1)
        self._claims += 1
        return self._paths(self._unique_stem(stem, types), types, inputs)

    def _unique_stem(self, stem: str, types: Sequence[FileType]) -> str:
        unique_stem, number = stem, 1
        while any(_folded(unique_stem + each.ending) in self._names_taken for each in types):
            number += 1
            unique_stem = f"{stem}~{number}"
        self._names_taken.update(_folded(unique_stem + each.ending) for each in types)
        return unique_stem

    def claim_beside(self, stem: str, file_type: FileType, inputs: Sequence[Path]) -> Path:
        """Reserve a path in the folder for a file that holds no table."""
        assert self.folder
        path = self.folder / (self._unique_stem(stem, [file_type]) + file_type.ending)
        require_free(path, inputs, self._force)
        return path

    def index_beside(self, path: Path, inputs: Sequence[Path]) -> Path:
        """The path for the index of a multistream XML file. Raises if a file is in the way."""
        index = multistream_index_path(path)
        require_free(index, inputs, self._force)
        return index

    @property
    def is_one_script(self) -> bool:
        """Whether all tables go into one script. No other format lets them follow one another."""
        return self.is_one_file and self.types[0].format.is_script and not self._in_parts

    def require_capacity(self, tables: int) -> None:
        """Raise UsageError if the destination cannot take this many more tables."""
        if self.is_one_file and not self.is_one_script and self._claims + tables > 1:
            remedy = "Choose one with --table, or give -o a folder."
            if self._claims:  # By an earlier source, whose table may have the same name.
                remedy = (
                    "Give -o a folder, or convert one source at a time. To combine tables in one "
                    "file, use `sqlnorm query` with UNION ALL and -o."
                )
            raise UsageError(
                f"-o {self._file or '-'} can hold only one table, and there are more. {remedy}"
            )

    def earlier_files(self, stem: str, types: Sequence[FileType]) -> list[Path]:
        """The files in the folder that a table of this stem would replace, given --force."""
        if self.is_one_file or not (self.folder and self._force):
            return []
        paths = [self.folder / (stem + file_type.ending) for file_type in types]
        return [old for path in paths for old in (path, *self.earlier_parts(path)) if old.is_file()]

    def earlier_parts(self, path: Path) -> list[Path]:
        """The parts on disk that writing `path` in parts replaces. Two sets must never mix."""
        if not self._in_parts:
            return []
        beside = path.parent.glob("*.part-*")
        return sorted(part for part in beside if part != path and part_path(part, 1, 1) == path)

    def _paths(
        self, stem: str, types: Sequence[FileType], inputs: Sequence[Path]
    ) -> list[Path] | None:
        if not self.folder:
            return None
        paths = [self._file or self.folder / (stem + file_type.ending) for file_type in types]
        for path in paths:
            for replaced in (path, *self.earlier_parts(path)):
                require_free(replaced, inputs, self._force)
        return paths


def _remedy_for_ending(path: Path) -> str:
    if path.suffix.lower() in (*DUCKDB_ENDINGS, *SQLITE_ENDINGS):
        return f"To make a database, use `sqlnorm load SOURCE --into {path}`."
    if FileName.parse(path.name).is_dump:
        scripts = [f"{each.ending} for {each.title}" for each in FORMATS.values() if each.is_script]
        return f"Use {' or '.join(scripts)}."
    return f"Use {describe_endings(FORMATS_WITH_XML.values())}."


def _require_agreement(
    path: Path, file_type: FileType, formats: Sequence[str], compress: str | None
) -> None:
    compression = file_type.compression.name if file_type.compression else NO_COMPRESSION
    for name in formats:
        if name != file_type.format.name:
            raise UsageError(
                f"-o {path} names {file_type.format.title}, but --to is {name}. "
                "Change the ending, or leave out --to."
            )
    if compress not in (None, compression):
        raise UsageError(
            f"-o {path} names the compression {compression}, but --compress is {compress}. "
            "Change the ending, or leave out --compress."
        )


def _folded(stem: str) -> str:
    """Equal for names that some file systems take for one, by letter case or accent encoding."""
    return unicodedata.normalize("NFC", stem).casefold()
