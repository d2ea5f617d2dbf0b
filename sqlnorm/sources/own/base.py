"""The base class of sources whose rows are in the portable form already."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from dataclasses import replace

import pyarrow as pa

from sqlnorm.errors import BadValue
from sqlnorm.model.bad_rows import first_null
from sqlnorm.model.description import Description, is_calendar
from sqlnorm.native.order import Keyed
from sqlnorm.sources.base import ReadRequest, Source, SourceBatch, SourceContents, SourceTable

_LOST_ZERO_DATE = (
    "is NULL where the dump may have had a zero, empty or impossible date, "
    "so MySQL cannot get its exact value back. Use the dump itself."
)


class PortableSource(Source):
    """A source of one table that sqlnorm has normalized before."""

    is_complete: bool | None = True  # None if there is no way to tell.

    @property
    def stored_database(self) -> str | None:
        """The database that the table came from, if the file stores that."""
        return None

    @abstractmethod
    def describe(self, request: ReadRequest) -> Description:
        """The table's description."""

    @abstractmethod
    def batches(self, description: Description, request: ReadRequest) -> Iterator[pa.RecordBatch]:
        """The rows, in the description's schema and in batches of any size."""

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        description = self.describe(request)
        name = description.table.name
        if not request.wants(self.stored_database, name):
            contents.unselected = [(self.stored_database, name)]
            contents.complete = True
            return
        description = _without_generated_flags(description)
        table = SourceTable(description.table, self.stored_database, description=description)
        contents.tables = [table]
        if request.definitions_only:
            return

        rows_before = 0
        for large_batch in self.batches(description, request):
            for batch in _slices(large_batch, request.batch_bytes):
                try:
                    validate_nulls(description, batch, for_mysql=request.for_mysql)
                except BadValue as bad:
                    raise bad.located(self.name, name, rows_before) from None
                yield SourceBatch(table, batch, rows_before, self.name, is_portable=True)
                rows_before += batch.num_rows
        contents.tables = [replace(table, rows=rows_before)]
        contents.complete = self.is_complete


def validate_nulls(description: Description, portable: pa.RecordBatch, *, for_mysql: bool) -> None:
    """Raise BadValue for a NULL in a column that cannot have one.

    With `for_mysql`, a NULL that may stand for a zero date is an error too.
    """
    for column, values in zip(description.table.columns, portable.columns, strict=True):
        if not values.null_count:
            continue
        allows_zero_dates = is_calendar(values.type) and column.name not in description.table.key
        if not (column.nullable or allows_zero_dates):
            raise BadValue(first_null(values), column.name, "is NULL, and may not be.")
        may_be_zero_date = not column.nullable or column.name in description.had_zero_dates
        if for_mysql and may_be_zero_date:
            raise BadValue(first_null(values), column.name, _LOST_ZERO_DATE)


def _without_generated_flags(description: Description) -> Description:
    """Generated columns have their values by now, so they are read like any other."""
    columns = tuple(replace(column, generated=False) for column in description.table.columns)
    return replace(description, table=replace(description.table, columns=columns))


def _slices(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    """Cut a batch into pieces of about `size` bytes."""
    measured = Keyed(batch)
    start = 0
    while start < measured.rows:
        stop = measured.reach(start, size)
        yield batch[start:stop]
        start = stop
