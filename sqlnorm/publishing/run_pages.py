"""Keeps each run's page true as the wiki's other runs come and go."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlnorm.mirror.layout import PAGE
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import RunManifest, newest_run_of_each_table
from sqlnorm.publishing.pages import render
from sqlnorm.publishing.site_files import SiteFiles


@dataclass(frozen=True)
class OtherRuns:
    """All that a run's page says about the wiki's other runs.

    It does not name the newest run, so that a new run leaves most older pages as they are.
    """

    previous: str = ""  # The date of the run before,
    next: str = ""  # and of the run after.
    is_outdated: bool = False  # Whether a newer run has files.
    newest_tables: frozenset[str] = frozenset()  # The tables whose newest files are in this run.
    last_good: dict[str, str] = field(default_factory=dict)  # A date, by table that has no files.


def _other_runs(runs: list[RunManifest]) -> dict[str, OtherRuns]:
    """What each run's page says about the others, by date. `runs` has the newest first."""
    newest = {name: run.date for name, run in newest_run_of_each_table(runs).items()}
    newest_with_files = max(newest.values(), default="")
    dates = ["", *(run.date for run in runs), ""]
    return {
        run.date: OtherRuns(
            previous=previous,
            next=following,
            is_outdated=run.date < newest_with_files,
            newest_tables=frozenset(name for name in run.tables if newest.get(name) == run.date),
            last_good={
                name: newest[name]
                for name, table in run.tables.items()
                if not table.files and name in newest
            },
        )
        for following, run, previous in zip(dates, runs, dates[2:], strict=False)
    }


class RunPages:
    """Writes the pages of runs, and remembers which are up to date: rendering one is slow."""

    def __init__(self, files: SiteFiles, settings: PublishConfig) -> None:
        self._files, self._settings = files, settings
        self._written: dict[str, OtherRuns] = {}  # By the run's folder.

    def mark_changed(self, run: RunManifest) -> None:
        """Have the next `update` write this run's page."""
        self._written.pop(run.folder, None)

    def update(self, runs: Iterable[RunManifest], listed: list[RunManifest]) -> None:
        """Write the outdated pages of a wiki's runs. They link only to the `listed` runs."""
        by_date = _other_runs(listed)
        for run in runs:
            others = by_date.get(run.date, OtherRuns())
            if self._written.get(run.folder) != others:
                page = render("run.html", self._settings, run.folder, run=run, others=others)
                self._files.write(run.layout.path(PAGE), page)
                self._written[run.folder] = others
