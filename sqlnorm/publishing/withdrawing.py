"""Takes withdrawn tables and columns off a site. It needs no source for that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlnorm.messages import abridged, listed
from sqlnorm.mirror.xml_dumps import XML_DUMPS, requested_as
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.jobs import Job
from sqlnorm.publishing.manifest import RunManifest
from sqlnorm.publishing.plan import JobPlanner
from sqlnorm.publishing.preflight import raise_for_mismatches
from sqlnorm.publishing.rebuild_jobs import rebuild_job
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.withdrawals import Withdrawal
from sqlnorm.publishing.xml_jobs import XmlJob
from sqlnorm.publishing.xml_tables import descriptions_of
from sqlnorm.reports import Failure, PublishReport

_MOST_WIKIS_NAMED = 5


def check_withdrawals(
    withdrawals: Sequence[Withdrawal], site: Site, settings: PublishConfig, planner: JobPlanner
) -> None:
    """Raise SettingsMismatch unless each one names something that is, or would be, published."""
    mismatches = {}
    source_jobs = None
    for withdrawal in withdrawals:
        subject = f"cannot withdraw {withdrawal}"
        wikis = _wikis_with(withdrawal, site)
        others = [wiki for wiki in wikis if not settings.covers(wiki)]
        if others and not withdrawal.wiki:
            mismatches[subject] = (
                f"it would also be deleted from {abridged(others, _MOST_WIKIS_NAMED)}, which "
                "--wiki or `wikis` does not name. "
                f"Name those too, or write WIKI:{withdrawal} for one wiki."
            )
        elif not wikis:
            if source_jobs is None:
                source_jobs = planner.source_jobs()
            if not any(_would_publish(job, withdrawal, site) for job in source_jobs):
                kind = "column" if withdrawal.column else "table"
                mismatches[subject] = (
                    f"the site has no such {kind}, and would get none from its source. "
                    "Check the name."
                )
                mismatches |= {each.subject: each.message for each in planner.report.failures}
    raise_for_mismatches(mismatches)


def _wikis_with(withdrawal: Withdrawal, site: Site) -> list[str]:
    return [
        wiki
        for wiki in filter(withdrawal.is_for_wiki, sorted(site.wikis))
        if any(
            _matches(withdrawal, name, table.column_names)
            for run in site.all_runs(wiki)
            for name, table in run.tables.items()
        )
    ]


def _matches(withdrawal: Withdrawal, table: str, columns: Sequence[str]) -> bool:
    has_column = not withdrawal.column or withdrawal.column in map(str.lower, columns)
    return withdrawal.is_for_table(table) and has_column


def _would_publish(job: Job, withdrawal: Withdrawal, site: Site) -> bool:
    if not withdrawal.is_for_wiki(job.run.wiki) or job.table != requested_as(withdrawal.table):
        return False
    if isinstance(job, XmlJob):
        dump = XML_DUMPS[job.dump]
        tables = [description.table for description in descriptions_of(dump)]
        return any(
            _matches(withdrawal, dump.name_on_site(table.name), table.column_names)
            for table in tables
        )
    return not withdrawal.column or _matches(withdrawal, job.table, job.column_names(site))


def clear_unlisted_files(withdrawals: Sequence[Withdrawal], site: Site) -> list[Failure]:
    """Delete the files of these tables that no manifest lists, if sqlnorm made them.

    Returns a failure for each other file with such a name.
    """
    failures = []
    for withdrawal in withdrawals:
        for wiki in filter(withdrawal.is_for_wiki, sorted(site.wikis)):
            for run in site.all_runs(wiki):
                for name in site.clear_unlisted_files(run, withdrawal.is_for_table):
                    message = (
                        f"{name} may hold {withdrawal}, which is withdrawn. It was left alone, as "
                        "sqlnorm has no record of making it. Delete it, or move it off the site."
                    )
                    failures.append(Failure(run.folder, message))
    return failures


@dataclass(frozen=True)
class Withdrawer:
    """Applies the withdrawals in force to every run. It can be interrupted and run again."""

    site: Site
    settings: PublishConfig
    report: PublishReport

    def apply(self, run_jobs: Callable[[list[Job]], None]) -> None:
        """Delete the withdrawn tables, and write others again without their withdrawn columns."""
        jobs = [
            job
            for run in self.site.every_run()
            for name in sorted(run.tables)
            if (job := self._delete_or_plan(run, name))
        ]
        if self.report.withdrawn:
            self.site.write_site_indexes()
        columns = {job: self._withdrawn_columns(job.run, job.table) for job in jobs}
        run_jobs(jobs)
        for job in jobs:
            if not self._withdrawn_columns(job.run, job.table):
                self.report.withdrawn += [f"{job.name}.{column}" for column in columns[job]]

    def _withdrawn_columns(self, run: RunManifest, name: str) -> list[str]:
        withdrawn = self.settings.for_wiki(run.wiki).withdrawn_from(name)
        return [column for column in run.tables[name].column_names if column.lower() in withdrawn]

    def _delete_or_plan(self, run: RunManifest, name: str) -> Job | None:
        """Delete a table that must go, or return the job that takes out its withdrawn columns."""
        subject = f"{run.folder}:{name}"
        if not self.settings.for_wiki(run.wiki).is_withdrawn(name):
            if not (columns := self._withdrawn_columns(run, name)):
                return None
            if job := rebuild_job(self.site, self.settings, run, name):
                return job
            self.report.warnings.append(
                f"{subject} cannot be written again without {listed(columns)}, so the whole table "
                "is deleted from this run. Writing it again takes intact Parquet or MySQL files, "
                "and at least one other column."
            )
        self.site.remove_table(run, name, at_once=False)
        self.report.withdrawn.append(subject)
        return None
