"""The sources that a site is published from: a folder of dumps, a mirror, or a live MySQL."""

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
from sqlnorm.formats import DUMP_ENDING, FileName
from sqlnorm.mirror.client import CONNECTIONS, NotFound
from sqlnorm.mirror.layout import RunLayout, is_latest_name, parse_dump_name
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import WIKI, date_problem
from sqlnorm.mirror.status import RemoteFile, RemoteRun
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import peek
from sqlnorm.options import Selection
from sqlnorm.progress import Progress
from sqlnorm.publishing.table_prefix import find_table_prefix, name_in_database
from sqlnorm.sources.live import LiveSource


@dataclass(frozen=True)
class JobInput:
    """What one job reads: a local file, files on a mirror, or a table of a live database."""

    identity: str  # It changes when the content does.
    location: str = field(default="", repr=False)  # A path, or an address with its password.
    remote_files: Sequence[RemoteFile] = ()
    table_prefix: str = ""  # What a live database has before the table's published name.


@dataclass
class UpstreamRun:
    """A run of the upstream, limited to the wanted tables."""

    date: str
    tables: dict[str, JobInput]
    waiting: Sequence[str] = ()  # Tables that the upstream has not finished.
    namespaces: JobInput | None = None


class Upstream(ABC):
    """A source of runs to publish."""

    is_live = False
    is_mirror = False  # Its older runs are taken only to make up for an empty table.
    lookahead = 0  # How many tables may be downloaded while others are converted.

    @abstractmethod
    def wikis(self) -> list[str]:
        """The names of its wikis."""

    @abstractmethod
    def runs(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        """The runs that have any of the tables, the newest first, each read when it is needed."""

    def with_table_prefix(self, prefix: str) -> "Upstream":
        """The upstream of the wiki whose tables have this prefix. Only a database has several."""
        return self

    def has_wiki(self, wiki: str) -> bool:
        """Whether it has this wiki. Raises an error if that cannot be found out."""
        return wiki in self.wikis()

    def notes(self) -> list[str]:
        """What it has skipped so far, and why."""
        return []

    def misdated_dumps(self, wiki: str, tables: Sequence[str]) -> dict[str, str]:
        """The dumps of these tables that have an impossible date, each with the reason."""
        return {}

    def make_readable(self, job_input: JobInput, folder: Path) -> str:
        """Return a location that a task can read, after any download into the folder."""
        return job_input.location

    def copy(self, job_input: JobInput, destination: Path) -> None:
        """Copy or download a file to a path."""
        destination.parent.mkdir(parents=True, exist_ok=True)
        readable = Path(self.make_readable(job_input, destination.parent))
        if readable != destination:
            shutil.copyfile(readable, destination)

    def close(self) -> None:  # noqa: B027
        """Release any connections."""


def open_upstream(source: str, progress: Progress) -> Upstream:
    """The upstream that a `from` setting names."""
    if source.startswith(MYSQL_SCHEMES):
        return _LiveUpstream(source)
    if "://" in source:
        return _MirrorUpstream(Mirror(source, progress))
    return _FolderUpstream(Path(source))


class _FolderUpstream(Upstream):
    """The dumps in a folder, at any depth."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise UsageError(f"cannot publish from {folder}: it is not a folder.")
        # Each dump's path, by wiki, date and table.
        self._dumps: defaultdict[str, dict[str, dict[str, Path]]] = defaultdict(dict)
        self._notes: list[str] = []
        for path in sorted(folder.rglob(f"*{DUMP_ENDING}*")):
            is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
            if not is_hidden:
                self._add(path)
        if not self._dumps:
            raise DumpError(f"{folder} has no dump that is named like enwiki-20260101-page.sql.gz.")

    def _add(self, path: Path) -> None:
        if parsed := parse_dump_name(path.name):
            run, table = parsed
            dumps = self._dumps[run.wiki].setdefault(run.date, {})
            dumps.setdefault(table, path.absolute())
            return
        is_our_output = FileName.parse(path.name).format is not None
        if not (is_our_output or is_latest_name(path.name)):
            self._notes.append(f"{path} is not named like WIKI-YYYYMMDD-TABLE.sql.gz")

    def wikis(self) -> list[str]:
        return sorted(self._dumps)

    def notes(self) -> list[str]:
        return self._notes

    def misdated_dumps(self, wiki: str, tables: Sequence[str]) -> dict[str, str]:
        return {
            str(path): problem
            for day, dumps in self._dumps.get(wiki, {}).items()
            for name, path in dumps.items()
            if name in tables and (problem := date_problem(day))
        }

    def runs(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        for day, dumps in sorted(self._dumps.get(wiki, {}).items(), reverse=True):
            wanted = {name: path for name, path in dumps.items() if name in tables}
            if not wanted or (date and day != date) or date_problem(day):
                continue
            inputs = {name: _local_input(path) for name, path in wanted.items()}
            namespaces = _namespaces_beside(list(wanted.values()), RunLayout(wiki, day))
            yield UpstreamRun(day, inputs, namespaces=namespaces)


def _namespaces_beside(dumps: list[Path], run: RunLayout) -> JobInput | None:
    for dump in dumps:
        path = dump.with_name(run.namespaces)
        if path.is_file():
            return _local_input(path)
    return None


def _local_input(path: Path) -> JobInput:
    stat = path.stat()
    return JobInput(f"{stat.st_size} {stat.st_mtime_ns}", str(path))


class _MirrorUpstream(Upstream):
    """Wikimedia's site or a mirror of it."""

    is_mirror = True
    lookahead = CONNECTIONS

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def wikis(self) -> list[str]:
        try:
            return self._mirror.wikis()
        except NotFound as error:
            raise NotFound(f"{error.message} Name the wikis to publish with --wiki.") from None

    def has_wiki(self, wiki: str) -> bool:
        try:
            self._mirror.dates(wiki)
        except NotFound:
            return False
        except DownloadError:  # The wiki's folder cannot be read, but the index may list it.
            with suppress(DownloadError):
                if wiki in self._mirror.wikis():
                    return True
            raise
        return True

    def notes(self) -> list[str]:
        return self._mirror.notes

    def runs(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        for run in self._mirror.runs(wiki, date or None):
            upstream_run = _upstream_run(run, tables)
            if upstream_run.tables:
                yield upstream_run

    def make_readable(self, job_input: JobInput, folder: Path) -> str:
        self._mirror.download(job_input.remote_files, folder)
        return str(folder / job_input.remote_files[0].name)

    def close(self) -> None:
        self._mirror.close()


def _upstream_run(run: RemoteRun, tables: Sequence[str]) -> UpstreamRun:
    return UpstreamRun(
        run.date,
        tables={name: _remote_input(run.files_of(name)) for name in tables if name in run.tables},
        waiting=[name for name in tables if run.status_of(name) not in ("done", None)],
        namespaces=_remote_input([run.namespaces]) if run.namespaces else None,
    )


def _remote_input(files: list[RemoteFile]) -> JobInput:
    identity = repr([(file.size, file.checksum) for file in files])
    return JobInput(identity, remote_files=files)


class _LiveUpstream(Upstream):
    """A MySQL database, which has one run: its content now."""

    is_live = True

    def __init__(self, url: str, table_prefix: str = "") -> None:
        self._url = url
        self._table_prefix = table_prefix  # If it is empty, the tables show it.
        self._source = LiveSource(url)

    def with_table_prefix(self, prefix: str) -> Upstream:
        return _LiveUpstream(self._url, prefix)

    def wikis(self) -> list[str]:
        name = self._source.database or ""
        if not re.fullmatch(WIKI, name):
            raise UsageError(f"a wiki cannot be called {name!r}. Give it a name with --wiki.")
        return [name]

    def runs(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        prefix = self._table_prefix or find_table_prefix(self._source)
        published_names = {name_in_database(name, prefix): name for name in tables}
        inputs = {}
        for table in peek(self._source, Planner(Selection.exactly(*published_names))).tables:
            name = published_names[table.name]
            left_off = table.name.removesuffix(name)
            inputs[name] = JobInput(f"live{left_off}", self._url, table_prefix=left_off)
        if inputs:
            yield UpstreamRun(date or datetime.now(UTC).strftime("%Y%m%d"), inputs)
