"""The databases of a MySQL server, which take the place of schemas."""

from contextlib import suppress
from typing import ClassVar

import pymysql

from sqlnorm.changes.records import RECORDS
from sqlnorm.databases.base.schemas import Schemas
from sqlnorm.databases.base.target import Target
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import Advice
from sqlnorm.table_filter import is_server_database


class MysqlSchemas(Schemas[Target]):
    """A database is created early, since CREATE DATABASE cannot be tried and rolled back."""

    noun = "database"
    advice: ClassVar[Advice] = {
        "database": "To put it into the database of the address, load it alone with --database."
    }

    def __init__(self, home: Target) -> None:
        super().__init__(home)
        self._created: list[str] = []

    def names(self) -> list[str]:
        rows = self.home.execute("SELECT schema_name FROM information_schema.schemata")
        return [name for (name,) in rows]

    def with_records(self) -> list[str]:
        sql = "SELECT table_schema FROM information_schema.tables WHERE table_name = %s"
        return [name for (name,) in self.home.execute(sql, [RECORDS])]

    def tables_in(self, name: str) -> list[str]:
        return [table for (table,) in self.home.execute(f"SHOW TABLES FROM {quote_name(name)}")]

    def is_reserved(self, name: str) -> bool:
        return is_server_database(name)

    def _require_creatable(self, target: Target) -> None:
        self.home.execute(f"CREATE DATABASE {quote_name(target.db_schema)}")
        self._created.append(target.db_schema)

    def drop_unused(self) -> None:
        with suppress(pymysql.Error):  # An empty database does no harm, if it has to stay.
            for name in self._created:
                if not self.tables_in(name):
                    self.home.execute(f"DROP DATABASE {quote_name(name)}")
