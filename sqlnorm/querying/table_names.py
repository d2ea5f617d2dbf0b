"""Finds the names of tables in a query's text, for when DuckDB has no tables to plan it on."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sqlglot import exp


class TableName(NamedTuple):
    """A table or a view as a query names it, in lower case."""

    schema: str  # Empty for a bare name.
    name: str


def mentions(sql: str, word: str) -> bool:
    """Whether a word is anywhere in some SQL, in any letter case."""
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", sql, re.I) is not None


def tables_named_in(sql: str) -> list[TableName] | None:
    """The tables that some SQL reads and does not define itself, or None if it cannot be parsed.

    >>> tables_named_in("WITH page AS (FROM mtwiki.Page) SELECT count(*) AS links FROM page")
    [TableName(schema='mtwiki', name='page')]
    """
    import sqlglot
    from sqlglot import exp

    try:
        statements = sqlglot.parse(sql, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        return None
    names, created = [], set()
    for statement in filter(None, statements):
        target = statement.this.find(exp.Table) if isinstance(statement, exp.Create) else None
        for table in statement.find_all(exp.Table, bfs=False):
            if table is not target and _name(table) not in created and not _is_cte(table):
                names.append(_name(table))
        if target:
            created.add(_name(target))
    return list(dict.fromkeys(names))


def _name(table: "exp.Table") -> TableName:
    return TableName(table.db.lower(), table.name.lower())


def _is_cte(table: "exp.Table") -> bool:
    """Whether a name means a query of a WITH clause around it."""
    around = []
    node = table.parent
    while node and not table.db:
        around.append(id(node))
        for cte in getattr(node, "ctes", ()):
            if id(cte) in around and not cte.parent.recursive:
                break  # A query sees only those before it.
            if cte.alias.lower() == table.name.lower():
                return True
        node = node.parent
    return False
