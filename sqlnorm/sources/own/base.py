"""Sources whose rows are in the portable form already, and the way back to the exact one."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from dataclasses import replace

import pyarrow as pa

from sqlnorm.errors import BadValue
from sqlnorm.model.bad_rows import first_null
from sqlnorm.model.description import Description, is_calendar
from sqlnorm.model.table import Column
from sqlnorm.native import text
from sqlnorm.native.encode import as_text
from sqlnorm.native.order import Keyed
from sqlnorm.sources.base import ReadRequest, Source, SourceBatch, SourceContents, SourceTable
from sqlnorm.sources.sql.rows import mysql_form_type

LOST_ZERO_DATE = (
    "is NULL where the dump may have had a zero or empty date, "
    "so MySQL cannot get its exact value back. Use the dump itself."
)


def exact_batch(
    description: Description, batch: pa.RecordBatch, *, for_mysql: bool
) -> pa.RecordBatch:
    arrays = []
    for column, values in zip(description.table.columns, batch.columns, strict=True):
        is_time = is_calendar(values.type) and column.name not in description.table.key
        if values.null_count and not (column.nullable or is_time):
            raise BadValue(first_null(values), column.name, "is NULL, and may not be.")
        may_be_zero = not column.nullable or column.name in description.had_zero_dates
        if values.null_count and for_mysql and may_be_zero:
            raise BadValue(first_null(values), column.name, LOST_ZERO_DATE)
        arrays.append(exact_values(description, column, values))
    return pa.RecordBatch.from_arrays(arrays, description.table.column_names)


def exact_values(description: Description, column: Column, values: pa.Array) -> pa.Array:
    if pa.types.is_string(values.type) and mysql_form_type(column.type) == pa.binary():
        return text.restore(values)
    if values.type == pa.binary():
        return values
    if pa.types.is_temporal(values.type):
        if column.name in description.packed_times:
            return as_text(values, "packed").view(pa.binary())
        return as_text(values, "mysql", column.type.size or 0).view(pa.binary())
    if mysql_form_type(column.type) == pa.binary():
        return as_text(values).view(pa.binary())
    try:
        return values.cast(mysql_form_type(column.type))
    except pa.ArrowInvalid:
        lowest, highest = column.type.limits
        fitting = [value is None or lowest <= int(value) <= highest for value in values.to_pylist()]
        problem = f"holds a number that is out of range for {column.type}."
        raise BadValue(fitting.index(False), column.name, problem) from None


class PortableSource(Source):
    """One table."""

    is_whole: bool | None = True

    @abstractmethod
    def describe(self, request: ReadRequest) -> Description: ...

    @abstractmethod
    def batches(
        self, description: Description, request: ReadRequest
    ) -> Iterator[pa.RecordBatch]: ...

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        description = self.describe(request)
        name = description.table.name
        if not request.wants(None, name):
            contents.passed_over, contents.complete = [name], True
            return
        # Generated columns have their values by now, and a key is vouched for.
        columns = tuple(replace(column, generated=False) for column in description.table.columns)
        description = replace(description, table=replace(description.table, columns=columns))
        table = SourceTable(description.table, description=description)
        contents.tables = [table]
        if request.definitions_only:
            return
        count = 0
        for batch in self.batches(description, request):
            rows, start = Keyed(batch), 0
            while start < rows.rows:
                stop = rows.reach(start, request.batch_bytes)
                try:
                    exact = exact_batch(description, batch[start:stop], for_mysql=request.for_mysql)
                except BadValue as bad:
                    raise bad.located(self.name, name, count) from None
                yield SourceBatch(table, exact, count, self.name)
                count += stop - start
                start = stop
        contents.tables, contents.complete = [replace(table, rows=count)], self.is_whole
