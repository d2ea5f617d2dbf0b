"""A change set as a script for the mysql client.

A client may go on after an error, as it does with `source`. So the script keeps its first error in
@sqlnorm_fault, and each statement that changes something runs only while that is NULL.
"""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes import scripts
from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.changes.mysql import (
    FOR_EVER_SECONDS,
    RECORDS_LOCK,
    STAGING,
    USERS_KEYS_HOLD,
    MysqlChangeSql,
    execute_if,
)
from sqlnorm.changes.records import RECORDS
from sqlnorm.dialects import mysql
from sqlnorm.normalize.mysql_form import mysql_values
from sqlnorm.normalize.values import mysql_form_name
from sqlnorm.runtime.files import Output

_OPENING = b"""\
-- Written by sqlnorm. Run it with the mysql or mariadb client, without --force.
SET NAMES utf8mb4;
SET @OLD_TIME_ZONE=@@TIME_ZONE, TIME_ZONE='+00:00';
SET @OLD_SQL_MODE=@@SQL_MODE, @OLD_CONCAT_MAX=@@GROUP_CONCAT_MAX_LEN
  /*!80003 , @OLD_STATS_EXPIRY=@@INFORMATION_SCHEMA_STATS_EXPIRY */;
"""
_ENDING = b"""\
SET SQL_MODE=@OLD_SQL_MODE, TIME_ZONE=@OLD_TIME_ZONE, GROUP_CONCAT_MAX_LEN=@OLD_CONCAT_MAX
  /*!80003 , INFORMATION_SCHEMA_STATS_EXPIRY=@OLD_STATS_EXPIRY */;
"""
_NO_FAULT = "@sqlnorm_fault IS NULL"
# Outside a stored program MySQL cannot raise an error, but it quotes a wrong sql_mode in one.
_RAISE_FAULT = "SET sql_mode = coalesce(@sqlnorm_fault, @@sql_mode)"


class MysqlChangeWriter(scripts.ChangeScriptWriter):
    """Writes a script for the mysql client that applies the changes in one transaction."""

    quote_text = staticmethod(mysql.quote_text)
    options_if_complete = "json_remove(options, '$.topped_up')"
    options_if_incomplete = f"json_set({options_if_complete}, '$.allow_incomplete', true)"

    def __init__(self, header: ChangeSetHeader, out: Output) -> None:
        super().__init__(header, out)
        sql = MysqlChangeSql(header)
        self._inserts = mysql.Inserts(sql.staging_definition, STAGING)
        out.write(_OPENING)
        self.write_statements(
            *mysql.LIFT_LIMITS, sql.set_session, sql.drop_staging, sql.create_staging
        )

    def write(self, changes: pa.RecordBatch) -> None:
        description = self.header.description
        arrays = [changes[self.header.op_column]]
        for column in description.table.columns:
            values = mysql_values(description, column, changes[column.name])
            zero_dates = mysql_form_name(column.name)
            if zero_dates in changes.schema.names:
                values = pc.coalesce(values, changes[zero_dates])
            arrays.append(values)
        rows = mysql.mysql_rows(pa.RecordBatch.from_arrays(arrays, self.header.schema.names))
        self._write_inserts(self._inserts.add(rows))

    def _write_inserts(self, statements: Iterable[bytes]) -> None:
        for statement in statements:
            self.out.write(statement + b";\n")

    def finish(self, header: ChangeSetHeader) -> None:
        self._write_inserts(self._inserts.finish())
        sql = MysqlChangeSql(header, guard=_NO_FAULT)
        new_rows = header.inserted + header.updated
        self.write_statements(
            f"DO get_lock({RECORDS_LOCK}, {FOR_EVER_SECONDS})",
            "START TRANSACTION",
            *self._validate_table(header, sql),
            _RAISE_FAULT,
            *sql.save_added_columns,
            *sql.suspend_keys,
            sql.delete,
            _fault_unless(f"row_count() = {header.removed}", scripts.ROWS_CHANGED),
            _RAISE_FAULT,
            *sql.insert,
            _fault_unless(f"{sql.new_row_count} >= {new_rows}", scripts.NOT_INSERTED),
            *sql.restore_keys,
            _fault_unless(USERS_KEYS_HOLD, scripts.BREAKS_KEY),
            *execute_if("@sqlnorm_fault IS NOT NULL", "ROLLBACK"),
            f"{self.update_record(header)} AND {_NO_FAULT}",
            "COMMIT",
            f"DO release_lock({RECORDS_LOCK})",
            sql.drop_staging,
            _RAISE_FAULT,
            *sql.warn_of_orphans,
        )
        if sql.next_id:
            advance = execute_if(f"{_NO_FAULT} AND {sql.counter_is_behind}", sql.set_next_id)
            self.write_statements(*advance)
        self.write_statements(*mysql.RESTORE_LIMITS)
        self.out.write(_ENDING)

    def _validate_table(self, header: ChangeSetHeader, sql: MysqlChangeSql) -> list[str]:
        """Statements that set the fault unless the changes may be applied to the table."""
        fingerprint = self.recorded_fingerprint()
        engine = (
            "(SELECT max(engine) FROM information_schema.tables "
            f"WHERE table_schema = database() AND table_name = {mysql.quote_text(header.table)})"
        )
        statements = [
            # This fault remains if the next two fail, as they do when there are no records.
            f"SET @sqlnorm_fault = '{scripts.NOT_LOADED}'",
            f"SELECT count(*) INTO @sqlnorm_count FROM {RECORDS} FOR UPDATE",
            f"SET @sqlnorm_fault = CASE WHEN {engine} <> 'InnoDB' THEN '{scripts.NO_ROLLBACK}'\n"
            f"  WHEN {sql.has_cascades} THEN '{scripts.CASCADES}'\n"
            f"  WHEN {fingerprint} IS NULL THEN '{scripts.NOT_LOADED}'\n"
            f"  WHEN {fingerprint} = '{header.base}' THEN NULL\n"
            f"  WHEN {fingerprint} = '{header.result}' THEN '{scripts.ALREADY_APPLIED}' "
            f"ELSE '{scripts.OTHER_BASE}' END",
        ]
        if header.updated:
            statements.append(_fault_unless(f"NOT {sql.has_triggers}", scripts.FIRES_TRIGGERS))
        return statements


def _fault_unless(condition: str, fault: str) -> str:
    """A statement that sets the fault unless a condition holds, or there is a fault already."""
    return f"SET @sqlnorm_fault = coalesce(@sqlnorm_fault, if({condition}, NULL, '{fault}'))"
