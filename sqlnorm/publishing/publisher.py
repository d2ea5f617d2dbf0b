"""Runs the jobs that the planner makes, and adds their files to the site.

Downloads happen here and not in the tasks, so that a mirror sees three connections however large
the cluster is.
"""

import shutil
import threading
from collections import Counter, deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sqlnorm.errors import SqlnormError
from sqlnorm.mirror.layout import NAMESPACES, RunLayout
from sqlnorm.progress import Progress
from sqlnorm.publishing.change_jobs import change_jobs
from sqlnorm.publishing.change_task import ChangeTask
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.exposure import disallowed_tables, unlisted_tables
from sqlnorm.publishing.failures import REPORTED_ERRORS, failure_text
from sqlnorm.publishing.jobs import Job, require_rows
from sqlnorm.publishing.manifest import PublishedTable, RunManifest, now
from sqlnorm.publishing.plan import JobPlanner
from sqlnorm.publishing.preflight import SettingsMismatch
from sqlnorm.publishing.rebuild_jobs import interrupted_rebuilds, rebuild_jobs
from sqlnorm.publishing.runners import DaskRunner, LocalRunner, Runner
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.task import Task
from sqlnorm.publishing.upkeep import RunUpkeep
from sqlnorm.publishing.upstream import Upstream, open_upstream
from sqlnorm.publishing.withdrawing import Withdrawer, check_withdrawals, clear_unlisted_files
from sqlnorm.publishing.xml_jobs import XmlJob, XmlProgress
from sqlnorm.publishing.xml_task import XmlPartTask
from sqlnorm.reports import Failure, Published, PublishReport
from sqlnorm.runtime import machine
from sqlnorm.runtime.workers import Workers

RETRY_SECONDS: tuple[float, ...] = (1, 10)
_MOST_LOCAL_JOBS = 4  # Each uses every core when it can, and they share the memory.


class Publisher:
    """Brings one site up to date."""

    def __init__(self, site: Site, settings: PublishConfig, progress: Progress) -> None:
        self._site, self._progress = site, progress
        self._settings = settings = replace(settings, withdrawals=tuple(site.withdrawals))
        self._report = PublishReport(settings.output)
        self._planner = JobPlanner(site, settings, self._upstream, self._report)
        self._upkeep = RunUpkeep(site, settings, self._report)
        self._upstreams: dict[str, Upstream] = {}
        self._cleanup = ExitStack()
        self._stopped = threading.Event()
        self._memory = settings.memory
        self._staging_to_keep: set[Path] = set()  # That of failed jobs, which can resume.
        self._dump_of_part: dict[Job, XmlProgress] = {}

    def publish(self) -> PublishReport:
        """Run all unfinished jobs. A failure is put in the report, and not raised."""
        with self._cleanup:
            self._cleanup.callback(self._stopped.set)
            self._site.recover()
            self._report_unreadable_runs()
            self._run_all(list(interrupted_rebuilds(self._site, self._settings)))
            try:
                self._withdraw()
                self._update()
                # Not after a mistyped name, when the advice to withdraw these would be wrong.
                self._report.unlisted += unlisted_tables(self._site, self._settings)
            except SettingsMismatch as mismatch:
                self._report_mismatch(mismatch)
            except REPORTED_ERRORS as error:
                if not (self._report.withdrawn or self._site.unreadable_runs):
                    raise
                # An exception would hide those from the caller.
                self._report.failures.append(Failure("publishing stopped", failure_text(error)))
            self._report.failures += disallowed_tables(self._site, self._settings)
            for upstream in self._upstreams.values():
                self._report.notes += upstream.notes()
        self._drop_repeats()
        return self._report

    def _drop_repeats(self) -> None:
        """Report a table once, even if it was rebuilt and then made from its source again."""
        report = self._report
        last = {(each.wiki, each.date, each.table): each for each in report.published}
        report.published = list(last.values())
        report.changes = list(dict.fromkeys(report.changes))

    def _report_unreadable_runs(self) -> None:
        for folder, problem in self._site.unreadable_runs.items():
            message = f"{problem} Until then, nothing is added to this run or withdrawn from it."
            self._report.failures.append(Failure(folder, message))

    def _report_mismatch(self, mismatch: SettingsMismatch) -> None:
        nothing = "Nothing else" if self._report.withdrawn else "Nothing"
        for failure in mismatch.failures:
            message = f"{failure.message} {nothing} was published or deleted."
            self._report.failures.append(Failure(failure.subject, message))

    def _withdraw(self) -> None:
        """Carry out the withdrawals. This comes first, so that no source can hold it up."""
        site, report = self._site, self._report
        requested = self._settings.requested_withdrawals()
        new = [withdrawal for withdrawal in requested if withdrawal not in site.withdrawals]
        # What is wrong with a source is reported later, when the jobs are planned.
        planner = JobPlanner(site, self._settings, self._upstream, PublishReport(report.site))
        check_withdrawals(new, site, self._settings, planner)
        report.failures += clear_unlisted_files([*site.withdrawals, *new], site)
        if new:
            site.add_withdrawals(new)
            self._settings = replace(self._settings, withdrawals=tuple(site.withdrawals))
            self._planner.settings = self._settings
        Withdrawer(site, self._settings, report).apply(self._run_all)

    def _update(self) -> None:
        earlier_failures = len(self._report.failures)
        jobs = self._planner.jobs()
        self._upkeep.may_delete = True
        all_sources_answered = len(self._report.failures) == earlier_failures
        for wiki in sorted(set(self._site.wikis) - {job.run.wiki for job in jobs}):
            jobs += change_jobs(self._site, self._settings, wiki)
        self._run_all(jobs)
        while jobs := self._planner.older_jobs():
            self._run_all(jobs)
        self._run_all(list(rebuild_jobs(self._site, self._settings)))
        for wiki in list(self._site.wikis):
            self._upkeep.finish_wiki(wiki)
            self._upkeep.report_problems(wiki)
        self._site.write_site_indexes()
        if all_sources_answered:
            self._site.clear_staging(keep=self._staging_to_keep)

    def _upstream(self, source: str) -> Upstream:
        if source not in self._upstreams:
            upstream = open_upstream(source, self._progress, contact=self._settings.base_url)
            self._upstreams[source] = self._cleanup.enter_context(closing(upstream))
        return self._upstreams[source]

    @cached_property
    def _runner(self) -> Runner:
        settings = self._settings
        runner: Runner
        if settings.scheduler:
            runner = DaskRunner(settings.scheduler, settings.jobs, settings.stall_seconds)
        else:
            slots = settings.jobs or min(machine.usable_cores(), _MOST_LOCAL_JOBS)
            self._memory = settings.memory or machine.default_memory() // slots
            runner = LocalRunner(slots, settings.stall_seconds)
        return self._cleanup.enter_context(closing(runner))

    def _run_all(self, jobs: list[Job]) -> None:
        if not jobs:
            return
        runner = self._runner
        jobs = [step for job in jobs for step in self._steps_of(job)]
        # No more jobs than this are started at once, which limits the disk space for downloads.
        window = runner.slots + max(job.upstream.lookahead if job.upstream else 0 for job in jobs)
        threads = self._cleanup.enter_context(closing(Workers(window)))
        waiting = deque(jobs)
        unfinished = Counter(job.run.wiki for job in jobs)
        counted_jobs = set(jobs)  # The progress bar does not count those that are added below.
        running: dict[Future[PublishedTable | Path], Job] = {}
        with self._progress.stage("publishing", len(jobs), "steps") as advance:
            while waiting or running:
                while waiting and len(running) < window:
                    job = waiting.popleft()
                    running[threads.pool.submit(self._execute, job, runner)] = job
                    if job.task:
                        self._site.set_status(job.run, job.table, "in-progress")
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job = running.pop(future)
                    if job in self._dump_of_part:
                        self._finish_part(job, future)
                    else:
                        self._finish_job(job, future)
                    if job in counted_jobs:
                        advance(1)
                    wiki = job.run.wiki
                    unfinished[wiki] -= 1
                    # Change sets are made before any old run is deleted.
                    if unfinished[wiki] == 0 and not isinstance(job.task, ChangeTask):
                        comparisons = list(change_jobs(self._site, self._settings, wiki))
                        waiting.extendleft(comparisons)
                        unfinished[wiki] = len(comparisons)
                    if unfinished[wiki] == 0:
                        self._upkeep.finish_wiki(wiki)

    def _steps_of(self, job: Job) -> list[Job]:
        """The job itself or, for an XML dump, the jobs for its parts."""
        if not isinstance(job, XmlJob):
            return [job]
        parts = job.parts_to_run(self._site)
        self._dump_of_part |= dict.fromkeys(parts, XmlProgress(job, running=len(parts)))
        return parts

    def _execute(self, job: Job, runner: Runner) -> PublishedTable | Path:
        """Make a job's files in staging. This runs on its own thread, and leaves the site alone.

        Returns what the task made, or the path of the namespaces file.
        """
        if not job.task:
            assert job.upstream and job.input
            staged = self._site.staging / NAMESPACES / job.run.layout.namespaces
            job.upstream.copy(job.input, staged)
            return staged
        if not job.task.result():
            task = job.task_with_source()
            resources = replace(task.resources, memory=self._memory)
            try:
                self._run_with_retries(replace(task, resources=resources), runner)
            finally:
                if isinstance(task, XmlPartTask):  # All parts together may not fit on the disk.
                    shutil.rmtree(task.downloads, ignore_errors=True)
        table = job.task.result()
        if not table:
            raise SqlnormError(
                f"the job left no result in {job.task.staging}. "
                "Check that all workers see the site at the same path."
            )
        if table.changes:
            return replace(table, changes=replace(table.changes, input_digest=job.input_digest))
        if not isinstance(job.task, XmlPartTask):
            require_rows(table, job.run.tables[job.table])
        return replace(table, input_digest=job.input_digest, updated=now())

    def _run_with_retries(self, task: Task, runner: Runner) -> None:
        failure = runner.run(task)
        tries = 1
        for pause in RETRY_SECONDS:
            if not (failure and failure.is_retryable) or self._stopped.wait(pause):
                break
            failure = runner.run(task)
            tries += 1
        if failure and tries > 1:
            raise SqlnormError(f"{failure.message} (tried {tries} times)")
        if failure:
            raise SqlnormError(failure.message)

    def _finish_job(self, job: Job, future: "Future[PublishedTable | Path]") -> None:
        """Add a job's files to the site, or report its failure."""
        try:
            result = future.result()
        except REPORTED_ERRORS as error:
            self._record_failure(job, failure_text(error))
            return
        run, task = job.run, job.task
        if isinstance(result, Path):
            self._site.add_namespaces(run, result)
            result.unlink()
            return
        assert task
        if result.changes:
            self._site.add_changes(run, task.table, result.changes, task.staged)
            if result.changes.file:
                self._report.changes.append(job.name)
            else:
                self._report.not_compared[job.name] = result.changes.why_not_comparable
        else:
            self._site.add_table(run, task.table, result, task.staged)
            self._report_published(run, task.table, result)
        task.clear()

    def _finish_part(self, job: Job, future: "Future[PublishedTable | Path]") -> None:
        """Note that a part of an XML dump has ended. After the last, add the dump to the site."""
        progress = self._dump_of_part.pop(job)
        dump = progress.job
        try:
            future.result()
        except REPORTED_ERRORS as error:
            assert job.input
            subject = f"{job.input.file_names[0]} of {job.name}"
            self._report.failures.append(Failure(subject, failure_text(error)))
            progress.has_failed = True
        progress.running -= 1
        if progress.running:
            return
        if not progress.has_failed:
            try:
                for name, table in dump.add_to(self._site).items():
                    self._report_published(dump.run, name, table)
                shutil.rmtree(dump.staging, ignore_errors=True)
                return
            except SqlnormError as error:
                self._report.failures.append(Failure(dump.name, failure_text(error)))
        self._site.set_status(dump.run, dump.table, "failed")
        self._staging_to_keep.add(dump.staging)

    def _report_published(self, run: RunManifest, name: str, table: PublishedTable) -> None:
        size = sum(file.size for file in table.files)
        self._report.published.append(Published(run.wiki, run.date, name, table.rows, size))

    def _record_failure(self, job: Job, message: str) -> None:
        """Report a failed job. The site gets no message, which may quote a path or a row."""
        subject = job.name
        if isinstance(job.task, ChangeTask):
            subject = f"the changes of {job.name}"
            self._upkeep.runs_to_keep.add(RunLayout(job.run.wiki, job.task.since).folder)
        self._report.failures.append(Failure(subject, message))
        if job.task:
            self._site.set_status(job.run, job.table, "failed")
            self._staging_to_keep.add(job.task.staging)
