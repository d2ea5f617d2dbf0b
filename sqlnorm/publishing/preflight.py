"""Checks the names in the settings against the sources, before anything is published."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlnorm.errors import SqlnormError
from sqlnorm.messages import did_you_mean, listed, named
from sqlnorm.mirror.xml_dumps import XML_DUMPS, with_successors
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.failures import REPORTED_ERRORS, failure_text
from sqlnorm.publishing.jobs import Job
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.upstream import Upstream
from sqlnorm.publishing.xml_tables import column_names_of
from sqlnorm.reports import Failure
from sqlnorm.schema import releases
from sqlnorm.schema.drift import DEAD_COLUMNS
from sqlnorm.schema.public_tables import PUBLIC_TABLES


class SettingsMismatch(SqlnormError):
    """Settings name things that the sources lack, so nothing may be published or deleted."""

    def __init__(self, failures: Sequence[Failure]) -> None:
        super().__init__(failures[0].message)
        self.failures = failures


def no_such_table(table: str) -> str:
    """The message for a table that the settings name, and that no source has."""
    known = PUBLIC_TABLES | XML_DUMPS.keys()
    hint = "" if table in known else did_you_mean(table, known)
    problem = (
        f"no wiki in the source has a table {named(table)}.{hint} "
        "Check --table, or `tables` and `extra_tables` in the TOML file."
    )
    return with_successors(problem, [table])


def _no_such_column(setting: str, column: str, columns: Sequence[str]) -> str:
    table, _, name = column.partition(".")
    return f"{setting} names {named(name)}, but {named(table)} has only {listed(columns)}."


def raise_for_mismatches(mismatches: Mapping[str, str]) -> None:
    """Raise SettingsMismatch if there are any. Each is a message, under its subject."""
    if mismatches:
        raise SettingsMismatch([Failure(subject, text) for subject, text in mismatches.items()])


@dataclass(frozen=True)
class Preflight:
    """Checks names in the settings. Each check raises SettingsMismatch if one matches nothing."""

    site: Site
    settings: PublishConfig
    upstream_of: Callable[[str], Upstream]

    def check_sections(self) -> dict[str, str]:
        """Check each section's wiki. Returns the error for each whose source cannot be asked."""
        mismatches, unconfirmed = {}, {}
        for wiki in self.settings.wiki:
            try:
                if not self._exists(wiki):
                    mismatches[f"[wiki.{wiki}]"] = (
                        "its source has no wiki of this name. Correct the section, or remove it."
                    )
            except REPORTED_ERRORS as error:
                unconfirmed[wiki] = failure_text(error)
        raise_for_mismatches(mismatches)
        return unconfirmed

    def _exists(self, wiki: str) -> bool:
        settings = self.settings
        source = settings.for_wiki(wiki).source
        upstream = self.upstream_of(source)
        if upstream.is_live:  # A database is published under whatever name it is given.
            return source != settings.source or wiki in (settings.wikis or upstream.wikis())
        return any(run.done for run in self.site.all_runs(wiki)) or upstream.has_wiki(wiki)

    def tables_to_withhold(self, wiki: str, unconfirmed: Collection[str]) -> set[str]:
        """The wiki's tables that an unconfirmed section would restrict, if it is misspelled."""
        settings, restricted = self.settings, set[str]()
        own = settings.for_wiki(wiki)
        for name in unconfirmed:
            other = settings.for_wiki(name)
            if name != wiki and name not in settings.wikis and other.source == own.source:
                dropped = set(other.drop_columns) - set(own.drop_columns)
                restricted |= {column.partition(".")[0] for column in dropped}
                if wiki not in settings.wiki:
                    restricted |= set(own.tables) - set(other.listed_tables)
        return restricted

    def check_tables(self, absent: Collection[str]) -> None:
        """Check the named tables that no source has. A public or published one is no mistake."""
        unknown = set(absent) - PUBLIC_TABLES - XML_DUMPS.keys() - self._tables_on_site()
        raise_for_mismatches({table: no_such_table(table) for table in sorted(unknown)})

    def _tables_on_site(self) -> set[str]:
        return {name for run in self.site.every_run() for name in run.done}

    def check_columns(self, jobs: Sequence[Job], unreachable: Collection[str]) -> None:
        """Check the columns in `drop_columns` and `keep_columns`.

        `jobs` has a job for each table of the sources, even a finished one. `unreachable` names
        the wikis whose source could not be asked.
        """
        mismatches = {}
        for setting, column, wiki in self._column_settings():
            table, _, name = column.partition(".")
            if self._is_withdrawn(table, wiki):
                continue
            if dump := XML_DUMPS.get(table):
                if name.lower() not in column_names_of(dump):
                    mismatches[column] = _no_such_column(setting, column, column_names_of(dump))
                continue
            if self._is_published(table, name, wiki):
                continue
            table_jobs = [job for job in jobs if job.table == table]
            if wiki:
                table_jobs = [job for job in table_jobs if job.run.wiki == wiki]
            if table_jobs:
                columns = self._columns_if_lacking(name, table_jobs)
                if columns is not None:
                    mismatches[column] = _no_such_column(setting, column, columns)
                continue
            may_be_unseen = wiki in unreachable if wiki else bool(unreachable)
            if not (may_be_unseen or table in self._tables_on_site() or _is_standard(table, name)):
                mismatches[column] = f"{setting} names it, but the source has no such table."
        raise_for_mismatches(mismatches)

    def _is_withdrawn(self, table: str, wiki: str | None) -> bool:
        """Whether the table is withdrawn from one wiki or, for None, from any."""
        wikis = [wiki] if wiki else [each.wiki for each in self.settings.withdrawals]
        return any(self.settings.for_wiki(each).is_withdrawn(table) for each in wikis)

    def _is_published(self, table: str, column: str, wiki: str | None) -> bool:
        """Whether the site has this column, in one wiki or, for None, in any."""
        wikis = [wiki] if wiki else list(self.site.wikis)
        runs = [run for each in wikis for run in self.site.all_runs(each) if table in run.tables]
        published = {name.lower() for run in runs for name in run.tables[table].column_names}
        return column.lower() in published

    def _column_settings(self) -> Iterator[tuple[str, str, str | None]]:
        """Each setting's name, a TABLE.COLUMN in it, and its section's wiki, if any."""
        settings = self.settings
        for setting in ("drop_columns", "keep_columns"):
            for column in getattr(settings, setting):
                yield setting, column, None
            for wiki, section in settings.wiki.items():
                if settings.covers(wiki):
                    for column in section.get(setting, []):
                        yield setting, column, wiki

    def _columns_if_lacking(self, name: str, jobs: Sequence[Job]) -> list[str] | None:
        """The columns that these tables have, if all could be read and none has this one."""
        found: list[str] = []
        tables_read = 0
        # Finished tables come first, as they need no download.
        for job in sorted(jobs, key=lambda job: not job.is_finished(self.site)):
            with suppress(*REPORTED_ERRORS):  # The job will report it.
                found += job.column_names(self.site)
                tables_read += 1
            if name.lower() in map(str.lower, found):
                return None
        return list(dict.fromkeys(found)) if tables_read == len(jobs) else None


def _is_standard(table: str, column: str) -> bool:
    """Whether MediaWiki has, or once had, this column."""
    history = releases.history(table)
    return column in DEAD_COLUMNS or any(reference.table.find(column) for reference in history)
