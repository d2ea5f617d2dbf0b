"""The sources in a folder. Every data file in it is read, or named with the reason."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

from sqlnorm.errors import DumpError
from sqlnorm.formats import FileName
from sqlnorm.messages import name_of, printable
from sqlnorm.sources.base import Define, ReadRequest, Source, SourceContents
from sqlnorm.sources.registry import open_file
from sqlnorm.sources.sql.mydumper import MydumperFolder, is_mydumper_folder
from sqlnorm.sources.sql.source import DumpSource

_COMPRESSED = r"(?:\.(?:gz|bz2|xz|zst))*"
# What accompanies data: documents, settings, checksums, and the indexes of a published run.
_NOT_DATA = re.compile(
    r".*\.(?:md|rst|html?|css|js|py|sh|toml|ini|cnf|ya?ml|log|lock|torrent|md5|sha\d+|jsonld)"
    r"|(?:readme|license|.*sums)(?:\.txt)?|(?:.*-)?metadata"
    r"|(?:index|manifest|datapackage|dumpstatus|.*-drift)\.json|.*-siteinfo-namespaces\.json\.gz",
    re.I | re.S,
)
_UNREADABLE = {
    r"pg\.sql": "a PostgreSQL script cannot be a source",
    r"jsonl?|ndjson": "JSON cannot be a source",
    r"xml(?:-\w+)?": "XML cannot be a source",
    r"zip|7z|rar|tar|tgz": "an archive must be unpacked first",
}


class _Kind(IntEnum):
    """Kinds of file, in the order in which they are preferred when several hold one table."""

    DUMP = 0
    PARQUET = 1
    MYSQL_SCRIPT = 2
    CSV = 3


@dataclass
class _Candidate:
    """A file that can be a source, or the parts of one."""

    kind: _Kind
    stem: str
    paths: list[Path]

    @property
    def label(self) -> str:
        name, others = printable(self.paths[0].name), len(self.paths) - 1
        return f"{name} (with its other parts)" if others else name

    @property
    def modified(self) -> float:
        return max(path.stat().st_mtime for path in self.paths)

    def first_file(self) -> Source:
        if self.kind is _Kind.PARQUET:
            from sqlnorm.sources.own.parquet import ParquetSource

            return ParquetSource(self.paths[:1], self.stem)
        return DumpSource(self.paths[:1], self.stem)


def sources_in(folder: Path, define: Define) -> list[Source]:
    """The sources in a folder. The first one has the notes on the files that are not read."""
    # macOS leaves a ._ file beside each real one.
    files = sorted(p for p in folder.iterdir() if not p.name.startswith(".") and not p.is_dir())
    dumps = [path for path in files if _kind_of(path) is _Kind.DUMP]
    skipped: dict[str, list[str]] = defaultdict(list)  # File names, by the reason.
    sources: list[Source]
    if is_mydumper_folder(folder, dumps):
        sources = [MydumperFolder(folder, dumps)]
        for path in files:
            if path not in dumps and not _NOT_DATA.fullmatch(path.name):
                skipped["not part of mydumper's dump"].append(printable(path.name))
    else:
        chosen = _without_repeats(_candidates(files, skipped), skipped, define)
        sources = [open_file(path) for path in sorted(each.paths[0] for each in chosen)]
    notes = [
        f"not read in {name_of(folder)}: {', '.join(names)}: {reason}"
        for reason, names in skipped.items()
    ]
    if not sources:
        problem = f"{name_of(folder)} holds no dump, and no table that sqlnorm wrote."
        raise DumpError("\n".join([problem, *notes]))
    sources[0].notes = notes
    return sources


def _has_ending(path: Path, pattern: str) -> bool:
    return bool(re.fullmatch(rf".+\.(?:{pattern}){_COMPRESSED}", path.name, re.I | re.S))


def _kind_of(path: Path) -> _Kind | None:
    if _has_ending(path, r"mysql\.sql"):
        return _Kind.MYSQL_SCRIPT
    if FileName.parse(path.name).is_dump:
        return _Kind.DUMP
    if path.suffix.lower() == ".parquet":
        return _Kind.PARQUET
    return _Kind.CSV if FileName.parse(path.name).ending.lower().startswith(".csv") else None


def _why_unreadable(path: Path, kind: _Kind | None) -> str | None:
    if kind is None:
        reasons = (reason for ending, reason in _UNREADABLE.items() if _has_ending(path, ending))
        return next(reasons, "not named .sql, .parquet or .csv")
    if kind is _Kind.PARQUET:
        from sqlnorm.sources.own.parquet import NotATable, header_of

        try:
            header_of(path)
        except NotATable as refusal:
            return refusal.reason
    return None


def _candidates(files: Sequence[Path], skipped: dict[str, list[str]]) -> list[_Candidate]:
    """The files that can be read, with each set of parts as one, the preferred kinds first."""
    found: dict[FileName, _Candidate] = {}
    for path in files:
        kind, name = _kind_of(path), FileName.parse(path.name)
        if kind is None and _NOT_DATA.fullmatch(path.name):
            continue
        if reason := _why_unreadable(path, kind):
            skipped[reason].append(printable(path.name))
        elif kind is not None:
            stem = name.bare_stem
            found.setdefault(replace(name, number=1), _Candidate(kind, stem, [])).paths.append(path)
    sets: dict[FileName, _Candidate] = {}
    for name, candidate in found.items():
        if name.count == 1:
            continue
        if (first := sets.setdefault(replace(name, count=0), candidate)) is not candidate:
            raise DumpError(
                f"{name_of(first.paths[0])} and {name_of(candidate.paths[0])} are of two sets of "
                "parts. Name one of them."
            )
    return sorted(found.values(), key=lambda candidate: candidate.kind)


def _without_repeats(
    candidates: Sequence[_Candidate], skipped: dict[str, list[str]], define: Define
) -> list[_Candidate]:
    """Leave out each file whose table is read from another."""
    chosen: list[_Candidate] = []
    has_dumps = any(candidate.kind is _Kind.DUMP for candidate in candidates)
    tables = _TableFinder(define)
    for candidate in candidates:
        # Nothing in a CSV file tells which table it holds, or where that came from.
        if candidate.kind is _Kind.CSV and has_dumps:
            reason = "a CSV file beside dumps is read only if you name it"
        elif rival := next((c for c in chosen if tables.is_repeat(candidate, c)), None):
            what = "name" if candidate.kind is _Kind.CSV else "table"
            age = "older " if rival.modified < candidate.modified else ""
            reason = f"the {age}{rival.label} has the same {what}, and is read instead"
        else:
            chosen.append(candidate)
            continue
        skipped[reason].append(candidate.label)
    return chosen


class _TableFinder:
    """Looks into files for their tables, no further than it must, and at most once."""

    def __init__(self, define: Define) -> None:
        self._request = ReadRequest((), define, allow_incomplete=True, definitions_only=True)
        self._seen: dict[tuple[Path, bool], list[tuple[str | None, str]]] = {}

    def is_repeat(self, candidate: _Candidate, other: _Candidate) -> bool:
        """Whether a file holds one of the other's tables, under the name that `convert` gives it.

        A table under any other name, as in shop-old.mysql.sql, is a source of its own.
        """
        if candidate.kind is _Kind.CSV:
            return candidate.stem == other.stem
        if candidate.kind is _Kind.DUMP or not f"{candidate.stem}-".startswith(f"{other.stem}-"):
            return False
        own = [name for _, name in self._tables(candidate, to_the_end=False)]
        source = other.first_file()
        return len(own) == 1 and any(
            candidate.stem
            in (other.stem, *(source.output_stem(name, db) for db in (None, database)))
            for to_the_end in (False, True)
            for database, name in self._tables(other, to_the_end)
            if name == own[0]
        )

    def _tables(self, candidate: _Candidate, to_the_end: bool) -> list[tuple[str | None, str]]:
        key = candidate.paths[0], to_the_end
        if key not in self._seen:
            self._seen[key] = []
            with suppress(DumpError):  # The file is then read, and reports its own fault.
                request, found = replace(self._request, peek=not to_the_end), SourceContents()
                for _ in candidate.first_file().read(request, found):
                    pass
                self._seen[key] = [
                    (table.database, table.definition.name) for table in found.tables
                ]
        return self._seen[key]
