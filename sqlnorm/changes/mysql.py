"""The statements that apply a change set in MySQL, for `apply` and for the script."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.header import DELETE, INSERT, UPDATE, Header
from sqlnorm.changes.records import RECORDS
from sqlnorm.changes.writers import (
    APPLIED,
    CASCADES,
    NO_ROLLBACK,
    NOT_INSERTED,
    NOT_LOADED,
    OTHER_BASE,
    TAMPERED,
    ChangeWriter,
    record_statements,
)
from sqlnorm.dialects.mysql import (
    LARGEST_ID,
    Inserts,
    column_list,
    mysql_rows,
    quote_name,
    quote_text,
    sql_mode,
)
from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.table import Column
from sqlnorm.normalize.mysql_form import mysql_values
from sqlnorm.normalize.values import mysql_form_name

STAGING = "sqlnorm_changes"
_UPDATED = "sqlnorm_updated"
FOR_EVER_SECONDS = 31_536_000
# A load swaps in a copy of the records, so whoever writes them holds this named lock.
RECORDS_LOCK = f"concat('sqlnorm ', left(sha2(concat(database(), '/{RECORDS}'), 256), 16))"
OPENING = """\
-- Written by sqlnorm. Run it with the mysql or mariadb client, without --force.
SET NAMES utf8mb4;
SET @OLD_TIME_ZONE=@@TIME_ZONE, TIME_ZONE='+00:00';
SET @OLD_SQL_MODE=@@SQL_MODE, @OLD_CONCAT_MAX=@@GROUP_CONCAT_MAX_LEN
  /*!80003 , @OLD_STATS_EXPIRY=@@INFORMATION_SCHEMA_STATS_EXPIRY */;
SET {};
"""
ENDING = """\
SET SQL_MODE=@OLD_SQL_MODE, TIME_ZONE=@OLD_TIME_ZONE, GROUP_CONCAT_MAX_LEN=@OLD_CONCAT_MAX
  /*!80003 , INFORMATION_SCHEMA_STATS_EXPIRY=@OLD_STATS_EXPIRY */;
"""


def settings(header: Header) -> str:
    """What the statements need of the session, as the arguments of SET."""
    # By default MySQL cuts a list of columns at 1,024 bytes, and caches a table's counter.
    mode = sql_mode(has_blank_enum=header.has_blank_enum)
    return (
        f"SQL_MODE='{mode}', GROUP_CONCAT_MAX_LEN=1048576 "
        "/*!80003 , INFORMATION_SCHEMA_STATS_EXPIRY=0 */"
    )


def _execute(expression: str) -> list[str]:
    """Statements that run the SQL which an expression gives."""
    return [
        f"SET @sqlnorm_sql = {expression}",
        "PREPARE sqlnorm_statement FROM @sqlnorm_sql",
        "EXECUTE sqlnorm_statement",
        "DEALLOCATE PREPARE sqlnorm_statement",
    ]


def execute_if(condition: str, statement: str) -> list[str]:
    """Statements that run another only if a condition holds."""
    return _execute(f"if({condition}, {quote_text(statement)}, 'DO 0')")


class Statements:
    """Run in this order: create_staging, save_added_columns, delete, insert, drop_staging.

    All deletes come before the inserts, so that two rows can swap their values under a unique
    index. The columns that the user added are looked up on the server, as a script cannot know
    them.
    """

    def __init__(self, header: Header, guard: str = "TRUE") -> None:
        """No row changes unless `guard` holds."""
        self._header, self._guard = header, guard
        definition = header.description.table
        self._table = table = quote_name(header.table)
        self._op = op = quote_name(header.op_column)
        key = " AND ".join(f"t.{name} = c.{name}" for name in map(quote_name, header.key))
        self._joined = f"{STAGING} c STRAIGHT_JOIN {table} t ON {key}"
        name = quote_text(header.table)
        self._in_catalog = (
            f"table_schema = database() AND table_name = {name} "
            f"AND (@@lower_case_table_names OR BINARY table_name = {name})"
        )
        operation = Column(header.op_column, ColumnType("char", 6))
        self.staging = replace(definition, columns=(operation, *definition.columns))
        # The outer join gives the table's own types, without NOT NULL.
        self.create_staging = (
            f"CREATE TEMPORARY TABLE {STAGING} ENGINE=InnoDB "
            f"SELECT '{INSERT}' AS {op}, {self._our_columns('t')} "
            f"FROM (SELECT 1) one LEFT JOIN {table} t ON FALSE LIMIT 0"
        )
        self.replaced_rows = (
            f"SELECT {self._our_columns('t')} FROM {self._joined} WHERE c.{op} <> '{INSERT}'"
        )
        self.delete = f"DELETE t FROM {self._joined} WHERE c.{op} <> '{INSERT}' AND {guard}"
        self.new_row_count = f"(SELECT count(*) FROM {self._joined} WHERE c.{op} <> '{DELETE}')"
        self.drop_staging = f"DROP TEMPORARY TABLE IF EXISTS {STAGING}, {_UPDATED}"
        self.cascades = (
            "EXISTS (SELECT 1 FROM information_schema.referential_constraints "
            "WHERE delete_rule IN ('CASCADE', 'SET NULL') "
            f"AND unique_constraint_schema = database() AND BINARY referenced_table_name = {name})"
        )
        self.next_id = min(definition.next_id or 0, LARGEST_ID)
        self.counter_is_behind = (
            "EXISTS (SELECT 1 FROM information_schema.tables "
            f"WHERE {self._in_catalog} AND auto_increment < {self.next_id})"
        )
        self.set_next_id = f"ALTER TABLE {table} AUTO_INCREMENT = {self.next_id}"

    def _our_columns(self, alias: str) -> str:
        return ", ".join(f"{alias}.{quote_name(name)}" for name in self._header.columns)

    @property
    def save_added_columns(self) -> list[str]:
        """If the user added columns, copy the updated rows with their values in those."""
        ours = ", ".join(map(quote_text, self._header.columns))
        quoted = "concat('`', replace(column_name, '`', '``'), '`')"
        find = (
            f"SELECT group_concat({quoted} ORDER BY ordinal_position), "
            f"group_concat('t.', {quoted} ORDER BY ordinal_position) "
            "INTO @sqlnorm_added, @sqlnorm_added_values FROM information_schema.columns "
            f"WHERE {self._in_catalog} AND BINARY column_name NOT IN ({ours}) "
            "AND coalesce(generation_expression, '') = ''"
        )
        start = f"CREATE TEMPORARY TABLE {_UPDATED} ENGINE=InnoDB SELECT {self._our_columns('c')}, "
        end = f" FROM {self._joined} WHERE c.{self._op} = '{UPDATE}'"
        return [find, *_execute_with("@sqlnorm_added_values", start, end)]

    @property
    def insert(self) -> list[str]:
        """Insert the updated rows that were saved, and then the others."""
        columns, op = column_list(self._header.description.table), self._op
        start = f"INSERT INTO {self._table} ({columns}, "
        end = f") SELECT * FROM {_UPDATED} WHERE {self._guard}"
        restore = _execute_with("@sqlnorm_added", start, end)
        others = (
            f"INSERT INTO {self._table} ({columns}) SELECT {columns} FROM {STAGING} "
            f"WHERE ({op} = '{INSERT}' OR {op} = '{UPDATE}' AND @sqlnorm_added IS NULL) "
            f"AND {self._guard}"
        )
        if self._header.inserted:
            return [*restore, others]
        # Even an INSERT of no rows fails if it leaves out a NOT NULL column that has no default.
        return [*restore, *execute_if("@sqlnorm_added IS NULL", others)]

    @property
    def advance_counter(self) -> list[str]:
        """Move the auto-increment state forward, never back. It cannot be in a transaction."""
        if not self.next_id:
            return []
        return execute_if(f"{self._guard} AND {self.counter_is_behind}", self.set_next_id)


def _execute_with(variable: str, start: str, end: str) -> list[str]:
    """Run the statement that has a variable's text in its middle, unless that is NULL."""
    middle = f"convert({variable} USING utf8mb4)"
    return _execute(
        f"coalesce(concat(convert({quote_text(start)} USING utf8mb4), {middle}, "
        f"convert({quote_text(end)} USING utf8mb4)), 'DO 0')"
    )


class MysqlChangeWriter(ChangeWriter):
    """Writes a script for the mysql client that applies the changes in one transaction."""

    def begin(self) -> None:
        statements = Statements(self.header)
        self._inserts = Inserts(statements.staging, STAGING)
        self.out.write(OPENING.format(settings(self.header)).encode())
        self.write_statements(statements.drop_staging, statements.create_staging)

    def write(self, changes: pa.RecordBatch) -> None:
        description, arrays = self.header.description, [changes[0]]
        for column in description.table.columns:
            values = mysql_values(description, column, changes[column.name])
            if (shadow := mysql_form_name(column.name)) in changes.schema.names:
                values = pc.coalesce(values, changes[shadow])
            arrays.append(values)
        rows = mysql_rows(pa.RecordBatch.from_arrays(arrays, self.header.schema.names))
        for statement in self._inserts.add(rows):
            self.out.write(statement + b";\n")

    def finish(self, header: Header) -> None:
        for statement in self._inserts.finish():
            self.out.write(statement + b";\n")
        statements = Statements(header, guard="@sqlnorm_fault IS NULL")
        quote = quote_text
        marked = "json_set(options, '$.allow_incomplete', true)"
        fingerprint, move_record = record_statements(header, quote, marked)
        engine = (
            "(SELECT max(engine) FROM information_schema.tables "
            f"WHERE table_schema = database() AND table_name = {quote(header.table)})"
        )
        # Outside a stored program MySQL cannot raise an error, but it quotes a wrong sql_mode.
        stop_at_fault = "SET sql_mode = coalesce(@sqlnorm_fault, @@sql_mode)"
        self.write_statements(
            f"DO get_lock({RECORDS_LOCK}, {FOR_EVER_SECONDS})",
            "START TRANSACTION",
            f"SET @sqlnorm_fault = '{NOT_LOADED}'",
            f"SELECT count(*) INTO @sqlnorm_count FROM {RECORDS} FOR UPDATE",
            f"SET @sqlnorm_fault = CASE WHEN {engine} <> 'InnoDB' THEN '{NO_ROLLBACK}'\n"
            f"  WHEN {statements.cascades} THEN '{CASCADES}'\n"
            f"  WHEN {fingerprint} IS NULL THEN '{NOT_LOADED}'\n"
            f"  WHEN {fingerprint} = '{header.base}' THEN NULL\n"
            f"  WHEN {fingerprint} = '{header.result}' THEN '{APPLIED}' ELSE '{OTHER_BASE}' END",
            stop_at_fault,
            *statements.save_added_columns,
            statements.delete,
            f"SET @sqlnorm_fault = coalesce(@sqlnorm_fault, "
            f"if(row_count() = {header.removed}, NULL, '{TAMPERED}'))",
            stop_at_fault,
            *statements.insert,
            # A client may go on after an error, as it does with `source`.
            "SET @sqlnorm_fault = coalesce(@sqlnorm_fault, "
            f"if({statements.new_row_count} >= {header.inserted + header.updated}, "
            f"NULL, '{NOT_INSERTED}'))",
            *execute_if("@sqlnorm_fault IS NOT NULL", "ROLLBACK"),
            f"{move_record} AND @sqlnorm_fault IS NULL",
            "COMMIT",
            f"DO release_lock({RECORDS_LOCK})",
            statements.drop_staging,
            *statements.advance_counter,
        )
        self.out.write(ENDING.encode())
