"""Applying change sets in DuckDB."""

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base.apply import STAGING, FileApplier, is_replaced
from sqlnorm.databases.duckdb.target import DuckdbTarget
from sqlnorm.dialects.duckdb import column_definitions

# Whether a row of the catalog is about the table whose quoted, full name is the parameter.
_IS_THIS_TABLE = """lower(?) = lower(concat_ws('.',
    '"' || replace(database_name, '"', '""') || '"',
    '"' || replace(schema_name, '"', '""') || '"',
    '"' || replace(table_name, '"', '""') || '"'))"""
_STORED_COLUMNS = (
    f"SELECT column_name FROM duckdb_columns() WHERE NOT is_generated AND {_IS_THIS_TABLE}"
)
_TRIGGERS = (
    f"SELECT 1 FROM duckdb_triggers() WHERE event_manipulation <> 'UPDATE' AND {_IS_THIS_TABLE}"
)


class DuckdbApplier(FileApplier):
    """Applies change sets to tables in DuckDB."""

    _target: DuckdbTarget

    def __init__(self, target: DuckdbTarget) -> None:
        self._target = target

    def has_triggers(self, changes: ChangeSet) -> bool:
        return bool(self._target.execute(_TRIGGERS, [self._target.quote_table(changes.table)]))

    def _fill_staging(self, changes: ChangeSet) -> None:
        target, schema = self._target, changes.header.schema
        target.execute(f"CREATE TEMP TABLE {STAGING} ({column_definitions(schema)})")
        target.insert(STAGING, changes.batches(target.progress))

    def _stored_columns(self, table: str) -> list[str]:
        rows = self._target.execute(_STORED_COLUMNS, [self._target.quote_table(table)])
        return [name for (name,) in rows]

    def _delete_replaced(self, changes: ChangeSet) -> None:
        table, condition = self._target.quote_table(changes.table), is_replaced(changes.header)
        self._target.execute(f"DELETE FROM {table} t USING {STAGING} c WHERE {condition}")

    def before_commit(self, table: str) -> None:
        self._target.define_views(table)
