"""Applying change sets in DuckDB. In the SQL, `t` is the table and `c` is the staged changes."""

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.header import DELETE, INSERT, ChangeSetHeader
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.duckdb.target import DuckdbTarget
from sqlnorm.dialects.duckdb import column_definitions, quote_name

_STAGING = "temp.sqlnorm_changes"
_UPDATED = "temp.sqlnorm_updated"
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


class DuckdbApplier(Applier):
    """Applies change sets to tables in DuckDB."""

    def __init__(self, target: DuckdbTarget) -> None:
        self._target = target

    def has_triggers(self, changes: ChangeSet) -> bool:
        return bool(self._target.execute(_TRIGGERS, [self._target.quote_table(changes.table)]))

    def stage(self, changes: ChangeSet) -> str:
        target, header = self._target, changes.header
        target.execute(f"CREATE TEMP TABLE {_STAGING} ({column_definitions(header.schema)})")
        target.insert(_STAGING, changes.batches(target.progress))
        table = target.quote_table(changes.table)
        return f"SELECT t.* FROM {table} t, {_STAGING} c WHERE {_is_replaced(header)}"

    def replace_rows(self, changes: ChangeSet) -> None:
        target, header = self._target, changes.header
        table, op = target.quote_table(changes.table), quote_name(header.op_column)
        stored = [name for (name,) in target.execute(_STORED_COLUMNS, [table])]
        ours = [f"c.{quote_name(name)}" for name in header.columns]
        added = [f"t.{quote_name(name)}" for name in stored if name not in header.columns]
        target.execute(
            f"CREATE TEMP TABLE {_UPDATED} AS SELECT {', '.join(ours + added)} "
            f"FROM {table} t, {_STAGING} c WHERE {_is_replaced(header)} AND c.{op} <> '{DELETE}'"
        )
        target.execute(f"DELETE FROM {table} t USING {_STAGING} c WHERE {_is_replaced(header)}")
        target.execute(f"INSERT INTO {table} BY NAME FROM {_UPDATED}")
        target.execute(
            f"INSERT INTO {table} BY NAME "
            f"SELECT {', '.join(ours)} FROM {_STAGING} c WHERE {op} = '{INSERT}'"
        )
        target.execute(f"DROP TABLE {_STAGING}; DROP TABLE {_UPDATED}")

    def before_commit(self, table: str) -> None:
        self._target.define_views(table)


def _is_replaced(header: ChangeSetHeader) -> str:
    """The condition that the change `c` updates or deletes the row `t`."""
    same_key = " AND ".join(f"t.{name} = c.{name}" for name in map(quote_name, header.key))
    return f"{same_key} AND c.{quote_name(header.op_column)} <> '{INSERT}'"
