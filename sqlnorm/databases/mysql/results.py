"""Reads the result of a query as Arrow arrays of bytes.

PyMySQL makes a Python object of each value, which is slow. So native code takes the whole rows
that are in PyMySQL's buffer, and PyMySQL reads only the packet after them: a row that has not
arrived whole, an error, or the end.
"""

from array import array
from collections.abc import Generator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pymysql.cursors import SSCursor

from sqlnorm.databases.base.read_back import BATCH_BYTES
from sqlnorm.native.mysql_rows import take_rows

_ALL_ROWS = (1 << 64) - 1  # An explicit LIMIT overrides the server's sql_select_limit.
_SEQUENCE_NUMBERS = 256


def fetch_arrays(connection: Any, query: str) -> Generator[list[pa.Array], None, None]:
    """The binary arrays of each batch of a query's rows. Closing early closes the connection."""
    cursor = connection.cursor(SSCursor)
    try:
        _execute_undecoded(connection, cursor, f"{query} LIMIT {_ALL_ROWS}")
        columns = len(cursor.description)
        sizes, joined = array("q", [0]), bytearray()
        while True:
            _take_buffered_rows(connection, columns, sizes, joined)
            row = cursor.read_next()
            if row is None:
                break
            sizes.extend(-1 if value is None else len(value) for value in row)
            joined += b"".join(filter(None, row))
            if len(joined) + len(sizes) * sizes.itemsize >= BATCH_BYTES:
                yield _split(sizes, joined, columns)
                sizes, joined = array("q", [0]), bytearray()
    except (KeyboardInterrupt, GeneratorExit):
        # PyMySQL would read an abandoned result to its end, which may be hours away.
        if result := getattr(connection, "_result", None):
            result.unbuffered_active = False
        if connection.open:
            connection.close()
        raise
    if len(sizes) > 1:
        yield _split(sizes, joined, columns)


def _execute_undecoded(connection: Any, cursor: SSCursor, query: str) -> None:
    """Start a query whose values PyMySQL leaves as bytes."""
    usual = connection.use_unicode, connection.decoders
    connection.use_unicode, connection.decoders = False, {}
    try:
        cursor.execute(query)
    finally:
        connection.use_unicode, connection.decoders = usual


def _take_buffered_rows(
    connection: Any, columns: int, sizes: "array[int]", joined: bytearray
) -> None:
    """Take the whole rows in PyMySQL's private buffer. If a release lacks that, take none."""
    try:
        buffer, sequence = connection._rfile, connection._next_seq_id
        received = buffer.peek()
    except (AttributeError, OSError):  # PyMySQL itself will report a lost connection.
        return
    taken, rows, more_sizes, values = take_rows(received, columns, sequence)
    buffer.read(taken)
    connection._next_seq_id = (sequence + rows) % _SEQUENCE_NUMBERS
    sizes.frombytes(more_sizes)
    joined += values


def _split(all_sizes: "array[int]", joined: bytearray, columns: int) -> list[pa.Array]:
    """Each column's values, cut out of the joined rows. The sizes follow a 0, the first offset."""
    sizes = pa.Array.from_buffers(pa.int64(), len(all_sizes), [None, pa.py_buffer(all_sizes)])
    offsets = pc.cumulative_sum(pc.max_element_wise(sizes, 0))
    validity = pc.greater_equal(sizes[1:], 0)
    buffers = [validity.buffers()[1], offsets.buffers()[1], pa.py_buffer(joined)]
    values = pa.Array.from_buffers(pa.large_binary(), len(validity), buffers)  # Row after row.
    return [
        values.take(pa.arange(position, len(values), columns)).cast(pa.binary())
        for position in range(columns)
    ]
