"""A table that has been read to its end, ready for the sinks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, TypeVar

import pyarrow as pa

from sqlnorm.dialects.common import RowFacts
from sqlnorm.errors import BadValue
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import counted, named, printable
from sqlnorm.model.database import Database
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column, Table
from sqlnorm.native import text
from sqlnorm.native.scan import BadRow
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter, ValueStats, mysql_form_name
from sqlnorm.progress import Progress
from sqlnorm.reports import ColumnReport, Finding, TableReport
from sqlnorm.schema.xml_tables import xml_table_like
from sqlnorm.sources.sql.slots import default_value

Result = TypeVar("Result")


class StoredRows(Protocol):
    """A table's converted rows in their final order, such as a spool. They can be read again."""

    def map(self, work: Callable[[pa.RecordBatch], Result]) -> Iterator[Result]:
        """Apply `work` to each batch on the worker threads, and yield the results in order."""


@dataclass(eq=False)
class NormalizedTable:
    """A table's plan, and its rows in their final order. By default it has no rows."""

    plan: Plan
    source: str  # Its name, for messages.
    database: Database = field(default_factory=Database)
    rows: int = 0
    rejected: int = 0  # Further rows, which went to the rejects file.
    is_sorted: bool = False
    is_filtered: bool = False  # Whether --where applies to it.
    is_complete: bool = True  # False if --allow-incomplete let an incomplete source pass.
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)  # Its report shares this list.
    stats: ValueStats = field(default_factory=ValueStats)
    stored_rows: StoredRows | None = None
    first_plan: Plan | None = None  # The plan that its rows were read by.
    db_schema: str | None = None  # Its database's own schema, if the sources have several.

    @property
    def definition(self) -> Table:
        """The normalized definition."""
        return self.plan.table

    @property
    def name(self) -> str:
        """The table's name."""
        return self.plan.table.name

    @property
    def schema(self) -> pa.Schema:
        """The schema of the portable rows."""
        return self.plan.description.schema

    @property
    def description(self) -> Description:
        """The description that outputs store: the plan's, completed by what the rows showed."""
        planned = self.plan.description
        columns = tuple(replace(column, generated=False) for column in self.definition.columns)
        has_auto_increment = any(column.auto_increment for column in columns)
        next_id = self.next_id if has_auto_increment else None
        names = frozenset(self.definition.column_names)
        lost_dates = {*self.stats.zero_dates, *self.stats.bad_dates}
        return replace(
            planned,
            table=replace(self.definition, columns=columns, next_id=next_id, left_out=()),
            packed_times=planned.packed_times & names,
            as_text=planned.as_text & names,
            had_zero_dates=(planned.had_zero_dates | lost_dates) & names,
            booleans=planned.booleans & names,
            as_bytes=planned.as_bytes & names,
        )

    @property
    def next_id(self) -> int:
        """The value that the auto-increment column gives the next row."""
        names = [column.name for column in self.definition.columns if column.auto_increment]
        highest = max((self.stats.highest_id[name] for name in names), default=0)
        return max(self.definition.next_id or 1, highest + 1)

    @property
    def row_facts(self) -> RowFacts:
        """What the dialects need, beside the description, to write the DDL."""
        defaults = {}
        for column in self.definition.columns:
            if (default := self._portable_default(column)) is not None:
                defaults[column.name] = default
        is_of_xml = xml_table_like(self.plan.declared.column_names) is not None
        is_wiki_table = self.plan.description.is_mediawiki or is_of_xml
        return RowFacts(self.stats.longest, self.stats.has_blank_enum, defaults, is_wiki_table)

    def _portable_default(self, column: Column) -> pa.Array | None:
        """A constant default as an array of one value, unless it has no portable form."""
        if column.defaults_to_first_label:
            column = replace(column, default=column.type.members[0])
        if not isinstance(column.default, bytes):
            return None
        try:
            converted = Converter(self.plan).convert_column(column, default_value(column))
        except (BadRow, BadValue):
            return None
        return None if converted.null_count else converted.cast(self.plan.portable_type(column))

    def leave_out(self, items: Iterable[LeftOut]) -> None:
        """Record what an output lacks. What has been recorded already is not repeated."""
        located = (replace(item, database=self.database.name) for item in items)
        self.left_out[:] = dict.fromkeys([*self.left_out, *located])

    def map(self, work: Callable[["TableBatch"], Result]) -> Iterator[Result]:
        """Apply `work` to all rows on the worker threads, and yield the results in order."""
        if self.stored_rows is None:
            return iter(())
        return self.stored_rows.map(lambda batch: work(TableBatch(self, batch)))

    def batches(self) -> Iterator[pa.RecordBatch]:
        """All rows in the portable form."""
        return self.map(lambda batch: batch.portable)

    def check_keys(self, progress: Progress) -> None:
        """Raise DumpError for a repeated key. Writing the rows would find one too."""
        with progress.stage(f"checking {printable(self.name)}", self.rows, "rows") as advance:
            for rows in self.map(lambda batch: batch.rows):
                advance(rows)

    def report(self, *, portable: bool, has_rows: bool = True) -> TableReport:
        """The table's entry in a report. `portable` adds what that form did to the values."""
        columns = [
            ColumnReport(column.name, str(column.type), column.nullable)
            for column in self.plan.declared.columns
        ]
        notes = list(self.notes)
        if portable:
            notes += self.portable_notes
        return TableReport(
            name=self.name,
            source=self.source,
            database=self.database.name,
            rows=self.rows if has_rows else None,
            reference=self.plan.description.reference,
            key=list(self.definition.key),
            keys_unique=True if has_rows and self.is_sorted else None,
            columns=columns,
            findings=self.findings,
            notes=notes,
            rejected=self.rejected,
            left_out=self.left_out,
            db_schema=self.db_schema,
            as_text=[name for name in self.definition.column_names if name in self.plan.as_text],
        )

    @property
    def portable_notes(self) -> list[str]:
        """Notes on the values that the portable form changed."""
        notes = []
        for name, count in self.stats.escaped.items():
            if self.definition.find(name):
                notes.append(
                    f"{named(name)}: in {counted(count, 'value')}, bytes that text cannot hold are "
                    "escaped (sqlnorm.original_bytes gives them back)"
                )
        for name, count in self.stats.zero_dates.items():
            if self.definition.find(name):
                notes.append(f"{named(name)}: {counted(count, 'zero or empty date')} became NULL")
        for name, count in self.stats.bad_dates.items():
            if self.definition.find(name):
                notes.append(f"{named(name)}: {counted(count, 'impossible date')} became NULL")
        return notes


class TableBatch:
    """Some rows of a table, in the forms that sinks take. Slicing it gives some of those rows."""

    def __init__(self, table: NormalizedTable, stored: pa.RecordBatch) -> None:
        """`stored` is as `Converter.convert_batch` gave it."""
        self._table = table
        self._stored = stored
        self._columns = dict(zip(stored.schema.names, stored.columns, strict=True))
        self.rows: int = stored.num_rows

    def __getitem__(self, rows: slice) -> "TableBatch":
        return TableBatch(self._table, self._stored[rows])

    def _column(self, wanted: pa.Field) -> pa.Array:
        """A column that only the reference has is all NULL."""
        values = self._columns.get(wanted.name)
        return pa.nulls(self.rows, wanted.type) if values is None else values

    @cached_property
    def portable(self) -> pa.RecordBatch:
        """The rows in the portable form."""
        schema = self._table.schema
        arrays = [self._column(wanted).cast(wanted.type) for wanted in schema]
        return pa.RecordBatch.from_arrays(arrays, schema=schema)

    @cached_property
    def portable_for_text(self) -> pa.RecordBatch:
        """Like `portable`, but integers may be narrower. They print alike, and it saves a cast."""
        arrays = []
        for wanted in self._table.schema:
            values = self._column(wanted)
            if pa.types.is_decimal(wanted.type) or pa.types.is_boolean(wanted.type):
                values = values.cast(wanted.type)
            arrays.append(values)
        return pa.RecordBatch.from_arrays(arrays, self._table.schema.names)

    @cached_property
    def mysql(self) -> pa.RecordBatch:
        """The rows with their MySQL values. The table must have been read for that form."""
        arrays = []
        for wanted in self._table.schema:
            values = self._columns.get(mysql_form_name(wanted.name))
            if values is None:
                values = self._column(wanted)
                if self._table.stats.escaped[wanted.name]:
                    values = text.restore(values)
            arrays.append(values)
        return pa.RecordBatch.from_arrays(arrays, self._table.schema.names)
