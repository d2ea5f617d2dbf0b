"""`sqlnorm.sync`."""

from contextlib import closing

from sqlnorm.commands import command
from sqlnorm.databases.registry import connect
from sqlnorm.databases.syncing.syncer import Syncer
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import TABLE_OR_DUMP, WIKI, require_name
from sqlnorm.options import DdlOptions, Location, Resources, Size
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.workspace import Workspace


@command
def sync(
    wiki: str,
    *tables: str,
    into: Location,
    db_schema: str | None = None,
    replace: bool = False,
    engine: str | None = None,
    indexes: bool = True,
    constraints: bool = True,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Bring a database to a mirror's newest run, by change sets if it can and in full if not.

    With no `tables`, it takes the run's SQL tables. Each keyword is the option of that name in
    `sqlnorm sync --help`, and False stands for an option's --no- form.
    """
    require_name(wiki, WIKI)
    names = [require_name(table, TABLE_OR_DUMP) for table in dict.fromkeys(tables)]
    ddl = DdlOptions(indexes, constraints=constraints)
    with (
        timed_report() as report,
        Workspace(Resources(memory, temp_dir, threads, jobs), progress) as workspace,
        closing(connect(into, workspace, ddl, db_schema, engine)) as target,
        target.reporting_errors("sync"),
        Mirror(mirror, progress) as site,
    ):
        newest = site.newest(wiki, names)
        Syncer(target, site, newest, names or newest.sql_tables, report, replace=replace).sync()
        target.add_to_report(report)
    return report
