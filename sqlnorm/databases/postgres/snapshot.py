"""Reading any Postgres database for `verify`, in one read-only transaction."""

import re
from collections.abc import Generator, Sequence
from contextlib import ExitStack

import psycopg
import pyarrow as pa

from sqlnorm.databases.base.snapshot import ColumnReading, Snapshot, StoredTable, select_list
from sqlnorm.databases.postgres import connection as postgres_connection
from sqlnorm.databases.postgres.copy_out import copy_out
from sqlnorm.databases.verifying.canonical import Storage
from sqlnorm.dialects.postgres import PostgresTable, fit_name, quote_name
from sqlnorm.model.description import UTC_TIME, Description, is_calendar
from sqlnorm.runtime.workspace import Workspace

_SETTINGS = """
    SET LOCAL row_security = off;  -- A policy that would hide rows is then an error.
    -- The rows come in their stored order, in which comparing them needs no sort.
    SET LOCAL synchronize_seqscans = off;
    SET LOCAL max_parallel_workers_per_gather = 0
"""
_SEARCH_PATH = "SELECT pg_catalog.unnest(pg_catalog.current_schemas(false))"
_TABLES = """
    SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = %s AND relkind IN ('r', 'p')
"""
# A domain counts as its base type, and every enum as one type.
_COLUMNS = """
    WITH RECURSIVE columns AS (
        SELECT attnum, attname, atttypid AS type, atttypmod AS size FROM pg_attribute
        WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
        UNION ALL SELECT attnum, attname, typbasetype, typtypmod
        FROM columns JOIN pg_type ON oid = type AND typtype = 'd'
    )
    SELECT attname::text, CASE WHEN typtype = 'e' THEN 'enum' WHEN typname = 'citext' THEN 'citext'
        ELSE format_type(type, size) END
    FROM columns JOIN pg_type ON oid = type AND typtype <> 'd' ORDER BY attnum
"""
_SIZE = re.compile(r"\([-\d,]+\)")
_SHORT_BITS = re.compile(r"bit(?: varying)?\((?:[1-5]?\d|6[0-4])\)")
_TEXTS = ("text", "character varying", "character", "bpchar", "name", "citext", "enum", "xml")
# For each type: the SQL around a column, the Arrow type that it gives, and its storage.
_READINGS = {
    "boolean": ColumnReading("{}", pa.bool_()),
    "smallint": ColumnReading("{}", pa.int16()),
    "integer": ColumnReading("{}", pa.int32()),
    "bigint": ColumnReading("{}", pa.int64()),
    "real": ColumnReading("{}", pa.float32(), Storage.SINGLE),
    "double precision": ColumnReading("{}", pa.float64()),
    "bytea": ColumnReading("{}", pa.binary(), Storage.TEXT),
    "date": ColumnReading("{}", pa.date32()),
    "timestamp without time zone": ColumnReading("{}", pa.timestamp("us")),
    "timestamp with time zone": ColumnReading("{}", UTC_TIME),
    "interval": ColumnReading(  # With its days as hours.
        "({0} + date_part('day', {0}) * interval '-1 day +24 hours')::text", pa.string()
    ),
    "inet": ColumnReading("abbrev({})", pa.string()),
    **dict.fromkeys(_TEXTS, ColumnReading("{}::text", pa.string(), Storage.TEXT)),
    **dict.fromkeys(["json", "jsonb"], ColumnReading("{}::text", pa.string(), Storage.JSON)),
    **dict.fromkeys(
        ["numeric", "uuid", "time without time zone"], ColumnReading("{}::text", pa.string())
    ),
}


class PostgresSnapshot(Snapshot):
    """A Postgres database in a REPEATABLE READ transaction."""

    driver_error = psycopg.Error

    def __init__(self, url: str, _workspace: Workspace) -> None:
        self._connection = connection = postgres_connection.connect(url)
        self.name = postgres_connection.address_of(connection)
        self._users_time_zone = connection.info.parameter_status("TimeZone")
        with self.reporting_errors(), ExitStack() as cleanup:
            cleanup.callback(connection.close)
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.read_only = True
            cleanup.enter_context(connection.transaction(force_rollback=True))
            connection.execute(_SETTINGS)
            connection.execute("SELECT set_config('TimeZone', %s, true)", [self._users_time_zone])
            connection.set_search_path(connection.users_search_path)
            self.default_schemas = self._names(_SEARCH_PATH)
            connection.set_search_path("pg_catalog")
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def _names(self, sql: str, *values: str) -> list[str]:
        return [name for (name,) in self._connection.execute(sql, values)]

    def fit_name(self, name: str) -> str:
        return fit_name(name)

    def column_names(self, description: Description) -> Sequence[str]:
        return list(PostgresTable(description).columns.values())

    def schemas(self) -> list[str]:
        return self._names("SELECT nspname::text FROM pg_namespace")

    def tables_in(self, schema: str) -> list[str]:
        return self._names(_TABLES, schema)

    def column_types(self, table: StoredTable) -> dict[str, str]:
        return dict(self._connection.execute(_COLUMNS, [_quoted(table)]).fetchall())

    def reading(self, column: str, column_type: str, portable: pa.DataType) -> ColumnReading | None:
        value = quote_name(column)
        if column_type.endswith("[]"):
            return ColumnReading(f"array_to_json({value})::text", pa.string(), Storage.LIST)
        if _SHORT_BITS.fullmatch(column_type):
            return ColumnReading(f"lpad({value}::text, 64, '0')::bit(64)::bigint", pa.uint64())
        known = _READINGS.get(_SIZE.sub("", column_type))
        if known is None:
            return None
        if known.arrow_type == UTC_TIME and is_calendar(portable) and portable != UTC_TIME:
            # The source's times have no zone, so they must be what this user's queries show.
            zone = self._users_time_zone
            return ColumnReading(f"{value}::timestamp", pa.timestamp("us"), time_zone=zone)
        return ColumnReading(known.sql.format(value), known.arrow_type, known.storage)

    def scan(
        self, table: StoredTable, readings: Sequence[ColumnReading], description: Description
    ) -> Generator[list[pa.Array], None, None]:
        query = f"SELECT {select_list(readings)} FROM {_quoted(table)}"
        return copy_out(self._connection, query, [reading.arrow_type for reading in readings])


def _quoted(table: StoredTable) -> str:
    return ".".join(map(quote_name, table))
