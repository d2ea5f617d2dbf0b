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
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Options
from sqlnorm.progress import Progress
from sqlnorm.publishing.manifest import File, Table, as_json
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.sinks.destination import Target
from sqlnorm.sinks.files import PendingFile, PendingFiles
from sqlnorm.sinks.parts import Part, Splitter, key_of
from sqlnorm.sources.base import Source
from sqlnorm.sources.part_names import PartName
from sqlnorm.sources.parts import file_source
from sqlnorm.text import named

_PARTS, _RESULT = "parts.jsonl", "result.json"


@dataclass(frozen=True)
class Task(ABC):
    stem: str  # WIKI-DATE-TABLE
    table: str
    source: str = field(repr=False)  # A file, or a mysql:// address with its password.
    staging: Path  # Named after the recipe, so that whatever is in it was made the same way.
    options: Options

    @abstractmethod
    def _convert(self, options: Options) -> Table: ...

    def staged(self, name: str) -> Path:
        """Where a file waits."""
        return self.staging / name

    def result(self) -> Table | None:
        path = self.staging / _RESULT
        table = Table.from_dict(json.loads(path.read_bytes())) if path.exists() else None
        return (
            table if table and all(self.staged(f.name).exists() for f in table.all_files) else None
        )

    def clear(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def run(self, progress: Progress) -> None:
        self.staging.mkdir(parents=True, exist_ok=True)
        with FileLock(self.staging / "lock"):  # A cluster may still be at it for a dead publisher.
            if not self.result():
                result = self._convert(replace(self.options, table=self.table, progress=progress))
                with PendingFiles() as files:
                    (out := files.create(self.staging / _RESULT)).write(as_json(result))
                    out.close()


@dataclass(frozen=True)
class TableTask(Task):
    privacy: Privacy
    targets: Sequence[Target]
    level: int | None
    part_size: int

    def staged(self, name: str) -> Path:
        """The count in a part's name is not known until the last is written."""
        return self.staging / str(replace(PartName.parse(name), count=0))

    def open_source(self) -> Source:
        """The file or database that holds the table."""
        if not self.privacy.is_live:
            return file_source(Path(self.source))
        from sqlnorm.sources.live import LiveDatabase

        return LiveDatabase(self.source)

    def _convert(self, options: Options) -> Table:
        source = self.open_source()
        if self.privacy.dropped:
            with Job(options, near=self.staging) as job:
                plan = self._only(job.peek(source).tables, source).plan
                if plan.undecided:  # Naming a dead column in `columns` would keep it.
                    with job.read(source, Needs(portable=False)) as read:
                        plan = self._only(read.tables, source).plan
            options = replace(options, columns=self.privacy.columns_to_publish(plan))
        needs = Needs(exact=any(target.format.is_exact for target in self.targets))
        with (
            Job(options, near=self.staging) as job,
            job.read(source, needs, self.privacy.require) as read,
        ):
            table = self._only(read.tables, source)
            self.privacy.require(table.plan)
            splitter = Splitter(table, self.targets, self.level, self.part_size, job)
            files = self._write(table, splitter)
            return Table(
                status="done",
                rows=table.rows,
                reference=table.plan.description.reference,
                key=list(table.definition.key),
                columns=_columns(table),
                findings=[asdict(f) for f in table.findings if not self.privacy.drops(f.subject)],
                notes=table.notes + table.portable_notes + splitter.notes,
                files=files,
            )

    def _only(self, tables: list[NormalTable], source: Source) -> NormalTable:
        if len(tables) != 1:
            raise DumpError(f"{source.name} holds {len(tables)} tables called {named(self.table)}.")
        return tables[0]

    def _write(self, table: NormalTable, splitter: Splitter) -> list[File]:
        parts, outs = self._finished_parts(), []

        def create(number: int, target: Target) -> PendingFile:
            name = PartName(self.stem, target.ending, number, count=0)
            outs.append(PendingFile(self.staging / str(name)))
            return outs[-1]

        with (self.staging / _PARTS).open("w") as log:
            log.writelines(json.dumps(list(map(asdict, files))) + "\n" for files in parts)
            log.flush()
            for part in splitter.write(create, [files[0].rows or 0 for files in parts]):
                pairs = zip(outs[-len(self.targets) :], self.targets, strict=True)
                parts.append([_finished(out, target, part, table) for out, target in pairs])
                print(json.dumps(list(map(asdict, parts[-1]))), file=log, flush=True)
        return [
            replace(file, name=str(replace(PartName.parse(file.name), count=len(parts))))
            for files in zip(*parts, strict=True)
            for file in files
        ]

    def _finished_parts(self) -> list[list[File]]:
        """Those of an earlier try. But a live table's would be of another snapshot."""
        parts: list[list[File]] = []
        log = self.staging / _PARTS
        if log.exists() and not self.privacy.is_live:
            for line in log.read_text().split("\n")[:-1]:  # The rest is a line that was cut.
                files = [File(**fields) for fields in json.loads(line)]
                if not all(file.is_in(self.staging) for file in files):
                    break
                parts.append(files)
        return parts


def _finished(out: PendingFile, target: Target, part: Part, table: NormalTable) -> File:
    out.rename()
    return replace(
        File.at(out.path),
        format=target.format.name,
        rows=part.rows,
        first_key=key_of(part.first_row, table.definition.key),
        last_key=key_of(part.last_row, table.definition.key),
    )


def _columns(table: NormalTable) -> list[dict[str, Any]]:
    return [
        {"name": c.name, "mysql": str(c.type), "arrow": str(field.type), "nullable": field.nullable}
        for c, field in zip(table.definition.columns, table.schema, strict=True)
    ]
