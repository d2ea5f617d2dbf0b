"""Writes the tables of sources to a destination. Either all files appear, or none."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self

from sqlnorm.formats import part_path
from sqlnorm.normalize.forecast import OutputSpace
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import FileReport, Report, TableReport
from sqlnorm.runtime.files import PendingFile, PendingFiles, StandardOutput
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.base import write_rows
from sqlnorm.sinks.destination import Destination
from sqlnorm.sinks.file_set import FileSet, WriteOptions
from sqlnorm.sinks.parts import Splitter
from sqlnorm.sources.base import Source, permissions_of


class Conversion:
    """A context manager that writes tables to files, which get their names when it ends."""

    def __init__(
        self,
        destination: Destination,
        options: WriteOptions,
        workspace: Workspace,
        inputs: Sequence[Path],
        part_size: int | None = None,
    ) -> None:
        """`inputs` are the files being read, which no output may replace."""
        self._destination, self._options, self._workspace = destination, options, workspace
        self._inputs, self._part_size = inputs, part_size
        self._files = PendingFiles()
        self._superseded: set[Path] = set()  # Files of an earlier set of parts.

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.enter_context(self._files)
            if self._destination.folder:
                self._files.make_folder(self._destination.folder)
            cleanup.pop_all()
        return self

    def __exit__(self, failure: Any, *details: Any) -> None:
        self._files.__exit__(failure, *details)
        if not failure:
            for path in self._superseded:
                path.unlink(missing_ok=True)

    def convert(self, reader: SourceReader, source: Source, report: Report) -> None:
        """Read a source, write each of its tables, and add them to the report."""
        folder = self._destination.folder
        space = OutputSpace(folder, self._options.estimate_size) if folder else None
        validate = partial(self._validate, source)
        with reader.read(source, self._options.forms, validate, output_space=space) as read:
            self._destination.require_capacity(len(read.tables))
            name_counts = Counter(table.name for table in read.tables)
            for table in read.tables:
                database = table.database.name if name_counts[table.name] > 1 else None
                stem = source.output_stem(table.name, database)
                report.tables.append(self.write(table, stem, permissions_of([source])))
        report.sources.append(read.report())

    def _validate(self, source: Source, plan: Plan) -> None:
        self._destination.validate(source.output_stem(plan.table.name), self._inputs)

    def write(self, table: NormalizedTable, stem: str, permissions: Permissions) -> TableReport:
        """Write one table in every file type. `stem` names its files in a folder."""
        paths = self._destination.claim(stem, self._inputs)
        report = table.report(portable=self._options.forms.portable)
        if paths and self._part_size:
            self._write_in_parts(table, paths, self._part_size, permissions, report)
        else:
            self._write_whole(table, paths, permissions, report)
        return report

    def _write_whole(
        self,
        table: NormalizedTable,
        paths: list[Path] | None,
        permissions: Permissions,
        report: TableReport,
    ) -> None:
        outs: Sequence[PendingFile | StandardOutput] = (
            [StandardOutput()]
            if not paths
            else [self._files.create(path, permissions) for path in paths]
        )
        files = FileSet(table, outs, self._options, self._workspace.workers)
        write_rows(table, files.sinks, self._workspace.progress)
        files.finish()
        report.notes += files.notes
        names = [str(path) for path in paths] if paths else ["-"]
        for file_type, name, out in zip(self._options.types, names, outs, strict=True):
            report.files.append(FileReport(name, file_type.format.name, out.size))

    def _write_in_parts(
        self,
        table: NormalizedTable,
        paths: list[Path],
        size: int,
        permissions: Permissions,
        report: TableReport,
    ) -> None:
        earlier = [old for path in paths for old in (path, *self._destination.earlier_parts(path))]
        self._superseded.update(earlier)
        permissions = permissions.narrowed_to(*earlier)
        parts: list[list[PendingFile]] = []

        def create(number: int) -> list[PendingFile]:
            # A part's name holds the count of parts, which is known only after the last.
            unfinished = (part_path(path, number, count=0) for path in paths)
            parts.append([self._files.create(path, permissions) for path in unfinished])
            return parts[-1]

        splitter = Splitter(table, self._options, size, self._workspace)
        count = len(list(splitter.write(create)))
        report.notes += splitter.notes
        for file_type, files in zip(self._options.types, zip(*parts, strict=True), strict=True):
            for number, file in enumerate(files, 1):
                file.path = part_path(file.path, number, count)
                self._superseded.discard(file.path)
                report.files.append(FileReport(str(file.path), file_type.format.name, file.size))
