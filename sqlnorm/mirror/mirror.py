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
from sqlnorm.mirror.client import CONNECTIONS, DEFAULT_MIRROR, Client, NotFound
from sqlnorm.mirror.names import DATE, WIKI, date_problem, require_date
from sqlnorm.mirror.status import (
    RemoteFile,
    RemoteRun,
    from_checksums,
    from_status,
    require_site_format,
)
from sqlnorm.progress import Progress
from sqlnorm.runtime.workers import Workers

_RUN_LINK = re.compile(rf"""href=["']?(?:[^"'\s>]*/)?({DATE})/?["'\s>]""", re.IGNORECASE)


class Mirror:
    """Any number of threads may share one, and together keep to its connections."""

    def __init__(self, url: str | None, progress: Progress | None = None) -> None:
        self._client = Client(url)
        self._progress = progress or Progress()
        self.url = self._client.url
        self.skipped: dict[str, str] = {}  # Why each WIKI/DATE that it lists is not a run.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    @property
    def notes(self) -> list[str]:
        """A line for each folder that was skipped because of its date."""
        return [f"{folder} is not a run: {why}" for folder, why in sorted(self.skipped.items())]

    def wikis(self) -> list[str]:
        return sorted(self._listed("index.json", "wikis", WIKI))

    def dates(self, wiki: str) -> list[str]:
        """The newest first. Never from latest/, which mixes runs."""
        dates = []
        for date in self._listed_dates(wiki):
            if problem := date_problem(date):
                self.skipped[f"{wiki}/{date}"] = problem
            else:
                dates.append(date)
        return dates

    def _listed_dates(self, wiki: str) -> list[str]:
        with suppress(NotFound):
            listing = self._client.read(f"{wiki}/").decode("latin-1")
            if dates := set(_RUN_LINK.findall(listing)):
                return sorted(dates, reverse=True)
        try:  # A site of ours, on a server that has no pages for folders.
            return sorted(self._listed(f"{wiki}/index.json", "runs", DATE), reverse=True)
        except NotFound:
            raise NotFound(f"{self.url} has no run of a wiki called {wiki}.") from None

    def _listed(self, path: str, section: str, pattern: str) -> list[str]:
        try:
            index = json.loads(self._client.read(path))
            require_site_format(index, f"{self.url}/{path}")
            return [name for name in index[section] if re.fullmatch(pattern, name)]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise DownloadError(f"{self.url}/{path} is not a list of {section}.") from None

    def run(self, wiki: str, date: str) -> RemoteRun:
        """A run that has only just begun, or does not exist, is empty."""
        with suppress(NotFound):
            path = f"{wiki}/{date}/dumpstatus.json"
            return from_status(wiki, date, self._client.read(path), f"{self.url}/{path}")
        for algorithm in ("sha1", "md5"):
            with suppress(NotFound):
                text = self._client.read(f"{wiki}/{date}/{wiki}-{date}-{algorithm}sums.txt")
                return from_checksums(wiki, date, text, algorithm)
        return RemoteRun(wiki, date)

    def runs(self, wiki: str, date: str | None = None) -> Iterator[RemoteRun]:
        """The newest first, each asked for only when it is needed."""
        dates = [require_date(date)] if date else self.dates(wiki)
        return (self.run(wiki, each) for each in dates)

    def newest(self, wiki: str, tables: Sequence[str], date: str | None = None) -> RemoteRun:
        """The newest run in which these tables are done; with none named, all its tables."""
        passed_over = []
        for run in self.runs(wiki, date):
            if run.has(tables):
                return run
            if run.tables or run.unfinished:
                passed_over.append(run)
        if not passed_over:
            missing = f"{self.url} has no run {'/'.join(filter(None, (wiki, date)))}"
            raise NotFound("; ".join([missing, *self.notes]) + ".")
        run = passed_over[0]
        states = {table: run.status_of(table) or "absent" for table in tables} or run.unfinished
        why = ", ".join(f"{name} is {state}" for name, state in states.items() if state != "done")
        here = f" --mirror {self.url}" if self.url != DEFAULT_MIRROR else ""
        raise DownloadError(
            f"{self.url} has no run of {wiki} with all of that done: in {run.date}, {why}. "
            f"`sqlnorm fetch {wiki} --list{here}` shows what there is."
        )

    def download(
        self, files: Sequence[RemoteFile], folder: Path, *, replace: bool = True
    ) -> list[RemoteFile]:
        """Make each `folder / file.name` that file. Returns those that were not there yet."""

        def bring(file: RemoteFile) -> bool:
            return transfer.download(self._client, file, folder, self._progress, replace=replace)

        with closing(Workers(CONNECTIONS)) as workers:
            tasks = {workers.pool.submit(bring, file): file for file in dict.fromkeys(files)}
            return [tasks[task] for task in as_completed(tasks) if task.result()]
