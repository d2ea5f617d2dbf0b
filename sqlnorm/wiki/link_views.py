"""The SQL of the views on link tables.

Until 2022 a link held its target's title. Then it held the title and an id into `linktarget`, and
now it holds the id alone.

In the SQL, `link` is a row of the link table, `source` is the page that has the link, and `target`
is the page that it points to.
"""

from typing import NamedTuple

from sqlnorm.wiki.builder import Need, SelectParts, ViewBuilder
from sqlnorm.wiki.url_sql import URL_FROM_PIECES, with_url_pieces

_FILE_NAMESPACE = 6
_CATEGORY_NAMESPACE = 14


class _TargetTitle(NamedTuple):
    """Expressions for the namespace and the title that a link points to."""

    namespace: str
    title: str
    join: str = ""  # What the expressions need in the FROM clause.


def _combined(*pieces: SelectParts) -> SelectParts:
    expressions: dict[str, str] = {}
    for piece in pieces:
        expressions |= piece.expressions
    return SelectParts(expressions, "".join(piece.from_clause for piece in pieces))


def _is_set(flag: str) -> str:
    """The condition that a flag is set. It is a number, or after --booleans a boolean."""
    return f"(CAST({flag} AS integer) <> 0)"


def _stays_on_this_wiki(redirect: str) -> str:
    return f"coalesce({redirect}.rd_interwiki, '') = ''"


class LinkViews(ViewBuilder):
    """Builds a view on a link table. Each public method is the view of that name."""

    def links(self) -> SelectParts:
        """The links between pages."""
        return _combined(self._both_ends("pagelinks", "pl"), self._final_page())

    def templates(self) -> SelectParts:
        """The templates that each page uses."""
        return _combined(self._both_ends("templatelinks", "tl"), self._final_page())

    def images(self) -> SelectParts:
        """The files that each page shows."""
        return _combined(self._both_ends("imagelinks", "il", _FILE_NAMESPACE), self._final_page())

    def categories(self) -> SelectParts:
        """The categories that each page is in."""
        self.require("categorylinks", "cl_type")
        return _combined(
            self._both_ends("categorylinks", "cl", _CATEGORY_NAMESPACE),
            SelectParts({"member_type": "link.cl_type"}, ""),
        )

    def redirects(self) -> SelectParts:
        """The page that each redirect points to."""
        is_local = f" AND {_stays_on_this_wiki('link')}"
        own_columns = {
            "to_interwiki": "nullif(link.rd_interwiki, '')",
            "to_fragment": "nullif(link.rd_fragment, '')",
        }
        return _combined(
            self._source_page("redirect", "rd", "rd_fragment"),
            self._target_page("link.rd_namespace", "link.rd_title", is_local),
            self._final_page(),
            SelectParts(own_columns, ""),
        )

    def language_links(self) -> SelectParts:
        """The links to the same subject in other languages."""
        return self._links_to_other_wikis("langlinks", "ll", "to_language", "ll_lang")

    def interwiki_links(self) -> SelectParts:
        """The links to other wikis."""
        return self._links_to_other_wikis("iwlinks", "iwl", "to_prefix", "iwl_prefix")

    def external_links(self) -> SelectParts:
        """The links out of the wiki. Until 2023 a row held its URL, and now it holds two pieces."""
        links = self.require("externallinks", "el_from")
        table = self.tables.get("externallinks")
        if not table or "el_to_domain_index" not in table.column_types:
            self.require("externallinks", "el_to")
            url = "link.el_to"
        else:
            self.require("externallinks", "el_to_domain_index", "el_to_path")
            links, url = with_url_pieces(links), URL_FROM_PIECES
            if table.has("el_to"):  # Late in the migration, it is blank in new rows.
                url = f"CASE WHEN link.el_to <> '' THEN link.el_to ELSE {url} END"
        return _combined(self._with_source_page(links, "el"), SelectParts({"url": url}, ""))

    def _links_to_other_wikis(
        self, table: str, prefix: str, view_column: str, wiki_column: str
    ) -> SelectParts:
        own_columns = {
            view_column: f"link.{wiki_column}",
            "to_title": f"replace(link.{prefix}_title, ' ', '_')",
        }
        return _combined(
            self._source_page(table, prefix, wiki_column, f"{prefix}_title"),
            SelectParts(own_columns, ""),
        )

    def _both_ends(self, table: str, prefix: str, only_namespace: int | None = None) -> SelectParts:
        """The from_ and to_ columns. `only_namespace` is for a table that links into just one."""
        source = self._source_page(table, prefix)
        target = self._target_title(table, prefix, only_namespace)
        return _combined(
            source, SelectParts({}, target.join), self._target_page(target.namespace, target.title)
        )

    def _source_page(self, table: str, prefix: str, *other_columns: str) -> SelectParts:
        """The from_ columns, and the start of the FROM clause."""
        links = self.require(table, f"{prefix}_from", *other_columns)
        return self._with_source_page(links, prefix)

    def _with_source_page(self, links: str, prefix: str) -> SelectParts:
        page = self.require_page()
        expressions = {
            "from_id": f"link.{prefix}_from",
            "from_namespace": "source.page_namespace",
            "from_title": "source.page_title",
            "from_is_redirect": "source.page_is_redirect",
        }
        joined = f"{links} link\nLEFT JOIN {page} source ON source.page_id = link.{prefix}_from"
        return SelectParts(expressions, joined)

    def _target_title(self, table: str, prefix: str, only_namespace: int | None) -> _TargetTitle:
        """Where a link's target is found: in its own row, in `linktarget`, or in either."""
        if table in self.missing:
            if "linktarget" not in self.tables:
                self.missing["linktarget"] = Need.IN_SOME_ERAS
            return _TargetTitle("NULL", "NULL")
        links = self.tables[table]
        id_column = f"{prefix}_target_id"
        if only_namespace is None:
            namespace, title = f"link.{prefix}_namespace", f"link.{prefix}_title"
            has_titles = links.has(f"{prefix}_title") and links.has(f"{prefix}_namespace")
        else:
            namespace, title = str(only_namespace), f"link.{prefix}_to"
            has_titles = links.has(f"{prefix}_to")
        if has_titles and not links.has(id_column):
            return _TargetTitle(namespace, title)

        # Late in a migration, new rows have only the id and a blank title.
        row_has_title = f"{title} <> ''"
        if has_titles and "linktarget" not in self.tables:
            return _TargetTitle(
                f"CASE WHEN {row_has_title} THEN {namespace} END", f"nullif({title}, '')"
            )

        self.require(table, id_column)
        targets = self.require("linktarget", "lt_id", "lt_namespace", "lt_title")
        join = f"\nLEFT JOIN {targets} lt ON lt.lt_id = link.{id_column}"
        if not has_titles:
            return _TargetTitle("lt.lt_namespace", "lt.lt_title", join)
        return _TargetTitle(
            f"CASE WHEN {row_has_title} THEN {namespace} ELSE lt.lt_namespace END",
            f"CASE WHEN {row_has_title} THEN {title} ELSE lt.lt_title END",
            join,
        )

    def _target_page(self, namespace: str, title: str, more_conditions: str = "") -> SelectParts:
        """The to_ columns."""
        join = (
            f"\nLEFT JOIN {self.require_page()} target ON target.page_namespace = {namespace} "
            f"AND target.page_title = {title}{more_conditions}"
        )
        expressions = {"to_namespace": namespace, "to_title": title, "to_id": "target.page_id"}
        return SelectParts(expressions, join)

    def _final_page(self) -> SelectParts:
        """The final_id column: the page where the redirects from `target` end."""
        page = self.require_page()
        redirect = self.require("redirect", "rd_from", "rd_namespace", "rd_title", "rd_interwiki")
        hops = (
            f"{redirect} hop JOIN {page} next ON next.page_namespace = hop.rd_namespace "
            f"AND next.page_title = hop.rd_title AND {_stays_on_this_wiki('hop')}"
        )
        not_a_redirect = f"WHEN NOT {_is_set('target.page_is_redirect')} THEN target.page_id"
        if "page" in self.tables and self.tables["page"].has_title_index:
            # With an index, walk from each target. UNION ends a loop.
            walk = f"""WHEN target.page_id IS NOT NULL THEN (
    WITH RECURSIVE walk(id, is_redirect) AS (
        SELECT target.page_id, target.page_is_redirect
        UNION SELECT next.page_id, next.page_is_redirect FROM walk, {hops}
        WHERE hop.rd_from = walk.id AND {_is_set("walk.is_redirect")}
    ) SELECT min(id) FROM walk WHERE NOT {_is_set("is_redirect")})"""
            return SelectParts({"final_id": f"CASE {not_a_redirect} {walk} END"}, "")
        # Without one, resolve all redirects at once, backwards from real pages. No loop is reached.
        join = f"""
LEFT JOIN (
    WITH RECURSIVE hops AS (SELECT hop.rd_from, next.page_id, next.page_is_redirect FROM {hops}),
    ends(id, final_id) AS (
        SELECT rd_from, page_id FROM hops WHERE NOT {_is_set("page_is_redirect")}
        UNION SELECT hops.rd_from, ends.final_id FROM hops JOIN ends ON hops.page_id = ends.id
        WHERE {_is_set("hops.page_is_redirect")}
    ) SELECT id, min(final_id) AS final_id FROM ends GROUP BY id
) resolved ON resolved.id = target.page_id"""
        return SelectParts({"final_id": f"CASE {not_a_redirect} ELSE resolved.final_id END"}, join)
