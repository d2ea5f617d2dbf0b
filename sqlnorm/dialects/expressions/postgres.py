"""Translates a MySQL expression into Postgres's SQL, if it is sure to mean the same there.

Only the nodes named here are accepted, and the SQL is written from their checked parts.
tests/dialects/test_postgres_expressions.py compares the two servers on each of them.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Literal

import pyarrow as pa
from sqlglot import exp

from sqlnorm.dialects.expressions import postgres_calls as calls
from sqlnorm.dialects.expressions import postgres_patterns as patterns
from sqlnorm.dialects.expressions.parsing import (
    OPERATORS,
    ORDER_OPERATORS,
    UnsupportedExpression,
    column_of,
    parse,
    string_literal,
)
from sqlnorm.dialects.expressions.postgres_values import (
    DATES,
    EXACT_NUMBERS,
    NUMBERS,
    Value,
    ValueType,
    alike,
    as_condition,
    as_text,
    as_time,
    chosen_from,
    comparable,
    require,
)
from sqlnorm.dialects.postgres import quote_name, quote_text
from sqlnorm.dialects.postgres_functions import Functions
from sqlnorm.messages import named, printable
from sqlnorm.model.column_types import Family
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column

_MOST_SQL = 100_000  # Some operands are written twice, so nesting could double it again and again.
_NUMBER = re.compile(r"\d{1,30}(\.\d{0,30})?", re.ASCII)
_LARGEST_BIGINT = (1 << 63) - 1
_COMPARISONS = {**OPERATORS, exp.NullSafeEQ: "IS NOT DISTINCT FROM"}
_LOGIC: dict[type, str] = {exp.And: "AND", exp.Or: "OR", exp.Xor: "<>"}
_ARITHMETIC: dict[type, Callable[[Functions, Value, Value], Value]] = {
    exp.Add: partial(calls.arithmetic, "+"),
    exp.Sub: partial(calls.arithmetic, "-"),
    exp.Mul: partial(calls.arithmetic, "*"),
    exp.Div: calls.divide,
    exp.IntDiv: calls.divide_whole,
    exp.Mod: calls.remainder,
}
# The functions that have a syntax of their own, with their name and their parameters.
_SPECIAL_CALLS: dict[type, tuple[str, tuple[str, ...]]] = {
    exp.Substring: ("substring", ("this", "start", "length")),
    exp.Trim: ("trim", ("this",)),
    exp.Floor: ("floor", ("this",)),
    exp.Ceil: ("ceil", ("this",)),
    exp.JSONObject: ("json_object", ()),
    exp.CurrentDate: ("current_date", ()),
    exp.CurrentTime: ("current_time", ()),
    exp.CurrentTimestamp: ("current_timestamp", ()),
}
_KINDS = {
    "decimal": ValueType.DECIMAL,
    "double": ValueType.DOUBLE,
    "float": ValueType.FLOAT,
    "date": ValueType.DATE,
    "datetime": ValueType.DATETIME,
    "timestamp": ValueType.TIMESTAMP,
    "time": ValueType.TIME,
}
_DAY_UNITS = ("DAY", "WEEK", "MONTH", "YEAR")
_TIME_UNITS = ("HOUR", "MINUTE", "SECOND")


class Translator:
    """Translates the expressions of one table. Each method may raise UnsupportedExpression."""

    def __init__(
        self, description: Description, names: Mapping[str, str], functions: Functions
    ) -> None:
        """`names` has each column's name in Postgres."""
        self._description = description
        self._table = description.table
        self._names = names
        self._functions = functions
        self._generated: dict[str, str] = {}  # The SQL of each generated column so far.
        self._translating: Literal["check", "default", "generation", "index"] = "check"

    def check(self, expression: str) -> str:
        """The condition of a CHECK."""
        self._translating = "check"
        return as_condition(self._value(parse(expression)))

    def default(self, column: Column, expression: str) -> str:
        """A column's default."""
        self._translating = "default"
        return self._stored_in(column, self._value(parse(expression)))

    def generation(self, column: Column, expression: str, postgres_type: str) -> str:
        """The value of a generated column. Translate them in the table's order."""
        self._translating = "generation"
        self._require_all_values(column)
        sql = f"{self._stored_in(column, self._value(parse(expression)))}::{postgres_type}"
        self._generated[column.name] = sql
        return sql

    def index_part(self, expression: str) -> str:
        """An expression of an index, whose values are equal where MySQL holds them equal."""
        self._translating = "index"
        (sql,) = self._comparable([parse(expression)])
        return f"({sql})"

    def _kind_of(self, column: Column) -> ValueType:
        declared, portable = column.type, self._description.portable_type(column)
        if column.name in self._description.as_text | self._description.packed_times:
            return ValueType.OTHER
        if portable == pa.bool_():
            return ValueType.BOOLEAN
        if declared.family in (Family.INTEGER, Family.BIT):
            is_unsigned = declared.unsigned or declared.name in ("bit", "year")
            return ValueType.UNSIGNED if is_unsigned else ValueType.INTEGER
        if portable == pa.binary():
            return ValueType.BYTES if declared.is_string else ValueType.OTHER
        if declared.has_charset and declared.charset != "binary":
            return ValueType.TEXT
        return _KINDS.get(declared.name, ValueType.OTHER)

    def _stored_in(self, column: Column, value: Value) -> str:
        """SQL for what a column gets from a value."""
        kind, declared = self._kind_of(column), column.type
        is_default = self._translating == "default"
        if kind is ValueType.TEXT or (is_default and declared.name in ("uuid", "json")):
            if declared.family is Family.LABEL and value.kind is not ValueType.TEXT:
                raise UnsupportedExpression("it chooses a label by its number")
            return f"rtrim({as_text(value).sql})" if declared.name == "char" else as_text(value).sql
        if kind in EXACT_NUMBERS and declared.name != "year":
            may_be_quotient = (declared.scale or 0) <= calls.QUOTIENT_DIGITS
            if value.kind is ValueType.QUOTIENT and may_be_quotient:
                return value.sql
            return require(value, *EXACT_NUMBERS).sql
        if kind is ValueType.DOUBLE and declared.scale is None:
            return require(value, *NUMBERS).sql
        if kind is ValueType.TIMESTAMP and is_default:  # Both servers use the session's time zone.
            kind = ValueType.DATETIME
        if kind in DATES:
            return self._without_lost_fraction(column, require(as_time(value, kind), *DATES))
        if kind in (ValueType.BOOLEAN, ValueType.TIME):
            return require(value, kind).sql
        raise UnsupportedExpression(f"it gives {value.kind.value} to a column of type {declared}")

    def _without_lost_fraction(self, column: Column, value: Value) -> str:
        """MySQL rounds a fraction of a second that a column cannot hold, and MariaDB cuts it."""
        digits = (value.declared.size or 0) if value.declared else 0
        if column.type.name != "date" and digits > (column.type.size or 0):
            raise UnsupportedExpression("it drops a fraction of a second")
        return value.sql

    def _value(self, node: exp.Expr) -> Value:
        value = self._operation(node) or self._predicate(node) or self._operand(node)
        if len(value.sql) > _MOST_SQL:
            raise UnsupportedExpression("it is too complex")
        return value

    def _operand(self, node: exp.Expr) -> Value:
        if (text := string_literal(node)) is not None:
            return Value(quote_text(text), ValueType.TEXT, text)
        match node:
            case exp.Paren():
                return self._value(node.this)
            case exp.Column() if isinstance(node.this, exp.Identifier):
                return self._column(column_of(node, self._table))
            case exp.Null():
                return Value("NULL", ValueType.NULL)
            case exp.Boolean():
                return Value("true" if node.this else "false", ValueType.BOOLEAN)
            case exp.Literal():
                return _number(node.this)
        raise UnsupportedExpression(f"it uses {node.key.upper()}, which sqlnorm cannot translate")

    def _require_all_values(self, column: Column) -> None:
        if column.name in self._description.had_zero_dates:
            raise UnsupportedExpression(f"zero dates in {named(column.name)} became NULL")

    def _column(self, column: Column) -> Value:
        if self._translating == "default":
            raise UnsupportedExpression("a default in Postgres cannot use another column")
        self._require_all_values(column)
        sql = quote_name(self._names[column.name])
        if column.generation and self._translating == "generation":
            if column.name not in self._generated:  # Postgres cannot generate one from another.
                raise UnsupportedExpression(f"it uses the generated column {named(column.name)}")
            sql = self._generated[column.name]
        kind, declared = self._kind_of(column), column.type
        if kind is ValueType.TEXT:
            charset = declared.charset or self._table.charset or "utf8mb4"
            declared = replace(declared, charset=charset)
            if declared.name == "char":  # MySQL stores it without trailing spaces.
                sql = f"rtrim({sql})"
        return Value(sql, kind, declared=declared)

    def _operation(self, node: exp.Expr) -> Value | None:
        """The result of arithmetic, a choice or a function, if the node is one of those."""
        if isinstance(node, exp.Add | exp.Sub) and isinstance(node.expression, exp.Interval):
            return self._moved(
                node.this, "+" if isinstance(node, exp.Add) else "-", node.expression
            )
        if operation := _ARITHMETIC.get(type(node)):
            left, right = self._value(node.this), self._value(node.expression)
            # Postgres would refuse the very definition of the column.
            if isinstance(node, exp.Div | exp.IntDiv | exp.Mod) and right.constant == 0:
                raise UnsupportedExpression("it divides by zero")
            return operation(self._functions, left, right)
        if type(node) in _SPECIAL_CALLS:
            name, parameters = _SPECIAL_CALLS[type(node)]
            if any(given for key, given in node.args.items() if key not in parameters):
                raise UnsupportedExpression(f"it uses a form of {name}() with more options")
            return self._call(name, [node.args[key] for key in parameters if node.args.get(key)])
        match node:
            case exp.Neg():
                return _negated(self._value(node.this))
            case exp.If():
                return self._case(None, [node], node.args.get("false"))
            case exp.Case():
                return self._case(node.this, node.args["ifs"], node.args.get("default"))
            case exp.Cast() if node.to.is_type("date"):
                return self._call("date", [node.this])
            case exp.Anonymous() if isinstance(node.this, str):
                return self._call(node.this.lower(), node.expressions)
        return None

    def _call(self, name: str, nodes: list[exp.Expr]) -> Value:
        match name, nodes:
            case ("date_add" | "date_sub", [start, exp.Interval() as interval]):
                return self._moved(start, "+" if name == "date_add" else "-", interval)
            case ("isnull", [operand]):
                return Value(f"({self._value(operand).sql} IS NULL)", ValueType.BOOLEAN)
            case ("regexp_like", [text, pattern]):
                return self._match(patterns.regexp, text, pattern)
            case ("json_valid", [exp.Column() as operand]) if self._is_json(operand):
                document = replace(self._value(operand), kind=ValueType.TEXT)
                return calls.call(name, [document], self._functions, may_vary=False)
        arguments = [self._value(node) for node in nodes]
        may_vary = self._translating == "default"
        return calls.call(name, arguments, self._functions, may_vary=may_vary)

    def _is_json(self, node: exp.Column) -> bool:
        return column_of(node, self._table).type.name == "json"

    def _moved(self, node: exp.Expr, sign: str, interval: exp.Interval) -> Value:
        """A date plus or minus an interval."""
        start, unit = require(self._value(node), *DATES), interval.text("unit").upper()
        count = interval.this.name if isinstance(interval.this, exp.Literal) else ""
        if unit not in _DAY_UNITS + _TIME_UNITS or not re.fullmatch("-?[0-9]{1,6}", count):
            raise UnsupportedExpression("its interval is not a constant number of days or the like")
        sql = f"({start.sql}::timestamp {sign} interval '{int(count)} {unit}')"
        if start.kind is ValueType.DATE and unit in _DAY_UNITS:
            return Value(f"{sql}::date", ValueType.DATE)
        return Value(sql, ValueType.DATETIME, declared=start.declared)

    def _case(self, subject: exp.Expr | None, ifs: list[exp.If], other: exp.Expr | None) -> Value:
        if subject:
            left, *rights = self._comparable([subject, *(each.this for each in ifs)])
            conditions = [f"{left} = {right}" for right in rights]
        else:
            conditions = [as_condition(self._value(each.this)) for each in ifs]
        nodes = [*(each.args["true"] for each in ifs), other or exp.Null()]
        results, kind = alike([self._value(node) for node in nodes])
        whens = zip(conditions, results, strict=False)
        sql = " ".join(f"WHEN {condition} THEN {result.sql}" for condition, result in whens)
        return chosen_from(f"CASE {sql} ELSE {results[-1].sql} END", results, kind)

    def _comparable(self, nodes: list[exp.Expr], *, by_order: bool = False) -> list[str]:
        return comparable([self._value(node) for node in nodes], self._functions, by_order=by_order)

    def _predicate(self, node: exp.Expr) -> Value | None:
        """The result of a comparison or a logical operator, if the node is one."""
        if operator := _COMPARISONS.get(type(node)):
            by_order = operator in ORDER_OPERATORS
            left, right = self._comparable([node.this, node.expression], by_order=by_order)
            return Value(f"({left} {operator} {right})", ValueType.BOOLEAN)
        if operator := _LOGIC.get(type(node)):
            left, right = (as_condition(self._value(each)) for each in (node.this, node.expression))
            return Value(f"({left} {operator} {right})", ValueType.BOOLEAN)
        match node:
            case exp.Not():
                sql = f"(NOT {as_condition(self._value(node.this))})"
            case exp.Is(expression=exp.Null()):
                sql = f"({self._value(node.this).sql} IS NULL)"
            case exp.Is(expression=exp.Boolean() as truth):
                sql = f"({as_condition(self._value(node.this))} IS {self._value(truth).sql})"
            case exp.Between() if not node.args.get("symmetric"):
                nodes = [node.this, node.args["low"], node.args["high"]]
                sql = "({} BETWEEN {} AND {})".format(*self._comparable(nodes, by_order=True))
            case exp.In() if node.expressions:
                left, *listed = self._comparable([node.this, *node.expressions])
                sql = f"({left} IN ({', '.join(listed)}))"
            case exp.Like():
                sql = self._match(patterns.like, node.this, node.expression).sql
            case exp.RegexpLike():
                sql = self._match(patterns.regexp, node.this, node.expression).sql
            case _:
                return None
        return Value(f"(NOT {sql})" if node.args.get("negate") else sql, ValueType.BOOLEAN)

    def _match(self, write: Callable[..., str], subject: exp.Expr, pattern: exp.Expr) -> Value:
        text, constant = (
            require(self._value(subject), ValueType.TEXT),
            self._value(pattern).constant,
        )
        if not isinstance(constant, str):
            raise UnsupportedExpression("its pattern is not a constant")
        return Value(write(text.sql, constant, text.collation), ValueType.BOOLEAN)


def _number(digits: str) -> Value:
    if not _NUMBER.fullmatch(digits):
        raise UnsupportedExpression(f"it has the number {printable(digits[:40])}")
    number = Decimal(digits)
    if "." in digits or number >= 1 << 64:
        return Value(f"{number:f}::numeric", ValueType.DECIMAL, number)
    return Value(
        f"{number:f}", ValueType.UNSIGNED if number > _LARGEST_BIGINT else ValueType.INTEGER, number
    )


def _negated(value: Value) -> Value:
    value = require(value, *NUMBERS)
    if isinstance(value.constant, Decimal):
        kind = ValueType.DECIMAL if value.kind is ValueType.UNSIGNED else value.kind
        return Value(f"(-{value.sql})", kind, value.constant.copy_negate())
    if value.kind in (ValueType.DECIMAL, ValueType.DOUBLE):
        return Value(f"(-{value.sql})", value.kind)
    return Value(f"(-{value.sql}::numeric)::bigint", ValueType.INTEGER)
