"""Reports the rules, views and the like that a load leaves out."""

from sqlnorm.databases.base.target import Target
from sqlnorm.dialects.left_out import NO_CONSTRAINTS, all_keys, all_rules
from sqlnorm.left_out import LeftOut
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import quick_survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import Report, SourceReport


def leave_out_rules(table: NormalizedTable, target: Target) -> None:
    """Note on a table which of its rules the load does not carry."""
    if target.ddl.data_only:
        return
    if target.ddl.constraints:
        table.leave_out(target.rules_left_out(table))
    else:
        table.leave_out(all_rules(table.definition, NO_CONSTRAINTS))
        table.leave_out(all_keys(table.definition, NO_CONSTRAINTS))


def report_left_out_of_skipped(reader: SourceReader, target: Target, report: Report) -> None:
    """Add what the earlier loads left out of the tables that this one has skipped."""
    if not report.skipped:
        return
    known, skipped = set(report.left_out), set(report.skipped)
    for source in reader.sources:
        if not source.can_be_reread:
            continue
        found = quick_survey(source, reader.planner)
        left_out: list[LeftOut] = []
        for table in found.tables:
            if skipped_name(reader.placement.schema_of(table.database.name), table.name) in skipped:
                leave_out_rules(table, target)
                left_out += table.left_out
        if new := [item for item in (*left_out, *found.left_out) if item not in known]:
            entry = next((each for each in report.sources if each.name == source.name), None)
            if entry is None:
                entry = SourceReport(source.name, found.complete, [])
                report.sources.append(entry)
            entry.left_out.extend(new)


def skipped_name(schema: str | None, table: str) -> str:
    """The name under which a report lists a skipped table."""
    return f"{schema}.{table}" if schema else table
