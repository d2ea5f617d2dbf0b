"""Chooses the definition that a table is held to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlnorm.model.table import Column, Table
from sqlnorm.options import Shape
from sqlnorm.schema import recognition, releases
from sqlnorm.schema.drift import DEAD_COLUMNS, DriftCheck
from sqlnorm.schema.recognition import candidates, time_columns, versions_of
from sqlnorm.schema.releases import Reference
from sqlnorm.schema.user_files import read_schema_file


@dataclass(frozen=True)
class Recognition:
    """What a table was recognized as."""

    reference: Reference | None = None
    is_mediawiki: bool = False
    times: frozenset[str] = frozenset()  # The columns that hold MediaWiki's times, in lower case.


def _mostly_in(reference: Table, columns: Sequence[str]) -> bool:
    return 2 * sum(reference.find(name) is not None for name in columns) > len(columns)


def _differing_names(reference: Table, columns: Sequence[str]) -> int:
    return len({name.lower() for name in columns} ^ {n.lower() for n in reference.column_names})


def _other_differences(reference: Table, dump: Table) -> int:
    findings = DriftCheck(dump, reference, "keep").findings
    # Dropping an index that equals the key is no matter of this reference or that.
    own = DriftCheck(dump, None, "keep").findings
    return sum(found.kind in ("column-type", "index") and found not in own for found in findings)


def mediawiki_name(name: str, columns: Sequence[str]) -> str | None:
    """Which of MediaWiki's tables has most of these columns. That is no proof that it is this."""
    living = [column for column in columns if column.lower() not in DEAD_COLUMNS]
    for known in candidates(name):
        if any(_mostly_in(version, living) for version in versions_of(known)):
            return known
    return None


def _is_whole_or_excerpt(versions: Sequence[Table], dump: Table) -> bool:
    return recognition.matches(versions, dump) or recognition.is_excerpt(versions, dump)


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
        names = candidates(dump.name)
        known = next((n for n in names if _is_whole_or_excerpt(versions_of(n), dump)), None)
        versions = versions_of(known) if known else []
        if file := self._file:
            table = self._in_file(dump.name) or file.tables.get(known or "")
            if table and file.is_mediawiki:
                if known or _is_whole_or_excerpt([table], dump):
                    return Recognition(
                        Reference(file.name, table), True, time_columns([table, *versions])
                    )
            elif table and (known or _mostly_in(table, dump.column_names)):
                return Recognition(Reference(file.name, table), bool(known), time_columns(versions))
            return Recognition(None, bool(known), time_columns(versions))
        if not known:
            return Recognition()
        if self._release:
            reference = releases.as_of(self._release, known)
        elif recognition.matches(versions, dump):
            reference = _closest(known, dump)
        else:  # An excerpt keeps the columns that were chosen for it, in their order.
            reference = replace(_closest(known, dump), table=dump)
        return Recognition(reference, True, time_columns(versions))

    def define(self, name: str, columns: Sequence[str] | None) -> Table | None:
        """A definition for INSERTs that come with none."""
        if table := self._in_file(name):
            return replace(table, name=name)
        table = self._from_releases(name, columns or ())
        if table and not self._release and not _names_prove(table):
            return replace(table, primary_key=None, indexes=())
        return table

    def define_header(self, name: str, columns: Sequence[str], is_of_run: bool) -> Table | None:
        """A definition for a CSV file. `is_of_run` says that it is named like a wiki's dump."""
        if table := self._in_file(name):
            return replace(table, name=name)
        table = self._from_releases(name, columns)
        return table if table and (is_of_run or self._release or _names_prove(table)) else None

    def _from_releases(self, name: str, columns: Sequence[str]) -> Table | None:
        if not self._is_wanted or not (known := mediawiki_name(name, columns)):
            return None
        # Of equals the newest is taken, since types have only grown.
        newest_first = versions_of(known)[::-1]
        closest = min(newest_first, key=lambda table: _differing_names(table, columns))
        found = [_known_column(column, [closest, *newest_first]) for column in columns]
        if not all(found) or len({column.lower() for column in columns}) < len(columns):
            return None
        absent = {column.name for column in closest.columns if column not in found}
        listed = tuple(filter(None, found))
        return replace(closest.without(absent), name=name, columns=listed, charset="binary")


def _names_prove(table: Table) -> bool:
    """For rows with no types, all of whose columns MediaWiki has: whether the names show that
    they are a wiki's, and not those of a shop's category(cat_id, cat_title)."""
    histories = map(versions_of, candidates(table.name))
    columns = table.column_names
    return any(map(recognition.is_distinctive, columns)) or any(
        recognition.names_match(versions, columns) for versions in histories
    )


def _known_column(name: str, tables: list[Table]) -> Column | None:
    if name in DEAD_COLUMNS:
        return Column(name, DEAD_COLUMNS[name], default=b"0")
    found = next(filter(None, (table.find(name) for table in tables)), None)
    # A column of another release is one in mid-migration, which may still be NULL.
    return found and (found if tables[0].find(name) else replace(found, nullable=True))
