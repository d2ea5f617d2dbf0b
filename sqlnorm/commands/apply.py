from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlnorm import databases
from sqlnorm.changes.change_set import ChangeSet, chains
from sqlnorm.changes.diffing import only_table
from sqlnorm.changes.patch import Patched
from sqlnorm.commands.convert import convert
from sqlnorm.commands.diff import one_source
from sqlnorm.commands.reporting import timed_report
from sqlnorm.commands.unused_options import given_options, refuse_unused
from sqlnorm.databases.applying import apply_chains
from sqlnorm.errors import UsageError
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job
from sqlnorm.options import Location, Options
from sqlnorm.report import Applied, Report
from sqlnorm.sources.csv import CsvFiles

_OUTPUT_OPTIONS = ("indexes", "data_only", "temp_dir", "threads", "progress")
_DUCKDB_OPTIONS = {"memory", "threads"}  # A server has its own settings.


def apply(
    *changes: Location,
    into: Location | None = None,
    db_schema: str | None = None,
    onto: Location | None = None,
    output: Location | None = None,
    to: str | Sequence[str] = (),
    compress: str | None = None,
    level: int | None = None,
    force: bool = False,
    **options: Any,
) -> Report:
    """Apply change sets, in order, to the loaded tables `into` a database or `onto` an old file."""
    settings = Options(**options)
    if not changes or (into is None) == (onto is None) or (output is None) != (onto is None):
        raise UsageError("pass change sets, and either --into DATABASE or --onto OLD -o NEW.")
    given = given_options(settings)
    writing = {"to": to, "compress": compress, "level": level, "force": force}
    if into is not None:
        given |= {name for name, value in writing.items() if value}
        if level is not None:  # It may be 0.
            given.add("level")
        refuse_unused(given - _DUCKDB_OPTIONS - {"allow_incomplete"}, "with --into")
    else:
        refuse_unused(given & {"key", "sort"}, "with --onto")
        refuse_unused(["db_schema"] if db_schema else [], "with --onto")
    with timed_report() as report:
        change_sets = [ChangeSet(Path(path)) for path in changes]
        by_table = chains(change_sets)
        if not settings.allow_incomplete:
            for chain in by_table.values():
                chain[-1].header.require_complete(chain[-1].name)
        if into is not None:
            with (
                closing(databases.connect(into, settings, db_schema)) as database,
                database.doing("apply changes to"),
            ):
                if database.dialect != "duckdb":
                    refuse_unused(given & _DUCKDB_OPTIONS, "on a database server")
                apply_chains(database, by_table)
            report.into, report.views = database.name, database.view_notes
        elif onto is not None and len(by_table) == 1:
            report.tables = _rebuild(change_sets, onto, settings, output=output, **writing).tables
        else:
            raise UsageError("--onto rebuilds one table, and these change sets are of several.")
        report.applied = list(map(applied, change_sets))
    return report


def applied(changes: ChangeSet) -> Applied:
    """A change set's line in the report."""
    header = changes.header
    return Applied(header.table, changes.name, header.inserted, header.updated, header.deleted)


def _rebuild(chain: list[ChangeSet], onto: Location, settings: Options, **writing: Any) -> Report:
    first = chain[0].header
    source = one_source(onto, settings)
    if isinstance(source, CsvFiles):  # It has no types of its own.
        source.description = first.description
    reading = replace(settings, table=settings.table or first.table, key=first.key)
    with Job(reading) as job, job.read(source, Needs(), share=2) as read:
        patched = Patched(only_table(source, read), source, chain)
        shared = {name: getattr(settings, name) for name in _OUTPUT_OPTIONS}
        return convert(patched, memory=max(job.budget // 2, 1 << 10), **shared, **writing)
