"""Compares sources with the tables that a database holds for them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from sqlnorm.changes.records import RECORDS
from sqlnorm.databases.base.snapshot import ColumnReading, Snapshot, StoredTable
from sqlnorm.databases.loading.existing_names import matching_name
from sqlnorm.databases.verifying.canonical import CanonicalColumn, Storage
from sqlnorm.databases.verifying.unmatched import UnmatchedRows
from sqlnorm.errors import UsageError
from sqlnorm.messages import counted, listed, named, printable
from sqlnorm.model.table import Column
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.sort.spill import SpillFile
from sqlnorm.normalize.sort.spool import SortSpace
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.reports import Problem, TableComparison, VerifyReport


class _Compared(NamedTuple):
    """A source's column, and how its counterpart in the database is read."""

    column: Column
    reading: ColumnReading


class Verifier:
    """Compares all tables of one command's sources with a snapshot."""

    def __init__(self, reader: SourceReader, snapshot: Snapshot, db_schema: str | None) -> None:
        self._reader = reader
        self._snapshot = snapshot
        self._db_schema = db_schema
        self._workspace = reader.workspace
        self._memory = reader.workspace.memory // 2  # For the source, and for unmatched rows.
        self._tables: dict[str, list[str]] = {}  # Of each schema that has been looked into.
        self._schemas = snapshot.schemas()
        self._owners: dict[StoredTable, TableComparison] = {}

    def verify(self, report: VerifyReport) -> None:
        """Read each source, compare its tables, and add them to the report."""
        reader = self._reader
        if self._snapshot.has_schemas and not self._db_schema:
            reader.separate_databases()
        # A load leaves out the records in a dump of a database that sqlnorm loaded.
        unwanted = [] if RECORDS in reader.planner.selection.tables.tables else [RECORDS]
        for source in reader.sources:
            with reader.read(
                source, self._snapshot.forms, skip_small=unwanted, memory=self._memory
            ) as normalized:
                for table in normalized.tables:
                    compared = self._compare(table)
                    report.tables.append(compared)
                    if not compared.is_equal:
                        name = ".".join(filter(None, (table.db_schema, table.name)))
                        report.problems.append(Problem(name, _problem_with(compared)))
            report.sources.append(replace(normalized.report(), left_out=[]))

    def _compare(self, table: NormalizedTable) -> TableComparison:
        report = TableComparison(table.name, table.source, table.database.name, table.rows)
        stored = self._find(table)
        if stored is None:
            return report
        self._reserve(stored, report)
        report.found_as = ".".join(stored)
        report.notes += self._snapshot.notes_on(stored)
        if self._snapshot.forms.portable and (lost := table.description.had_zero_dates):
            report.notes.append(
                f"zero and impossible dates in {listed(sorted(lost))} count as NULL"
            )
        compared = self._match_columns(table, stored, report)
        if all(name in compared for name in table.definition.key):
            report.key = list(table.definition.key)
        if compared:
            names = dict.fromkeys([*report.key, *compared])
            self._compare_rows(table, stored, [compared[name] for name in names], report)
        rows_differ = report.changed or report.missing or report.extra
        lacks_columns = report.missing_columns or report.uncompared_columns or not compared
        report.is_equal = not (rows_differ or lacks_columns)
        return report

    def _find(self, table: NormalizedTable) -> StoredTable | None:
        for wanted in self._schemas_for(table):
            schema = self._match(self._snapshot.fit_name(wanted), self._schemas)
            if schema is None:
                continue
            if schema not in self._tables:
                self._tables[schema] = self._snapshot.tables_in(schema)
            if name := self._match(self._snapshot.fit_name(table.name), self._tables[schema]):
                return StoredTable(schema, name)
        return None

    def _schemas_for(self, table: NormalizedTable) -> list[str]:
        """The schemas that a table is looked for in, in order."""
        if chosen := self._db_schema or table.db_schema:
            return [chosen]
        schemas = list(self._snapshot.default_schemas)
        database = table.database.origin.wiki
        if database and self._snapshot.may_name_schema_after_source:
            schemas.append(database)
        return schemas

    def _match(self, name: str, names: Collection[str]) -> str | None:
        found = matching_name(name, names, self._snapshot.name)
        return found if found in names else None

    def _reserve(self, stored: StoredTable, table: TableComparison) -> None:
        """Refuse a second table of the sources for one table of the database."""
        first = self._owners.setdefault(stored, table)
        if first is not table:
            raise UsageError(
                f"{named(first.name)} of {first.source} and {named(table.name)} of {table.source} "
                f"would both be compared with {named('.'.join(stored))}.",
                {"table": "Choose one with --table DATABASE.NAME."},
            )

    def _match_columns(
        self, table: NormalizedTable, stored: StoredTable, report: TableComparison
    ) -> dict[str, _Compared]:
        """The columns that can be compared, by name. The others go into the report."""
        description = table.description
        types = self._snapshot.column_types(stored)
        compared, matched = {}, set()
        loaded_names = self._snapshot.column_names(description)
        for column, loaded in zip(description.table.columns, loaded_names, strict=True):
            name = self._match(loaded, types)
            if name is None:
                if table.plan.declared.find(column.name):  # If not, only the reference has it.
                    report.missing_columns.append(column.name)
                continue
            matched.add(name)
            reading = self._snapshot.reading(name, types[name], description.portable_type(column))
            if not reading or (reading.storage is Storage.LIST and column.type.name != "set"):
                report.uncompared_columns[column.name] = types[name]
                continue
            compared[column.name] = _Compared(column, reading)
            if reading.time_zone:
                report.notes.append(
                    "times that have a time zone only in the database were read in "
                    f"{printable(reading.time_zone)}"
                )
        report.extra_columns = [name for name in types if name not in matched]
        report.notes = list(dict.fromkeys(report.notes))
        return compared

    def _compare_rows(
        self,
        table: NormalizedTable,
        stored: StoredTable,
        compared: Sequence[_Compared],
        report: TableComparison,
    ) -> None:
        description, workspace = table.description, self._workspace
        in_mysql_form = self._snapshot.forms.mysql
        names = [each.column.name for each in compared]
        canonical = [
            CanonicalColumn(column, description, reading.storage, in_mysql_form=in_mysql_form)
            for column, reading in compared
        ]

        def expected_rows(batch: TableBatch) -> pa.RecordBatch:
            return (batch.mysql if in_mysql_form else batch.portable).select(names)

        columns, readings = zip(*compared, strict=True)
        scanned = replace(description, table=replace(description.table, columns=columns))
        label = f"comparing {printable(table.name)}"
        with (
            workspace.progress.stage(label, table.rows, "rows") as advance,
            closing(SpillFile(workspace.temp_dir)) as spill,
            closing(self._snapshot.scan(stored, readings, scanned)) as batches,
        ):
            space = SortSpace(self._memory, spill, workspace.workers)
            found: Iterator[pa.RecordBatch] = (pa.record_batch(each, names) for each in batches)
            UnmatchedRows(canonical, report, space).compare(
                table.map(expected_rows), found, advance
            )


def _problem_with(table: TableComparison) -> str:
    """How a table differs, as the words that follow its name."""
    if table.found_as is None:
        return "is missing"
    counts = {"changed": table.changed, "missing": table.missing, "extra": table.extra}
    parts = [counted(count, f"{kind} row") for kind, count in counts.items() if count]
    parts += [f"no column {named(name)}" for name in table.missing_columns]
    parts += [
        f"the column {named(name)} of type {printable(column_type)}, which cannot be compared"
        for name, column_type in table.uncompared_columns.items()
    ]
    return f"has {', '.join(parts) or 'none of its columns'}"
