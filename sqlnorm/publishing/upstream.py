"""Where tables come from: a folder of dumps, a mirror, or a live MySQL."""

import re
import shutil
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from sqlnorm.dialects.mysql import MYSQL_SCHEMES
from sqlnorm.errors import DownloadError, DumpError, UsageError
from sqlnorm.mirror.client import CONNECTIONS, NotFound
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import DATE, NAMESPACES, TABLE, WIKI, date_problem
from sqlnorm.mirror.status import RemoteFile, RemoteRun
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import peek
from sqlnorm.options import Selection
from sqlnorm.progress import Progress
from sqlnorm.sources.live import LiveSource

_DUMP = re.compile(rf"({WIKI})-({DATE})-({TABLE})\.sql(?:\.(?:gz|bz2|xz|zst))?")


@dataclass(frozen=True)
class Input:
    identity: str  # It changes when the content does.
    place: str = field(default="", repr=False)  # A path, or an address with its password.
    remote: Sequence[RemoteFile] = ()


@dataclass
class UpstreamRun:
    """A run at the origin, as far as it has the wanted tables."""

    date: str
    tables: dict[str, Input]
    waiting: Sequence[str] = ()  # The origin has not finished these.
    namespaces: Input | None = None


class Upstream(ABC):
    """A source of runs."""

    is_live = False
    is_mirror = False  # Its older runs are taken only to make up for an empty table.
    lookahead = 0  # How many tables may be on their way while others are converted.

    @abstractmethod
    def wikis(self) -> list[str]: ...

    @abstractmethod
    def offers(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        """The runs that have any of the tables, the newest first, each read when it is needed."""

    def has_wiki(self, wiki: str) -> bool:
        """Whether it has this wiki. Raises an error if that cannot be found out."""
        return wiki in self.wikis()

    def notes(self) -> list[str]:
        """What it has skipped so far, and why."""
        return []

    def misdated(self, wiki: str, tables: Sequence[str]) -> dict[str, str]:
        """The dumps of these tables that have an impossible date, each with the reason."""
        return {}

    def bring(self, item: Input, folder: Path) -> str:
        """Where a task can read it. What has to be downloaded goes into the folder."""
        return item.place

    def copy(self, item: Input, to: Path) -> None:
        to.parent.mkdir(parents=True, exist_ok=True)
        if (brought := Path(self.bring(item, to.parent))) != to:
            shutil.copyfile(brought, to)

    def close(self) -> None:  # noqa: B027
        pass


def open_upstream(source: str, progress: Progress) -> Upstream:
    if source.startswith(MYSQL_SCHEMES):
        return _Database(source)
    return _Site(Mirror(source, progress)) if "://" in source else _Folder(Path(source))


class _Folder(Upstream):
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise UsageError(f"cannot publish from {folder}: it is no folder.")
        self._runs: defaultdict[str, dict[str, dict[str, Path]]] = defaultdict(dict)
        self._notes: list[str] = []
        for path in sorted(folder.rglob("*.sql*")):
            if any(part.startswith(".") for part in path.relative_to(folder).parts):
                continue
            if found := _DUMP.fullmatch(path.name):
                self._runs[found[1]].setdefault(found[2], {}).setdefault(found[3], path.absolute())
            elif not re.search(r"-latest-|\.(pg|mysql)\.sql", path.name):
                self._notes.append(f"{path} is not named like WIKI-YYYYMMDD-TABLE.sql.gz")
        if not self._runs:
            raise DumpError(f"{folder} has no dump that is named like enwiki-20260101-page.sql.gz.")

    def wikis(self) -> list[str]:
        return sorted(self._runs)

    def notes(self) -> list[str]:
        return self._notes

    def misdated(self, wiki: str, tables: Sequence[str]) -> dict[str, str]:
        return {
            str(path): problem
            for day, dumps in self._runs.get(wiki, {}).items()
            for name, path in dumps.items()
            if name in tables and (problem := date_problem(day))
        }

    def offers(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        for day, dumps in sorted(self._runs.get(wiki, {}).items(), reverse=True):
            wanted = {name: path for name, path in dumps.items() if name in tables}
            if wanted and date in ("", day) and not date_problem(day):
                beside = (path.with_name(f"{wiki}-{day}-{NAMESPACES}") for path in wanted.values())
                namespaces = next((_local(path) for path in beside if path.is_file()), None)
                inputs = {name: _local(path) for name, path in wanted.items()}
                yield UpstreamRun(day, inputs, namespaces=namespaces)


def _local(path: Path) -> Input:
    stat = path.stat()
    return Input(f"{stat.st_size} {stat.st_mtime_ns}", str(path))


class _Site(Upstream):
    is_mirror = True
    lookahead = CONNECTIONS

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def wikis(self) -> list[str]:
        try:
            return self._mirror.wikis()
        except NotFound as error:
            raise NotFound(f"{error} Name the wikis to publish with --wiki.") from None

    def has_wiki(self, wiki: str) -> bool:
        try:
            self._mirror.dates(wiki)
        except NotFound:
            return False
        except DownloadError:
            with suppress(DownloadError):
                if wiki in self._mirror.wikis():
                    return True
            raise
        return True

    def notes(self) -> list[str]:
        return self._mirror.notes

    def offers(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        for run in self._mirror.runs(wiki, date or None):
            if (offer := _offer_of(run, tables)).tables:
                yield offer

    def bring(self, item: Input, folder: Path) -> str:
        self._mirror.download(item.remote, folder)
        return str(folder / item.remote[0].name)

    def close(self) -> None:
        self._mirror.close()


def _offer_of(run: RemoteRun, tables: Sequence[str]) -> UpstreamRun:
    def remote(files: list[RemoteFile]) -> Input:
        return Input(repr([(file.size, file.checksum) for file in files]), remote=files)

    return UpstreamRun(
        run.date,
        {name: remote(run.files_of(name)) for name in tables if name in run.tables},
        [name for name in tables if run.status_of(name) not in ("done", None)],
        remote([run.namespaces]) if run.namespaces else None,
    )


class _Database(Upstream):
    is_live = True

    def __init__(self, url: str) -> None:
        self._url = url
        self._source = LiveSource(url)

    def wikis(self) -> list[str]:
        name = self._source.database or ""
        if not re.fullmatch(WIKI, name):
            raise UsageError(f"a wiki cannot be called {name!r}. Give it a name with --wiki.")
        return [name]

    def offers(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        found = peek(self._source, Planner(Selection(tuple(tables))))
        there = [table.name for table in found.tables]
        if there:
            inputs = dict.fromkeys(there, Input("live", self._url))
            yield UpstreamRun(date or datetime.now(UTC).strftime("%Y%m%d"), inputs)
