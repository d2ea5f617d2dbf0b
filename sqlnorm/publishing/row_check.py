"""Reads a published table back, to count its rows and to see that they are in key order."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlnorm.errors import SqlnormError
from sqlnorm.formats import FORMATS, Format
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.options import Shape
from sqlnorm.publishing.failures import failure_text
from sqlnorm.publishing.manifest import PublishedFile, PublishedTable
from sqlnorm.runtime.decompression import read_chunks
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.base import count_rows
from sqlnorm.sources.registry import open_file


def row_problem(
    table: PublishedTable,
    files: Sequence[PublishedFile],
    paths: Sequence[Path],
    workspace: Workspace,
) -> str | None:
    """What is wrong with a table's rows, if anything. `files` are all its parts in one format."""
    file_format = FORMATS.get(files[0].format or "")
    if not file_format:
        return f"cannot be read: this version of sqlnorm does not know the format {files[0].format}"
    try:
        if file_format.reader:
            rows, is_in_order = _read(table, file_format, paths[0], workspace)
        else:
            rows, is_in_order = sum(_count(file_format, path) for path in paths), True
    except (SqlnormError, EOFError) as error:
        return f"cannot be read: {failure_text(error)}"
    for expected in (table.rows, sum(file.rows or 0 for file in files)):
        if rows != expected:
            return f"has {rows:,} rows, but the manifest says {expected:,}"
    return None if is_in_order else "is not in key order"


def _read(
    table: PublishedTable, file_format: Format, path: Path, workspace: Workspace
) -> tuple[int, bool]:
    """The number of rows, and whether they are in key order."""
    shape = Shape()
    if not file_format.has_definition:  # It declares no key, and its text may look like numbers.
        texts = [column.name for column in table.columns if column.arrow_type == "string"]
        shape = Shape(key=tuple(table.key), text=tuple(texts), sort=bool(table.key))
    source = open_file(path)
    with SourceReader([source], Planner(shape=shape), workspace).read(source) as found:
        rows, needed_sorting = 0, False
        for read_table in found.tables:
            read_table.check_keys(workspace.progress)
            rows += read_table.rows
            if any(finding.kind == "row-order" for finding in read_table.findings):
                needed_sorting = True
        return rows, not (table.key and needed_sorting)


def _count(file_format: Format, path: Path) -> int:
    with closing(read_chunks(path)) as content:
        return count_rows(file_format, content)
