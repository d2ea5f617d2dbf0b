"""The SQL of the views on link tables.

Until 2022 a link held its target's title. Then it held the title and an id into `linktarget`, and
now it holds the id alone.
"""

from sqlnorm.wiki.builder import Builder, Select

_SOURCE_PAGE = {
    "from_namespace": "source.page_namespace",
    "from_title": "source.page_title",
    "from_is_redirect": "source.page_is_redirect",
}
_IS_LOCAL = "coalesce({0}.rd_interwiki, '') = ''"


class LinkViews(Builder):
    def _redirect(self) -> str:
        return self.need("redirect", "rd_from", "rd_namespace", "rd_title", "rd_interwiki")

    def _from(self, table: str, prefix: str, *columns: str) -> Select:
        links = self.need(table, f"{prefix}_from", *columns)
        joined = (
            f"{links} link\nLEFT JOIN {self.page()} source ON source.page_id = link.{prefix}_from"
        )
        return {"from_id": f"link.{prefix}_from", **_SOURCE_PAGE}, joined

    def _target(self, table: str, prefix: str, fixed: int | None) -> tuple[str, str, str]:
        """The target's namespace and title, and the join that they take. `fixed` is the namespace
        of a table whose links all go to one."""
        links, target_id = self.tables[table], f"{prefix}_target_id"
        title = f"{prefix}_title" if fixed is None else f"{prefix}_to"
        namespace = f"link.{prefix}_namespace" if fixed is None else str(fixed)
        has_titles = links.has(title) and (fixed is not None or links.has(f"{prefix}_namespace"))
        if has_titles and not links.has(target_id):
            return namespace, f"link.{title}", ""
        # Late in a migration, new rows have only the id and a blank title.
        inline = f"link.{title} <> ''"
        if has_titles and "linktarget" not in self.tables:
            return f"CASE WHEN {inline} THEN {namespace} END", f"nullif(link.{title}, '')", ""
        self.need(table, target_id)
        targets = self.need("linktarget", "lt_id", "lt_namespace", "lt_title")
        join = f"\nLEFT JOIN {targets} lt ON lt.lt_id = link.{target_id}"
        if not has_titles:
            return "lt.lt_namespace", "lt.lt_title", join
        return (
            f"CASE WHEN {inline} THEN {namespace} ELSE lt.lt_namespace END",
            f"CASE WHEN {inline} THEN link.{title} ELSE lt.lt_title END",
            join,
        )

    def _to(self, namespace: str, title: str, also: str = "") -> Select:
        join = (
            f"\nLEFT JOIN {self.page()} target "
            f"ON target.page_namespace = {namespace} AND target.page_title = {title}{also}"
        )
        return {"to_namespace": namespace, "to_title": title, "to_id": "target.page_id"}, join

    def _final(self) -> tuple[str, str]:
        """Where the redirects from `target` end, and the join that this takes."""
        page = self.page()
        hops = (
            f"{self._redirect()} hop JOIN {page} next ON next.page_namespace = hop.rd_namespace "
            f"AND next.page_title = hop.rd_title AND {_IS_LOCAL.format('hop')}"
        )
        case = "CASE WHEN target.page_is_redirect = 0 THEN target.page_id {} END"
        if self.tables["page"].has_title_index:
            # With an index, walk from each target. UNION ends a loop.
            walk = f"""WHEN target.page_id IS NOT NULL THEN (
    WITH RECURSIVE walk(id, is_redirect) AS (
        SELECT target.page_id, target.page_is_redirect
        UNION SELECT next.page_id, next.page_is_redirect FROM walk, {hops}
        WHERE hop.rd_from = walk.id AND walk.is_redirect <> 0
    ) SELECT min(id) FROM walk WHERE is_redirect = 0)"""
            return case.format(walk), ""
        # Without one, resolve all redirects at once, backwards from real pages. No loop is reached.
        join = f"""
LEFT JOIN (
    WITH RECURSIVE hops AS (SELECT hop.rd_from, next.page_id, next.page_is_redirect FROM {hops}),
    ends(id, final_id) AS (
        SELECT rd_from, page_id FROM hops WHERE page_is_redirect = 0
        UNION SELECT hops.rd_from, ends.final_id FROM hops JOIN ends ON hops.page_id = ends.id
        WHERE hops.page_is_redirect <> 0
    ) SELECT id, min(final_id) AS final_id FROM ends GROUP BY id
) resolved ON resolved.id = target.page_id"""
        return case.format("ELSE resolved.final_id"), join

    def _links(self, table: str, prefix: str, fixed: int | None) -> Select:
        source, joined = self._from(table, prefix)
        namespace, title, target_join = self._target(table, prefix, fixed)
        target, page_join = self._to(namespace, title)
        return source | target, joined + target_join + page_join

    def links(self, table: str, prefix: str, fixed: int | None = None) -> Select:
        columns, joined = self._links(table, prefix, fixed)
        final, join = self._final()
        return columns | {"final_id": final}, joined + join

    def categories(self) -> Select:
        self.need("categorylinks", "cl_type")
        columns, joined = self._links("categorylinks", "cl", 14)
        return columns | {"member_type": "link.cl_type"}, joined

    def redirects(self) -> Select:
        source, joined = self._from("redirect", "rd", "rd_fragment")
        is_local = f" AND {_IS_LOCAL.format('link')}"
        target, page_join = self._to("link.rd_namespace", "link.rd_title", is_local)
        final, join = self._final()
        more = {
            "final_id": final,
            "to_interwiki": "nullif(link.rd_interwiki, '')",
            "to_fragment": "nullif(link.rd_fragment, '')",
        }
        return source | target | more, joined + page_join + join

    def outward(self, table: str, prefix: str, where: str, column: str) -> Select:
        source, joined = self._from(table, prefix, column, f"{prefix}_title")
        title = f"replace(link.{prefix}_title, ' ', '_')"
        return source | {where: f"link.{column}", "to_title": title}, joined
