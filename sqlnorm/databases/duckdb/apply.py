"""Applying change sets in DuckDB."""

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.header import DELETE, INSERT, Header
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.duckdb.target import DuckdbTarget
from sqlnorm.dialects.duckdb import column_definitions, quote_name

_STAGING = "temp.sqlnorm_changes"
_UPDATED = "temp.sqlnorm_updated"
_STORED_COLUMNS = """
    SELECT column_name FROM duckdb_columns()
    WHERE NOT is_generated AND lower(?) = lower(concat_ws('.',
        '"' || replace(database_name, '"', '""') || '"',
        '"' || replace(schema_name, '"', '""') || '"',
        '"' || replace(table_name, '"', '""') || '"'))
"""


class DuckdbApplier(Applier):
    """Applies change sets to tables in DuckDB."""

    def __init__(self, database: DuckdbTarget) -> None:
        self._database = database

    def stage(self, changes: ChangeSet) -> str:
        database, header = self._database, changes.header
        database.execute(f"CREATE TEMP TABLE {_STAGING} ({column_definitions(header.schema)})")
        database.insert(_STAGING, changes.batches(database.progress))
        table = database.quote_table(changes.table)
        return f"SELECT t.* FROM {table} t, {_STAGING} c WHERE {_is_replaced(header)}"

    def replace_rows(self, changes: ChangeSet) -> None:
        execute, header = self._database.execute, changes.header
        table, op = self._database.quote_table(changes.table), quote_name(header.op_column)
        ours = ", ".join(f"c.{quote_name(name)}" for name in header.columns)
        added = [
            name for (name,) in execute(_STORED_COLUMNS, [table]) if name not in header.columns
        ]
        kept = "".join(f", t.{quote_name(name)}" for name in added)
        execute(
            f"CREATE TEMP TABLE {_UPDATED} AS SELECT {ours}{kept} FROM {table} t, {_STAGING} c "
            f"WHERE {_is_replaced(header)} AND c.{op} <> '{DELETE}'"
        )
        execute(f"DELETE FROM {table} t USING {_STAGING} c WHERE {_is_replaced(header)}")
        execute(f"INSERT INTO {table} BY NAME FROM {_UPDATED}")
        execute(
            f"INSERT INTO {table} BY NAME SELECT {ours} FROM {_STAGING} c WHERE {op} = '{INSERT}'"
        )
        execute(f"DROP TABLE {_STAGING}; DROP TABLE {_UPDATED}")

    def after_changes(self, changes: ChangeSet) -> None:
        self._database.define_views(changes.table)


def _is_replaced(header: Header) -> str:
    """The condition that the change `c` updates or deletes the row `t`."""
    key = " AND ".join(f"t.{name} = c.{name}" for name in map(quote_name, header.key))
    return f"{key} AND c.{quote_name(header.op_column)} <> '{INSERT}'"
