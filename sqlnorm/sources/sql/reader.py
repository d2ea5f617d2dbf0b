"""Reads SQL files statement by statement, and hands the rows of INSERTs to an InsertScanner."""

import re
from collections.abc import Callable, Iterator

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import excerpt, format_size, named
from sqlnorm.native.scan import Layout
from sqlnorm.sources.base import ReadRequest, Source, SourceBatch, SourceContents
from sqlnorm.sources.origin import origin_in_header
from sqlnorm.sources.sql import charsets, history, insert_set
from sqlnorm.sources.sql.declared_tables import DeclaredTable, DeclaredTables
from sqlnorm.sources.sql.end_markers import EndMarkers, has_trailer, names_tool
from sqlnorm.sources.sql.insert_scanner import Insert, InsertScanner
from sqlnorm.sources.sql.last_statement import may_be_last
from sqlnorm.sources.sql.rows import CANNOT_CHECK_INDEX, TableRows
from sqlnorm.sources.sql.server_version import ServerVersion
from sqlnorm.sources.sql.sqlite import SqliteGuard
from sqlnorm.sources.sql.statements import (
    CAN_CHANGE_ROWS,
    FIRST_WORDS,
    NOT_A_STATEMENT,
    StatementInterpreter,
)
from sqlnorm.sources.sql.stream import (
    BYTE_ORDER_MARK,
    EndOfText,
    RewrittenStatement,
    SqlStream,
    is_ignore_or_replace,
)
from sqlnorm.sources.sql.table_builder import DdlDetails
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError
from sqlnorm.sources.sql.variables import SessionVariables, byte_classes
from sqlnorm.sources.sql.wrong_files import HEAD_BYTES, refuse_binary_file, refuse_wrong_file
from sqlnorm.table_filter import is_server_database

PEEK_BYTES = 64_000_000  # A fraction of a second, and all of most backups.

_FIRST_WORD = re.compile(rb"\\.|\w+|.", re.DOTALL)
_ONE_TABLE_OF_A_RUN = re.compile(r"-(?:\d{8}|latest)-")
_MAX_CACHED_HEADERS = 4096  # Each row of a dump might have a header of its own.


class _PeekFinished(Exception):
    """A peek has found what it was looking for."""


class DumpReader:
    """Reads one or more SQL files as one dump. Call `read` for each, and then `finish`."""

    def __init__(
        self,
        source: Source,
        request: ReadRequest,
        contents: SourceContents,
        on_insert: Callable[[DeclaredTable, list[str] | None], None] = lambda table, columns: None,
    ) -> None:
        """`on_insert` gets the table and the column list of each new form of INSERT."""
        self._on_insert = on_insert
        self._source, self._request, self._contents = source, request, contents
        self._statements = StatementInterpreter(request)
        self._rows: dict[TableState, TableRows] = {}
        # By header and by whether the rows are empty, until another statement comes.
        self._inserts: dict[tuple[bytes, bool], Insert] = {}
        self._scanner = InsertScanner(request)
        self._sqlite = SqliteGuard()
        self._has_byte_order_mark = False
        self._is_from_tool = False
        self.markers = EndMarkers()  # Of the file that was read last.
        self.has_peeked_enough = False

    @property
    def tables(self) -> DeclaredTables:
        """The tables that the dump has named so far."""
        return self._statements.tables

    def read(self, stream: SqlStream, database: str | None = None) -> Iterator[SourceBatch]:
        """Read one file, with `database` as the current database at its start."""
        self._start_file(stream, database)
        try:
            yield from self._read_statements(stream)
        except EndOfText as end:
            place = f"{end.place} (byte {stream.size_so_far:,} of the SQL)"
            self.note_incomplete(stream.name, self.markers.failure or f"it ends inside {place}")
            return
        except _PeekFinished:
            self.has_peeked_enough = self._contents.may_hold_more = True
            return
        if stream.was_cut:
            self.note_incomplete(stream.name, "its compressed data stops early")
        elif reason := self.markers.why_incomplete:
            self.note_incomplete(stream.name, reason)
        elif self.markers.proves_complete and self._contents.complete is None:
            self._contents.complete = True

    def _start_file(self, stream: SqlStream, database: str | None) -> None:
        head = stream.peek(HEAD_BYTES)
        if not stream.was_cut:
            refuse_wrong_file(head, stream.name)
        self._sqlite.see_head(head.removeprefix(BYTE_ORDER_MARK))
        self._has_byte_order_mark = head.startswith(BYTE_ORDER_MARK)
        self._is_from_tool = names_tool(head)
        first_line = head.partition(b"\n")[0]
        self._statements.session = SessionVariables(
            first_line.endswith(b"\r"), ServerVersion.in_header(head), self._request.now
        )
        self._statements.database = database
        self._inserts.clear()
        self.markers = EndMarkers()

    def note_incomplete(
        self, name: str, reason: str, remedy: str = "Download or dump it again."
    ) -> None:
        """Mark the dump as incomplete if the request allows that, or else raise IncompleteDump."""
        problem = f"{name} is incomplete: {reason}"
        if not self._statements.tables:  # There is nothing that --allow-incomplete could keep.
            raise IncompleteDump(f"{problem}. {remedy}")
        if not (self._request.allow_incomplete or self._request.peek):
            advice = {"allow_incomplete": "To keep its whole rows, pass --allow-incomplete."}
            raise IncompleteDump(f"{problem}. {remedy}", advice)
        self._contents.complete = False
        self._contents.notes.append(problem)

    def finish(self) -> Iterator[SourceBatch]:
        """Yield the remaining rows, and fill in the source's contents."""
        yield from self._scanner.flush()
        for state, rows in self._rows.items():
            try:
                rows.finish()
            except StatementError as error:
                name = named(state.definition.name)
                raise DumpError(f"{self._source.name}: in {name}, {error}", error.advice) from None
        self._statements.report(self._contents)
        if not self._statements.tables:
            raise DumpError(f"{self._source.name} holds no table. Is it a MySQL dump?")

    def _read_statements(self, stream: SqlStream) -> Iterator[SourceBatch]:
        while True:
            if stream.skip_to_insert():
                word = b"INSERT"
            else:
                for line in stream.comment_lines():
                    self.markers.see_comment(line)
                    if database := origin_in_header(line).wiki:
                        self._statements.see_header_database(database)
                        self._inserts.clear()
                if not (start := stream.peek(16)):
                    return
                word = _FIRST_WORD.findall(start)[0].upper()
            if word in (b"INSERT", b"REPLACE"):
                self.markers.see_content()
                yield from self._read_insert(stream)
            else:
                self._read_other_statement(stream, word)

    def _read_other_statement(self, stream: SqlStream, word: bytes) -> None:
        position, statement = stream.position, stream.peek(80)
        if word == b"DELIMITER":
            words = stream.line().split()
            if len(words) > 1:
                stream.delimiter = words[1]
            self._inserts.clear()
            return
        try:
            if word in (b"SOURCE", b"\\."):
                raise StatementError(f"`source` reads another file, which {CAN_CHANGE_ROWS}")
            self._sqlite.see_start(statement)
            if word not in FIRST_WORDS and len(statement) > len(word):
                if position == 0:
                    refuse_binary_file(statement, stream.name)
                raise StatementError(NOT_A_STATEMENT)  # Now, since no delimiter may ever come.
            try:
                statement = stream.statement(or_line=word == b"USE")
            except EndOfText:
                self._read_last_statement(stream)
            else:
                self._apply(statement, stream)
        except StatementError as error:
            shown = excerpt(b" ".join(statement[:400].split()))
            raise stream.error(f'cannot read "{shown}": {error}', position, error.advice) from None

    def _read_last_statement(self, stream: SqlStream) -> None:
        """Read a statement that has no delimiter, or raise EndOfText if it may have been cut."""
        statement = stream.last_statement()
        # A dump tool ends every statement, so only its trailer shows that nothing else is missing.
        is_followed_by_trailer = has_trailer(stream.data[stream.offset :])
        if self.markers.is_inside_dump and not is_followed_by_trailer:
            raise EndOfText
        if not may_be_last(statement, stream.escapes):
            raise EndOfText
        try:
            self._apply(statement, stream)
        except StatementError:
            raise EndOfText from None
        if is_followed_by_trailer:
            return
        if self._is_from_tool and not self.markers.proves_complete:
            raise EndOfText
        self._contents.notes.append(
            f"the last statement of {stream.name} has no semicolon: "
            "if the file was cut there, later rows are missing"
        )

    def _apply(self, statement: bytes, stream: SqlStream) -> None:
        self._sqlite.see_statement(statement)
        if self._statements.interpret(statement):
            self._inserts.clear()
            stream.escapes = self._statements.session.settings.escapes
        self.markers.see_statement(statement)
        if statement[:12].upper() == b"CREATE TABLE":
            self.markers.see_content()

    def _read_insert(self, stream: SqlStream) -> Iterator[SourceBatch]:
        position = stream.position
        header = stream.insert_header()
        try:
            if header["set"]:
                row = insert_set.as_values(stream.statement(), self._statements.session.settings)
                sql = header[0].removesuffix(header["set"]) + row
                stream = RewrittenStatement(sql, stream, position)
                header = stream.insert_header()
            insert = self._insert_of(header, stream)
        except StatementError as error:
            problem = f'cannot read "{excerpt(header[0])}": {error}'
            raise stream.error(problem, position, error.advice) from None
        if self._request.peek:
            self._stop_peeking_if_done(stream, insert.table)
        insert.table.has_rows = True
        if insert.rows:
            yield from insert.rows.start_insert(stream.name, self._statements.session)
        else:
            self._statements.session.skip_insert()
        yield from self._scanner.scan(stream, insert, self._stop_peeking_if_done)

    def _insert_of(self, header: re.Match[bytes], stream: SqlStream) -> Insert:
        is_empty = header["columns"] is None and stream.is_at_empty_row()
        if not (insert := self._inserts.get((header[0], is_empty))):
            insert = self._interpret_header(header, stream, is_empty)
            if len(self._inserts) > _MAX_CACHED_HEADERS:
                self._inserts.clear()
            self._inserts[header[0], is_empty] = insert
        return insert

    def _interpret_header(
        self, header: re.Match[bytes], stream: SqlStream, is_empty: bool
    ) -> Insert:
        """`is_empty` is for VALUES (), which gives no column a value."""
        self._sqlite.see_insert(header)
        tokenize = self._statements.tokens
        database = tokenize(header["database"]).name() if header["database"] else None
        name = tokenize(header["table"]).name()
        columns: list[str] | None = [] if is_empty else None
        if header["columns"] is not None:
            listed = tokenize(header["columns"])
            columns = [item.name() for item in listed.items()] if listed else []
        table = self._statements.find_table(database, name)
        if not table:
            table = self._declare_without_create(database, name, columns)
            table.is_created = False
        self._on_insert(table, columns)
        self._validate_insert(table)
        if table.state:
            if history.names_period(columns) and not table.has_rows:
                table.state.definition = history.with_period(table.state.definition)
            self._record_insert(table.state, header, names_columns=columns is not None)

        settings = self._statements.session.settings
        # The scanner runs on through INSERTs with this same header, if semicolons end them.
        repeated = header[0] if stream.delimiter == b";" and not is_empty else b""
        if not table.state or self._request.definitions_only:
            return Insert(table, None, Layout([], 0, repeated, byte_classes(settings)), [])
        if table.state not in self._rows:
            self._rows[table.state] = TableRows(
                table.state, self._request.batch_bytes, self._request.rejects_rows
            )
        rows = self._rows[table.state]
        visible = [each.name for each in table.state.definition.columns if not each.invisible]
        layout = rows.layout(columns, repeated, settings)
        return Insert(table, rows, layout, visible if columns is None else columns)

    def _validate_insert(self, table: DeclaredTable) -> None:
        settings = self._statements.session.settings
        if not self._request.definitions_only:
            self._statements.require_harmless_triggers(table)
        if self._has_byte_order_mark and charsets.needs_recoding(settings.charset or charsets.UTF8):
            raise StatementError(
                f"the file declares {settings.charset}, but an editor has saved it as UTF-8 with a "
                "byte order mark. Use the original, or change its SET NAMES to utf8mb4."
            )
        if settings.has_mode("EMPTY_STRING_IS_NULL"):
            raise StatementError("its sql mode EMPTY_STRING_IS_NULL changes what the values mean.")

    def _record_insert(
        self, state: TableState, header: re.Match[bytes], names_columns: bool
    ) -> None:
        if not names_columns:
            state.names_columns = False
        if is_ignore_or_replace(header):
            is_from_server = self.markers.is_inside_dump
            needs_check = not (is_from_server or self._request.definitions_only)
            if needs_check and state.details.has_computed_unique_index:
                raise StatementError(
                    "the table has an index on an expression or a period, which sqlnorm does not "
                    f"evaluate. {CANNOT_CHECK_INDEX}"
                )
            state.see_ignore_or_replace(is_from_server, bool(header["replace"]))
        if not state.at_first_insert:
            state.at_first_insert = state.snapshot()

    def _declare_without_create(
        self, database: str | None, name: str, columns: list[str] | None
    ) -> DeclaredTable:
        database = database or self._statements.database
        if not self._request.wants(database, name):
            return self._statements.tables.add(database, name, None)
        definition = self._request.define(name, columns)
        if not definition and is_server_database(database):  # Every server has these tables.
            self._contents.notes.append(
                f"left out {named(name)}: the dump has no CREATE TABLE for it"
            )
            return self._statements.tables.add(database, name, None)
        if not definition:
            advice = (
                "To read this dump as it is, pass --schema with a file that has the definition, "
                "such as the output of mysqldump --no-data."
            )
            raise StatementError(
                f"no CREATE TABLE for {named(name)} comes before it. "
                "Name its schema file before this one, or dump the table with its definition.",
                {"schema": advice},
            )
        state = TableState(definition, database, DdlDetails.of(definition), has_create_table=False)
        return self._statements.tables.add(database, name, state)

    def _stop_peeking_if_done(self, stream: SqlStream, table: DeclaredTable) -> None:
        selected = [known for known in self._statements.tables if known.state]
        if len(selected) < max(1, len(self._request.tables.tables)):
            return
        if len(self._statements.tables) == 1 and self._source.is_named_after(table.name):
            if not _ONE_TABLE_OF_A_RUN.search(self._source.stem):
                self._contents.notes.append(
                    f"{stream.name} was not read past its first rows, so tables and keys after "
                    "them are not shown; use --table NAME to find a later table"
                )
            raise _PeekFinished
        if stream.position > PEEK_BYTES:
            self._contents.notes.append(
                f"only the first {format_size(stream.position)} of SQL were read, so tables and "
                "keys after that are not shown; use --table NAME to find a later table"
            )
            raise _PeekFinished
