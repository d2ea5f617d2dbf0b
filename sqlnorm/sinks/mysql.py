"""A script for the mysql client, with every value as it came."""

from collections.abc import Iterator

import pyarrow as pa

from sqlnorm.model import Table
from sqlnorm.mysql_text import ESCAPES, quote_name
from sqlnorm.native.encode import Dialect
from sqlnorm.normalize.table import Chunk
from sqlnorm.sinks import mysql_ddl
from sqlnorm.sinks.base import Sink, separated
from sqlnorm.sources.ending import INCOMPLETE_COMMENT

STATEMENT_BYTES = 1_000_000  # Under the smallest default of max_allowed_packet.

_MYSQL = Dialect(
    null=b"NULL", escapes=ESCAPES, hex_prefix=b"0x", quote=b"'", quote_all=True, bytes_as_text=True
)
_SETTINGS = """\
-- Written by sqlnorm. Run it with the mysql or mariadb client.
SET NAMES utf8mb4;
SET @OLD_TIME_ZONE=@@TIME_ZONE, TIME_ZONE='+00:00';
SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='{sql_mode}';

"""
_ENDING = """
SET SQL_MODE=@OLD_SQL_MODE;
SET TIME_ZONE=@OLD_TIME_ZONE;
"""


def mysql_rows(batch: pa.RecordBatch) -> bytes:
    """Each row on a line that ends in a comma."""
    rows: bytes = _MYSQL.encode(
        batch, separated(batch.num_columns, b",", b"("), b"),\n"
    ).to_pybytes()
    return rows


class Inserts:
    """Groups encoded rows into statements, which come without a semicolon."""

    def __init__(self, table: Table, name: str, size: int = STATEMENT_BYTES) -> None:
        columns = mysql_ddl.column_list(table)
        self._header = f"INSERT INTO {quote_name(name)} ({columns}) VALUES\n".encode()
        self._size = size
        self._rows = b""

    def add(self, rows: bytes) -> Iterator[bytes]:
        rows, start = self._rows + rows, 0
        while len(rows) - start > self._size:
            # No value holds a bare line end. A row that is too long gets a statement of its own.
            stop = rows.rfind(b"\n", start, start + self._size) + 1 or rows.index(b"\n", start) + 1
            yield self._header + memoryview(rows)[start : stop - 2]
            start = stop
        self._rows = rows[start:]

    def finish(self) -> Iterator[bytes]:
        if self._rows:
            yield self._header + self._rows[:-2]


class MysqlSink(Sink):
    def begin(self) -> None:
        table = self.table
        self._inserts = Inserts(table.definition, table.name)
        self.out.write(_SETTINGS.format(sql_mode=mysql_ddl.sql_mode(table)).encode())
        if not self.options.data_only:
            create = mysql_ddl.create_table(table, table.name)
            if not self.is_first:  # A later part may follow the others, or stand alone.
                create = create.replace("CREATE TABLE", "CREATE TABLE IF NOT EXISTS", 1)
            self.out.write(f"{create};\n\n".encode())

    def encode(self, chunk: Chunk) -> bytes:
        return mysql_rows(chunk.exact)

    def write(self, encoded: bytes) -> None:
        self._write_statements(self._inserts.add(encoded))

    def _write_statements(self, statements: Iterator[bytes]) -> None:
        for statement in statements:
            self.out.write(statement)
            self.out.write(b";\n")

    def finish(self) -> None:
        self._write_statements(self._inserts.finish())
        indexes = mysql_ddl.add_indexes(self.table.definition, self.table.name)
        if indexes and self.is_last and self.options.indexes and not self.options.data_only:
            self.out.write(f"\n{indexes};\n".encode())
        self.out.write(_ENDING.encode())
        if self.part:
            self.out.write(self.part.to_comment())
        self.out.write(b"-- Dump completed\n" if self.table.is_complete else INCOMPLETE_COMMENT)
