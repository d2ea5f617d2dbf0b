"""The MySQL functions that are carried into Postgres, and the arithmetic operators."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from inspect import signature

from sqlnorm.dialects.expressions.parsing import UnsupportedExpression
from sqlnorm.dialects.expressions.postgres_values import (
    DATES,
    EXACT_NUMBERS,
    INTEGERS,
    NUMBERS,
    Value,
    ValueType,
    alike,
    as_text,
    chosen_from,
    comparable,
    require,
    text_from,
    whole_number,
)
from sqlnorm.dialects.postgres_functions import (
    JSON_VALID,
    SUBSTRING_INDEX,
    UNSIGNED,
    Functions,
    changing_case,
)
from sqlnorm.messages import printable

QUOTIENT_DIGITS = 4  # MySQL gives a quotient at least this many digits after the point.
_NOW = "date_trunc('second', LOCALTIMESTAMP)"
# These take no arguments. Those that vary can only be part of a default.
_CONSTANT = {
    "json_array": Value("'[]'", ValueType.TEXT),
    "json_object": Value("'{}'", ValueType.TEXT),
}
_VARYING = {
    "uuid": Value("gen_random_uuid()::text", ValueType.TEXT),
    "utc_date": Value("(CURRENT_TIMESTAMP AT TIME ZONE 'UTC')::date", ValueType.DATE),
    "utc_timestamp": Value(
        "date_trunc('second', CURRENT_TIMESTAMP AT TIME ZONE 'UTC')", ValueType.DATETIME
    ),
    "unix_timestamp": Value(
        "floor(extract(epoch FROM CURRENT_TIMESTAMP))::bigint", ValueType.INTEGER
    ),
    **dict.fromkeys(["curdate", "current_date"], Value("CURRENT_DATE", ValueType.DATE)),
    **dict.fromkeys(["curtime", "current_time"], Value(f"{_NOW}::time::interval", ValueType.TIME)),
    **dict.fromkeys(["now", "current_timestamp"], Value(_NOW, ValueType.DATETIME)),
}


def arithmetic(operator: str, functions: Functions, left: Value, right: Value) -> Value:
    """A sum, a difference or a product. MySQL works in 64 bits, and refuses what overflows."""
    left, right = require(left, *NUMBERS), require(right, *NUMBERS)
    kinds = {left.kind, right.kind}
    if ValueType.DOUBLE in kinds:
        return Value(f"({left.sql}::float8 {operator} {right.sql})", ValueType.DOUBLE)
    if kinds.isdisjoint({ValueType.DECIMAL, ValueType.UNSIGNED}):
        return Value(f"({left.sql}::bigint {operator} {right.sql})", ValueType.INTEGER)
    sql = f"({left.sql}::numeric {operator} {right.sql})"
    return (
        Value(sql, ValueType.DECIMAL) if ValueType.DECIMAL in kinds else _unsigned(functions, sql)
    )


def _unsigned(functions: Functions, sql: str) -> Value:
    return Value(functions.call(UNSIGNED, sql), ValueType.UNSIGNED)


def divide(_: Functions, left: Value, right: Value) -> Value:
    """A quotient. Both servers refuse to store the result of a division by zero."""
    left, right = require(left, *NUMBERS), require(right, *NUMBERS)
    if ValueType.DOUBLE in (left.kind, right.kind):
        return Value(f"({left.sql}::float8 / {right.sql})", ValueType.DOUBLE)
    divisor = right.constant
    is_whole = right.kind is ValueType.INTEGER and isinstance(divisor, Decimal)
    if is_whole and divisor and 10**QUOTIENT_DIGITS % int(divisor) == 0:
        return Value(f"({left.sql} * {Decimal(1) / int(divisor):f}::numeric)", ValueType.DECIMAL)
    # Postgres gives the quotient as many digits as the dividend has.
    return Value(f"(round({left.sql}::numeric, 40) / {right.sql})", ValueType.QUOTIENT)


def divide_whole(functions: Functions, left: Value, right: Value) -> Value:
    """The result of DIV."""
    left, right = require(left, *INTEGERS), require(right, *INTEGERS)
    sql = f"div({left.sql}::numeric, {right.sql})"
    if ValueType.UNSIGNED in (left.kind, right.kind):
        return _unsigned(functions, sql)
    return Value(f"{sql}::bigint", ValueType.INTEGER)


def remainder(_: Functions, left: Value, right: Value) -> Value:
    """The result of MOD, which has the sign of the dividend."""
    left, right = require(left, *EXACT_NUMBERS), require(right, *EXACT_NUMBERS)
    sql = f"mod({left.sql}::numeric, {right.sql})"
    if left.kind is ValueType.UNSIGNED and right.kind is not ValueType.DECIMAL:
        return Value(sql, ValueType.UNSIGNED)
    if ValueType.DECIMAL in (left.kind, right.kind):
        return Value(sql, ValueType.DECIMAL)
    return Value(f"{sql}::bigint", ValueType.INTEGER)


def _abs(_: Functions, number: Value) -> Value:
    number = require(number, *NUMBERS)
    widened = f"{number.sql}::bigint" if number.kind is ValueType.INTEGER else number.sql
    return Value(f"abs({widened})", number.kind)


def _round(_: Functions, number: Value, places: Value | None = None) -> Value:
    number = require(number, *EXACT_NUMBERS, ValueType.QUOTIENT)
    digits = whole_number(places) if places else 0
    if not 0 <= digits <= (QUOTIENT_DIGITS if number.kind is ValueType.QUOTIENT else 30):
        raise UnsupportedExpression(f"it rounds to {digits} places")
    if number.kind in INTEGERS:
        return Value(number.sql, number.kind)
    return Value(f"round({number.sql}::numeric, {digits})", ValueType.DECIMAL)


def _to_whole(name: str, _: Functions, number: Value) -> Value:
    number = require(number, *NUMBERS)
    if number.kind in INTEGERS:
        return Value(number.sql, number.kind)
    return Value(f"{name}({number.sql})", number.kind)


def _coalesce(_: Functions, first: Value, *others: Value) -> Value:
    values, kind = alike([first, *others])
    return chosen_from(f"coalesce({', '.join(each.sql for each in values)})", values, kind)


def _nullif(functions: Functions, value: Value, other: Value) -> Value:
    left, right = comparable([value, other], functions, by_order=False)
    sql = f"CASE WHEN {left} = {right} THEN NULL ELSE {value.sql} END"
    return chosen_from(sql, [value], value.kind)


def _extreme(name: str, _: Functions, first: Value, *others: Value) -> Value:
    """Postgres skips a NULL, and MySQL returns it."""
    values, kind = alike([require(each, *NUMBERS, *DATES) for each in (first, *others)])
    listed = ", ".join(each.sql for each in values)
    return chosen_from(f"CASE num_nulls({listed}) WHEN 0 THEN {name}({listed}) END", values, kind)


def _char_length(_: Functions, text: Value) -> Value:
    if text.kind is not ValueType.BYTES:
        text = as_text(text)
    return Value(f"length({text.sql})", ValueType.INTEGER)


def _octet_length(functions: Functions, text: Value) -> Value:
    if text.kind is ValueType.BYTES or (
        text.declared and text.declared.charset in ("latin1", "ascii")
    ):
        return _char_length(functions, text)
    return Value(f"octet_length({_in_utf8(text).sql})", ValueType.INTEGER)


def _in_utf8(value: Value) -> Value:
    text = as_text(value)
    if text.declared and not (text.declared.charset or "").startswith(("utf8", "ascii")):
        raise UnsupportedExpression(f"it depends on the character set {text.declared.charset}")
    return text


def _change_case(name: str, functions: Functions, text: Value) -> Value:
    text = _in_utf8(text)
    if text.declared and "turkish" in (text.declared.collation or ""):
        raise UnsupportedExpression("it changes case by Turkish rules")
    return text_from(functions.call(changing_case(name), text.sql), [text])


def _same_in_postgres(name: str, _: Functions, text: Value) -> Value:
    return text_from(f"{name}({as_text(text).sql})", [text])


def _concat(_: Functions, first: Value, *others: Value) -> Value:
    texts = [as_text(each) for each in (first, *others)]
    return text_from(f"({' || '.join(each.sql for each in texts)})", texts)


def _concat_ws(_: Functions, separator: Value, first: Value, *others: Value) -> Value:
    """Postgres's own is not immutable."""
    separator, *texts = [as_text(each) for each in (separator, first, *others)]
    joined = " || ".join(f"coalesce({separator.sql} || {each.sql}, '')" for each in texts)
    return text_from(f"substr({joined}, length({separator.sql}) + 1)", [separator, *texts])


def _end_of(name: str, _: Functions, text: Value, count: Value) -> Value:
    return text_from(f'"{name}"({as_text(text).sql}, {max(0, whole_number(count))})', [text])


def _substring(_: Functions, text: Value, start: Value, count: Value | None = None) -> Value:
    sql, place = as_text(text).sql, whole_number(start)
    if place > 0:
        sql = f"substr({sql}, {place})"
    else:
        sql = f"""CASE WHEN length({sql}) < {-place} THEN '' ELSE "right"({sql}, {-place}) END"""
    return text_from(f'"left"({sql}, {max(0, whole_number(count))})' if count else sql, [text])


def _substring_index(functions: Functions, text: Value, delimiter: Value, count: Value) -> Value:
    if not isinstance(delimiter.constant, str) or len(delimiter.constant) != 1:
        raise UnsupportedExpression("its delimiter is not a single character")
    arguments = as_text(text).sql, delimiter.sql, str(whole_number(count))
    return text_from(functions.call(SUBSTRING_INDEX, *arguments), [text])


def _replace(_: Functions, text: Value, old: Value, new: Value) -> Value:
    if old.constant in (None, "") and new.constant is None:  # MariaDB may overlook a NULL there.
        raise UnsupportedExpression("it gives replace() no constant to find or to put in")
    texts = [as_text(each) for each in (text, old, new)]
    return text_from(f"replace({', '.join(each.sql for each in texts)})", texts)


def _md5(_: Functions, text: Value) -> Value:
    return Value(f"md5({_in_utf8(text).sql})", ValueType.TEXT)


def _json_valid(functions: Functions, text: Value) -> Value:
    return Value(functions.call(JSON_VALID, require(text, ValueType.TEXT).sql), ValueType.BOOLEAN)


def _date(_: Functions, time: Value) -> Value:
    return Value(f"{require(time, *DATES).sql}::date", ValueType.DATE)


def _date_part(part: str, _: Functions, time: Value) -> Value:
    sql = f"date_part('{part}', {require(time, *DATES).sql}::timestamp)::integer"
    return Value(sql, ValueType.INTEGER)


def _datediff(functions: Functions, later: Value, earlier: Value) -> Value:
    return Value(
        f"({_date(functions, later).sql} - {_date(functions, earlier).sql})", ValueType.INTEGER
    )


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "abs": _abs,
    "round": _round,
    "mod": remainder,
    "nullif": _nullif,
    "concat": _concat,
    "concat_ws": _concat_ws,
    "substring": _substring,
    "substring_index": _substring_index,
    "replace": _replace,
    "md5": _md5,
    "json_valid": _json_valid,
    "date": _date,
    "datediff": _datediff,
    "trim": partial(_same_in_postgres, "btrim"),
    **dict.fromkeys(["coalesce", "ifnull"], _coalesce),
    **dict.fromkeys(["char_length", "character_length"], _char_length),
    **dict.fromkeys(["length", "octet_length"], _octet_length),
    **dict.fromkeys(["lower", "lcase"], partial(_change_case, "lower")),
    **dict.fromkeys(["upper", "ucase"], partial(_change_case, "upper")),
    **dict.fromkeys(["day", "dayofmonth"], partial(_date_part, "day")),
    **{name: partial(_date_part, name) for name in ("year", "month", "hour", "minute")},
    **{name: partial(_to_whole, name) for name in ("floor", "ceil", "ceiling")},
    **{name: partial(_extreme, name) for name in ("greatest", "least")},
    **{name: partial(_same_in_postgres, name) for name in ("ltrim", "rtrim", "reverse")},
    **{name: partial(_end_of, name) for name in ("left", "right")},
}


def call(name: str, arguments: list[Value], functions: Functions, *, may_vary: bool) -> Value:
    """A call of a MySQL function. `may_vary` allows those whose result changes, such as NOW."""
    if name in _CONSTANT and not arguments:
        return _CONSTANT[name]
    if name in _VARYING and not arguments and may_vary:
        return _VARYING[name]
    if name not in _FUNCTIONS:
        raise UnsupportedExpression(f"it calls {printable(name)}(), which sqlnorm cannot translate")
    try:
        signature(_FUNCTIONS[name]).bind(functions, *arguments)
    except TypeError:
        raise UnsupportedExpression(f"it gives {name}() the wrong number of arguments") from None
    return _FUNCTIONS[name](functions, *arguments)
