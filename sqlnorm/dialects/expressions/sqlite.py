"""Translates a MySQL CHECK into SQLite's SQL, if it only compares values of one kind.

SQLite computes with doubles and keeps dates as text, so little else would mean the same there.
tests/dialects/test_sqlite_rules.py compares it with MariaDB on each part that is accepted.
"""

import re
from datetime import time
from enum import Enum
from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp

from sqlnorm.dialects.common import quote_name, quote_text
from sqlnorm.dialects.expressions.parsing import (
    OPERATORS,
    ORDER_OPERATORS,
    UnsupportedExpression,
    column_of,
    parse,
    string_literal,
    time_in,
)
from sqlnorm.dialects.rules import text_collation
from sqlnorm.dialects.sqlite_text import folded, ignores_ascii_case, json_valid
from sqlnorm.messages import named, printable
from sqlnorm.model.collations import Collation
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column

_NUMBER = re.compile(r"\d{1,18}(\.\d{0,30})?", re.ASCII)
_MOST_LEVELS = 20  # The parser of SQLite before 3.46 fails on brackets that are about 30 deep.
_COMPARISONS = {**OPERATORS, exp.NullSafeEQ: "IS"}
_LOGIC: dict[type, str] = {exp.And: "AND", exp.Or: "OR"}
_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}


class _Kind(Enum):
    """A value's type. Messages use the words."""

    NULL = "NULL"
    INTEGER = "an integer"  # A condition is one too.
    NUMBER = "a decimal or a very large number"  # It can be compared, but arithmetic would round.
    TEXT = "text"
    DATE = "a date"
    DATETIME = "a DATETIME"
    TIMESTAMP = "a TIMESTAMP"
    OTHER = "a value of this type"


_KINDS = {
    "decimal": _Kind.NUMBER,
    "double": _Kind.NUMBER,
    "date": _Kind.DATE,
    "datetime": _Kind.DATETIME,
    "timestamp": _Kind.TIMESTAMP,
}


class _Value(NamedTuple):
    """SQL that can stand as an operand without further brackets, and what is known of it."""

    sql: str
    kind: _Kind
    text: str | None = None  # Of a string literal.
    collation: Collation | None = None  # Of the column that its text comes from.


def translate_check(expression: str, description: Description) -> str:
    """The condition of a table's CHECK. Raises UnsupportedExpression."""
    tree = parse(expression)
    if any(node.depth > _MOST_LEVELS for node in tree.walk()):
        raise UnsupportedExpression("it is nested too deeply for SQLite")
    return _Translator(description).condition(tree)


class _Translator:
    """Translates the nodes of one table's expressions."""

    def __init__(self, description: Description) -> None:
        self._description = description

    def condition(self, node: exp.Expr) -> str:
        return self._operand(node, _Kind.INTEGER).sql

    def _operand(self, node: exp.Expr, *kinds: _Kind) -> _Value:
        value = self._value(node)
        if value.kind not in (*kinds, _Kind.NULL):
            raise UnsupportedExpression(f"it uses {value.kind.value} as {kinds[0].value}")
        return value

    def _value(self, node: exp.Expr) -> _Value:
        if sql := self._integer_operation(node):
            return _Value(f"(NOT {sql})" if node.args.get("negate") else sql, _Kind.INTEGER)
        if (text := string_literal(node)) is not None:
            return _Value(quote_text(text), _Kind.TEXT, text)
        match node:
            case exp.Paren():
                return self._value(node.this)
            case exp.Column() if isinstance(node.this, exp.Identifier):
                return self._column(column_of(node, self._description.table))
            case exp.Null():
                return _Value("NULL", _Kind.NULL)
            case exp.Boolean():
                return _Value("1" if node.this else "0", _Kind.INTEGER)
            case exp.Literal() if _NUMBER.fullmatch(node.this):
                return _Value(node.this, _Kind.NUMBER if "." in node.this else _Kind.INTEGER)
            case exp.Neg(this=exp.Literal()):
                number = self._operand(node.this, _Kind.INTEGER, _Kind.NUMBER)
                return _Value(f"(-{number.sql})", number.kind)
            case exp.Trim() if not (node.expression or node.args.get("position")):
                text_value = self._operand(node.this, _Kind.TEXT)
                return _Value(f"trim({text_value.sql})", _Kind.TEXT, None, text_value.collation)
        used = f"{node.name.lower()}()" if isinstance(node, exp.Anonymous) else node.key.upper()
        raise UnsupportedExpression(f"sqlnorm cannot translate {printable(used)} for SQLite")

    def _column(self, column: Column) -> _Value:
        description, sql = self._description, quote_name(column.name)
        if column.name in description.had_zero_dates:
            raise UnsupportedExpression(f"zero dates in {named(column.name)} became NULL")
        portable = description.portable_type(column)
        if column.name in description.as_text | description.packed_times:
            return _Value(sql, _Kind.OTHER)
        if collation := text_collation(column, description):
            if column.type.name == "char":  # MySQL stores it without trailing spaces.
                sql = f"rtrim({sql})"
            return _Value(sql, _Kind.TEXT, None, collation)
        if column.type.name == "json":
            return _Value(sql, _Kind.TEXT)
        if portable == pa.uint64():
            return _Value(sql, _Kind.NUMBER)
        if (pa.types.is_integer(portable) and column.type.name != "year") or portable == pa.bool_():
            return _Value(sql, _Kind.INTEGER)
        return _Value(sql, _KINDS.get(column.type.name, _Kind.OTHER))

    def _integer_operation(self, node: exp.Expr) -> str | None:
        """SQL for a condition or for another operation that gives an integer, if it is one."""
        if operator := _COMPARISONS.get(type(node)):
            by_order = operator in ORDER_OPERATORS
            left, right = self._comparable([node.this, node.expression], by_order=by_order)
            return f"({left} {operator} {right})"
        if operator := _LOGIC.get(type(node)) or _ARITHMETIC.get(type(node)):
            return f"({self.condition(node.this)} {operator} {self.condition(node.expression)})"
        match node:
            case exp.Not():
                return f"(NOT {self.condition(node.this)})"
            case exp.Is(expression=exp.Null()):
                return f"({self._value(node.this).sql} IS NULL)"
            case exp.Between() if not node.args.get("symmetric"):
                nodes = [node.this, node.args["low"], node.args["high"]]
                return "({} BETWEEN {} AND {})".format(*self._comparable(nodes, by_order=True))
            case exp.In() if node.expressions:
                left, *listed = self._comparable([node.this, *node.expressions], by_order=False)
                return f"({left} IN ({', '.join(listed)}))"
            case exp.Like():
                return _like(self._operand(node.this, _Kind.TEXT), self._value(node.expression))
            case exp.Anonymous(expressions=[argument]):
                if node.name.lower() in ("char_length", "character_length"):
                    return f"length({self._operand(argument, _Kind.TEXT).sql})"
                if node.name.lower() == "json_valid":
                    return json_valid(self._operand(argument, _Kind.TEXT).sql)
        return None

    def _comparable(self, nodes: list[exp.Expr], *, by_order: bool) -> list[str]:
        """SQL for each node, such that SQLite compares them as MySQL does."""
        values = [self._value(node) for node in nodes]
        for kind in (_Kind.DATE, _Kind.DATETIME):
            if any(value.kind is kind for value in values):
                values = [_as_time(value, kind) for value in values]
        kinds = {value.kind for value in values} - {_Kind.NULL}
        if _Kind.OTHER in kinds:
            raise UnsupportedExpression("it compares values that SQLite would compare differently")
        if len(kinds) > 1 and kinds != {_Kind.INTEGER, _Kind.NUMBER}:
            first, second, *_ = sorted(kind.value for kind in kinds)
            raise UnsupportedExpression(f"it mixes {first} with {second}")
        if kinds != {_Kind.TEXT}:
            return [value.sql for value in values]
        if by_order:
            raise UnsupportedExpression("it depends on the order in which MySQL sorts text")
        collation = _collation_of(values)
        return [folded(value.sql, collation) for value in values]


def _as_time(value: _Value, kind: _Kind) -> _Value:
    """A string literal as a date or a DATETIME is stored. Any other value is left as it is."""
    moment = None if value.text is None else time_in(value.text)
    if moment and kind is _Kind.DATETIME:
        return _Value(quote_text(moment.isoformat(" ")), kind)
    if moment and moment.time() == time.min:
        return _Value(quote_text(moment.date().isoformat()), kind)
    return value


def _collation_of(values: list[_Value]) -> Collation:
    """The collation in which MySQL compares these texts."""
    collations = {value.collation for value in values if value.collation}
    if len(collations) != 1:
        raise UnsupportedExpression("it compares text that has no single collation")
    (collation,) = collations
    if collation.fold and not all(value.text.isascii() for value in values if value.text):
        raise UnsupportedExpression("SQLite knows the case of ASCII letters only")
    return collation


def _like(text: _Value, pattern: _Value) -> str:
    """SQLite's LIKE always ignores the case of ASCII letters."""
    if pattern.text is None or "\\" in pattern.text:
        raise UnsupportedExpression("its pattern is not a constant without backslashes")
    has_letters = pattern.text.lower() != pattern.text.upper()
    if has_letters and not ignores_ascii_case(_collation_of([text, pattern])):
        raise UnsupportedExpression("SQLite's LIKE would ignore case")
    return f"({text.sql} LIKE {pattern.sql})"
