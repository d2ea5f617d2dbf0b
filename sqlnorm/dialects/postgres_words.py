"""Which names can be written without quotes in Postgres."""

import re

# All that is not ASCII counts as a letter. A range of those characters would be slow to compile.
_PLAIN_NAME = re.compile(r"(?:[a-z_]|[^\0-\x7f])(?:[a-z_0-9$]|[^\0-\x7f])*")
# The keywords that cannot name a table or a column: categories R and T of pg_get_keywords().
_RESERVED = """
    all analyse analyze and any array as asc asymmetric authorization binary both case cast check
    collate collation column concurrently constraint create cross current_catalog current_date
    current_role current_schema current_time current_timestamp current_user default deferrable desc
    distinct do else end except false fetch for foreign freeze from full grant group having ilike in
    initially inner intersect into is isnull join lateral leading left like limit localtime
    localtimestamp natural not notnull null offset on only or order outer overlaps placing primary
    references returning right select session_user similar some symmetric system_user table
    tablesample then to trailing true union unique user using variadic verbose when where window
    with
"""
_RESERVED_WORDS = frozenset(_RESERVED.split())


def needs_quotes(name: str) -> bool:
    """Whether a query must put the name of a schema, a table or a column in double quotes.

    >>> [needs_quotes(name) for name in ("users", "user", "Users", "unit price", "größe")]
    [False, True, True, True, False]
    """
    return name in _RESERVED_WORDS or not _PLAIN_NAME.fullmatch(name)
