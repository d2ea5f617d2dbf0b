"""Which jobs are due, in which order, and which runs have expired."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.download.client import CONNECTIONS
from sqlnorm.download.names import NAMESPACES
from sqlnorm.errors import SqlnormError
from sqlnorm.options import Options
from sqlnorm.publishing.change_task import COMPARABLE_FORMATS, ChangeTask
from sqlnorm.publishing.manifest import Run
from sqlnorm.publishing.origins import Input, Offer, Origin
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.publishing.report import Failure, PublishReport
from sqlnorm.publishing.settings import Choice, Settings
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.task import TableTask, Task
from sqlnorm.sinks.parts import parse_part_size
from sqlnorm.workers import Workers


@dataclass(frozen=True)
class Job:
    run: Run
    origin: Origin | None  # Neither is there for a change set, which is made from the site.
    input: Input | None
    task: Task | None = None  # Without one, the input is the run's namespaces file.
    recipe: str = ""

    @property
    def name(self) -> str:
        return f"{self.run.folder}:{self.task.table if self.task else NAMESPACES}"


@dataclass(frozen=True)
class Planner:
    site: Site
    settings: Settings
    origin_of: Callable[[str], Origin]
    report: PublishReport

    def jobs(self) -> list[Job]:
        """The wiki whose newest complete run is the oldest comes first; its runs, oldest first."""
        wikis = sorted(self._wikis(), key=lambda wiki: (self._complete_as_of(wiki), wiki))
        choices = {wiki: self.settings.choice_for(wiki) for wiki in wikis}
        origins = {wiki: self.origin_of(choice.source) for wiki, choice in choices.items()}

        keep = self.settings.keep

        def ask(wiki: str) -> list[Offer] | Failure:
            try:
                offers = origins[wiki].offers(wiki, choices[wiki].tables, self.settings.date)
            except (SqlnormError, OSError) as error:
                return Failure(wiki, str(error))
            # A run that the origin is still making does not count as one to keep.
            return offers[: keep and keep + sum(bool(offer.waiting) for offer in offers)]

        jobs: list[Job] = []
        offered: dict[str, set[str]] = {}
        with closing(Workers(CONNECTIONS)) as workers:
            for wiki, offers in zip(wikis, workers.map(ask, wikis), strict=True):
                if isinstance(offers, Failure):
                    self.report.failures.append(offers)
                    continue
                offered[wiki] = {name for o in offers for name in (*o.tables, *o.waiting)}
                for offer in reversed(offers):
                    jobs += self._due(wiki, offer, choices[wiki], origins[wiki])
        self._note_what_is_absent(offered, choices)
        return jobs

    def _wikis(self) -> set[str]:
        settings = self.settings
        if settings.wikis:
            return set(settings.wikis)
        return {
            *settings.wiki,
            *(self.origin_of(settings.source).wikis() if settings.source else ()),
        }

    def _complete_as_of(self, wiki: str) -> str:
        return next((run.date for run in self.site.runs(wiki) if run.status == "done"), "")

    def _note_what_is_absent(
        self, offered: dict[str, set[str]], choices: dict[str, Choice]
    ) -> None:
        """Not every wiki has every table. But a name that matches nothing at all is a slip."""
        failures = self.report.failures
        for wiki in offered:
            if not offered[wiki] and (wiki in self.settings.wikis or wiki in self.settings.wiki):
                failures.append(Failure(wiki, "its source has no run with a table to publish."))
        named = {table for wiki in offered for table in choices[wiki].named}
        if not failures:
            for table in sorted(named.difference(*offered.values())):
                failures.append(Failure(table, "no wiki has a table of this name."))
        if not failures and not any(offered.values()):
            failures.append(Failure("nothing to publish", "the source has no public table."))

    def _due(self, wiki: str, offer: Offer, choice: Choice, origin: Origin) -> Iterator[Job]:
        if self._would_expire(wiki, offer):
            return
        run = self.site.expect(wiki, offer.date, [*offer.tables, *offer.waiting])
        if offer.namespaces and not (run.namespaces and self.site.has(run, run.namespaces)):
            yield Job(run, origin, offer.namespaces)
        for name, item in sorted(offer.tables.items()):
            job, table = self._job(run, name, item, choice, origin), run.tables[name]
            if table.recipe == job.recipe and all(self.site.has(run, f) for f in table.files):
                self.report.up_to_date += 1
            else:
                yield job

    def _would_expire(self, wiki: str, offer: Offer) -> bool:
        """Then it is not worth making, unless it is on the site anyway."""
        newer = [run for run in self.site.runs(wiki) if run.date > offer.date]
        is_new = offer.date not in self.site.wikis[wiki]
        return is_new and _is_superseded(set(offer.tables), newer, self.settings.keep)

    def _job(self, run: Run, table: str, item: Input, choice: Choice, origin: Origin) -> Job:
        def own(columns: Sequence[str]) -> list[str]:
            return sorted(c.partition(".")[2] for c in columns if c.startswith(f"{table}."))

        settings, stem = self.settings, run.name_of(table)
        kept, dropped = own(choice.keep_columns), own(choice.drop_columns)
        privacy = Privacy(origin.is_live, table in choice.named, kept, dropped)
        size, endings = parse_part_size(settings.part_size), [t.ending for t in settings.targets]
        recipe = _digest(item.identity, sorted(endings), settings.level, size, kept, dropped)
        # A new release redoes no finished job, but must not continue an old one's parts.
        staging = self.site.staging / f"{stem}-{_digest(recipe, endings, __version__)}"
        task = TableTask(
            stem, table, "", staging, self._options, privacy, settings.targets, settings.level, size
        )
        return Job(run, origin, item, task, recipe)

    @property
    def _options(self) -> Options:
        settings = self.settings
        return Options(
            memory=settings.memory, temp_dir=settings.temp_dir or None, threads=settings.threads
        )

    def change_jobs(self, wiki: str) -> Iterator[Job]:
        """For when the wiki's tables have been made. A set outlives the run that it starts from."""
        if self.settings.wikis and wiki not in self.settings.wikis:
            return
        before: dict[str, Run] = {}
        for run in reversed(self.site.runs(wiki)):
            for name in run.done:
                if name in before and (job := self._change_job(before[name], run, name)):
                    yield job
                before[name] = run

    def _change_job(self, old: Run, run: Run, name: str) -> Job | None:
        table, paths = run.tables[name], [self._comparable(each, name) for each in (old, run)]
        recipe = _digest(old.date, old.tables[name].recipe, table.recipe)
        if (changes := table.changes) and changes.since > old.date:
            return None
        is_there = all(self.site.has(run, file) for file in table.change_files)
        if (changes and changes.recipe == recipe and is_there) or not (paths[0] and paths[1]):
            return None
        stem = run.name_of(name)
        staging = self.site.staging / f"{stem}-changes-{_digest(recipe, __version__)}"
        task = ChangeTask(
            stem, name, str(paths[1]), staging, self._options, since=old.date, old_source=paths[0]
        )
        return Job(run, None, None, task, recipe)

    def _comparable(self, run: Run, name: str) -> Path | None:
        formats = run.tables[name].files_by_format()
        files = next((formats[known] for known in COMPARABLE_FORMATS if known in formats), [])
        is_whole = files and all(self.site.has(run, file) for file in files)
        return self.site.path_of(run, files[0]) if is_whole else None


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def expired(runs: Sequence[Run], wanted: Sequence[str], keep: int | None) -> list[Run]:
    """Of runs that come the newest first."""
    return [
        run
        for place, run in enumerate(runs)
        if _is_superseded(set(run.done) & set(wanted), runs[:place], keep)
    ]


def _is_superseded(tables: set[str], newer: Sequence[Run], keep: int | None) -> bool:
    """A folder that is still filling looks like a complete run, so each table must be newer too."""
    complete = [run for run in newer if run.status == "done"]
    newer_tables = {name for run in complete for name in run.tables}
    return keep is not None and len(complete) >= keep and tables <= newer_tables
