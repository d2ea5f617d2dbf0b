"""Decides which jobs have to run, and in which order."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.formats import Format, readable_formats
from sqlnorm.messages import format_size, named
from sqlnorm.mirror.client import CONNECTIONS
from sqlnorm.mirror.layout import RunLayout
from sqlnorm.mirror.xml_dumps import dump_of, requested_as, with_successors
from sqlnorm.options import Resources, parse_size_option
from sqlnorm.publishing.change_task import ChangeTask
from sqlnorm.publishing.config import PublishConfig, WikiSettings
from sqlnorm.publishing.exposure import columns_to_drop
from sqlnorm.publishing.failures import REPORTED_ERRORS, failure_text
from sqlnorm.publishing.jobs import Job, digest
from sqlnorm.publishing.manifest import RunManifest
from sqlnorm.publishing.newest_runs import newest_runs
from sqlnorm.publishing.preflight import Preflight, no_such_table
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.publishing.retention import is_superseded, row_presence, tables_not_replaced
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.task import TableTask
from sqlnorm.publishing.upstream import JobInput, Upstream, UpstreamRun, XmlInput
from sqlnorm.publishing.xml_jobs import XmlJobMaker
from sqlnorm.reports import Failure, PublishReport
from sqlnorm.runtime.workers import Workers
from sqlnorm.sinks.file_set import WriteOptions

_REBUILT = "rebuilt"  # In the name of a rebuild's staging folder, before its digest.


@dataclass
class _UpstreamWiki:
    """A wiki to publish, and the runs that its upstream has."""

    name: str
    settings: WikiSettings
    upstream: Upstream
    newest: list[UpstreamRun]
    older: Iterator[UpstreamRun]  # Looked at once it is known how the newest turned out.
    withheld: Collection[str] = ()  # Tables that an unconfirmed section may restrict.


@dataclass
class JobPlanner:
    """Compares the sources with the site, and makes the jobs that have to run."""

    site: Site
    settings: PublishConfig
    upstream_of: Callable[[str], Upstream]
    report: PublishReport
    _wikis: list[_UpstreamWiki] = field(default_factory=list)

    def jobs(self) -> list[Job]:
        """The jobs of the newest runs. Raises SettingsMismatch before it changes the site.

        The wiki whose newest complete run is the oldest comes first; its runs, oldest first.
        """
        preflight = Preflight(self.site, self.settings, self.upstream_of)
        unconfirmed = preflight.check_sections()
        unreachable = self._list_newest_runs()
        absent = set() if unreachable else self._absent_tables()
        preflight.check_tables(absent)
        preflight.check_columns(self._jobs_of_newest_runs(), unreachable)
        self._report_what_is_absent(absent)
        jobs: list[Job] = []
        for wiki in self._wikis:
            self._withhold(wiki, preflight.tables_to_withhold(wiki.name, unconfirmed), unconfirmed)
            for upstream_run in reversed(wiki.newest):
                if self._is_on_site(wiki, upstream_run) or self._would_be_kept(wiki, upstream_run):
                    jobs += self._unfinished_jobs(wiki, upstream_run)
        return jobs

    def source_jobs(self) -> list[Job]:
        """A job for each table of the sources' newest runs, even a finished one."""
        self._list_newest_runs()
        return self._jobs_of_newest_runs()

    def _jobs_of_newest_runs(self) -> list[Job]:
        return [
            self._job(wiki, upstream_run, name)
            for wiki in self._wikis
            for upstream_run in wiki.newest
            for name in upstream_run.tables
        ]

    def older_jobs(self) -> list[Job]:
        """The jobs of each wiki's next older run that is needed. Call this until it gives none."""
        jobs: list[Job] = []
        for wiki in self._wikis:
            try:
                jobs += self._next_older(wiki)
            except REPORTED_ERRORS as error:
                message = f"cannot check whether its older runs are needed: {failure_text(error)}"
                self.report.failures.append(Failure(wiki.name, message))
                wiki.older = iter(())
        return jobs

    def _list_newest_runs(self) -> list[str]:
        """Ask each wiki's source for its newest runs. Returns the wikis for which that failed."""
        names = sorted(self._wiki_names(), key=lambda name: (self._complete_as_of(name), name))
        names = [name for name in names if self.settings.for_wiki(name).tables]
        upstreams, failures = {}, []
        for name in names:
            source = self.settings.for_wiki(name).source
            try:
                upstreams[name] = self.upstream_of(source)
            except REPORTED_ERRORS as error:
                if source == self.settings.source:  # Only a section's own source may fail alone.
                    raise
                failures.append(Failure(name, failure_text(error)))
        with closing(Workers(CONNECTIONS)) as workers:
            answers = list(
                workers.map(lambda name: self._list_wiki(name, upstreams[name]), upstreams)
            )
        self._wikis = [answer for answer in answers if isinstance(answer, _UpstreamWiki)]
        failures += [answer for answer in answers if isinstance(answer, Failure)]
        self.report.failures += failures
        for wiki in self._wikis:
            misdated = wiki.upstream.misdated_dumps(wiki.name, wiki.settings.tables)
            for path, problem in misdated.items():
                message = f"not published, because {problem}. Rename the file, or remove it."
                self.report.failures.append(Failure(path, message))
        return [failure.subject for failure in failures]

    def _list_wiki(self, name: str, upstream: Upstream) -> _UpstreamWiki | Failure:
        settings = self.settings.for_wiki(name)
        upstream = upstream.with_table_prefix(settings.table_prefix)
        runs = upstream.runs(name, settings.tables, self.settings.date)
        count = 1 if upstream.is_mirror else self.settings.keep
        try:
            newest, older = newest_runs(runs, settings.tables, count)
        except REPORTED_ERRORS as error:
            return Failure(name, failure_text(error))
        return _UpstreamWiki(name, settings, upstream, newest, older)

    def _wiki_names(self) -> set[str]:
        if self.settings.wikis:
            return set(self.settings.wikis)
        names = set(self.settings.wiki)
        if self.settings.source:
            names.update(self.upstream_of(self.settings.source).wikis())
        return names

    def _complete_as_of(self, wiki: str) -> str:
        """The date of the wiki's newest complete run on the site, or an empty string."""
        return next((run.date for run in self.site.runs(wiki) if run.status == "done"), "")

    def _absent_tables(self) -> set[str]:
        """The named tables that no wiki has. It is usual for one wiki to lack some."""
        absent = {table for wiki in self._wikis for table in wiki.settings.named_tables}
        absent -= {each.table for each in self.settings.withdrawals if not each.column}
        for wiki in self._wikis:
            runs = wiki.newest
            if absent and not (wiki.upstream.is_mirror or wiki.upstream.is_live):
                runs = list(wiki.upstream.runs(wiki.name, sorted(absent), self.settings.date))
            absent -= {name for run in runs for name in (*run.tables, *run.waiting)}
        return absent

    def _report_what_is_absent(self, tables: Collection[str]) -> None:
        failures = self.report.failures
        for wiki in self._wikis:
            if not wiki.newest and wiki.name in (*self.settings.wikis, *self.settings.wiki):
                message = (
                    f"the source has no run of the wiki {named(wiki.name)} with a table to "
                    "publish. Check --wiki, --date and --table, or their settings in the TOML file."
                )
                failures.append(Failure(wiki.name, with_successors(message, wiki.settings.tables)))
        if not failures:
            failures += [Failure(name, no_such_table(name)) for name in sorted(tables)]
        is_any_table_withdrawn = any(not each.column for each in self.settings.withdrawals)
        if not (failures or is_any_table_withdrawn or any(wiki.newest for wiki in self._wikis)):
            failures.append(Failure("nothing to publish", "the source has no public table."))

    def _withhold(self, wiki: _UpstreamWiki, tables: set[str], unconfirmed: dict[str, str]) -> None:
        wiki.withheld = tables
        available = {name for run in wiki.newest for name in run.tables}
        if withheld := sorted(tables & available):
            sections = "; ".join(f"[wiki.{name}]: {why}" for name, why in unconfirmed.items())
            message = (
                f"did not publish {', '.join(withheld)}, because a section that may be meant for "
                f"this wiki could not be checked. {sections}"
            )
            self.report.failures.append(Failure(wiki.name, message))

    def _next_older(self, wiki: _UpstreamWiki) -> list[Job]:
        if not wiki.newest:
            return []
        others = {run.date for run in self.site.runs(wiki.name)} - {run.date for run in wiki.newest}
        has_older = any(date < wiki.newest[0].date for date in others)
        if wiki.upstream.is_mirror and not has_older and not self._empty_after(wiki, date=""):
            return []  # This spares the mirror a request for each of its runs.
        for upstream_run in wiki.older:
            if not self._is_older_run_needed(wiki, upstream_run):
                continue
            if jobs := list(self._unfinished_jobs(wiki, upstream_run)):
                return jobs
        return []

    def _is_older_run_needed(self, wiki: _UpstreamWiki, upstream_run: UpstreamRun) -> bool:
        if self._is_on_site(wiki, upstream_run):
            run = self.site.wikis[wiki.name][upstream_run.date]
            has_rows = dict.fromkeys(upstream_run.tables, True) | row_presence(run)
            newer = self.site.complete_after(wiki.name, upstream_run.date)
            return not is_superseded(has_rows, newer, self.settings.keep)
        if wiki.upstream.is_mirror:
            empty_tables = self._empty_after(wiki, upstream_run.date)
            return self._any_has_rows(wiki, upstream_run, empty_tables)
        return self._would_be_kept(wiki, upstream_run)

    def _is_on_site(self, wiki: _UpstreamWiki, upstream_run: UpstreamRun) -> bool:
        return any(run.date == upstream_run.date for run in self.site.runs(wiki.name))

    def _would_be_kept(self, wiki: _UpstreamWiki, upstream_run: UpstreamRun) -> bool:
        """Whether `keep` would let the run stay. If not, it is not worth making."""
        newer, keep = self.site.complete_after(wiki.name, upstream_run.date), self.settings.keep
        if_all_empty = dict.fromkeys(upstream_run.tables, False)
        if keep is None or not is_superseded(if_all_empty, newer, keep):
            return True
        if_all_have_rows = dict.fromkeys(upstream_run.tables, True)
        needed_if_not_empty = tables_not_replaced(if_all_have_rows, newer, keep)
        return self._any_has_rows(wiki, upstream_run, needed_if_not_empty)

    def _empty_after(self, wiki: _UpstreamWiki, date: str) -> set[str]:
        """The tables that newer runs on the site have, but only without rows."""
        newer = [run for run in self.site.runs(wiki.name) if run.date > date]
        published = {name for run in newer for name in run.done}
        with_rows = {name for run in newer for name, table in run.done.items() if table.rows}
        return published - with_rows

    def _any_has_rows(
        self, wiki: _UpstreamWiki, upstream_run: UpstreamRun, tables: Collection[str]
    ) -> bool:
        for name in sorted(upstream_run.tables.keys() & tables):
            job = self._job(wiki, upstream_run, name)
            try:
                if job.has_rows(self.site):
                    return True
            except REPORTED_ERRORS as error:
                problem = "cannot tell whether it has rows that newer runs lack"
                self.report.failures.append(Failure(job.name, f"{problem}: {failure_text(error)}"))
        return False

    def _unfinished_jobs(self, wiki: _UpstreamWiki, upstream_run: UpstreamRun) -> Iterator[Job]:
        if RunLayout(wiki.name, upstream_run.date).folder in self.site.unreadable_runs:
            return
        run = self.site.register_run(
            wiki.name, upstream_run.date, [*upstream_run.tables, *upstream_run.waiting]
        )
        if upstream_run.namespaces and not (run.namespaces and self.site.has(run, run.namespaces)):
            yield Job(run, wiki.upstream, upstream_run.namespaces)
        for name in sorted(upstream_run.tables.keys() - wiki.withheld):
            job = self._job(wiki, upstream_run, name)
            if job.is_finished(self.site):
                self.report.up_to_date += 1
            else:
                yield job

    def _job(self, wiki: _UpstreamWiki, upstream_run: UpstreamRun, table: str) -> Job:
        """The job that makes a table from the upstream. This does not change the site."""
        on_site = self.site.wikis.get(wiki.name, {})
        run = on_site.get(upstream_run.date) or RunManifest(wiki.name, upstream_run.date)
        job_input = upstream_run.tables[table]
        if isinstance(job_input, XmlInput):
            maker = XmlJobMaker(self.site, self.settings, self._resources, wiki.upstream)
            return maker.job(run, table, job_input)
        privacy = Privacy(
            is_live=wiki.upstream.is_live,
            was_named=requested_as(table) in wiki.settings.named_tables,
            kept=wiki.settings.kept_in(table),
            dropped=wiki.settings.dropped_from(table),
            may_lack=wiki.settings.withdrawn_from(table),
        )
        job = self._table_job(run, table, job_input, privacy)
        return replace(job, upstream=wiki.upstream, input=job_input)

    def _table_job(self, run: RunManifest, table: str, source: JobInput, privacy: Privacy) -> Job:
        types, level = self.settings.file_types_of(table), self.settings.level
        part_size = parse_size_option("--part-size", self.settings.part_size)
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
            staging=self.site.staging / folder,
            resources=self._resources,
            privacy=privacy,
            writing=WriteOptions(types, level),
            part_size=part_size,
            table_prefix=source.table_prefix,
        )
        return Job(run, task=task, input_digest=input_digest)

    def redaction_jobs(self) -> Iterator[Job]:
        """The jobs that rebuild the tables that still have a dropped column."""
        for wiki in filter(self.settings.covers, sorted(self.site.wikis)):
            settings = self.settings.for_wiki(wiki)
            for run in self.site.runs(wiki):
                for name, table in run.done.items():
                    if columns_to_drop(name, table, settings) and (
                        job := self.rebuild_job(run, name)
                    ):
                        yield job

    def rebuild_job(self, run: RunManifest, name: str) -> Job | None:
        """The job that writes a table again from the site's files, without its dropped columns.

        There is none if no column would be left, or if no intact files hold the table exactly.
        """
        table = run.tables[name]
        dropped = columns_to_drop(name, table, self.settings.for_wiki(run.wiki))
        if dropped == table.column_names:
            return None
        for known in _lossless_formats(name):
            files = table.files_by_format().get(known.name)
            if files and all(self.site.is_intact(run, file) for file in files):
                source = JobInput(table.input_digest, str(self.site.path_of(run, files[0])))
                return self._rebuild_job(run, name, source, dropped)
        return None

    def interrupted_rebuilds(self) -> Iterator[Job]:
        """The rebuilds that were stopped while their files took the place of the old ones.

        Staging then has the only whole copy of the table.
        """
        for run in [run for wiki in self.site.wikis for run in self.site.all_runs(wiki)]:
            for name in sorted(run.tables.keys() - run.done.keys()):
                for folder in self.site.staging.glob(f"{run.layout.stem(name)}-{_REBUILT}-*"):
                    job = self._rebuild_job(run, name, JobInput(folder.name), [], folder)
                    if job.task and job.task.result():
                        yield job
                        break

    def _rebuild_job(
        self,
        run: RunManifest,
        name: str,
        source: JobInput,
        dropped: list[str],
        staging: Path | None = None,
    ) -> Job:
        privacy = Privacy(is_live=False, was_named=True, kept=[], dropped=dropped)
        job = self._table_job(run, name, source, privacy)
        assert job.task
        folder = f"{run.layout.stem(name)}-{_REBUILT}-{digest(job.task.staging.name)}"
        return replace(job, task=replace(job.task, staging=staging or self.site.staging / folder))

    @property
    def _resources(self) -> Resources:
        settings = self.settings
        return Resources(
            memory=settings.memory, temp_dir=settings.temp_dir or None, threads=settings.threads
        )

    def change_jobs(self, wiki: str) -> Iterator[Job]:
        """The jobs for a wiki's missing or outdated change sets. Its tables must be made first."""
        if not self.settings.covers(wiki):
            return
        previous: dict[str, RunManifest] = {}  # By table.
        for run in reversed(self.site.runs(wiki)):
            for name in run.done:
                if name in previous and (job := self._change_job(previous[name], run, name)):
                    yield job
                previous[name] = run

    def _change_job(self, old: RunManifest, run: RunManifest, name: str) -> Job | None:
        table = run.tables[name]
        if columns_to_drop(name, table, self.settings.for_wiki(run.wiki)):
            return None  # It would be one more file with those columns.
        input_digest = digest(old.date, old.tables[name].input_digest, table.input_digest)
        if obstacle := self._obstacle_to_diff(run, name):
            input_digest = digest(input_digest, obstacle)
        if changes := table.changes:
            if changes.since > old.date:  # It stays, though the run that it starts from is gone.
                return None
            has_file = all(self.site.has(run, file) for file in table.change_files)
            if has_file and changes.input_digest == input_digest:
                return None
        formats = _lossless_formats(name) if dump_of(name) else readable_formats()
        old_path = self._first_part(old, name, formats)
        new_path = self._first_part(run, name, formats)
        if not (old_path and new_path):
            return None
        folder = f"{run.layout.stem(name)}-changes-{digest(input_digest, __version__)}"
        task = ChangeTask(
            layout=run.layout,
            table=name,
            source=str(new_path),
            staging=self.site.staging / folder,
            resources=self._resources,
            since=old.date,
            old_source=old_path,
            obstacle=obstacle,
        )
        return Job(run, task=task, input_digest=input_digest)

    def _obstacle_to_diff(self, run: RunManifest, name: str) -> str:
        """Why an XML dump's table gets no change set, if it is too large.

        The parts of two runs end at different pages, so one job has to read all of both.
        """
        limit = parse_size_option("`max_diff_size`", self.settings.max_diff_size)
        formats = run.tables[name].files_by_format().values()
        if dump_of(name) and min(sum(file.size for file in files) for files in formats) > limit:
            return f"this site compares only tables of up to {format_size(limit)}"
        return ""

    def _first_part(self, run: RunManifest, name: str, formats: Sequence[Format]) -> Path | None:
        """The table's first part in the first of these formats that it has, if none is missing."""
        by_format = run.tables[name].files_by_format()
        for known in formats:
            if files := by_format.get(known.name):
                has_all_parts = all(self.site.has(run, file) for file in files)
                return self.site.path_of(run, files[0]) if has_all_parts else None
        return None


def _lossless_formats(table: str) -> list[Format]:
    """The formats from which a table can be written again, the most exact first."""
    with_definition = [known for known in readable_formats() if known.has_definition]
    if dump_of(table):  # Its values were never MySQL's.
        return with_definition
    return sorted(with_definition, key=lambda known: not known.has_mysql_values)
