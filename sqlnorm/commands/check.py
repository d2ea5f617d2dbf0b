from typing import Any

from sqlnorm.commands.reporting import table_report, timed_report
from sqlnorm.commands.sources import find_sources
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job
from sqlnorm.options import Location, Options
from sqlnorm.report import Report, SourceReport
from sqlnorm.sinks.base import pour


def check(*sources: Location, schema_only: bool = False, **options: Any) -> Report:
    """Read dumps as `convert` would, write nothing, and report what it would change."""
    with timed_report() as report, Job(Options(**options)) as job:
        for source in find_sources(sources, job.options):
            if schema_only:
                found = job.peek(source)
            else:
                with job.read(source, Needs()) as found:
                    for table in found.tables:
                        pour(table, [], job.options)  # Only the merge shows all repeated keys.
            report.sources.append(SourceReport(source.name, found.complete, found.notes))
            report.tables += [
                table_report(table, portable=True, was_read=not schema_only)
                for table in found.tables
            ]
        job.require_all_met()
    return report
