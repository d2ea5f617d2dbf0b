"""A site in Wikimedia's layout: its wikis, their runs, and their files."""

import json
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from sqlnorm.errors import DownloadError
from sqlnorm.mirror import transfer
from sqlnorm.mirror.client import CONNECTIONS, DEFAULT_MIRROR, HttpClient, NotFound
from sqlnorm.mirror.layout import INDEX, STATUS, RunLayout, require_site_format
from sqlnorm.mirror.names import DATE, WIKI, date_problem, require_date
from sqlnorm.mirror.status import (
    MALFORMED_JSON,
    RemoteFile,
    RemoteRun,
    run_from_checksums,
    run_from_status,
)
from sqlnorm.progress import Progress
from sqlnorm.runtime.workers import Workers

_RUN_LINK = re.compile(rf"""href=["']?(?:[^"'\s>]*/)?({DATE})/?["'\s>]""", re.IGNORECASE)


class Mirror:
    """A site to download from. Threads that share one also share its limit on connections."""

    def __init__(self, url: str | None, progress: Progress | None = None) -> None:
        self._client = HttpClient(url)
        self._progress = progress or Progress()
        self.url = self._client.url
        self._skipped: dict[str, str] = {}  # Why each WIKI/DATE that it lists is not a run.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections, and cancel any downloads."""
        self._client.close()

    @property
    def notes(self) -> list[str]:
        """A line for each folder that was skipped because of its date."""
        skipped = sorted(self._skipped.items())
        return [f"{folder} is not a run: {problem}" for folder, problem in skipped]

    def wikis(self) -> list[str]:
        """The wikis that the site's index lists."""
        return sorted(self._names_in_index(INDEX, "wikis", WIKI))

    def dates(self, wiki: str) -> list[str]:
        """The dates of a wiki's runs, the newest first. latest/ is not used, as it mixes runs."""
        dates = []
        for date in self._listed_dates(wiki):
            if problem := date_problem(date):
                self._skipped[RunLayout(wiki, date).folder] = problem
            else:
                dates.append(date)
        return dates

    def _listed_dates(self, wiki: str) -> list[str]:
        with suppress(NotFound):
            listing = self._client.read(f"{wiki}/").decode("latin-1")
            if dates := set(_RUN_LINK.findall(listing)):
                return sorted(dates, reverse=True)
        try:  # A site of ours, on a server that has no pages for folders.
            return sorted(self._names_in_index(f"{wiki}/{INDEX}", "runs", DATE), reverse=True)
        except NotFound:
            raise NotFound(f"{self.url} has no run of a wiki called {wiki}.") from None

    def _names_in_index(self, path: str, section: str, pattern: str) -> list[str]:
        try:
            index = json.loads(self._client.read(path))
            require_site_format(index, f"{self.url}/{path}")
            return [name for name in index[section] if re.fullmatch(pattern, name)]
        except MALFORMED_JSON:
            raise DownloadError(f"{self.url}/{path} is not a list of {section}.") from None

    def run(self, wiki: str, date: str) -> RemoteRun:
        """The run of this date. It is empty if it has only just begun, or does not exist."""
        layout = RunLayout(wiki, date)
        with suppress(NotFound):
            path = layout.path(STATUS)
            return run_from_status(wiki, date, self._client.read(path), f"{self.url}/{path}")
        for algorithm in ("sha1", "md5"):  # Runs from before 2017 have only these lists.
            with suppress(NotFound):
                text = self._client.read(layout.path(layout.checksums(algorithm)))
                return run_from_checksums(wiki, date, text, algorithm)
        return RemoteRun(wiki, date)

    def runs(self, wiki: str, date: str | None = None) -> Iterator[RemoteRun]:
        """A wiki's runs, the newest first, or the one of `date`. Each is requested when needed."""
        dates = [require_date(date)] if date else self.dates(wiki)
        return (self.run(wiki, each) for each in dates)

    def newest(self, wiki: str, tables: Sequence[str], date: str | None = None) -> RemoteRun:
        """The newest run in which these tables are done. If none is named, all its tables."""
        incomplete = []
        for run in self.runs(wiki, date):
            if run.has(tables):
                return run
            if run.tables or run.unfinished:
                incomplete.append(run)
        if incomplete:
            raise self._not_done(incomplete[0], tables)
        wanted = RunLayout(wiki, date).folder if date else f"of {wiki}"
        raise NotFound("; ".join([f"{self.url} has no run {wanted}", *self.notes]) + ".")

    def _not_done(self, run: RemoteRun, tables: Sequence[str]) -> DownloadError:
        """The error that says which of the tables the run has not finished."""
        statuses = run.unfinished
        if tables:
            statuses = {table: run.status_of(table) or "absent" for table in tables}
        problems = [f"{name} is {status}" for name, status in statuses.items() if status != "done"]
        command = f"sqlnorm fetch {run.wiki} --list"
        if self.url != DEFAULT_MIRROR:
            command += f" --mirror {self.url}"
        return DownloadError(
            f"{self.url} has no run of {run.wiki} in which all these tables are done: "
            f"in {run.date}, {', '.join(problems)}. `{command}` shows what is available."
        )

    def download(
        self, files: Sequence[RemoteFile], folder: Path, *, replace: bool = True
    ) -> list[RemoteFile]:
        """Download files into a folder, and return those that it did not have already.

        Without `replace`, a different file of the same name is an error.
        """

        def download_one(file: RemoteFile) -> bool:
            return transfer.download(self._client, file, folder, self._progress, replace=replace)

        with closing(Workers(CONNECTIONS)) as workers:
            futures = {
                workers.pool.submit(download_one, file): file for file in dict.fromkeys(files)
            }
            return [futures[future] for future in as_completed(futures) if future.result()]
