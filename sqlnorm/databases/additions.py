"""Finds what the user added to a table that we loaded, so that replacing it loses none of that.

A record holds the structure that we made. Whatever else the table has now is the user's.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from sqlnorm.changes.records import Record
from sqlnorm.databases import structure
from sqlnorm.databases.base import Target
from sqlnorm.databases.structure import Element, Kind, column_types
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named
from sqlnorm.model.table import Table
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.schema import releases

# These only describe a column, and mean nothing once the column is gone.
_DESCRIBES_COLUMN = (Kind.DEFAULT, Kind.COLUMN_COMMENT, Kind.COLUMN_SETTING)
# The dump and the options decide these, so the summary says that they were set back.
_SET_BACK = (Kind.COLUMN, Kind.ENGINE)


@dataclass(frozen=True)
class Additions:
    """The user's elements of a table that is being replaced."""

    table: str
    theirs: frozenset[Element] = frozenset()
    to_build: Sequence[Element] = ()  # Those of theirs that the new table lacks.
    dropped: Sequence[Element] = ()
    old: frozenset[Element] | None = field(default=None, repr=False)  # None if it is not ours.

    @property
    def notes(self) -> list[str]:
        """What the summary says of them."""
        notes = [f"kept from the old table: {_labels(self.to_build)}"] if self.to_build else []
        for element in self.dropped:
            if element.kind in _SET_BACK:
                notes.append(f"{element.label} is no longer {element.definition}")
            else:
                notes.append(f"dropped {element.label}, which the new table does not have")
        return notes

    def recorded(self, record: Record, new: Iterable[Element]) -> Record:
        """The record of the new table, with the part of its structure that is ours."""
        ours = [element for element in new if element not in self.theirs]
        return replace(record, structure=structure.to_json(ours))

    def require_unchanged(self, now: Iterable[Element], ignoring: Sequence[Kind] = ()) -> None:
        """Refuse to drop an old table that was altered after we looked at it."""
        if self.old is None:
            return
        if any(element.kind not in ignoring for element in self.old.symmetric_difference(now)):
            raise DatabaseError(
                f"{named(self.table)} was altered while its replacement was being built, so it "
                "was not replaced. Run the command again."
            )

    @contextmanager
    def building(self, database: Target, elements: Sequence[Element]) -> Iterator[None]:
        """Explain a failure to build these elements on the new table."""
        try:
            yield
        except database.driver_error as error:
            raise DatabaseError(
                f"cannot replace {named(self.table)}: could not rebuild {_labels(elements)} on "
                f"the new table: {database.explain(error).rstrip('.')}. The old table is "
                "unchanged. Drop or change what is in the way, and load again."
            ) from None


def find_additions(database: Target, table: NormalizedTable, new: Sequence[Element]) -> Additions:
    """What to carry over to a new table of structure `new`. Refuses if anything would be lost."""
    record = next(
        (each for each in database.records.of_table(table.name) if not each.is_append), None
    )
    if record is None or database.columns_of(table.name) is None:
        return Additions(table.name)
    old = database.structure_of(table.name)
    if record.structure is not None:
        ours = structure.from_json(record.structure)
        if not _column_keys(ours) & _column_keys(old):  # Another table has taken the name.
            return Additions(table.name)
    else:
        ours = _known_to_be_ours(database, table, record, old, new)
    theirs = [element for element in old if element not in ours]
    _require_no_added_columns(table.name, theirs, ours, is_certain=record.structure is not None)

    to_build, dropped = [], []
    for element in theirs:
        gone = [name for name in element.columns if name.lower() not in _column_keys(new)]
        if _is_among(element, new):
            continue
        if element.kind in _SET_BACK or (gone and element.kind in _DESCRIBES_COLUMN):
            dropped.append(element)
        elif gone:
            raise DatabaseError(
                f"cannot replace {named(table.name)}, which would lose {element.label}: the new "
                f"table has no column {named(gone[0])}. Drop it first, or load elsewhere."
            )
        elif element.kind is Kind.COUNTER:
            raise DatabaseError(
                f"cannot replace {named(table.name)}, which would lose {element.label}. "
                "Remove it first, or empty the table and load with --data-only."
            )
        elif _is_orphan(element, [*theirs, *new]):
            dropped.append(element)
        else:
            to_build.append(element)
    kept = frozenset(element for element in theirs if element.kind not in _SET_BACK)
    return Additions(table.name, kept, to_build, dropped, frozenset(old))


def _labels(elements: Iterable[Element]) -> str:
    return ", ".join(dict.fromkeys(element.label for element in elements))


def _column_keys(elements: Iterable[Element]) -> set[str]:
    return {name.lower() for name in column_types(elements)}


def _is_among(element: Element, others: Sequence[Element]) -> bool:
    """A table has only one primary key, so its name does not count."""
    if element.kind is Kind.PRIMARY_KEY:
        return any(replace(other, name=element.name) == element for other in others)
    return element in others


def _is_orphan(element: Element, others: Sequence[Element]) -> bool:
    """Whether it belongs to an index of ours that the new table does not have."""
    if element.kind not in (Kind.INDEX_COMMENT, Kind.INDEX_SETTING, Kind.CONSTRAINT_COMMENT):
        return False
    owners = (Kind.PRIMARY_KEY, Kind.INDEX, Kind.INDEXED_CONSTRAINT, Kind.CHECK, Kind.FOREIGN_KEY)
    return not any(other.kind in owners and other.name == element.name for other in others)


def _require_no_added_columns(
    table: str, theirs: Sequence[Element], ours: Sequence[Element], *, is_certain: bool
) -> None:
    added = [name for name in column_types(theirs) if name not in column_types(ours)]
    if not added:
        return
    columns = f"{'column' if len(added) == 1 else 'columns'} {', '.join(map(named, added))}"
    origin = "added after the table was loaded"
    if not is_certain:
        origin = f"which may have been {origin} (its record is from an older sqlnorm)"
    raise DatabaseError(
        f"cannot replace {named(table)}, which would lose {columns}, {origin}. "
        "Copy the values elsewhere and drop what was added, or rename the table."
    )


def _known_to_be_ours(
    database: Target,
    table: NormalizedTable,
    record: Record,
    old: Sequence[Element],
    new: Sequence[Element],
) -> list[Element]:
    """For a record of version 1, which has no structure. What is in doubt counts as the user's."""
    known = _mediawiki_definitions(table)
    if description := record.loaded_description:
        known.append(description.table)
    new_columns = _column_keys(new)

    def is_ours(element: Element) -> bool:
        columns = [column for each in known if (column := each.find(element.name))]
        if element.kind is Kind.COLUMN:
            return bool(columns) or element.name.lower() in new_columns
        if element.kind is Kind.ENGINE or _is_among(element, new):
            return True
        if element.kind is Kind.NOT_NULL:
            return any(not column.nullable for column in columns)
        if database.dialect == "duckdb":  # There we declare nothing else.
            return False
        if element.kind is Kind.DEFAULT:
            return any(column.default is not None for column in columns)
        if element.kind is Kind.COUNTER:
            return any(column.auto_increment for column in columns)
        if element.kind is Kind.PRIMARY_KEY:
            return any(set(each.key) == set(element.columns) for each in known)
        prefix = f"{table.name}__" if database.dialect == "postgres" else ""
        return element.kind is Kind.INDEX and any(
            prefix + index.name == element.name and set(index.columns) == set(element.columns)
            for each in known
            for index in each.indexes
        )

    return list(filter(is_ours, old))


def _mediawiki_definitions(table: NormalizedTable) -> list[Table]:
    """Every definition that the table has had in MediaWiki, if it is one of MediaWiki's."""
    names = [name for name in releases.table_names() if table.name.lower().endswith(name)]
    if not (names and table.description.is_mediawiki):
        return []
    return [reference.table for reference in releases.history(max(names, key=len))]
