"""Which jobs are due, and in which order."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.errors import SqlnormError
from sqlnorm.mirror.client import CONNECTIONS
from sqlnorm.options import Resources, parse_size_option
from sqlnorm.publishing.change_task import COMPARABLE_FORMATS, ChangeTask
from sqlnorm.publishing.config import Choice, PublishConfig
from sqlnorm.publishing.exposure import columns_to_drop
from sqlnorm.publishing.jobs import Job, digest
from sqlnorm.publishing.manifest import RunManifest
from sqlnorm.publishing.preflight import Preflight
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.publishing.retention import is_superseded, row_presence, tables_not_replaced
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.task import TableTask
from sqlnorm.publishing.upstream import Upstream, UpstreamRun
from sqlnorm.reports import Failure, PublishReport
from sqlnorm.runtime.workers import Workers
from sqlnorm.sinks.file_set import WriteOptions

_EXACT_FORMATS = ("mysql", "parquet")  # A table can be written again from these without loss.


@dataclass
class _Wiki:
    """What a wiki's source offers."""

    name: str
    choice: Choice
    upstream: Upstream
    newest: list[UpstreamRun]
    older: Iterator[UpstreamRun]  # Looked at once it is known how the newest turned out.
    withheld: Collection[str] = ()


@dataclass
class JobPlanner:
    """Compares the sources with the site, and makes the jobs that are due."""

    site: Site
    settings: PublishConfig
    upstream_of: Callable[[str], Upstream]
    report: PublishReport
    _wikis: list[_Wiki] = field(default_factory=list)

    def jobs(self) -> list[Job]:
        """The jobs of the newest runs. Raises SettingsMismatch before it changes the site.

        The wiki whose newest complete run is the oldest comes first; its runs, oldest first.
        """
        preflight = Preflight(self.site, self.settings, self.upstream_of)
        unconfirmed = preflight.check_sections()
        unreachable = self._list_sources()
        absent = set() if unreachable else self._absent_tables()
        preflight.check_tables(absent)
        offered = [
            self._job(wiki, offer, name)
            for wiki in self._wikis
            for offer in wiki.newest
            for name in offer.tables
        ]
        preflight.check_columns(offered, unreachable)
        self._report_what_is_absent(absent)
        jobs: list[Job] = []
        for wiki in self._wikis:
            self._withhold(wiki, preflight.tables_in_doubt(wiki.name, unconfirmed), unconfirmed)
            for offer in reversed(wiki.newest):
                if self._is_on_site(wiki, offer) or self._would_be_kept(wiki, offer):
                    jobs += self._due(wiki, offer)
        return jobs

    def older_jobs(self) -> list[Job]:
        """The jobs of each wiki's next older run that is still needed. Call it until none come."""
        jobs: list[Job] = []
        for wiki in self._wikis:
            try:
                jobs += self._next_older(wiki)
            except (SqlnormError, OSError) as error:
                message = f"cannot check whether its older runs are needed: {error}"
                self.report.failures.append(Failure(wiki.name, message))
                wiki.older = iter(())
        return jobs

    def _list_sources(self) -> list[str]:
        """Ask each wiki's source for its newest runs. Returns the wikis for which that failed."""
        names = sorted(self._wiki_names(), key=lambda name: (self._complete_as_of(name), name))
        choices = {name: self.settings.choice_for(name) for name in names}
        upstreams, failures = {}, []
        for name, choice in choices.items():
            try:
                upstreams[name] = self.upstream_of(choice.source)
            except (SqlnormError, OSError) as error:
                if choice.source == self.settings.source:
                    raise
                failures.append(Failure(name, str(error)))

        def ask(name: str) -> _Wiki | Failure:
            upstream, choice = upstreams[name], choices[name]
            offers = upstream.offers(name, choice.tables, self.settings.date)
            try:
                newest = _take_finished(offers, 1 if upstream.is_mirror else self.settings.keep)
            except (SqlnormError, OSError) as error:
                return Failure(name, str(error))
            return _Wiki(name, choice, upstream, newest, offers)

        with closing(Workers(CONNECTIONS)) as workers:
            answers = list(workers.map(ask, upstreams))
        self._wikis = [answer for answer in answers if isinstance(answer, _Wiki)]
        failures += [answer for answer in answers if isinstance(answer, Failure)]
        self.report.failures += failures
        for wiki in self._wikis:
            for path, problem in wiki.upstream.misdated(wiki.name, wiki.choice.tables).items():
                message = f"not published, as {problem}. Rename the file, or remove it."
                self.report.failures.append(Failure(path, message))
        return [failure.subject for failure in failures]

    def _wiki_names(self) -> set[str]:
        settings = self.settings
        if settings.wikis:
            return set(settings.wikis)
        return {
            *settings.wiki,
            *(self.upstream_of(settings.source).wikis() if settings.source else ()),
        }

    def _complete_as_of(self, wiki: str) -> str:
        return next((run.date for run in self.site.runs(wiki) if run.status == "done"), "")

    def _absent_tables(self) -> set[str]:
        """The named tables that no wiki has. It is usual for one wiki to lack some."""
        absent = {table for wiki in self._wikis for table in wiki.choice.named}
        for wiki in self._wikis:
            offers = wiki.newest
            if absent and not (wiki.upstream.is_mirror or wiki.upstream.is_live):
                offers = list(wiki.upstream.offers(wiki.name, sorted(absent), self.settings.date))
            absent -= {name for offer in offers for name in (*offer.tables, *offer.waiting)}
        return absent

    def _report_what_is_absent(self, tables: Collection[str]) -> None:
        failures = self.report.failures
        for wiki in self._wikis:
            if not wiki.newest and wiki.name in (*self.settings.wikis, *self.settings.wiki):
                message = "its source has no run with a table to publish."
                failures.append(Failure(wiki.name, message))
        if not failures:
            failures += [Failure(t, "no wiki has a table of this name.") for t in sorted(tables)]
        if not failures and not any(wiki.newest for wiki in self._wikis):
            failures.append(Failure("nothing to publish", "the source has no public table."))

    def _withhold(self, wiki: _Wiki, tables: set[str], unconfirmed: dict[str, str]) -> None:
        wiki.withheld = tables
        if offered := sorted(tables & {name for offer in wiki.newest for name in offer.tables}):
            sections = "; ".join(f"[wiki.{name}]: {why}" for name, why in unconfirmed.items())
            message = (
                f"did not publish {', '.join(offered)}, because a section that may be meant for "
                f"this wiki could not be checked. {sections}"
            )
            self.report.failures.append(Failure(wiki.name, message))

    def _next_older(self, wiki: _Wiki) -> list[Job]:
        if not wiki.newest:
            return []
        date = wiki.newest[-1].date
        is_oldest = all(run.date >= date for run in self.site.runs(wiki.name))
        if wiki.upstream.is_mirror and is_oldest and not self._empty_after(wiki, ""):
            return []  # This spares the mirror a request for each of its runs.
        for offer in wiki.older:
            if self._is_older_run_needed(wiki, offer) and (jobs := list(self._due(wiki, offer))):
                return jobs
        return []

    def _is_older_run_needed(self, wiki: _Wiki, offer: UpstreamRun) -> bool:
        if self._is_on_site(wiki, offer):
            run = self.site.wikis[wiki.name][offer.date]
            has_rows = dict.fromkeys(offer.tables, True) | row_presence(run)
            newer = self.site.complete_after(wiki.name, offer.date)
            return not is_superseded(has_rows, newer, self.settings.keep)
        if wiki.upstream.is_mirror:
            return self._any_has_rows(wiki, offer, self._empty_after(wiki, offer.date))
        return self._would_be_kept(wiki, offer)

    def _is_on_site(self, wiki: _Wiki, offer: UpstreamRun) -> bool:
        return any(run.date == offer.date for run in self.site.runs(wiki.name))

    def _would_be_kept(self, wiki: _Wiki, offer: UpstreamRun) -> bool:
        """If not, the run is not worth making."""
        newer, keep = self.site.complete_after(wiki.name, offer.date), self.settings.keep
        if keep is None or not is_superseded(dict.fromkeys(offer.tables, False), newer, keep):
            return True
        doubtful = tables_not_replaced(dict.fromkeys(offer.tables, True), newer, keep)
        return self._any_has_rows(wiki, offer, doubtful)

    def _empty_after(self, wiki: _Wiki, date: str) -> set[str]:
        """The tables that newer runs on the site have, but only without rows."""
        newer = [run for run in self.site.runs(wiki.name) if run.date > date]
        tables = [pair for run in newer for pair in row_presence(run).items()]
        return {name for name, _ in tables} - {name for name, has_rows in tables if has_rows}

    def _any_has_rows(self, wiki: _Wiki, offer: UpstreamRun, tables: Collection[str]) -> bool:
        for name in sorted(offer.tables.keys() & tables):
            try:
                if self._job(wiki, offer, name).has_rows(self.site):
                    return True
            except (SqlnormError, OSError) as error:
                message = f"cannot tell whether it has rows that newer runs lack: {error}"
                self.report.failures.append(Failure(f"{wiki.name}/{offer.date}:{name}", message))
        return False

    def _due(self, wiki: _Wiki, offer: UpstreamRun) -> Iterator[Job]:
        run = self.site.expect(wiki.name, offer.date, [*offer.tables, *offer.waiting])
        if offer.namespaces and not (run.namespaces and self.site.has(run, run.namespaces)):
            yield Job(run, wiki.upstream, offer.namespaces)
        for name in sorted(offer.tables.keys() - wiki.withheld):
            if (job := self._job(wiki, offer, name)).is_finished(self.site):
                self.report.up_to_date += 1
            else:
                yield job

    def _job(self, wiki: _Wiki, offer: UpstreamRun, table: str) -> Job:
        run = self.site.wikis.get(wiki.name, {}).get(offer.date) or RunManifest(
            wiki.name, offer.date
        )
        choice, item = wiki.choice, offer.tables[table]
        kept, dropped = choice.kept_in(table), choice.dropped_from(table)
        privacy = Privacy(wiki.upstream.is_live, table in choice.named, kept, dropped)
        job = self._table_job(run, table, "", item.identity, privacy)
        return replace(job, upstream=wiki.upstream, input=item)

    def _table_job(
        self, run: RunManifest, table: str, source: str, identity: str, privacy: Privacy
    ) -> Job:
        settings, stem = self.settings, run.name_of(table)
        targets, level = settings.targets, settings.level
        size, endings = (
            parse_size_option("--part-size", settings.part_size),
            [t.ending for t in targets],
        )
        recipe = digest(identity, sorted(endings), level, size, privacy.kept, privacy.dropped)
        # A new release redoes no finished job, but must not continue an old one's parts.
        staging = self.site.staging / f"{stem}-{digest(recipe, endings, __version__)}"
        task = TableTask(
            stem,
            table,
            source,
            staging,
            self._resources,
            privacy,
            WriteOptions(targets, level),
            size,
        )
        return Job(run, None, None, task, recipe)

    def redaction_jobs(self) -> Iterator[Job]:
        """Jobs that write a table again from the site's own files, less its dropped columns."""
        for wiki in filter(self.settings.covers, sorted(self.site.wikis)):
            choice = self.settings.choice_for(wiki)
            for run in self.site.runs(wiki):
                for name, table in run.done.items():
                    dropped = columns_to_drop(run, name, choice)
                    if dropped and (path := self._first_file(run, name, _EXACT_FORMATS)):
                        privacy = Privacy(is_live=False, was_named=True, kept=[], dropped=dropped)
                        yield self._table_job(run, name, str(path), table.recipe, privacy)

    @property
    def _resources(self) -> Resources:
        settings = self.settings
        return Resources(
            memory=settings.memory, temp_dir=settings.temp_dir or None, threads=settings.threads
        )

    def change_jobs(self, wiki: str) -> Iterator[Job]:
        """For when the wiki's tables have been made. A set outlives the run that it starts from."""
        if not self.settings.covers(wiki):
            return
        before: dict[str, RunManifest] = {}
        for run in reversed(self.site.runs(wiki)):
            for name in run.done:
                if name in before and (job := self._change_job(before[name], run, name)):
                    yield job
                before[name] = run

    def _change_job(self, old: RunManifest, run: RunManifest, name: str) -> Job | None:
        table = run.tables[name]
        paths = [self._first_file(each, name, COMPARABLE_FORMATS) for each in (old, run)]
        recipe = digest(old.date, old.tables[name].recipe, table.recipe)
        if (changes := table.changes) and changes.since > old.date:
            return None
        is_there = all(self.site.has(run, file) for file in table.change_files)
        if (changes and changes.recipe == recipe and is_there) or not (paths[0] and paths[1]):
            return None
        stem = run.name_of(name)
        staging = self.site.staging / f"{stem}-changes-{digest(recipe, __version__)}"
        task = ChangeTask(
            stem, name, str(paths[1]), staging, self._resources, since=old.date, old_source=paths[0]
        )
        return Job(run, None, None, task, recipe)

    def _first_file(self, run: RunManifest, name: str, wanted: Sequence[str]) -> Path | None:
        """The table's first part in the first of these formats that it has, if none is missing."""
        formats = run.tables[name].files_by_format()
        files = next((formats[known] for known in wanted if known in formats), [])
        is_whole = files and all(self.site.has(run, file) for file in files)
        return self.site.path_of(run, files[0]) if is_whole else None


def _take_finished(offers: Iterator[UpstreamRun], count: int | None) -> list[UpstreamRun]:
    """The next offers, up to `count` finished ones. A run that is still being made is extra."""
    taken = []
    for offer in offers:
        taken.append(offer)
        if sum(not each.waiting for each in taken) == count:
            break
    return taken
