"""What a run holds, from its dumpstatus.json or, before 2017, its list of checksums."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlnorm.errors import DownloadError, DumpError
from sqlnorm.formats import FileName, readable_formats
from sqlnorm.mirror.names import DATE, FILE, NAMESPACES, TABLE, job_name

SITE_FORMAT = 1
DUMP = "sql"  # The format of Wikimedia's own files.
# Those that keep MySQL's own values come first.
READABLE = (
    DUMP,
    *(f.name for f in sorted(readable_formats(), key=lambda f: not f.has_mysql_values)),
)
_CHANGES = re.compile(rf"({TABLE})\.changes-from-({DATE})\.parquet")
_HEX_DIGITS = {"sha256": 64, "sha1": 40, "md5": 32}  # The strongest first.


def require_site_format(index: dict[str, Any], name: str) -> None:
    """Wikimedia's indexes have no such mark."""
    found = index.get("sqlnorm", {}).get("format", SITE_FORMAT)
    if found != SITE_FORMAT:
        raise DumpError(f"{name} is in site format {found}, from a newer sqlnorm. Upgrade sqlnorm.")


@dataclass(frozen=True)
class RemoteFile:
    folder: str  # WIKI/DATE
    name: str
    size: int | None
    checksum: tuple[str, str] | None  # The algorithm, and hex digits.

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def format(self) -> str | None:
        name = FileName.parse(self.name)
        if name.format:
            return name.format.name
        return DUMP if name.is_dump else None


@dataclass(frozen=True)
class RemoteChanges:
    file: RemoteFile
    since: str  # A run's date.
    base: str  # Fingerprints.
    result: str


@dataclass
class RemoteRun:
    wiki: str
    date: str
    files: dict[str, RemoteFile] = field(default_factory=dict)  # All that are done, by name.
    tables: dict[str, list[RemoteFile]] = field(default_factory=dict)  # Those that are done.
    unfinished: dict[str, str] = field(default_factory=dict)  # The status of table jobs, by name.
    changes: dict[str, RemoteChanges] = field(default_factory=dict)  # By table.

    @property
    def namespaces(self) -> RemoteFile | None:
        return self.files.get(f"{self.wiki}-{self.date}-{NAMESPACES}")

    def status_of(self, table: str) -> str | None:
        """None if the run has no job for it."""
        return "done" if table in self.tables else self.unfinished.get(job_name(table))

    def has(self, tables: Sequence[str]) -> bool:
        """With no table named, whether all of the run's are done."""
        if tables:
            return all(table in self.tables for table in tables)
        return bool(self.tables) and not self.unfinished

    def files_of(self, table: str, formats: Sequence[str] = ()) -> list[RemoteFile]:
        """Every part in each of the formats; by default, in the best one to read."""
        files = self.tables[table]
        there = list(dict.fromkeys(str(file.format) for file in files))
        wanted = formats or [name for name in READABLE if name in there][:1] or ["mysql"]
        if missing := [name for name in wanted if name not in there]:
            raise DownloadError(
                f"{self.wiki}/{self.date} has {table} as {', '.join(there)}, not as {missing[0]}."
            )
        chosen = {file.name: file for file in files if file.format in wanted}
        for name in map(FileName.parse, chosen):
            following = FileName(name.stem, name.ending, name.number % name.count + 1, name.count)
            if str(following) not in chosen:
                raise DownloadError(f"the index of {self.wiki}/{self.date} lacks {following}.")
        return [chosen[name] for name in sorted(chosen)]

    def add(self, name: str, facts: dict[str, Any]) -> None:
        """A file's `url` is never used: its place follows from its name, or it is passed over."""
        prefix, size = f"{self.wiki}-{self.date}-", facts.get("size")
        checksums = [
            (algorithm, facts[algorithm].lower())
            for algorithm, digits in _HEX_DIGITS.items()
            if re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", str(facts.get(algorithm)))
        ]
        size = size if isinstance(size, int) and size >= 0 else None
        is_checkable = checksums or size is not None
        if not (name.startswith(prefix) and re.fullmatch(FILE, name) and is_checkable):
            return
        file = RemoteFile(f"{self.wiki}/{self.date}", name, size, next(iter(checksums), None))
        self.files[name] = file
        if found := _CHANGES.fullmatch(name[len(prefix) :]):
            ends = (str(facts.get(end)) for end in ("base", "result"))
            self.changes[found[1]] = RemoteChanges(file, found[2], *ends)
        parsed = FileName.parse(name)
        if (
            file.format
            and parsed.count
            and re.fullmatch(TABLE, table := parsed.stem[len(prefix) :])
        ):
            self.tables.setdefault(table, []).append(file)


def from_status(wiki: str, date: str, text: bytes, url: str) -> RemoteRun:
    run = RemoteRun(wiki, date)
    try:
        status = json.loads(text)
        require_site_format(status, url)
        for name, job in status["jobs"].items():
            if job["status"] == "done":
                for file, facts in job.get("files", {}).items():
                    run.add(file, facts)
            elif name.endswith("table") and job["status"] != "skipped":
                run.unfinished[name] = str(job["status"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise DownloadError(
            f"{url} is not a run's status. Is the mirror's address right?"
        ) from None
    return run


def from_checksums(wiki: str, date: str, text: bytes, algorithm: str) -> RemoteRun:
    run = RemoteRun(wiki, date)
    for digits, name in re.findall(r"^(\w+) [ *](\S+)\r?$", text.decode("latin-1"), re.MULTILINE):
        run.add(name, {algorithm: digits})
    return run
