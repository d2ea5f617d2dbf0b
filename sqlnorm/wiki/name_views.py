"""The SQL of the views that name things: namespaces, and Wikidata's items."""

from collections.abc import Sequence

from sqlnorm.model.database import Namespace
from sqlnorm.model.namespaces import CANONICAL
from sqlnorm.wiki.builder import SelectParts, ViewBuilder

WIKIDATA_TABLE = "wb_items_per_site"  # It is always from Wikidata, whatever the wiki.
# Each with a column that tells it from another application's table of that name.
_WIKI_TABLES = {
    "page": "page_namespace",
    "linktarget": "lt_namespace",
    "redirect": "rd_namespace",
    "pagelinks": "pl_from",
    "templatelinks": "tl_from",
    "revisions": "page_namespace",  # These two are from an XML dump.
    "log_items": "log_namespace",
}


class NameViews(ViewBuilder):
    """Builds a view that gives names. Each public method is the view of that name."""

    def namespaces(self) -> SelectParts:
        """The wiki's namespaces. The view exists only beside one of the wiki's tables."""
        table = next(iter(self._wiki_tables()), "page")
        self.require(table, _WIKI_TABLES[table])
        expressions = {name: name for name in ("id", "name", "canonical_name")}
        return SelectParts(expressions, self._namespace_rows())

    def wikidata_items(self) -> SelectParts:
        """Each page's Wikidata item, from `page_props`, from Wikidata's own table, or both."""
        expressions = {name: name for name in ("item", "site", "title", "page_id", "namespace")}
        if WIKIDATA_TABLE not in self.tables:
            return SelectParts(expressions, self._own_items())
        if "page_props" not in self.tables:
            expressions |= {"page_id": "NULL", "namespace": "NULL"}
            return SelectParts(expressions, self._sitelinks())
        joined = f"{self._own_items()}\nFULL JOIN {self._sitelinks()} USING (item, site, title)"
        return SelectParts(expressions, joined)

    def _wiki_tables(self) -> list[str]:
        return [
            name
            for name, column in _WIKI_TABLES.items()
            if name in self.tables and self.tables[name].has(column)
        ]

    def _known_namespaces(self) -> Sequence[Namespace]:
        """The wiki's own namespaces if a table came with them, or else the canonical ones."""
        tables = [self.tables[name] for name in self._wiki_tables()]
        for table in tables:
            if table.namespaces and table.origin.wiki == tables[0].origin.wiki:
                return table.namespaces
        return CANONICAL

    def _namespace_rows(self) -> str:
        rows = ", ".join(
            f"({number}, {self.quote_text(name)}, {self.quote_text(canonical_name)})"
            for number, name, canonical_name in self._known_namespaces()
        )
        return f"(WITH listed(id, name, canonical_name) AS (VALUES {rows}) SELECT * FROM listed) ns"

    def _own_items(self) -> str:
        """A subquery for the items of this wiki's pages."""
        props = self.require("page_props", "pp_page", "pp_propname", "pp_value")
        page = self.require_page()
        wikis = [table.origin.wiki for table in self.used.values() if table.origin.wiki]
        site = self.quote_text(wikis[0]) if wikis else "NULL"
        return f"""(
    SELECT pp_value AS item, CAST({site} AS TEXT) AS site,
        CASE WHEN page_namespace = 0 THEN page_title ELSE name || ':' || page_title END AS title,
        pp_page AS page_id, page_namespace AS namespace
    FROM {props} props LEFT JOIN {page} page ON page_id = pp_page
    LEFT JOIN {self._namespace_rows()} ON id = page_namespace
    WHERE pp_propname = 'wikibase_item') own"""

    def _sitelinks(self) -> str:
        """A subquery for the items of every wiki's pages."""
        table = self.require(WIKIDATA_TABLE, "ips_item_id", "ips_site_id", "ips_site_page")
        return f"""(
    SELECT 'Q' || CAST(ips_item_id AS TEXT) AS item, ips_site_id AS site,
        replace(ips_site_page, ' ', '_') AS title
    FROM {table} items) sitelinks"""
