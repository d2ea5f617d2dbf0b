"""A change set in each of its forms."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes import mysql_sql, postgres_sql
from sqlnorm.changes.header import METADATA_KEY, Header
from sqlnorm.normalize.values import shadow_name
from sqlnorm.sinks import mysql, postgres
from sqlnorm.sinks.base import Writer
from sqlnorm.sinks.csv import csv_header, csv_rows
from sqlnorm.sinks.jsonl import jsonl_rows
from sqlnorm.sinks.parquet import ParquetWriter
from sqlnorm.sinks.postgres_ddl import fitted, quote_name, quote_text
from sqlnorm.sources.portable_rows import exact_values
from sqlnorm.wiki.records import FORMAT_VERSION, RECORDS

_NOT_LOADED = "sqlnorm: the table has no record. Load it with sqlnorm load"
_APPLIED = "sqlnorm: these changes have been applied already"
_OTHER_BASE = "sqlnorm: the table is not the content that these changes start from"
_TAMPERED = "sqlnorm: rows of the table have been changed since it was loaded"
_NOT_INSERTED = "sqlnorm: the new rows could not be inserted"
_CASCADES = "sqlnorm: a foreign key would delete or clear rows of another table"
_NO_ROLLBACK = "sqlnorm: the table is not InnoDB and could not roll back"


class ChangeWriter(ABC):
    """Writes a change set in one format."""

    def __init__(self, header: Header, out: Writer) -> None:
        self.header, self.out = header, out
        self.begin()

    def begin(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def write(self, changes: pa.RecordBatch) -> None: ...

    def finish(self, header: Header) -> None:  # noqa: B027
        """Only this header has the fingerprints and the counts."""

    def write_statements(self, *statements: str) -> None:
        self.out.write("".join(f"{statement};\n" for statement in statements).encode())


class _Parquet(ChangeWriter):
    def begin(self) -> None:
        self._writer = ParquetWriter(self.out, self.header.file_schema, self.header.key)

    def write(self, changes: pa.RecordBatch) -> None:
        self._writer.write(changes)

    def finish(self, header: Header) -> None:
        self._writer.finish({METADATA_KEY: header.to_json()})


class _Csv(ChangeWriter):
    def begin(self) -> None:
        self.out.write(csv_header(self.header.file_schema.names))

    def write(self, changes: pa.RecordBatch) -> None:
        self.out.write(csv_rows(changes))


class _Jsonl(ChangeWriter):
    def write(self, changes: pa.RecordBatch) -> None:
        self.out.write(jsonl_rows(changes))


def _record_of(header: Header, quote: Callable[[str], str], marked: str) -> tuple[str, str]:
    """A query for the table's fingerprint, and the statement that moves its record on.

    `marked` is an expression for the record's options with allow_incomplete among them.
    """
    options = "options" if header.is_complete else marked
    where = f"table_name = {quote(header.table)} AND format_version <= {FORMAT_VERSION}"
    date = quote(header.date) if header.date else "NULL"
    return (
        f"(SELECT max(fingerprint) FROM {RECORDS} WHERE {where})",
        f"UPDATE {RECORDS} SET fingerprint = {quote(header.result)}, row_count = {header.rows}, "
        f"source = {quote(header.source)}, dump_date = {date}, checksum = NULL, "
        f"options = {options}, loaded_at = CURRENT_TIMESTAMP WHERE {where}",
    )


class _PostgresScript(ChangeWriter):
    def begin(self) -> None:
        self._table = quote_name(fitted(self.header.table))
        self.out.write(postgres.OPENING.encode())
        self.write_statements(
            f"LOCK TABLE {self._table} IN SHARE ROW EXCLUSIVE MODE",
            postgres_sql.Statements(self.header, self._table).create_staging,
            f"COPY {postgres_sql.STAGING} FROM stdin",
        )

    def write(self, changes: pa.RecordBatch) -> None:
        self.out.write(postgres.copy_rows(changes.select(self.header.schema.names)))

    def finish(self, header: Header) -> None:
        statements = postgres_sql.Statements(header, self._table)
        marked = "jsonb_set(options::jsonb, '{allow_incomplete}', 'true')::text"
        fingerprint, move_record = _record_of(header, quote_text, marked)
        require_base = f"""DECLARE held text; BEGIN
            IF {statements.cascades} THEN RAISE '{_CASCADES}'; END IF;
            IF to_regclass('{RECORDS}') IS NOT NULL THEN held := {fingerprint}; END IF;
            IF held IS NULL THEN RAISE '{_NOT_LOADED}'; END IF;
            IF held = '{header.base}' THEN RETURN; END IF;
            IF held = '{header.result}' THEN RAISE '{_APPLIED}'; END IF;
            RAISE '{_OTHER_BASE}'; END"""
        delete = f"""DECLARE removed bigint; BEGIN {statements.delete};
            GET DIAGNOSTICS removed = ROW_COUNT;
            IF removed <> {header.removed} THEN RAISE '{_TAMPERED}'; END IF; END"""
        self.out.write(b"\\.\n\n")
        self.write_statements(
            postgres_sql.do(require_base),
            statements.prepare,
            statements.save_added_columns,
            postgres_sql.do(delete),
            statements.insert,
            statements.finish,
            move_record,
            "COMMIT",
        )


class _MysqlScript(ChangeWriter):
    def begin(self) -> None:
        statements = mysql_sql.Statements(self.header)
        self._inserts = mysql.Inserts(statements.staging, mysql_sql.STAGING)
        self.out.write(mysql_sql.OPENING.format(mysql_sql.settings(self.header)).encode())
        self.write_statements(statements.drop_staging, statements.create_staging)

    def write(self, changes: pa.RecordBatch) -> None:
        description, arrays = self.header.description, [changes[0]]
        for column in description.table.columns:
            values = exact_values(description, column, changes[column.name])
            if (shadow := shadow_name(column.name)) in changes.schema.names:
                values = pc.coalesce(values, changes[shadow])
            arrays.append(values)
        rows = mysql.mysql_rows(pa.RecordBatch.from_arrays(arrays, self.header.schema.names))
        for statement in self._inserts.add(rows):
            self.out.write(statement + b";\n")

    def finish(self, header: Header) -> None:
        for statement in self._inserts.finish():
            self.out.write(statement + b";\n")
        statements = mysql_sql.Statements(header, guard="@sqlnorm_fault IS NULL")
        quote = mysql_sql.quote_text
        marked = "json_set(options, '$.allow_incomplete', true)"
        fingerprint, move_record = _record_of(header, quote, marked)
        engine = (
            "(SELECT max(engine) FROM information_schema.tables "
            f"WHERE table_schema = database() AND table_name = {quote(header.table)})"
        )
        # Outside a stored program MySQL cannot raise an error, but it quotes a wrong sql_mode.
        stop_at_fault = "SET sql_mode = coalesce(@sqlnorm_fault, @@sql_mode)"
        self.write_statements(
            f"DO get_lock({mysql_sql.RECORDS_LOCK}, {mysql_sql.FOR_EVER_SECONDS})",
            "START TRANSACTION",
            f"SET @sqlnorm_fault = '{_NOT_LOADED}'",
            f"SELECT count(*) INTO @sqlnorm_count FROM {RECORDS} FOR UPDATE",
            f"SET @sqlnorm_fault = CASE WHEN {engine} <> 'InnoDB' THEN '{_NO_ROLLBACK}'\n"
            f"  WHEN {statements.cascades} THEN '{_CASCADES}'\n"
            f"  WHEN {fingerprint} IS NULL THEN '{_NOT_LOADED}'\n"
            f"  WHEN {fingerprint} = '{header.base}' THEN NULL\n"
            f"  WHEN {fingerprint} = '{header.result}' THEN '{_APPLIED}' ELSE '{_OTHER_BASE}' END",
            stop_at_fault,
            *statements.save_added_columns,
            statements.delete,
            f"SET @sqlnorm_fault = coalesce(@sqlnorm_fault, "
            f"if(row_count() = {header.removed}, NULL, '{_TAMPERED}'))",
            stop_at_fault,
            *statements.insert,
            # A client may go on after an error, as it does with `source`.
            "SET @sqlnorm_fault = coalesce(@sqlnorm_fault, "
            f"if({statements.new_row_count} >= {header.inserted + header.updated}, "
            f"NULL, '{_NOT_INSERTED}'))",
            *mysql_sql.execute_if("@sqlnorm_fault IS NOT NULL", "ROLLBACK"),
            f"{move_record} AND @sqlnorm_fault IS NULL",
            "COMMIT",
            f"DO release_lock({mysql_sql.RECORDS_LOCK})",
            statements.drop_staging,
            *statements.advance_counter,
        )
        self.out.write(mysql_sql.ENDING.encode())


WRITERS: dict[str, type[ChangeWriter]] = {
    "parquet": _Parquet,
    "csv": _Csv,
    "jsonl": _Jsonl,
    "postgres": _PostgresScript,
    "mysql": _MysqlScript,
}
