"""Writes the tables of sources to a destination. Either all files appear, or none."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, Self

from sqlnorm.dialects.left_out import all_rules
from sqlnorm.formats import part_path
from sqlnorm.messages import name_of
from sqlnorm.normalize.forecast import OutputSpace
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.reports import FileReport, Report, TableReport
from sqlnorm.runtime.compression import Compressor
from sqlnorm.runtime.files import Output, PendingFile, PendingFiles, StandardOutput
from sqlnorm.runtime.input_files import InputFile, disk_paths
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.base import write_rows
from sqlnorm.sinks.destination import Destination, notes_on_compression
from sqlnorm.sinks.file_set import ClosableOutput, FileSet, TableOutput, WriteOptions
from sqlnorm.sinks.parts import Splitter
from sqlnorm.sinks.scripts import KeysScript, Scripts, Section, WrittenScript
from sqlnorm.sources.base import ReadRequest, Source, permissions_of


def _outputs_of(read: NormalizedSource, ddl: DdlOptions) -> Iterator[TableOutput]:
    name_counts = Counter(table.name for table in read.tables)
    tables = read.tables
    if ddl.data_only:
        from sqlnorm.sinks.key_scripts import parents_first

        tables = parents_first(tables)
    for table in tables:
        database = table.database.name if name_counts[table.name] > 1 else None
        stem = _stem_of(table.plan, read.source, database)
        yield TableOutput(table, stem, permissions_of([read.source]))


def _stem_of(plan: Plan, source: Source, database: str | None = None) -> str:
    """The name of a table's files. After --lowercase, Users.sql gives users.csv."""
    in_source = plan.declared.name
    if not database and source.is_named_after(in_source):
        return source.stem.removesuffix(in_source) + plan.table.name
    return source.output_stem(plan.table.name, database)


def _notes_on_rules(table: NormalizedTable, options: WriteOptions) -> list[str]:
    """A note that the table's rules are in no output, unless a script has them."""
    if any(each.format.is_script for each in options.types):
        return []
    if not table.plan.declared.foreign_keys and not all_rules(table.definition, ""):
        return []
    titles = " and ".join(each.format.title for each in options.types)
    return [f"{titles} files do not enforce rules such as checks or foreign keys"]


class Conversion:
    """A context manager that writes tables to files, which get their names when it ends."""

    def __init__(
        self,
        destination: Destination,
        options: WriteOptions,
        workspace: Workspace,
        inputs: Sequence[InputFile],
        part_size: int | None = None,
    ) -> None:
        """`inputs` are the files being read, which no output may replace."""
        self._destination, self._options, self._workspace = destination, options, workspace
        self._inputs, self._part_size = disk_paths(inputs), part_size
        self.files = PendingFiles()
        self._superseded: set[Path] = set()  # Files of an earlier set of parts.
        self._scripts = Scripts(options.ddl, share_a_file=destination.is_one_script)
        self._shared_file: PendingFile | None = None  # That of -o, if it is a script.
        self._shared_permissions: Permissions | None = None
        self._documents = None
        if options.xml_type:
            from sqlnorm.sinks.xml.writer import DocumentWriter

            self._documents = DocumentWriter(
                destination, options, workspace, self._inputs, self.files
            )

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.enter_context(self.files)
            if self._destination.folder:
                self.files.make_folder(self._destination.folder)
            cleanup.pop_all()
        return self

    def __exit__(self, failure: Any, *details: Any) -> None:
        self.files.__exit__(failure, *details)
        if not failure:
            for path in self._superseded:
                path.unlink(missing_ok=True)

    def convert(self, reader: SourceReader, report: Report, unwanted: Collection[str]) -> None:
        """Read the sources, write each of their tables, and add them to the report.

        `unwanted` names small tables to pass over.
        """
        self._shared_permissions = permissions_of(reader.sources)
        groups = [[source] for source in reader.sources]
        if self._documents:
            groups = self._documents.group(reader.sources)
        for sources in groups:
            options = self.options_for(sources[0])
            memory = self._workspace.memory // len(sources)
            with ExitStack() as cleanup:
                reads = [
                    cleanup.enter_context(self._read(reader, source, options, memory, unwanted))
                    for source in sources
                ]
                outputs = [output for read in reads for output in _outputs_of(read, options.ddl)]
                report.tables += self.write_all(outputs, options)
            for read in reads:
                self._supersede_absent_tables(read, reader.planner.request(read.source), options)
                report.sources.append(read.report())
        self.finish_scripts(report)

    def _supersede_absent_tables(
        self, read: NormalizedSource, request: ReadRequest, options: WriteOptions
    ) -> None:
        """Give up the files of the tables that an earlier XML dump of this name had.

        They would pass for this dump's, and may hold text that has been hidden since.
        """
        present = [table.plan.declared.name for table in read.tables]
        for name in read.source.possible_tables or ():
            if name in present or not request.wants(None, name):
                continue
            stem = read.source.output_stem(name)
            for path in self._destination.earlier_files(stem, options.types):
                if not any(path.samefile(given) for given in self._inputs):
                    self._superseded.add(path)
                    read.notes.append(f"removed {name_of(path)}, as the dump has no such table")

    def finish_scripts(self, report: Report) -> None:
        """Write the foreign keys, once all tables are written, and close a file that they share."""
        for keys in self._scripts.foreign_keys():
            if self._destination.is_one_script:
                self._write_keys(keys, self._shared_file or StandardOutput())
            else:
                self._write_keys_apart(keys)
        if file := self._shared_file:
            file.close()
            name = self._options.types[0].format.name
            report.tables[-1].files.append(FileReport(str(file.path), name, file.size))

    def _write_keys_apart(self, keys: KeysScript) -> None:
        permissions = reduce(Permissions.narrowed_by, [each.permissions for each in keys.tables])
        path = self._destination.claim_beside(keys.stem, keys.file_type, self._inputs)
        file = self.files.create(path, permissions)
        self._write_keys(keys, file)
        file.close()
        report = FileReport(str(path), keys.file_type.format.keys_name, file.size)
        keys.tables[-1].report.files.append(report)

    def _write_keys(self, keys: KeysScript, out: Output) -> None:
        if compression := keys.file_type.compression:
            compressor = Compressor(out, compression, self._options.level, self._workspace.workers)
            compressor.write(keys.text.encode())
            compressor.finish()
        else:
            out.write(keys.text.encode())

    def options_for(self, source: Source) -> WriteOptions:
        """How to write a source's tables."""
        return replace(self._options, types=self._destination.types_for(source.default_formats))

    def _read(
        self,
        reader: SourceReader,
        source: Source,
        options: WriteOptions,
        memory: int,
        unwanted: Collection[str],
    ) -> AbstractContextManager[NormalizedSource]:
        def validate(table: NormalizedTable) -> None:
            stem = _stem_of(table.plan, source)
            if table_types := options.without_xml().types:
                self._destination.validate(stem, table_types, self._inputs)
            if self._documents:
                self._documents.validate(table.plan, source, stem)

        folder = self._destination.folder
        space = OutputSpace(folder, options.estimate_size) if folder else None
        return reader.read(
            source, options.forms, validate, skip_small=unwanted, memory=memory, output_space=space
        )

    def write_all(self, outputs: Sequence[TableOutput], options: WriteOptions) -> list[TableReport]:
        """Write some tables in every file type. An XML file is reported with its main table."""
        portable = options.forms.portable
        reports = {output.table: output.table.report(portable=portable) for output in outputs}
        if (table_options := options.without_xml()).types:
            self._destination.require_capacity(len(outputs))
            for output in outputs:
                self._write_table(output, table_options, reports[output.table])
        if self._documents:
            self._documents.write(outputs, reports)
        notes = notes_on_compression(options.types, self._destination.compress, options.level)
        for report in reports.values():
            report.notes += notes
        return list(reports.values())

    def _write_table(self, output: TableOutput, options: WriteOptions, report: TableReport) -> None:
        paths = self._destination.claim(output.stem, options.types, self._inputs)
        self._scripts.require_new_name(output.table)
        for file_type in options.types:
            if file_type.format.is_script:
                written = WrittenScript(output.table, output.stem, output.permissions, report)
                self._scripts.add(file_type, written)
        if paths and self._destination.is_one_script:
            if not self._shared_file:
                permissions = self._shared_permissions or output.permissions
                self._shared_file = self.files.create(paths[0], permissions)
            self._write_to([Section(self._shared_file)], output.table, options, report)
        elif paths and self._part_size:
            self._write_in_parts(output, paths, self._part_size, options, report)
        else:
            self._write_whole(output, paths, options, report)
        report.notes += _notes_on_rules(output.table, options)

    def _write_whole(
        self,
        output: TableOutput,
        paths: list[Path] | None,
        options: WriteOptions,
        report: TableReport,
    ) -> None:
        outs: Sequence[PendingFile | StandardOutput] = (
            [StandardOutput()]
            if not paths
            else [self.files.create(path, output.permissions) for path in paths]
        )
        self._write_to(outs, output.table, options, report)
        names = [str(path) for path in paths] if paths else ["-"]
        for file_type, name, out in zip(options.types, names, outs, strict=True):
            report.files.append(FileReport(name, file_type.format.name, out.size))

    def _write_to(
        self,
        outs: Sequence[ClosableOutput],
        table: NormalizedTable,
        options: WriteOptions,
        report: TableReport,
    ) -> None:
        files = FileSet(table, outs, options, self._workspace.workers)
        write_rows(table, files.sinks, self._workspace.progress)
        files.finish()
        report.notes += files.notes

    def _write_in_parts(
        self,
        output: TableOutput,
        paths: list[Path],
        size: int,
        options: WriteOptions,
        report: TableReport,
    ) -> None:
        earlier = [old for path in paths for old in (path, *self._destination.earlier_parts(path))]
        self._superseded.update(earlier)
        permissions = output.permissions.narrowed_to(*earlier)
        parts: list[list[PendingFile]] = []

        def create(number: int) -> list[PendingFile]:
            # A part's name holds the count of parts, which is known only after the last.
            unfinished = (part_path(path, number, count=0) for path in paths)
            parts.append([self.files.create(path, permissions) for path in unfinished])
            return parts[-1]

        splitter = Splitter(output.table, options, size, self._workspace)
        count = len(list(splitter.write(create)))
        report.notes += splitter.notes
        for file_type, files in zip(options.types, zip(*parts, strict=True), strict=True):
            for number, file in enumerate(files, 1):
                file.path = part_path(file.path, number, count)
                self._superseded.discard(file.path)
                report.files.append(FileReport(str(file.path), file_type.format.name, file.size))
