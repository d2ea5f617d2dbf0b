"""A run's manifest.json: the one record of what is published. Every other index is made from it."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from sqlnorm.errors import DumpError
from sqlnorm.mirror.names import DATE, FILE, TABLE, WIKI
from sqlnorm.mirror.status import SITE_FORMAT, require_site_format

MANIFEST = "manifest.json"
MARK = {"sqlnorm": {"format": SITE_FORMAT}}
ALGORITHMS = ("md5", "sha1", "sha256")

Status = Literal["waiting", "in-progress", "done", "failed"]


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")


def as_json(value: object, indent: int | None = 1) -> bytes:
    return json.dumps(value, indent=indent, default=vars).encode() + b"\n"


@dataclass(frozen=True)
class PublishedFile:
    name: str
    size: int
    md5: str
    sha1: str
    sha256: str
    format: str | None = None  # This and the rest are for a table's files.
    rows: int | None = None
    first_key: list[Any] | None = None
    last_key: list[Any] | None = None

    @classmethod
    def at(cls, path: Path) -> "PublishedFile":
        digests = [hashlib.new(algorithm, usedforsecurity=False) for algorithm in ALGORITHMS]
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                for digest in digests:
                    digest.update(block)
            md5, sha1, sha256 = (digest.hexdigest() for digest in digests)
            return cls(path.name, file.tell(), md5, sha1, sha256)

    def is_in(self, folder: Path) -> bool:
        path = folder / self.name
        return path.is_file() and path.stat().st_size == self.size

    def is_intact_in(self, folder: Path) -> bool:
        """Whether it is there with the right checksum. This reads the whole file."""
        if not self.is_in(folder):
            return False
        with (folder / self.name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


@dataclass(frozen=True)
class Changes:
    """From the table's run before this one. Without a file, `obstacle` says why there is none."""

    since: str
    file: PublishedFile | None = None
    base: str = ""  # The fingerprints of the content that it starts from and leads to.
    result: str = ""
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    obstacle: str = ""
    recipe: str = ""


@dataclass
class PublishedTable:
    """One job. All but the first two fields are empty until it is done."""

    status: Status = "waiting"
    updated: str = ""
    recipe: str = ""  # A digest of the source and the settings. If it changes, the job is redone.
    rows: int = 0
    reference: str | None = None
    key: list[str] = field(default_factory=list)
    columns: list[dict[str, Any]] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[PublishedFile] = field(default_factory=list)
    changes: Changes | None = None

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "PublishedTable":
        if changes := fields["changes"]:
            changes = replace(
                Changes(**changes), file=changes["file"] and PublishedFile(**changes["file"])
            )
        files = [PublishedFile(**file) for file in fields["files"]]
        return replace(cls(**fields), files=files, changes=changes)

    @property
    def change_files(self) -> list[PublishedFile]:
        return [self.changes.file] if self.changes and self.changes.file else []

    @property
    def all_files(self) -> list[PublishedFile]:
        return self.files + self.change_files

    def files_by_format(self) -> dict[str, list[PublishedFile]]:
        formats = dict.fromkeys(str(file.format) for file in self.files)
        return {name: [file for file in self.files if file.format == name] for name in formats}


@dataclass
class RunManifest:
    wiki: str
    date: str
    tables: dict[str, PublishedTable] = field(default_factory=dict)
    namespaces: PublishedFile | None = None
    torrent: PublishedFile | None = None
    web_seed: str = ""
    withdrawn: list[str] = field(default_factory=list)  # Ours, and to go once no index names them.
    is_retired: bool = False  # Then the whole run is to go.

    @property
    def folder(self) -> str:
        return f"{self.wiki}/{self.date}"

    def name_of(self, what: str) -> str:
        return f"{self.wiki}-{self.date}-{what}"

    @property
    def done(self) -> dict[str, PublishedTable]:
        return {name: table for name, table in sorted(self.tables.items()) if table.files}

    @property
    def table_files(self) -> list[PublishedFile]:
        """The tables' own files, without change sets."""
        return [file for table in self.done.values() for file in table.files]

    @property
    def files(self) -> list[PublishedFile]:
        """The data."""
        files = [file for table in self.done.values() for file in table.all_files]
        return [*files, self.namespaces] if self.namespaces else files

    @property
    def status(self) -> Status:
        states = {table.status for table in self.tables.values()}
        if states == {"done"}:
            return "done"
        if "failed" in states:
            return "failed"
        return "waiting" if states <= {"waiting"} else "in-progress"

    @property
    def updated(self) -> str:
        return max((table.updated for table in self.tables.values()), default="")

    def to_json(self) -> bytes:
        return as_json(MARK | vars(self) | {"tables": dict(sorted(self.tables.items()))})

    @classmethod
    def read(cls, path: Path) -> "RunManifest":
        try:
            fields = json.loads(path.read_bytes())
            require_site_format(fields, str(path))
            del fields["sqlnorm"]
            fields["tables"] = {
                name: PublishedTable.from_dict(t) for name, t in fields["tables"].items()
            }
            for name in ("namespaces", "torrent"):
                fields[name] = fields[name] and PublishedFile(**fields[name])
            run = cls(**fields)
            run._require_plain_names()
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DumpError(f"{path} is damaged: {error!r}.") from None
        return run

    def _require_plain_names(self) -> None:
        """They become paths, and a run may have come from anywhere."""
        files = [*self.withdrawn, *(file.name for file in (*self.files, self.torrent) if file)]
        names = {WIKI: [self.wiki], DATE: [self.date], TABLE: list(self.tables), FILE: files}
        for pattern, group in names.items():
            for name in group:
                if not re.fullmatch(pattern, name):
                    raise ValueError(name)
