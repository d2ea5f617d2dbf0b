from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sqlnorm.commands.reporting import table_report, timed_report
from sqlnorm.commands.sources import find_sources
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Location, Options, as_list
from sqlnorm.report import FileReport, Report, SourceReport, TableReport
from sqlnorm.sinks.base import pour
from sqlnorm.sinks.compression import Compressor
from sqlnorm.sinks.destination import Destination, Target, require_level
from sqlnorm.sinks.files import PendingFiles, StandardOutput
from sqlnorm.sources.base import Source


def convert(
    *sources: Location | Source,
    output: Location | None = None,
    to: str | Sequence[str] = (),
    compress: str | None = None,
    level: int | None = None,
    force: bool = False,
    **options: Any,
) -> Report:
    """Write every table of the sources in each format. If anything fails, no file is written."""
    destination = Destination(output, as_list(to), compress, force)
    targets = destination.targets
    require_level(level, targets)
    exactness = {target.format.is_exact for target in targets}
    needs = Needs(portable=False in exactness, exact=True in exactness)
    with (
        timed_report() as report,
        PendingFiles() as files,
        Job(Options(**options), near=destination.folder) as job,
    ):
        found = find_sources(sources, job.options)
        job.look_ahead(found)
        if destination.folder:
            files.make_folder(destination.folder)
        for source in found:
            with job.read(source, needs, partial(destination.foresee, source, found)) as read:
                if source is found[-1]:
                    job.require_all_met()
                destination.require_room_for(len(read.tables))
                twins = Counter(table.name for table in read.tables)
                for table in read.tables:
                    database = table.database if twins[table.name] > 1 else None
                    paths = destination.claim(source, table.name, database, found)
                    outputs = list(zip(targets, paths, strict=True))
                    report.tables.append(write_table(table, outputs, level, files, job))
            report.sources.append(SourceReport(source.name, read.complete, read.notes))
    return report


def write_table(
    table: NormalTable,
    outputs: Sequence[tuple[Target, Path | None]],
    level: int | None,
    files: PendingFiles,
    job: Job,
) -> TableReport:
    outs = [files.create(path) if path else StandardOutput() for _, path in outputs]
    compressors, sinks = [], []
    for (target, _), out in zip(outputs, outs, strict=True):
        if target.compression != "none":
            compressors.append(Compressor(out, target.compression, level, job.workers))
        writer = compressors[-1] if target.compression != "none" else out
        sinks.append(target.format.sink(table, writer, job.options))
    pour(table, sinks, job.options)
    for compressor in compressors:
        compressor.finish()
    report = table_report(table, portable=any(not target.format.is_exact for target, _ in outputs))
    for (target, path), out, sink in zip(outputs, outs, sinks, strict=True):
        out.close()
        report.files.append(FileReport(str(path or "-"), target.format.name, out.size))
        report.notes += sink.notes
    return report
