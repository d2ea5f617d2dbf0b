"""A folder from mydumper: one dump, spread over a schema file and data files for each table."""

import re
from collections.abc import Generator
from pathlib import Path

from sqlnorm.formats import FileName
from sqlnorm.messages import name_of, named
from sqlnorm.runtime.input_files import InputFile, StoredFile, archive_order
from sqlnorm.sources.base import ReadRequest, Source, SourceBatch, SourceContents
from sqlnorm.sources.sql.reader import DumpReader
from sqlnorm.sources.sql.source import read_file

_SCHEMA = re.compile(r"-schema(?:-(create|view|triggers|post|sequence))?$")
_ROW_COUNT = re.compile(
    r'^\[[`"]([^`"\n]+)[`"]\.[`"]([^`"\n]+)[`"]\]\n(?:[^[\n].*\n)*?rows ?= ?(\d{1,20})$',
    re.MULTILINE | re.IGNORECASE,
)
# The kinds of file, in the order in which myloader restores them.
_STAGES = ("create", "table", "data", "sequence", "view", "post", "triggers")


def _stem(path: InputFile) -> str:
    return FileName.parse(path.name).stem


def is_mydumper_folder(folder: StoredFile, dumps: list[StoredFile]) -> bool:
    """Whether mydumper wrote these SQL files of a folder."""
    has_metadata = any((folder / name).is_file() for name in ("metadata", "metadata.partial"))
    names = [_stem(path) for path in dumps]
    return any(name.endswith("-schema") and (has_metadata or "." in name) for name in names)


def _stage(path: InputFile) -> str:
    schema = _SCHEMA.search(_stem(path))
    if not schema:
        return "data"
    return schema[1] or "table"


def _in_restore_order(path: StoredFile) -> tuple[int, list[str | int]]:
    """A sort key that compares the numbers in file names by value."""
    pieces: list[str | int] = []
    for text, digits in re.findall(r"([^0-9]*)([0-9]*)", path.name):
        pieces += [text, int(digits or -1)]
    return _STAGES.index(_stage(path)), pieces


def _in_reading_order(dumps: list[StoredFile]) -> list[StoredFile]:
    """In the order of a restore, except that tables' rows follow the order of a solid archive."""
    places: dict[str, int] = {}  # Of each table's first data file.

    def key(path: StoredFile) -> tuple[int, int]:
        stage, table = _stage(path), re.sub(r"(?:\.\d+)+$", "", _stem(path))
        place = places.setdefault(table, archive_order(path)) if stage == "data" else 0
        return _STAGES.index(stage), place

    return sorted(sorted(dumps, key=_in_restore_order), key=key)


class MydumperFolder(Source):
    """The SQL files in a folder from mydumper, read as one dump."""

    def __init__(self, folder: StoredFile, dumps: list[StoredFile]) -> None:
        self._folder = folder
        self.paths = _in_reading_order(dumps)
        self.name = name_of(folder)
        self.stem = folder.resolve().name if isinstance(folder, Path) else folder.name
        self.size = sum(path.stat().st_size for path in dumps)

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        reader = DumpReader(self, request, contents)
        for path in self.paths:
            is_data = _stage(path) == "data"
            if not (is_data and request.definitions_only):
                database = _SCHEMA.sub("", _stem(path)).partition(".")[0]
                # Inside a trigger or a routine, mydumper puts a space behind each semicolon.
                delimiter = b";\n" if _stage(path) in ("post", "triggers") else b";"
                yield from read_file(reader, path, request, database, delimiter, may_be_empty=True)
        yield from reader.finish()
        metadata = self._folder / "metadata"
        report = metadata.read_bytes().decode(errors="replace") if metadata.is_file() else ""
        if "Finished dump at" in report:
            if contents.complete is None:
                contents.complete = True
        elif metadata.is_file() or metadata.with_name("metadata.partial").is_file():
            reader.note_incomplete(self.name, "its metadata file does not say that it finished")
        if not request.definitions_only:
            self._require_counted_rows(report, reader, contents)

    def _require_counted_rows(
        self, metadata: str, reader: DumpReader, contents: SourceContents
    ) -> None:
        """Compare the row counts with mydumper's. Nothing else shows a missing data file."""
        counts = {(db, name): int(rows) for db, name, rows in _ROW_COUNT.findall(metadata)}
        own_files = {path.name: path for path in self._folder.iterdir()}  # In older versions.
        for table in contents.tables:
            name = table.definition.name
            count = counts.get((table.database, name), 0)
            if own_file := own_files.get(f"{table.database}.{name}-metadata"):
                digits = own_file.read_bytes()[:20].strip()
                count = int(digits) if digits.isdigit() else 0
            if table.rows < count:
                missing = f"{named(name)} has {table.rows:,} of the {count:,} rows that were dumped"
                reader.note_incomplete(self.name, missing)
