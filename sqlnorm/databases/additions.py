"""Finds what the user added to a table that we loaded, so that replacing it loses none of that.

A record holds the structure that we made. Whatever else the table has now is the user's.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from sqlnorm.changes.records import Record
from sqlnorm.databases import structure
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.structure import (
    DESCRIBES_INDEX,
    INDEXES,
    Element,
    ElementKind,
    column_types,
    has_element,
)
from sqlnorm.databases.version_1 import Version1Table
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named, printable
from sqlnorm.normalize.table import NormalizedTable

# These only describe a column, and mean nothing once the column is gone.
_DESCRIBES_COLUMN = (
    ElementKind.COLUMN,
    ElementKind.DEFAULT,
    ElementKind.COLUMN_COMMENT,
    ElementKind.COLUMN_SETTING,
)


@dataclass
class Additions:
    """The user's elements of a table that is being replaced."""

    table: str
    old: frozenset[Element] | None = None  # The old table's structure, if we made that table.
    new: Sequence[Element] = ()  # The structure that the new dump gives.
    theirs: set[Element] = field(default_factory=set)
    to_build: list[Element] = field(default_factory=list)  # The user's that `new` lacks.
    dropped: list[Element] = field(default_factory=list)
    # Those that either the user or an earlier dump declared, and that the new dump does not.
    superseded: list[Element] = field(default_factory=list)

    @property
    def displaced(self) -> list[Element]:
        """The dump's key and indexes that must make way for the user's."""
        return [
            ours for ours in self.new if any(ours.conflicts_with(each) for each in self.to_build)
        ]

    @property
    def changed_types(self) -> dict[str, str]:
        """The user's type for each column that they gave another one."""
        return column_types(self.to_build)

    @property
    def notes(self) -> list[str]:
        """The lines for the summary."""
        notes = []
        if self.to_build:
            notes.append(f"kept from the old table: {_labels(self.to_build)}")
        if self.displaced:
            notes.append(f"used your definition, not the dump's, for {_labels(self.displaced)}")
        for element in self.dropped:
            if element.kind is ElementKind.ENGINE:
                notes.append(f"{element.label} is no longer {element.definition}")
            else:
                notes.append(f"dropped {element.label}, which the new table does not have")
        if self.superseded:
            earlier = ", ".join(map(_with_definition, self.superseded))
            notes.append(f"the new dump's definition replaced: {earlier}")
        return notes

    def recorded(self, record: Record, built: Iterable[Element]) -> Record:
        """The record of the new table, with the part of its structure that is ours."""
        our_types = column_types(self.new)
        ours = []
        for element in built:
            if element.kind is ElementKind.COLUMN and element.name in self.changed_types:
                ours.append(replace(element, definition=our_types[element.name]))
            elif element not in self.theirs:
                ours.append(element)
        return replace(record, structure=structure.to_json(ours))

    def require_unchanged(
        self, now: Iterable[Element], ignoring: Sequence[ElementKind] = ()
    ) -> None:
        """Refuse to drop an old table that was altered after we looked at it."""
        if self.old is None:
            return
        if any(element.kind not in ignoring for element in self.old.symmetric_difference(now)):
            raise DatabaseError(
                f"{named(self.table)} was altered while its replacement was being built, so it "
                "was not replaced. Run the command again."
            )

    def inexact_type_error(self, column: str) -> DatabaseError:
        """The error for a type of the user's that would round or cut a new value."""
        return DatabaseError(
            f"cannot replace {named(self.table)}: the type that column {named(column)} was "
            f"changed to, {printable(self.changed_types[column])}, cannot hold the new values "
            "exactly. The old table is unchanged. Change the type, and load again."
        )

    @contextmanager
    def building(self, target: Target, elements: Sequence[Element]) -> Iterator[None]:
        """Explain a failure to build these elements on the new table."""
        try:
            yield
        except target.driver_error as error:
            if not elements:
                raise
            raise DatabaseError(
                f"cannot replace {named(self.table)}: could not rebuild {_labels(elements)} on "
                f"the new table: {target.explain(error).rstrip('.')}. The old table is "
                "unchanged. Drop or change what is in the way, and load again."
            ) from None


def find_additions(target: Target, table: NormalizedTable, new: Sequence[Element]) -> Additions:
    """What to carry over to a new table of structure `new`. Refuses if anything would be lost."""
    loads = [record for record in target.records.of_table(table.name) if not record.is_append]
    if not loads or target.columns_of(table.name) is None:
        return Additions(table.name)
    record = loads[0]
    old = target.structure_of(table.name)
    additions = Additions(table.name, frozenset(old), new)

    if record.structure is not None:
        ours = structure.recorded_in(record)
        if _column_keys(ours).isdisjoint(_column_keys(old)):  # Another table has taken the name.
            return Additions(table.name)
        _require_no_added_columns(table.name, old, column_types(ours))
    else:
        version_1 = Version1Table(target, table, record, old, new)
        our_columns = version_1.our_columns()
        _require_no_added_columns(table.name, old, our_columns)
        doubtful = [each for each in old if version_1.may_be_ours(each, our_columns)]
        additions.superseded = [
            each
            for each in doubtful
            if not has_element(new, each) and not _missing_columns(each, new)
        ]
        ours = doubtful + [each for each in old if has_element(new, each)]

    theirs = [element for element in old if element not in ours]
    for element in theirs:
        _classify(additions, element, theirs, is_engine_chosen=target.engine is not None)
    return additions


def _classify(
    additions: Additions, element: Element, theirs: Sequence[Element], *, is_engine_chosen: bool
) -> None:
    """Decide whether to rebuild one of the user's elements, to drop it, or to refuse."""
    new = additions.new
    refusal = f"cannot replace {named(additions.table)}, which would lose {element.label}"
    missing = _missing_columns(element, new)
    if has_element(new, element):
        if element.kind not in (ElementKind.COLUMN, ElementKind.ENGINE):
            additions.theirs.add(element)  # It stays, even if a later dump no longer has it.
    elif missing and element.kind not in _DESCRIBES_COLUMN:
        raise DatabaseError(
            f"{refusal}: the new table has no column {named(missing[0])}. "
            "Drop it first, or load elsewhere."
        )
    elif element.kind is ElementKind.COUNTER:
        raise DatabaseError(
            f"{refusal}. Remove it first.",
            {"data_only": "To keep it, empty the table and load with --data-only."},
        )
    elif (
        missing
        or (element.kind is ElementKind.ENGINE and is_engine_chosen)
        or _describes_dropped_index(element, [*theirs, *new])
    ):
        additions.dropped.append(element)
    else:
        if element.kind is ElementKind.COLUMN:  # The new dump may spell its name in another case.
            spellings = {name.lower(): name for name in column_types(new)}
            element = replace(element, name=spellings[element.name.lower()])
        additions.theirs.add(element)
        additions.to_build.append(element)


def _labels(elements: Iterable[Element]) -> str:
    return ", ".join(dict.fromkeys(element.label for element in elements))


def _with_definition(element: Element) -> str:
    if element.kind in (ElementKind.NOT_NULL, ElementKind.COUNTER):
        return element.label
    return f"{element.label} (was {printable(element.definition)})"


def _column_keys(elements: Iterable[Element]) -> set[str]:
    return {name.lower() for name in column_types(elements)}


def _missing_columns(element: Element, new: Sequence[Element]) -> list[str]:
    """The columns that an element needs and the new table lacks."""
    present = _column_keys(new)
    return [name for name in element.columns if name.lower() not in present]


def _describes_dropped_index(element: Element, others: Sequence[Element]) -> bool:
    """Whether it belongs to an index of ours that the new table does not have."""
    if element.kind not in DESCRIBES_INDEX:
        return False
    owners = (*INDEXES, ElementKind.CHECK, ElementKind.FOREIGN_KEY)
    return not any(other.kind in owners and other.name == element.name for other in others)


def _require_no_added_columns(table: str, old: Sequence[Element], ours: Collection[str]) -> None:
    added = [name for name in column_types(old) if name not in ours]
    if added:
        noun = "column" if len(added) == 1 else "columns"
        raise DatabaseError(
            f"cannot replace {named(table)}, which would lose {noun} "
            f"{', '.join(map(named, added))}. Copy the values elsewhere and drop the {noun}, "
            f"or rename the table. To update the rows and keep the {noun}, use `sqlnorm diff` and "
            "`sqlnorm apply`."
        )
