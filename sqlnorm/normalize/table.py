"""A table that has been read to its end, ready for the sinks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import pyarrow as pa

from sqlnorm.dialects.common import RowFacts
from sqlnorm.errors import BadValue
from sqlnorm.messages import counted, named, printable
from sqlnorm.model.database import Database
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column, Table
from sqlnorm.native import text
from sqlnorm.native.scan import BadRow
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.sort.spool import Spool
from sqlnorm.normalize.values import Converter, ValueStats, mysql_form_name
from sqlnorm.progress import Progress
from sqlnorm.reports import ColumnReport, Finding, TableReport
from sqlnorm.sources.sql.rows import default_value

Result = TypeVar("Result")


@dataclass(eq=False)
class NormalizedTable:
    """A table's plan, and its rows in their final order. By default it has no rows."""

    plan: Plan
    source: str  # Its name, for messages.
    database: Database = field(default_factory=Database)
    rows: int = 0
    is_sorted: bool = False
    is_filtered: bool = False  # Whether --where applies to it.
    is_complete: bool = True  # False if --allow-incomplete let a source that was cut pass.
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stats: ValueStats = field(default_factory=ValueStats)
    spool: Spool | None = None
    first_plan: Plan | None = None  # The plan that its rows were read by.

    @property
    def definition(self) -> Table:
        return self.plan.table

    @property
    def name(self) -> str:
        return self.plan.table.name

    @property
    def schema(self) -> pa.Schema:
        return self.plan.description.schema

    @property
    def description(self) -> Description:
        """The plan's, with what the rows turned out to be."""
        planned, names = self.plan.description, frozenset(self.definition.column_names)
        counts = any(column.auto_increment for column in self.definition.columns)
        columns = [replace(c, generated=False, invisible=False) for c in self.definition.columns]
        return replace(
            planned,
            table=replace(
                self.definition,
                columns=tuple(columns),
                next_id=self.next_id if counts else None,
                left_out=(),
            ),
            packed_times=planned.packed_times & names,
            as_text=planned.as_text & names,
            had_zero_dates=(planned.had_zero_dates | set(self.stats.zero_dates)) & names,
        )

    def map(self, work: Callable[["TableBatch"], Result]) -> Iterator[Result]:
        """Apply `work` to all rows on the workers' threads, and yield the results in order."""
        return (
            self.spool.map(lambda batch: work(TableBatch(self, batch))) if self.spool else iter(())
        )

    def batches(self) -> Iterator[pa.RecordBatch]:
        return self.map(lambda chunk: chunk.portable)

    @property
    def next_id(self) -> int:
        """What the auto-increment column gives the next row."""
        counters = [column.name for column in self.definition.columns if column.auto_increment]
        highest = max((self.stats.highest_id[name] for name in counters), default=0)
        return max(self.definition.next_id or 1, highest + 1)

    @property
    def row_facts(self) -> RowFacts:
        """What the dialects need, beside the description, to write the DDL."""
        defaults = {c.name: self._portable_default(c) for c in self.definition.columns}
        known = {name: value for name, value in defaults.items() if value is not None}
        return RowFacts(self.stats.longest, self.stats.has_blank_enum, known)

    def check_keys(self, progress: Progress) -> None:
        """Raise DumpError for a repeated key. Writing the rows would find one too."""
        with progress.stage(f"checking {printable(self.name)}", self.rows, "rows") as advance:
            for rows in self.map(lambda batch: batch.rows):
                advance(rows)

    def report(self, *, portable: bool, has_rows: bool = True) -> TableReport:
        """The table's entry in a report. `portable` adds what that form did to the values."""
        return TableReport(
            name=self.name,
            source=self.source,
            database=self.database.name,
            rows=self.rows if has_rows else None,
            reference=self.plan.description.reference,
            key=list(self.definition.key),
            keys_unique=True if has_rows and self.is_sorted else None,
            columns=[
                ColumnReport(c.name, str(c.type), c.nullable) for c in self.plan.declared.columns
            ],
            findings=self.findings,
            notes=[*self.notes, *self.portable_notes] if portable else list(self.notes),
        )

    def _portable_default(self, column: Column) -> pa.Array | None:
        """A constant default as an array of one value, unless it has no portable form."""
        if not isinstance(column.default, bytes):
            return None
        try:
            exact = default_value(column)
            converted = Converter(self.plan).convert_column(column, exact)
        except (BadRow, BadValue):
            return None
        return None if converted.null_count else converted

    @property
    def portable_notes(self) -> list[str]:
        """What the portable form did to the values."""
        escapes = "bytes that text cannot hold are escaped (sqlnorm.original_bytes gives them back)"
        return [
            *(
                f"{named(name)}: in {counted(count, 'value')}, {escapes}"
                for name, count in self.stats.escaped.items()
                if self.definition.find(name)
            ),
            *(
                f"{named(name)}: {counted(count, 'zero or empty date')} became NULL"
                for name, count in self.stats.zero_dates.items()
                if self.definition.find(name)
            ),
        ]


class TableBatch:
    """Some rows of a table, in the forms that sinks take."""

    def __init__(self, table: NormalizedTable, spooled: pa.RecordBatch) -> None:
        self._table = table
        self._spooled = dict(zip(spooled.schema.names, spooled.columns, strict=True))
        self.rows: int = spooled.num_rows

    def _column(self, wanted: pa.Field) -> pa.Array:
        values = self._spooled.get(wanted.name)
        return pa.nulls(self.rows, wanted.type) if values is None else values

    @cached_property
    def portable(self) -> pa.RecordBatch:
        schema = self._table.schema
        arrays = [self._column(wanted).cast(wanted.type) for wanted in schema]
        return pa.RecordBatch.from_arrays(arrays, schema=schema)

    @cached_property
    def portable_for_text(self) -> pa.RecordBatch:
        """The portable form for an encoder of text, to which an integer's width is nothing."""
        arrays = []
        for wanted in self._table.schema:
            values = self._column(wanted)
            arrays.append(values.cast(wanted.type) if pa.types.is_decimal(wanted.type) else values)
        return pa.RecordBatch.from_arrays(arrays, self._table.schema.names)

    @cached_property
    def mysql(self) -> pa.RecordBatch:
        """The values as they came. The table must have been read with `exact=True`."""
        arrays = []
        for wanted in self._table.schema:
            values = self._spooled.get(mysql_form_name(wanted.name))
            if values is None:
                values = self._column(wanted)
                if self._table.stats.escaped[wanted.name]:
                    values = text.restore(values)
            arrays.append(values)
        return pa.RecordBatch.from_arrays(arrays, self._table.schema.names)
