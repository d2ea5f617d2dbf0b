import json
from contextlib import closing
from functools import cache, partial
from typing import Any

from sqlnorm import databases
from sqlnorm.changes.change_set import ChangeSet, chains
from sqlnorm.commands.apply import applied
from sqlnorm.commands.load import load_sources
from sqlnorm.commands.reporting import timed_report
from sqlnorm.databases.applying import apply_chains
from sqlnorm.databases.base import Database
from sqlnorm.download.cache import into_cache
from sqlnorm.download.chains import chain_to
from sqlnorm.download.mirror import Mirror
from sqlnorm.download.names import TABLE, WIKI, require_name
from sqlnorm.download.status import RemoteFile, RemoteRun
from sqlnorm.errors import DatabaseError, DumpError
from sqlnorm.normalize.job import Job
from sqlnorm.options import Location, Options
from sqlnorm.report import Report, SourceReport
from sqlnorm.sources.parts import file_source
from sqlnorm.text import named
from sqlnorm.wiki.records import Record


def sync(
    wiki: str,
    *tables: str,
    into: Location,
    db_schema: str | None = None,
    replace: bool = False,
    engine: str | None = None,
    **options: Any,
) -> Report:
    """Bring a database to a mirror's newest run: by change sets where they reach, else in full."""
    settings = Options(**options)
    require_name(wiki, WIKI)
    names = [require_name(table, TABLE) for table in dict.fromkeys(tables)]
    with (
        timed_report() as report,
        closing(databases.connect(into, settings, db_schema, engine)) as database,
        database.doing("sync"),
        Mirror(settings.mirror, settings.progress) as mirror,
    ):
        newest, run_of = mirror.newest(wiki, names), cache(partial(mirror.run, wiki))
        records = {
            table: _record_of(table, wiki, database, replace) for table in names or newest.tables
        }
        in_full = []
        for table, record in records.items():
            if record and record.fingerprint and (record.dump_date or "") >= newest.date:
                report.skipped.append(table)
                continue
            chain = chain_to(newest, record, run_of) if record else None
            if not (chain and _apply(chain, mirror, database, report)):
                in_full.append(table)
        for table in in_full:  # One at a time, so that the cache need not hold them all.
            files = _files_to_load(newest, table, database)
            first, *_ = into_cache(mirror, [*files, *filter(None, [newest.namespaces])])
            with Job(settings) as job:
                load_sources(
                    job, database, [file_source(first)], report, replace=True, engine=engine
                )
        report.into, report.views = database.name, database.view_notes
    return report


def _record_of(table: str, wiki: str, database: Database, replace: bool) -> Record | None:
    """None for a table that is to be loaded afresh. Only one that mirrors this wiki is replaced."""
    if database.columns_of(table) is None:
        return None
    records = [record for record in database.records() if record.table_name == table]
    if len(records) == 1 and records[0].wiki == wiki:
        shaped_by = set(json.loads(records[0].options)) - {"no_indexes", "engine"}
        if not shaped_by:
            return records[0] if database.stands(records[0]) else None
    if replace:
        return None
    raise DatabaseError(
        f"{named(table)} in {database.name} is not a plain copy of {wiki}'s. "
        "Pass --replace to replace it, or use another --db-schema."
    )


def _apply(chain: list[RemoteFile], mirror: Mirror, database: Database, report: Report) -> bool:
    change_sets = list(map(ChangeSet, into_cache(mirror, chain)))
    try:
        with database.doing("apply changes to"):
            apply_chains(database, chains(change_sets))
    except (DatabaseError, DumpError) as refusal:
        note = f"loaded in full, since the changes did not apply: {refusal}"
        report.sources.append(SourceReport(chain[-1].name, True, [note]))
        return False
    report.applied += map(applied, change_sets)
    return True


def _files_to_load(run: RemoteRun, table: str, database: Database) -> list[RemoteFile]:
    """Parquet is quickest, and is what change sets are made from. MySQL needs its own values."""
    has_parquet = any(file.format == "parquet" for file in run.tables[table])
    return run.files_of(table, ["parquet"] * (has_parquet and not database.needs.exact))
