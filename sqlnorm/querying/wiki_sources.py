"""Turns a source that names only a wiki into those of its tables that a query uses."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing

import duckdb

from sqlnorm.errors import QueryError, UsageError
from sqlnorm.mirror.names import DATE, WIKI
from sqlnorm.options import Location
from sqlnorm.querying.schemas import ALL_WIKIS, MAIN_SCHEMA
from sqlnorm.querying.table_names import TableName, tables_named_in
from sqlnorm.runtime.duckdb import connect_to_duckdb
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.wiki.builder import Need
from sqlnorm.wiki.views import VIEW_NAMES, tables_behind

_WIKI_SOURCE = re.compile(rf"({WIKI})(?:/({DATE}))?")
_IN_WIKIMEDIAS_NAMES = "wik"  # So that a mistyped folder is not looked for at Wikimedia.


def with_tables_of_wikis(
    locations: Iterable[Location], sql: str, mirror: str | None
) -> Iterator[Location]:
    """The locations, with names like enwiki:page in the place of each WIKI and WIKI/DATE."""
    for location in locations:
        found = _WIKI_SOURCE.fullmatch(location) if isinstance(location, str) else None
        if found and not os.path.lexists(found[1]) and (mirror or _IN_WIKIMEDIAS_NAMES in found[1]):
            yield from (f"{location}:{name}" for name in _tables(sql, found[1], found[2], mirror))
        else:
            yield location


def _tables(sql: str, wiki: str, date: str | None, url: str | None) -> list[str]:
    """The wiki's tables that a query uses. A name that no wiki has may be from another source."""
    from sqlnorm.mirror.mirror import Mirror

    needs: dict[str, Need] = {}
    other_runs = []
    for named in _names_in(sql, wiki):
        if named.schema not in ("", MAIN_SCHEMA, ALL_WIKIS, wiki, f"{wiki}_{date}"):
            if found := re.fullmatch(rf"{wiki}_({DATE})", named.schema):
                other_runs.append(f"{wiki}/{found[1]}")
            continue
        if named.name in VIEW_NAMES:
            needs = {**tables_behind(named.name), **needs}
        else:
            needs[named.name] = Need.ALWAYS if named.name in PUBLIC_TABLES else Need.IN_SOME_ERAS
    if other_runs and not needs:
        source = f"{wiki}/{date}" if date else wiki
        raise UsageError(
            "the query names runs by their dates, so the sources must too. "
            f"Write {' '.join(dict.fromkeys(other_runs))} in place of {source}."
        )
    with Mirror(url) as mirror:
        run = mirror.newest(wiki, [name for name in needs if needs[name] is Need.ALWAYS], date)
    tables = [name for name in needs if run.status_of(name)]
    if not tables:
        raise UsageError(
            f"the query uses no table of {wiki}. {run.layout.folder} has "
            f"{', '.join(sorted(run.sql_tables))}."
        )
    return tables


def _names_in(sql: str, wiki: str) -> list[TableName]:
    with closing(connect_to_duckdb()) as connection:
        try:
            connection.extract_statements(sql)
        except duckdb.Error as error:
            raise QueryError(str(error).strip()) from None
    names = tables_named_in(sql)
    if names is None:
        raise UsageError(f"cannot tell which tables this query uses. Name each, as {wiki}:TABLE.")
    return names
