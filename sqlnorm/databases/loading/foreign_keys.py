"""The last step of a load: the foreign keys, and what the report says of them."""

from collections.abc import Sequence

from sqlnorm.databases.base.target import Target
from sqlnorm.dialects import left_out
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import Report, SourceReport


def complete_keys(
    target: Target, created: Sequence[NormalizedTable], skipped: Sequence[str], report: Report
) -> None:
    """Add and check the foreign keys around the tables that a load has created or skipped."""
    keys = target.foreign_keys
    if target.ddl.data_only or not keys:
        return
    tables = {table.name: table for table in created}
    names = {*tables, *skipped}
    keys.loaded |= {name: table.description for name, table in tables.items()}
    of_other_tables = []
    for definition, key, reason in keys.add_missing(names):
        item = left_out.foreign_key(definition, key, reason)
        if definition.name in tables:
            tables[definition.name].leave_out([item])
        else:
            of_other_tables.append(item)
    notes = keys.check(names)
    if notes or of_other_tables:
        report.sources.append(SourceReport(target.name, None, notes, of_other_tables))
