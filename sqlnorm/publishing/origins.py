"""Where tables come from: a folder of dumps, a mirror, or a live MySQL."""

import re
import shutil
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from sqlnorm.download.client import CONNECTIONS, NotFound
from sqlnorm.download.mirror import Mirror
from sqlnorm.download.names import DATE, NAMESPACES, TABLE, WIKI
from sqlnorm.download.status import RemoteFile, RemoteRun
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.mysql_text import MYSQL_SCHEMES
from sqlnorm.normalize.job import Job
from sqlnorm.options import Options
from sqlnorm.progress import Progress
from sqlnorm.sources.live import LiveDatabase

_DUMP = re.compile(rf"({WIKI})-({DATE})-({TABLE})\.sql(?:\.(?:gz|bz2|xz|zst))?")


@dataclass(frozen=True)
class Input:
    identity: str  # It changes when the content does.
    place: str = field(default="", repr=False)  # A path, or an address with its password.
    remote: Sequence[RemoteFile] = ()


@dataclass
class Offer:
    """A run at the origin, as far as it has the wanted tables."""

    date: str
    tables: dict[str, Input]
    waiting: Sequence[str] = ()  # The origin has not finished these.
    namespaces: Input | None = None


class Origin(ABC):
    is_live = False
    lookahead = 0  # How many tables may be on their way while others are converted.
    passed_over: Sequence[str] = ()

    @abstractmethod
    def wikis(self) -> list[str]: ...

    @abstractmethod
    def offers(self, wiki: str, tables: Sequence[str], date: str) -> list[Offer]:
        """The runs to publish, the newest first."""

    def bring(self, item: Input, folder: Path) -> str:
        """Where a task can read it. What has to be downloaded goes into the folder."""
        return item.place

    def copy(self, item: Input, to: Path) -> None:
        to.parent.mkdir(parents=True, exist_ok=True)
        if (brought := Path(self.bring(item, to.parent))) != to:
            shutil.copyfile(brought, to)

    def close(self) -> None:  # noqa: B027
        pass


def open_origin(source: str, progress: Progress) -> Origin:
    if source.startswith(MYSQL_SCHEMES):
        return _Database(source)
    return _Site(Mirror(source, progress)) if "://" in source else _Folder(Path(source))


class _Folder(Origin):
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise UsageError(f"cannot publish from {folder}: it is no folder.")
        self._runs: defaultdict[str, dict[str, dict[str, Path]]] = defaultdict(dict)
        self.passed_over = passed_over = []
        for path in sorted(folder.rglob("*.sql*")):
            if any(part.startswith(".") for part in path.relative_to(folder).parts):
                continue
            if found := _DUMP.fullmatch(path.name):
                self._runs[found[1]].setdefault(found[2], {}).setdefault(found[3], path.absolute())
            elif not re.search(r"-latest-|\.(pg|mysql)\.sql", path.name):
                passed_over.append(f"{path} is not named like WIKI-YYYYMMDD-TABLE.sql.gz")
        if not self._runs:
            raise DumpError(f"{folder} has no dump that is named like enwiki-20260101-page.sql.gz.")

    def wikis(self) -> list[str]:
        return sorted(self._runs)

    def offers(self, wiki: str, tables: Sequence[str], date: str) -> list[Offer]:
        offers = []
        for day, dumps in sorted(self._runs.get(wiki, {}).items(), reverse=True):
            wanted = {name: path for name, path in dumps.items() if name in tables}
            if wanted and date in ("", day):
                beside = (path.with_name(f"{wiki}-{day}-{NAMESPACES}") for path in wanted.values())
                namespaces = next((_local(path) for path in beside if path.is_file()), None)
                inputs = {name: _local(path) for name, path in wanted.items()}
                offers.append(Offer(day, inputs, namespaces=namespaces))
        return offers


def _local(path: Path) -> Input:
    stat = path.stat()
    return Input(f"{stat.st_size} {stat.st_mtime_ns}", str(path))


class _Site(Origin):
    lookahead = CONNECTIONS

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def wikis(self) -> list[str]:
        try:
            return self._mirror.wikis()
        except NotFound as error:
            raise NotFound(f"{error} Name the wikis to publish with --wiki.") from None

    def offers(self, wiki: str, tables: Sequence[str], date: str) -> list[Offer]:
        """The newest finished run, and what is done of any after it."""
        offers = []
        for run in self._mirror.runs(wiki, date or None):
            if (offer := _offer_of(run, tables)).tables:
                offers.append(offer)
                if not offer.waiting:
                    break
        return offers

    def bring(self, item: Input, folder: Path) -> str:
        self._mirror.download(item.remote, folder)
        return str(folder / item.remote[0].name)

    def close(self) -> None:
        self._mirror.close()


def _offer_of(run: RemoteRun, tables: Sequence[str]) -> Offer:
    def remote(files: list[RemoteFile]) -> Input:
        return Input(repr([(file.size, file.checksum) for file in files]), remote=files)

    return Offer(
        run.date,
        {name: remote(run.files_of(name)) for name in tables if name in run.tables},
        [name for name in tables if run.status_of(name) not in ("done", None)],
        remote([run.namespaces]) if run.namespaces else None,
    )


class _Database(Origin):
    is_live = True

    def __init__(self, url: str) -> None:
        self._url = url
        self._source = LiveDatabase(url)

    def wikis(self) -> list[str]:
        name = self._source.database or ""
        if not re.fullmatch(WIKI, name):
            raise UsageError(f"a wiki cannot be called {name!r}. Give it a name with --wiki.")
        return [name]

    def offers(self, wiki: str, tables: Sequence[str], date: str) -> list[Offer]:
        with Job(Options(table=tables)) as job:
            there = [table.name for table in job.peek(self._source).tables]
        inputs = dict.fromkeys(there, Input("live", self._url))
        return [Offer(date or datetime.now(UTC).strftime("%Y%m%d"), inputs)] if there else []
