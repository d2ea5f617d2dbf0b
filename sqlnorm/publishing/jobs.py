"""A publisher's unit of work, and what can be learned from its source without running it."""

import hashlib
from contextlib import closing
from dataclasses import dataclass, replace

from sqlnorm import __version__
from sqlnorm.errors import SqlnormError
from sqlnorm.formats import Format
from sqlnorm.mirror.layout import NAMESPACES
from sqlnorm.mirror.status import formats_to_read
from sqlnorm.normalize.survey import first_batches, peek
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import PublishedTable, RunManifest
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.task import TableTask, Task
from sqlnorm.publishing.upstream import JobInput, Upstream
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.file_set import WriteOptions


def digest(*values: object) -> str:
    """A short hash of the values."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def lossless_formats(table: str) -> list[Format]:
    """The formats from which a table can be written again, the most exact first."""
    return [known for known in formats_to_read(table) if known.has_definition]


def require_rows(made: PublishedTable, published: PublishedTable) -> None:
    """Refuse to replace a table that has rows with an empty one."""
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
        return replace(self.task, source=source, origin_url=self.upstream.folder_url(self.input))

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


def table_job(
    site: Site,
    settings: PublishConfig,
    run: RunManifest,
    table: str,
    source: JobInput,
    privacy: Privacy,
) -> Job:
    """The job that converts one table to every published format."""
    types, level, part_size = settings.file_types_of(table), settings.level, settings.part_bytes
    endings = [file_type.ending for file_type in types]
    # Manifests store this. A change to its arguments would redo every job of every site.
    input_digest = digest(
        source.identity, sorted(endings), level, part_size, privacy.kept, privacy.dropped
    )
    # A new release redoes no finished job, but must not continue an old one's parts.
    folder = f"{run.layout.stem(table)}-{digest(input_digest, endings, __version__)}"
    task = TableTask(
        layout=run.layout,
        table=table,
        source=source.location,
        staging=site.staging / folder,
        resources=settings.resources,
        privacy=privacy,
        writing=WriteOptions(types, level),
        part_size=part_size,
        table_prefix=source.table_prefix,
    )
    return Job(run, task=task, input_digest=input_digest)
