"""A change set in a Parquet file, and chains of them."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import Pair, aligned
from sqlnorm.changes.deltas import DeltaDecoder
from sqlnorm.changes.header import DELETE, INSERT, UPDATE, UnfitForMysql
from sqlnorm.changes.stored_header import METADATA_KEY, header_from_json
from sqlnorm.errors import BadValue, DumpError, UsageError
from sqlnorm.formats import PARQUET, FileName
from sqlnorm.messages import name_of, named, printable
from sqlnorm.normalize.mysql_form import mysql_batch, mysql_values
from sqlnorm.progress import Progress
from sqlnorm.reports import Applied
from sqlnorm.sources.own.parquet import ParquetSource, metadata_of, row_groups
from sqlnorm.sources.registry import kind_in_content
from sqlnorm.sources.xml.tables import PAGE_COLUMN

CHANGE_SET_FORMAT = PARQUET  # The only one that has room for the header.


class ChangeSet:
    """A Parquet file from `diff` that can be applied."""

    def __init__(self, path: Path, top_up: str | None = None) -> None:
        """`top_up` names the adds-changes files that it was made from, if it was."""
        self.path = path
        self.name = top_up or name_of(path)
        self.is_top_up = top_up is not None
        self._read_base: Callable[[], Iterator[pa.RecordBatch]] | None = None
        _require_parquet(path)
        metadata = metadata_of(path)
        if METADATA_KEY not in metadata:
            raise DumpError(f"{self.name} is not a change set. Make one with `sqlnorm diff`.")
        self.header = header_from_json(metadata[METADATA_KEY], self.name)
        self.header.require_applicable(self.name)
        self.table = self.header.table

    def report(self) -> Applied:
        """Its entry in the report of a command that has applied it."""
        header = self.header
        return Applied(header.table, self.name, header.inserted, header.updated, header.deleted)

    def pages_with_deltas(self) -> Iterator[int]:
        """The pages whose old rows are needed to restore its texts, in order and with repeats."""
        if self.header.deltas:
            for batch in self._stored_batches(Progress()):
                has_delta = batch[self.header.delta_column].is_valid()
                yield from batch[PAGE_COLUMN].filter(has_delta).unique().to_pylist()

    def withdrawn_keys(self) -> pa.Table:
        """The keys of the revisions that it deletes, or whose content it gives as hidden."""
        header = self.header
        keys = [header.file_schema.empty_table().select(header.key)]
        for batch in self._stored_batches(Progress()):
            is_withdrawn = pc.equal(batch[header.op_column], DELETE)
            if "content_is_visible" in header.columns:
                is_withdrawn = pc.or_kleene(is_withdrawn, pc.invert(batch["content_is_visible"]))
            keys.append(pa.table(batch.select(header.key).filter(is_withdrawn)))
        return pa.concat_tables(keys, promote_options="default")

    def with_base(self, read_base: Callable[[], Iterator[pa.RecordBatch]]) -> Self:
        """A copy that can restore its texts from deltas.

        `read_base` gives the old rows in key order, at least those of `pages_with_deltas`.
        """
        changes = copy.copy(self)
        changes._read_base = read_base
        return changes

    def beside(self, old: Iterator[pa.RecordBatch], progress: Progress) -> Iterator[Pair]:
        """Pair sorted old rows with the changes in the same range of keys, with texts restored."""
        if not self.header.deltas:
            return aligned(old, self.batches(progress), self.header.key)
        pairs = aligned(old, self._stored_batches(progress), self.header.key)
        return DeltaDecoder(self.header, self.name).decode(pairs)

    def batches(self, progress: Progress) -> Iterator[pa.RecordBatch]:
        """Each change's operation and row in the portable form, in key order.

        A change set that has deltas must come from `with_base`.
        """
        if not self.header.deltas:
            names = self.header.schema.names
            return (batch.select(names) for batch in self._stored_batches(progress))
        assert self._read_base
        pairs = self.beside(self._read_base(), progress)
        return (changes for _, changes in pairs if changes is not None)

    def _stored_batches(self, progress: Progress) -> Iterator[pa.RecordBatch]:
        header = self.header
        expected = Counter(
            {INSERT: header.inserted, UPDATE: header.updated, DELETE: header.deleted}
        )
        found: Counter[str] = Counter()
        label = f"reading {printable(self.path.name)}"
        with progress.stage(label, expected.total(), "rows") as advance:
            for batch in row_groups(self.path, header.file_schema):
                yield batch
                found += count_operations(batch)
                advance(batch.num_rows)
        if found != expected:
            raise DumpError(
                f"{self.name} is damaged: its rows do not match the counts in its header. "
                "Download or make it again."
            )

    def mysql_batches(self, progress: Progress) -> Iterator[pa.RecordBatch]:
        """Like `batches`, in the MySQL form. Raises UnfitForMysql if that cannot be restored."""
        header, description = self.header, self.header.description
        header.require_fit_for_mysql(self.name)
        for batch in self.batches(progress):
            # Only the new rows are validated, since a deleted row is NULL outside its key.
            try:
                mysql_batch(description, new_rows(batch))
            except BadValue as bad:
                message = f"{self.name}: {named(bad.column)} {bad.problem}"
                raise UnfitForMysql(message, bad.advice) from None
            arrays = [batch[header.op_column]]
            for column in description.table.columns:
                arrays.append(mysql_values(description, column, batch[column.name]))
            yield pa.RecordBatch.from_arrays(arrays, header.schema.names)


def _require_parquet(path: Path) -> None:
    if not path.is_file():
        raise DumpError(f"cannot read {name_of(path)}: there is no such file.")
    if kind_in_content(path) is ParquetSource:
        return
    if FileName.parse(path.name).format is CHANGE_SET_FORMAT:
        raise DumpError(
            f"{name_of(path)} is damaged, or is not a Parquet file. Download or make it again."
        )
    raise UsageError(
        f"{name_of(path)} is not a Parquet file, and apply takes only {CHANGE_SET_FORMAT.ending} "
        "change sets. If it is a script, run it with the database's client."
    )


def count_operations(changes: pa.RecordBatch) -> Counter[str]:
    """How many inserts, updates and deletes a batch of changes has."""
    counts = changes[0].value_counts().to_pylist()
    return Counter({count["values"]: count["counts"] for count in counts})


def new_rows(changes: pa.RecordBatch) -> pa.RecordBatch:
    """The inserted and updated rows, without their operation."""
    return changes.filter(pc.not_equal(changes[0], DELETE)).remove_column(0)


def chains_by_table(change_sets: Sequence[ChangeSet]) -> dict[str, list[ChangeSet]]:
    """Each table's chain: its change sets, each of which must start where the last one ends."""
    chains: dict[str, list[ChangeSet]] = {}
    for changes in change_sets:
        chain = chains.setdefault(changes.table, [])
        if chain and chain[-1].header.result != changes.header.base:
            databases = {chain[-1].header.wiki, changes.header.wiki} - {None}
            if len(databases) > 1:
                raise UsageError(
                    f"{chain[-1].name} and {changes.name} are for tables of different databases. "
                    "Apply those of each database with a command of its own."
                )
            raise DumpError(
                f"{changes.name} does not start where {chain[-1].name} ends: they are out of "
                "order, or one between them is missing. Nothing was changed."
            )
        chain.append(changes)
    return chains


def require_base(chain: Sequence[ChangeSet], fingerprint: str, place: str) -> None:
    """Raise DumpError unless a chain starts from a table's fingerprint. `place` names the table."""
    if fingerprint == chain[0].header.base:
        return
    applied = [changes for changes in chain if changes.header.result == fingerprint]
    if not applied:
        topped_up = ", or has been topped up" if chain[0].header.site else ""
        raise DumpError(
            f"{place} is not the content that {chain[0].name} starts from: it is another dump, or "
            f"was read with other options{topped_up}, or an earlier change set is missing. "
            "Nothing was changed."
        )
    message = f"{place} already has the changes of {applied[-1].name}. Nothing was changed."
    if applied[-1] is not chain[-1]:
        message += " Pass only the change sets after that one."
    raise DumpError(message)
