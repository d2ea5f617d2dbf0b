"""Reads CREATE TABLE, and the ALTER TABLE and CREATE INDEX statements that add to it."""

from copy import copy
from dataclasses import replace

from sqlnorm.dialects.mysql import quote_name
from sqlnorm.model.table import Table
from sqlnorm.sources.sql.ddl_columns import charset_of, setting_name, unless_default
from sqlnorm.sources.sql.row_faults import RESTORE
from sqlnorm.sources.sql.table_builder import (
    DEFAULT_SETTINGS,
    INDEXES,
    OTHER_CONSTRAINTS,
    SPECIAL_KINDS,
    DdlDetails,
    TableBuilder,
)
from sqlnorm.sources.sql.tokens import StatementError, Tokens
from sqlnorm.sources.sql.variables import SessionSettings

_HARMLESS_ALTERATIONS = (
    "DISABLE KEYS",
    "ENABLE KEYS",
    "ENGINE",
    "ROW_FORMAT",
    "COMMENT",
    "ALGORITHM",
    "LOCK",
    "DROP FOREIGN KEY",
)

Encoding = tuple[str | None, str | None]  # A character set and a collation.
UNKNOWN_ENCODING: Encoding = (None, None)


def read_charset(tokens: Tokens, current: Encoding = UNKNOWN_ENCODING) -> Encoding:
    """Read a database's options, and return what they make of its character set and collation."""
    charset = collation = None
    while tokens:
        if tokens.accept("CHARACTER SET", "CHAR SET", "CHARSET"):
            charset = setting_name(tokens)
        elif tokens.accept("COLLATE"):
            collation = setting_name(tokens)
        else:
            tokens.take()
    if not (charset or collation):
        return current
    collation = unless_default(collation)
    return unless_default(charset or charset_of(collation) or current[0]), collation


def create_table(
    name: str,
    tokens: Tokens,
    inherited: Encoding = UNKNOWN_ENCODING,
    details: DdlDetails | None = None,
    settings: SessionSettings = DEFAULT_SETTINGS,
) -> Table:
    """Read what follows the name in CREATE TABLE.

    `inherited` is the database's character set and collation. `details` is filled in.
    """
    items = tokens.brackets() if tokens.word() == "(" else None
    if items is None or items.word() in ("LIKE", "SELECT"):
        raise StatementError(f"its columns come from another table or a query. {RESTORE}")
    builder = TableBuilder(Table(name, ()), details, settings)
    builder.read_options(tokens)
    if not builder.table.charset:
        charset, collation = inherited
        collation = builder.table.collation or collation  # uca1400_ai_ci names no character set.
        builder.table = replace(builder.table, charset=charset, collation=collation)
    for item in items.items():
        if not builder.read_constraint(item):
            builder.read_column(item)
    return builder.finish()


def read_like(tokens: Tokens) -> tuple[str | None, str] | None:
    """The database and name of the table that a CREATE TABLE copies, if it has LIKE."""
    clause = copy(tokens).brackets() if tokens.word() == "(" else tokens
    if not clause.accept("LIKE"):
        return None
    original = clause.qualified_name()
    if clause is not tokens:
        tokens.take()
    for rest in (clause, tokens):
        if rest:
            raise rest.unexpected()
    return original


def copy_table(name: str, original: Table, details: DdlDetails) -> tuple[Table, DdlDetails]:
    """What CREATE TABLE ... LIKE makes. It has no foreign keys, and its ids start at 1."""
    left_out = tuple(
        replace(
            item,
            table=name,
            sql=item.sql and item.sql.replace(quote_name(original.name), quote_name(name), 1),
        )
        for item in original.left_out
        if item.kind != "foreign key"
    )
    table = replace(original, name=name, next_id=None, foreign_keys=(), left_out=left_out)
    return table, replace(details, foreign_keys={}, unnamed_foreign_keys=0)


def alter_table(
    table: Table, tokens: Tokens, details: DdlDetails, settings: SessionSettings
) -> Table:
    """Read what follows the name in ALTER TABLE. A change that may affect values is refused."""
    builder = TableBuilder(table, details, settings)
    for item in tokens.items():
        if item.accept("ADD"):
            if not builder.read_constraint(item):
                raise StatementError(f"it adds a column. {RESTORE}")
        elif item.accept("MODIFY COLUMN", "MODIFY"):
            builder.redefine_column(None, item)
        elif item.accept("CHANGE COLUMN", "CHANGE"):
            builder.redefine_column(item.name(), item)
        elif item.accept("DROP FOREIGN KEY"):
            builder.drop_foreign_key(item)
        elif item.word() in ("AUTO_INCREMENT", "ENGINE", "COMMENT"):
            builder.read_options(item)
        elif not item.accept(*_HARMLESS_ALTERATIONS):
            action = item.word() or "no action"
            raise StatementError(f"it may change columns or rows ({action}). {RESTORE}")
    return builder.finish()


def require_harmless(tokens: Tokens) -> None:
    """Refuse an ALTER TABLE that may affect values, for a table whose definition is unknown."""
    for item in tokens.items():
        if item.accept("ADD"):
            is_harmless = item.accept("CONSTRAINT", *OTHER_CONSTRAINTS, *INDEXES)
        else:
            is_harmless = item.accept("AUTO_INCREMENT", *_HARMLESS_ALTERATIONS)
        if not is_harmless:
            raise StatementError(f"it may change columns or rows. {RESTORE}")


def create_index(table: Table, name: str, kind: str, tokens: Tokens, details: DdlDetails) -> Table:
    """Read what follows the table's name in CREATE INDEX. `kind` is the word before INDEX."""
    builder = TableBuilder(table, details)
    if kind in ("", "UNIQUE"):
        builder.read_index(name, unique=kind == "UNIQUE", tokens=tokens)
    elif kind in SPECIAL_KINDS:
        builder.read_special_index(name, SPECIAL_KINDS[kind], tokens)
    return builder.finish()
