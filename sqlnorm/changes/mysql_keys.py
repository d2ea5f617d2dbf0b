"""The SQL that tells our foreign keys in MySQL from the user's, and changes rows across them.

A key is ours if its table's record describes it, or if we had to name it. In these statements `k`
is a row of information_schema.referential_constraints, and `u` is one of key_column_usage.
"""

from sqlnorm.changes.records import RECORDS
from sqlnorm.dialects.mysql import quote_text
from sqlnorm.dialects.mysql_keys import SUBSTITUTE_PREFIX

# Records of version 1 have no `description`, and then that name means the NULL here.
KEYS = "(SELECT NULL AS description) version_1 JOIN information_schema.referential_constraints k"
KEY_COLUMNS = (
    f"{KEYS} JOIN information_schema.key_column_usage u "
    "ON BINARY u.constraint_schema = k.constraint_schema "
    "AND BINARY u.table_name = k.table_name AND BINARY u.constraint_name = k.constraint_name "
    "AND u.referenced_table_name IS NOT NULL"
)


def _is_same_table(one: str, other: str) -> str:
    sides = (f"if(@@lower_case_table_names, lower({each}), {each})" for each in (one, other))
    return " = ".join(f"BINARY {side}" for side in sides)


def _one_spelling(actions: str) -> str:
    """These two actions mean the same, and servers report one for the other."""
    return f"replace({actions}, 'NO ACTION', 'RESTRICT')"


HAS_OUR_NAME = f"locate('{SUBSTITUTE_PREFIX}', k.constraint_name) = 1"
IS_OURS = f"""({HAS_OUR_NAME} OR k.constraint_schema = database() AND EXISTS (
  SELECT 1 FROM {RECORDS} r WHERE {_is_same_table("r.table_name", "k.table_name")}
    AND locate('"no_constraints"', r.options) = 0
    AND json_contains({_one_spelling("description")}, json_object('name', k.constraint_name,
      'on_delete', {_one_spelling("k.delete_rule")}, 'on_update', {_one_spelling("k.update_rule")}),
      '$.table.foreign_keys')))"""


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


def sum_of_orphans(condition: str) -> str:
    """A subquery for SQL that adds up the orphans of the keys that meet a condition, or NULL."""
    own, theirs = _quoted("column_name"), _quoted("referenced_column_name")
    return f"""(SELECT group_concat(counting SEPARATOR ' + ') FROM (SELECT concat(
    '(SELECT count(*) FROM ', max(concat({_quoted("table_schema")}, '.', {_quoted("table_name")})),
    ' c WHERE ', group_concat('c.', {own}, ' IS NOT NULL' SEPARATOR ' AND '),
    ' AND NOT EXISTS (SELECT 1 FROM ',
    max(concat({_quoted("referenced_table_schema")}, '.', {_quoted("referenced_table_name")})),
    ' p WHERE ', group_concat('p.', {theirs}, ' = c.', {own} SEPARATOR ' AND '), '))') AS counting
  FROM {KEY_COLUMNS} WHERE {condition}
  GROUP BY BINARY k.constraint_schema, BINARY k.table_name, BINARY k.constraint_name) each_key)"""
