"""The file that --left-out names."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import UsageError
from sqlnorm.left_out import as_script
from sqlnorm.options import Location
from sqlnorm.reports import FileReport, Report
from sqlnorm.runtime.files import PendingFiles, require_free
from sqlnorm.sources.base import Source, permissions_of


@contextmanager
def writing_left_out(
    location: Location | None,
    files: PendingFiles,
    sources: Sequence[Source],
    report: Report,
    *,
    others: Sequence[Location | None],
    force: bool,
) -> Iterator[None]:
    """Write all that the report names as left out when the block ends, as one of these files.

    The file is begun first, so that a place which cannot be written fails before any work is done.
    `others` are the command's other inputs and outputs.
    """
    if location is None:
        yield
        return
    taken = [os.path.realpath(other) for other in others if other]
    if location == "-" or os.path.realpath(location) in taken:
        raise UsageError("--left-out needs a file of its own, such as left-out.sql.")
    path = Path(location)
    require_free(path, [read for source in sources for read in source.disk_paths], force)
    files.make_folder(path.parent)
    file = files.create(path, permissions_of(sources))
    yield
    file.write(as_script(report.left_out, quote_name).encode())
    file.close()
    report.left_out_file = FileReport(str(path), "mysql", file.size)
