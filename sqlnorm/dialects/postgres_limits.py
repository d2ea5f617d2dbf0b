"""The limits of a MySQL type that its portable type in Postgres lacks, as conditions."""

import pyarrow as pa

from sqlnorm.dialects import rules
from sqlnorm.dialects.postgres import quote_text
from sqlnorm.dialects.postgres_functions import JSON_VALID, Functions
from sqlnorm.dialects.rules import Limit
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.portable_text import portable_text


def limit_of(
    name: str, declared: ColumnType, portable: pa.DataType, functions: Functions
) -> Limit | None:
    """The limit on a column, if Postgres's type does not set it already. `name` is quoted."""
    if declared.family is Family.LABEL:
        return Limit("labels", _has_labels(name, declared))
    if rules.has_length_limit(declared):
        length = "octet_length" if rules.is_length_in_bytes(declared, portable) else "char_length"
        return Limit("length", f"{length}({name}) <= {declared.length}")
    if pa.types.is_integer(portable):
        has_same_range = declared.limits[0] == -(1 << (portable.bit_width - 1))
        return None if has_same_range else rules.integer_range(name, declared)
    if declared.name == "json":
        return Limit("syntax", functions.call(JSON_VALID, name))
    if declared.name == "uuid":
        return Limit("syntax", f"""replace({name}, '-', '') COLLATE "C" ~* '^[0-9a-f]{{32}}$'""")
    if declared.name in ("inet4", "inet6"):
        return Limit("syntax", f"family({name}::inet) = {declared.name[-1]}")
    return rules.sign_limit(name, declared)


def _has_labels(name: str, declared: ColumnType) -> str:
    labels = ", ".join(quote_text(portable_text(member)) for member in declared.members)
    if declared.name == "enum":
        return f"{name} IN ({labels})"
    return f"string_to_array({name}, ',') <@ ARRAY[{labels}]"
