"""Looks up the Wikidata ids, categories and redirects of articles in a wiki's SQL tables."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

import pyarrow as pa

from sqlnorm.dialects.duckdb import quote_text
from sqlnorm.errors import UsageError
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.messages import printable
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import quick_survey
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source
from sqlnorm.wiki.articles.titles import ARTICLE, CATEGORY

_ITEMS = """
SELECT CAST(pp_page AS BIGINT) AS page_id, TRY_CAST(substr(pp_value, 2) AS BIGINT) AS item
FROM page_props WHERE pp_propname = 'wikibase_item' AND item IS NOT NULL ORDER BY page_id"""

# USING KEY visits each category once, though categories form cycles.
_MEMBERS = f"""
WITH RECURSIVE tree(root, name, depth) USING KEY (root, name) AS (
    SELECT root, root, 0 FROM unnest([{{roots}}]) roots(root)
    UNION ALL
    SELECT DISTINCT root, from_title, depth + 1 FROM tree JOIN categories ON to_title = name
    WHERE from_namespace = {CATEGORY} AND depth < {{depth}} AND NOT EXISTS (
        FROM recurring.tree seen WHERE seen.root = tree.root AND seen.name = from_title)
)
SELECT DISTINCT root, from_id, from_title FROM tree JOIN categories ON to_title = name
WHERE from_namespace = {ARTICLE} AND from_is_redirect = 0 ORDER BY root, from_id"""

_REDIRECTS = f"""
SELECT final_id, replace(from_title, '_', ' ') FROM redirects
WHERE from_namespace = {ARTICLE} AND final_id IN (
    SELECT CAST(unnest(string_split('{{ids}}', ',')) AS BIGINT))
ORDER BY ALL"""


class WikiTables:
    """Queries the tables among a wiki's sources. Each is read only if a question needs it."""

    def __init__(self, wiki: Wiki, workspace: Workspace, notes: list[str]) -> None:
        self._wiki, self._workspace, self._notes = wiki, workspace, notes
        self._sources: dict[str, list[Source]] = {}  # By the names of the tables in them.
        self._needs_linktarget = True  # Older dumps of categorylinks do not.
        for source in wiki.table_sources:
            self._list_tables(source)

    def _list_tables(self, source: Source) -> None:
        if not source.can_be_reread:
            raise UsageError(f"extract cannot read a SQL dump from {source.name}. Name a file.")
        found = quick_survey(source, Planner())
        names = [table.name for table in found.tables if table.name.endswith("categorylinks")]
        # A wiki may put a prefix before the name of each table.
        prefix = names[0].removesuffix("categorylinks") if names else ""
        for table in found.tables:
            name = table.name.removeprefix(prefix)
            self._sources.setdefault(name, []).append(source)
            if name == "categorylinks":
                self._needs_linktarget = "cl_target_id" in table.schema.names

    def require_items(self) -> None:
        """Raise UsageError unless Wikidata's ids can be looked up."""
        self._require("a Wikidata id", ["page_props"])

    def require_categories(self) -> None:
        """Raise UsageError unless categories can be looked up."""
        tables = ["page", "categorylinks"]
        if self._needs_linktarget:
            tables.append("linktarget")
        self._require("--category", tables)

    def _require(self, choice: str, tables: Iterable[str]) -> None:
        if missing := [name for name in tables if name not in self._sources]:
            wiki, date = printable(self._wiki.name), self._wiki.date
            files = ", ".join(f"{wiki}-{date or 'DATE'}-{name}.sql.gz" for name in missing)
            raise UsageError(
                f"to choose by {choice}, add these SQL dumps to the sources: {files}. For one of "
                f"Wikimedia's wikis, `sqlnorm fetch {wiki} {' '.join(missing)}` downloads them."
            )

    def item_of(self, page_id: int) -> str | None:
        """A page's Wikidata id, if it has one and `page_props` is among the sources."""
        page_ids, items = self._items
        place = bisect_left(page_ids, page_id)
        return f"Q{items[place]}" if page_id in page_ids[place : place + 1] else None

    def pages_of(self, items: Collection[int]) -> dict[int, int]:
        """The page id for each of these Wikidata items that has a page."""
        if not items:
            return {}
        return {item: page_id for page_id, item in zip(*self._items, strict=True) if item in items}

    @cached_property
    def _items(self) -> tuple[memoryview, memoryview]:
        """Sorted page ids, and their items' numbers. A dict would take ten times the memory."""
        rows = self._query(_ITEMS, "page_props") if "page_props" in self._sources else None
        if not rows:
            return memoryview(b""), memoryview(b"")
        page_ids, items = (
            memoryview(pa.concat_arrays(column.chunks).buffers()[1])
            .cast("B")
            .cast("q")[: len(rows)]
            for column in rows.columns
        )
        return page_ids, items

    def members(self, categories: Collection[str], depth: int) -> Iterator[tuple[str, int, str]]:
        """The category, the id and the title of each article in these, or in subcategories."""
        if not categories:
            return
        roots = ", ".join(quote_text(name.replace(" ", "_")) for name in categories)
        sql = _MEMBERS.format(roots=roots, depth=int(depth))
        rows = self._query(sql, "page", "categorylinks", "linktarget")
        for category, page_id, title in zip(*rows.to_pydict().values(), strict=True):
            yield category.replace("_", " "), page_id, title.replace("_", " ")

    def redirects_to(self, page_ids: Collection[int]) -> Iterator[tuple[int, str]]:
        """The redirects to these pages, if `redirect` and `page` are among the sources."""
        if page_ids and {"redirect", "page"} <= self._sources.keys():
            sql = _REDIRECTS.format(ids=",".join(map(str, page_ids)))
            yield from zip(*self._query(sql, "page", "redirect").to_pydict().values(), strict=True)

    def _query(self, sql: str, *tables: str) -> pa.Table:
        from sqlnorm.querying.answer import answer_query

        sources = dict.fromkeys(source for name in tables for source in self._sources.get(name, ()))
        reader = SourceReader(list(sources), Planner(), self._workspace)
        answer = answer_query(sql, reader, file=None, preview=None)
        self._notes += answer.notes
        return answer.table
