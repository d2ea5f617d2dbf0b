import dataclasses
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
from sqlnorm.download.client import DownloadError
from sqlnorm.download.mirror import Mirror
from sqlnorm.download.names import TABLE, WIKI, require_name
from sqlnorm.download.status import RemoteFile, RemoteRun
from sqlnorm.errors import DatabaseError, DumpError
from sqlnorm.normalize.job import Job
from sqlnorm.options import Location, Options
from sqlnorm.report import Report, SourceReport
from sqlnorm.sources.parts import file_source
from sqlnorm.text import named
from sqlnorm.wiki.records import RECORDS, Record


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
        in_full: dict[str, list[str]] = {}  # With the reason, for a table that is there.
        for table, record in records.items():
            if not record:
                in_full[table] = []
            elif (record.dump_date or "") > newest.date:
                note = f"{named(table)} is of {record.dump_date}, after the mirror's {newest.date}"
                report.sources.append(SourceReport(table, None, [f"{note}: left as it is"]))
            elif _is_of(newest, record):
                report.skipped.append(table)
            elif obstacle := _follow(chain_to(newest, record, run_of), mirror, database, report):
                in_full[table] = [f"loaded in full, since {obstacle}"]
        for table, why in in_full.items():  # One at a time: the cache need not hold them all.
            files = _files_to_load(newest, table, database)
            first, *_ = into_cache(mirror, [*files, *filter(None, [newest.namespaces])])
            with Job(settings) as job:
                load_sources(
                    job, database, [file_source(first)], report, replace=True, engine=engine
                )
            report.tables[-1].notes += why
        report.into, report.views = database.name, database.view_notes
    return report


def _record_of(table: str, wiki: str, database: Database, replace: bool) -> Record | None:
    """None for a table that is to be loaded afresh. Only one that mirrors this wiki is replaced."""
    if database.columns_of(table) is None:
        return None
    known = database.records() if database.columns_of(RECORDS) is not None else []
    records = [record for record in known if record.table_name == table]
    # Without a fingerprint it has had rows appended, which a full load would lose.
    if len(records) == 1 and records[0].wiki == wiki and records[0].fingerprint:
        shaped_by = set(json.loads(records[0].options)) - {"no_indexes", "engine"}
        if not shaped_by:
            return records[0] if database.stands(records[0]) else None
    if replace:
        return None
    raise DatabaseError(
        f"{named(table)} in {database.name} is not a plain copy of {wiki}'s. "
        "Pass --replace to replace it, or use another --db-schema."
    )


def _is_of(run: RemoteRun, record: Record) -> bool:
    """A run may be made again under its date. Its change set then tells of the new content."""
    changes = run.changes.get(record.table_name)
    return record.dump_date == run.date and (not changes or changes.result == record.fingerprint)


def _follow(
    chain: list[RemoteFile] | None, mirror: Mirror, database: Database, report: Report
) -> str | None:
    """Apply the chain, or say what stands in the way."""
    if not chain:
        return "no change set of the mirror's leads on from what the table held"
    try:
        change_sets = list(map(ChangeSet, into_cache(mirror, chain)))
        with database.doing("apply changes to"):
            apply_chains(database, chains(change_sets))
    except (DatabaseError, DownloadError, DumpError) as refusal:
        return f"the changes did not apply: {refusal}"
    for changes in change_sets:  # Where the cache keeps it is of no interest.
        report.applied.append(dataclasses.replace(applied(changes), change_set=changes.path.name))
    return None


def _files_to_load(run: RemoteRun, table: str, database: Database) -> list[RemoteFile]:
    """Parquet is quickest, and is what change sets are made from. MySQL needs its own values."""
    has_parquet = any(file.format == "parquet" for file in run.tables[table])
    return run.files_of(table, ["parquet"] * (has_parquet and not database.needs.exact))
