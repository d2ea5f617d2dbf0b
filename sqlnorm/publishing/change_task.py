"""The task that makes a table's change set from its previous run.

It reads only the site's own files, so it can hold nothing that was not published.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from sqlnorm.changes.definitions import NotComparable
from sqlnorm.changes.diffing import compare_sources
from sqlnorm.formats import FileType
from sqlnorm.mirror.layout import CHANGES_FORMAT
from sqlnorm.publishing.manifest import PublishedChanges, PublishedFile, PublishedTable
from sqlnorm.publishing.task import Task
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.registry import open_file


@dataclass(frozen=True, kw_only=True)
class ChangeTask(Task):
    """Compares the table in `source` with the same table in `old_source`."""

    since: str  # The date of the previous run.
    old_source: Path
    why_not_compared: str = ""  # Set if it is known beforehand that there is to be no change set.

    def _make_files(self, workspace: Workspace) -> PublishedTable:
        if self.why_not_compared:
            return self._without_file(self.why_not_compared)
        path = self.staged(self.layout.changes(self.table, self.since))
        output = SingleOutput(path, FileType(CHANGES_FORMAT))
        old, new = open_file(self.old_source), open_file(Path(self.source))
        try:
            header = compare_sources(old, new, self.planner(), workspace, output)[0].header
        except NotComparable as error:
            return self._without_file(error.reason)
        rows = header.inserted + header.removed
        changes = PublishedChanges(
            since=self.since,
            file=replace(PublishedFile.measure(path), format=CHANGES_FORMAT.name, rows=rows),
            base=header.base,
            result=header.result,
            inserted=header.inserted,
            updated=header.updated,
            deleted=header.deleted,
        )
        return PublishedTable(changes=changes)

    def _without_file(self, reason: str) -> PublishedTable:
        return PublishedTable(changes=PublishedChanges(self.since, why_not_comparable=reason))
