"""Checks a table against a reference, giving the definition to write and the findings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import Enum, auto

from sqlnorm.messages import listed, named
from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.table import PRIMARY, Column, Index, IndexPart, Table
from sqlnorm.reports import Finding, FindingKind

# MediaWiki stopped writing these before 1.25, and Wikimedia's wikis kept them for years.
DEAD_COLUMNS = {
    "page_counter": ColumnType("bigint", unsigned=True),
    "page_no_title_convert": ColumnType("tinyint"),
    "ss_total_views": ColumnType("bigint", unsigned=True),
}


class Dead(Enum):
    """What is known of a dead column's values, which decides whether it is dropped."""

    UNREAD = auto()
    EMPTY = auto()
    IN_USE = auto()


_DEAD_OUTCOMES = {
    Dead.UNREAD: "it will be dropped if every row has the default value",
    Dead.EMPTY: "it is dropped, because every row has the default value",
    Dead.IN_USE: "it is kept, because it holds values other than its default",
}


def key_of(table: Table, reference: Table | None = None) -> Index | None:
    """The table's primary key, or else the reference's, or else a UNIQUE index that can be one."""
    if table.primary_key:
        return table.primary_key
    reference_key = key_of(reference) if reference else None
    for index in (reference_key, *table.indexes):
        if index and _can_be_key(table, index):
            return Index(PRIMARY, _fitted_to(table, index.parts), unique=True)
    return None


def _can_be_key(table: Table, index: Index) -> bool:
    if not index.unique or not _can_be_built(table, index):
        return False
    return not any(table[name].nullable for name in index.columns)


def _can_be_built(table: Table, index: Index) -> bool:
    """Whether the table has the index's columns, and the index has a prefix for each BLOB."""
    for part in index.parts:
        column = table.find(part.column)
        if not column or (column.type.is_blob and not part.prefix):
            return False
    return True


def _fitted_to(table: Table, parts: tuple[IndexPart, ...]) -> tuple[IndexPart, ...]:
    """A reference's parts with the table's spelling, and no prefix longer than its column."""
    fitted = []
    for part in parts:
        column = table[part.column]
        prefix = part.prefix
        if prefix and not column.type.is_blob and prefix >= column.type.length:
            prefix = None
        fitted.append(IndexPart(column.name, prefix or None))
    return tuple(fitted)


def _lower(names: tuple[str, ...]) -> list[str]:
    return [name.lower() for name in names]


def _index_on(columns: tuple[str, ...], indexes: Iterable[Index]) -> Index | None:
    return next((index for index in indexes if _lower(index.columns) == _lower(columns)), None)


class DriftCheck:
    """Compares a table with a reference. `table` is the result, and `findings` lists why."""

    def __init__(
        self,
        dump: Table,
        reference: Table | None,
        extra_columns: str | None,
        dead: Mapping[str, Dead] | None = None,
    ) -> None:
        """`dead` has the dead columns that are kept or dropped depending on their values."""
        self.findings: list[Finding] = []
        self.undecided: list[str] = []  # Dead columns that stay until their values are known.
        self.table = dump
        self._dump = dump
        self._key = key_of(dump, reference)
        if reference:
            self._handle_extra_columns(reference, extra_columns, dead or {})
            self._arrange_columns(reference)
        self._declare_key(reference)
        if reference:
            self._check_indexes(reference)

    def _report(self, kind: FindingKind, subject: str | None, message: str, *, drift: bool) -> None:
        self.findings.append(Finding(kind, subject, message, drift))

    def _handle_extra_columns(
        self, reference: Table, policy: str | None, dead: Mapping[str, Dead]
    ) -> None:
        dropped = []
        for name in self._dump.column_names:
            if reference.find(name):
                continue
            what = "no longer used by MediaWiki" if name in dead else "not in the schema"
            if self._key and name in self._key.columns:
                outcome, drift = "it is kept, because it is in the key", False
            elif name in dead and policy is None:
                outcome, drift = _DEAD_OUTCOMES[dead[name]], dead[name] is not Dead.IN_USE
                if dead[name] is Dead.EMPTY:
                    dropped.append(name)
                elif dead[name] is Dead.UNREAD:
                    self.undecided.append(name)
            elif policy == "drop":
                outcome, drift = "it is dropped", True
                dropped.append(name)
            else:
                outcome, drift = "it is kept", False
            self._report("extra-column", name, f"{named(name)} is {what}; {outcome}", drift=drift)
        self.table = self.table.without(dropped)
        for index in self._dump.indexes:
            if index not in self.table.indexes:
                message = f"index {named(index.name)} is left out, because it uses a dropped column"
                self._report("index", index.name, message, drift=True)

    def _arrange_columns(self, reference: Table) -> None:
        columns = []
        for wanted in reference.columns:
            if own := self.table.find(wanted.name):
                columns.append(self._with_type(own, wanted.type))
                continue
            outcome = "added as NULL" if wanted.nullable else "not added, because it cannot be NULL"
            message = f"{named(wanted.name)} is missing; it is {outcome}"
            self._report("missing-column", wanted.name, message, drift=wanted.nullable)
            if wanted.nullable:
                columns.append(Column(wanted.name, wanted.type))
        columns += [column for column in self.table.columns if not reference.find(column.name)]
        order = [column.name for column in columns if self.table.find(column.name)]
        if order != self.table.column_names:
            message = f"the columns are put in the schema's order: {listed(order)}"
            self._report("column-order", None, message, drift=True)
        self.table = replace(self.table, columns=tuple(columns))

    def _with_type(self, column: Column, wanted: ColumnType) -> Column:
        if column.type.same_as(wanted):
            return column
        wider = column.type.widened_to(wanted)
        if not wider:
            outcome = "it is kept, because the schema's type could not hold all its values"
        elif wider.is_blob and self._is_indexed_whole(column.name):
            outcome = "it is kept, because the schema's type could not be indexed"
            wider = None
        else:
            outcome = "it is widened"
        message = f"{named(column.name)} is {column.type}, but {wanted} in the schema; {outcome}"
        self._report("column-type", column.name, message, drift=bool(wider))
        return replace(column, type=wider) if wider else column

    def _is_indexed_whole(self, name: str) -> bool:
        for index in (self._key, *self.table.indexes):
            if index and any(part.column == name and not part.prefix for part in index.parts):
                return True
        return False

    def _declare_key(self, reference: Table | None) -> None:
        key = self._key
        if not key:
            message = "there is no primary key or usable unique index, so rows stay in input order"
            self._report("no-primary-key", None, message, drift=False)
            return
        if not self._dump.primary_key:
            message = f"there is no primary key, so {listed(key.columns)} is declared as the key"
            self._report("no-primary-key", None, message, drift=True)
        wanted = key_of(reference) if reference else None
        if wanted and _lower(wanted.columns) != _lower(key.columns):
            message = (
                f"the key is {listed(key.columns)}, but {listed(wanted.columns)} in the "
                "schema; it is kept"
            )
            self._report("index", PRIMARY, message, drift=False)
        indexes = []
        for index in self.table.indexes:
            if index.parts == key.parts:
                message = f"index {named(index.name)} is left out, because it equals the key"
                self._report("index", index.name, message, drift=True)
            else:
                indexes.append(index)
        self.table = replace(self.table, primary_key=key, indexes=tuple(indexes))

    def _check_indexes(self, reference: Table) -> None:
        own = {index.name.lower(): index for index in self.table.indexes}
        unmatched = dict(own)
        reference_key = key_of(reference)
        for wanted in reference.indexes:
            if reference_key and wanted.columns == reference_key.columns:
                continue
            name = wanted.name.lower()
            same_columns = _index_on(wanted.columns, own.values())
            if name in own:
                unmatched.pop(name, None)
                own[name] = self._with_column_order(own[name], wanted)
            elif same_columns:
                unmatched.pop(same_columns.name.lower(), None)
                message = (
                    f"index {named(same_columns.name)} is called {named(wanted.name)} in the "
                    "schema; it keeps its name"
                )
                self._report("index", same_columns.name, message, drift=False)
            elif added := self._add_missing_index(wanted):
                own[name] = added
        for index in unmatched.values():
            message = f"index {named(index.name)} is not in the schema; it is kept"
            self._report("index", index.name, message, drift=False)
        self.table = replace(self.table, indexes=tuple(own.values()))

    def _with_column_order(self, index: Index, wanted: Index) -> Index:
        actual, expected = _lower(index.columns), _lower(wanted.columns)
        if actual == expected:
            return index
        reorder = sorted(actual) == sorted(expected) and expected != _lower(self.table.key)
        outcome = "reordered" if reorder else "kept"
        message = (
            f"index {named(index.name)} is {listed(index.columns)}, but {listed(wanted.columns)} "
            f"in the schema; it is {outcome}"
        )
        self._report("index", index.name, message, drift=reorder)
        if not reorder:
            return index
        return replace(index, parts=tuple(index.parts[actual.index(name)] for name in expected))

    def _add_missing_index(self, wanted: Index) -> Index | None:
        if _lower(wanted.columns) == _lower(self.table.key):
            return None
        possible = _can_be_built(self.table, wanted)
        outcome = (
            "added" if possible else "not added, because its columns are missing or unsuitable"
        )
        message = f"index {named(wanted.name)} is missing; it is {outcome}"
        self._report("index", wanted.name, message, drift=possible)
        if not possible:
            return None
        return Index(wanted.name, _fitted_to(self.table, wanted.parts))
