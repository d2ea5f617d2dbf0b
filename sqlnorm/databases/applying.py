"""Applies chains of change sets to loaded tables, all in one transaction.

The transaction commits only if each table, read back, had the content that its chain starts from
and has the content that the chain leads to. One pass over the table shows both, because a
fingerprint is a sum over rows: taking the new rows out and putting the replaced ones back gives the
fingerprint from before.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module

from sqlnorm.changes.change_set import ChangeSet, new_rows, require_base
from sqlnorm.changes.records import Record
from sqlnorm.databases import read_back
from sqlnorm.databases.base import Target
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.base_read import NotAsLoaded
from sqlnorm.errors import DatabaseError, DumpError, SqlnormError
from sqlnorm.messages import counted, named
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.progress import Progress


class TableChanged(DatabaseError):
    """A table no longer holds what its record says."""


class _Mismatch(SqlnormError):
    """A chain and its table disagree. Which is at fault shows once the changes are rolled back."""

    def __init__(self, chain: Sequence[ChangeSet], record: Record, if_intact: SqlnormError) -> None:
        super().__init__(str(if_intact))
        self.chain, self.record, self.if_intact = chain, record, if_intact


def _applier(database: Target) -> Applier:
    """Only the one driver is imported."""
    module = import_module(f"sqlnorm.databases.{database.dialect}.apply")
    applier: Applier = getattr(module, f"{database.dialect.title()}Applier")(database)
    return applier


def apply_chains(database: Target, chains: Mapping[str, Sequence[ChangeSet]]) -> None:
    """Apply each table's change sets in order: all of them, or none."""
    applier = _applier(database)
    for table in chains:
        if database.columns_of(table) is None:
            raise DatabaseError(f"there is no {named(table)} in {database.name}. Load it first.")
    try:
        with database.lock_records(), database.transaction():
            for table in sorted(chains):  # One order for all, so that two runs cannot deadlock.
                applier.lock_table(table)
            for chain in chains.values():
                _apply_chain(database, applier, chain)
    except _Mismatch as mismatch:
        description = mismatch.chain[0].header.description
        if read_back.holds_recorded_content(database, mismatch.record, description):
            raise mismatch.if_intact from None
        raise _changed(database, mismatch.record, "its rows differ from its record") from None
    for chain in chains.values():
        applier.after_commit(chain)


def _changed(database: Target, record: Record, how: str) -> TableChanged:
    return TableChanged(
        f"{named(record.table_name)} in {database.name} has been changed since it was loaded: "
        f"{how}. Nothing was applied. Load it again with `sqlnorm load --replace`."
    )


def _apply_chain(database: Target, applier: Applier, chain: Sequence[ChangeSet]) -> None:
    table = chain[0].table
    place = f"{named(table)} in {database.name}"
    record = next(iter(database.records.of_table(table)), None)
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
    try:
        _change_rows(database, applier, chain, record)
    except NotAsLoaded as difference:
        raise _changed(database, record, str(difference)) from None
    database.records.write(_moved_on(record, chain[-1]))
    applier.after_changes(chain[-1])


def _change_rows(
    database: Target, applier: Applier, chain: Sequence[ChangeSet], record: Record
) -> None:
    last = chain[-1].header
    removed, added = Fingerprint(last.description.schema), Fingerprint(last.description.schema)
    for changes in chain:
        header = changes.header
        read_back.require_columns(database, header.description)
        replaced = read_back.measure(
            database, header.description, header.removed, subquery=applier.stage(changes)
        )
        if replaced.rows != header.removed:
            problem = f"it replaces {counted(header.removed, 'row')}, and {replaced.rows:,} exist"
            raise _Mismatch(chain, record, _damaged([changes], problem))
        try:
            applier.replace_rows(changes)
        except database.driver_error as error:  # A row of the user's may be in the way.
            refusal = f"cannot apply {changes.name} to {database.name}: {database.explain(error)}"
            raise _Mismatch(chain, record, DatabaseError(refusal)) from None
        removed += replaced
        for batch in changes.batches(Progress()):
            added.add(Fingerprint.measure(new_rows(batch)))
    after = read_back.measure(database, last.description, last.rows)
    if str(after - added + removed) != record.fingerprint:
        altered = DatabaseError(
            f"{database.name} did not store the new rows of {named(last.table)} as they were "
            "given: a trigger changed them, or a value was rounded. Nothing was changed."
        )
        raise _Mismatch(chain, record, altered)
    if str(after) != last.result:
        raise _damaged(chain, "it does not lead to the content that it names")


def _damaged(suspects: Sequence[ChangeSet], problem: str) -> DumpError:
    names = " or ".join(changes.name for changes in suspects)
    return DumpError(
        f"{names} is damaged: {problem}. Nothing was changed. Download or make it again."
    )


def _moved_on(record: Record, last: ChangeSet) -> Record:
    header, options = last.header, record.options
    if not header.is_complete:
        options = json.dumps(json.loads(options) | {"allow_incomplete": True})
    return replace(
        record,
        source=header.source,
        dump_date=header.date,
        checksum=None,
        options=options,
        row_count=header.rows,
        fingerprint=header.result,
    )
