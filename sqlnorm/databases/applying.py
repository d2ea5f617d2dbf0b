"""Applies chains of change sets to loaded tables, all in one transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module

from sqlnorm.changes.change_set import ChangeSet, require_base
from sqlnorm.databases.base import Database
from sqlnorm.databases.base_apply import Applier
from sqlnorm.errors import DatabaseError
from sqlnorm.text import counted, named


def _applier(database: Database) -> Applier:
    """Only the one driver is imported."""
    module = import_module(f"sqlnorm.databases.{database.dialect}_apply")
    applier: Applier = getattr(module, f"{type(database).__name__}Applier")(database)
    return applier


def apply_chains(database: Database, chains: Mapping[str, Sequence[ChangeSet]]) -> None:
    applier = _applier(database)
    for table in chains:
        if database.columns_of(table) is None:
            raise DatabaseError(f"there is no {named(table)} in {database.name}. Load it first.")
    with database.holding_records(), database.transaction():
        for table in sorted(chains):  # One order for all, so that two runs cannot deadlock.
            applier.lock_table(table)
        for chain in chains.values():
            _apply_chain(database, applier, chain)
    for chain in chains.values():
        applier.after_commit(chain[-1])


def _apply_chain(database: Database, applier: Applier, chain: Sequence[ChangeSet]) -> None:
    table, last = chain[0].table, chain[-1].header
    place = f"{named(table)} in {database.name}"
    record = next((record for record in database.records() if record.table_name == table), None)
    if not record or not record.fingerprint:
        raise DatabaseError(
            f"nothing says what {place} holds: it was not made by `sqlnorm load`, or rows were "
            "appended to it. Load it with `sqlnorm load --replace`."
        )
    require_base(chain, record.fingerprint, place)
    if applier.deletes_cascade(chain[0]):
        raise DatabaseError(
            f"a foreign key to {place} would delete or clear rows of another table, since an "
            "update is a delete and an insert. Nothing was changed. Drop the foreign key first."
        )
    for changes in chain:
        if (found := applier.apply_rows(changes)) != changes.header.removed:
            raise DatabaseError(
                f"{place} has been changed since it was loaded: {changes.name} replaces "
                f"{counted(changes.header.removed, 'row')}, and it has {found:,} of them. "
                "Nothing was changed. Load it with `sqlnorm load --replace`."
            )
    origin = replace(record, source=last.source, dump_date=last.date, checksum=None)
    database.write_record(replace(origin, row_count=last.rows, fingerprint=last.result))
    applier.after_changes(chain[-1])
