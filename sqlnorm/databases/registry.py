"""The supported kinds of database: which one an address names, and the classes for each.

Drivers are slow to import. So the classes are listed by name, and imported on first use.
"""

import re
from os import fspath
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlnorm.databases.files import kind_of_file
from sqlnorm.dialects.mysql import MYSQL_SCHEMES
from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.messages import printable
from sqlnorm.model.description import Description
from sqlnorm.options import DdlOptions, Location
from sqlnorm.runtime.workspace import Workspace

if TYPE_CHECKING:
    from sqlnorm.databases.base.append import Appender
    from sqlnorm.databases.base.apply import Applier
    from sqlnorm.databases.base.load_queue import LoadQueue
    from sqlnorm.databases.base.read_back import TableScanner
    from sqlnorm.databases.base.snapshot import Snapshot
    from sqlnorm.databases.base.target import Target


class _Kind(NamedTuple):
    """One kind of database. Each class is given as MODULE:CLASS, relative to this package."""

    target: str
    snapshot: str
    scanner: str
    applier: str
    load_queue: str = "base.load_queue:LoadQueue"
    appender: str = "base.append:Appender"
    schemes: tuple[str, ...] = ()  # How a server's addresses begin. A database file has none.
    refusal_of_schema: str | None = None  # The error for --db-schema, if it has no schemas.


_KINDS = {
    "postgres": _Kind(
        "postgres.target:PostgresTarget",
        "postgres.snapshot:PostgresSnapshot",
        "postgres.read_back:PostgresScanner",
        "postgres.apply:PostgresApplier",
        load_queue="postgres.load_queue:PostgresLoadQueue",
        appender="postgres.append:PostgresAppender",
        schemes=("postgresql://", "postgres://"),
    ),
    "mysql": _Kind(
        "mysql.target:MysqlTarget",
        "mysql.snapshot:MysqlSnapshot",
        "mysql.read_back:MysqlScanner",
        "mysql.apply:MysqlApplier",
        appender="mysql.append:MysqlAppender",
        schemes=MYSQL_SCHEMES,
        refusal_of_schema="MySQL has no schemas. Leave out --db-schema, and name the database.",
    ),
    "duckdb": _Kind(
        "duckdb.target:DuckdbTarget",
        "duckdb.snapshot:DuckdbSnapshot",
        "duckdb.read_back:DuckdbScanner",
        "duckdb.apply:DuckdbApplier",
    ),
    "sqlite": _Kind(
        "sqlite.target:SqliteTarget",
        "sqlite.snapshot:SqliteSnapshot",
        "sqlite.read_back:SqliteScanner",
        "sqlite.apply:SqliteApplier",
        refusal_of_schema="SQLite has no schemas. Leave out --db-schema.",
    ),
}


def connect(
    into: Location,
    workspace: Workspace,
    ddl: DdlOptions,
    db_schema: str | None = None,
    engine: str | None = None,
) -> "Target":
    """Connect to the database that an address or a file name refers to."""
    address = fspath(into)
    kind = _kind_of(address, "--into", db_schema)
    if engine and kind is not _KINDS["mysql"]:
        raise UsageError("--engine applies only to MySQL and MariaDB. Leave it out.")
    if workspace.resources.jobs and kind is not _KINDS["postgres"]:
        raise UsageError("--jobs applies only to Postgres. Leave it out.")
    options = {name: value for name, value in [("schema", db_schema), ("engine", engine)] if value}
    target: Target = _create(kind.target, address, workspace, ddl, **options)
    return target


def open_snapshot(against: Location, workspace: Workspace, db_schema: str | None) -> "Snapshot":
    """Connect to a database that exists, in a way that cannot change it."""
    address = fspath(against)
    kind = _kind_of(address, "--against", db_schema)
    if not kind.schemes and not Path(address).is_file():
        raise DatabaseError(f"there is no file {printable(address)} to compare with.")
    snapshot: Snapshot = _create(kind.snapshot, address, workspace)
    return snapshot


def load_queue_for(target: "Target") -> "LoadQueue":
    """An empty queue of tables to load into the target."""
    queue: LoadQueue = _create(_KINDS[target.dialect].load_queue, target)
    return queue


def appender_for(target: "Target") -> "Appender":
    """An appender for the tables of one load."""
    appender: Appender = _create(_KINDS[target.dialect].appender, target)
    return appender


def scanner_for(target: "Target", description: Description) -> "TableScanner":
    """A scanner for the described table, which must exist in the target."""
    scanner: TableScanner = _create(_KINDS[target.dialect].scanner, target, description)
    return scanner


def applier_for(target: "Target") -> "Applier":
    """An applier for the target's tables."""
    applier: Applier = _create(_KINDS[target.dialect].applier, target)
    return applier


def _create(class_name: str, *arguments: object, **options: object) -> Any:
    return resolve_name(f"{__package__}.{class_name}")(*arguments, **options)


def _kind_of(address: str, option: str, db_schema: str | None) -> _Kind:
    """The kind of database at an address, which was given as the value of `option`."""
    kind = next((each for each in _KINDS.values() if address.startswith(each.schemes)), None)
    if "://" not in address and (name := kind_of_file(Path(address))):
        kind = _KINDS[name]
    if kind is None:
        raise UsageError(
            f"{option} {_safe_start(address)} is not a supported database. "
            "Use postgresql://..., mysql://..., FILE.duckdb or FILE.sqlite."
        )
    if db_schema and kind.refusal_of_schema:
        raise UsageError(kind.refusal_of_schema)
    return kind


def _safe_start(address: str) -> str:
    """An address of unknown form, up to where a password might begin.

    >>> _safe_start("x.mdb"), _safe_start("mssql://me:secret@host"), _safe_start("pwd=secret")
    ('x.mdb', 'mssql:...', 'pwd=...')
    """
    return re.sub(r"([:=?@]).+", r"\1...", address, flags=re.DOTALL)
