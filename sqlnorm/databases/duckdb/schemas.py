"""The schemas of a DuckDB file."""

from sqlnorm.changes.records import RECORDS
from sqlnorm.databases.base.schemas import Schemas
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.duckdb.catalog import IN_FILE, IN_SCHEMA


class DuckdbSchemas(Schemas[Target]):
    """A schema is created together with its first table."""

    def names(self) -> list[str]:
        rows = self.home.execute(f"SELECT schema_name FROM duckdb_schemas() WHERE {IN_FILE}")
        return [name for (name,) in rows]

    def with_records(self) -> list[str]:
        sql = f"SELECT schema_name FROM duckdb_tables() WHERE {IN_FILE} AND table_name = ?"
        return [name for (name,) in self.home.execute(sql, [RECORDS])]

    def tables_in(self, name: str) -> list[str]:
        sql = f"SELECT table_name FROM duckdb_tables() WHERE {IN_SCHEMA}"
        return [table for (table,) in self.home.execute(sql, [name])]

    def is_reserved(self, name: str) -> bool:
        return name.lower() in ("information_schema", "pg_catalog")
