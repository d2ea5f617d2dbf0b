"""Reads SQL scripts statement by statement. Nothing in them is ever run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import excerpt, format_size, named
from sqlnorm.native.scan import BadRow, Layout, Scanner, Stop
from sqlnorm.sources import limits
from sqlnorm.sources.base import ReadRequest, SilentInserts, Source, SourceBatch, SourceContents
from sqlnorm.sources.sql import charsets
from sqlnorm.sources.sql.end_markers import EndMarkers
from sqlnorm.sources.sql.rows import TableRows
from sqlnorm.sources.sql.sqlite import SqliteGuard
from sqlnorm.sources.sql.statements import (
    FIRST_WORDS,
    NOT_A_STATEMENT,
    NOT_CARRIED_OUT,
    Catalog,
    Entry,
)
from sqlnorm.sources.sql.stream import BYTE_ORDER_MARK, EndOfText, SqlStream
from sqlnorm.sources.sql.table_state import TableState
from sqlnorm.sources.sql.tokens import StatementError
from sqlnorm.sources.sql.variables import SessionVariables, byte_classes
from sqlnorm.sources.sql.wrong_files import HEAD_BYTES, refuse_wrong_file

PEEK_BYTES = 64_000_000  # A fraction of a second, and all of most backups.

_FIRST_WORD = re.compile(rb"\\.|\w+|.", re.DOTALL)
_ONE_TABLE_OF_A_RUN = re.compile(r"-(?:\d{8}|latest)-")


class _SeenEnough(Exception):
    pass


@dataclass
class _Target:
    """Where the rows behind one INSERT header go."""

    entry: Entry
    rows: TableRows | None
    layout: Layout
    values_wanted: int


def _note_insert(table: TableState, header: re.Match[bytes], ending: EndMarkers) -> None:
    definition, earlier = table.definition, table.silent_inserts
    if header["ignore"] or header["replace"]:
        indexes = (definition.primary_key, *definition.indexes)
        table.silent_inserts = SilentInserts(
            tuple(index for index in indexes if index and index.unique),
            is_from_server=ending.is_inside_dump and (not earlier or earlier.is_from_server),
        )
    if not table.at_first_insert:
        table.at_first_insert = table.snapshot()


class DumpReader:
    """Reads one or more scripts as one dump."""

    def __init__(self, source: Source, request: ReadRequest, contents: SourceContents) -> None:
        self._source, self._request, self._contents = source, request, contents
        self._catalog = Catalog(request)
        self._rows: dict[TableState, TableRows] = {}
        self._targets: dict[bytes, _Target] = {}  # By header, until another statement comes.
        self._pending: dict[TableRows, int] = {}  # The bytes that each scanner holds.
        self._pending_bytes = 0
        self._sqlite = SqliteGuard()
        self._place = ""
        self._has_byte_order_mark = False
        self.ending = EndMarkers()  # Of the script that was read last.

    def read(self, script: SqlStream, database: str | None = None) -> Iterator[SourceBatch]:
        head = script.peek(HEAD_BYTES)
        if not script.was_cut:
            refuse_wrong_file(head, script.name)
        self._sqlite.see_head(head.removeprefix(BYTE_ORDER_MARK))
        self._has_byte_order_mark = head.startswith(BYTE_ORDER_MARK)
        self._catalog.session = SessionVariables(crlf=head.partition(b"\n")[0].endswith(b"\r"))
        self._catalog.database = database
        self._targets.clear()
        ending = self.ending = EndMarkers()
        try:
            yield from self._statements(script, ending)
            missing = "its compressed data stops early" if script.was_cut else ending.missing
        except EndOfText:
            missing = f"it ends inside {self._place} (byte {script.size_so_far:,} of the SQL)"
        except _SeenEnough:
            return
        if missing:
            self.note_incomplete(script.name, missing)
        elif ending.is_proven and self._contents.complete is None:
            self._contents.complete = True

    def note_incomplete(self, name: str, missing: str) -> None:
        may_go_on = self._request.allow_incomplete or self._request.peek
        if not may_go_on or not self._catalog.entries:
            advice = {"allow_incomplete": "To keep its whole rows, pass --allow-incomplete."}
            raise IncompleteDump(
                f"{name} is incomplete: {missing}. Download or dump it again.",
                None if may_go_on else advice,
            )
        self._contents.complete = False
        self._contents.notes.append(f"{name} is incomplete: {missing}")

    def finish(self) -> Iterator[SourceBatch]:
        yield from self._release()
        for table, rows in self._rows.items():
            try:
                rows.finish()
            except StatementError as fault:
                name = named(table.definition.name)
                raise DumpError(f"{self._source.name}: in {name}, {fault}.") from None
        self._catalog.report(self._contents)
        if not self._catalog.entries:
            raise DumpError(f"{self._source.name} holds no table. Is it a MySQL dump?")

    def _statements(self, script: SqlStream, ending: EndMarkers) -> Iterator[SourceBatch]:
        while True:
            self._place = "a statement"
            if script.skip_to_insert():
                word = b"INSERT"
            else:
                for line in script.comment_lines():
                    ending.see_comment(line)
                if not (start := script.peek(16)):
                    return
                word = _FIRST_WORD.findall(start)[0].upper()
            if word in (b"INSERT", b"REPLACE"):
                ending.see_content()
                yield from self._insert(script, ending)
            else:
                self._other_statement(script, word, ending)

    def _other_statement(self, script: SqlStream, word: bytes, ending: EndMarkers) -> None:
        position, statement = script.position, script.peek(80)
        try:
            if word == b"DELIMITER":
                script.delimiter = b"".join(script.line().split()[1:2]) or script.delimiter
                self._targets.clear()
                return
            if word in (b"SOURCE", b"\\."):
                raise StatementError(f"`source` reads another file, which {NOT_CARRIED_OUT}")
            self._sqlite.see_start(statement)
            if word not in FIRST_WORDS and len(statement) > len(word):
                raise StatementError(NOT_A_STATEMENT)  # Now, since no delimiter may ever come.
            statement = script.statement(or_line=word == b"USE")
            self._sqlite.see_statement(statement)
            if self._catalog.apply(statement):
                self._targets.clear()
                script.escapes = self._catalog.session.settings.escapes
        except StatementError as fault:
            shown = excerpt(b" ".join(statement[:400].split()))
            raise script.error(f'cannot take "{shown}": {fault}.', position) from None
        ending.see_statement(statement)
        if statement[:12].upper() == b"CREATE TABLE":
            ending.see_content()

    def _insert(self, script: SqlStream, ending: EndMarkers) -> Iterator[SourceBatch]:
        position = script.position
        header = script.insert_header()
        if not (target := self._targets.get(header[0])):
            try:
                target = self._target(header, script)
            except StatementError as fault:
                problem = f'cannot take "{excerpt(header[0])}": {fault}.'
                raise script.error(problem, position) from None
            if len(self._targets) > limits.COLUMNS:  # Each row might bring a header of its own.
                self._targets.clear()
            self._targets[header[0]] = target
            if table := target.entry.table:
                _note_insert(table, header, ending)
        if self._request.peek:
            self._stop_peeking_if_done(script, target.entry)
        target.entry.has_rows = True
        if target.rows:
            yield from target.rows.switch_to(script.name, self._catalog.session.settings)
        yield from self._scan(script, target)
        end = script.peek(max(len(script.delimiter), 24))
        if not end.startswith(script.delimiter):
            if script.delimiter.startswith(end):
                raise EndOfText
            problem = NOT_CARRIED_OUT if end.upper().startswith(b"ON ") else "is not a row"
            raise script.error(f'before {self._place}, "{excerpt(end)}" {problem}.')

    def _target(self, header: re.Match[bytes], script: SqlStream) -> _Target:
        self._sqlite.see_insert(header[0])
        catalog, settings = self._catalog, self._catalog.session.settings
        database = catalog.tokens(header["database"]).name() if header["database"] else None
        name = catalog.tokens(header["table"]).name()
        names = None
        if header["columns"] is not None:
            listed = catalog.tokens(header["columns"])
            names = [item.name() for item in listed.items()] if listed else []
        entry = catalog.find(database, name) or self._undeclared(database, name, names)
        if entry.insert_trigger:
            raise StatementError(f"it fires {named(entry.insert_trigger)}, which {NOT_CARRIED_OUT}")
        if self._has_byte_order_mark and charsets.needs_recoding(settings.charset or charsets.UTF8):
            raise StatementError(
                f"the file declares {settings.charset}, but an editor has saved it as UTF-8 with a "
                "byte order mark. Use the original, or change its SET NAMES to utf8mb4"
            )
        if settings.has_mode("EMPTY_STRING_IS_NULL"):
            raise StatementError("its sql mode EMPTY_STRING_IS_NULL changes what the values mean")
        repeated = header[0] if script.delimiter == b";" else b""
        if entry.table and names is None:
            entry.table.names_columns = False
        if not entry.table or self._request.definitions_only:
            return _Target(entry, None, Layout([], 0, repeated, byte_classes(settings)), 0)
        if entry.table not in self._rows:
            self._rows[entry.table] = TableRows(entry.table, self._request.batch_bytes)
        rows = self._rows[entry.table]
        visible = [column for column in entry.table.definition.columns if not column.invisible]
        values_wanted = len(visible if names is None else names)
        return _Target(entry, rows, rows.layout(names, repeated, settings), values_wanted)

    def _undeclared(self, database: str | None, name: str, names: list[str] | None) -> Entry:
        database = database or self._catalog.database
        if not self._request.wants(database, name):
            return self._catalog.add(database, name, None)
        if not (definition := self._request.define(name, names)):
            raise StatementError(
                f"no CREATE TABLE for {named(name)} comes before it. "
                "Pass --schema with a file that has one, such as the output of mysqldump --no-data"
            )
        return self._catalog.add(database, name, TableState(definition, database))

    def _stop_peeking_if_done(self, script: SqlStream, entry: Entry) -> None:
        seen = [known for known in self._catalog.entries if known.table]
        if len(seen) < max(1, len(self._request.tables)):
            return
        if len(self._catalog.entries) == 1 and self._source.is_named_after(entry.name):
            if not _ONE_TABLE_OF_A_RUN.search(self._source.stem):
                self._contents.notes.append(
                    f"{script.name} was not read past its first rows, so tables and keys after "
                    "them are not shown; --table NAME reads on to a table"
                )
            raise _SeenEnough
        if script.position > PEEK_BYTES:
            self._contents.notes.append(
                f"only the first {format_size(script.position)} of SQL were read, so tables and "
                "keys after that are not shown; --table NAME reads on to a table"
            )
            raise _SeenEnough

    def _scan(self, script: SqlStream, target: _Target) -> Iterator[SourceBatch]:
        rows = target.rows
        scanner = rows.scanner if rows else Scanner([])
        scanner.after_row = False
        most = rows.most_rows if rows else 1 << 62
        while True:
            try:
                script.at, stop = scanner.scan(script.data, script.at, target.layout, most)
            except BadRow as bad:
                script.at = bad.position
                problem = rows.explain(bad, target.values_wanted) if rows else "is not well-formed"
                shown = excerpt(script.data[script.at : script.at + 41], 40)
                raise script.error(f'{self._row(target)} {problem}, at "{shown}".') from None
            if rows:
                self._pending_bytes += scanner.nbytes - self._pending.get(rows, 0)
                self._pending[rows] = scanner.nbytes
                if stop is Stop.FULL or self._pending_bytes >= self._request.batch_bytes:
                    yield from self._release(keep=rows)
            self._place = self._row(target)
            if stop is Stop.ENDED:
                return
            if self._request.peek:
                self._stop_peeking_if_done(script, target.entry)
            if stop is Stop.NEEDS_TEXT and not script.extend(limits.ROW_BYTES, self._place):
                raise EndOfText

    @staticmethod
    def _row(target: _Target) -> str:
        row = f"row {target.rows.next_row:,}" if target.rows else "a row"
        return f"{row} of {named(target.entry.name)}"

    def _release(self, keep: TableRows | None = None) -> Iterator[SourceBatch]:
        """Hand over what every scanner holds. The one in use keeps its buffers."""
        for rows in self._pending:
            yield from rows.take() if rows is keep else rows.release()
        self._pending = {keep: 0} if keep else {}
        self._pending_bytes = 0
