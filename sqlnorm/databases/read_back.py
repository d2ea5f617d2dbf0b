"""Reads a loaded table back from its database, to learn what it holds now."""

from collections.abc import Generator
from contextlib import closing

import pyarrow as pa

from sqlnorm.changes.records import Record
from sqlnorm.databases.base.read_back import NotAsLoaded, TableScanner
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.registry import scanner_for
from sqlnorm.errors import BadValue
from sqlnorm.messages import listed, named, printable
from sqlnorm.model.description import Description
from sqlnorm.model.fingerprint import Fingerprint


def require_columns(target: Target, description: Description) -> TableScanner:
    """A scanner for the table. Raises NotAsLoaded unless it has every described column."""
    table = description.table.name
    if target.columns_of(table) is None:
        raise NotAsLoaded(f"there is no {named(table)} in {target.name}")
    scanner = scanner_for(target, description)
    if missing := scanner.missing_columns():
        raise NotAsLoaded(f"{named(table)} has no column {named(missing[0])}")
    return scanner


def batches_in(
    target: Target, description: Description, subquery: str | None = None
) -> Generator[pa.RecordBatch, None, None]:
    """The described columns of a table as portable batches, in no particular order.

    A `subquery` selects some of the table's rows. The target's connection is busy until the last
    batch. Raises NotAsLoaded for a missing column, or a value that no load could have put there.
    """
    table = description.table.name
    scanner = require_columns(target, description)
    source = f"({subquery}) selected" if subquery else target.quote_table(table)
    try:
        with closing(scanner.scan(source)) as batches:
            for arrays in batches:
                yield pa.RecordBatch.from_arrays(arrays, schema=description.schema)
    except BadValue as bad:
        raise NotAsLoaded(
            f"column {named(bad.column)} of {named(table)} has a value that sqlnorm did not load"
        ) from None


def measure(
    target: Target, description: Description, rows: int | None, subquery: str | None = None
) -> Fingerprint:
    """The fingerprint of `batches_in`. `rows` is the count that the progress bar expects."""
    fingerprint = Fingerprint(description.schema)
    label = f"checking {printable(description.table.name)}"
    with (
        target.progress.stage(label, rows, "rows") as advance,
        closing(batches_in(target, description, subquery)) as batches,
    ):
        for batch in batches:
            fingerprint.add(Fingerprint.measure(batch))
            advance(batch.num_rows)
    return fingerprint


def fingerprint_in(target: Target, description: Description, rows: int | None = None) -> str:
    """The fingerprint of what a table holds. Raises NotAsLoaded as `batches_in` does."""
    return str(measure(target, description, rows))


def holds_recorded_content(target: Target, record: Record, description: Description) -> bool:
    """Whether a table, read back, has the fingerprint in its record."""
    if not record.fingerprint:
        return False
    try:
        return fingerprint_in(target, description, record.row_count) == record.fingerprint
    except NotAsLoaded:
        return False


def explain_mismatch(target: Target, description: Description) -> str:
    """Why a table may lack its recorded fingerprint, as the words that follow its name."""
    changed = "has been changed since it was loaded"
    try:
        rewritable = require_columns(target, description).rewritable_columns()
    except NotAsLoaded as difference:
        return f"{changed}: {difference}"
    if not rewritable:
        return changed
    return (
        f"does not match its record: either it {changed}, or the server rounded or respelled a "
        f"value in {listed(rewritable)} during the load"
    )
