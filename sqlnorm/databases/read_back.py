"""Reads a loaded table back from its database, to learn what it holds now."""

from collections.abc import Generator
from contextlib import closing
from importlib import import_module

import pyarrow as pa

from sqlnorm.changes.records import Record
from sqlnorm.databases.base import Target
from sqlnorm.databases.base_read import NotAsLoaded, TableScanner
from sqlnorm.errors import BadValue
from sqlnorm.messages import named, printable
from sqlnorm.model.description import Description
from sqlnorm.model.fingerprint import Fingerprint


def _reader(database: Target, description: Description) -> TableScanner:
    """Only the one driver is imported."""
    module = import_module(f"sqlnorm.databases.{database.dialect}.read_back")
    reader: TableScanner = getattr(module, f"{database.dialect.title()}Reader")(
        database, description
    )
    return reader


def require_columns(database: Target, description: Description) -> None:
    """Raise NotAsLoaded unless the table has each described column, with its type."""
    place = f"{named(description.table.name)} in {database.name}"
    if database.columns_of(description.table.name) is None:
        raise NotAsLoaded(f"there is no {place}")
    if altered := _reader(database, description).altered_columns():
        raise NotAsLoaded(f"column {named(altered[0])} of {place} is missing or has another type")


def batches_in(
    database: Target, description: Description, subquery: str | None = None
) -> Generator[pa.RecordBatch, None, None]:
    """The described columns of a table as portable batches, in no particular order.

    A `subquery` selects some of its rows in place of all.
    One statement reads them on the database's own connection, which is busy until the last batch.
    Raises NotAsLoaded for a column or a value that no load could have put there.
    """
    require_columns(database, description)
    source = f"({subquery}) selected" if subquery else database.quote_table(description.table.name)
    try:
        with closing(_reader(database, description).columns(source)) as batches:
            for arrays in batches:
                yield pa.RecordBatch.from_arrays(arrays, schema=description.schema)
    except BadValue as bad:
        raise NotAsLoaded(
            f"column {named(bad.column)} of {named(description.table.name)} in {database.name} "
            "has a value that sqlnorm did not load"
        ) from None


def measure(
    database: Target, description: Description, rows: int | None, subquery: str | None = None
) -> Fingerprint:
    """The fingerprint of `batches_in`. `rows` is the count that the progress bar expects."""
    fingerprint = Fingerprint(description.schema)
    label = f"checking {printable(description.table.name)}"
    with (
        database.progress.stage(label, rows, "rows") as advance,
        closing(batches_in(database, description, subquery)) as batches,
    ):
        for batch in batches:
            fingerprint.add(Fingerprint.measure(batch))
            advance(batch.num_rows)
    return fingerprint


def fingerprint_in(database: Target, description: Description, rows: int | None = None) -> str:
    """The fingerprint of what a table holds. Raises NotAsLoaded as `batches_in` does."""
    return str(measure(database, description, rows))


def holds_recorded_content(database: Target, record: Record, description: Description) -> bool:
    """Whether a table, read back, has the fingerprint in its record."""
    if not record.fingerprint:
        return False
    try:
        return fingerprint_in(database, description, record.row_count) == record.fingerprint
    except NotAsLoaded:
        return False
