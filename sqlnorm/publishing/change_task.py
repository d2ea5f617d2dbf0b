"""A table's changes from the run before.

They are made from the site's own files, so they can hold nothing that was not published.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from sqlnorm.changes.comparison import NotComparable
from sqlnorm.changes.diffing import compare_sources
from sqlnorm.formats import FORMATS, FileType, readable_formats
from sqlnorm.publishing.manifest import Changes, PublishedFile, PublishedTable
from sqlnorm.publishing.task import Task
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.registry import open_file

COMPARABLE_FORMATS = [known.name for known in readable_formats()]


@dataclass(frozen=True, kw_only=True)
class ChangeTask(Task):
    since: str
    old_source: Path

    def _convert(self, workspace: Workspace) -> PublishedTable:
        path = self.staged(f"{self.stem}.changes-from-{self.since}.parquet")
        output = SingleOutput(path, FileType(FORMATS["parquet"]))
        old, new = open_file(self.old_source), open_file(Path(self.source))
        try:
            header = compare_sources(old, new, self.planner(), workspace, output)[0].header
        except NotComparable as error:
            return PublishedTable(changes=Changes(self.since, obstacle=error.reason))
        rows = header.inserted + header.removed
        file = replace(PublishedFile.at(path), format="parquet", rows=rows)
        counts = (header.inserted, header.updated, header.deleted)
        return PublishedTable(
            changes=Changes(self.since, file, header.base, header.result, *counts)
        )
