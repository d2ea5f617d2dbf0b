"""`sqlnorm.fetch`."""

from collections.abc import Sequence
from pathlib import Path

from sqlnorm.commands import command
from sqlnorm.errors import UsageError
from sqlnorm.mirror.layout import job_name
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import TABLE_OR_DUMP, WIKI, RemoteName, require_date, require_name
from sqlnorm.mirror.status import RemoteRun
from sqlnorm.mirror.transfer import write_parts_list
from sqlnorm.mirror.xml_dumps import XML_DUMPS
from sqlnorm.options import Location, Names, as_tuple
from sqlnorm.progress import Progress
from sqlnorm.reports import FetchedFile, FetchReport, ListedRun
from sqlnorm.schema.public_tables import PUBLIC_TABLES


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
    """Download tables or XML dumps, by default all SQL tables, from the newest run that has them.

    With `list_only`, nothing is downloaded, and the report's `runs` says what the mirror has.
    """
    if source := RemoteName.parse(wiki):  # The form that other commands take.
        raise UsageError(
            "fetch takes the wiki and its tables as separate arguments, as in "
            f"`sqlnorm fetch {source.wiki} {source.table}`.",
            {"date": f"To choose the run, pass --date {source.date}."} if source.date else None,
        )
    require_name(wiki, WIKI)
    for table in tables:
        require_name(table, TABLE_OR_DUMP)
    if date is not None:
        date = require_date(date)
    folder = Path(output or ".")
    with Mirror(mirror, progress) as site:
        report = FetchReport(wiki, site.url)
        if list_only:
            runs = site.runs(wiki, date, tables or list(XML_DUMPS))
            report.runs = [_listed_run(run, tables) for run in runs]
            report.notes = site.notes
            return report
        run = site.newest(wiki, tables, date)
        files = []
        for name in dict.fromkeys(tables) or sorted(run.sql_tables):
            for table in run.tables_of(name):
                parts = run.files_of(table, as_tuple(formats))
                write_parts_list(parts, folder)
                files += parts + run.multistream_indexes(parts)
        if run.namespaces:
            files.append(run.namespaces)
        with site.explaining_gaps(run, tables):
            downloaded = site.download(files, folder, replace=force)
    report.date, report.notes = run.date, site.notes
    for file in files:
        path = folder / file.name
        report.files.append(FetchedFile(str(path), path.stat().st_size, file in downloaded))
    return report


def _listed_run(run: RemoteRun, tables: Sequence[str]) -> ListedRun:
    """A run's entry in the report, limited to `tables` if any are named."""
    names = sorted(tables or run.tables)
    done = {name: _sizes_by_format(run, name) for name in names if name in run.tables}
    if not tables:
        # An unfinished job lists no file that would show its table's name.
        table_of = {job_name(table): table for table in PUBLIC_TABLES}
        unfinished = {table_of.get(job, job): status for job, status in run.unfinished.items()}
        return ListedRun(run.date, done, unfinished)
    unfinished = {name: run.status_of(name) or "absent" for name in tables if name not in done}
    return ListedRun(run.date, done, unfinished)


def _sizes_by_format(run: RemoteRun, table: str) -> dict[str, int | None]:
    """A table's size in each format. It is None if the mirror lists no sizes."""
    sizes: dict[str, int | None] = {}
    for name in run.formats_of(table):
        total = sum(file.size or 0 for file in run.tables[table] if file.format == name)
        sizes[name] = total or None
    return sizes
