"""Fills in a Report."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlnorm.normalize.table import NormalTable
from sqlnorm.report import ColumnReport, Report, TableReport


@contextmanager
def timed_report() -> Iterator[Report]:
    report, start = Report(), time.monotonic()
    yield report
    report.seconds = round(time.monotonic() - start, 3)


def table_report(table: NormalTable, *, portable: bool, was_read: bool = True) -> TableReport:
    columns = table.plan.dump.columns
    return TableReport(
        name=table.name,
        source=table.source,
        database=table.database,
        rows=table.rows if was_read else None,
        reference=table.plan.description.reference,
        key=list(table.definition.key),
        keys_unique=True if was_read and table.is_sorted else None,
        columns=[
            ColumnReport(column.name, str(column.type), column.nullable) for column in columns
        ],
        findings=table.findings,
        notes=table.notes + table.portable_notes * portable,
    )
