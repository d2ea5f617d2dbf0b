"""Has the due jobs run, and lands what they made.

Downloads happen here and not in the tasks, so that a mirror sees three connections however large
the cluster is.
"""

import threading
from collections import Counter, deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sqlnorm.errors import SqlnormError
from sqlnorm.mirror.names import NAMESPACES, date_problem
from sqlnorm.progress import Progress
from sqlnorm.publishing.change_task import ChangeTask
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.exposure import exposures
from sqlnorm.publishing.jobs import Job
from sqlnorm.publishing.manifest import PublishedTable, RunManifest, now
from sqlnorm.publishing.plan import JobPlanner
from sqlnorm.publishing.preflight import SettingsMismatch
from sqlnorm.publishing.retention import is_superseded, row_presence, tables_not_replaced
from sqlnorm.publishing.runners import DaskRunner, LocalRunner, Runner
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.task import Task
from sqlnorm.publishing.upstream import Upstream, open_upstream
from sqlnorm.reports import Failure, Published, PublishReport
from sqlnorm.runtime import machine
from sqlnorm.runtime.workers import Workers

RETRY_SECONDS: tuple[float, ...] = (1, 10)
_MOST_LOCAL_JOBS = 4  # Each uses every core when it can, and they share the memory.


class Publisher:
    """Brings one site up to date."""

    def __init__(self, site: Site, settings: PublishConfig, progress: Progress) -> None:
        self._site, self._settings, self._progress = site, settings, progress
        self._report = PublishReport(settings.output)
        self._planner = JobPlanner(site, settings, self._upstream, self._report)
        self._upstreams: dict[str, Upstream] = {}
        self._cleanup = ExitStack()
        self._stopped = threading.Event()
        self._memory = settings.memory
        self._worth_resuming: set[Path] = set()
        self._still_needed: set[str] = set()  # Runs that a failed change set starts from.
        self._is_intact: dict[str, bool] = {}  # By run. Checked before an older run is deleted.

    def publish(self) -> PublishReport:
        """Do all that is due. A failure is put in the report, and not raised."""
        with self._cleanup:
            self._cleanup.callback(self._stopped.set)
            self._site.recover()
            try:
                self._update(self._planner.jobs())
            except SettingsMismatch as mismatch:
                self._report.failures += mismatch.failures
            self._report.failures += exposures(self._site, self._settings)
            for upstream in self._upstreams.values():
                self._report.notes += upstream.notes()
        return self._report

    def _update(self, jobs: list[Job]) -> None:
        is_plan_whole = not self._report.failures
        self._remove_tables()
        for wiki in sorted(set(self._site.wikis) - {job.run.wiki for job in jobs}):
            jobs += self._planner.change_jobs(wiki)
        self._run_all(jobs)
        while jobs := self._planner.older_jobs():
            self._run_all(jobs)
        self._run_all(list(self._planner.redaction_jobs()))
        for wiki in list(self._site.wikis):
            self._tidy(wiki)
            self._report_losses(wiki)
            self._report_extra_runs(wiki)
        self._site.write_top()
        if is_plan_whole:
            self._site.clear_staging(but=self._worth_resuming)

    def _remove_tables(self) -> None:
        for wiki in filter(self._settings.covers, sorted(self._site.wikis)):
            unwanted = self._settings.choice_for(wiki).remove_tables
            for run in self._site.all_runs(wiki):
                for name in sorted(run.tables.keys() & unwanted):
                    self._site.remove_table(run, name)
                    self._report.deleted.append(f"{run.folder}:{name}")

    def _upstream(self, source: str) -> Upstream:
        if source not in self._upstreams:
            upstream = self._cleanup.enter_context(closing(open_upstream(source, self._progress)))
            self._upstreams[source] = upstream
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
        # No more than this are under way, which bounds the disk that downloads take.
        window = runner.slots + max(job.upstream.lookahead if job.upstream else 0 for job in jobs)
        threads = self._cleanup.enter_context(closing(Workers(window)))
        waiting, left = deque(jobs), Counter(job.run.wiki for job in jobs)
        counted = set(map(id, jobs))
        running: dict[Future[PublishedTable | Path], Job] = {}
        with self._progress.stage("publishing", len(jobs), "steps") as advance:
            while waiting or running:
                while waiting and len(running) < window:
                    job = waiting.popleft()
                    running[threads.pool.submit(self._make, job, runner)] = job
                    if job.task:
                        self._site.mark(job.run, job.task.table, "in-progress")
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._finish(job := running.pop(future), future)
                    advance(id(job) in counted)
                    wiki = job.run.wiki
                    left[wiki] -= 1
                    # Change sets are made before any old run is deleted.
                    if not left[wiki] and not isinstance(job.task, ChangeTask):
                        waiting.extendleft(changes := list(self._planner.change_jobs(wiki)))
                        left[wiki] = len(changes)
                    if not left[wiki]:
                        self._tidy(wiki)

    def _make(self, job: Job, runner: Runner) -> PublishedTable | Path:
        """On a thread of its own, which leaves the site alone."""
        if not (task := job.task):
            assert job.upstream and job.input
            staged = self._site.staging / NAMESPACES / job.run.name_of(NAMESPACES)
            job.upstream.copy(job.input, staged)
            return staged
        if not task.result():
            task = job.task_with_source()
            self._convert(
                replace(task, resources=replace(task.resources, memory=self._memory)), runner
            )
        if not (table := task.result()):
            raise SqlnormError(f"it left nothing in {task.staging}. Do all workers share it?")
        if table.changes:
            return replace(table, changes=replace(table.changes, recipe=job.recipe))
        if not table.rows and job.run.tables[task.table].rows:
            task.clear()
            raise SqlnormError(
                "its source has no rows now, so the published rows were kept. "
                "To publish the empty table, delete the run's folder."
            )
        return replace(table, recipe=job.recipe, updated=now())

    def _convert(self, task: Task, runner: Runner) -> None:
        for tries, pause in enumerate((*RETRY_SECONDS, None), 1):
            outcome = runner.run(task)
            if not outcome.error:
                return
            if not outcome.may_pass or pause is None or self._stopped.wait(pause):
                raise SqlnormError(outcome.error + f" (tried {tries} times)" * (tries > 1))

    def _finish(self, job: Job, future: "Future[PublishedTable | Path]") -> None:
        run, task = job.run, job.task
        try:
            made = future.result()
        except (SqlnormError, OSError) as error:
            # The site says only that it failed: a message may quote a path, a server or a row.
            subject = f"the changes of {job.name}" if isinstance(task, ChangeTask) else job.name
            self._report.failures.append(Failure(subject, str(error)))
            if task:
                self._site.mark(run, task.table, "failed")
                self._worth_resuming.add(task.staging)
            if isinstance(task, ChangeTask):
                self._still_needed.add(f"{run.wiki}/{task.since}")
            return
        if isinstance(made, Path):
            self._site.land_namespaces(run, made)
            made.unlink()
        elif task and made.changes:
            self._site.land_changes(run, task.table, made, task.staged)
            task.clear()
            self._report.changes += [job.name] * len(made.change_files)
        elif task:
            self._site.land(run, task.table, made, task.staged)
            task.clear()
            size = sum(file.size for file in made.files)
            self._report.published.append(
                Published(run.wiki, run.date, task.table, made.rows, size)
            )

    def _tidy(self, wiki: str) -> None:
        if self._settings.covers(wiki):
            for run in self._site.runs(wiki):
                if run.folder not in self._still_needed and self._has_expired(run):
                    self._site.retire(run)
                    self._report.deleted.append(run.folder)
        for run in self._site.runs(wiki):
            self._site.forget_lost_changes(run)
            if not self._site.lost(run):  # A torrent is made from the files.
                self._site.settle(run)

    def _has_expired(self, run: RunManifest) -> bool:
        has_rows, keep = row_presence(run), self._settings.keep
        newer = self._site.complete_after(run.wiki, run.date)
        if not is_superseded(has_rows, newer, keep):
            return False
        return is_superseded(has_rows, list(filter(self._check_files, newer)), keep)

    def _check_files(self, run: RunManifest) -> bool:
        if run.folder not in self._is_intact:
            damaged = self._site.damaged(run)
            self._is_intact[run.folder] = not damaged
            for file in damaged:
                message = f"{file.name} has the wrong checksum. Delete it and publish again."
                self._report.failures.append(Failure(run.folder, message))
        return self._is_intact[run.folder]

    def _report_extra_runs(self, wiki: str) -> None:
        """Runs with an impossible date, and runs that stay although `keep` newer ones exist."""
        if not self._settings.covers(wiki):
            return
        keep = self._settings.keep
        for run in self._site.all_runs(wiki):
            newer = self._site.complete_after(wiki, run.date) if keep else []
            if problem := date_problem(run.date):
                message = f"{problem}, so the site no longer lists this run. Delete its folder."
                self._report.failures.append(Failure(run.folder, message))
            elif keep and len(newer) >= keep:
                self._note_if_kept(run, tables_not_replaced(row_presence(run), newer, keep))

    def _note_if_kept(self, run: RunManifest, tables: list[str]) -> None:
        if tables:
            note = f"{run.folder}, as in newer runs these are missing or empty: {', '.join(tables)}"
            self._report.kept.append(note)

    def _report_losses(self, wiki: str) -> None:
        """Files that went missing, and that no job has made again."""
        for run in self._site.runs(wiki):
            if lost := self._site.lost(run):
                message = (
                    f"{lost[0].name} is missing or cut, and was not made again. "
                    "Restore it, publish from a source that has this run, or delete its folder."
                )
                self._report.failures.append(Failure(run.folder, message))
