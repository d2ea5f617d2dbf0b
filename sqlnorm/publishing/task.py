"""One table of one run, from its source to finished files in a staging folder.

A task never touches the site, so it may be killed, repeated, or run on another machine.
"""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from sqlnorm.errors import DumpError
from sqlnorm.formats import FileName, FileType
from sqlnorm.messages import named
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import peek
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import Resources, Selection
from sqlnorm.progress import Progress
from sqlnorm.publishing.manifest import PublishedFile, PublishedTable, as_json
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.runtime.files import PendingFile, PendingFiles
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.file_set import WriteOptions
from sqlnorm.sinks.parts import Part, Splitter, key_values
from sqlnorm.sources.base import Source
from sqlnorm.sources.registry import open_file

_PARTS, _RESULT = "parts.jsonl", "result.json"


@dataclass(frozen=True)
class Task(ABC):
    stem: str  # WIKI-DATE-TABLE
    table: str
    source: str = field(repr=False)  # A file, or a mysql:// address with its password.
    staging: Path  # Named after the recipe, so that whatever is in it was made the same way.
    resources: Resources

    @abstractmethod
    def _convert(self, workspace: Workspace) -> PublishedTable: ...

    def planner(self, columns: Sequence[str] = ()) -> Planner:
        """A planner for this table alone, with all its columns or only these."""
        return Planner(Selection((self.table,), tuple(columns)))

    def staged(self, name: str) -> Path:
        """Where a file waits."""
        return self.staging / name

    def result(self) -> PublishedTable | None:
        path = self.staging / _RESULT
        table = PublishedTable.from_dict(json.loads(path.read_bytes())) if path.exists() else None
        return (
            table if table and all(self.staged(f.name).exists() for f in table.all_files) else None
        )

    def clear(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def run(self, progress: Progress) -> None:
        self.staging.mkdir(parents=True, exist_ok=True)
        with FileLock(self.staging / "lock"):  # A cluster may still be at it for a dead publisher.
            if not self.result():
                with Workspace(self.resources, progress, near=self.staging) as workspace:
                    result = self._convert(workspace)
                with PendingFiles() as files:
                    (out := files.create(self.staging / _RESULT)).write(as_json(result))
                    out.close()


@dataclass(frozen=True)
class TableTask(Task):
    privacy: Privacy
    writing: WriteOptions
    part_size: int

    def staged(self, name: str) -> Path:
        """The count in a part's name is not known until the last is written."""
        return self.staging / str(replace(FileName.parse(name), count=0))

    def open_source(self) -> Source:
        """The file or database that holds the table."""
        if not self.privacy.is_live:
            return open_file(Path(self.source))
        from sqlnorm.sources.live import LiveSource

        return LiveSource(self.source)

    def _convert(self, workspace: Workspace) -> PublishedTable:
        source = self.open_source()
        planner = self.planner()
        if self.privacy.dropped:
            plan = self._only(peek(source, planner).tables, source).plan
            if plan.dead_columns:  # Naming a dead column in `columns` would keep it.
                reader = SourceReader([source], planner, workspace)
                with reader.read(source, ValueForms(portable=False)) as read:
                    plan = self._only(read.tables, source).plan
            planner = self.planner(self.privacy.columns_to_publish(plan))
        forms = replace(self.writing.forms, portable=True)  # The manifest has portable keys.
        with SourceReader([source], planner, workspace).read(
            source, forms, self.privacy.require
        ) as read:
            table = self._only(read.tables, source)
            self.privacy.require(table.plan)
            splitter = Splitter(table, self.writing, self.part_size, workspace)
            files = self._write(table, splitter)
            return PublishedTable(
                status="done",
                rows=table.rows,
                reference=table.plan.description.reference,
                key=list(table.definition.key),
                columns=_columns(table),
                findings=[asdict(f) for f in table.findings if not self.privacy.drops(f.subject)],
                notes=table.notes + table.portable_notes + splitter.notes,
                files=files,
            )

    def _only(self, tables: list[NormalizedTable], source: Source) -> NormalizedTable:
        if len(tables) != 1:
            raise DumpError(f"{source.name} holds {len(tables)} tables called {named(self.table)}.")
        return tables[0]

    def _write(self, table: NormalizedTable, splitter: Splitter) -> list[PublishedFile]:
        parts, types = self._finished_parts(), self.writing.types
        outs: list[PendingFile] = []  # Those of the part that is being written.

        def create(number: int) -> list[PendingFile]:
            names = (FileName(self.stem, each.ending, number, count=0) for each in types)
            outs[:] = [PendingFile(self.staging / str(name)) for name in names]
            return list(outs)

        with (self.staging / _PARTS).open("w") as log:
            log.writelines(json.dumps(list(map(asdict, files))) + "\n" for files in parts)
            log.flush()
            for part in splitter.write(create, [files[0].rows or 0 for files in parts]):
                pairs = zip(outs, types, strict=True)
                parts.append([_finished(out, target, part, table) for out, target in pairs])
                print(json.dumps(list(map(asdict, parts[-1]))), file=log, flush=True)
        return [
            replace(file, name=str(replace(FileName.parse(file.name), count=len(parts))))
            for files in zip(*parts, strict=True)
            for file in files
        ]

    def _finished_parts(self) -> list[list[PublishedFile]]:
        """Those of an earlier try. But a live table's would be of another snapshot."""
        parts: list[list[PublishedFile]] = []
        log = self.staging / _PARTS
        if log.exists() and not self.privacy.is_live:
            for line in log.read_text().split("\n")[:-1]:  # The rest is a line that was cut.
                files = [PublishedFile(**fields) for fields in json.loads(line)]
                if not all(file.is_in(self.staging) for file in files):
                    break
                parts.append(files)
        return parts


def _finished(
    out: PendingFile, target: FileType, part: Part, table: NormalizedTable
) -> PublishedFile:
    out.rename()
    return replace(
        PublishedFile.at(out.path),
        format=target.format.name,
        rows=part.rows,
        first_key=key_values(part.first_row, table.definition.key),
        last_key=key_values(part.last_row, table.definition.key),
    )


def _columns(table: NormalizedTable) -> list[dict[str, Any]]:
    return [
        {"name": c.name, "mysql": str(c.type), "arrow": str(field.type), "nullable": field.nullable}
        for c, field in zip(table.definition.columns, table.schema, strict=True)
    ]
