"""Chooses the definition that a table is checked against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlnorm.model.table import Column, Table
from sqlnorm.options import Shape
from sqlnorm.schema import recognition, releases
from sqlnorm.schema.drift import DEAD_COLUMNS, DriftCheck
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.schema.recognition import candidates, time_columns, versions_of
from sqlnorm.schema.releases import Reference
from sqlnorm.schema.user_files import SchemaFile, read_schema_file


@dataclass(frozen=True)
class Recognition:
    """What a table was recognized as."""

    reference: Reference | None = None
    is_mediawiki: bool = False
    times: frozenset[str] = frozenset()  # The columns that hold MediaWiki's times, in lower case.


def _mostly_in(reference: Table, columns: Sequence[str]) -> bool:
    shared = [name for name in columns if reference.find(name)]
    return len(shared) > len(columns) / 2


def _differing_names(reference: Table, columns: Sequence[str]) -> int:
    in_reference = {name.lower() for name in reference.column_names}
    return len(in_reference.symmetric_difference(name.lower() for name in columns))


def _other_differences(reference: Table, dump: Table) -> int:
    """The number of differences in types and indexes."""
    findings = DriftCheck(dump, reference, "keep").findings
    # An index that equals the key is found with every reference, and so does not count.
    without_reference = DriftCheck(dump, None, "keep").findings
    differences = [finding for finding in findings if finding not in without_reference]
    return len([finding for finding in differences if finding.kind in ("column-type", "index")])


def mediawiki_name(name: str, columns: Sequence[str]) -> str | None:
    """The MediaWiki table of this name that has most of these columns. It is only a guess."""
    living = [column for column in columns if column.lower() not in DEAD_COLUMNS]
    for known in candidates(name):
        if any(_mostly_in(version, living) for version in versions_of(known)):
            return known
    return None


def is_public(table: Table) -> bool:
    """Whether a wiki's table is one that Wikimedia dumps, going by its name and its columns."""
    return mediawiki_name(table.name, table.column_names) in PUBLIC_TABLES


def _is_whole_or_excerpt(versions: Sequence[Table], dump: Table) -> bool:
    return recognition.matches(versions, dump) or recognition.is_excerpt(versions, dump)


def _wiki_table_of(dump: Table) -> str | None:
    """The name of the MediaWiki table that this one is, if any."""
    for name in candidates(dump.name):
        versions = versions_of(name)
        if not _is_whole_or_excerpt(versions, dump):
            continue
        # The private tables have names that any program may use, such as actor(actor_id,
        # actor_name) and file(file_id, file_name, file_type). So they need more evidence.
        is_proven = dump.charset == "binary" or recognition.has_whole_definition(versions, dump)
        if name in PUBLIC_TABLES or is_proven:
            return name
    return None


def _closest(known: str, dump: Table) -> Reference:
    history, columns = releases.history(known), dump.column_names
    fewest = min(_differing_names(reference.table, columns) for reference in history)
    closest = [ref for ref in history if _differing_names(ref.table, columns) == fewest]
    return min(closest, key=lambda reference: _other_differences(reference.table, dump))


class References:
    """The reference definitions that the options ask for."""

    def __init__(self, shape: Shape) -> None:
        self._is_wanted = shape.reference
        self._release = releases.known_release(shape.release) if shape.release else None
        self._file = read_schema_file(Path(shape.schema)) if shape.schema else None

    def _in_file(self, name: str) -> Table | None:
        if not self._file:
            return None
        tables = self._file.tables
        prefixed = [known for known in tables if name.lower().endswith(known.lower())]
        if not self._file.is_mediawiki:
            prefixed = [known for known in prefixed if len(known) == len(name)]
        return tables.get(name) or tables.get(max(prefixed, key=len, default=""))

    def choose(self, dump: Table) -> Recognition:
        """Recognize a table by its name and its columns."""
        if not self._is_wanted:
            return Recognition()
        wiki_table = _wiki_table_of(dump)
        if self._file:
            return self._choose_in_file(self._file, dump, wiki_table)
        if not wiki_table:
            return Recognition()
        versions = versions_of(wiki_table)
        if self._release:
            reference = releases.as_of(self._release, wiki_table)
        elif recognition.matches(versions, dump):
            reference = _closest(wiki_table, dump)
        else:  # An excerpt keeps the columns that were chosen for it, in their order.
            reference = replace(_closest(wiki_table, dump), table=dump)
        return Recognition(reference, is_mediawiki=True, times=time_columns(versions))

    def _choose_in_file(self, file: SchemaFile, dump: Table, wiki_table: str | None) -> Recognition:
        versions = versions_of(wiki_table) if wiki_table else []
        found = Recognition(None, is_mediawiki=bool(wiki_table), times=time_columns(versions))
        table = self._in_file(dump.name)
        if not table and wiki_table:
            table = file.tables.get(wiki_table)
        if not table:
            return found
        reference = Reference(file.name, table)
        if file.is_mediawiki:
            if wiki_table or _is_whole_or_excerpt([table], dump):
                times = time_columns([table, *versions])
                return Recognition(reference, is_mediawiki=True, times=times)
        elif wiki_table or _mostly_in(table, dump.column_names):
            return replace(found, reference=reference)
        return found

    def define(self, name: str, columns: Sequence[str] | None) -> Table | None:
        """A definition for INSERTs that come with none."""
        if table := self._in_file(name):
            return replace(table, name=name)
        table = self._from_releases(name, columns or ())
        if not table or self._release or _names_prove(table):
            return table
        if is_public(table):
            return replace(table, primary_key=None, indexes=())
        return None

    def define_header(self, name: str, columns: Sequence[str], is_wiki_file: bool) -> Table | None:
        """A definition for a CSV file. `is_wiki_file` says that it is named like a wiki's dump."""
        if table := self._in_file(name):
            return replace(table, name=name)
        table = self._from_releases(name, columns)
        if table and (is_wiki_file or self._release or _names_prove(table)):
            return table
        return None

    def _from_releases(self, name: str, columns: Sequence[str]) -> Table | None:
        if not self._is_wanted or not (known := mediawiki_name(name, columns)):
            return None
        # The newest wins a tie, since types have only grown.
        newest_first = versions_of(known)[::-1]
        closest = min(newest_first, key=lambda table: _differing_names(table, columns))
        found = [_known_column(column, [closest, *newest_first]) for column in columns]
        if not all(found) or len({column.lower() for column in columns}) < len(columns):
            return None
        absent = {column.name for column in closest.columns if column not in found}
        listed = tuple(filter(None, found))
        return replace(closest.without(absent), name=name, columns=listed, charset="binary")


def _names_prove(table: Table) -> bool:
    """Whether column names alone show that a table is a wiki's.

    A shop may well have a category(cat_id, cat_title), or a user(user_id, user_email), too.
    """
    histories = [versions_of(known) for known in candidates(table.name)]
    columns = table.column_names
    is_distinctive = any(map(recognition.is_distinctive, columns))
    if is_public(table):
        return is_distinctive or any(recognition.names_match(each, columns) for each in histories)
    return is_distinctive and any(
        recognition.has_whole_definition(each, table) for each in histories
    )


def _known_column(name: str, tables: list[Table]) -> Column | None:
    """The column of this name in the first of the definitions that has it."""
    if name in DEAD_COLUMNS:
        return Column(name, DEAD_COLUMNS[name], default=b"0")
    closest, *others = tables
    if column := closest.find(name):
        return column
    for table in others:
        if column := table.find(name):
            # A column of another release is being migrated, and may still be NULL.
            return replace(column, nullable=True)
    return None
