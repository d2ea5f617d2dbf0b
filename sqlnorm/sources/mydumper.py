"""A folder from mydumper: one dump, spread over a schema file and data files for each table."""

import re
from collections.abc import Generator
from pathlib import Path

from sqlnorm.sources.base import Contents, Request, Rows, Source
from sqlnorm.sources.dump import DumpReader
from sqlnorm.sources.files import name_of, read_file, stem_of

_SCHEMA = re.compile(r"-schema(?:-(create|view|triggers|post|sequence))?$")
# The order in which myloader restores them; None is a table's definition.
_STAGES = ("create", None, "data", "sequence", "view", "post", "triggers")


def is_mydumper_folder(folder: Path, dumps: list[Path]) -> bool:
    has_metadata = any((folder / name).is_file() for name in ("metadata", "metadata.partial"))
    names = [stem_of(path) for path in dumps]
    return any(name.endswith("-schema") and (has_metadata or "." in name) for name in names)


def _stage(path: Path) -> int:
    schema = _SCHEMA.search(stem_of(path))
    return _STAGES.index(schema[1] if schema else "data")


def _in_restore_order(path: Path) -> tuple[int, list[str | int]]:
    pieces = re.split(r"(\d+)", path.name, flags=re.ASCII)
    return _stage(path), [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)]


class MydumperFolder(Source):
    def __init__(self, folder: Path, dumps: list[Path]) -> None:
        self._folder = folder
        self.paths = sorted(dumps, key=_in_restore_order)
        self.name = name_of(folder)
        self.stem = folder.resolve().name
        self.size = sum(path.stat().st_size for path in dumps)

    def read(self, request: Request, contents: Contents) -> Generator[Rows, None, None]:
        reader = DumpReader(self, request, contents)
        for path in self.paths:
            is_data = _STAGES[_stage(path)] == "data"
            if path.stat().st_size and not (is_data and request.definitions_only):
                database = _SCHEMA.sub("", stem_of(path)).partition(".")[0]
                yield from read_file(reader, path, request, database)
        metadata = self._folder / "metadata"
        if metadata.is_file() and b"Finished dump at" in metadata.read_bytes():
            contents.complete = contents.complete is not False
        elif metadata.is_file() or metadata.with_suffix(".partial").is_file():
            reader.note_incomplete(self.name, "its metadata file does not say that it finished")
        yield from reader.finish()
