"""Views that give MediaWiki's link tables the same columns in every era.

Until 2022 a link held its target's title. Then it held the title and an id into `linktarget`, and
now it holds the id alone. The SQL here runs in DuckDB and in Postgres.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from sqlnorm.wiki.namespaces import CANONICAL, Namespace
from sqlnorm.wiki.runs import Run

ID, NUMBER, TEXT = "BIGINT", "INTEGER", "TEXT"
_WIKIDATA_TABLE = "wb_items_per_site"  # It is always from Wikidata, whatever the wiki.
# Each with a column that tells it from another application's table of that name.
_WIKI_TABLES = {
    "page": "page_namespace",
    "linktarget": "lt_namespace",
    "redirect": "rd_namespace",
    "pagelinks": "pl_from",
    "templatelinks": "tl_from",
}
_TEXT_COLUMN = re.compile(
    r".*_(title|to|interwiki|fragment|lang|prefix|type|value|propname|site_id|site_page)"
)

Columns = dict[str, str]  # Name and type, or name and expression.


@dataclass(frozen=True)
class Available:
    """A table that views may read."""

    sql: str
    column_types: Mapping[str, str]
    run: Run
    namespaces: Sequence[Namespace] | None = None
    problem: str | None = None  # Why it may not be used after all.
    has_title_index: bool = False

    def has(self, column: str) -> bool:
        """With the type that we give it: --text, or a table made by hand, may have another."""
        kind = self.column_types.get(column, "").lower()
        return kind in ("text", "varchar") if _TEXT_COLUMN.fullmatch(column) else "int" in kind


@dataclass(frozen=True)
class Dialect:
    quote_text: Callable[[str], str]
    text_collation: str = ""


@dataclass(frozen=True)
class View:
    name: str
    columns: Columns
    tables: tuple[str, ...]  # As far as they were found.
    select: str | None = None
    problem: str | None = None
    lacks_table: bool = False
    note: str | None = None


class _Unavailable(Exception):
    pass


class _Missing(_Unavailable):
    pass


_FROM = {"from_id": ID, "from_namespace": NUMBER, "from_title": TEXT, "from_is_redirect": NUMBER}
_TO = {"to_namespace": NUMBER, "to_title": TEXT, "to_id": ID}
_SOURCE_PAGE = {
    "from_namespace": "source.page_namespace",
    "from_title": "source.page_title",
    "from_is_redirect": "source.page_is_redirect",
}
_IS_LOCAL = "coalesce({0}.rd_interwiki, '') = ''"


class _Builder:
    """Each view's method returns an expression for each column, and what follows FROM."""

    def __init__(self, tables: Mapping[str, Available], dialect: Dialect) -> None:
        self._tables, self._dialect = tables, dialect
        self.used: dict[str, Available] = {}

    def _need(self, name: str, *columns: str) -> str:
        if name not in self._tables:
            raise _Missing(f"the table {name}: fetch {self._file_for(name)}")
        table = self.used[name] = self._tables[name]
        if table.problem:
            raise _Unavailable(f"the table {name}, but {table.problem}")
        if lacking := [column for column in columns if not table.has(column)]:
            raise _Missing(f"the column {name}.{lacking[0]}, with its usual type")
        return table.sql

    def _file_for(self, table: str) -> str:
        runs = (known.run for known in (*self.used.values(), *self._tables.values()))
        run = next((run for run in runs if run.wiki), Run("WIKI"))
        return f"{run.wiki}-{run.date or 'DATE'}-{table}.sql.gz"

    def _page(self) -> str:
        return self._need("page", "page_id", "page_namespace", "page_title", "page_is_redirect")

    def _redirect(self) -> str:
        return self._need("redirect", "rd_from", "rd_namespace", "rd_title", "rd_interwiki")

    def _from(self, table: str, prefix: str, *columns: str) -> tuple[Columns, str]:
        links = self._need(table, f"{prefix}_from", *columns)
        joined = (
            f"{links} link\nLEFT JOIN {self._page()} source ON source.page_id = link.{prefix}_from"
        )
        return {"from_id": f"link.{prefix}_from", **_SOURCE_PAGE}, joined

    def _target(self, table: str, prefix: str, fixed: int | None) -> tuple[str, str, str]:
        """The target's namespace and title, and the join that they take. `fixed` is the namespace
        of a table whose links all go to one."""
        links, target_id = self._tables[table], f"{prefix}_target_id"
        title = f"{prefix}_title" if fixed is None else f"{prefix}_to"
        namespace = f"link.{prefix}_namespace" if fixed is None else str(fixed)
        has_titles = links.has(title) and (fixed is not None or links.has(f"{prefix}_namespace"))
        if has_titles and not links.has(target_id):
            return namespace, f"link.{title}", ""
        # Late in a migration, new rows have only the id and a blank title.
        inline = f"link.{title} <> ''"
        if has_titles and "linktarget" not in self._tables:
            return f"CASE WHEN {inline} THEN {namespace} END", f"nullif(link.{title}, '')", ""
        self._need(table, target_id)
        targets = self._need("linktarget", "lt_id", "lt_namespace", "lt_title")
        join = f"\nLEFT JOIN {targets} lt ON lt.lt_id = link.{target_id}"
        if not has_titles:
            return "lt.lt_namespace", "lt.lt_title", join
        return (
            f"CASE WHEN {inline} THEN {namespace} ELSE lt.lt_namespace END",
            f"CASE WHEN {inline} THEN link.{title} ELSE lt.lt_title END",
            join,
        )

    def _to(self, namespace: str, title: str, also: str = "") -> tuple[Columns, str]:
        join = (
            f"\nLEFT JOIN {self._page()} target "
            f"ON target.page_namespace = {namespace} AND target.page_title = {title}{also}"
        )
        return {"to_namespace": namespace, "to_title": title, "to_id": "target.page_id"}, join

    def _final(self) -> tuple[str, str]:
        """Where the redirects from `target` end, and the join that this takes."""
        page = self._page()
        hops = (
            f"{self._redirect()} hop JOIN {page} next ON next.page_namespace = hop.rd_namespace "
            f"AND next.page_title = hop.rd_title AND {_IS_LOCAL.format('hop')}"
        )
        case = "CASE WHEN target.page_is_redirect = 0 THEN target.page_id {} END"
        if self._tables["page"].has_title_index:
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

    def _links(self, table: str, prefix: str, fixed: int | None) -> tuple[Columns, str]:
        source, joined = self._from(table, prefix)
        namespace, title, target_join = self._target(table, prefix, fixed)
        target, page_join = self._to(namespace, title)
        return source | target, joined + target_join + page_join

    def links(self, table: str, prefix: str, fixed: int | None = None) -> tuple[Columns, str]:
        columns, joined = self._links(table, prefix, fixed)
        final, join = self._final()
        return columns | {"final_id": final}, joined + join

    def categories(self) -> tuple[Columns, str]:
        self._need("categorylinks", "cl_type")
        columns, joined = self._links("categorylinks", "cl", 14)
        return columns | {"member_type": "link.cl_type"}, joined

    def redirects(self) -> tuple[Columns, str]:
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

    def outward(self, table: str, prefix: str, where: str, column: str) -> tuple[Columns, str]:
        source, joined = self._from(table, prefix, column, f"{prefix}_title")
        title = f"replace(link.{prefix}_title, ' ', '_')"
        return source | {where: f"link.{column}", "to_title": title}, joined

    def _namespace_rows(self) -> str:
        tables = [self._tables[name] for name in _WIKI_TABLES if name in self._tables]
        known = (table.namespaces for table in tables if table.run.wiki == tables[0].run.wiki)
        quote = self._dialect.quote_text
        rows = ", ".join(
            f"({number}, {quote(name)}, {quote(canonical)})"
            for number, name, canonical in next(filter(None, known), CANONICAL)
        )
        return f"(VALUES {rows}) namespace(id, name, canonical_name)"

    def namespaces(self) -> tuple[Columns, str]:
        table = next((name for name in _WIKI_TABLES if name in self._tables), "page")
        self._need(table, _WIKI_TABLES[table])
        return {name: name for name in ("id", "name", "canonical_name")}, self._namespace_rows()

    def _own_items(self) -> str:
        props = self._need("page_props", "pp_page", "pp_propname", "pp_value")
        page = self._page()
        wiki = next((table.run.wiki for table in self.used.values() if table.run.wiki), None)
        site = self._dialect.quote_text(wiki) if wiki else "NULL"
        return f"""(
    SELECT pp_value AS item, CAST({site} AS TEXT) AS site,
        CASE WHEN page_namespace = 0 THEN page_title ELSE name || ':' || page_title END AS title,
        pp_page AS page_id, page_namespace AS namespace
    FROM {props} props LEFT JOIN {page} page ON page_id = pp_page
    LEFT JOIN {self._namespace_rows()} ON id = page_namespace
    WHERE pp_propname = 'wikibase_item') own"""

    def _sitelinks(self) -> str:
        table = self._need(_WIKIDATA_TABLE, "ips_item_id", "ips_site_id", "ips_site_page")
        return f"""(
    SELECT 'Q' || CAST(ips_item_id AS TEXT) AS item, ips_site_id AS site,
        replace(ips_site_page, ' ', '_') AS title
    FROM {table} items) sitelinks"""

    def wikidata_items(self) -> tuple[Columns, str]:
        columns = {name: name for name in ("item", "site", "title", "page_id", "namespace")}
        if _WIKIDATA_TABLE not in self._tables:
            return columns, self._own_items()
        if "page_props" not in self._tables:
            return columns | {"page_id": "NULL", "namespace": "NULL"}, self._sitelinks()
        joined = f"{self._own_items()}\nFULL JOIN {self._sitelinks()} USING (item, site, title)"
        return columns, joined


_LINKS = _FROM | _TO | {"final_id": ID}
_VIEWS: dict[str, tuple[Columns, Callable[[_Builder], tuple[Columns, str]]]] = {
    "links": (_LINKS, partial(_Builder.links, table="pagelinks", prefix="pl")),
    "templates": (_LINKS, partial(_Builder.links, table="templatelinks", prefix="tl")),
    "images": (_LINKS, partial(_Builder.links, table="imagelinks", prefix="il", fixed=6)),
    "categories": (_FROM | _TO | {"member_type": TEXT}, _Builder.categories),
    "redirects": (_LINKS | {"to_interwiki": TEXT, "to_fragment": TEXT}, _Builder.redirects),
    "language_links": (
        _FROM | {"to_language": TEXT, "to_title": TEXT},
        lambda builder: builder.outward("langlinks", "ll", "to_language", "ll_lang"),
    ),
    "interwiki_links": (
        _FROM | {"to_prefix": TEXT, "to_title": TEXT},
        lambda builder: builder.outward("iwlinks", "iwl", "to_prefix", "iwl_prefix"),
    ),
    "namespaces": ({"id": NUMBER, "name": TEXT, "canonical_name": TEXT}, _Builder.namespaces),
    "wikidata_items": (
        {"item": TEXT, "site": TEXT, "title": TEXT, "page_id": ID, "namespace": NUMBER},
        _Builder.wikidata_items,
    ),
}
VIEW_NAMES = tuple(_VIEWS)


def select_list(types: Columns, expressions: Columns, dialect: Dialect) -> str:
    """Cast, so that a view keeps its types from one era to the next."""
    return ",\n    ".join(
        f"CAST({expressions.get(name, 'NULL')} AS {kind})"
        f'{dialect.text_collation * (kind == TEXT)} AS "{name}"'
        for name, kind in types.items()
    )


def views_on(tables: Mapping[str, Available], dialect: Dialect) -> list[View]:
    """Every view: with its SELECT, or with the reason that it has none."""
    tables = _without_prefix(tables)
    return [_view(name, _Builder(tables, dialect), dialect) for name in _VIEWS]


def _without_prefix(tables: Mapping[str, Available]) -> Mapping[str, Available]:
    """A wiki may put a prefix before every table's name."""
    pages = [
        name for name, table in tables.items() if name.endswith("page") and table.has("page_id")
    ]
    prefix = pages[0].removesuffix("page") if len(pages) == 1 else ""
    return {name[len(prefix) :]: table for name, table in tables.items() if name.startswith(prefix)}


def _view(name: str, builder: _Builder, dialect: Dialect) -> View:
    types, build = _VIEWS[name]
    try:
        expressions, joined = build(builder)
    except _Unavailable as lack:
        problem, is_missing = f"the view {name} needs {lack}", isinstance(lack, _Missing)
        return View(name, types, tuple(builder.used), problem=problem, lacks_table=is_missing)
    view = partial(View, name, types, tuple(builder.used))
    runs = {table: used.run for table, used in builder.used.items() if table != _WIKIDATA_TABLE}
    wikis = {table: run.wiki for table, run in runs.items() if run.wiki}
    dates = {table: run.date for table, run in runs.items() if run.date}
    if len(set(wikis.values())) > 1:
        mixed = f"the view {name} would join different wikis, whose ids mean different pages"
        return view(problem=f"{mixed}: {_each_of(wikis)}")
    note = f"the view {name} joins different dates: {_each_of(dates)}"
    select = f"SELECT {select_list(types, expressions, dialect)}\nFROM {joined}"
    return view(select, note=note if len(set(dates.values())) > 1 else None)


def _each_of(facts: Mapping[str, str]) -> str:
    return ", ".join(f"{table} of {fact}" for table, fact in facts.items())
