"""MySQL's SQL for foreign keys.

A key is ours if its table's record describes it, or if we had to name it. In the conditions here,
`k` is a row of information_schema.referential_constraints, and `u` is one of key_column_usage.
"""

import hashlib
from collections.abc import Iterable

from sqlnorm.dialects.foreign_keys import Constraint, referenced_columns
from sqlnorm.dialects.mysql import quote_name, quote_text
from sqlnorm.model.table import ForeignKey, Table

_SUBSTITUTE_PREFIX = "sqlnorm_fk_"
_LONGEST_NAME = 64
# Records of version 1 have no `description`, and then that name means the NULL here.
_KEYS = "(SELECT NULL AS description) version_1 JOIN information_schema.referential_constraints k"
_KEY_COLUMNS = (
    f"{_KEYS} JOIN information_schema.key_column_usage u "
    "ON BINARY u.constraint_schema = k.constraint_schema "
    "AND BINARY u.table_name = k.table_name AND BINARY u.constraint_name = k.constraint_name "
    "AND u.referenced_table_name IS NOT NULL"
)


def quote_table(database: str | None, table: str) -> str:
    """A table's name as SQL, after its database if one is given."""
    return ".".join(map(quote_name, filter(None, (database, table))))


def constraint_for(
    key: ForeignKey, child: Table, parent: Table | None, quoted: tuple[str, str]
) -> Constraint:
    """A key in MySQL's terms. `quoted` has the names of the child and of the parent."""
    is_too_long = len(key.name) > _LONGEST_NAME
    return Constraint(
        table=child.name,
        name=substitute_name(child.name, key.name) if is_too_long else key.name,
        child=quoted[0],
        columns=tuple(map(quote_name, key.columns)),
        parent=quoted[1],
        parent_columns=tuple(map(quote_name, referenced_columns(key, parent))),
        on_delete=key.on_delete,
        on_update=key.on_update,
    )


def substitute_name(table: str, name: str) -> str:
    """The name for a key that cannot have its own, which must be unique in its database."""
    return _SUBSTITUTE_PREFIX + hashlib.sha256(f"{table}/{name}".encode()).hexdigest()[:16]


def add_key(constraint: Constraint) -> str:
    """The statement that adds a key. With foreign_key_checks off, it does not copy the table."""
    definition = constraint.definition("RESTRICT")
    return (
        f"ALTER TABLE {constraint.child} ADD CONSTRAINT {quote_name(constraint.name)} {definition}"
    )


def drop_key(constraint: Constraint) -> str:
    """The statement that drops a key."""
    return f"ALTER TABLE {constraint.child} DROP FOREIGN KEY {quote_name(constraint.name)}"


def _is_same_table(one: str, other: str) -> str:
    sides = (f"if(@@lower_case_table_names, lower({each}), {each})" for each in (one, other))
    return " = ".join(f"BINARY {side}" for side in sides)


def _one_spelling(actions: str) -> str:
    """These two actions mean the same, and servers report one for the other."""
    return f"replace({actions}, 'NO ACTION', 'RESTRICT')"


def is_ours(records: str | None) -> str:
    """The condition that sqlnorm made a key. `records` names its table of records, if it exists."""
    has_our_name = f"locate('{_SUBSTITUTE_PREFIX}', k.constraint_name) = 1"
    if records is None:
        return has_our_name
    return f"""({has_our_name} OR k.constraint_schema = database() AND EXISTS (
  SELECT 1 FROM {records} r WHERE {_is_same_table("r.table_name", "k.table_name")}
    AND locate('"no_constraints"', r.options) = 0
    AND json_contains({_one_spelling("description")}, json_object('name', k.constraint_name,
      'on_delete', {_one_spelling("k.delete_rule")}, 'on_update', {_one_spelling("k.update_rule")}),
      '$.table.foreign_keys')))"""


def any_key(condition: str) -> str:
    """The condition that some key meets a condition."""
    return f"EXISTS (SELECT 1 FROM {_KEYS} WHERE {condition})"


def refers_to(table: str) -> str:
    """The condition that a key refers to a table of this database."""
    is_parent = _is_same_table("k.referenced_table_name", quote_text(table))
    return f"(k.unique_constraint_schema = database() AND {is_parent})"


def is_around(table: str) -> str:
    """The condition that a key is from or to a table of this database."""
    is_child = _is_same_table("k.table_name", quote_text(table))
    return f"(k.constraint_schema = database() AND {is_child} OR {refers_to(table)})"


def _quoted(name: str) -> str:
    return f"'`', replace(u.{name}, '`', '``'), '`'"


def keys_around(tables: Iterable[str], records: str | None) -> str:
    """A query for the keys from and to these tables, with a row for each column of a key."""
    return f"""
    SELECT k.constraint_schema, k.table_name, k.constraint_name, u.referenced_table_schema,
        k.referenced_table_name, k.delete_rule, k.update_rule, {is_ours(records)},
        u.column_name, u.referenced_column_name
    FROM {_KEY_COLUMNS} WHERE {" OR ".join(map(is_around, tables)) or "FALSE"}
    ORDER BY BINARY k.constraint_schema, BINARY k.table_name, BINARY k.constraint_name,
        u.ordinal_position"""


def sum_of_orphans(condition: str) -> str:
    """A subquery for SQL that adds up the orphans of the keys that meet a condition, or NULL."""
    own, theirs = _quoted("column_name"), _quoted("referenced_column_name")
    return f"""(SELECT group_concat(counting SEPARATOR ' + ') FROM (SELECT concat(
    '(SELECT count(*) FROM ', max(concat({_quoted("table_schema")}, '.', {_quoted("table_name")})),
    ' c WHERE ', group_concat('c.', {own}, ' IS NOT NULL' SEPARATOR ' AND '),
    ' AND NOT EXISTS (SELECT 1 FROM ',
    max(concat({_quoted("referenced_table_schema")}, '.', {_quoted("referenced_table_name")})),
    ' p WHERE ', group_concat('p.', {theirs}, ' = c.', {own} SEPARATOR ' AND '), '))') AS counting
  FROM {_KEY_COLUMNS} WHERE {condition}
  GROUP BY BINARY k.constraint_schema, BINARY k.table_name, BINARY k.constraint_name) each_key)"""
