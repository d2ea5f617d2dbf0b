"""Tops up the revisions in a database with adds-changes files, by way of a change set."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from sqlnorm.changes.records import Record
from sqlnorm.changes.top_up import top_up_chains
from sqlnorm.databases import read_back
from sqlnorm.databases.applying.change_sets import (
    TableChanged,
    apply_chains,
    no_record_error,
    require_table,
)
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.loaded_table import LoadedTable
from sqlnorm.messages import named
from sqlnorm.model.database import Database
from sqlnorm.model.description import Description
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import Selection, Shape
from sqlnorm.reports import Report
from sqlnorm.sources.base import Source
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS


def top_up_tables(
    target: Target, sources: Sequence[Source], report: Report, *, allow_incomplete: bool
) -> None:
    """Add the files' revisions to `revisions`, and to `revision_slots` if it is there."""
    names = [REVISIONS.table.name]
    if target.columns_of(REVISION_SLOTS.table.name) is not None:
        names.append(REVISION_SLOTS.table.name)
    loads = {name: _load_of(target, name) for name in names}
    record, _ = loads[REVISIONS.table.name]
    # The files are read as the table was, so that they give the same rows and types.
    planner = Planner(
        Selection(where=record.load_options.where, allow_incomplete=allow_incomplete),
        Shape(text=record.load_options.text),
    )
    with ExitStack() as cleanup:
        tables = [_read(target, *load, cleanup) for load in loads.values()]
        chains = cleanup.enter_context(
            top_up_chains(tables, sources, planner, target.workspace, report)
        )
        for name, (record, description) in loads.items():
            if chains[name][0].header.base != record.fingerprint:
                raise TableChanged(
                    f"{named(name)} in {target.name} "
                    f"{read_back.explain_mismatch(target, description)}. Nothing was applied. "
                    "Load a dump with `sqlnorm load --replace`."
                )
        changed = {
            name: chain
            for name, chain in chains.items()
            if chain[0].header.base != chain[0].header.result
        }
        if changed:
            apply_chains(target, changed)


def _load_of(target: Target, table: str) -> tuple[Record, Description]:
    require_table(target, table)
    for record in target.records.of_table(table):
        if record.fingerprint and (description := record.loaded_description):
            return record, description
    raise no_record_error(target, table)


def _read(
    target: Target, record: Record, description: Description, cleanup: ExitStack
) -> NormalizedTable:
    """A loaded table's rows in key order, which last as long as `cleanup`."""
    source, workspace = LoadedTable(target, description), target.workspace
    reader = SourceReader([source], Planner(), workspace)
    read = cleanup.enter_context(reader.read(source, memory=workspace.memory // 4))
    return replace(read.only_table(), database=Database(None, record.origin))
