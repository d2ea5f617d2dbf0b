"""The classes that queue loads, read a table back and apply change sets, for each kind of target.

They are given by name and imported on first use, so that only one database driver is imported.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from sqlnorm.databases.base import Target
from sqlnorm.databases.base_append import Appender
from sqlnorm.databases.base_load import LoadQueue
from sqlnorm.databases.base_read import TableScanner
from sqlnorm.model.description import Description

if TYPE_CHECKING:
    from sqlnorm.databases.base_apply import Applier


class _Classes(NamedTuple):
    scanner: str  # MODULE:CLASS of a TableScanner.
    applier: str  # MODULE:CLASS of an Applier.
    load_queue: str = "sqlnorm.databases.base_load:LoadQueue"
    appender: str = "sqlnorm.databases.base_append:Appender"


_BY_DIALECT = {
    "postgres": _Classes(
        "sqlnorm.databases.postgres.read_back:PostgresScanner",
        "sqlnorm.databases.postgres.apply:PostgresApplier",
        "sqlnorm.databases.postgres.load_queue:PostgresLoadQueue",
        "sqlnorm.databases.postgres.append:PostgresAppender",
    ),
    "mysql": _Classes(
        "sqlnorm.databases.mysql.read_back:MysqlScanner",
        "sqlnorm.databases.mysql.apply:MysqlApplier",
        appender="sqlnorm.databases.mysql.append:MysqlAppender",
    ),
    "duckdb": _Classes(
        "sqlnorm.databases.duckdb.read_back:DuckdbScanner",
        "sqlnorm.databases.duckdb.apply:DuckdbApplier",
    ),
    "sqlite": _Classes(
        "sqlnorm.databases.sqlite.read_back:SqliteScanner",
        "sqlnorm.databases.sqlite.apply:SqliteApplier",
    ),
}


def load_queue_for(target: Target) -> LoadQueue:
    """An empty queue of tables to load into the target."""
    queue: LoadQueue = resolve_name(_BY_DIALECT[target.dialect].load_queue)(target)
    return queue


def appender_for(target: Target) -> Appender:
    """An appender for the tables of one load."""
    appender: Appender = resolve_name(_BY_DIALECT[target.dialect].appender)(target)
    return appender


def scanner_for(target: Target, description: Description) -> TableScanner:
    """A scanner for the described table, which must exist in the target."""
    scanner: TableScanner = resolve_name(_BY_DIALECT[target.dialect].scanner)(target, description)
    return scanner


def applier_for(target: Target) -> "Applier":
    """An applier for the target's tables."""
    applier: Applier = resolve_name(_BY_DIALECT[target.dialect].applier)(target)
    return applier
