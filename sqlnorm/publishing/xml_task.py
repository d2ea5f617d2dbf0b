"""The task that converts one part of an XML dump, without knowing the rows of any other."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlnorm.errors import DumpError
from sqlnorm.formats import FileName
from sqlnorm.messages import named
from sqlnorm.mirror.xml_dumps import XML_DUMPS, XmlDump
from sqlnorm.model.database import Database, Origin
from sqlnorm.model.description import Description
from sqlnorm.model.table import Table
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import Selection
from sqlnorm.publishing.manifest import PublishedTable
from sqlnorm.publishing.stored_manifest import table_from_json, table_to_json
from sqlnorm.publishing.task import Task, describe_table, finish_file
from sqlnorm.publishing.xml_tables import descriptions_of
from sqlnorm.runtime.files import PendingFile, write_atomically
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.file_set import FileSet, WriteOptions
from sqlnorm.sinks.parts import write_part
from sqlnorm.sources.part_links import PartLink
from sqlnorm.sources.xml.source import XmlSource


class _DroppingPlanner(Planner):
    """Leaves some columns out of whichever tables a source turns out to have."""

    def __init__(self, dropped: Mapping[str, Sequence[str]]) -> None:
        super().__init__()
        self._dropped = dropped

    def plan(
        self,
        definition: Table,
        earlier: Description | None = None,
        dead_with_data: Collection[str] | None = None,
    ) -> Plan:
        dropped = {name.lower() for name in self._dropped.get(definition.name, ())}
        kept = tuple(name for name in definition.column_names if name not in dropped)
        if not kept:
            raise DumpError(f"drop_columns names every column of {named(definition.name)}.")
        return Planner(Selection(columns=kept)).plan(definition, earlier, dead_with_data)


@dataclass(frozen=True, kw_only=True)
class XmlPartTask(Task):
    """Writes the same part of every table that the dump may have, even of those without rows.

    `table` is the dump's name, and `source` the first of the part's files.
    """

    file_names: Sequence[str]  # Several, if a page spans files.
    number: int
    count: int
    # Identifies the dump. It links the parts, as none can have a checksum of the rows before it.
    series: str
    dropped: Mapping[str, Sequence[str]]  # The columns to leave out, by table.
    writing: WriteOptions

    @property
    def dump(self) -> XmlDump:
        """The kind of dump that this is a part of."""
        return XML_DUMPS[self.table]

    def tables(self) -> dict[str, PublishedTable]:
        """This part of each table, by the table's name on the site. The task must have finished."""
        names = (self.dump.name_on_site(each.table.name) for each in descriptions_of(self.dump))
        return {name: table_from_json(self._record_of(name).read_bytes()) for name in names}

    def result(self) -> PublishedTable | None:
        main_table = super().result()
        if not main_table:
            return None
        files = [file for table in self.tables().values() for file in table.files]
        return main_table if all(file.is_in(self.staging) for file in files) else None

    def _record_of(self, name: str) -> Path:
        return self.staging / f"{name}.json"

    def _make_files(self, workspace: Workspace) -> PublishedTable:
        paths = [Path(self.source).with_name(name) for name in self.file_names]
        source = XmlSource(paths, self.layout.stem(self.table))
        planner = _DroppingPlanner(self.dropped)
        forms = replace(self.writing.forms, portable=True)  # The manifest has portable keys.
        with SourceReader([source], planner, workspace).read(source, forms) as read:
            tables = {
                each.table.name: NormalizedTable(
                    planner.plan(each.table, each), source.name, is_sorted=True
                )
                for each in descriptions_of(self.dump)
            }
            for table in read.tables:
                if table.rows and table.name not in tables:
                    raise DumpError(
                        f"{source.name} is not a {self.table} dump: it has {named(table.name)}."
                    )
                if table.rows:
                    tables[table.name] = table
            # A wiki's own name for its database may be private.
            site = source.origin.site and replace(source.origin.site, database=self.layout.wiki)
            for table in tables.values():
                table.database = Database(origin=Origin(self.layout.wiki, self.layout.date, site))
                self._write(table, workspace)
        return self.tables()[self.table]

    def _write(self, table: NormalizedTable, workspace: Workspace) -> None:
        name, types = self.dump.name_on_site(table.name), self.writing.types
        names = (
            FileName(self.layout.stem(name), each.ending, self.number, self.count) for each in types
        )
        outs = [PendingFile(self.staged(str(file_name))) for file_name in names]
        before, after = (f"{self.series}{end:x}" for end in (self.number - 1, self.number))
        link = PartLink(self.number, self.number == self.count, before, after)
        file_set = FileSet(
            table, outs, self.writing, workspace.workers, is_first_part=self.number == 1
        )
        part = write_part(table, file_set, link, workspace.progress)
        files = [finish_file(*pair, part, table) for pair in zip(outs, types, strict=True)]
        published = describe_table(table, files, file_set.notes)
        write_atomically(self._record_of(name), table_to_json(published))
