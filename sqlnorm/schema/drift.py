"""Holds a dump's definition to a reference: the definition to write, and what was found."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum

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
    """What is known of a dead column's values, with the outcome as a finding words it."""

    UNREAD = "will be dropped if every value is its default"
    EMPTY = "dropped, as every value is its default"
    IN_USE = "kept, as it holds values other than its default"


def key_of(table: Table, reference: Table | None = None) -> Index | None:
    """The table's own key, else the reference's, else its first UNIQUE index that can be one."""

    def usable(index: Index) -> bool:
        columns = [table.find(name) for name in index.columns]
        return index.unique and all(
            column and not column.nullable and (part.prefix or not column.type.is_blob)
            for part, column in zip(index.parts, columns, strict=True)
        )

    if table.primary_key:
        return table.primary_key
    candidates = [key_of(reference) if reference else None, *table.indexes]
    chosen = next((index for index in candidates if index and usable(index)), None)
    return chosen and Index(PRIMARY, _in_terms_of(table, chosen.parts), unique=True)


def _in_terms_of(table: Table, parts: tuple[IndexPart, ...]) -> tuple[IndexPart, ...]:
    """A reference's parts with the table's spelling, and no prefix longer than its column."""
    fitted = []
    for part in parts:
        column = table[part.column]
        prefix = part.prefix if part.prefix and part.prefix < column.type.length else None
        fitted.append(IndexPart(column.name, part.prefix if column.type.is_blob else prefix))
    return tuple(fitted)


def _lower(names: tuple[str, ...]) -> list[str]:
    return [name.lower() for name in names]


class DriftCheck:
    """A dump's table in the shape of a reference, with a finding for each difference."""

    def __init__(
        self,
        dump: Table,
        reference: Table | None,
        extra_columns: str | None,
        dead: Mapping[str, Dead] | None = None,
    ) -> None:
        """`dead` has the dead columns whose fate depends on their values."""
        self.findings: list[Finding] = []
        self.undecided: list[str] = []  # Dead columns that stay until their values are known.
        self.table = dump
        self._dump = dump
        self._key = key_of(dump, reference)
        if reference:
            self._settle_extra_columns(reference, extra_columns, dead or {})
            self._arrange_columns(reference)
        self._declare_key(reference)
        if reference:
            self._complete_indexes(reference)

    def _found(self, kind: FindingKind, subject: str | None, message: str, *, drift: bool) -> None:
        self.findings.append(Finding(kind, subject, message, drift))

    def _settle_extra_columns(
        self, reference: Table, policy: str | None, dead: Mapping[str, Dead]
    ) -> None:
        dropped = []
        for name in self._dump.column_names:
            if reference.find(name):
                continue
            what = "a dead column" if name in dead else "not in the reference"
            if self._key and name in self._key.columns:
                message, drift = f"{what}, but in the key: kept", False
            elif name in dead and policy is None:
                message, drift = f"{what}: {dead[name].value}", dead[name] is not Dead.IN_USE
                if dead[name] is Dead.EMPTY:
                    dropped.append(name)
                elif dead[name] is Dead.UNREAD:
                    self.undecided.append(name)
            elif policy == "drop":
                message, drift = f"{what}: dropped", True
                dropped.append(name)
            else:
                message, drift = f"{what}: kept", False
            self._found("extra-column", name, f"{named(name)} is {message}", drift=drift)
        self.table = self.table.without(dropped)
        for index in self._dump.indexes:
            if index not in self.table.indexes:
                message = f"index {named(index.name)} uses a dropped column: left out"
                self._found("index", index.name, message, drift=True)

    def _arrange_columns(self, reference: Table) -> None:
        columns = []
        for wanted in reference.columns:
            if own := self.table.find(wanted.name):
                columns.append(self._with_type(own, wanted.type))
                continue
            outcome = "added as NULL" if wanted.nullable else "left out, as it cannot be NULL"
            message = f"{named(wanted.name)} is missing: {outcome}"
            self._found("missing-column", wanted.name, message, drift=wanted.nullable)
            if wanted.nullable:
                columns.append(Column(wanted.name, wanted.type))
        columns += [column for column in self.table.columns if not reference.find(column.name)]
        order = [column.name for column in columns if self.table.find(column.name)]
        if order != self.table.column_names:
            message = f"the columns are in another order: rearranged to {listed(order)}"
            self._found("column-order", None, message, drift=True)
        self.table = replace(self.table, columns=tuple(columns))

    def _with_type(self, column: Column, wanted: ColumnType) -> Column:
        if column.type.same_as(wanted):
            return column
        wider = column.type.widened_to(wanted)
        if wider and wider.is_blob and self._is_indexed_whole(column.name):
            wider = None
        outcome = "widened" if wider else "left alone, as that is no wider"
        message = f"{named(column.name)} is {column.type}, not {wanted}: {outcome}"
        self._found("column-type", column.name, message, drift=bool(wider))
        return replace(column, type=wider) if wider else column

    def _is_indexed_whole(self, name: str) -> bool:
        indexes = filter(None, (self._key, *self.table.indexes))
        return any(part.column == name and not part.prefix for i in indexes for part in i.parts)

    def _declare_key(self, reference: Table | None) -> None:
        key = self._key
        if not key:
            message = "there is no primary key and nothing can be one: rows stay in input order"
            self._found("no-primary-key", None, message, drift=False)
            return
        if not self._dump.primary_key:
            message = f"there is no primary key: declared {listed(key.columns)}"
            self._found("no-primary-key", None, message, drift=True)
        wanted = key_of(reference) if reference else None
        if wanted and _lower(wanted.columns) != _lower(key.columns):
            message = f"the key is {listed(key.columns)}, not {listed(wanted.columns)}: kept"
            self._found("index", PRIMARY, message, drift=False)
        indexes = []
        for index in self.table.indexes:
            if index.parts == key.parts:
                message = f"index {named(index.name)} equals the key: left out"
                self._found("index", index.name, message, drift=True)
            else:
                indexes.append(index)
        self.table = replace(self.table, primary_key=key, indexes=tuple(indexes))

    def _complete_indexes(self, reference: Table) -> None:
        own = {index.name.lower(): index for index in self.table.indexes}
        unmatched = dict(own)
        reference_key = key_of(reference)
        for wanted in reference.indexes:
            if reference_key and wanted.columns == reference_key.columns:
                continue
            name = wanted.name.lower()
            twin = next(
                (i for i in own.values() if _lower(i.columns) == _lower(wanted.columns)), None
            )
            if name in own:
                unmatched.pop(name, None)
                own[name] = self._compared(own[name], wanted)
            elif twin:
                unmatched.pop(twin.name.lower(), None)
                message = f"index {named(twin.name)} is the reference's {named(wanted.name)}: kept"
                self._found("index", twin.name, message, drift=False)
            elif added := self._missing(wanted):
                own[name] = added
        for index in unmatched.values():
            message = f"index {named(index.name)} is not in the reference: kept"
            self._found("index", index.name, message, drift=False)
        self.table = replace(self.table, indexes=tuple(own.values()))

    def _compared(self, index: Index, wanted: Index) -> Index:
        ours, theirs = _lower(index.columns), _lower(wanted.columns)
        if ours == theirs:
            return index
        reorder = sorted(ours) == sorted(theirs) and theirs != _lower(self.table.key)
        message = (
            f"index {named(index.name)} is {listed(index.columns)}, not {listed(wanted.columns)}: "
            + ("reordered" if reorder else "kept")
        )
        self._found("index", index.name, message, drift=reorder)
        if not reorder:
            return index
        return replace(index, parts=tuple(index.parts[ours.index(name)] for name in theirs))

    def _missing(self, wanted: Index) -> Index | None:
        if _lower(wanted.columns) == _lower(self.table.key):
            return None
        possible = all(
            (column := self.table.find(part.column)) and (part.prefix or not column.type.is_blob)
            for part in wanted.parts
        )
        outcome = "added" if possible else "left out, for want of its columns"
        message = f"index {named(wanted.name)} is missing: {outcome}"
        self._found("index", wanted.name, message, drift=possible)
        return Index(wanted.name, _in_terms_of(self.table, wanted.parts)) if possible else None
