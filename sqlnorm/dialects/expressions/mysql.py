"""Decides whether an expression is harmless, and spells it for MySQL and MariaDB.

sqlglot's generator would change what some expressions mean. So the text is written again token by
token, and a server gets no token but the table's columns, literals, operators and the words below.
"""

import re
from dataclasses import dataclass, field

from sqlglot import exp

from sqlnorm.dialects.expressions.parsing import UnsupportedExpression, parse
from sqlnorm.dialects.mysql import ESCAPES, quote_name
from sqlnorm.dialects.mysql_equivalents import Flavor, Term, equivalents_of
from sqlnorm.messages import named, printable
from sqlnorm.model.portable_text import original_bytes
from sqlnorm.model.table import Table

# The result of each depends only on its arguments.
_FUNCTIONS = """
    abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 degrees exp floor greatest
    least ln log log10 log2 mod pi pow power radians round sign sin sqrt tan truncate

    cast coalesce convert if ifnull isnull nullif

    ascii bin bit_length char char_length character_length concat concat_ws elt field find_in_set
    format from_base64 hex insert instr lcase left length locate lower lpad ltrim make_set md5 mid
    oct octet_length ord position quote regexp_instr regexp_replace regexp_substr repeat replace
    reverse right rpad rtrim sha sha1 sha2 soundex space strcmp substr substring substring_index
    to_base64 trim ucase unhex upper

    inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv6

    adddate addtime convert_tz date date_add date_format date_sub datediff day dayname dayofmonth
    dayofweek dayofyear extract from_days from_unixtime hour last_day makedate maketime microsecond
    minute month monthname period_add period_diff quarter sec_to_time second str_to_date subdate
    subtime time time_format time_to_sec timediff timestamp timestampadd timestampdiff to_days
    to_seconds week weekday weekofyear year yearweek

    json_array json_contains json_contains_path json_depth json_extract json_insert json_keys
    json_length json_merge_patch json_merge_preserve json_object json_overlaps json_quote
    json_remove json_replace json_search json_set json_type json_unquote json_valid json_value

    linestring point polygon st_area st_astext st_centroid st_dimension st_distance st_envelope
    st_geometryfromtext st_geometrytype st_geomfromtext st_isempty st_length st_pointfromtext
    st_srid st_x st_y
"""
# Their results depend on when they are called. They change nothing, and show nothing of the server.
_VOLATILE_FUNCTIONS = """
    curdate current_date current_time current_timestamp curtime localtime localtimestamp now rand
    sysdate unix_timestamp utc_date utc_time utc_timestamp uuid uuid_short
"""
_KEYWORDS = """
    and as between binary both case div else end escape false for from in interval is leading like
    mod not null or regexp rlike then trailing true unknown when xor

    char character date datetime decimal double float int integer set signed time timestamp unsigned
    charset collate using

    day day_hour day_microsecond day_minute day_second hour hour_microsecond hour_minute hour_second
    microsecond minute minute_microsecond minute_second month quarter second second_microsecond week
    year year_month
"""
# These work without brackets too.
_VOLATILE_KEYWORDS = """
    current_date current_time current_timestamp localtime localtimestamp utc_date utc_time
    utc_timestamp
"""
# By the server that lacks them.
_LACKED_FUNCTIONS = {
    Flavor.MariaDB: "bin_to_uuid is_uuid json_schema_valid regexp_like st_latitude st_longitude "
    "uuid_to_bin",
    Flavor.MySQL: "json_compact json_exists json_query natural_sort_key nvl2",
}
_KEYWORDS_OF_MYSQL = ("array", "json", "member", "of", "returning", "->", "->>")
_BOOLEAN_FUNCTIONS = ("is_ipv4", "is_ipv6", "is_uuid", "isnull", "json_contains", "json_overlaps",
                      "json_schema_valid", "json_valid", "regexp_like")  # fmt: skip
_CONDITIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Escape, exp.RegexpLike)

_COMMON_FUNCTIONS = frozenset(_FUNCTIONS.split())
_VOLATILE = frozenset(_VOLATILE_FUNCTIONS.split())
_COMMON_KEYWORDS = frozenset(_KEYWORDS.split())
_LACKING = {name: flavor for flavor, names in _LACKED_FUNCTIONS.items() for name in names.split()}

# There is no token for a variable, a comment, a dot or a semicolon, nor for ||, which depends on
# the mode.
_TOKEN = re.compile(
    r"""\s*(?:
        (?P<name>`(?:[^`]|``)+`)
        |(?P<string>'(?:[^'\\]|\\[\\0bnrtZ%_'"]|'')*')
        |(?P<literal>(?:[xX]'[0-9a-fA-F]*'|[bB]'[01]*'|0x[0-9a-fA-F]+
            |(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![\w$.]))
        |(?P<word>[^\W\d][\w$]*)
        |(?P<sign><=>|<>|<=|>=|!=|<<|>>|&&|->>?|\|(?!\|)|[-+*/%=<>!~^&(),])
    )""",
    re.VERBOSE,
)
_SETTING_NAME = re.compile(r"[a-z0-9_]+")
_INTRODUCER = re.compile(r"_(?:ascii|binary|latin1|utf8|utf8mb3|utf8mb4|cp\d+|gbk|sjis)")
_CONTROL = re.compile(b"[\0\n\r\x1a]")


@dataclass
class MysqlExpression:
    """An expression that is safe to send to a server."""

    sql: str = ""
    columns: list[str] = field(default_factory=list)  # Those that it uses.
    lacking: dict[Flavor, str] = field(default_factory=dict)  # Servers that cannot run it, and why.
    is_volatile: bool = False  # Whether its value depends on when it is computed.
    is_condition: bool = False  # MySQL takes nothing else as a check.


def for_mysql(text: str, table: Table) -> MysqlExpression:
    """Check an expression on a table's columns. Raises UnsupportedExpression."""
    tree = parse(text).unnest()
    result = MysqlExpression()
    result.is_condition = isinstance(tree, _CONDITIONS) or (
        isinstance(tree, exp.Anonymous) and tree.name.lower() in _BOOLEAN_FUNCTIONS
    )
    tokens = _tokens(text)
    pieces = []
    for place, (kind, token) in enumerate(tokens):
        before = tokens[place - 1][1].lower() if place else ""
        after_kind, after = tokens[place + 1] if place + 1 < len(tokens) else ("", "")
        if before in ("charset", "collate", "set", "using"):
            pieces.append(_setting(token, before, result) + " ")
        elif kind == "string":
            pieces.append(_string(token) + " ")
        elif kind == "word" and after == "(":
            pieces.append(_call(token.lower(), result))  # A space would name a stored function.
        elif after_kind in ("string", "literal") and _INTRODUCER.fullmatch(token.lower()):
            pieces.append(token + " ")
        elif kind == "word":
            pieces.append(_word(token, table, result) + " ")
        elif kind == "name":
            if after == "(":
                raise UnsupportedExpression(f"it calls the stored function {printable(token)}")
            pieces.append(_column(token[1:-1].replace("``", "`"), table, result) + " ")
        else:
            _see_keyword(token, result)
            pieces.append(token + " ")
    result.sql = _joined(pieces)
    return result


def _tokens(text: str) -> list[tuple[str, str]]:
    """Each token's kind and text."""
    tokens, position, end = [], 0, len(text.rstrip())
    while position < end:
        found = _TOKEN.match(text, position)
        if not (found and found.lastgroup):
            shown = printable(text[position:].lstrip()[:20])
            raise UnsupportedExpression(f'its syntax is not supported at "{shown}"')
        tokens.append((found.lastgroup, found[found.lastgroup]))
        position = found.end()
    return tokens


def _joined(pieces: list[str]) -> str:
    """The pieces without their spaces inside brackets and before commas."""
    tidy: list[str] = []
    for piece in pieces:
        if tidy and piece in (") ", ", "):
            tidy[-1] = tidy[-1].removesuffix(" ")
        tidy.append("(" if piece == "( " else piece)
    return "".join(tidy).removesuffix(" ")


def _string(token: str) -> str:
    try:  # A client would take a bare control character for something else.
        return _CONTROL.sub(lambda found: ESCAPES[found[0]], original_bytes(token)).decode()
    except UnicodeDecodeError:
        raise UnsupportedExpression("it holds a string that is not UTF-8") from None


def _setting(token: str, keyword: str, result: MysqlExpression) -> str:
    """The name of a character set or a collation."""
    name = token.strip("`'").lower()
    if not _SETTING_NAME.fullmatch(name):
        raise UnsupportedExpression(f"{named(token)} is not a character set or a collation")
    term = Term.COLLATION if keyword == "collate" else Term.CHARSET
    if equivalents := equivalents_of(term, name):
        _lacks(equivalents.lacking, f"the {term.value} {named(name)}", result)
    return name if name == "binary" else quote_name(name)


def _call(name: str, result: MysqlExpression) -> str:
    if name in _VOLATILE:
        result.is_volatile = True
    elif name in _LACKING:
        _lacks(_LACKING[name], f"{name}()", result)
    elif name not in _COMMON_FUNCTIONS:
        if name not in _COMMON_KEYWORDS and name not in _KEYWORDS_OF_MYSQL:
            raise UnsupportedExpression(f"{printable(name)}() is not known to be harmless")
        _see_keyword(name, result)
        return f"{name} "
    return name


def _word(token: str, table: Table, result: MysqlExpression) -> str:
    """A keyword, or a column without quotes. The server tells which, as it did in the source."""
    word = token.lower()
    if word in _VOLATILE_KEYWORDS.split():
        result.is_volatile = True
    elif word not in _COMMON_KEYWORDS and word not in _KEYWORDS_OF_MYSQL:
        return _column(token, table, result)
    elif column := table.find(word):
        result.columns.append(column.name)
        return word
    _see_keyword(word, result)
    return word


def _column(name: str, table: Table, result: MysqlExpression) -> str:
    if not (column := table.find(name)):
        raise UnsupportedExpression(f"it uses {named(name)}, which the table does not have")
    result.columns.append(column.name)
    return quote_name(column.name)


def _see_keyword(token: str, result: MysqlExpression) -> None:
    if token in _KEYWORDS_OF_MYSQL:
        _lacks(Flavor.MariaDB, f"{token.upper()} in expressions", result)


def _lacks(flavor: Flavor, what: str, result: MysqlExpression) -> None:
    result.lacking.setdefault(flavor, f"{flavor.name} lacks {what}")
