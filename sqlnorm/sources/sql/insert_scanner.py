"""Runs the compiled scanner over the rows of INSERTs, and yields them in batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlnorm.errors import DumpError
from sqlnorm.messages import excerpt, named
from sqlnorm.model.bad_rows import REJECTS_ADVICE
from sqlnorm.native.scan import BadRow, Layout, Scanner, Stop
from sqlnorm.sources import limits
from sqlnorm.sources.base import ReadRequest, SourceBatch
from sqlnorm.sources.sql.declared_tables import DeclaredTable
from sqlnorm.sources.sql.rejected_rows import end_of_row
from sqlnorm.sources.sql.row_faults import FAULTS, REJECTABLE
from sqlnorm.sources.sql.rows import TableRows
from sqlnorm.sources.sql.statements import CAN_CHANGE_ROWS
from sqlnorm.sources.sql.stream import EndOfText, SqlStream

_NO_ROW_LIMIT = 1 << 62


@dataclass
class Insert:
    """The meaning of an INSERT's header: its table, and how its values map to columns."""

    table: DeclaredTable
    rows: TableRows | None  # None if the rows are skipped.
    layout: Layout
    columns: list[str]  # Those that its rows give values to.


class InsertScanner:
    """Scans the rows of a dump's INSERTs. It holds about one batch, for all tables together."""

    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        self._pending: dict[TableRows, int] = {}  # The bytes that each table's scanner holds.
        self._pending_bytes = 0

    def scan(
        self,
        stream: SqlStream,
        insert: Insert,
        stop_peeking: Callable[[SqlStream, DeclaredTable], None],
    ) -> Iterator[SourceBatch]:
        """Read the rows that follow an INSERT's header, up to its delimiter.

        During a peek, `stop_peeking` is called between chunks, and raises once it is done.
        """
        rows = insert.rows
        scanner = rows.scanner if rows else Scanner([])
        scanner.after_row = False
        max_rows = rows.max_rows if rows else _NO_ROW_LIMIT
        stop: Stop | None
        while True:
            try:
                stream.offset, stop = scanner.scan(
                    stream.data, stream.offset, insert.layout, max_rows
                )
            except BadRow as bad:
                stop = self._reject_row(bad, stream, insert)
            if rows:
                self._pending_bytes += rows.nbytes - self._pending.get(rows, 0)
                self._pending[rows] = rows.nbytes
                if stop is Stop.FULL or self._pending_bytes >= self._request.batch_bytes:
                    yield from self.flush(in_use=rows)
            elif stop is Stop.NEEDS_TEXT:
                # A caller that wants only a small table's rows must not wait for the dump's end.
                yield from self.flush()
            if stop is Stop.ENDED:
                _require_delimiter(stream, insert)
                return
            if self._request.peek:
                stop_peeking(stream, insert.table)
            if stop is Stop.NEEDS_TEXT and not stream.extend(limits.ROW_BYTES, _next_row(insert)):
                if scanner.after_row and stream.has_only_comments_left:
                    raise EndOfText(_unfinished_insert(insert))
                raise EndOfText(_next_row(insert))

    def _reject_row(self, bad: BadRow, stream: SqlStream, insert: Insert) -> Stop | None:
        """Pass over a row with a bad value if the request allows that, or else raise DumpError."""
        rows = insert.rows
        if not (rows and self._request.rejects_rows and bad.fault in REJECTABLE):
            raise _bad_row_error(bad, stream, insert, may_reject=bad.fault in REJECTABLE) from None
        stream.offset = bad.row_start
        width = len(rows.state.definition.columns)
        try:
            end = end_of_row(stream.data, bad.row_start, insert.layout, width)
        except BadRow as damage:
            raise _bad_row_error(damage, stream, insert, may_reject=False) from None
        if end is None:
            return Stop.NEEDS_TEXT
        rows.reject(bad, insert.columns, stream.data[bad.row_start : end].lstrip())
        stream.offset, rows.scanner.after_row = end, True
        return None

    def flush(self, in_use: TableRows | None = None) -> Iterator[SourceBatch]:
        """Yield the rows that every scanner holds. Only the one in use keeps its buffers."""
        for rows in self._pending:
            if rows is in_use:
                yield from rows.take()
            else:
                yield from rows.release()
        self._pending = {in_use: 0} if in_use else {}
        self._pending_bytes = 0


def _require_delimiter(stream: SqlStream, insert: Insert) -> None:
    end = stream.peek(max(len(stream.delimiter), 24))
    if end.startswith(stream.delimiter):
        return
    if stream.delimiter.startswith(end):
        raise EndOfText(_unfinished_insert(insert))
    problem = CAN_CHANGE_ROWS if end.upper().startswith(b"ON ") else "is not a row."
    raise stream.error(f'before {_next_row(insert)}, "{excerpt(end)}" {problem}')


def _next_row(insert: Insert) -> str:
    row = f"row {insert.rows.next_row:,}" if insert.rows else "a row"
    return f"{row} of {named(insert.table.name)}"


def _unfinished_insert(insert: Insert) -> str:
    row = f"row {insert.rows.next_row - 1:,}" if insert.rows else "a row"
    return f"an INSERT, with no semicolon after {row} of {named(insert.table.name)}"


def _bad_row_error(
    bad: BadRow, stream: SqlStream, insert: Insert, *, may_reject: bool
) -> DumpError:
    stream.offset = bad.position
    problem = "is not well-formed"
    if insert.rows:
        problem = insert.rows.explain(bad, len(insert.columns))
    shown = excerpt(stream.data[bad.position : bad.position + 41], 40)
    fault = FAULTS[bad.fault]
    advice = REJECTS_ADVICE if may_reject else fault.advice
    message = f'{_next_row(insert)} {problem}, at "{shown}". {fault.remedy}'
    return stream.error(message.rstrip(), advice=advice)
