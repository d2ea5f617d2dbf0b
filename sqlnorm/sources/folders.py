"""Finds the sources in a folder. A note gives the reason for any data file that is not read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name

from sqlnorm.errors import DumpError
from sqlnorm.formats import (
    FileName,
    Format,
    readable_formats,
)
from sqlnorm.messages import abridged, name_of, printable
from sqlnorm.runtime.input_files import InputFile, Member, Pipe, StoredFile
from sqlnorm.sources.base import (
    DefinitionLookup,
    FileSource,
    ReadRequest,
    Source,
    SourceContents,
    TableId,
)
from sqlnorm.sources.registry import kind_of, open_file
from sqlnorm.sources.skipped_files import is_metadata_file, why_skipped
from sqlnorm.sources.sql.mydumper import MydumperFolder, is_mydumper_folder
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.sources.sql.split_dumps import SplitDump, join_split_dumps
from sqlnorm.sources.xml.parts import XmlFiles, xml_dumps
from sqlnorm.sources.xml.source import XmlSource
from sqlnorm.sources.xml.tables import XML_TABLES
from sqlnorm.table_filter import TableFilter

_MOST_FILES_NAMED = 4  # For each reason. After `convert`, a folder may have hundreds of outputs.

_Skipped = defaultdict[str, list[str]]  # The names of the files that are not read, by the reason.


@dataclass
class _Candidate:
    """A file that can be a source, or the parts of one."""

    kind: type[FileSource]
    format: Format | None  # None for a dump that another tool wrote.
    stem: str
    paths: list[StoredFile] = field(default_factory=list)
    newer_files_skipped: list[StoredFile] = field(default_factory=list)
    split_dump: SplitDump | None = None  # If the paths are a schema file and its data files.
    missing_parts: Sequence[str] = ()  # Of an XML dump.

    @property
    def rank(self) -> int:
        """Of the files that hold one table, the one with the lowest rank is read."""
        if not self.format:
            return 0
        return 1 + readable_formats().index(self.format)

    @property
    def has_definition(self) -> bool:
        """Whether its content says which tables it holds."""
        return not self.format or self.format.has_definition

    @property
    def label(self) -> str:
        if self.split_dump:
            return self.split_dump.short_name
        name = printable(self.paths[0].name)
        return f"{name} (with its other parts)" if len(self.paths) > 1 else name

    @property
    def modified(self) -> float:
        return max(path.stat().st_mtime for path in self.paths)

    def first_file(self) -> Source:
        return self.split_dump or self.kind(self.paths[:1], self.stem)

    def open(self) -> Source:
        if self.kind is XmlSource:
            source = XmlSource(self.paths, self.stem)
            source.missing_parts = self.missing_parts
            return source
        return self.split_dump or open_file(self.paths[0])


def sources_in(folder: StoredFile, define: DefinitionLookup) -> list[Source]:
    """The sources in a folder. The first one has the notes on the files that are not read."""
    entries = visible_entries(folder)
    files = [path for path in entries if not path.is_dir() and not is_metadata_file(path)]
    dumps = [path for path in files if FileName.parse(path.name).is_dump]
    skipped: _Skipped = defaultdict(list)
    sources: list[Source] = []
    if is_mydumper_folder(folder, dumps):
        sources.append(MydumperFolder(folder, dumps))
        for path in sorted(set(files) - set(dumps), key=str):
            skipped["not part of mydumper's dump"].append(printable(path.name))
    else:
        candidates = _with_split_dumps_joined(_candidates(files, skipped), define)
        chosen = _without_repeats(candidates, skipped, define)
        for candidate in sorted(chosen, key=lambda candidate: candidate.paths[0].name):
            source = candidate.open()
            source.newer_files_skipped = candidate.newer_files_skipped
            sources.append(source)

    lists = {reason: abridged(names, _MOST_FILES_NAMED) for reason, names in skipped.items()}
    if subfolders := [path for path in entries if path.is_dir() and _holds_data(path)]:
        choices = (f"{printable(path.name)}/" for path in subfolders)
        lists["a subfolder is read only if you name it"] = ", ".join(choices)
    notes = [f"not read in {name_of(folder)}: {names}: {reason}" for reason, names in lists.items()]
    if not sources:
        problem = f"{name_of(folder)} holds no file that sqlnorm can read."
        raise DumpError("\n".join([problem, *notes]))
    sources[0].notes = notes
    return sources


def content_folder(top: Member) -> StoredFile:
    """Where an archive's data is. Most have it in one folder, which may have a README beside it."""
    folder: StoredFile = top
    while True:
        entries = [path for path in visible_entries(folder) if not is_metadata_file(path)]
        if len(entries) != 1 or not entries[0].is_dir():
            return folder
        folder = entries[0]


def other_forms_note(dump: XmlFiles) -> tuple[str, str]:
    """The names of an XML dump's files that are not read, and the reason."""
    read = printable(dump.paths[0].name)
    if len(dump.paths) > 1:
        read += " (with its other parts)"
    names = abridged([path.name for path in dump.other_forms])
    return names, f"{read} is the same dump, and is read instead"


def visible_entries(folder: StoredFile) -> list[StoredFile]:
    """The files and folders in a folder that are not hidden, sorted by name."""
    # macOS leaves a ._ file beside each real one, or in a zip archive, under __MACOSX.
    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda path: path.name)


def _holds_data(folder: StoredFile) -> bool:
    """Whether a folder has a possible source in it, or has folders that may have one."""
    try:
        entries = visible_entries(folder)
        return any(
            path.is_dir() or (not is_metadata_file(path) and kind_of(path)) for path in entries
        )
    except OSError:
        return True


def _format_of(kind: type[FileSource], name: FileName) -> Format | None:
    if kind is DumpSource:  # Only its name tells one of our scripts from another tool's dump.
        if name.format and name.format.is_script and name.format.reader:
            return name.format
        return None
    for known in readable_formats():
        if known.reader and resolve_name(known.reader) is kind:
            return known
    return None


def _candidates(files: Sequence[StoredFile], skipped: _Skipped) -> list[_Candidate]:
    """The files that can be read, with each set of parts as one, the preferred kinds first."""
    by_first_part: dict[FileName, _Candidate] = {}
    xml_files = []
    for path in files:
        kind, name = kind_of(path), FileName.parse(path.name)
        if reason := why_skipped(path, kind):
            skipped[reason].append(printable(path.name))
        elif kind is XmlSource:
            xml_files.append(path)
        elif kind:
            candidate = _Candidate(kind, _format_of(kind, name), name.bare_stem)
            by_first_part.setdefault(replace(name, number=1), candidate).paths.append(path)
    _refuse_two_sets_of_parts(by_first_part)
    candidates = [*by_first_part.values(), *_xml_candidates(xml_files, skipped)]
    return sorted(candidates, key=lambda candidate: candidate.rank)


def _xml_candidates(files: Sequence[StoredFile], skipped: _Skipped) -> Iterator[_Candidate]:
    for dump in xml_dumps(files):
        if dump.other_forms:
            names, reason = other_forms_note(dump)
            skipped[reason].append(names)
        yield _Candidate(XmlSource, None, dump.stem, list(dump.paths), missing_parts=dump.missing)


def _with_split_dumps_joined(
    candidates: list[_Candidate], define: DefinitionLookup
) -> list[_Candidate]:
    """The candidates, with one for each schema file and its data files."""
    dumps = [
        each.first_file() for each in candidates if each.kind is DumpSource and not each.format
    ]
    joined = [
        _Candidate(DumpSource, None, source.stem, _stored(source.paths), split_dump=source)
        for source in join_split_dumps(dumps, define, is_ordered=False)
        if isinstance(source, SplitDump)
    ]
    taken = {path for each in joined for path in each.paths}
    return [*joined, *(each for each in candidates if each.paths[0] not in taken)]


def _stored(paths: Sequence[InputFile]) -> list[StoredFile]:
    return [path for path in paths if not isinstance(path, Pipe)]


def _refuse_two_sets_of_parts(candidates: dict[FileName, _Candidate]) -> None:
    seen: dict[tuple[str, str], _Candidate] = {}
    for name, candidate in candidates.items():
        if name.count == 1:
            continue
        if other := seen.get((name.stem, name.ending)):
            raise DumpError(
                f"{name_of(other.paths[0])} and {name_of(candidate.paths[0])} belong to two sets "
                "of parts. Name one of them."
            )
        seen[name.stem, name.ending] = candidate


def _without_repeats(
    candidates: Sequence[_Candidate], skipped: _Skipped, define: DefinitionLookup
) -> list[_Candidate]:
    """Leave out each file whose table is read from another."""
    chosen: list[_Candidate] = []
    has_dumps = any(candidate.format is None for candidate in candidates)
    finder = _TableFinder(define)
    for candidate in candidates:
        preferred = next((other for other in chosen if finder.is_repeat(candidate, other)), None)
        is_newer = preferred is not None and candidate.modified > preferred.modified
        if preferred and is_newer:
            preferred.newer_files_skipped += candidate.paths
        if has_dumps and candidate.format and not candidate.has_definition:
            # Nothing in such a file tells which table it holds, or where that came from.
            reason = f"a {candidate.format.title} file beside dumps is read only if you name it"
        elif preferred:
            other = f"the older {preferred.label}" if is_newer else preferred.label
            shared = "table" if candidate.has_definition else "name"
            reason = f"{other} has the same {shared}, and is read instead"
        else:
            chosen.append(candidate)
            continue
        skipped[reason].append(candidate.label)
    return chosen


class _TableFinder:
    """Looks into files for their tables, no further than it must, and at most once."""

    def __init__(self, define: DefinitionLookup) -> None:
        self._request = ReadRequest(
            TableFilter(), define, allow_incomplete=True, definitions_only=True
        )
        self._seen: dict[tuple[StoredFile, bool], list[TableId]] = {}

    def is_repeat(self, candidate: _Candidate, other: _Candidate) -> bool:
        """Whether a file holds one of the other's tables, under the name that `convert` gives it.

        A table under any other name, as in shop-old.mysql.sql, is a source of its own.
        """
        if not candidate.format:
            return False
        has_same_stem = candidate.stem == other.stem
        extends_stem = not other.stem or candidate.stem.startswith(f"{other.stem}-")
        if not candidate.has_definition:
            return has_same_stem or (extends_stem and not other.format)
        if not (has_same_stem or extends_stem):
            return False
        tables = self._tables(candidate, peek=True)
        if len(tables) != 1:
            return False
        ((_, table),) = tables
        source = other.first_file()
        if other.kind is XmlSource:  # Finding out which tables it has would take a whole pass.
            return table in XML_TABLES and candidate.stem == source.output_stem(table)
        for peek in (True, False):
            for database, name in self._tables(other, peek):
                stems = (other.stem, source.output_stem(name), source.output_stem(name, database))
                if name == table and candidate.stem in stems:
                    return True
        return False

    def _tables(self, candidate: _Candidate, peek: bool) -> list[TableId]:
        key = candidate.paths[0], peek
        if key not in self._seen:
            self._seen[key] = []
            with suppress(DumpError):  # The file is then read, and reports its own error.
                contents = SourceContents()
                for _ in candidate.first_file().read(replace(self._request, peek=peek), contents):
                    pass
                self._seen[key] = [table.id for table in contents.tables]
        return self._seen[key]
