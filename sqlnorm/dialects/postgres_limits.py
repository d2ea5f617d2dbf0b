"""The limits of a MySQL type that its portable type in Postgres lacks, as conditions."""

from typing import NamedTuple

import pyarrow as pa

from sqlnorm.dialects.postgres import quote_text
from sqlnorm.dialects.postgres_functions import JSON_VALID, Functions
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.portable_text import portable_text

_LONGEST_VALUE = 1 << 30  # In Postgres.
_SINGLE_BYTE = ("latin1", "latin2", "ascii")


class Limit(NamedTuple):
    """What a column's values must keep to."""

    noun: str  # It ends the constraint's name.
    condition: str


def limit_of(
    name: str, declared: ColumnType, portable: pa.DataType, functions: Functions
) -> Limit | None:
    """The limit on a column, if Postgres's type does not set it already. `name` is quoted."""
    if declared.family is Family.LABEL:
        return Limit("labels", _has_labels(name, declared))
    if declared.is_string and declared.length < _LONGEST_VALUE:
        is_in_bytes = declared.is_blob and declared.charset not in _SINGLE_BYTE
        length = "octet_length" if is_in_bytes or portable == pa.binary() else "char_length"
        return Limit("length", f"{length}({name}) <= {declared.length}")
    if pa.types.is_integer(portable):
        return _integer_range(name, declared, portable)
    if declared.unsigned and declared.family in (Family.DECIMAL, Family.FLOAT):
        return Limit("range", f"{name} >= 0")
    if declared.name == "json":
        return Limit("syntax", functions.call(JSON_VALID, name))
    if declared.name == "uuid":
        return Limit("syntax", f"""replace({name}, '-', '') COLLATE "C" ~* '^[0-9a-f]{{32}}$'""")
    if declared.name in ("inet4", "inet6"):
        return Limit("syntax", f"family({name}::inet) = {declared.name[-1]}")
    return None


def _has_labels(name: str, declared: ColumnType) -> str:
    labels = ", ".join(quote_text(portable_text(member)) for member in declared.members)
    if declared.name == "enum":
        return f"{name} IN ({labels})"
    return f"string_to_array({name}, ',') <@ ARRAY[{labels}]"


def _integer_range(name: str, declared: ColumnType, portable: pa.DataType) -> Limit | None:
    if declared.name == "year":
        return Limit("range", f"{name} = 0 OR {name} BETWEEN 1901 AND 2155")
    lowest, highest = declared.limits
    if lowest == -(1 << (portable.bit_width - 1)):
        return None
    return Limit("range", f"{name} BETWEEN {lowest} AND {highest}")
