"""Reads the result of a query as Arrow arrays, through a binary COPY.

The server sends a message for each row, so the loop that takes them from libpq is a native one.
"""

from collections.abc import Generator, Sequence

import psycopg
import pyarrow as pa

from sqlnorm.databases.base.read_back import BATCH_BYTES
from sqlnorm.databases.postgres.connection import COPY_HEADER, Connection
from sqlnorm.native import copy_binary


def copy_out(
    connection: Connection, query: str, types: Sequence[pa.DataType]
) -> Generator[list[pa.Array], None, None]:
    """The arrays of each batch of a query's rows. `types` are as `copy_binary.decode` takes them.

    Call it in a transaction, which fails if the generator is closed early.
    """
    with connection.copy(f"COPY ({query}) TO STDOUT (FORMAT binary)") as copy:
        rows = bytearray(copy.read()[len(COPY_HEADER) :])
        while _receive(copy, rows):
            if len(rows) >= BATCH_BYTES:
                yield copy_binary.decode(rows, types)
                rows.clear()
    if rows and len((arrays := copy_binary.decode(rows, types))[0]):
        yield arrays


def _receive(copy: psycopg.Copy, rows: bytearray) -> bool:
    """Append some more rows, and return whether the COPY goes on."""
    row = copy.read()  # This waits, in a way that Ctrl-C can end.
    if not row:
        return False
    rows += row
    libpq = copy.connection.pgconn
    if copy_binary.receive(libpq.get_copy_data, rows, BATCH_BYTES):
        return True
    for result in list(iter(libpq.get_result, None)):
        if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result)
    return False
