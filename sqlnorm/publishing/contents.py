"""Reads a published table back, to count its rows and to see that they are in key order."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from sqlnorm.errors import DumpError, SqlnormError
from sqlnorm.formats import FORMATS, Format
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.options import Shape
from sqlnorm.publishing.manifest import PublishedFile, PublishedTable
from sqlnorm.runtime.decompression import read_chunks
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.base import count_rows
from sqlnorm.sources.registry import open_file


def faults_in_rows(
    table: PublishedTable,
    files: Sequence[PublishedFile],
    paths: Sequence[Path],
    workspace: Workspace,
) -> Iterator[str]:
    """For all the parts of one format."""
    try:
        file_format = FORMATS.get(files[0].format or "")
        if not file_format:
            raise DumpError(f"this version of sqlnorm does not know the format {files[0].format}")
        if file_format.reader:
            rows, is_in_order = _read(table, file_format, paths[0], workspace)
        else:
            rows, is_in_order = sum(_count(file_format, path) for path in paths), True
    except (SqlnormError, EOFError) as error:
        yield f"cannot be read: {error}"
        return
    if not rows == table.rows == sum(file.rows or 0 for file in files):
        yield f"has {rows:,} rows, and the manifest says {table.rows:,}"
    if not is_in_order:
        yield "is not in key order"


def _read(
    table: PublishedTable, file_format: Format, path: Path, workspace: Workspace
) -> tuple[int, bool]:
    """The number of rows, and whether they are in key order."""
    shape = Shape()
    if not file_format.has_definition:  # It declares no key, and its text may look like numbers.
        texts = [column["name"] for column in table.columns if column["arrow"] == "string"]
        shape = Shape(key=tuple(table.key), text=tuple(texts), sort=bool(table.key))
    source = open_file(path)
    with SourceReader([source], Planner(shape=shape), workspace).read(source) as found:
        for read in found.tables:
            read.check_keys(workspace.progress)
        kinds = [finding.kind for read in found.tables for finding in read.findings]
        return sum(read.rows for read in found.tables), not table.key or "row-order" not in kinds


def _count(file_format: Format, path: Path) -> int:
    with closing(read_chunks(path)) as content:
        return count_rows(file_format, content)
