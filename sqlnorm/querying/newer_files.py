"""Keeps `read` from returning a folder's old copy of a table.

If several files of a folder hold one table, the one in the best format is read. A command names the
others in its summary, but `read` prints none. Their times alone cannot tell an edited file from
another format of the same conversion, so their rows are compared.
"""

import hashlib

from sqlnorm.errors import DumpError, UsageError
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.runtime.names import safe_name
from sqlnorm.sinks.csv import csv_rows
from sqlnorm.sources.base import Source
from sqlnorm.sources.locations import find_sources


def require_same_rows_in_newer_files(
    table: NormalizedTable, source: Source, reader: SourceReader
) -> None:
    """Raise UsageError if a newer file that was skipped in favour of `source` has other rows."""
    define, names = reader.planner.references.define, map(str, source.newer_files_skipped)
    expected = _digest(table)
    for newer in find_sources(
        names, define, None, reader.workspace.progress, reader.workspace.temp_dir
    ):
        if newer.stem != source.stem and not newer.stem.endswith(safe_name(table.name)):
            continue  # It is a copy of one of the source's other tables.
        if _digest_of_file(newer, reader) != expected:
            raise UsageError(
                f"{source.name} may be out of date: {newer.name} is newer, and differs from it. "
                "Name the file to read, instead of its folder."
            )


def _digest_of_file(source: Source, reader: SourceReader) -> bytes | None:
    """The digest of a file's table, or None if it cannot be read with the reader's options."""
    try:
        with reader.read(source) as read:
            return _digest(read.only_table())
    except (DumpError, UsageError):
        return None


def _digest(table: NormalizedTable) -> bytes:
    """A hash of the column names and the rows as CSV, which is the same from every format."""
    digest = hashlib.sha256(repr(table.schema.names).encode())
    for chunk in table.map(lambda batch: csv_rows(batch.portable_for_text)):
        digest.update(chunk)
    return digest.digest()
