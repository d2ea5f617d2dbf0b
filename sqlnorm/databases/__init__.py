"""The databases that tables are loaded into."""

from os import fspath
from typing import TYPE_CHECKING

from sqlnorm.dialects.mysql import MYSQL_SCHEMES
from sqlnorm.errors import UsageError
from sqlnorm.options import DdlOptions, Location
from sqlnorm.runtime.workspace import Workspace

if TYPE_CHECKING:
    from sqlnorm.databases.base import Target


def connect(
    into: Location,
    workspace: Workspace,
    ddl: DdlOptions,
    db_schema: str | None = None,
    engine: str | None = None,
) -> "Target":
    """Only the one driver is imported."""
    address = fspath(into)
    is_mysql = address.startswith(MYSQL_SCHEMES)
    if engine and not is_mysql:
        raise UsageError("--engine is for MySQL.")
    if is_mysql:
        from sqlnorm.databases.mysql.target import MysqlTarget

        if db_schema:
            raise UsageError("MySQL has no schemas. Name another database in --into.")
        return MysqlTarget(address, workspace, ddl, engine)
    if address.startswith(("postgresql://", "postgres://")):
        from sqlnorm.databases.postgres.target import PostgresTarget

        return PostgresTarget(address, workspace, ddl, db_schema)
    if address.endswith((".duckdb", ".ddb")) and "://" not in address:
        from sqlnorm.databases.duckdb.target import DuckdbTarget

        return DuckdbTarget(address, workspace, ddl, db_schema)
    raise UsageError("--into takes postgresql://..., mysql://... or FILE.duckdb.")
