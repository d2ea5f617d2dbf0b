"""A site in Wikimedia's layout: its wikis, their runs, and their files."""

from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlnorm.errors import DownloadError
from sqlnorm.messages import did_you_mean
from sqlnorm.mirror import transfer
from sqlnorm.mirror.client import CONNECTIONS, DEFAULT_MIRROR, Forbidden, HttpClient, NotOnServer
from sqlnorm.mirror.discovery import Discovery
from sqlnorm.mirror.layout import RunLayout
from sqlnorm.mirror.names import date_problem, require_date
from sqlnorm.mirror.status import RemoteFile, RemoteRun
from sqlnorm.mirror.xml_dumps import with_successors
from sqlnorm.progress import Progress
from sqlnorm.runtime.workers import Workers


class Mirror:
    """A site to download from. Threads that share one also share its limit on connections."""

    def __init__(
        self, url: str | None, progress: Progress | None = None, contact: str = ""
    ) -> None:
        self._client = HttpClient(url, contact)
        self._discovery = Discovery(self._client)
        self._progress = progress or Progress()
        self.url = self._client.url
        self._skipped: dict[str, str] = {}  # Why each WIKI/DATE that it lists is not a run.
        # The whole run before each that has a gap. A dump's parts may find the same gap many times.
        self._whole_before: dict[tuple[str, ...], str | None] = {}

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
        return self._discovery.wikis()

    def dates(self, wiki: str, tables: Sequence[str] = ()) -> list[str]:
        """The dates of a wiki's runs, the newest first. latest/ is not used, as it mixes runs.

        Here and below, a Content File Export counts only if `tables` names it.
        """
        try:
            listed = self._discovery.dates(wiki, tables)
        except NotOnServer as error:
            raise NotOnServer(with_successors(error.message, tables)) from None
        dates = []
        for date in sorted(listed, reverse=True):
            if problem := date_problem(date):
                self._skipped[RunLayout(wiki, date).folder] = problem
            else:
                dates.append(date)
        return dates

    def run(self, wiki: str, date: str, tables: Sequence[str] = ()) -> RemoteRun:
        """The run of this date. It is empty if it has only just begun, or does not exist."""
        return self._discovery.run(wiki, date, tables)

    def runs(
        self, wiki: str, date: str | None = None, tables: Sequence[str] = ()
    ) -> Iterator[RemoteRun]:
        """A wiki's runs, the newest first, or the one of `date`. Each is requested when needed."""
        dates = [require_date(date)] if date else self.dates(wiki, tables)
        return (self.run(wiki, each, tables) for each in dates)

    def newest(self, wiki: str, tables: Sequence[str], date: str | None = None) -> RemoteRun:
        """The newest run in which these tables are done. If none is named, all its SQL tables."""
        incomplete = []
        for run in self.runs(wiki, date, tables):
            if run.has(tables):
                self._choose_copies(run, tables)
                return run
            if run.tables or run.unfinished or run.unfinished_xml:
                incomplete.append(run)
        if incomplete:
            raise self._not_done(incomplete, tables)
        wanted = RunLayout(wiki, date).folder if date else f"of {wiki}"
        if tables:
            wanted += f" with {', '.join(tables)}"
        problem = "; ".join([f"{self.url} has no run {wanted}", *self.notes]) + "."
        raise NotOnServer(with_successors(problem, tables))

    def _choose_copies(self, run: RemoteRun, tables: Sequence[str]) -> None:
        """Pass over copies of XML dumps that the status lists, but that the mirror leaves out."""
        for name in tables:
            copies = run.xml_copies.get(name, [])
            if len(copies) > 1:
                carried = (copy for copy in copies if self.has(copy[0]))
                run.prefer_copy(name, next(carried, copies[0]))

    def has(self, file: RemoteFile) -> bool:
        """Whether the mirror really has a file that it lists."""
        return self._client.has(file.path, any_host=bool(file.checksum))

    @contextmanager
    def explaining_gaps(self, run: RemoteRun, tables: Sequence[str]) -> Iterator[None]:
        """If a download of these tables finds a file missing, name an earlier run that is whole."""
        try:
            yield
        except (NotOnServer, Forbidden) as error:
            problem = f"{error.message} The mirror's copy of {run.layout.folder} is incomplete."
            advice = {}
            key = (run.layout.folder, *tables)
            if key not in self._whole_before:
                self._whole_before[key] = self._whole_run_before(run, tables)
            if date := self._whole_before[key]:
                problem += f" The run before it that is whole there is {run.wiki}/{date}."
                advice = {"date": f"To take that one, pass --date {date}."}
            raise NotOnServer(
                f"{problem} Try again later, or try another mirror.", advice
            ) from None

    def _whole_run_before(self, run: RemoteRun, tables: Sequence[str]) -> str | None:
        with suppress(DownloadError):  # The missing file is the error to report.
            for date in self.dates(run.wiki, tables):
                if date < run.date and self._is_whole(self.run(run.wiki, date, tables), tables):
                    return date
        return None

    def _is_whole(self, run: RemoteRun, tables: Sequence[str]) -> bool:
        if not run.has(tables):
            return False
        self._choose_copies(run, tables)
        files = [file for name in tables or run.sql_tables for file in run.files_of(name)]
        return all(map(self.has, reversed(files)))  # A copy that was cut short lacks the last.

    def _not_done(self, runs: Sequence[RemoteRun], tables: Sequence[str]) -> DownloadError:
        """The error for when none of the runs has finished all the tables. The newest is first."""
        run = runs[0]
        statuses = run.unfinished
        if tables:
            statuses = {table: run.status_of(table) or "absent" for table in tables}
        absent = [name for name, status in statuses.items() if status == "absent"]
        if unknown := [name for name in absent if not any(each.status_of(name) for each in runs)]:
            place = f"any run of {run.wiki}" if len(runs) > 1 else run.layout.folder
            hint = did_you_mean(unknown[0], {name for each in runs for name in each.tables})
            problem = f"{self.url} has no {' or '.join(unknown)} in {place}.{hint}"
        else:
            waiting = [f"{name} is {state}" for name, state in statuses.items() if state != "done"]
            problem = (
                f"{self.url} has no run of {run.wiki} in which all these tables are done: "
                f"in {run.date}, {', '.join(waiting) or 'there is no SQL table'}."
            )
        command = f"sqlnorm fetch {run.wiki} --list"
        if self.url != DEFAULT_MIRROR:
            command += f" --mirror {self.url}"
        problem += f" `{command}` shows what is available."
        return DownloadError(with_successors(problem, absent))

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
