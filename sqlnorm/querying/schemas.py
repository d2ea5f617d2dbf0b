"""Gives each table of a query's sources a DuckDB schema, to tell tables of one name apart."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlnorm.dialects.duckdb import quote_name
from sqlnorm.model.database import Origin
from sqlnorm.querying.copies import ParquetCopies
from sqlnorm.querying.listing import ListedTable, TableKey
from sqlnorm.sources.base import Source
from sqlnorm.sources.origin import origin_in_name
from sqlnorm.sources.own.parquet import ParquetSource

MAIN_SCHEMA = "main"
ALL_WIKIS = "all_wikis"
_RESERVED_SCHEMAS = (
    MAIN_SCHEMA,
    ALL_WIKIS,
    "temp",
    "memory",
    "system",
    "information_schema",
    "pg_catalog",
)


@dataclass(frozen=True)
class QueryTable:
    """A table of a source, and the schema that it has been given."""

    copies: ParquetCopies
    key: TableKey
    origin: Origin
    schema: str

    @property
    def name(self) -> str:
        """The table's name, without its schema."""
        _database, name = self.key
        return name

    @property
    def full_name(self) -> str:
        """SCHEMA.NAME, for messages."""
        return f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        """SCHEMA.NAME, quoted."""
        return f"{quote_name(self.schema)}.{quote_name(self.name)}"

    @property
    def listed(self) -> ListedTable:
        """What is known of the table by now."""
        return self.copies.tables[self.key]

    @property
    def is_from_wiki(self) -> bool:
        """Whether it is recognized as one of MediaWiki's tables, or is from an XML dump."""
        return self.listed.is_mediawiki or self.origin.site is not None


def assign_schemas(sources: Sequence[ParquetCopies]) -> list[QueryTable]:
    """Every known table, in a schema. If its name is taken there, the schema gets a number."""
    tables = []
    taken: set[tuple[str, str]] = set()
    for copies in sources:
        source_origin = copies.source.origin
        for listed in copies.tables.values():
            origin = replace(source_origin, wiki=listed.database or source_origin.wiki)
            schema = preferred = _preferred_schema(copies.source, listed.name, origin)
            number = 1
            while schema in _RESERVED_SCHEMAS or (schema, listed.name.lower()) in taken:
                number += 1
                schema = f"{preferred}_{number}"
            taken.add((schema, listed.name.lower()))
            tables.append(QueryTable(copies, listed.key, origin, schema))
    return tables


def newest_runs(tables: Sequence[QueryTable]) -> dict[str, list[QueryTable]]:
    """The tables of each wiki's newest run, by the name of the wiki's own schema."""
    by_wiki: defaultdict[str, list[QueryTable]] = defaultdict(list)
    for table in tables:
        if table.origin.wiki:
            by_wiki[_schema_name(table.origin.wiki)].append(table)
    runs = {}
    for schema, of_wiki in by_wiki.items():
        newest = max(table.origin.date or "" for table in of_wiki)
        if schema not in _RESERVED_SCHEMAS:
            runs[schema] = [table for table in of_wiki if (table.origin.date or "") == newest]
    return runs


def wikis_among(runs: Mapping[str, Sequence[QueryTable]]) -> dict[str, str]:
    """The name of each wiki that `all_wikis` covers, by its schema.

    Another application's database is left out, unless no source is recognized as a wiki.
    """
    names = {schema: str(tables[0].origin.wiki) for schema, tables in runs.items()}
    wikis = {
        schema: name
        for schema, name in names.items()
        if any(table.is_from_wiki for table in runs[schema])
    }
    return wikis or names


def _preferred_schema(source: Source, table: str, origin: Origin) -> str:
    """A name made from the table's run, or else from its database or its file."""
    if isinstance(source, ParquetSource) and not origin.date:
        # Copies of one database all record its name. Only the file names tell them apart.
        origin = origin_in_name(source.stem) or Origin()
    file_name = source.stem.removesuffix(table).strip("-")
    return _schema_name(origin.label or file_name or "source")


def _schema_name(text: str) -> str:
    return re.sub(r"\W", "_", text).lower()
