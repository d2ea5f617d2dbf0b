"""What is done to a wiki's runs after its jobs: old ones are deleted, and torrents are made."""

from sqlnorm.mirror.names import date_problem
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import RunManifest
from sqlnorm.publishing.retention import is_superseded, row_presence, tables_not_replaced
from sqlnorm.publishing.site import Site
from sqlnorm.reports import Failure, PublishReport


class RunUpkeep:
    """Applies `keep` to a site's runs, updates their torrents, and reports what is wrong."""

    def __init__(self, site: Site, settings: PublishConfig, report: PublishReport) -> None:
        self._site, self._settings, self._report = site, settings, report
        self.may_delete = False  # Set once the settings have been checked against the sources.
        self.runs_to_keep: set[str] = set()  # Runs that a failed change set starts from.
        self._is_intact: dict[str, bool] = {}  # By run. Checked before an older run is deleted.

    def finish_wiki(self, wiki: str) -> None:
        """Delete a wiki's expired runs and update its torrents, once its jobs have ended."""
        if self.may_delete and self._settings.covers(wiki):
            for run in self._site.runs(wiki):
                if run.folder not in self.runs_to_keep and self._has_expired(run):
                    self._site.retire(run)
                    self._report.deleted.append(run.folder)
        for run in self._site.runs(wiki):
            self._site.unlist_missing_changes(run)
            if not self._site.missing_files(run):  # A torrent is made from the files.
                self._site.update_torrent(run)

    def report_problems(self, wiki: str) -> None:
        """Report a wiki's missing files, and the runs that one would not expect it to have."""
        self._report_missing_files(wiki)
        self._report_extra_runs(wiki)

    def _has_expired(self, run: RunManifest) -> bool:
        """Whether newer runs replace this one. Their checksums are read only if it matters."""
        has_rows, keep = row_presence(run), self._settings.keep
        newer = self._site.complete_after(run.wiki, run.date)
        if not is_superseded(has_rows, newer, keep):
            return False
        return is_superseded(has_rows, list(filter(self._has_intact_files, newer)), keep)

    def _has_intact_files(self, run: RunManifest) -> bool:
        if run.folder not in self._is_intact:
            damaged = self._site.damaged_files(run)
            self._is_intact[run.folder] = not damaged
            for file in damaged:
                message = f"{file.name} has the wrong checksum. Delete it and publish again."
                self._report.failures.append(Failure(run.folder, message))
        return self._is_intact[run.folder]

    def _report_extra_runs(self, wiki: str) -> None:
        """Report runs with an impossible date, and those that stay despite `keep` newer ones."""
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
            reason = "because these tables are missing or empty in newer runs"
            self._report.kept.append(f"{run.folder}, {reason}: {', '.join(tables)}")

    def _report_missing_files(self, wiki: str) -> None:
        """Report files that went missing, and that no job has made again."""
        for run in self._site.runs(wiki):
            if missing := self._site.missing_files(run):
                message = (
                    f"{missing[0].name} is missing or has the wrong size, and was not made again. "
                    "Restore it, publish from a source that has this run, or delete its folder."
                )
                self._report.failures.append(Failure(run.folder, message))
