"""Applies the change sets of XML dumps, whose tables belong together but need not all exist."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.change_set import ChangeSet, require_base
from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.databases import read_back
from sqlnorm.databases.base.target import Target
from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.model.stored_description import description_to_json
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS

_REVISIONS, _SLOTS = REVISIONS.table.name, REVISION_SLOTS.table.name
_KEY = list(REVISIONS.table.key)


def prepare_further_tables(target: Target, chains: Mapping[str, Sequence[ChangeSet]]) -> None:
    """Before chains are applied: create the tables that the old dump lacked, without rows.

    Raises UsageError if they would leave the slots of a hidden or deleted revision behind.
    """
    chain = chains.get(_REVISIONS)
    if not chain or not chain[0].header.is_of_xml_table:
        return
    records = target.records.of_table(_REVISIONS)
    if not records or not records[0].fingerprint:
        return  # apply_chains will report this.
    require_base(chain, records[0].fingerprint, f"{named(_REVISIONS)} in {target.name}")
    if _SLOTS not in chains:
        _require_no_slots_left_behind(target, chain)
    for name, (first, *_) in chains.items():
        if _starts_from_nothing(first.header) and target.columns_of(name) is None:
            table = NormalizedTable(Plan.of(first.header.description), first.name, is_sorted=True)
            description = description_to_json(table.description)
            record = replace(records[0], table_name=name, checksum=None, description=description)
            target.prepare_records()
            target.load(table, record, may_replace=False)


def _starts_from_nothing(header: ChangeSetHeader) -> bool:
    is_further_table = header.is_of_xml_table and header.table != _REVISIONS
    return is_further_table and header.rows == header.inserted and not header.removed


def _require_no_slots_left_behind(target: Target, chain: Sequence[ChangeSet]) -> None:
    records = target.records.of_table(_SLOTS)
    description = records[0].loaded_description if records else None
    if not description or target.columns_of(_SLOTS) is None:
        return
    if not {*_KEY, "slot_text"} <= set(description.schema.names):
        return
    withdrawn = pa.concat_tables(changes.withdrawn_keys() for changes in chain)
    if not withdrawn.num_rows:
        return
    with closing(read_back.batches_in(target, description)) as batches:
        for slots in batches:
            keys = pa.table(slots.select(_KEY).filter(slots["slot_text"].is_valid()))
            left = withdrawn.join(keys, _KEY, join_type="left semi")
            if left.num_rows:
                raise UsageError(
                    f"the changes hide or delete revision {pc.min(left['revision_id'])}, whose "
                    f"text would stay in {named(_SLOTS)} in {target.name}. Nothing was changed. "
                    f"Pass that table's change set too, which `sqlnorm diff` names NAME-{_SLOTS}."
                )
