"""Applying change sets in DuckDB."""

from sqlnorm import duck
from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.databases.base_apply import Applier
from sqlnorm.databases.duckdb import Duckdb
from sqlnorm.duck import quote_name

_STAGING = "temp.sqlnorm_changes"


class DuckdbApplier(Applier):
    """Applies change sets to tables in DuckDB."""

    def __init__(self, database: Duckdb) -> None:
        self._database = database

    def apply_rows(self, changes: ChangeSet) -> int:
        header, table = changes.header, self._database.quoted(changes.table)
        op, columns = quote_name(header.op_column), ", ".join(map(quote_name, header.columns))
        key = " AND ".join(f"t.{name} = c.{name}" for name in map(quote_name, header.key))
        self._database.run(f"CREATE TEMP TABLE sqlnorm_changes ({duck.columns_of(header.schema)})")
        self._database.insert(_STAGING, changes.batches(self._database.options.progress))
        ((deleted,),) = self._database.run(
            f"DELETE FROM {table} t USING {_STAGING} c WHERE {key} AND c.{op} <> 'insert'"
        )
        self._database.run(
            f"INSERT INTO {table} BY NAME SELECT {columns} FROM {_STAGING} WHERE {op} <> 'delete'"
        )
        self._database.run(f"DROP TABLE {_STAGING}")
        return int(deleted)

    def after_changes(self, changes: ChangeSet) -> None:
        self._database.define_views(changes.table)
