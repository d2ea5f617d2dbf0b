"""Finds an existing schema, table and columns for a source's, whatever their letter case."""

from collections.abc import Collection
from dataclasses import replace

from sqlnorm.databases.base.target import Target
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named
from sqlnorm.normalize.renaming import Renaming
from sqlnorm.normalize.table import NormalizedTable


def existing_schema(home: Target, name: str | None) -> Target:
    """The target for the schema that has this name in any case, or else for the name itself."""
    target = home.in_schema(name)
    if name is None or not home.schemas or home.schemas.exists(target):
        return target
    return home.in_schema(matching_name(name, home.schemas.names(), home.name))


def as_in_target(home: Target, table: NormalizedTable) -> tuple[Target, NormalizedTable]:
    """The target for a table's schema, and the table with its names as that target spells them.

    A name that the target lacks stays as it is.
    """
    target = existing_schema(home, table.db_schema)
    if table.db_schema:
        table = replace(table, db_schema=target.db_schema)
        if target.schemas and not target.schemas.exists(target):
            return target, table
    name = table.name
    if target.columns_of(name) is None and target.schemas:
        name = matching_name(name, target.schemas.tables_in(target.db_schema), target.name)
    present = target.columns_of(name) or []
    place = f"{named(name)} in {target.name}"
    respelled = {}
    for own, wanted in zip(table.definition.column_names, target.column_names(table), strict=True):
        if (found := matching_name(wanted, present, place)) != wanted:
            respelled[own] = found
    if name == table.name and not respelled:
        return target, table
    return target, Renaming(lambda _: name, lambda own: respelled.get(own, own)).apply(table)


def matching_name(name: str, present: Collection[str], place: str) -> str:
    """The one of `present` that a name means. An exact match wins. With none, it is the name."""
    if name in present:
        return name
    similar = sorted(each for each in present if each.lower() == name.lower())
    if len(similar) > 1:
        raise DatabaseError(
            f"{named(name)} could mean {' or '.join(map(named, similar))} of {place}. "
            "Rename one of them."
        )
    return similar[0] if similar else name
