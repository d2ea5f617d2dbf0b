"""Gives a table what InnoDB makes of its foreign keys, which DDL written by hand leaves unsaid."""

from collections.abc import Sequence
from dataclasses import replace

from sqlnorm.model.table import ForeignKey, Index, IndexPart, ReferentialAction, Table
from sqlnorm.runtime.names import shortened

_NAME_BYTES = 64


def with_keys_as_in_innodb(table: Table) -> Table:
    """The table with an index for each foreign key, and with the actions that InnoDB takes."""
    for key in table.foreign_keys:
        can_be_indexed = not any(table[name].type.is_blob for name in key.columns)
        if can_be_indexed and not has_index_on(table, key.columns):
            table = replace(table, indexes=(*table.indexes, _index_for(table, key)))
    keys = tuple(
        replace(key, on_delete=_as_taken(key.on_delete), on_update=_as_taken(key.on_update))
        for key in table.foreign_keys
    )
    return replace(table, foreign_keys=keys)


def _as_taken(action: ReferentialAction) -> ReferentialAction:
    return "RESTRICT" if action == "SET DEFAULT" else action


def has_index_on(table: Table, columns: Sequence[str]) -> bool:
    """Whether an index begins with the whole of these columns, as InnoDB needs for a key."""
    return any(
        [part.column for part in index.parts[: len(columns)] if not part.prefix] == list(columns)
        for index in table.primary_key_and_indexes
    )


def _index_for(table: Table, key: ForeignKey) -> Index:
    taken = {index.name.lower() for index in table.indexes}
    name = key.name
    while shortened(name, _NAME_BYTES).lower() in taken:
        name += "_"
    return Index(shortened(name, _NAME_BYTES), tuple(map(IndexPart, key.columns)))
