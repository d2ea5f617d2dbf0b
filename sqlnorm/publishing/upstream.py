"""The sources that a site is published from: a folder of dumps, a mirror, or a live MySQL."""

import re
import shutil
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from sqlnorm.dialects.mysql import MYSQL_SCHEMES
from sqlnorm.errors import DownloadError, DumpError, UsageError
from sqlnorm.formats import DUMP_ENDING, XML_ENDINGS, FileName
from sqlnorm.mirror.client import CONNECTIONS, NotOnServer
from sqlnorm.mirror.layout import NAMESPACES, RunLayout, is_latest_name, parse_dump_name
from sqlnorm.mirror.mirror import Mirror
from sqlnorm.mirror.names import WIKI, date_problem
from sqlnorm.mirror.status import RemoteFile, RemoteRun
from sqlnorm.mirror.xml_dumps import XML_DUMPS
from sqlnorm.mirror.xml_names import without_shared_pages
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import peek
from sqlnorm.options import Selection
from sqlnorm.progress import Progress
from sqlnorm.publishing.local_xml import LocalXmlDumps
from sqlnorm.publishing.table_prefix import find_table_prefix, name_in_database
from sqlnorm.sources.live import LiveSource


@dataclass(frozen=True)
class JobInput:
    """What one job reads: a local file, files on a mirror, or a table of a live database."""

    identity: str  # It changes when the content does.
    location: str = field(default="", repr=False)  # A path, or an address with its password.
    remote_files: Sequence[RemoteFile] = ()
    table_prefix: str = ""  # What a live database has before the table's published name.
    file_names: Sequence[str] = ()  # Those of a part of an XML dump. They are in one folder.
    # The run on a mirror and the name in it, for finding an earlier run if a file is missing.
    listed_in: tuple[RemoteRun, str] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class XmlInput:
    """The copies of an XML dump, the best first. Each has an input for each of its parts."""

    copies: Sequence[Sequence[JobInput]]


@dataclass
class UpstreamRun:
    """A run of the upstream, limited to the wanted tables."""

    date: str
    tables: Mapping[str, JobInput | XmlInput]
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

    def has(self, job_input: JobInput) -> bool:
        """Whether an input is really there, as far as that can be found out."""
        return True

    def make_readable(self, job_input: JobInput, folder: Path) -> str:
        """Return a location that a task can read, after any download into the folder."""
        return job_input.location

    def folder_url(self, job_input: JobInput) -> str:
        """The address of the folder that an input is downloaded from. Empty if it is local."""
        return ""

    def copy(self, job_input: JobInput, destination: Path) -> None:
        """Copy or download a file to a path."""
        destination.parent.mkdir(parents=True, exist_ok=True)
        readable = Path(self.make_readable(job_input, destination.parent))
        if readable != destination:
            shutil.copyfile(readable, destination)

    def close(self) -> None:  # noqa: B027
        """Release any connections."""


def require_folder_or_url(source: str) -> None:
    """Raise UsageError if a `from` setting is a path, but not that of a folder."""
    if "://" not in source and not Path(source).is_dir():
        problem = "it is not a folder" if Path(source).exists() else "there is no such folder"
        raise UsageError(f"cannot publish from {source}: {problem}.")


def open_upstream(source: str, progress: Progress, contact: str) -> Upstream:
    """The upstream that a `from` setting names. `contact` tells a mirror who is asking."""
    if source.startswith(MYSQL_SCHEMES):
        return _LiveUpstream(source)
    if "://" in source:
        return _MirrorUpstream(Mirror(source, progress, contact))
    return _FolderUpstream(Path(source))


class _FolderUpstream(Upstream):
    """The dumps in a folder, at any depth."""

    def __init__(self, folder: Path) -> None:
        require_folder_or_url(str(folder))
        # Each dump's path, or that of one of its parts, by wiki, date and table.
        self._dumps: defaultdict[str, dict[str, dict[str, Path]]] = defaultdict(dict)
        self._notes: list[str] = []
        for path in _visible_files(folder, DUMP_ENDING):
            self._add(path)
        self._xml = LocalXmlDumps(_visible_files(folder.absolute(), XML_ENDINGS[0]))
        for (run, name), copies in self._xml.copies.items():
            self._dumps[run.wiki].setdefault(run.date, {})[name] = copies[0][0]
        if not self._dumps:
            problem = (
                f"{folder} has no dump that is named like enwiki-20260101-page.sql.gz or "
                "enwiki-20260101-pages-articles.xml.bz2."
            )
            raise DumpError("\n".join([problem, *self._xml.notes[:1]]))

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
        return self._notes + self._xml.notes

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
            run = RunLayout(wiki, day)
            inputs: dict[str, JobInput | XmlInput] = {}
            for name, path in wanted.items():
                if name not in XML_DUMPS:
                    inputs[name] = _local_input(path)
                elif copies := self._xml.whole_copies(run, name):
                    inputs[name] = XmlInput([_local_parts(paths) for paths in copies])
            if inputs:
                waiting = sorted(wanted.keys() - inputs.keys())
                yield UpstreamRun(
                    day, inputs, waiting, _namespaces_beside(list(wanted.values()), run)
                )


def _visible_files(folder: Path, ending: str) -> list[Path]:
    """The files at any depth that have this in their names, and that no dot hides."""
    return [
        path
        for path in sorted(folder.rglob(f"*{ending}*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _local_parts(paths: Sequence[Path]) -> list[JobInput]:
    parts = []
    for names in without_shared_pages([path.name for path in paths]):
        files = [_local_input(paths[0].with_name(name)) for name in names]
        identity = " ".join(file.identity for file in files)
        parts.append(JobInput(identity, files[0].location, file_names=names))
    return parts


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
        except NotOnServer as error:
            raise NotOnServer(f"{error.message} Name the wikis to publish with --wiki.") from None

    def has_wiki(self, wiki: str) -> bool:
        try:
            self._mirror.dates(wiki, list(XML_DUMPS))
        except NotOnServer:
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
        for run in self._mirror.runs(wiki, date or None, tables):
            upstream_run = _upstream_run(run, tables)
            if upstream_run.tables:
                yield upstream_run

    def has(self, job_input: JobInput) -> bool:
        with suppress(DownloadError):  # The job will report it.
            return self._mirror.has(job_input.remote_files[0])
        return True

    def make_readable(self, job_input: JobInput, folder: Path) -> str:
        assert job_input.listed_in
        run, name = job_input.listed_in
        with self._mirror.explaining_gaps(run, [name] if name in run.tables else []):
            self._mirror.download(job_input.remote_files, folder)
        return str(folder / job_input.remote_files[0].name)

    def folder_url(self, job_input: JobInput) -> str:
        return f"{self._mirror.url}/{job_input.remote_files[0].path.rpartition('/')[0]}"

    def close(self) -> None:
        self._mirror.close()


def _upstream_run(run: RemoteRun, tables: Sequence[str]) -> UpstreamRun:
    inputs: dict[str, JobInput | XmlInput] = {}
    for name in filter(run.tables.__contains__, tables):
        if copies := run.xml_copies.get(name):
            inputs[name] = XmlInput([_remote_parts(run, name, files) for files in copies])
        else:  # A published site has an XML dump as tables.
            for table in run.tables_of(name):
                inputs[table] = _remote_input(run, name, run.files_of(table))
    return UpstreamRun(
        run.date,
        inputs,
        waiting=[name for name in tables if run.status_of(name) not in ("done", None)],
        namespaces=_remote_input(run, NAMESPACES, [run.namespaces]) if run.namespaces else None,
    )


def _remote_parts(run: RemoteRun, name: str, files: Sequence[RemoteFile]) -> list[JobInput]:
    by_name = {file.name: file for file in files}
    return [
        replace(_remote_input(run, name, [by_name[each] for each in names]), file_names=names)
        for names in without_shared_pages(list(by_name))
    ]


def _remote_input(run: RemoteRun, name: str, files: list[RemoteFile]) -> JobInput:
    identity = repr([(file.size, file.checksum) for file in files])
    return JobInput(identity, remote_files=files, listed_in=(run, name))


class _LiveUpstream(Upstream):
    """A MySQL database, which has one run: its content now."""

    is_live = True

    def __init__(self, url: str, table_prefix: str = "") -> None:
        self._url = url
        self._table_prefix = table_prefix  # If it is empty, the tables show it.
        self._source = LiveSource(url)
        if not self._source.database:
            raise UsageError(f"{self._source.name} names no database. Add the wiki's to its end.")

    def with_table_prefix(self, prefix: str) -> Upstream:
        return _LiveUpstream(self._url, prefix)

    def wikis(self) -> list[str]:
        name = self._source.database or ""
        if not re.fullmatch(WIKI, name):
            raise UsageError(f"a wiki cannot be called {name!r}. Give it a name with --wiki.")
        return [name]

    def runs(self, wiki: str, tables: Sequence[str], date: str) -> Iterator[UpstreamRun]:
        prefix = self._table_prefix or find_table_prefix(self._source)
        published_names = {
            name_in_database(name, prefix): name for name in tables if name not in XML_DUMPS
        }
        if not published_names:
            return
        inputs = {}
        for table in peek(self._source, Planner(Selection.exactly(*published_names))).tables:
            name = published_names[table.name]
            left_off = table.name.removesuffix(name)
            inputs[name] = JobInput(f"live{left_off}", self._url, table_prefix=left_off)
        if inputs:
            yield UpstreamRun(date or datetime.now(UTC).strftime("%Y%m%d"), inputs)
