"""Chooses the definition that a table is held to."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlnorm.model import Column, Table
from sqlnorm.options import Options
from sqlnorm.schema import releases
from sqlnorm.schema.drift import DEAD_COLUMNS, Reconciliation
from sqlnorm.schema.releases import Reference
from sqlnorm.schema.user_files import read_schema_file


def _mostly_in(reference: Table, columns: Sequence[str]) -> bool:
    return 2 * sum(reference.find(name) is not None for name in columns) > len(columns)


def _differing_names(reference: Table, columns: Sequence[str]) -> int:
    return len({name.lower() for name in columns} ^ {n.lower() for n in reference.column_names})


def _other_differences(reference: Table, dump: Table) -> int:
    findings = Reconciliation(dump, reference, "keep").findings
    # Dropping an index that equals the key is no matter of this reference or that.
    own = Reconciliation(dump, None, "keep").findings
    return sum(found.kind in ("column-type", "index") and found not in own for found in findings)


def mediawiki_name(name: str, columns: Sequence[str]) -> str | None:
    """Which of MediaWiki's tables this is. A wiki may put a prefix before every name."""
    for known in sorted(releases.table_names(), key=len, reverse=True):
        if name.lower().endswith(known) and any(
            _mostly_in(reference.table, columns) for reference in releases.history(known)
        ):
            return known
    return None


class References:
    def __init__(self, options: Options) -> None:
        self._release = releases.known_release(options.release) if options.release else None
        self._file = read_schema_file(Path(options.schema)) if options.schema else None

    def _in_file(self, name: str) -> Table | None:
        if not self._file:
            return None
        tables = self._file.tables
        prefixed = [known for known in tables if name.lower().endswith(known.lower())]
        if not self._file.is_mediawiki:
            prefixed = [known for known in prefixed if len(known) == len(name)]
        return tables.get(name) or tables.get(max(prefixed, key=len, default=""))

    def choose(self, dump: Table) -> tuple[Reference | None, bool]:
        """The reference, if there is one, and whether the table is MediaWiki's."""
        columns = dump.column_names
        known = mediawiki_name(dump.name, columns)
        if self._file:
            table = self._in_file(dump.name) or self._file.tables.get(known or "")
            if table and (known or _mostly_in(table, columns)):
                return Reference(self._file.name, table), bool(known) or self._file.is_mediawiki
            return None, bool(known)
        if not known:
            return None, False
        if self._release:
            return releases.as_of(self._release, known), True
        history = releases.history(known)
        fewest = min(_differing_names(reference.table, columns) for reference in history)
        closest = [ref for ref in history if _differing_names(ref.table, columns) == fewest]
        return min(closest, key=lambda reference: _other_differences(reference.table, dump)), True

    def define(self, name: str, columns: Sequence[str] | None) -> Table | None:
        """A definition for rows that come with none."""
        if table := self._in_file(name):
            return replace(table, name=name)
        if not columns or not (known := mediawiki_name(name, columns)):
            return None
        # Of equals the newest is taken, since types have only grown.
        newest_first = [reference.table for reference in reversed(releases.history(known))]
        closest = min(newest_first, key=lambda table: _differing_names(table, columns))
        found = [_known_column(column, [closest, *newest_first]) for column in columns]
        if not all(found) or len({column.lower() for column in columns}) < len(columns):
            return None
        absent = {column.name for column in closest.columns if column not in found}
        return replace(closest.without(absent), name=name, columns=tuple(filter(None, found)))


def _known_column(name: str, tables: list[Table]) -> Column | None:
    if name in DEAD_COLUMNS:
        return Column(name, DEAD_COLUMNS[name])
    found = next(filter(None, (table.find(name) for table in tables)), None)
    # A column of another release is one in mid-migration, which may still be NULL.
    return found and (found if tables[0].find(name) else replace(found, nullable=True))
