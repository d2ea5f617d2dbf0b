"""A running MySQL or MariaDB database, read in one snapshot and never written."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pymysql
from pymysql.cursors import SSCursor

from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import DatabaseError, DumpError, SourceLost
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named
from sqlnorm.model.table import Column, Table
from sqlnorm.runtime.names import safe_name
from sqlnorm.sources.base import (
    ReadRequest,
    Source,
    SourceBatch,
    SourceContents,
    SourceTable,
    TableId,
)
from sqlnorm.sources.live_programs import programs_in, with_sql
from sqlnorm.sources.mysql_columns import as_in_a_dump, selected
from sqlnorm.sources.mysql_server import Connection, MysqlAddress
from sqlnorm.sources.sql import ddl
from sqlnorm.sources.sql.slots import mysql_form_type
from sqlnorm.sources.sql.stream import SqlStream
from sqlnorm.sources.sql.tokens import StatementError, tokenize

_READ_TIMEOUT_SECONDS = 600  # A server that is silent for so long counts as lost.
# Shutdown, a killed query or connection, a table altered under the snapshot, and the client's
# codes for a lost connection.
_RETRYABLE_ERRORS = (0, 1053, 1317, 1412, 1927, 2003, 2006, 2013, 2014, 4031)
START_SNAPSHOT = (
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
)
NO_SNAPSHOT = "its engine has no snapshots, so it may be newer than the other tables"
_TABLES = """
    SELECT t.table_schema, t.table_name,
        coalesce(e.transactions, 'NO') = 'YES' AND t.engine != 'Aria'
    FROM information_schema.tables t LEFT JOIN information_schema.engines e USING (engine)
    WHERE t.table_schema {databases} AND t.table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
"""
_SIZE = """
    SELECT coalesce(max(data_length + index_length), 0) FROM information_schema.tables
    WHERE table_schema = %s AND table_name = %s
"""


class LiveSource(Source):
    """The database at a mysql:// address, or all of the server's if the address names none.

    With a `table_prefix`, it has only the tables that begin with it, under the rest of their names.
    """

    def __init__(self, url: str, table_prefix: str = "") -> None:
        self._table_prefix = table_prefix
        self._address = MysqlAddress.parse(url, needs_database=False)
        self.name = self._address.name
        self.stem = safe_name(self._address.database) if self._address.database else ""
        self.database = self._address.database or None
        self._was_reached = False

    @property
    def can_be_reread(self) -> bool:
        return True

    @property
    def short_name(self) -> str:
        return self.name

    def is_named_after(self, table: str) -> bool:
        return False

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        try:
            connection = self._address.connect(
                conv={}, use_unicode=False, cursorclass=SSCursor, read_timeout=_READ_TIMEOUT_SECONDS
            )
        except DatabaseError as error:
            if self._was_reached:
                raise SourceLost(str(error)) from None
            raise error from None
        self._was_reached = True
        try:
            yield from self._snapshot(connection, request, contents)
        except pymysql.Error as error:
            failure = self._address.failure(error, "cannot read")
            if error.args and error.args[0] in _RETRYABLE_ERRORS:
                raise SourceLost(str(failure)) from None
            raise failure from None
        finally:
            _close(connection)

    def measure(self, tables: Sequence[TableId], most_rows: int) -> list[tuple[int | None, int]]:
        """Each table's rows, or None if it has over `most_rows`, and its bytes on the server."""
        measures = []
        with self._address.connect() as connection, connection.cursor() as cursor:
            try:
                for database, name in tables:
                    first = f"SELECT 1 FROM {self._quoted(database, name)} LIMIT {most_rows + 1}"
                    cursor.execute(f"SELECT count(*) FROM ({first}) AS first_rows")
                    ((rows,),) = cursor.fetchall()
                    cursor.execute(_SIZE, (database or self.database, self._table_prefix + name))
                    ((size,),) = cursor.fetchall()
                    measures.append((rows if rows <= most_rows else None, int(size)))
            except pymysql.Error as error:
                raise self._address.failure(error, "cannot read") from None
        return measures

    def _snapshot(
        self, connection: "Connection[Any]", request: ReadRequest, contents: SourceContents
    ) -> Iterator[SourceBatch]:
        cursor = connection.cursor()
        cursor.execute("SET sql_mode = '', sql_quote_show_create = 1")
        for statement in START_SNAPSHOT:
            cursor.execute(statement)
        databases = "= database()" if self.database else "<> ''"
        cursor.execute(_TABLES.format(databases=databases))
        for raw_database, raw_name, is_transactional in sorted(cursor.fetchall()):
            if not raw_name.decode().startswith(self._table_prefix):
                continue
            name = raw_name.decode().removeprefix(self._table_prefix)
            database = self.database or raw_database.decode()
            if not request.wants(database, name):
                contents.unselected.append((database, name))
            else:
                notes = () if is_transactional == b"1" else (NO_SNAPSHOT,)
                # Like a dump of one database, an address with one does not qualify its tables.
                stated = None if self.database else database
                definition = self._definition(cursor, stated, name)
                contents.tables.append(SourceTable(definition, stated, notes=notes))
        if not contents.tables and not contents.unselected:
            raise DumpError(f"{self.name} has no table that this user may read.")
        contents.left_out = list(self._programs(cursor, databases, request))
        if not request.definitions_only:
            for place, table in enumerate(contents.tables):
                count = yield from self._rows(cursor, table, request)
                contents.tables[place] = replace(table, rows=count)
        contents.complete = True

    def _programs(
        self, cursor: SSCursor, databases: str, request: ReadRequest
    ) -> Iterator[LeftOut]:
        for program in programs_in(cursor, databases):
            is_ours = (program.table or program.name or "").startswith(self._table_prefix)
            if is_ours and request.tables.selects_database(program.database):
                shown = program if request.peek else with_sql(cursor, program)
                yield replace(shown, database=None) if self.database else shown

    def _quoted(self, database: str | None, table: str) -> str:
        name = quote_name(self._table_prefix + table)
        return f"{quote_name(database)}.{name}" if database else name

    def _definition(self, cursor: SSCursor, database: str | None, name: str) -> Table:
        cursor.execute(f"SHOW CREATE TABLE {self._quoted(database, name)}")
        ((_, statement),) = cursor.fetchall()
        try:
            tokens = tokenize(_statement_text(statement))
            tokens.expect("CREATE TABLE")
            return ddl.create_table(tokens.name().removeprefix(self._table_prefix), tokens)
        except StatementError as error:
            problem = f"cannot read the definition of {named(name)}: {error}"
            raise DumpError(f"{self.name}: {problem}") from None

    def _rows(
        self, cursor: SSCursor, table: SourceTable, request: ReadRequest
    ) -> Generator[SourceBatch, None, int]:
        """Yield a table's rows, and return their number."""
        definition, count = table.definition, 0
        values = [selected(column.name, column.type) for column in definition.columns]
        cursor.execute(
            f"SELECT {', '.join(values)} FROM {self._quoted(table.database, definition.name)}"
        )
        # As Python objects the values take several times their size.
        max_bytes, overhead = request.batch_bytes, 8 * len(values)
        while True:
            rows, size = [], 0
            for row in cursor:
                rows.append(row)
                size += sum(map(len, filter(None, row))) + overhead
                if size >= max_bytes:
                    break
            if not rows:
                return count
            request.advance(size - overhead * len(rows))
            columns = zip(*rows, strict=True)
            arrays = list(map(_in_mysql_form, definition.columns, columns))
            batch = pa.RecordBatch.from_arrays(arrays, definition.column_names)
            yield SourceBatch(table, batch, count, self.name)
            count += len(rows)


def _in_mysql_form(column: Column, values: Sequence[bytes | None]) -> pa.Array:
    raw, wanted = pa.array(values, pa.binary()), mysql_form_type(column.type)
    if wanted == raw.type:
        return as_in_a_dump(raw, column.type)
    return raw.view(pa.string()).cast(wanted)


def _statement_text(statement: bytes) -> str:
    """The statement with its version comments unwrapped, as when it is read from a dump."""
    stream = SqlStream("", iter([statement, b"\n;"]))
    return stream.statement().decode(errors="surrogateescape")


def _close(connection: "Connection[Any]") -> None:
    # PyMySQL would read an abandoned result to its end, which may be hours away.
    if result := getattr(connection, "_result", None):
        result.unbuffered_active = False
    with suppress(pymysql.Error):
        connection.close()
