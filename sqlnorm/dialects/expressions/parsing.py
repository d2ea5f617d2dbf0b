"""Parses an expression into sqlglot's tree, for a dialect to check node by node."""

from sqlglot import exp
from sqlglot.dialects.mysql import MySQL
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import TokenType

from sqlnorm.messages import named
from sqlnorm.model.table import Column, Table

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
