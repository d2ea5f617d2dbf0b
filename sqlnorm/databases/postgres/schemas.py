"""The schemas of a Postgres database."""

import psycopg

from sqlnorm.changes.records import RECORDS
from sqlnorm.databases.base.schemas import Schemas
from sqlnorm.databases.base.target import Target
from sqlnorm.dialects.postgres import quote_name
from sqlnorm.dialects.script_schemas import is_reserved_in_postgres

_TABLES = """
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'f')
"""


class PostgresSchemas(Schemas[Target]):
    """A schema is created together with its first table."""

    def names(self) -> list[str]:
        return [name for (name,) in self.home.execute("SELECT nspname::text FROM pg_namespace")]

    def with_records(self) -> list[str]:
        rows = self.home.execute(f"SELECT nspname::text {_TABLES} AND relname = %s", [RECORDS])
        return [name for (name,) in rows]

    def tables_in(self, name: str) -> list[str]:
        rows = self.home.execute(f"SELECT relname::text {_TABLES} AND nspname = %s", [name])
        return [table for (table,) in rows]

    def is_reserved(self, name: str) -> bool:
        return is_reserved_in_postgres(name)

    def _require_creatable(self, target: Target) -> None:
        with self.home.transaction():
            self.home.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(target.db_schema)}")
            raise psycopg.Rollback
