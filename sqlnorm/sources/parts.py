"""The source that a file stands for. Any part of a table stands for all of them."""

from collections.abc import Generator, Sequence
from pathlib import Path

from sqlnorm.errors import IncompleteDump
from sqlnorm.sources.base import Contents, Request, Rows, Source
from sqlnorm.sources.dump import DumpReader
from sqlnorm.sources.files import DumpFile, name_of, read_file
from sqlnorm.sources.part_links import require_linked
from sqlnorm.sources.part_names import PartName, part_path


class DumpParts(Source):
    """The parts of one of our MySQL scripts."""

    def __init__(self, paths: Sequence[Path], stem: str) -> None:
        self.paths, self.stem, self.name = paths, stem, name_of(paths[0])
        self.size = sum(path.stat().st_size for path in paths)

    def read(self, request: Request, contents: Contents) -> Generator[Rows, None, None]:
        reader = DumpReader(self, request, contents)
        links = []
        for path in self.paths:
            yield from read_file(reader, path, request)
            links.append(reader.ending.part)
        # The link is at a part's end, which a peek or a cut leaves out. 0.1.0 wrote none.
        saw_every_end = not request.peek and contents.complete is not False
        if all(links) or (any(links) and saw_every_end):
            require_linked(self.paths, links)
        yield from reader.finish()


def file_source(path: Path) -> Source:
    name = PartName.parse(path.name)
    paths = _all_parts(path, name) if name.count != 1 else [path]
    ending = name.ending.lower()
    if ending.startswith(".parquet"):
        from sqlnorm.sources.parquet import ParquetFiles

        return ParquetFiles(paths, name.stem)
    if ending.startswith(".csv"):
        from sqlnorm.sources.csv import CsvFiles

        return CsvFiles(paths, name.stem)
    return DumpParts(paths, name.stem) if len(paths) > 1 else DumpFile(path)


def _all_parts(path: Path, name: PartName) -> list[Path]:
    if not 1 <= name.number <= name.count:
        raise IncompleteDump(f"{name_of(path)} is not named as a part is.")
    paths = []
    for number in range(1, name.count + 1):
        paths.append(part := part_path(path, number, name.count))
        if not part.is_file():
            raise IncompleteDump(
                f"{name_of(part)} is missing, so its table is incomplete. "
                f"Put all {name.count:,} parts in one folder."
            )
    return paths
