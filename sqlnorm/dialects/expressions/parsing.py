"""Parses an expression into sqlglot's tree, for a dialect to check node by node."""

import re
from datetime import datetime

from sqlglot import exp
from sqlglot.dialects.mysql import MySQL
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import TokenType

from sqlnorm.messages import named
from sqlnorm.model.table import Column, Table

# The comparisons that every dialect spells alike.
OPERATORS: dict[type, str] = {
    exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=",
}  # fmt: skip
ORDER_OPERATORS = ("<", "<=", ">", ">=")

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6})?)?", re.ASCII)
_MOST_CHARACTERS = 16_000  # Room for an IN list of a thousand labels.
_MOST_BRACKETS = 24  # sqlglot's parser takes some 25 stack frames for each level.
_MOST_LEVELS = 100  # Of the tree, in which each AND or + of a chain is one.
_DIALECT = MySQL()
# MySQL ranks these otherwise than sqlglot does, so one inside another needs brackets.
_COMPARISONS = (
    exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.LT, exp.LTE, exp.GT, exp.GTE,
    exp.Between, exp.In, exp.Is, exp.Like, exp.RegexpLike,
)  # fmt: skip


class UnsupportedExpression(Exception):
    """An expression cannot be carried over. The message is a clause that says why."""


def parse(text: str) -> exp.Expr:
    """The tree of one expression. It may hold anything, so accept only the nodes that you know.

    A function with ordinary arguments is an `exp.Anonymous` under the name that it was written
    with, since sqlglot would rewrite some and merge others.
    """
    if len(text) > _MOST_CHARACTERS:
        raise UnsupportedExpression(f"it is longer than {_MOST_CHARACTERS:,} characters")
    try:
        tree = _parse(text)
    except SqlglotError:
        raise UnsupportedExpression("its syntax is not supported") from None
    except RecursionError:
        raise UnsupportedExpression("it is nested too deeply") from None
    level = [tree]
    for _ in range(_MOST_LEVELS):
        for node in level:
            node.pop_comments()
            if isinstance(node, _COMPARISONS) and isinstance(node.parent, _COMPARISONS):
                raise UnsupportedExpression("it compares a comparison, without brackets")
        level = [child for node in level for child in node.iter_expressions()]
    if level:
        raise UnsupportedExpression("it is nested too deeply")
    return tree


def _parse(text: str) -> exp.Expr:
    text = f"({text}"  # At the very start, REPLACE would be taken for a statement.
    tokens = _DIALECT.tokenize(text)[1:]
    depth = 0
    for token in tokens:
        if token.comments or token.token_type is TokenType.SEMICOLON:  # MySQL runs some comments.
            raise UnsupportedExpression("it holds a comment or a semicolon")
        if token.token_type is TokenType.L_PAREN:
            depth += 1
            if depth > _MOST_BRACKETS:
                raise UnsupportedExpression("it is nested too deeply")
        elif token.token_type is TokenType.R_PAREN:
            depth -= 1
            token.comments = [exp.SQLGLOT_ANONYMOUS]
    (tree,) = _DIALECT.parser().parse_into(exp.Condition, tokens, text)
    if tree is None:
        raise UnsupportedExpression("it is empty")
    return tree


def column_of(node: exp.Column, table: Table) -> Column:
    """The column of the table that a node names."""
    column = table.find(node.name)
    if node.table or column is None:
        raise UnsupportedExpression(f"it uses {named(node.name)}, which the table does not have")
    return column


def string_literal(node: exp.Expr) -> str | None:
    """The text of a string literal. None for another node, or if its character set matters."""
    if isinstance(node, exp.Introducer) and node.expression.is_string:
        charset, node = node.name.lower(), node.expression
        if not charset.startswith("_utf8") and (charset == "_binary" or not node.name.isascii()):
            return None
    if not node.is_string:
        return None
    if "\0" in node.name:
        raise UnsupportedExpression("it has a NUL character in a string")
    return node.name


def time_in(text: str) -> datetime | None:
    """The date and time that a string literal spells in full, if it does."""
    try:
        return datetime.fromisoformat(text) if _ISO_TIME.fullmatch(text) else None
    except ValueError:
        return None
