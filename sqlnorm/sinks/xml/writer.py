"""Groups a command's tables into XML documents, and writes the files of each."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

from sqlnorm.formats import BZIP2, MULTISTREAM_INDEX, XML
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import FileReport, TableReport
from sqlnorm.runtime.files import PendingFiles, StandardOutput
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.destination import Destination
from sqlnorm.sinks.file_set import TableOutput, WriteOptions
from sqlnorm.sinks.xml.document import Document, document_stem, repeated_table, xml_table_for
from sqlnorm.sinks.xml.outputs import MultistreamOutput, XmlOutput
from sqlnorm.sources.base import Source


class DocumentWriter:
    """The part of a conversion that writes XML, in which one file holds several tables."""

    def __init__(
        self,
        destination: Destination,
        options: WriteOptions,
        workspace: Workspace,
        inputs: Sequence[Path],
        files: PendingFiles,
    ) -> None:
        """The documents are created through `files`. None may overwrite one of the `inputs`."""
        assert options.xml_type
        self._type, self._level = options.xml_type, options.level
        self._destination, self._workspace = destination, workspace
        self._inputs, self._files = inputs, files
        self._sources: dict[tuple[str, str], Source] = {}  # By the document and the table.

    def _document_of(self, stem: str) -> str:
        return "" if self._destination.is_one_file else document_stem(stem)

    def group(self, sources: Sequence[Source]) -> list[list[Source]]:
        """The sources in groups, whose tables may share a document."""
        groups: dict[str, list[Source]] = {}
        for source in sources:
            groups.setdefault(self._document_of(source.stem), []).append(source)
        return list(groups.values())

    def validate(self, plan: Plan, source: Source, stem: str) -> None:
        """Refuse, before its rows are read, a table that cannot go into its document."""
        name = xml_table_for(plan, source.name).table.name
        first = self._sources.setdefault((self._document_of(stem), name), source)
        if first is not source:
            raise repeated_table(name, first.name, source.name)
        self._destination.validate(document_stem(stem), [self._type], self._inputs)

    def write(
        self, outputs: Sequence[TableOutput], reports: Mapping[NormalizedTable, TableReport]
    ) -> None:
        """Write the documents of some tables, and add each to the report of its main table."""
        groups: dict[str, list[TableOutput]] = {}
        for output in outputs:
            groups.setdefault(self._document_of(output.stem), []).append(output)
        for stem, group in groups.items():
            document = Document([output.table for output in group])
            permissions = reduce(Permissions.narrowed_by, [each.permissions for each in group])
            self._write_document(document, stem, permissions, reports[document.main_table])

    def _write_document(
        self, document: Document, stem: str, permissions: Permissions, report: TableReport
    ) -> None:
        paths = self._destination.claim(stem, [self._type], self._inputs)
        file = self._files.create(paths[0], permissions) if paths else StandardOutput()
        compression, level, workers = self._type.compression, self._level, self._workspace.workers
        index = None
        if compression == BZIP2:
            if paths and document.has_pages:
                index_path = self._destination.index_beside(paths[0], self._inputs)
                index = self._files.create(index_path, permissions)
            document.write(MultistreamOutput(file, index, level, workers), self._workspace)
        else:
            document.write(XmlOutput(file, compression, level, workers), self._workspace)
        file.close()
        report.notes += document.notes()
        report.files.append(FileReport(str(paths[0]) if paths else "-", XML.name, file.size))
        if index:
            index.close()
            report.files.append(FileReport(str(index.path), MULTISTREAM_INDEX, index.size))
