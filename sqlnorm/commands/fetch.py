"""`sqlnorm.fetch`."""

from collections.abc import Sequence
from pathlib import Path

from sqlnorm.commands import command
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import TABLE, WIKI, require_date, require_name
from sqlnorm.mirror.status import RemoteFile, RemoteRun
from sqlnorm.options import Location, Names, as_tuple
from sqlnorm.progress import Progress
from sqlnorm.reports import FetchedFile, FetchReport, ListedRun


@command
def fetch(
    wiki: str,
    *tables: str,
    date: str | None = None,
    mirror: str | None = None,
    output: Location | None = None,
    formats: Names = (),
    force: bool = False,
    list_only: bool = False,
    progress: Progress | None = None,
) -> FetchReport:
    """Download tables, by default all, from the newest run in which they are done."""
    require_name(wiki, WIKI)
    for table in tables:
        require_name(table, TABLE)
    if date is not None:
        require_date(date)
    folder = Path(output or ".")
    with Mirror(mirror, progress) as site:
        report = FetchReport(wiki, site.url)
        if list_only:
            report.runs = [_listed(run, tables) for run in site.runs(wiki, date)]
            report.notes = site.notes
            return report
        run = site.newest(wiki, tables, date)
        names = dict.fromkeys(tables) or sorted(run.tables)
        files = [file for name in names for file in run.files_of(name, as_tuple(formats))]
        files += [run.namespaces] if run.namespaces else []
        downloaded = site.download(files, folder, replace=force)
    report.date, report.notes = run.date, site.notes
    for file in files:
        path = folder / file.name
        report.files.append(FetchedFile(str(path), path.stat().st_size, file in downloaded))
    return report


def _listed(run: RemoteRun, tables: Sequence[str]) -> ListedRun:
    done = {
        name: _sizes(run.tables[name]) for name in sorted(tables or run.tables) if run.has([name])
    }
    states = {name: run.status_of(name) or "absent" for name in tables if name not in done}
    return ListedRun(run.date, done, states if tables else run.unfinished)


def _sizes(files: Sequence[RemoteFile]) -> dict[str, int | None]:
    return {
        str(name): sum(file.size or 0 for file in files if file.format == name) or None
        for name in dict.fromkeys(file.format for file in files)
    }
