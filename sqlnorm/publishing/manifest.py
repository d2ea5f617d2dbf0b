"""A run's manifest: the one record of what is published. Every other index is made from it."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from sqlnorm.formats import Compression, FileName
from sqlnorm.mirror.layout import CHECKSUM_ALGORITHMS, RunLayout
from sqlnorm.mirror.xml_dumps import requested_as
from sqlnorm.reports import Finding

Status = Literal["waiting", "in-progress", "done", "failed"]


def now() -> str:
    """The current time in UTC, as indexes write it."""
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")


@dataclass(frozen=True)
class PublishedFile:
    """A file of a run, with its size and checksums."""

    name: str
    size: int
    md5: str
    sha1: str
    sha256: str
    format: str | None = None  # This and the rest are only for a table's files.
    rows: int | None = None
    first_key: list[Any] | None = None
    last_key: list[Any] | None = None

    @classmethod
    def measure(cls, path: Path) -> Self:
        """Read a file to find its size and checksums."""
        digests = {name: hashlib.new(name, usedforsecurity=False) for name in CHECKSUM_ALGORITHMS}
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                for digest in digests.values():
                    digest.update(chunk)
            size = file.tell()
        md5, sha1, sha256 = (digest.hexdigest() for digest in digests.values())
        return cls(path.name, size, md5, sha1, sha256)

    def is_in(self, folder: Path) -> bool:
        """Whether the folder has the file, with the right size."""
        path = folder / self.name
        return path.is_file() and path.stat().st_size == self.size

    def is_intact_in(self, folder: Path) -> bool:
        """Whether the folder has the file, with the right checksum. This reads the whole file."""
        if not self.is_in(folder):
            return False
        with (folder / self.name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


@dataclass(frozen=True)
class PublishedColumn:
    """A column of a published table."""

    name: str
    mysql_type: str
    arrow_type: str
    nullable: bool


@dataclass(frozen=True)
class PublishedChanges:
    """A table's change set from its previous run, or the reason why there can be none."""

    since: str  # The date of the previous run.
    file: PublishedFile | None = None
    base: str = ""  # The fingerprint of the content that it starts from,
    result: str = ""  # and of the content that it leads to.
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    why_not_comparable: str = ""  # Set if there is no file.
    input_digest: str = ""


@dataclass
class PublishedTable:
    """One table of a run. All fields but the first two are empty until its job is done."""

    status: Status = "waiting"
    updated: str = ""
    input_digest: str = ""  # Of the source and the settings. If it changes, the job is redone.
    rows: int = 0
    reference: str | None = None
    key: list[str] = field(default_factory=list)
    columns: list[PublishedColumn] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[PublishedFile] = field(default_factory=list)
    changes: PublishedChanges | None = None

    @property
    def column_names(self) -> list[str]:
        """The names of the published columns."""
        return [column.name for column in self.columns]

    @property
    def change_files(self) -> list[PublishedFile]:
        """The file of the change set, if there is one."""
        return [self.changes.file] if self.changes and self.changes.file else []

    @property
    def all_files(self) -> list[PublishedFile]:
        """The table's own files and its change set."""
        return self.files + self.change_files

    @property
    def compression(self) -> Compression | None:
        """The compression of the table's text files, if it has compressed ones."""
        return next(filter(None, (FileName.parse(f.name).compression for f in self.files)), None)

    def files_by_format(self) -> dict[str, list[PublishedFile]]:
        """The table's parts, in order, under the name of each format."""
        by_format: dict[str, list[PublishedFile]] = {}
        for file in self.files:
            by_format.setdefault(str(file.format), []).append(file)
        return by_format


@dataclass
class RunManifest:
    """Everything that the site has, or is going to have, of one run."""

    wiki: str
    date: str
    tables: dict[str, PublishedTable] = field(default_factory=dict)
    namespaces: PublishedFile | None = None
    torrent: PublishedFile | None = None
    web_seed: str = ""  # The address in the torrent.
    to_delete: list[str] = field(default_factory=list)  # Files that go once no index lists them.
    is_retired: bool = False  # Whether the whole run is to be deleted.

    @property
    def layout(self) -> RunLayout:
        """The names of the run's folder and files."""
        return RunLayout(self.wiki, self.date)

    @property
    def folder(self) -> str:
        """WIKI/DATE, which is also what reports call the run."""
        return self.layout.folder

    @property
    def done(self) -> dict[str, PublishedTable]:
        """The tables that have files, in order of name."""
        return {name: table for name, table in sorted(self.tables.items()) if table.files}

    def tables_of(self, name: str) -> dict[str, PublishedTable]:
        """The finished table of this name, or all finished tables of the XML dump of this name."""
        return {each: table for each, table in self.done.items() if requested_as(each) == name}

    @property
    def table_files(self) -> list[PublishedFile]:
        """The tables' own files, without change sets."""
        return [file for table in self.done.values() for file in table.files]

    @property
    def files(self) -> list[PublishedFile]:
        """The data files: tables, change sets and namespaces."""
        files = [file for table in self.done.values() for file in table.all_files]
        return [*files, self.namespaces] if self.namespaces else files

    @property
    def files_with_torrent(self) -> list[PublishedFile]:
        """The data files and the torrent."""
        return [*self.files, self.torrent] if self.torrent else self.files

    @property
    def status(self) -> Status:
        """The status of the run as a whole."""
        statuses = {table.status for table in self.tables.values()}
        if statuses == {"done"}:
            return "done"
        if "failed" in statuses:
            return "failed"
        return "waiting" if statuses <= {"waiting"} else "in-progress"

    @property
    def updated(self) -> str:
        """When a table's status last changed."""
        return max((table.updated for table in self.tables.values()), default="")


def newest_run_of_each_table(runs: list[RunManifest]) -> dict[str, RunManifest]:
    """For each table, the newest run in which it is done. `runs` has the newest first."""
    return {name: run for run in reversed(runs) for name in run.done}
