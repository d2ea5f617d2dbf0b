"""The databases that tables are loaded into."""

import re
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING

from sqlnorm.databases.files import kind_of_file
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
    """Connect to the database that an address or a file name stands for.

    Drivers are slow to import, so only the one that is needed is imported.
    """
    address = fspath(into)
    is_mysql = address.startswith(MYSQL_SCHEMES)
    if engine and not is_mysql:
        raise UsageError("--engine applies only to MySQL and MariaDB. Leave it out.")
    is_postgres = address.startswith(("postgresql://", "postgres://"))
    if workspace.resources.jobs and not is_postgres:
        raise UsageError("--jobs applies only to Postgres. Leave it out.")
    if is_mysql:
        from sqlnorm.databases.mysql.target import MysqlTarget

        if db_schema:
            raise UsageError("MySQL has no schemas. Leave out --db-schema, and name the database.")
        return MysqlTarget(address, workspace, ddl, engine)
    if is_postgres:
        from sqlnorm.databases.postgres.target import PostgresTarget

        return PostgresTarget(address, workspace, ddl, db_schema)
    kind = None if "://" in address else kind_of_file(Path(address))
    if kind == "sqlite":
        from sqlnorm.databases.sqlite.target import SqliteTarget

        if db_schema:
            raise UsageError("SQLite has no schemas. Leave out --db-schema.")
        return SqliteTarget(address, workspace, ddl)
    if kind == "duckdb":
        from sqlnorm.databases.duckdb.target import DuckdbTarget

        return DuckdbTarget(address, workspace, ddl, db_schema)
    raise UsageError(
        f"--into {_safe_start(address)} is not a supported database. "
        "Use postgresql://..., mysql://..., FILE.duckdb or FILE.sqlite."
    )


def _safe_start(address: str) -> str:
    """An address of unknown form, up to where a password might begin.

    >>> _safe_start("x.mdb"), _safe_start("mssql://me:secret@host"), _safe_start("pwd=secret")
    ('x.mdb', 'mssql:...', 'pwd=...')
    """
    return re.sub(r"([:=?@]).+", r"\1...", address, flags=re.DOTALL)
