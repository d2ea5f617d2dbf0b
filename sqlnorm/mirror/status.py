"""What a run on a mirror holds, from its dumpstatus.json or, before 2017, its list of checksums."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlnorm.errors import DownloadError
from sqlnorm.formats import DUMP_ENDING, FileName, readable_formats
from sqlnorm.mirror.layout import RunLayout, is_table_job, job_name, require_site_format

DUMP_FORMAT = DUMP_ENDING.removeprefix(".")  # What reports call Wikimedia's own files.

# What parsing and indexing raise for JSON that has an unexpected shape.
MALFORMED_JSON = (ValueError, KeyError, TypeError, AttributeError, RecursionError)

_HEX_DIGITS = {"sha256": 64, "sha1": 40, "md5": 32}  # The strongest comes first.
_CHECKSUM_LINE = re.compile(r"^(\w+) [ *](\S+)\r?$", re.MULTILINE)


@dataclass(frozen=True)
class RemoteFile:
    """A file on a mirror, with what its run's index says about it."""

    path: str  # From the top of the site.
    name: str
    size: int | None
    checksum: tuple[str, str] | None  # The algorithm, and hex digits.

    @property
    def format(self) -> str | None:
        """The name of the format that the file's ending stands for."""
        name = FileName.parse(self.name)
        if name.format:
            return name.format.name
        return DUMP_FORMAT if name.is_dump else None


@dataclass(frozen=True)
class RemoteChanges:
    """A change set on a mirror."""

    file: RemoteFile
    since: str  # The date of the run that it starts from.
    base: str  # The fingerprint of the content that it starts from,
    result: str  # and of the content that it leads to.


@dataclass
class RemoteRun:
    """One run on a mirror. Only the files of finished jobs are listed."""

    wiki: str
    date: str
    files: dict[str, RemoteFile] = field(default_factory=dict)  # By name.
    tables: dict[str, list[RemoteFile]] = field(default_factory=dict)
    unfinished: dict[str, str] = field(default_factory=dict)  # The status of table jobs, by job.
    changes: dict[str, RemoteChanges] = field(default_factory=dict)  # By table.

    @property
    def layout(self) -> RunLayout:
        """The names of the run's folder and files."""
        return RunLayout(self.wiki, self.date)

    @property
    def namespaces(self) -> RemoteFile | None:
        """The file that lists the wiki's namespaces, if it is finished."""
        return self.files.get(self.layout.namespaces)

    def status_of(self, table: str) -> str | None:
        """The status of a table's job, or None if the run has no job for it."""
        return "done" if table in self.tables else self.unfinished.get(job_name(table))

    def has(self, tables: Sequence[str]) -> bool:
        """Whether these tables are done. If none is named, whether all of the run's are."""
        if tables:
            return all(table in self.tables for table in tables)
        return bool(self.tables) and not self.unfinished

    def formats_of(self, table: str) -> list[str]:
        """The names of the formats in which the run has a table."""
        return list(dict.fromkeys(file.format for file in self.tables[table] if file.format))

    def files_of(self, table: str, formats: Sequence[str] = ()) -> list[RemoteFile]:
        """Every part of a table in each of the formats. By default, in the best one to read."""
        available = self.formats_of(table)
        wanted = formats or [self._best_format(table)]
        if missing := [name for name in wanted if name not in available]:
            raise DownloadError(
                f"{self.layout.folder} has {table} as {', '.join(available)}, not as {missing[0]}."
            )
        chosen = {file.name: file for file in self.tables[table] if file.format in wanted}
        for name in map(FileName.parse, chosen):
            next_part = name.as_part(name.number % name.count + 1, name.count)  # It wraps around.
            if str(next_part) not in chosen:
                raise DownloadError(f"the index of {self.layout.folder} lacks {next_part}.")
        return [chosen[name] for name in sorted(chosen)]

    def _best_format(self, table: str) -> str:
        """The readable format that loses the least. Those with MySQL's own values come first."""
        available = self.formats_of(table)
        readable = sorted(readable_formats(), key=lambda known: not known.has_mysql_values)
        for name in (DUMP_FORMAT, *(known.name for known in readable)):
            if name in available:
                return name
        raise DownloadError(
            f"{self.layout.folder} has {table} only as {', '.join(available)}, "
            "which sqlnorm cannot read.",
            {"formats": f"To download it anyway, pass --format {available[0]}."},
        )

    def add(self, name: str, entry: dict[str, Any]) -> None:
        """Take in a file that an index lists, unless it is misnamed or cannot be checked.

        The entry's `url` is never used: a file's place follows from its name.
        """
        size, checksum = _size_in(entry), _strongest_checksum_in(entry)
        if not self.layout.is_own_file(name) or (size is None and checksum is None):
            return
        file = RemoteFile(self.layout.path(name), name, size, checksum)
        self.files[name] = file
        if found := self.layout.parse_changes_file(name):
            changed_table, since = found
            base, result = str(entry.get("base")), str(entry.get("result"))
            self.changes[changed_table] = RemoteChanges(file, since, base, result)
        elif table := self.layout.parse_table_file(name):
            self.tables.setdefault(table, []).append(file)


def _size_in(entry: dict[str, Any]) -> int | None:
    size = entry.get("size")
    return size if isinstance(size, int) and size >= 0 else None


def _strongest_checksum_in(entry: dict[str, Any]) -> tuple[str, str] | None:
    for algorithm, length in _HEX_DIGITS.items():
        digits = str(entry.get(algorithm)).lower()
        if len(digits) == length and re.fullmatch("[0-9a-f]+", digits):
            return algorithm, digits
    return None


def run_from_status(wiki: str, date: str, text: bytes, url: str) -> RemoteRun:
    """The run that a dumpstatus.json describes. `url` is for errors."""
    run = RemoteRun(wiki, date)
    try:
        status = json.loads(text)
        require_site_format(status, url)
        for name, job in status["jobs"].items():
            if job["status"] == "done":
                for file_name, entry in job.get("files", {}).items():
                    run.add(file_name, entry)
            elif is_table_job(name) and job["status"] != "skipped":
                run.unfinished[name] = str(job["status"])
    except MALFORMED_JSON:
        raise DownloadError(
            f"{url} is not a run's status file. Check the mirror's address."
        ) from None
    return run


def run_from_checksums(wiki: str, date: str, text: bytes, algorithm: str) -> RemoteRun:
    """The run that a list of checksums describes."""
    run = RemoteRun(wiki, date)
    for digits, name in _CHECKSUM_LINE.findall(text.decode("latin-1")):
        run.add(name, {algorithm: digits})
    return run
