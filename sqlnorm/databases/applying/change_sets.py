"""Applies chains of change sets to loaded tables, all in one transaction.

The transaction commits only if each table, read back, had the content that its chain starts from
and has the content that the chain leads to. One pass over the table shows both, because a
fingerprint is a sum over rows: taking the new rows out and putting the replaced ones back gives the
fingerprint from before.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlnorm.changes.change_set import ChangeSet, new_rows, require_base
from sqlnorm.changes.deltas import BadDelta
from sqlnorm.changes.records import Record
from sqlnorm.databases import read_back
from sqlnorm.databases.applying.delta_base import with_bases
from sqlnorm.databases.base.apply import Applier
from sqlnorm.databases.base.read_back import NotAsLoaded
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.registry import applier_for
from sqlnorm.errors import DatabaseError, DumpError, SqlnormError
from sqlnorm.messages import counted, named
from sqlnorm.model.description import Description
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.progress import Progress


class TableChanged(DatabaseError):
    """A table does not hold the content that its record names."""


class _Mismatch(SqlnormError):
    """A chain and its table disagree. Which is at fault shows once the changes are rolled back."""

    def __init__(self, record: Record, description: Description, if_intact: SqlnormError) -> None:
        super().__init__(str(if_intact))
        self.record = record
        self.description = description
        self.if_intact = if_intact  # The error to raise if the table matches its record.


def apply_chains(target: Target, chains: Mapping[str, Sequence[ChangeSet]]) -> None:
    """Apply each table's change sets in order: all of them, or none."""
    applier = applier_for(target)
    for table in chains:
        require_table(target, table)
    target.prepare_records()
    try:
        with target.lock_records(), target.transaction():
            # Always in the same order, so that two commands cannot deadlock.
            for table in sorted(chains):
                applier.lock_table(table)
            for chain in chains.values():
                _TableUpdate(target, applier, chain).run()
    except _Mismatch as mismatch:
        if read_back.holds_recorded_content(target, mismatch.record, mismatch.description):
            raise mismatch.if_intact from None
        raise TableChanged(
            f"{named(mismatch.record.table_name)} in {target.name} "
            f"{read_back.explain_mismatch(target, mismatch.description)}. Nothing was applied. "
            "Load the new dump with `sqlnorm load --replace`."
        ) from None
    for chain in chains.values():
        applier.after_commit(chain)
    if target.foreign_keys:
        target.notes += target.foreign_keys.check(chains)


def require_table(target: Target, table: str) -> None:
    """Refuse to change a table that does not exist."""
    if target.columns_of(table) is None:
        raise DatabaseError(f"there is no {named(table)} in {target.place}. Load it first.")


def no_record_error(target: Target, table: str) -> DatabaseError:
    """The error for a table that has no recorded fingerprint to check changes against."""
    return DatabaseError(
        f"there is no record of what {named(table)} in {target.name} holds: it was not made by "
        "`sqlnorm load`, or rows were appended to it. Load it with `sqlnorm load --replace`."
    )


class _TableUpdate:
    """Applies one table's chain, inside the transaction."""

    def __init__(self, target: Target, applier: Applier, chain: Sequence[ChangeSet]) -> None:
        self._target, self._applier, self._chain = target, applier, chain
        self._table = chain[0].table
        self._last = chain[-1].header
        self._place = f"{named(self._table)} in {target.name}"
        self._record = self._find_record()

    def _find_record(self) -> Record:
        records = self._target.records.of_table(self._table)
        if not records or not records[0].fingerprint:
            raise no_record_error(self._target, self._table)
        require_base(self._chain, records[0].fingerprint, self._place)
        return records[0]

    def run(self) -> None:
        """Change the rows, verify the result, and update the record."""
        self._require_no_side_effects()
        schema = self._last.description.schema
        removed, added = Fingerprint(schema), Fingerprint(schema)
        try:
            with with_bases(self._target, self._chain) as chain:
                for changes in chain:
                    # This comes first, so that a bad delta cannot break off the staging.
                    for batch in changes.batches(Progress()):
                        added.add(Fingerprint.measure(new_rows(batch)))
                    removed += self._replace_rows(changes)
            after = read_back.measure(self._target, self._last.description, self._last.rows)
        except NotAsLoaded:
            raise self._mismatch(self._rows_rewritten()) from None
        except BadDelta as error:
            raise self._mismatch(error) from None
        if str(after - added + removed) != self._record.fingerprint:
            raise self._mismatch(self._rows_rewritten())
        if str(after) != self._last.result:
            raise _damaged(self._chain, "it does not lead to the content that its header names")
        self._target.records.write(self._updated_record())
        self._applier.before_commit(self._table)

    def _require_no_side_effects(self) -> None:
        """An update is a delete and an insert, which the user's other objects must not act on."""
        if self._applier.has_cascades(self._chain[0]):
            raise DatabaseError(
                f"a foreign key to {self._place} would delete or clear rows of another table, "
                "since an update is applied as a delete and an insert. Nothing was changed. "
                "Drop the foreign key first."
            )
        has_updates = any(changes.header.updated for changes in self._chain)
        if has_updates and self._applier.has_triggers(self._chain[0]):
            raise DatabaseError(
                f"{self._place} has a DELETE or INSERT trigger or rule, which updated rows would "
                "fire, since an update is applied as a delete and an insert. Nothing was changed. "
                "Drop or disable it first."
            )

    def _replace_rows(self, changes: ChangeSet) -> Fingerprint:
        """Apply one change set. Return the fingerprint of the rows that it removed."""
        target, header = self._target, changes.header
        read_back.require_columns(target, header.description)
        replaced_rows = self._applier.stage(changes)
        removed = read_back.measure(target, header.description, header.removed, replaced_rows)
        if removed.rows != header.removed:
            problem = f"it replaces {counted(header.removed, 'row')}, and {removed.rows:,} exist"
            raise self._mismatch(_damaged([changes], problem))
        try:
            self._applier.replace_rows(changes)
        except target.driver_error as error:  # The cause may be a row that the user inserted.
            message = f"cannot apply {changes.name} to {target.name}: {target.explain(error)}"
            raise self._mismatch(DatabaseError(message)) from None
        return removed

    def _mismatch(self, if_intact: SqlnormError) -> _Mismatch:
        return _Mismatch(self._record, self._chain[0].header.description, if_intact)

    def _rows_rewritten(self) -> DatabaseError:
        return DatabaseError(
            f"{self._target.name} did not store the new rows of {named(self._table)} as they were "
            "given: a trigger changed them, or a value was rounded or respelled. Nothing was "
            "changed. Load the new dump with `sqlnorm load --replace`."
        )

    def _updated_record(self) -> Record:
        record = replace(
            self._record, checksum=None, row_count=self._last.rows, fingerprint=self._last.result
        )
        options = json.loads(record.options)
        if not self._last.is_complete:
            options["allow_incomplete"] = True
        if self._chain[-1].is_top_up:  # Its moves and deletions are still those of its dump.
            options["topped_up"] = True
        else:
            options.pop("topped_up", None)
            record = replace(record, source=self._last.source, dump_date=self._last.date)
        return replace(record, options=json.dumps(options))


def _damaged(suspects: Sequence[ChangeSet], problem: str) -> DumpError:
    names = " or ".join(changes.name for changes in suspects)
    return DumpError(
        f"{names} is damaged: {problem}. Nothing was changed. Download or make it again."
    )
