"""Names a table's rules that a dialect cannot carry, each with the MySQL statement that adds it."""

from sqlnorm.dialects import mysql
from sqlnorm.dialects.mysql import quote_name, quote_text
from sqlnorm.dialects.mysql_equivalents import Speller
from sqlnorm.left_out import LeftOut
from sqlnorm.model.table import (
    Check,
    Column,
    ExpressionIndex,
    ForeignKey,
    Index,
    SpecialIndex,
    Table,
)

NO_CONSTRAINTS = "--no-constraints asks for bare tables"


def rule(kind: str, name: str | None, table: Table, reason: str, clause: str) -> LeftOut:
    """Anything that a clause of ALTER TABLE adds to a table."""
    return LeftOut(kind, name, table.name, reason, f"ALTER TABLE {quote_name(table.name)} {clause}")


def column_rule(kind: str, table: Table, column: Column, reason: str) -> LeftOut:
    """Any attribute of a column. Its statement has the column's whole definition."""
    definition = mysql.column_as_declared(column, table, Speller())
    return rule(kind, column.name, table, reason, f"MODIFY {definition}")


def default(table: Table, column: Column, reason: str) -> LeftOut:
    """The expression that is a column's default."""
    return column_rule("default expression", table, column, reason)


def generation(table: Table, column: Column, reason: str) -> LeftOut:
    """The expression of a generated column."""
    return column_rule("generation expression", table, column, reason)


def comment(table: Table, column: Column | None, reason: str) -> LeftOut:
    """The comment on a column, or else the one on the table."""
    if column:
        return column_rule("comment", table, column, reason)
    return rule("comment", None, table, reason, f"COMMENT={quote_text(table.comment or '')}")


def check(table: Table, constraint: Check, reason: str) -> LeftOut:
    """A CHECK constraint."""
    name = constraint.name or constraint.column or constraint.expression
    return rule("check", name, table, reason, f"ADD {mysql.check_definition(constraint)}")


def index(table: Table, special: Index | SpecialIndex | ExpressionIndex, reason: str) -> LeftOut:
    """An index, which is usually FULLTEXT or SPATIAL, or on expressions."""
    if isinstance(special, Index):
        kind = "unique" if special.unique else "plain"
    else:
        kind = special.kind if isinstance(special, SpecialIndex) else "expression"
    clause = f"ADD {mysql.index_definition(special)}"
    return rule(f"{kind} index", special.name, table, reason, clause)


def foreign_key(table: Table, key: ForeignKey, reason: str) -> LeftOut:
    """A foreign key."""
    parent = ".".join(map(quote_name, filter(None, (key.parent_database, key.parent_table))))
    constraint = f"CONSTRAINT {quote_name(key.name)} " if key.name else ""
    clause = (
        f"ADD {constraint}FOREIGN KEY ({mysql.name_list(key.columns)}) "
        f"REFERENCES {parent} ({mysql.name_list(key.parent_columns)}) "
        f"ON DELETE {key.on_delete} ON UPDATE {key.on_update}"
    )
    return rule("foreign key", key.name or None, table, reason, clause)


def all_keys(table: Table, reason: str) -> list[LeftOut]:
    """All of a table's foreign keys."""
    return [foreign_key(table, key, reason) for key in table.foreign_keys]


def all_rules(table: Table, reason: str) -> list[LeftOut]:
    """All that a bare table lacks, apart from foreign keys."""
    table = table.with_valueless()
    rules = [check(table, constraint, reason) for constraint in table.checks]
    for column in table.columns:
        if column.generation:
            rules.append(generation(table, column, reason))
        if column.default_expression:
            rules.append(default(table, column, reason))
        if column.srid is not None:
            rules.append(column_rule("SRID", table, column, reason))
        if column.invisible:
            rules.append(column_rule("INVISIBLE attribute", table, column, reason))
        if column.comment:
            rules.append(comment(table, column, reason))
    if table.comment:
        rules.append(comment(table, None, reason))
    rules += [index(table, special, reason) for special in table.special_indexes]
    rules += [index(table, special, reason) for special in table.expression_indexes]
    return rules
