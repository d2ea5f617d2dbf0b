"""A publisher's unit of work, and what can be learned from its source without running it."""

import hashlib
from contextlib import closing
from dataclasses import dataclass, replace

from sqlnorm.errors import SqlnormError
from sqlnorm.mirror.layout import NAMESPACES
from sqlnorm.normalize.survey import first_batches, peek
from sqlnorm.publishing.manifest import PublishedTable, RunManifest
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.task import TableTask, Task
from sqlnorm.publishing.upstream import JobInput, Upstream
from sqlnorm.runtime.workspace import Workspace


def digest(*values: object) -> str:
    """A short hash of the values."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def require_rows(made: PublishedTable, published: PublishedTable) -> None:
    """Refuse to put an empty table in the place of one that has rows."""
    if published.rows and not made.rows:
        raise SqlnormError(
            "its source has no rows now, so the published rows were kept. "
            "To publish the empty table, delete the run's folder."
        )


@dataclass(frozen=True, eq=False)
class Job:
    """Makes one table, part of an XML dump, change set or namespaces file of a run."""

    run: RunManifest
    upstream: Upstream | None = None  # None if the job reads the site's own files.
    input: JobInput | None = None
    task: Task | None = None  # Without one, the input is the run's namespaces file.
    input_digest: str = ""  # Of the source and the settings.

    @property
    def table(self) -> str:
        """The table's name, or that of the namespaces file."""
        return self.task.table if self.task else NAMESPACES

    @property
    def name(self) -> str:
        """What reports call the job: WIKI/DATE:TABLE."""
        return f"{self.run.folder}:{self.table}"

    def is_finished(self, site: Site) -> bool:
        """Whether the site has the table's files, made from this source with these settings."""
        table = self.run.done.get(self.table)
        if not table or table.input_digest != self.input_digest:
            return False
        return all(site.has(self.run, file) for file in table.files)

    def task_with_source(self) -> Task:
        """The task, ready to run. A download stays in its staging folder, and is not repeated."""
        assert self.task
        if not (self.upstream and self.input):
            return self.task
        source = self.upstream.make_readable(self.input, self.task.downloads)
        return replace(self.task, source=source)

    def column_names(self, site: Site) -> list[str]:
        """The columns of the table in its source, and those that normalizing adds."""
        assert isinstance(self.task, TableTask)
        if self.is_finished(site):  # It would have failed if a dropped column were not there.
            published = self.run.tables[self.table].column_names
            return [*published, *self.task.privacy.dropped]
        task = self.task_with_source()
        assert isinstance(task, TableTask)
        names = []
        for table in peek(task.open_source(), task.planner()).tables:
            names += table.plan.declared.column_names + table.plan.full_table.column_names
        return names

    def has_rows(self, site: Site) -> bool:
        """Whether the table has a row in its source. Reads no further than the first."""
        assert self.input
        known_empty = site.empty_sources / digest(self.name, self.input.identity)
        if known_empty.exists():
            return False
        task = self.task_with_source()
        assert isinstance(task, TableTask)
        source, planner = task.open_source(), task.planner()
        with Workspace(task.resources) as workspace:
            for table in peek(source, planner).tables:
                with closing(first_batches(source, table, planner, workspace)) as batches:
                    if any(batch.num_rows for batch in batches):
                        return True
        known_empty.parent.mkdir(exist_ok=True)
        known_empty.touch()
        return False
