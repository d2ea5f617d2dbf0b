from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlnorm.download.mirror import Mirror
from sqlnorm.download.names import TABLE, WIKI, require_date, require_name
from sqlnorm.download.status import RemoteFile, RemoteRun
from sqlnorm.options import Location, as_list
from sqlnorm.progress import Progress


@dataclass(frozen=True)
class FetchedFile:
    path: str
    bytes: int
    downloaded: bool  # If not, it was there already.


@dataclass(frozen=True)
class ListedRun:
    date: str
    tables: dict[str, dict[str, int | None]]  # Bytes by format, where the run tells.
    unfinished: dict[str, str]  # The status of each table job that is not done.


@dataclass
class FetchReport:
    wiki: str
    mirror: str
    date: str | None = None
    files: list[FetchedFile] = field(default_factory=list)
    runs: list[ListedRun] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Folders that were skipped, and why.


def fetch(
    wiki: str,
    *tables: str,
    date: str | None = None,
    mirror: str | None = None,
    output: Location | None = None,
    formats: str | Sequence[str] = (),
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
        files = [file for name in names for file in run.files_of(name, as_list(formats))]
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
