"""The job for an XML dump: a job for each of its parts, whose files are then published together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.errors import DumpError
from sqlnorm.formats import FileName
from sqlnorm.messages import named
from sqlnorm.mirror.xml_dumps import XML_DUMPS, table_called
from sqlnorm.normalize.outcome import empty_table_finding
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.jobs import Job, digest, require_rows
from sqlnorm.publishing.manifest import PublishedFile, PublishedTable, RunManifest, now
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.upstream import JobInput, Upstream, XmlInput
from sqlnorm.publishing.xml_tables import descriptions_of
from sqlnorm.publishing.xml_task import XmlPartTask
from sqlnorm.sinks.file_set import WriteOptions


@dataclass(frozen=True, eq=False, kw_only=True)
class XmlJob(Job):
    """Makes the tables of one XML dump, from one copy of it. Only its parts are run."""

    dump: str
    staging: Path  # It has a folder for each part.
    all_parts: Sequence[Job]
    withdrawn: Sequence[str]  # Its tables that the site must not get.

    @property
    def table(self) -> str:
        return self.dump

    def has_rows(self, site: Site) -> bool:
        return True  # Every wiki has a page and a log, so this is not worth a download.

    def is_finished(self, site: Site) -> bool:
        return self.was_published and not self._missing_files(site)

    @property
    def was_published(self) -> bool:
        """Whether the manifest has the dump's tables, from this copy and with these settings."""
        table = self.run.done.get(self.dump)
        return table is not None and table.input_digest == self.input_digest

    def parts_to_run(self, site: Site) -> list[Job]:
        """The jobs for all parts or, once the dump was published, for those that lack a file."""
        if not self.was_published:
            return list(self.all_parts)
        numbers = {_part_number(file) for _, file in self._missing_files(site)}
        return [part for number, part in enumerate(self.all_parts, start=1) if number in numbers]

    def _missing_files(self, site: Site) -> list[tuple[str, PublishedFile]]:
        """Each file that the site has lost, with its table's name."""
        return [
            (name, file)
            for name, table in self.run.tables_of(self.dump).items()
            for file in table.files
            if not site.has(self.run, file)
        ]

    def _task_of(self, number: int) -> XmlPartTask:
        task = self.all_parts[number - 1].task
        assert isinstance(task, XmlPartTask)
        return task

    def _staged(self, name: str) -> Path:
        return self._task_of(FileName.parse(name).number).staged(name)

    def add_to(self, site: Site) -> dict[str, PublishedTable]:
        """Publish the files of the parts that have run. Returns the tables that they belong to."""
        if self.was_published:
            return self._restore_missing_files(site)
        parts = [self._task_of(n + 1).tables() for n in range(len(self.all_parts))]
        tables = {name: _joined(name, [part[name] for part in parts]) for name in parts[0]}
        main_table = tables.pop(self.dump)
        require_rows(main_table, self.run.tables[self.dump])
        # The main table comes last, since it is what says that the dump is done.
        tables = {
            name: table
            for name, table in tables.items()
            if table.rows and name not in self.withdrawn
        }
        tables[self.dump] = main_table
        for name in self.run.tables_of(self.dump).keys() - tables.keys():
            site.remove_table(self.run, name)
        for name, table in tables.items():
            table.input_digest = self.input_digest
            site.add_table(self.run, name, table, self._staged)
        return tables

    def _restore_missing_files(self, site: Site) -> dict[str, PublishedTable]:
        restored: dict[str, list[PublishedFile]] = {}
        for name, lost in self._missing_files(site):
            made = self._task_of(_part_number(lost)).tables()[name].files
            restored.setdefault(name, []).extend(file for file in made if file.name == lost.name)
        for name, files in restored.items():
            site.restore_files(self.run, name, files, self._staged)
        return {name: self.run.tables[name] for name in restored}


@dataclass
class XmlProgress:
    """How far the parts of an XML dump have got."""

    job: XmlJob
    running: int  # The parts that have not ended yet.
    has_failed: bool = False


def _part_number(file: PublishedFile) -> int:
    return FileName.parse(file.name).number


def _joined(name: str, parts: Sequence[PublishedTable]) -> PublishedTable:
    """A table, from what the tasks say about each of its parts."""
    _require_key_order(name, [part.files[0] for part in parts])
    by_format = zip(*(part.files for part in parts), strict=True)
    table = replace(
        parts[0],
        updated=now(),
        rows=sum(part.rows for part in parts),
        files=[file for files in by_format for file in files],
    )
    if len(parts) > 1:
        numbered = list(enumerate(parts, start=1))
        table.findings = [
            replace(finding, message=f"part {number}: {finding.message}")
            for number, part in numbered
            for finding in part.findings
        ]
        table.notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    if not table.rows:
        table.findings.append(empty_table_finding())
    return table


def _require_key_order(name: str, files: Sequence[PublishedFile]) -> None:
    """Each part is sorted. Together they are a sorted table only if their keys do not overlap."""
    for earlier, later in pairwise(file for file in files if file.first_key):
        assert earlier.last_key and later.first_key
        if earlier.last_key >= later.first_key:
            raise DumpError(
                f"parts {_part_number(earlier)} and {_part_number(later)} of the dump overlap in "
                f"{named(table_called(name))}: one ends at the key {earlier.last_key}, and the "
                f"next starts at {later.first_key}. Check that all parts are from one dump."
            )


@dataclass(frozen=True)
class XmlJobMaker:
    """Makes the job for each XML dump of one upstream."""

    site: Site
    settings: PublishConfig
    upstream: Upstream

    def job(self, run: RunManifest, name: str, source: XmlInput) -> XmlJob:
        """The job for the best copy of a dump. A copy that was published or begun stays the best.

        Wikimedia finishes the 7z days after the bz2, and that is no reason to start again.
        """
        jobs = [self._job_for_copy(run, name, copy) for copy in source.copies]
        jobs.sort(key=lambda job: (not job.was_published, not job.staging.exists()))
        if len(jobs) == 1 or jobs[0].is_finished(self.site):
            return jobs[0]
        return next(filter(self._is_available, jobs), jobs[0])

    def _is_available(self, job: XmlJob) -> bool:
        first_part = job.all_parts[0].input
        assert first_part
        return self.upstream.has(first_part)

    def _job_for_copy(self, run: RunManifest, name: str, parts: Sequence[JobInput]) -> XmlJob:
        settings, dump = self.settings.for_wiki(run.wiki), XML_DUMPS[name]
        tables = [description.table.name for description in descriptions_of(dump)]
        dropped = {table: settings.dropped_from(dump.name_on_site(table)) for table in tables}
        writing = WriteOptions(self.settings.file_types_of(name), self.settings.level)
        endings = [file_type.ending for file_type in writing.types]
        identities = [(part.file_names, part.identity) for part in parts]
        all_dropped = sorted(set().union(*dropped.values()))
        # Manifests store this. A change to its arguments would redo every dump of every site.
        input_digest = digest(identities, sorted(endings), writing.level, all_dropped)
        withdrawn = sorted(filter(settings.is_withdrawn, map(dump.name_on_site, tables)))
        if withdrawn:  # They come back when that is undone.
            input_digest = digest(input_digest, withdrawn)
        # A local file's time is left out, so that a copy of the folder gives the same bytes.
        checksums = [file.checksum for part in parts for file in part.remote_files]
        series = digest(name, [part.file_names for part in parts], checksums)
        # Only each part's own folder depends on its identity, so repairing one loses no other.
        made_with = digest(series, endings, writing.level, all_dropped, __version__)
        staging = self.site.staging / f"{run.layout.stem(name)}-{made_with}"
        jobs = []
        for number, part in enumerate(parts, start=1):
            task = XmlPartTask(
                layout=run.layout,
                table=name,
                source=part.location,
                staging=staging / f"{number}-{digest(part.identity)}",
                resources=self.settings.resources,
                file_names=part.file_names,
                number=number,
                count=len(parts),
                series=series,
                dropped=dropped,
                writing=writing,
            )
            jobs.append(Job(run, self.upstream, part, task))
        return XmlJob(
            run,
            input_digest=input_digest,
            dump=name,
            staging=staging,
            all_parts=jobs,
            withdrawn=withdrawn,
        )
