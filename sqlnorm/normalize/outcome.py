"""What a survey or a read of a source comes to: its tables, with their findings and notes."""

from dataclasses import dataclass, replace

from sqlnorm.errors import UsageError
from sqlnorm.messages import counted, listed, named
from sqlnorm.model.database import Database
from sqlnorm.normalize.collector import RowCollector
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import Finding, SourceReport
from sqlnorm.sources.base import Source, SourceContents, SourceTable


@dataclass(frozen=True)
class NormalizedSource:
    """The selected tables of a source. After a survey they have no rows."""

    source: Source
    tables: list[NormalizedTable]
    complete: bool | None  # None if the source gives no way to tell.
    notes: list[str]
    passed_over: list[str]  # The tables that were not selected.

    def only_table(self) -> NormalizedTable:
        """The one table, for a command that cannot take several."""
        if len(self.tables) != 1:
            names = [*(table.name for table in self.tables), *self.passed_over]
            raise UsageError(
                f"{self.source.name} has several tables: {', '.join(map(named, names))}.",
                {"table": "Choose one with --table (table= in Python)."},
            )
        return self.tables[0]

    def report(self) -> SourceReport:
        """The source's entry in a command's report."""
        return SourceReport(self.source.name, self.complete, self.notes)


def normalized_source(
    source: Source, contents: SourceContents, tables: list[NormalizedTable]
) -> NormalizedSource:
    """Group a source's tables into their databases, once all of them are known."""
    by_database: dict[str | None, list[NormalizedTable]] = {}
    for table in tables:
        by_database.setdefault(table.database.name, []).append(table)
    notes = [*source.notes, *contents.notes]
    for name, members in by_database.items():
        origin = replace(source.origin, wiki=name or source.origin.wiki)
        database = Database(name, origin, tuple(table.definition for table in members))
        for table in members:
            table.database, table.is_complete = database, contents.complete is not False
    return NormalizedSource(source, tables, contents.complete, notes, contents.passed_over)


def table_without_rows(
    plan: Plan, declared: SourceTable, source: Source, planner: Planner
) -> NormalizedTable:
    """A table with all the findings and notes that do not depend on its rows."""
    table = NormalizedTable(
        plan,
        source.name,
        Database(declared.database),
        is_sorted=planner.shape.sort and bool(plan.sort_key),
        is_filtered=planner.condition_for(plan) is not None,
        findings=list(plan.findings),
        notes=list(declared.notes),
    )
    if not declared.names_columns:
        message = "the INSERTs name no columns: named in every INSERT and COPY"
        table.findings.append(Finding("no-column-list", None, message, drift=True))
    if planner.shape.schema and not plan.description.reference:
        table.notes.append("--schema has no table like it: it keeps its own definition")
    if plan.table.left_out:
        table.notes.append(f"left out: {', '.join(plan.table.left_out)}")
    if plan.sort_key and not plan.table.key:
        key = listed(plan.sort_key)
        table.notes.append(f"--columns leaves out some of {key}: no key is declared")
    return table


def table_with_rows(
    declared: SourceTable, collector: RowCollector | None, source: Source, planner: Planner
) -> NormalizedTable:
    """A table whose source has ended. A table with no rows has no collector."""
    first_plan = plan = (
        collector.plan if collector else planner.plan(declared.definition, declared.description)
    )
    if first_plan.dead_columns or first_plan.declared != declared.definition:
        in_use = collector.stats.dead_columns_with_data if collector else set()
        plan = planner.plan(declared.definition, declared.description, in_use)
    condition = planner.condition_for(first_plan)
    if condition and collector:
        condition.require_same_columns(first_plan, plan)

    table = table_without_rows(plan, declared, source, planner)
    table.first_plan, table.is_filtered = first_plan, condition is not None
    table.rows = collector.rows if collector else 0
    if condition:
        table.notes.append(f"--where keeps {table.rows:,} of {counted(declared.rows, 'row')}")
    elif planner.condition:
        table.notes.append("--where names none of its columns: all rows are kept")
    if not collector:
        message = "the table has no rows: its outputs are empty, with their types"
        table.findings.append(Finding("empty-table", None, message, drift=False))
        return table

    collector.finish(plan)
    table.spool, table.stats = collector.spool, collector.stats
    if plan.sort_key and not table.is_sorted:
        table.notes.append("--no-sort: rows stay in input order, and keys were not compared")
    elif plan.sort_key and not collector.spool.was_in_order:
        message = f"the rows are out of key order: sorted by {listed(plan.sort_key)}"
        table.findings.append(Finding("row-order", None, message, drift=True))
    return table
