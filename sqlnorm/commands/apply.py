"""`sqlnorm.apply`."""

import glob
from contextlib import closing
from pathlib import Path

from sqlnorm import databases
from sqlnorm.changes.change_set import ChangeSet, chains_by_table
from sqlnorm.changes.patch import rebuild
from sqlnorm.commands import command
from sqlnorm.commands.unused_options import refuse_unused
from sqlnorm.databases.applying import apply_chains
from sqlnorm.errors import UsageError
from sqlnorm.normalize.planner import Planner
from sqlnorm.options import (
    DdlOptions,
    ExtraColumns,
    Location,
    Names,
    Resources,
    Selection,
    Shape,
    Size,
    as_tuple,
)
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, timed_report
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.destination import Destination
from sqlnorm.sinks.file_set import WriteOptions
from sqlnorm.sources.locations import find_source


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
    release: str | None = None,
    schema: Location | None = None,
    reference: bool = True,
    extra_columns: ExtraColumns | None = None,
    text: Names = (),
    booleans: bool = False,
    indexes: bool = True,
    data_only: bool = False,
    mirror: str | None = None,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Apply change sets in order, either `into` a database or `onto` an old file.

    The keywords for reading and writing files are for `onto`. Each keyword is the option of that
    name in `sqlnorm apply --help`, and False stands for an option's --no- form.
    """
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
            "--table": table,
            "--exclude-table": exclude_table,
            "--database": database,
            "--columns": columns,
            "--where": where is not None,
            "--release": release,
            "--schema": schema,
            "--no-reference": not reference,
            "--extra-columns": extra_columns,
            "--text": text,
            "--booleans": booleans,
            "--no-indexes": not indexes,
            "--data-only": data_only,
            "--mirror": mirror,
            "--temp-dir": temp_dir,
        }
        refuse_unused(file_options, "with --into")
    resources = Resources(memory, temp_dir, threads)
    with timed_report() as report:
        change_sets = [ChangeSet(Path(path)) for path in changes]
        chains = chains_by_table(change_sets)
        if not allow_incomplete:
            for chain in chains.values():
                chain[-1].header.require_complete(chain[-1].name)
        if into is not None:
            with Workspace(resources, progress) as workspace:
                _apply_to_database(chains, into, db_schema, resources, workspace, report)
        if onto is not None:
            if len(chains) > 1:
                raise UsageError(
                    "--onto rebuilds one table, but these change sets are for several. "
                    "Apply each table's change sets with a command of its own."
                )
            first = change_sets[0].header
            table = table or glob.escape(first.table)
            shape = Shape(
                release,
                schema,
                reference,
                extra_columns,
                as_tuple(text),
                first.key,
                booleans=booleans,
            )
            planner = Planner(
                Selection.of(table, exclude_table, database, columns, where, allow_incomplete),
                shape,
            )
            destination = Destination(output, as_tuple(to), compress, force=force)
            writing = WriteOptions(destination.types, level, DdlOptions(indexes, data_only))
            with Workspace(resources, progress, destination.folder) as workspace:
                old = find_source(onto, planner.references.define, mirror, workspace.progress)
                rebuilt = rebuild(old, change_sets, planner, workspace, destination, writing)
            report.tables = [rebuilt]
        report.applied = [change_set.report() for change_set in change_sets]
    return report


def _apply_to_database(
    chains: dict[str, list[ChangeSet]],
    into: Location,
    db_schema: str | None,
    resources: Resources,
    workspace: Workspace,
    report: Report,
) -> None:
    with (
        closing(databases.connect(into, workspace, DdlOptions(), db_schema)) as target,
        target.reporting_errors("apply changes to"),
    ):
        if target.dialect != "duckdb":  # A server has its own settings.
            resource_options = {"--memory": resources.memory, "--threads": resources.threads}
            refuse_unused(resource_options, "on a database server")
        apply_chains(target, chains)
    target.add_to_report(report)
