"""The databases that tables are loaded into."""

from os import fspath
from typing import TYPE_CHECKING

from sqlnorm.errors import UsageError
from sqlnorm.mysql_text import MYSQL_SCHEMES
from sqlnorm.options import Location, Options

if TYPE_CHECKING:
    from sqlnorm.databases.base import Database


def connect(
    into: Location, options: Options, db_schema: str | None = None, engine: str | None = None
) -> "Database":
    """Only the one driver is imported."""
    address = fspath(into)
    is_mysql = address.startswith(MYSQL_SCHEMES)
    if engine and not is_mysql:
        raise UsageError("--engine is for MySQL.")
    if is_mysql:
        from sqlnorm.databases.mysql import Mysql

        if db_schema:
            raise UsageError("MySQL has no schemas. Name another database in --into.")
        return Mysql(address, options, engine)
    if address.startswith(("postgresql://", "postgres://")):
        from sqlnorm.databases.postgres import Postgres

        return Postgres(address, options, db_schema)
    if address.endswith((".duckdb", ".ddb")) and "://" not in address:
        from sqlnorm.databases.duckdb import Duckdb

        return Duckdb(address, options, db_schema)
    raise UsageError("--into takes postgresql://..., mysql://... or FILE.duckdb.")
