"""A script for the mysql client, with every value as it was in the dump."""

from collections.abc import Iterator

from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql_ddl import MysqlDdl, options_left_out
from sqlnorm.dialects.mysql_equivalents import ScriptSpeller
from sqlnorm.dialects.script_schemas import enter_mysql_database
from sqlnorm.left_out import LeftOut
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
# A script cannot know whether its rows break a check. MariaDB can take them and keep the check.
_CHECKS_OFF = "/*M!100201 SET @OLD_CHECKS=@@CHECK_CONSTRAINT_CHECKS, CHECK_CONSTRAINT_CHECKS=0 */"
_CHECKS_ON = "/*M!100201 SET CHECK_CONSTRAINT_CHECKS=@OLD_CHECKS */"


def _require_generated(table: str, columns: list[str]) -> str:
    """A statement that fails unless the existing table computes these columns itself.

    Outside a stored program MySQL cannot raise an error, but it quotes an unknown engine in one.
    """
    return (
        "SET default_storage_engine = coalesce((SELECT "
        "'sqlnorm: a column is not generated; use --no-constraints'\n"
        "  FROM information_schema.columns WHERE table_schema = database() "
        f"AND table_name = {mysql.quote_text(table)}\n"
        f"  AND column_name IN ({', '.join(map(mysql.quote_text, columns))}) "
        "AND coalesce(generation_expression, '') = '' LIMIT 1), @@default_storage_engine)"
    )


class MysqlSink(Sink):
    """Writes CREATE TABLE, the INSERTs, and then the indexes."""

    def begin(self) -> None:
        definition, speller = self.table.description.table, ScriptSpeller()
        self._ddl = ddl = MysqlDdl(definition, speller, constraints=self.ddl.constraints)
        self._inserts = mysql.Inserts(ddl.inserted, definition.name)
        sql_mode = mysql.sql_mode(has_blank_enum=self.table.stats.has_blank_enum)
        self.out.write(_OPENING.format(sql_mode=sql_mode).encode())
        self._write_paragraph(mysql.LIFT_LIMITS)
        if database := self.table.db_schema:
            self._write_paragraph(enter_mysql_database(database, data_only=self.ddl.data_only))
        if self._suspends_checks:
            self._write_paragraph([_CHECKS_OFF])
        if not self.ddl.data_only:
            create = ddl.create_table(
                definition.name,
                if_missing=not self.is_first_part,  # It may follow the others, or be run alone.
                check_names=dict.fromkeys(self._shared_check_names()),
            )
            self._write_paragraph([create, *ddl.restore_vectors()])
            self.notes += speller.notes
        elif omitted := [name for name in ddl.generated if definition.find(name)]:
            self._write_paragraph([_require_generated(definition.name, omitted)])

    @property
    def _suspends_checks(self) -> bool:
        """Whether the table has checks, and they are the script's own."""
        return bool(self._ddl.conditions) and not self.ddl.data_only

    def _shared_check_names(self) -> list[str]:
        """The names of this table's checks that another table has too, which MySQL refuses."""
        if not self._ddl.check_names:
            return []
        others = [each for each in self.table.database.tables if each.name != self.table.name]
        taken = {check.name.lower() for each in others for check in each.checks if check.name}
        return [name for name in self._ddl.check_names if name.lower() in taken]

    def rules_left_out(self) -> list[LeftOut]:
        return self._ddl.left_out + options_left_out(self.table.definition)

    def _write_paragraph(self, statements: list[str]) -> None:
        self.out.write("".join(f"{statement};\n" for statement in statements).encode() + b"\n")

    def encode(self, batch: TableBatch) -> bytes:
        return mysql.mysql_rows(batch.mysql.select(self._ddl.inserted.column_names))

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
        indexes = self._ddl.add_indexes(self.table.name)
        if indexes and is_last_part and self.ddl.indexes and not self.ddl.data_only:
            self._write_paragraph(indexes)
        if self._suspends_checks:
            self._write_paragraph([_CHECKS_ON])
        self._write_paragraph(mysql.RESTORE_LIMITS)
        self.out.write(_ENDING)
        if part:
            self.out.write(part.to_comment())
        self.out.write(b"-- Dump completed\n" if self.table.is_complete else INCOMPLETE_COMMENT)
