import sys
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
from sqlnorm.permissions import Permissions
from sqlnorm.report import FileReport, Report, SourceReport, TableReport
from sqlnorm.sinks.base import pour
from sqlnorm.sinks.destination import Destination, Target, require_level
from sqlnorm.sinks.file_set import FileSet, estimated_size
from sqlnorm.sinks.files import PendingFile, PendingFiles, StandardOutput
from sqlnorm.sinks.parts import Splitter, parse_part_size
from sqlnorm.sources.base import Source
from sqlnorm.sources.part_names import part_path


def convert(
    *sources: Location | Source,
    output: Location | None = None,
    to: str | Sequence[str] = (),
    compress: str | None = None,
    level: int | None = None,
    part_size: int | str | None = None,
    force: bool = False,
    **options: Any,
) -> Report:
    """Write every table of the sources in each format. If anything fails, no file is written."""
    size = None if part_size is None else parse_part_size(part_size)
    destination = Destination(output, as_list(to), compress, force, in_parts=bool(size))
    targets = destination.targets
    require_level(level, targets)
    exactness = {target.format.is_exact for target in targets}
    needs = Needs(portable=False in exactness, exact=True in exactness)
    replaced: set[Path] = set()
    with (
        timed_report() as report,
        PendingFiles() as files,
        Job(Options(**options), near=destination.folder) as job,
    ):
        found = find_sources(sources, job.options)
        job.look_ahead(found)
        if destination.folder:
            files.make_folder(destination.folder)
            job.output = (destination.folder, partial(estimated_size, targets))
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
                    permissions = _permissions_of(source)
                    if size:
                        wholes = {target: path for target, path in outputs if path}
                        for path in wholes.values():
                            replaced.update([path, *destination.earlier_parts(path)])
                        permissions = permissions.narrowed_to(*replaced)
                        written = _write_in_parts(
                            table, wholes, level, size, files, permissions, job
                        )
                    else:
                        written = write_table(table, outputs, level, files, permissions, job)
                    report.tables.append(written)
            report.sources.append(SourceReport(source.name, read.complete, read.notes))
    for path in replaced - {Path(file.path) for table in report.tables for file in table.files}:
        path.unlink(missing_ok=True)
    return report


def _permissions_of(source: Source) -> Permissions:
    if source.paths or source.database:
        return Permissions.of(source.paths)
    return Permissions().narrowed_to(sys.stdin.fileno())


def write_table(
    table: NormalTable,
    outputs: Sequence[tuple[Target, Path | None]],
    level: int | None,
    files: PendingFiles,
    permissions: Permissions,
    job: Job,
) -> TableReport:
    targets = [target for target, _ in outputs]
    outs = [files.create(path, permissions) if path else StandardOutput() for _, path in outputs]
    written = FileSet(table, list(zip(targets, outs, strict=True)), level, job)
    pour(table, written.sinks, job.options)
    written.close()
    report = _report(table, targets, written.notes)
    for (target, path), out in zip(outputs, outs, strict=True):
        report.files.append(FileReport(str(path or "-"), target.format.name, out.size))
    return report


def _write_in_parts(
    table: NormalTable,
    paths: dict[Target, Path],
    level: int | None,
    size: int,
    files: PendingFiles,
    permissions: Permissions,
    job: Job,
) -> TableReport:
    outs: dict[Target, list[PendingFile]] = {target: [] for target in paths}

    def create(number: int, target: Target) -> PendingFile:
        # The name holds the count of parts, which is known only after the last.
        outs[target].append(files.create(part_path(paths[target], number, 0), permissions))
        return outs[target][-1]

    splitter = Splitter(table, list(paths), level, size, job)
    count = sum(1 for _ in splitter.write(create))
    report = _report(table, list(paths), splitter.notes)
    for target, parts in outs.items():
        for number, out in enumerate(parts, 1):
            out.path = part_path(paths[target], number, count)
            report.files.append(FileReport(str(out.path), target.format.name, out.size))
    return report


def _report(table: NormalTable, targets: Sequence[Target], notes: list[str]) -> TableReport:
    report = table_report(table, portable=any(not target.format.is_exact for target in targets))
    report.notes += notes
    return report
