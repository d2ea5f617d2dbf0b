"""A table as it was read, with the findings and notes that its plan alone cannot give."""

from sqlnorm.findings import Finding
from sqlnorm.normalize.intake import Intake
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Options
from sqlnorm.sources.base import SourceTable
from sqlnorm.text import counted, listed


def outlined(
    plan: Plan,
    table: SourceTable,
    source: str,
    options: Options,
    intake: Intake | None,
    is_filtered: bool,
) -> NormalTable:
    """All but the rows themselves."""
    findings, notes = list(plan.findings), list(table.notes)
    if not table.names_columns:
        message = "the INSERTs name no columns: named in every INSERT and COPY"
        findings.append(Finding("no-column-list", None, message, drift=True))
    if options.schema and not plan.description.reference:
        notes.append("--schema has no table like it: it keeps its own definition")
    if plan.table.left_out:
        notes.append(f"left out: {', '.join(plan.table.left_out)}")
    if plan.sort_key and not plan.table.key:
        notes.append(f"--columns leaves out some of {listed(plan.sort_key)}: no key is declared")
    rows = intake.rows if intake else 0
    if is_filtered:
        notes.append(f"--where keeps {rows:,} of {counted(table.rows, 'row')}")
    elif options.where is not None:
        notes.append("--where names none of its columns: all rows are kept")
    is_sorted = options.sort and bool(plan.sort_key)
    return NormalTable(plan, source, table.database, rows, is_sorted, findings, notes)


def settle(table: NormalTable, intake: Intake | None) -> None:
    """Give a table its rows, once the source has ended and the key is certain."""
    if not intake:
        message = "the table has no rows: its outputs are empty, with their types"
        table.findings.append(Finding("empty-table", None, message, drift=False))
        return
    key = table.plan.sort_key
    intake.settle(table.plan)
    table.spool, table.tally = intake.spool, intake.tally
    if key and not table.is_sorted:
        table.notes.append("--no-sort: rows stay in input order, and keys were not compared")
    elif key and not intake.spool.was_in_order:
        message = f"the rows are out of key order: sorted by {listed(key)}"
        table.findings.append(Finding("row-order", None, message, drift=True))
