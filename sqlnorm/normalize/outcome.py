"""The result of surveying or reading a source: its tables, with their findings and notes."""

from dataclasses import dataclass, replace

from sqlnorm.errors import UsageError
from sqlnorm.left_out import OPTION, LeftOut
from sqlnorm.messages import counted, listed, named
from sqlnorm.model.database import Database
from sqlnorm.normalize.collector import RowCollector
from sqlnorm.normalize.lowercase import lowercased, require_distinct
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import Finding, SourceReport
from sqlnorm.sources.base import Source, SourceContents, SourceTable, TableId
from sqlnorm.table_filter import TableFilter


@dataclass(frozen=True)
class NormalizedSource:
    """The selected tables of a source. After a survey they have no rows."""

    source: Source
    tables: list[NormalizedTable]
    complete: bool | None  # None if the source gives no way to tell.
    notes: list[str]
    unselected: list[TableId]  # The tables that were not selected.
    left_out: list[LeftOut]  # Its views, triggers and the like.
    may_hold_more: bool = False  # Whether a peek stopped before the end of a dump.

    def only_table(self) -> NormalizedTable:
        """The one table, for a command that cannot take several."""
        if not self.tables:
            raise UsageError(f"every table of {self.source.name} is left out.")
        if len(self.tables) > 1:
            names = [*(table.name for table in self.tables), *(name for _, name in self.unselected)]
            raise UsageError(
                f"{self.source.name} has several tables: {', '.join(map(named, names))}.",
                {"table": "Choose one with --table (table= in Python)."},
            )
        return self.tables[0]

    def report(self) -> SourceReport:
        """The source's entry in a command's report."""
        return SourceReport(self.source.name, self.complete, self.notes, self.left_out)


def normalized_source(
    source: Source, contents: SourceContents, tables: list[NormalizedTable], planner: Planner
) -> NormalizedSource:
    """Group a source's tables into their databases, once all of them are known."""
    chosen = planner.selection.tables
    tables = [with_final_names(table, planner) for table in tables]
    if planner.shape.lowercase:
        _require_distinct_tables(source, contents, chosen)
    by_database: dict[str | None, list[NormalizedTable]] = {}
    for table in tables:
        by_database.setdefault(table.database.name, []).append(table)
    notes = [*source.notes, *contents.notes]
    if note := _server_databases_note(contents, chosen):
        notes.append(note)
    for name, members in by_database.items():
        origin = replace(source.origin, wiki=name or source.origin.wiki)
        final_name = name.lower() if name and planner.shape.lowercase else name
        database = Database(name, origin, tuple(table.definition for table in members), final_name)
        for table in members:
            table.database = database
            table.is_complete = contents.complete is not False
    return NormalizedSource(
        source,
        tables,
        contents.complete,
        notes,
        contents.unselected,
        contents.left_out,
        contents.may_hold_more,
    )


def with_final_names(table: NormalizedTable, planner: Planner) -> NormalizedTable:
    """The table under the names that its outputs get."""
    return lowercased(table) if planner.shape.lowercase else table


def _require_distinct_tables(source: Source, contents: SourceContents, chosen: TableFilter) -> None:
    skipped = [each for each in contents.unselected if chosen.selects(*each)]
    names: dict[str | None, list[str]] = {}
    for database, name in (*(table.id for table in contents.tables), *skipped):
        names.setdefault(database, []).append(name)
    for of_one_database in names.values():
        require_distinct(of_one_database, "tables", source.name)


def _server_databases_note(contents: SourceContents, chosen: TableFilter) -> str | None:
    withheld = {name: None for name, _ in contents.unselected if name and chosen.withholds(name)}
    if not withheld or chosen.databases:
        return None
    names = ", ".join(map(named, withheld))
    return f"left out the server's own databases, which only --database selects: {names}"


def empty_table_finding() -> Finding:
    """The finding for a table that has no rows."""
    message = "the table has no rows, so its outputs have only the columns and their types"
    return Finding("empty-table", None, message, drift=False)


def table_without_rows(
    plan: Plan, found: SourceTable, source: Source, planner: Planner
) -> NormalizedTable:
    """A table with all the findings and notes that do not depend on its rows."""
    table = NormalizedTable(
        plan,
        source.name,
        Database(found.database),
        is_sorted=planner.shape.sort and bool(plan.sort_key),
        is_filtered=planner.condition_for(plan) is not None,
        findings=[*plan.findings, *found.findings],
        notes=list(found.notes),
    )
    if not found.names_columns:
        message = "the INSERTs have no column list, so SQL outputs add one"
        table.findings.append(Finding("no-column-list", None, message, drift=True))
    if planner.shape.schema and not plan.description.reference:
        table.notes.append("--schema has no matching table, so the dump's definition is used")
    table.leave_out(item for item in plan.table.left_out if item.kind != OPTION)
    if plan.sort_key and not plan.table.key:
        key = listed(plan.sort_key)
        table.notes.append(f"--columns leaves out part of the key {key}: no key is declared")
    return table


def table_with_rows(
    found: SourceTable, collector: RowCollector | None, source: Source, planner: Planner
) -> NormalizedTable:
    """A table whose source has ended. A table with no rows has no collector."""
    first_plan = collector.plan if collector else planner.plan(found.definition, found.description)
    plan = first_plan
    if first_plan.dead_columns or first_plan.declared != found.definition:
        with_data = collector.stats.dead_columns_with_data if collector else set()
        plan = planner.plan(found.definition, found.description, with_data)
    condition = planner.condition_for(first_plan)
    if condition and collector:
        condition.require_same_columns(first_plan, plan)

    table = table_without_rows(plan, found, source, planner)
    table.first_plan = first_plan
    table.is_filtered = condition is not None
    if collector:
        collector.finish(plan, found)
        table.rows, table.is_filtered = collector.rows, collector.is_filtered
    if table.is_filtered:
        table.notes.append(f"--where keeps {table.rows:,} of {counted(found.rows, 'row')}")
    elif planner.condition and not planner.is_exempt(plan):
        has_some = planner.condition.columns(plan)
        reason = "names columns that it lacks" if has_some else "names none of its columns"
        table.notes.append(f"--where {reason}: all rows are kept")
    if collector:
        _attach_rows(table, collector)
    else:
        table.findings.append(empty_table_finding())
    return table


def _attach_rows(table: NormalizedTable, collector: RowCollector) -> None:
    table.stored_rows = collector.spool
    table.stats = collector.stats
    if collector.repeats:
        table.notes.append(f"left out {counted(collector.repeats, 'unchanged repeat')} of a row")
    key = table.plan.sort_key
    if key and not table.is_sorted:
        table.notes.append("--no-sort: rows stay in input order, and keys were not compared")
    elif key and not collector.spool.was_in_order:
        message = f"the rows are out of order, so they are sorted by {listed(key)}"
        table.findings.append(Finding("row-order", None, message, drift=True))
