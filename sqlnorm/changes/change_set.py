"""A change set in a Parquet file, and chains of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.header import DELETE, INSERT, METADATA_KEY, UPDATE, Header, NotExact
from sqlnorm.errors import BadValue, DumpError, UsageError
from sqlnorm.messages import name_of, named, printable
from sqlnorm.normalize.mysql_form import mysql_batch, mysql_values
from sqlnorm.progress import Progress
from sqlnorm.reports import Applied
from sqlnorm.sources.own.parquet import metadata_of, row_groups


class ChangeSet:
    """A Parquet file from `diff` that can be applied."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, name_of(path)
        if not path.is_file():
            raise DumpError(f"cannot read {self.name}: there is no such file.")
        if path.suffix.lower() != ".parquet":
            raise UsageError(
                f"{self.name}: apply takes .parquet change sets. Run a script with its client."
            )
        if METADATA_KEY not in (metadata := metadata_of(path)):
            raise DumpError(f"{self.name} is not a change set from `sqlnorm diff`.")
        self.header = Header.from_json(metadata[METADATA_KEY], self.name)
        self.header.require_applicable(self.name)
        self.table = self.header.table

    def report(self) -> Applied:
        """Its entry in the report of a command that has applied it."""
        header = self.header
        return Applied(header.table, self.name, header.inserted, header.updated, header.deleted)

    def batches(self, progress: Progress) -> Iterator[pa.RecordBatch]:
        """The operation and the row, in key order."""
        header = self.header
        counts = Counter({INSERT: header.inserted, UPDATE: header.updated, DELETE: header.deleted})
        found: Counter[str] = Counter()
        with progress.stage(
            f"reading {printable(self.path.name)}", counts.total(), "rows"
        ) as advance:
            for batch in row_groups(self.path, header.file_schema):
                yield batch.select(header.schema.names)
                found += operations_in(batch)
                advance(batch.num_rows)
        if found != counts:
            raise DumpError(f"{self.name} is damaged: its rows are not those that it counts.")

    def exact_batches(self, progress: Progress) -> Iterator[pa.RecordBatch]:
        """The same for MySQL, if its values can be had exactly."""
        header, description = self.header, self.header.description
        header.require_exact(self.name)
        for batch in self.batches(progress):
            try:
                mysql_batch(description, new_rows(batch))
            except BadValue as bad:
                raise NotExact(f"{self.name}: {named(bad.column)} {bad.problem}") from None
            arrays = [
                mysql_values(description, c, batch[c.name]) for c in description.table.columns
            ]
            yield pa.RecordBatch.from_arrays([batch[0], *arrays], header.schema.names)


def operations_in(changes: pa.RecordBatch) -> Counter[str]:
    return Counter({row["values"]: row["counts"] for row in changes[0].value_counts().to_pylist()})


def new_rows(changes: pa.RecordBatch) -> pa.RecordBatch:
    """The inserted and updated rows, without their operation."""
    return changes.filter(pc.not_equal(changes[0], DELETE)).remove_column(0)


def chains(change_sets: Sequence[ChangeSet]) -> dict[str, list[ChangeSet]]:
    """Each table's change sets, which must follow one another as given."""
    by_table: dict[str, list[ChangeSet]] = {}
    for changes in change_sets:
        chain = by_table.setdefault(changes.table, [])
        if chain and chain[-1].header.result != changes.header.base:
            raise DumpError(
                f"{changes.name} does not start where {chain[-1].name} ends: they are out of "
                "order, or one between them is missing. Nothing was changed."
            )
        chain.append(changes)
    return by_table


def require_base(chain: Sequence[ChangeSet], found: str, holder: str) -> None:
    if found == chain[0].header.base:
        return
    done = [changes for changes in chain if changes.header.result == found]
    if done:
        rest = "" if done[-1] is chain[-1] else " Pass only those after it."
        raise DumpError(
            f"{holder} is already where {done[-1].name} leads. Nothing was changed.{rest}"
        )
    raise DumpError(
        f"{holder} is not the content that {chain[0].name} starts from: it is another dump, or "
        "was read with other options, or an earlier change set is missing. Nothing was changed."
    )
