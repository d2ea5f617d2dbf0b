"""`sqlnorm.apply`."""

import glob
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from pathlib import Path

from sqlnorm.changes.change_set import ChangeSet, chains_by_table
from sqlnorm.changes.patch import rebuild
from sqlnorm.changes.top_up import top_up_chains, top_up_sources
from sqlnorm.commands import command
from sqlnorm.commands.source_options import SourceOptions
from sqlnorm.commands.unused_options import refuse_unused
from sqlnorm.databases.applying.change_sets import apply_chains
from sqlnorm.databases.applying.find_schema import target_of_changes
from sqlnorm.databases.applying.top_up import top_up_tables
from sqlnorm.databases.applying.xml_tables import prepare_further_tables
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.registry import connect
from sqlnorm.errors import UsageError
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.options import (
    BadDates,
    DdlOptions,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Resources,
    Size,
    as_tuple,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.conversion import Conversion
from sqlnorm.sinks.destination import Destination
from sqlnorm.sinks.file_set import WriteOptions
from sqlnorm.sources.base import Source
from sqlnorm.sources.own.csv import CsvSource


@command
def apply(
    *changes: Location,
    into: Location | None = None,
    db_schema: str | None = None,
    onto: Location | None = None,
    output: Location | None = None,
    to: Names = (),
    compress: str | None = None,
    level: int | None = None,
    force: bool = False,
    table: Names = (),
    exclude_table: Names = (),
    database: Names = (),
    columns: Names = (),
    where: str | None = None,
    allow_incomplete: bool = False,
    now: Moment | None = None,
    release: str | None = None,
    schema: Location | None = None,
    reference: bool = True,
    extra_columns: ExtraColumns | None = None,
    text: Names = (),
    booleans: bool = False,
    lowercase: bool = False,
    bad_dates: BadDates = "refuse",
    indexes: bool = True,
    constraints: bool = True,
    data_only: bool = False,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Apply change sets in order, either `into` a database or `onto` an old file.

    In their place, Wikimedia's adds-changes files top up a table of revisions.
    The keywords for reading and writing files are for `onto`. Each keyword is the option of that
    name in `sqlnorm apply --help`, and False stands for an option's --no- form.
    """
    options = SourceOptions.among(locals())
    is_for_database = into is not None and onto is None and output is None
    is_for_file = into is None and onto is not None and output is not None
    if not changes:
        raise UsageError("no change set was given. Name at least one.")
    if not (is_for_database or is_for_file):
        raise UsageError("pass either --into DATABASE, or --onto OLD together with -o NEW.")
    if is_for_file:
        refuse_unused({"--db-schema": db_schema}, "with --onto")
    else:
        file_options = {
            "--to": to,
            "--compress": compress,
            "--level": level is not None,
            "--force": force,
            "--no-indexes": not indexes,
            "--no-constraints": not constraints,
            "--data-only": data_only,
        }
        # --allow-incomplete also accepts a change set that was made from a truncated dump.
        for_old_file = replace(options, allow_incomplete=False)
        refuse_unused(file_options | for_old_file.given(), "with --into")
    resources = Resources(memory, temp_dir, threads)
    with timed_report() as report:
        top_ups = top_up_sources([Path(path) for path in changes])
        change_sets = [] if top_ups else [ChangeSet(Path(path)) for path in changes]
        chains = chains_by_table(change_sets)
        if not allow_incomplete:
            for chain in chains.values():
                chain[-1].header.require_complete(chain[-1].name)
        if into is not None:
            sorts_rows = bool(top_ups) or any(each.header.text_column for each in change_sets)
            with (
                Workspace(resources, progress) as workspace,
                closing(connect(into, workspace, DdlOptions(), db_schema)) as target,
                target.reporting_errors("apply changes to"),
            ):
                if not sorts_rows:
                    _refuse_unused_resources(target, resources)
                if top_ups:
                    top_up_tables(target, top_ups, report, allow_incomplete=allow_incomplete)
                else:
                    changed = target if db_schema else target_of_changes(target, chains)
                    prepare_further_tables(changed, chains)
                    apply_chains(changed, chains)
            target.add_to_report(report)
        if onto is not None:
            planner = options.planner()
            destination = Destination(output, as_tuple(to), compress, force=force)
            ddl = DdlOptions(indexes, data_only, constraints)
            writing = WriteOptions(destination.types, level, ddl)
            with Workspace(resources, progress, destination.folder) as workspace:
                old = options.find_source(onto, planner, workspace)
                inputs = [*old.disk_paths, *map(Path, changes)]
                with (
                    _read_base(old, chains, planner, workspace) as read,
                    top_up_chains(read.tables, top_ups, planner, workspace, report)
                    if top_ups
                    else nullcontext(chains) as applied,
                    Conversion(destination, writing, workspace, inputs) as conversion,
                ):
                    rebuild(read, applied, conversion, Permissions.of(inputs), workspace, report)
        report.applied += [change_set.report() for change_set in change_sets]
    return report


def _refuse_unused_resources(target: Target, resources: Resources) -> None:
    if target.dialect == "sqlite":
        return
    refuse_unused({"--temp-dir": resources.temp_dir}, "with --into, except for SQLite")
    if target.dialect != "duckdb":  # A server has its own settings.
        resource_options = {"--memory": resources.memory, "--threads": resources.threads}
        refuse_unused(resource_options, "on a database server")


def _read_base(
    old: Source, chains: Mapping[str, Sequence[ChangeSet]], planner: Planner, workspace: Workspace
) -> AbstractContextManager[NormalizedSource]:
    """Read the tables of an old source that some chains are for, or for a top-up, all of them."""
    if not chains:
        return SourceReader([old], planner, workspace).read(old, memory=workspace.memory // 2)
    headers = [chain[0].header for chain in chains.values()]
    # The change sets cannot name an XML dump's tables, since it lacks those that have no rows.
    if not (old.possible_tables and all(header.is_of_xml_table for header in headers)):
        if len(headers) > 1:
            raise UsageError(
                "--onto rebuilds one table, but these change sets are for several. "
                "Apply each table's change sets with a command of its own."
            )
        (header,) = headers
        chosen = planner.selection.tables
        chosen = replace(chosen, tables=chosen.tables or (glob.escape(header.table),))
        selection = replace(planner.selection, tables=chosen)
        planner = Planner(selection, replace(planner.shape, key=header.key))
        if isinstance(old, CsvSource):  # It has no types of its own.
            old.description = header.description
    return SourceReader([old], planner, workspace).read(old)
