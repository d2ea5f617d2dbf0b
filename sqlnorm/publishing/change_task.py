"""A table's changes from the run before.

They are made from the site's own files, so they can hold nothing that was not published.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from sqlnorm.changes.comparison import NotComparable
from sqlnorm.changes.diffing import compare_sources
from sqlnorm.normalize.job import Job
from sqlnorm.options import Options
from sqlnorm.publishing.manifest import Changes, File, Table
from sqlnorm.publishing.task import Task
from sqlnorm.sinks import FORMATS
from sqlnorm.sinks.destination import Target
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.parts import file_source

# CSV is last, as it has no types or key of its own.
COMPARABLE_FORMATS = ("parquet", "mysql", "csv")


@dataclass(frozen=True, kw_only=True)
class ChangeTask(Task):
    since: str
    old_source: Path

    def _convert(self, options: Options) -> Table:
        path = self.staged(f"{self.stem}.changes-from-{self.since}.parquet")
        output = SingleOutput(path, Target(FORMATS["parquet"], "none"))
        old, new = file_source(self.old_source), file_source(Path(self.source))
        try:
            with Job(options, near=self.staging) as job:
                header = compare_sources(job, old, new, output)[0].header
        except NotComparable as reason:
            return Table(changes=Changes(self.since, obstacle=reason.obstacle))
        rows = header.inserted + header.removed
        file = replace(File.at(path), format="parquet", rows=rows)
        counts = (header.inserted, header.updated, header.deleted)
        return Table(changes=Changes(self.since, file, header.base, header.result, *counts))
