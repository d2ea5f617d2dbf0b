"""Applying change sets in DuckDB."""

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base.apply import STAGING, FileApplier, is_replaced
from sqlnorm.databases.duckdb.catalog import QUOTED_TABLE
from sqlnorm.databases.duckdb.target import DuckdbTarget
from sqlnorm.databases.duckdb.views import define_views
from sqlnorm.dialects.duckdb import column_definitions

# Whether a row of the catalog is about the table whose quoted, full name is the parameter.
_IS_THIS_TABLE = f"lower(?) = lower({QUOTED_TABLE})"
_STORED_COLUMNS = (
    f"SELECT column_name FROM duckdb_columns() WHERE NOT is_generated AND {_IS_THIS_TABLE}"
)
_TRIGGERS = (
    f"SELECT 1 FROM duckdb_triggers() WHERE event_manipulation <> 'UPDATE' AND {_IS_THIS_TABLE}"
)


class DuckdbApplier(FileApplier):
    """Applies change sets to tables in DuckDB."""

    _target: DuckdbTarget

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
        define_views(self._target, table)
