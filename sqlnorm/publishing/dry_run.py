"""`publish --dry-run`: the publisher's own decisions, carried out on manifests in memory."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlnorm.progress import Progress
from sqlnorm.publishing.change_jobs import change_jobs
from sqlnorm.publishing.change_task import ChangeTask
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.exposure import columns_to_drop
from sqlnorm.publishing.jobs import Job
from sqlnorm.publishing.manifest import PublishedChanges, PublishedFile, PublishedTable, RunManifest
from sqlnorm.publishing.publisher import Publisher
from sqlnorm.publishing.site import Site, require_site_or_empty
from sqlnorm.publishing.site_files import SiteFiles
from sqlnorm.reports import Published, PublishReport


def preview(settings: PublishConfig, progress: Progress) -> PublishReport:
    """What `publish` would report if every job succeeded. The site is only read."""
    root = Path(settings.output).absolute()
    require_site_or_empty(root)
    with TemporaryDirectory(dir=settings.temp_dir or None) as work:
        site = _DrySite(root, settings, _UnchangedFiles(root), Path(work))
        return replace(_DryPublisher(site, settings, progress).publish(), dry_run=True)


class _PlannedFile(PublishedFile):
    """A file that a job would make."""

    def is_in(self, folder: Path) -> bool:
        return True

    def is_intact_in(self, folder: Path) -> bool:
        return True


class _UnchangedFiles(SiteFiles):
    def write(self, name: str, content: bytes) -> None:
        pass

    def add_staged(self, files: Mapping[str, Path], folder: str) -> None:
        pass

    def set_latest_links(self, wiki: str, links: Mapping[str, str]) -> None:
        pass

    def remove(self, folder: str, names: Iterable[str]) -> None:
        pass


class _DrySite(Site):
    """It makes no indexes or torrents, which would need the planned files."""

    def update_torrent(self, run: RunManifest) -> None:
        pass

    def write_site_indexes(self) -> None:
        for run in [run for runs in self.wikis.values() for run in runs.values()]:
            if run.is_retired:
                del self.wikis[run.wiki][run.date]

    def _write_run(self, run: RunManifest) -> None:
        pass

    def _write_wiki(self, wiki: str, tables: Collection[str] | None = None) -> None:
        pass


class _DryPublisher(Publisher):
    """It takes each job as done, without running it."""

    def _run_all(self, jobs: list[Job]) -> None:
        for job in jobs:
            if isinstance(job.task, ChangeTask):
                self._assume_changes(job)
            elif job.table in job.run.tables:  # The list of namespaces is no table.
                self._assume_table(job)
        for wiki in sorted({job.run.wiki for job in jobs}):
            for job in change_jobs(self._site, self._settings, wiki):
                self._assume_changes(job)

    def _assume_table(self, job: Job) -> None:
        run = job.run
        files: list[PublishedFile] = [
            _PlannedFile(run.layout.stem(job.table) + each.ending, 0, "", "", "", each.format.name)
            for each in self._settings.file_types_of(job.table)
        ]
        earlier = run.tables[job.table]
        dropped = columns_to_drop(job.table, earlier, self._settings.for_wiki(run.wiki))
        run.tables[job.table] = PublishedTable(
            "done",
            input_digest=job.input_digest,
            rows=1,  # A table with rows can replace an older one.
            columns=[column for column in earlier.columns if column.name not in dropped],
            files=files,
        )
        self._report.published.append(Published(run.wiki, run.date, job.table, 0, 0))

    def _assume_changes(self, job: Job) -> None:
        assert isinstance(job.task, ChangeTask)
        changes = PublishedChanges(job.task.since, input_digest=job.input_digest)
        job.run.tables[job.table].changes = changes
        if job.task.why_not_compared:
            self._report.not_compared[job.name] = job.task.why_not_compared
        else:
            self._report.changes.append(job.name)
