"""The SQL of the views that name things: namespaces, and Wikidata's items."""

from sqlnorm.sources.siteinfo import CANONICAL
from sqlnorm.wiki.builder import Builder, Select

WIKIDATA_TABLE = "wb_items_per_site"  # It is always from Wikidata, whatever the wiki.
# Each with a column that tells it from another application's table of that name.
_WIKI_TABLES = {
    "page": "page_namespace",
    "linktarget": "lt_namespace",
    "redirect": "rd_namespace",
    "pagelinks": "pl_from",
    "templatelinks": "tl_from",
}


class NameViews(Builder):
    def _namespace_rows(self) -> str:
        tables = [self.tables[name] for name in _WIKI_TABLES if name in self.tables]
        known = (table.namespaces for table in tables if table.run.wiki == tables[0].run.wiki)
        quote = self.quote_text
        rows = ", ".join(
            f"({number}, {quote(name)}, {quote(canonical)})"
            for number, name, canonical in next(filter(None, known), CANONICAL)
        )
        return f"(VALUES {rows}) namespace(id, name, canonical_name)"

    def namespaces(self) -> Select:
        table = next((name for name in _WIKI_TABLES if name in self.tables), "page")
        self.need(table, _WIKI_TABLES[table])
        return {name: name for name in ("id", "name", "canonical_name")}, self._namespace_rows()

    def _own_items(self) -> str:
        props = self.need("page_props", "pp_page", "pp_propname", "pp_value")
        page = self.page()
        wiki = next((table.run.wiki for table in self.used.values() if table.run.wiki), None)
        site = self.quote_text(wiki) if wiki else "NULL"
        return f"""(
    SELECT pp_value AS item, CAST({site} AS TEXT) AS site,
        CASE WHEN page_namespace = 0 THEN page_title ELSE name || ':' || page_title END AS title,
        pp_page AS page_id, page_namespace AS namespace
    FROM {props} props LEFT JOIN {page} page ON page_id = pp_page
    LEFT JOIN {self._namespace_rows()} ON id = page_namespace
    WHERE pp_propname = 'wikibase_item') own"""

    def _sitelinks(self) -> str:
        table = self.need(WIKIDATA_TABLE, "ips_item_id", "ips_site_id", "ips_site_page")
        return f"""(
    SELECT 'Q' || CAST(ips_item_id AS TEXT) AS item, ips_site_id AS site,
        replace(ips_site_page, ' ', '_') AS title
    FROM {table} items) sitelinks"""

    def wikidata_items(self) -> Select:
        columns = {name: name for name in ("item", "site", "title", "page_id", "namespace")}
        if WIKIDATA_TABLE not in self.tables:
            return columns, self._own_items()
        if "page_props" not in self.tables:
            return columns | {"page_id": "NULL", "namespace": "NULL"}, self._sitelinks()
        joined = f"{self._own_items()}\nFULL JOIN {self._sitelinks()} USING (item, site, title)"
        return columns, joined
