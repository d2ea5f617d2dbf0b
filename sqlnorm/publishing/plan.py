"""Decides which tables of the sources have to be published, and in which order."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from sqlnorm.messages import named
from sqlnorm.mirror.client import CONNECTIONS
from sqlnorm.mirror.layout import RunLayout
from sqlnorm.mirror.xml_dumps import requested_as, with_successors
from sqlnorm.publishing.config import PublishConfig, WikiSettings
from sqlnorm.publishing.failures import REPORTED_ERRORS, failure_text
from sqlnorm.publishing.jobs import Job, table_job
from sqlnorm.publishing.manifest import RunManifest
from sqlnorm.publishing.newest_runs import newest_runs
from sqlnorm.publishing.preflight import Preflight, no_such_table
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.publishing.retention import is_superseded, row_presence, tables_not_replaced
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.upstream import Upstream, UpstreamRun, XmlInput
from sqlnorm.publishing.xml_jobs import XmlJobMaker
from sqlnorm.reports import Failure, PublishReport
from sqlnorm.runtime.workers import Workers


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
            maker = XmlJobMaker(self.site, self.settings, wiki.upstream)
            return maker.job(run, table, job_input)
        privacy = Privacy(
            is_live=wiki.upstream.is_live,
            was_named=requested_as(table) in wiki.settings.named_tables,
            kept=wiki.settings.kept_in(table),
            dropped=wiki.settings.dropped_from(table),
            may_lack=wiki.settings.withdrawn_from(table),
        )
        job = table_job(self.site, self.settings, run, table, job_input, privacy)
        return replace(job, upstream=wiki.upstream, input=job_input)
