"""Finds the prefix that a live wiki's tables have: MediaWiki's $wgDBprefix."""

from sqlnorm.errors import DumpError
from sqlnorm.messages import named
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import peek
from sqlnorm.options import Selection
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.schema.references import mediawiki_name
from sqlnorm.sources.base import Source
from sqlnorm.table_filter import TableFilter


def find_table_prefix(source: Source) -> str:
    """The prefix of the tables whose columns show them to be a wiki's public ones.

    It is empty if any of those has none. Raises DumpError if they have several.
    """
    with_any_prefix = TableFilter(tuple(f"*{name}" for name in PUBLIC_TABLES))
    prefixes = set()
    for table in peek(source, Planner(Selection(with_any_prefix))).tables:
        known = mediawiki_name(table.name, table.plan.declared.column_names)
        if known and known in PUBLIC_TABLES and table.plan.description.is_mediawiki:
            prefixes.add(table.name.removesuffix(known))
    if not prefixes or "" in prefixes:
        return ""
    first, *others = sorted(prefixes)
    if others:
        raise DumpError(
            f"{source.name} has wikis' tables with several prefixes: "
            f"{', '.join(map(named, [first, *others]))}. "
            "Choose one with `table_prefix` in the TOML file."
        )
    return first


def name_in_database(table: str, prefix: str) -> str:
    """A published table's name in its database. The settings may name a table with its prefix."""
    if table.startswith(prefix) and table not in PUBLIC_TABLES:
        return table
    return prefix + table
