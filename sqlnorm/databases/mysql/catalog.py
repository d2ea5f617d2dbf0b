"""What a MySQL server says about its tables and settings, and the refusals that follow from it."""

from typing import NamedTuple

from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql.keys import MysqlKeys
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named

_TABLE = """
    SELECT t.table_name, t.table_type, t.engine, e.transactions = 'YES' AND t.engine != 'Aria'
    FROM information_schema.tables t LEFT JOIN information_schema.engines e USING (engine)
    WHERE t.table_schema = database() AND t.table_name = %s
"""
_KEY_SETTINGS = """
    SHOW VARIABLES WHERE variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key',
        'sql_generate_invisible_primary_key', 'default_storage_engine')
"""
_TRIGGERS = """
    SELECT trigger_name FROM information_schema.triggers
    WHERE event_object_schema = database() AND BINARY event_object_table = %s
"""


class TableInfo(NamedTuple):
    """What information_schema says about a table or a view."""

    table_type: str
    engine: str | None
    can_roll_back: bool


def find_table(target: Target, table: str) -> TableInfo | None:
    """The table or view of this name, or None if there is none."""
    for name, table_type, engine, can_roll_back in target.execute(_TABLE, [table]):
        if target.table_key(name) == target.table_key(table):
            return TableInfo(table_type, engine, bool(can_roll_back))
    return None


def setting_that_requires_keys(target: Target) -> str | None:
    """The setting that makes the server refuse a table without a primary key, if one is on."""
    settings = dict(target.execute(_KEY_SETTINGS))
    enabled = {name for name, value in settings.items() if value == "ON"}
    is_innodb = (target.engine or settings["default_storage_engine"]).lower() == "innodb"
    if is_innodb and "sql_generate_invisible_primary_key" in enabled:
        return None
    if is_innodb and "innodb_force_primary_key" in enabled:
        return "innodb_force_primary_key"
    return "sql_require_primary_key" if "sql_require_primary_key" in enabled else None


def triggers_of(target: Target, table: str) -> list[str]:
    """The names of a table's triggers."""
    return [name for (name,) in target.execute(_TRIGGERS, [table])]


def require_replaceable(target: Target, keys: MysqlKeys, table: str) -> None:
    """Refuse a view, or a table whose triggers or incoming foreign keys a swap would lose."""
    info = find_table(target, table)
    if info and info.table_type != "BASE TABLE":
        raise DatabaseError(
            f"cannot replace {named(table)}: it is not a plain table. Drop or rename it first."
        )
    dependents = [f"the trigger {name}" for name in triggers_of(target, table)]
    for constraint, is_ours, _ in keys.present([table]):
        if not is_ours and target.table_key(constraint.child) != target.table_key(
            quote_name(table)
        ):
            dependents.append(f"the foreign key {constraint.name} of {constraint.table}")
    if dependents:
        raise DatabaseError(
            f"cannot replace {named(table)}, which would lose or break: "
            f"{'; '.join(dependents)}. Drop them first."
        )


def require_rollback(target: Target, table: str, action: str) -> None:
    """Refuse a table whose engine has no transactions. `action` is a verb, for the message."""
    info = find_table(target, table)
    if info is None:
        raise DatabaseError(f"cannot {action} {named(table)}: there is no such table.")
    if not info.can_roll_back:
        raise DatabaseError(
            f"cannot {action} {named(table)}: its engine, {info.engine}, cannot roll back, "
            "so a failure would leave only some of the rows. Use InnoDB."
        )
