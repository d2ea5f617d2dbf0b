"""Finds the schema that change sets are for, if their database was loaded into one of its own."""

from collections.abc import Mapping, Sequence

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base.target import Target
from sqlnorm.errors import UsageError


def target_of_changes(home: Target, chains: Mapping[str, Sequence[ChangeSet]]) -> Target:
    """The target that holds the chains' tables. Raises UsageError if they are in several."""
    first, *others = dict.fromkeys(_target_of(home, chain[0]) for chain in chains.values())
    if others:
        raise UsageError(
            f"these change sets are for {first.name} and for {others[0].name}. "
            "Apply those of each database with a command of its own."
        )
    return first


def _target_of(home: Target, changes: ChangeSet) -> Target:
    """Where the table was loaded from the change set's database. The usual place comes first."""
    database, schemas = changes.header.wiki, home.schemas
    if not (database and schemas):
        return home
    candidates = [home.in_schema(name) for name in (database, database.lower())]
    for target in (home, *filter(schemas.exists, candidates)):
        if any(record.wiki == database for record in target.records.of_table(changes.table)):
            return target
    return home
