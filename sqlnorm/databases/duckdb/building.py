"""Builds a table in DuckDB, with what the user added to the table that it replaces."""

import uuid
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

import duckdb
import pyarrow as pa

from sqlnorm.changes.records import Record
from sqlnorm.databases.additions import Additions, find_additions
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.duckdb import long_rows
from sqlnorm.databases.duckdb.catalog import IN_FILE, QUOTED_TABLE
from sqlnorm.databases.duckdb.inserting import StreamedInsert, Write
from sqlnorm.databases.duckdb.structure import CONSTRAINTS, statement_for, table_body
from sqlnorm.databases.duckdb.views import define_views
from sqlnorm.databases.structure import ElementKind, column_types, survives_cast
from sqlnorm.dialects.duckdb import column_definitions, quote_name, quote_text, with_duckdb_types
from sqlnorm.errors import DatabaseError
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.runtime.duckdb import interruptible

_IN_CREATE_TABLE = (ElementKind.COLUMN, *CONSTRAINTS)
_CHECKED_ON_INSERT = (*_IN_CREATE_TABLE, ElementKind.NOT_NULL, ElementKind.INDEX)
_STAGING_PREFIX = "sqlnorm_staging_"
_STAGING_MARK = "An unfinished table of sqlnorm's. The next load drops it."


class BuildTarget(Target):
    """What building a table needs of a DuckDB target, beyond what every target has."""

    connection: duckdb.DuckDBPyConnection
    quoted_schema: str

    @abstractmethod
    def inserting(self, into: str) -> AbstractContextManager[Write]:
        """A context with a function that inserts batches into a table."""


def staging_tables(target: Target) -> list[str]:
    """The quoted names of the tables that have both our prefix and our comment, in any schema."""
    names = target.execute(
        f"SELECT {QUOTED_TABLE} FROM duckdb_tables() "
        f"WHERE {IN_FILE} AND starts_with(table_name, ?) AND comment = ?",
        [_STAGING_PREFIX, _STAGING_MARK],
    )
    return [name for (name,) in names]


class DuckdbBuilder:
    """Creates and fills one table. Any old one stays until the last transaction commits."""

    def __init__(self, target: BuildTarget, table: NormalizedTable, may_replace: bool) -> None:
        self._target = target
        self._table = table
        self._may_replace = may_replace
        self._quoted = target.quote_table(table.name)
        self._additions = Additions(table.name)

    def load(self, record: Record) -> list[str]:
        """Build the table, write its record, and return notes for the summary."""
        if long_rows.may_have_long_rows(self._table) and self._can_be_renamed():
            self._load_through_staging(record)
        else:
            with self._target.transaction():
                self._write_record(record.with_fingerprint(self.build()))
        return self._additions.notes

    def build(self) -> Fingerprint:
        """Create and fill the table, in the caller's transaction."""
        self._create(self._quoted, replace=self._may_replace)
        # Before the rows, since an index that is made after them is checked only at the commit.
        self._add_elements()
        return self._fill(self._target.inserting(self._quoted))

    def _can_be_renamed(self) -> bool:
        """DuckDB loses track of a foreign key when its table is renamed."""
        target, name = self._target, self._table.name
        if target.columns_of(name) is None:
            return True
        return all(
            element.kind is not ElementKind.FOREIGN_KEY for element in target.structure_of(name)
        )

    def _load_through_staging(self, record: Record) -> None:
        """Load a table that has long rows, in the way that long_rows.py explains."""
        target = self._target
        staging = target.quote_table(f"{_STAGING_PREFIX}{uuid.uuid4().hex}")
        try:
            with target.transaction():
                self._create(staging, replace=False)
                target.execute(f"COMMENT ON TABLE {staging} IS {quote_text(_STAGING_MARK)}")
            fingerprint = self._fill(self._inserting_in_pieces(staging))
            with self._checking_rows(), target.transaction():
                if self._may_replace:
                    target.execute(f"DROP TABLE IF EXISTS {self._quoted}")
                target.execute(f"COMMENT ON TABLE {staging} IS NULL")
                target.execute(f"ALTER TABLE {staging} RENAME TO {quote_name(self._table.name)}")
                self._add_elements()
                self._write_record(record.with_fingerprint(fingerprint))
        except BaseException:
            # If this fails too, the next load drops it.
            with suppress(duckdb.Error, DatabaseError), target.transaction():
                target.execute(f"DROP TABLE IF EXISTS {staging}")
            raise

    @contextmanager
    def _inserting_in_pieces(self, staging: str) -> Iterator[Write]:
        """Insert rows with a commit and a checkpoint wherever a vector grows large."""
        target = self._target
        long_rows.keep_row_groups_apart(target.connection)
        gauge = long_rows.VectorGauge()
        insert = StreamedInsert(target.connection, staging)
        with ExitStack() as piece:

            def begin_piece() -> None:
                piece.enter_context(target.transaction())
                piece.enter_context(insert)

            def write(batch: pa.RecordBatch) -> None:
                insert.write(batch)
                if gauge.add(batch) >= long_rows.VECTOR_BYTES:
                    piece.close()
                    gauge.restart()
                    begin_piece()

            begin_piece()
            yield write

    def _create(self, quoted: str, *, replace: bool) -> None:
        """Find the user's additions, and create a table with those that CREATE TABLE declares."""
        target = self._target
        target.execute(f"CREATE SCHEMA IF NOT EXISTS {target.quoted_schema}")
        self._find_additions()
        create = "CREATE OR REPLACE TABLE" if replace else "CREATE TABLE"
        inline = [each for each in self._additions.to_build if each.kind in _IN_CREATE_TABLE]
        with self._additions.building(target, inline):
            target.execute(f"{create} {quoted} ({table_body(self._table.schema, inline)})")

    def _find_additions(self) -> None:
        target, table = self._target, self._table
        if target.columns_of(table.name) is None:
            return
        trial = f"sqlnorm_trial_{uuid.uuid4().hex}"
        quoted = target.quote_table(trial)
        target.execute(f"CREATE TABLE {quoted} ({column_definitions(table.schema)})")
        new = target.structure_of(trial)
        target.execute(f"DROP TABLE {quoted}")
        self._additions = find_additions(target, table, new)

    def _add_elements(self) -> None:
        """Give the new table the rest of the user's additions."""
        target = self._target
        for element in self._additions.to_build:
            if element.kind not in _IN_CREATE_TABLE:
                with self._additions.building(target, [element]):
                    target.execute(statement_for(element, target.quoted_schema, self._quoted))

    def _checking_rows(self) -> AbstractContextManager[None]:
        """A context that explains a row's failure to meet the user's constraints."""
        checks = [each for each in self._additions.to_build if each.kind in _CHECKED_ON_INSERT]
        return self._additions.building(self._target, checks)

    def _fill(self, inserting: AbstractContextManager[Write]) -> Fingerprint:
        with self._checking_rows(), inserting as write:

            def check_and_write(batch: pa.RecordBatch) -> None:
                self._require_exact_types(batch)
                write(batch)

            return self._target.send_rows(self._table, lambda rows: rows.portable, check_and_write)

    def _require_exact_types(self, batch: pa.RecordBatch) -> None:
        """Refuse the user's type for a column if it would round or cut a value."""
        additions = self._additions
        for column, their_type in additions.changed_types.items():
            our_type = column_types(additions.new)[column]
            is_exact = survives_cast(quote_name(column), our_type, their_type)
            # The target's own connection is busy with the INSERT.
            with interruptible(), self._target.connection.cursor() as connection:
                connection.register("batch", with_duckdb_types(batch))
                if connection.execute(f"FROM batch WHERE NOT ({is_exact}) LIMIT 1").fetchall():
                    raise additions.inexact_type_error(column)

    def _write_record(self, record: Record) -> None:
        """Write the new table's record, and update the views on it."""
        target, name = self._target, self._table.name
        record = self._additions.recorded(record, target.structure_of(name))
        target.records.create()
        target.records.upgrade()
        target.records.write(record)
        define_views(target, name)
