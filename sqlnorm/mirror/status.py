"""What a run on a mirror holds, from its dumpstatus.json or its lists of checksums."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlnorm.errors import DownloadError
from sqlnorm.formats import DUMP_ENDING, XML_ENDINGS, FileName, Format, readable_formats
from sqlnorm.mirror.layout import RunLayout, is_table_job, iso_date, job_name, require_site_format
from sqlnorm.mirror.xml_dumps import EXPORT_CHECKSUMS, XML_DUMPS, XmlDump, dump_of, table_called
from sqlnorm.mirror.xml_names import XmlName, copy_rank, multistream_index_of, place_of

DUMP_FORMAT = DUMP_ENDING.removeprefix(".")  # What reports call Wikimedia's own files.
XML_FORMAT = XML_ENDINGS[0].removeprefix(".")

# What parsing and indexing raise for JSON that has an unexpected shape.
MALFORMED_JSON = (ValueError, KeyError, TypeError, AttributeError, RecursionError)

_HEX_DIGITS = {"sha256": 64, "sha1": 40, "md5": 32}  # The strongest comes first.
_CHECKSUM_LINE = re.compile(r"^(\w+) [ *](\S+)\r?$", re.MULTILINE)


@dataclass(frozen=True)
class RemoteFile:
    """A file on a mirror, with what its run's index says about it."""

    path: str  # From the top of the site.
    name: str  # What a download of it is called.
    size: int | None
    checksum: tuple[str, str] | None  # The algorithm, and hex digits.

    @property
    def format(self) -> str | None:
        """The name of the file's format, going by its ending."""
        if XmlName.parse(self.name):
            return XML_FORMAT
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
    """One run on a mirror. Only the files of finished jobs are listed.

    An XML dump counts as a table, under the dump's name.
    """

    wiki: str
    date: str
    files: dict[str, RemoteFile] = field(default_factory=dict)  # By name.
    tables: dict[str, list[RemoteFile]] = field(default_factory=dict)
    unfinished: dict[str, str] = field(default_factory=dict)  # The status of table jobs, by job.
    changes: dict[str, RemoteChanges] = field(default_factory=dict)  # By table.
    # The sets of files that each hold a whole XML dump. `tables` has the first, which is the best.
    xml_copies: dict[str, list[list[RemoteFile]]] = field(default_factory=dict)
    unfinished_xml: dict[str, str] = field(default_factory=dict)  # The status, by dump.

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
        if table in self.tables:
            return "done"
        return self.unfinished_xml.get(table) or self.unfinished.get(job_name(table))

    @property
    def sql_tables(self) -> list[str]:
        """The finished tables that are not from XML, which is taken only when it is named."""
        return [name for name in self.tables if not dump_of(name)]

    def tables_of(self, name: str) -> list[str]:
        """The table of this name or, on a published site, all tables of this XML dump."""
        if name not in XML_DUMPS:
            return [name]
        return sorted(table for table in self.tables if dump_of(table) == XML_DUMPS[name])

    def has(self, tables: Sequence[str]) -> bool:
        """Whether these tables are done. If none is named, whether all its SQL tables are."""
        if tables:
            return all(table in self.tables for table in tables)
        return bool(self.sql_tables) and not self.unfinished

    def formats_of(self, table: str) -> list[str]:
        """The names of the formats in which the run has a table."""
        return list(dict.fromkeys(file.format for file in self.tables[table] if file.format))

    def files_of(self, table: str, formats: Sequence[str] = ()) -> list[RemoteFile]:
        """Every part of a table in each of the formats. By default, in the best one to read."""
        available = self.formats_of(table)
        wanted = formats or [self._best_format(table)]
        if missing := [name for name in wanted if name not in available]:
            raise DownloadError(
                f"{self.layout.folder} has {table} as {', '.join(available)}, not as {missing[0]}. "
                "Fetch it as it is, and use `sqlnorm convert` to change its format."
            )
        chosen = {file.name: file for file in self.tables[table] if file.format in wanted}
        for name in map(FileName.parse, chosen):
            next_part = name.as_part(name.number % name.count + 1, name.count)  # It wraps around.
            if str(next_part) not in chosen:
                raise DownloadError(f"the index of {self.layout.folder} lacks {next_part}.")
        return _in_order(chosen.values())

    def multistream_indexes(self, files: Iterable[RemoteFile]) -> list[RemoteFile]:
        """The indexes that belong to any multistream files among these."""
        names = (multistream_index_of(file.name) for file in files)
        return [self.files[name] for name in names if name and name in self.files]

    def prefer_copy(self, name: str, copy: list[RemoteFile]) -> None:
        """Take an XML dump from this one of its `xml_copies`."""
        others = [file for file in self.tables.get(name, []) if not XmlName.parse(file.name)]
        self.tables[name] = others + copy

    def under_table_names(self, names: Sequence[str]) -> "RemoteRun":
        """The run with the tables of these XML dumps under their own names, such as `revisions`."""
        run = replace(self, tables=dict(self.tables), changes=dict(self.changes))
        for name in filter(XML_DUMPS.__contains__, names):
            for table in self.tables_of(name):
                run.tables[table_called(table)] = self.tables[table]
                if table in self.changes:
                    run.changes[table_called(table)] = self.changes[table]
        return run

    def _best_format(self, table: str) -> str:
        """The readable format that loses the least."""
        available = self.formats_of(table)
        for name in (DUMP_FORMAT, *(known.name for known in formats_to_read(table)), XML_FORMAT):
            if name in available:
                return name
        raise DownloadError(
            f"{self.layout.folder} has {table} only as {', '.join(available)}, "
            "which sqlnorm cannot read.",
            {"formats": f"To download it anyway, pass --format {available[0]}."},
        )

    def add_status(self, text: bytes, url: str) -> None:
        """Add what is in the run's dumpstatus.json. `url` is for errors."""
        try:
            status = json.loads(text)
            require_site_format(status, url)
            for name, job in status["jobs"].items():
                if job["status"] == "done":
                    self._add_finished(job.get("files", {}))
                elif job["status"] != "skipped":
                    self._add_unfinished(name, str(job["status"]))
        except MALFORMED_JSON:
            raise DownloadError(
                f"{url} is not a run's status file. Check the mirror's address."
            ) from None

    def add_checksums(self, text: bytes, algorithm: str) -> None:
        """Add the files in the list of checksums of a run that has no dumpstatus.json."""
        lines = _CHECKSUM_LINE.findall(text.decode("latin-1"))
        self._add_finished({name: {algorithm: digits} for digits, name in lines})

    def add_export(self, dump: XmlDump, text: bytes, folder: str) -> None:
        """Add the files in the SHA256SUMS of a Content File Export.

        Every line has to be understood, or the export would be taken for whole without a part.
        """
        files, prefix = [], f"{self.wiki}-{iso_date(self.date)}-"
        for line in filter(str.strip, text.decode("latin-1").splitlines()):
            found = _CHECKSUM_LINE.fullmatch(line)
            name = found[2].removeprefix("./") if found else ""
            checksum = _strongest_checksum_in({"sha256": found[1]}) if found else None
            if checksum and not name.startswith(self.wiki):  # A marker, such as _SUCCESS.
                continue
            if not (checksum and name.startswith(prefix) and XmlName.parse(name)):
                raise DownloadError(
                    f"{folder}/{EXPORT_CHECKSUMS} is not a list of this export's files: it has "
                    f"the line {line[:200]!r}. Try another mirror."
                )
            local_name = f"{self.layout.stem(dump.name)}-{name.removeprefix(prefix)}"
            files.append(RemoteFile(f"{folder}/{name}", local_name, None, checksum))
        if files:
            self._add_copy(dump.name, files)

    def _add_unfinished(self, job: str, status: str) -> None:
        if is_table_job(job):
            self.unfinished[job] = status
        for dump in XML_DUMPS.values():
            if (
                job in (dump.name, *dump.jobs)
                and self.unfinished_xml.get(dump.name) != "in-progress"
            ):
                self.unfinished_xml[dump.name] = status

    def _add_finished(self, entries: dict[str, Any]) -> None:
        """Add the files of one job. An XML dump counts only if all its parts can be checked."""
        copies: defaultdict[tuple[str, str, bool], list[str]] = defaultdict(list)
        for name, entry in entries.items():
            self._add(name, entry)
            xml = XmlName.parse(name)
            if xml and xml.kind in XML_DUMPS:
                copies[xml.kind, xml.packing, xml.is_part].append(name)
        for (kind, _, _), names in copies.items():
            if all(name in self.files for name in names):
                self._add_copy(kind, [self.files[name] for name in names])

    def _add_copy(self, name: str, files: list[RemoteFile]) -> None:
        copies = self.xml_copies.setdefault(name, [])
        copies.append(_in_order(files))
        copies.sort(key=lambda copy: copy_rank([file.name for file in copy]))
        self.prefer_copy(name, copies[0])

    def _add(self, name: str, entry: dict[str, Any]) -> None:
        """Add a file that an index lists, unless it is misnamed or cannot be checked.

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
        elif not XmlName.parse(name) and (table := self.layout.parse_table_file(name)):
            self.tables.setdefault(table, []).append(file)


def formats_to_read(table: str) -> list[Format]:
    """The formats in which sqlnorm can read a site's table, the most exact first."""
    if dump_of(table):  # The values in XML were never MySQL's.
        return readable_formats()
    return sorted(readable_formats(), key=lambda known: not known.has_mysql_values)


def _in_order(files: Iterable[RemoteFile]) -> list[RemoteFile]:
    return sorted(files, key=lambda file: place_of(file.name))


def _size_in(entry: dict[str, Any]) -> int | None:
    size = entry.get("size")
    return size if isinstance(size, int) and size >= 0 else None


def _strongest_checksum_in(entry: dict[str, Any]) -> tuple[str, str] | None:
    for algorithm, length in _HEX_DIGITS.items():
        digits = str(entry.get(algorithm)).lower()
        if len(digits) == length and re.fullmatch("[0-9a-f]+", digits):
            return algorithm, digits
    return None
