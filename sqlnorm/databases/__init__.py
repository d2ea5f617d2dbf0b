"""The databases that tables are loaded into."""

import re
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING

from sqlnorm.databases.files import kind_of_file
from sqlnorm.dialects.mysql import MYSQL_SCHEMES
from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.messages import printable
from sqlnorm.options import DdlOptions, Location
from sqlnorm.runtime.workspace import Workspace

if TYPE_CHECKING:
    from sqlnorm.databases.base import Target
    from sqlnorm.databases.base_snapshot import Snapshot

_POSTGRES_SCHEMES = ("postgresql://", "postgres://")
_NO_SCHEMAS_IN_MYSQL = "MySQL has no schemas. Leave out --db-schema, and name the database."
_NO_SCHEMAS_IN_SQLITE = "SQLite has no schemas. Leave out --db-schema."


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
    is_postgres = address.startswith(_POSTGRES_SCHEMES)
    if workspace.resources.jobs and not is_postgres:
        raise UsageError("--jobs applies only to Postgres. Leave it out.")
    if is_mysql:
        from sqlnorm.databases.mysql.target import MysqlTarget

        if db_schema:
            raise UsageError(_NO_SCHEMAS_IN_MYSQL)
        return MysqlTarget(address, workspace, ddl, engine)
    if is_postgres:
        from sqlnorm.databases.postgres.target import PostgresTarget

        return PostgresTarget(address, workspace, ddl, db_schema)
    kind = None if "://" in address else kind_of_file(Path(address))
    if kind == "sqlite":
        from sqlnorm.databases.sqlite.target import SqliteTarget

        if db_schema:
            raise UsageError(_NO_SCHEMAS_IN_SQLITE)
        return SqliteTarget(address, workspace, ddl)
    if kind == "duckdb":
        from sqlnorm.databases.duckdb.target import DuckdbTarget

        return DuckdbTarget(address, workspace, ddl, db_schema)
    raise _unsupported("--into", address)


def open_snapshot(against: Location, workspace: Workspace, db_schema: str | None) -> "Snapshot":
    """Connect to a database that exists, in a way that cannot change it."""
    address = fspath(against)
    if address.startswith(MYSQL_SCHEMES):
        from sqlnorm.databases.mysql.snapshot import MysqlSnapshot

        if db_schema:
            raise UsageError(_NO_SCHEMAS_IN_MYSQL)
        return MysqlSnapshot(address)
    if address.startswith(_POSTGRES_SCHEMES):
        from sqlnorm.databases.postgres.snapshot import PostgresSnapshot

        return PostgresSnapshot(address)
    kind = None if "://" in address else kind_of_file(Path(address))
    if kind is None:
        raise _unsupported("--against", address)
    if not Path(address).is_file():
        raise DatabaseError(f"there is no file {printable(address)} to compare with.")
    if kind == "sqlite":
        from sqlnorm.databases.sqlite.snapshot import SqliteSnapshot

        if db_schema:
            raise UsageError(_NO_SCHEMAS_IN_SQLITE)
        return SqliteSnapshot(Path(address))
    from sqlnorm.databases.duckdb.snapshot import DuckdbSnapshot

    return DuckdbSnapshot(Path(address), workspace)


def _unsupported(option: str, address: str) -> UsageError:
    return UsageError(
        f"{option} {_safe_start(address)} is not a supported database. "
        "Use postgresql://..., mysql://..., FILE.duckdb or FILE.sqlite."
    )


def _safe_start(address: str) -> str:
    """An address of unknown form, up to where a password might begin.

    >>> _safe_start("x.mdb"), _safe_start("mssql://me:secret@host"), _safe_start("pwd=secret")
    ('x.mdb', 'mssql:...', 'pwd=...')
    """
    return re.sub(r"([:=?@]).+", r"\1...", address, flags=re.DOTALL)
