"""A script for the mysql client, with every value as it was in the dump."""

from collections.abc import Iterator

from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql_equivalents import ScriptSpeller
from sqlnorm.normalize.table import TableBatch
from sqlnorm.sinks.base import Sink
from sqlnorm.sources.part_links import PartLink
from sqlnorm.sources.sql.end_markers import INCOMPLETE_COMMENT

_OPENING = """\
-- Written by sqlnorm. Run it with the mysql or mariadb client.
SET NAMES utf8mb4;
SET @OLD_TIME_ZONE=@@TIME_ZONE, TIME_ZONE='+00:00';
SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='{sql_mode}';
"""
_ENDING = b"""\
SET SQL_MODE=@OLD_SQL_MODE;
SET TIME_ZONE=@OLD_TIME_ZONE;
"""


class MysqlSink(Sink):
    """Writes CREATE TABLE, the INSERTs, and then the indexes."""

    def begin(self) -> None:
        self._definition = definition = self.table.description.table
        self._inserts = mysql.Inserts(definition, definition.name)
        sql_mode = mysql.sql_mode(has_blank_enum=self.table.stats.has_blank_enum)
        self.out.write(_OPENING.format(sql_mode=sql_mode).encode())
        self._write_paragraph(mysql.LIFT_LIMITS)
        if not self.ddl.data_only:
            # A later part may follow the others, or be run alone.
            if_missing = not self.is_first_part
            speller = ScriptSpeller()
            create = mysql.create_table(definition, definition.name, speller, if_missing=if_missing)
            self._write_paragraph([create, *mysql.restore_vectors(definition)])
            self.notes += speller.notes

    def _write_paragraph(self, statements: list[str]) -> None:
        self.out.write("".join(f"{statement};\n" for statement in statements).encode() + b"\n")

    def encode(self, batch: TableBatch) -> bytes:
        return mysql.mysql_rows(batch.mysql)

    def write(self, encoded: bytes) -> None:
        self._write_statements(self._inserts.add(encoded))

    def _write_statements(self, statements: Iterator[bytes]) -> None:
        for statement in statements:
            self.out.write(statement)
            self.out.write(b";\n")

    def finish(self, part: PartLink | None) -> None:
        self._write_statements(self._inserts.finish())
        self.out.write(b"\n")
        is_last_part = part is None or part.is_last
        indexes = mysql.add_indexes(self._definition, self._definition.name)
        if indexes and is_last_part and self.ddl.indexes and not self.ddl.data_only:
            self._write_paragraph([indexes])
        self._write_paragraph(mysql.RESTORE_LIMITS)
        self.out.write(_ENDING)
        if part:
            self.out.write(part.to_comment())
        self.out.write(b"-- Dump completed\n" if self.table.is_complete else INCOMPLETE_COMMENT)
