"""Finds the SQL files that make one dump together: definitions in some, and rows in others.

A data file is one whose first INSERT has no CREATE TABLE before it. A schema file creates tables
and has no rows. One with rows counts too, if a data file cannot be read without it.
"""

import re
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sqlnorm.errors import DumpError, UsageError
from sqlnorm.messages import counted, named
from sqlnorm.model.database import Origin
from sqlnorm.runtime.input_files import archive_order
from sqlnorm.sources.base import (
    DefinitionLookup,
    ReadRequest,
    Source,
    SourceBatch,
    SourceContents,
    TableId,
)
from sqlnorm.sources.sql.declared_tables import DeclaredTable
from sqlnorm.sources.sql.reader import DumpReader
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.table_filter import TableFilter

_SMALL_CHUNK_BYTES = 1 << 16  # Most files are left after their first statements.
_MOST_FILES_NAMED = 3


class SplitDump(Source):
    """Schema files and data files, which are read in order as one dump."""

    def __init__(self, files: Sequence[DumpSource], data_files: Sequence[DumpSource]) -> None:
        self._files, self._data_files = files, data_files
        self.paths = [path for file in files for path in file.paths]
        self.name = _joined_name([file.name for file in files])
        self.stem = _common_stem([file.stem for file in files])
        self.size = sum(file.size or 0 for file in files)
        self.notes = [note for file in files for note in file.notes]

    @property
    def origin(self) -> Origin:
        origins = (file.origin for file in (*self._data_files, *self._files))
        return next((origin for origin in origins if origin.wiki), Origin())

    @property
    def short_name(self) -> str:
        return _joined_name([file.short_name for file in self._files])

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        reader = DumpReader(self, request, contents)
        is_proven = True
        for file in self._files:
            yield from file.feed(reader, request, contents)
            if reader.has_peeked_enough:
                is_proven = False
                break
            if file in self._data_files and not reader.markers.proves_complete:
                is_proven = False
        if contents.complete and not is_proven:  # One file's end marker says nothing of the others.
            contents.complete = None
        yield from reader.finish()


def _joined_name(names: Sequence[str]) -> str:
    if len(names) > _MOST_FILES_NAMED:
        return f"{names[0]} + {counted(len(names) - 1, 'more file')}"
    return " + ".join(names)


def _common_stem(stems: Sequence[str]) -> str:
    """The whole words that all stems begin with.

    >>> _common_stem(["my_shop-schema", "my_shop-seeds"]), _common_stem(["schema", "seeds"])
    ('my_shop', '')
    """
    common = ""
    for pieces in zip(*(re.split(r"([-_. ])", stem) for stem in stems), strict=False):
        if len(set(pieces)) > 1:
            break
        common += pieces[0]
    return common.rstrip("-_. ")


class _FirstInsertSeen(Exception):
    """An outline needs no more of its file."""


class _Outline:
    """The tables that a file creates, up to its first INSERT or to its end."""

    def __init__(self, file: DumpSource, *, to_end: bool = False) -> None:
        self.file = file
        self.has_rows = False
        self.needed: TableId | None = None  # Of a data file: the table of its first INSERT.
        self.needed_columns: list[str] | None = None
        self._to_end = to_end
        # With no table selected, only names are read.
        request = ReadRequest(
            TableFilter(excluded=("*",)),
            lambda name, columns: None,
            _SMALL_CHUNK_BYTES,
            definitions_only=True,
        )
        contents = SourceContents()
        reader = DumpReader(file, request, contents, self._see_insert)
        with suppress(_FirstInsertSeen, DumpError):  # Reading the file will report an error.
            for _ in file.feed(reader, request, contents):
                pass
        self.created = {(each.database, each.name) for each in reader.tables if each.is_created}

    def _see_insert(self, table: DeclaredTable, columns: list[str] | None) -> None:
        if not (self.has_rows or table.is_created):
            self.needed, self.needed_columns = (table.database, table.name), columns
        self.has_rows = True
        if not self._to_end:
            raise _FirstInsertSeen

    def defines_table_of(self, data: "_Outline") -> bool:
        """Whether it creates the table that a data file begins with."""
        assert data.needed
        database, name = data.needed
        return any(
            own_name.lower() == name.lower() and _may_be_same(own_database, database)
            for own_database, own_name in self.created
        )

    def may_share_database(self, other: "_Outline") -> bool:
        """Whether nothing in the files' headers or names sets their databases apart."""
        return _may_be_same(self.file.origin.wiki, other.file.origin.wiki)


def _may_be_same(database: str | None, other: str | None) -> bool:
    return database is None or other is None or database == other


@dataclass(eq=False)
class _Group:
    """The files of one dump."""

    schemas: list[_Outline] = field(default_factory=list)
    data: list[_Outline] = field(default_factory=list)
    others: list[_Outline] = field(default_factory=list)  # With only keys or views, for example.


def join_split_dumps(
    sources: Sequence[Source], define: DefinitionLookup, *, is_ordered: bool
) -> list[Source]:
    """The sources, with each data file and its schema files as one. All others stay as they are.

    `is_ordered` says whether the user chose their order, which a folder's files do not have.
    """
    files = [each for each in sources if isinstance(each, DumpSource) and each.can_be_reread]
    if len(files) < 2:
        return list(sources)
    quickest_order = sorted(files, key=lambda file: archive_order(file.paths[0]))
    outline_of = {file: _Outline(file) for file in quickest_order}
    outlines = [outline_of[file] for file in files]
    data = [outline for outline in outlines if outline.needed]
    if not data:
        return list(sources)
    places: dict[Source, int] = {source: place for place, source in enumerate(sources)}
    groups = _group_schemas(_schema_files(outlines, data, define))
    for outline in data:
        candidates = _groups_for(outline, groups)
        if len(candidates) > 1 and is_ordered:
            candidates = _last_before(outline, candidates, places) or candidates
        if len(candidates) > 1:
            raise _ambiguity(outline, candidates)
        if candidates:
            candidates[0].data.append(outline)
    groups = [group for group in groups if group.data]
    for outline in outlines:
        if not (outline.created or outline.has_rows):
            candidates = groups
            if len(groups) > 1:
                candidates = _last_before(outline, groups, places) if is_ordered else []
            if candidates:
                candidates[0].others.append(outline)

    joined: dict[Source, Source] = {}
    for group in groups:
        members = _in_reading_order(group, places)
        joined |= dict.fromkeys(members, SplitDump(members, [each.file for each in group.data]))
    return list(dict.fromkeys(joined.get(source, source) for source in sources))


def _schema_files(
    outlines: list[_Outline], data: list[_Outline], define: DefinitionLookup
) -> list[_Outline]:
    without_rows = [each for each in outlines if each.created and not each.has_rows]
    unreadable = [
        each
        for each in data
        if each.needed
        and not any(schema.defines_table_of(each) for schema in without_rows)
        and not define(each.needed[1], each.needed_columns)
    ]
    schemas = []
    for outline in outlines:
        if outline.created and not outline.has_rows:
            schemas.append(outline)
        elif unreadable and not outline.needed and outline.has_rows:
            whole = _Outline(outline.file, to_end=True)
            if any(map(whole.defines_table_of, unreadable)):
                schemas.append(whole)
    return schemas


def _group_schemas(schemas: list[_Outline]) -> list[_Group]:
    """Put schema files together, unless they are of different databases or repeat a table."""
    groups: list[_Group] = []
    for schema in schemas:
        for group in reversed(groups):
            if all(
                schema.may_share_database(other) and schema.created.isdisjoint(other.created)
                for other in group.schemas
            ):
                group.schemas.append(schema)
                break
        else:
            groups.append(_Group([schema]))
    return groups


def _groups_for(data: _Outline, groups: list[_Group]) -> list[_Group]:
    """The groups that define a data file's first table. Those of its own database are preferred."""
    defining = [
        group for group in groups if any(each.defines_table_of(data) for each in group.schemas)
    ]
    own = [group for group in defining if all(map(data.may_share_database, group.schemas))]
    return own or defining


def _last_before(
    outline: _Outline, groups: list[_Group], places: dict[Source, int]
) -> list[_Group]:
    """The last group that begins before a file, if there is one."""
    earlier = [group for group in groups if places[group.schemas[0].file] < places[outline.file]]
    return earlier[-1:]


def _ambiguity(data: _Outline, groups: list[_Group]) -> UsageError:
    assert data.needed
    names = [
        each.file.name for group in groups for each in group.schemas if each.defines_table_of(data)
    ]
    return UsageError(
        f"{data.file.name} has rows for {named(data.needed[1])}, which {' and '.join(names)} each "
        "define. Name the files one by one, with each schema file before its data files."
    )


def _in_reading_order(group: _Group, places: dict[Source, int]) -> list[DumpSource]:
    """The files in the order given. If that has rows too early, the schema files come first."""
    schemas = [each.file for each in group.schemas]
    rest = sorted((each.file for each in (*group.data, *group.others)), key=places.__getitem__)
    if places[schemas[-1]] < places[group.data[0].file]:
        return sorted([*schemas, *rest], key=places.__getitem__)
    return [*schemas, *rest]
