"""One table of one run, from its source to finished files in a staging folder.

A task never touches the site, so it may be killed, repeated, or run on another machine.
"""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from sqlnorm.errors import DumpError
from sqlnorm.formats import FileName, FileType
from sqlnorm.left_out import OPTION
from sqlnorm.messages import name_by_address, named
from sqlnorm.mirror.layout import RunLayout
from sqlnorm.mirror.xml_dumps import table_called
from sqlnorm.model.description import Description
from sqlnorm.model.table import Table
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import peek
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import Resources, Selection, Shape
from sqlnorm.progress import Progress
from sqlnorm.publishing.failures import naming_full_disk
from sqlnorm.publishing.manifest import PublishedColumn, PublishedFile, PublishedTable
from sqlnorm.publishing.privacy import Privacy, without_expressions_on
from sqlnorm.publishing.stored_manifest import (
    file_entry,
    file_from_entry,
    table_from_json,
    table_to_json,
)
from sqlnorm.runtime.files import PendingFile, write_atomically
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.file_set import WriteOptions
from sqlnorm.sinks.parts import Part, Splitter, key_values
from sqlnorm.sources.base import Source
from sqlnorm.sources.registry import open_file

_PARTS_LOG = "parts.jsonl"  # A line for each finished part, which lists its files.
_RESULT = "result.json"


class _PublicPlanner(Planner):
    """Leaves out what would name tables or columns that may not be public."""

    def plan(
        self,
        definition: Table,
        earlier: Description | None = None,
        dead_with_data: Collection[str] | None = None,
    ) -> Plan:
        plan = super().plan(definition, earlier, dead_with_data)
        table = replace(plan.table, foreign_keys=())
        if self.selection.columns:
            dropped = [name for name in definition.column_names if not table.find(name)]
            table = without_expressions_on(dropped, table)
        return replace(plan, description=replace(plan.description, table=table))


@dataclass(frozen=True)
class Task(ABC):
    """The part of a job that a worker process does."""

    layout: RunLayout  # Of the run that the files are for.
    table: str  # Its name on the site.
    source: str = field(repr=False)  # A file, or a mysql:// address with its password.
    staging: Path  # Its name has the input's digest, so all that is in it was made the same way.
    resources: Resources
    _: KW_ONLY
    origin_url: str = ""  # Where `downloads` came from. Errors name a download by its address.
    release: str | None = None  # The MediaWiki release to check against. By default the closest.

    @abstractmethod
    def _make_files(self, workspace: Workspace) -> PublishedTable:
        """Write the files to the staging folder, and describe them."""

    def planner(self, columns: Sequence[str] = ()) -> Planner:
        """A planner for this table alone, with all its columns or only these."""
        selection = Selection.exactly(table_called(self.table), columns=columns)
        return _PublicPlanner(selection, Shape(release=self.release))

    @property
    def downloads(self) -> Path:
        """The folder for the task's source, if that has to be downloaded."""
        return self.staging / "source"

    def staged(self, name: str) -> Path:
        """The path in the staging folder of the file that is to get this name."""
        return self.staging / name

    def result(self) -> PublishedTable | None:
        """What the task made, if it has finished and all its files are still staged."""
        path = self.staging / _RESULT
        if not path.exists():
            return None
        table = table_from_json(path.read_bytes())
        is_complete = all(self.staged(file.name).exists() for file in table.all_files)
        return table if is_complete else None

    def clear(self) -> None:
        """Delete the staging folder."""
        shutil.rmtree(self.staging, ignore_errors=True)

    def run(self, progress: Progress) -> None:
        """Make the files and store the result, unless an earlier attempt did."""
        self.staging.mkdir(parents=True, exist_ok=True)
        if self.origin_url:
            name_by_address(self.downloads, self.origin_url)
        # A cluster may still be running this task for a publisher that has died.
        with naming_full_disk(self.staging), FileLock(self.staging / "lock"):
            if self.result():
                return
            with Workspace(self.resources, progress, near=self.staging) as workspace:
                result = self._make_files(workspace)
            write_atomically(self.staging / _RESULT, table_to_json(result))


@dataclass(frozen=True)
class TableTask(Task):
    """Converts one table to every published format."""

    privacy: Privacy
    writing: WriteOptions
    part_size: int
    table_prefix: str = ""  # As in `JobInput`.

    def staged(self, name: str) -> Path:
        # The count in a part's name is not known until the last part is written.
        return self.staging / str(replace(FileName.parse(name), count=0))

    def open_source(self) -> Source:
        """The file or database that holds the table."""
        if not self.privacy.is_live:
            return open_file(Path(self.source))
        from sqlnorm.sources.live import LiveSource

        return LiveSource(self.source, self.table_prefix)

    def _make_files(self, workspace: Workspace) -> PublishedTable:
        source = self.open_source()
        columns = self._columns_to_publish(source, workspace) if self.privacy.dropped else ()
        reader = SourceReader([source], self.planner(columns), workspace)
        forms = replace(self.writing.forms, portable=True)  # The manifest has portable keys.
        with reader.read(source, forms, lambda table: self.privacy.validate(table.plan)) as read:
            table = self._only(read.tables, source)
            self.privacy.validate(table.plan)
            # The source's own name for its database may be private, and has no date.
            origin = replace(table.database.origin, wiki=self.layout.wiki, date=self.layout.date)
            table.database = replace(table.database, origin=origin, final_name=None)
            splitter = Splitter(table, self.writing, self.part_size, workspace)
            files = self._write_parts(table, splitter)
            return self._redacted(describe_table(table, files, splitter.notes), table.plan)

    def _redacted(self, made: PublishedTable, plan: Plan) -> PublishedTable:
        """A table's entry in the manifest, without what it says about dropped columns."""
        return replace(made, findings=self.privacy.findings_to_publish(made.findings, plan))

    def _columns_to_publish(self, source: Source, workspace: Workspace) -> list[str]:
        planner = self.planner()
        plan = self._only(peek(source, planner).tables, source).plan
        if plan.dead_columns:  # Selecting one would keep it, so the rows have to decide first.
            reader = SourceReader([source], planner, workspace)
            with reader.read(source, ValueForms(portable=False)) as read:
                plan = self._only(read.tables, source).plan
        return self.privacy.columns_to_publish(plan)

    def _only(self, tables: list[NormalizedTable], source: Source) -> NormalizedTable:
        if len(tables) != 1:
            raise DumpError(f"{source.name} holds {len(tables)} tables called {named(self.table)}.")
        return tables[0]

    def _write_parts(self, table: NormalizedTable, splitter: Splitter) -> list[PublishedFile]:
        """Write the parts that are not staged yet. Returns all files, by format and then part."""
        parts, types = self._finished_parts(), self.writing.types
        stem = self.layout.stem(self.table)
        current: list[PendingFile] = []  # The files of the part that is being written.

        def create(number: int) -> list[PendingFile]:
            current.clear()
            for file_type in types:
                name = FileName(stem, file_type.ending, number, count=0)
                current.append(PendingFile(self.staging / str(name)))
            return list(current)

        with (self.staging / _PARTS_LOG).open("w") as log:
            log.writelines(map(_log_line, parts))
            log.flush()
            for part in splitter.write(create, [files[0].rows or 0 for files in parts]):
                pairs = zip(current, types, strict=True)
                parts.append([finish_file(out, file_type, part, table) for out, file_type in pairs])
                log.write(_log_line(parts[-1]))
                log.flush()
        by_format = zip(*parts, strict=True)
        return [_with_part_count(file, len(parts)) for files in by_format for file in files]

    def _finished_parts(self) -> list[list[PublishedFile]]:
        """The files of each part that an earlier attempt finished."""
        log = self.staging / _PARTS_LOG
        if self.privacy.is_live or not log.exists():  # A live table may have changed since.
            return []
        *complete_lines, _ = log.read_text().split("\n")
        parts = []
        for line in complete_lines:
            files = [file_from_entry(entry) for entry in json.loads(line)]
            if not all(file.is_in(self.staging) for file in files):
                break
            parts.append(files)
        return parts


def _log_line(files: list[PublishedFile]) -> str:
    return json.dumps([file_entry(file) for file in files]) + "\n"


def _with_part_count(file: PublishedFile, count: int) -> PublishedFile:
    return replace(file, name=str(replace(FileName.parse(file.name), count=count)))


def finish_file(
    out: PendingFile, file_type: FileType, part: Part, table: NormalizedTable
) -> PublishedFile:
    """Give a part's closed file its name, and describe it."""
    out.rename()
    return replace(
        PublishedFile.measure(out.path),
        format=file_type.format.name,
        rows=part.rows,
        first_key=key_values(part.first_row, table.definition.key),
        last_key=key_values(part.last_row, table.definition.key),
    )


def describe_table(
    table: NormalizedTable, files: list[PublishedFile], sink_notes: Sequence[str]
) -> PublishedTable:
    """The manifest's entry for a table that was written to these files."""
    return PublishedTable(
        status="done",
        rows=table.rows,
        reference=table.plan.description.reference,
        key=list(table.definition.key),
        columns=_columns(table),
        findings=table.findings,
        notes=[*table.notes, *_notes_on_left_out(table), *table.portable_notes, *sink_notes],
        files=files,
    )


def _notes_on_left_out(table: NormalizedTable) -> list[str]:
    """Only the kinds are named, since a rule's name or reason could show a dropped column."""
    kinds = dict.fromkeys(item.kind for item in table.left_out if item.kind != OPTION)
    return [f"left out of some or all files: {', '.join(kinds)}"] if kinds else []


def _columns(table: NormalizedTable) -> list[PublishedColumn]:
    return [
        PublishedColumn(column.name, str(column.type), str(portable.type), portable.nullable)
        for column, portable in zip(table.definition.columns, table.schema, strict=True)
    ]
