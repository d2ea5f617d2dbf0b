"""Views with the same columns in every era of MediaWiki. Their SQL runs in DuckDB and Postgres."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlnorm.wiki.builder import Available as Available
from sqlnorm.wiki.builder import Builder, Columns, Missing, Select, Unavailable
from sqlnorm.wiki.link_views import LinkViews
from sqlnorm.wiki.name_views import WIKIDATA_TABLE, NameViews

ID, NUMBER, TEXT = "BIGINT", "INTEGER", "TEXT"


@dataclass(frozen=True)
class ViewDialect:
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


_FROM = {"from_id": ID, "from_namespace": NUMBER, "from_title": TEXT, "from_is_redirect": NUMBER}
_TO = {"to_namespace": NUMBER, "to_title": TEXT, "to_id": ID}
_LINKS = _FROM | _TO | {"final_id": ID}
_VIEWS: dict[str, tuple[Columns, type[Builder], Callable[[Any], Select]]] = {
    "links": (_LINKS, LinkViews, lambda views: views.links("pagelinks", "pl")),
    "templates": (_LINKS, LinkViews, lambda views: views.links("templatelinks", "tl")),
    "images": (_LINKS, LinkViews, lambda views: views.links("imagelinks", "il", fixed=6)),
    "categories": (_FROM | _TO | {"member_type": TEXT}, LinkViews, LinkViews.categories),
    "redirects": (
        _LINKS | {"to_interwiki": TEXT, "to_fragment": TEXT},
        LinkViews,
        LinkViews.redirects,
    ),
    "language_links": (
        _FROM | {"to_language": TEXT, "to_title": TEXT},
        LinkViews,
        lambda views: views.outward("langlinks", "ll", "to_language", "ll_lang"),
    ),
    "interwiki_links": (
        _FROM | {"to_prefix": TEXT, "to_title": TEXT},
        LinkViews,
        lambda views: views.outward("iwlinks", "iwl", "to_prefix", "iwl_prefix"),
    ),
    "namespaces": (
        {"id": NUMBER, "name": TEXT, "canonical_name": TEXT},
        NameViews,
        NameViews.namespaces,
    ),
    "wikidata_items": (
        {"item": TEXT, "site": TEXT, "title": TEXT, "page_id": ID, "namespace": NUMBER},
        NameViews,
        NameViews.wikidata_items,
    ),
}
VIEW_NAMES = tuple(_VIEWS)


def select_list(types: Columns, expressions: Columns, dialect: ViewDialect) -> str:
    """Cast, so that a view keeps its types from one era to the next."""
    return ",\n    ".join(
        f"CAST({expressions.get(name, 'NULL')} AS {kind})"
        f'{dialect.text_collation if kind == TEXT else ""} AS "{name}"'
        for name, kind in types.items()
    )


def views_on(tables: Mapping[str, Available], dialect: ViewDialect) -> list[View]:
    """Every view: with its SELECT, or with the reason that it has none."""
    tables = _without_prefix(tables)
    return [_view(name, tables, dialect) for name in _VIEWS]


def _without_prefix(tables: Mapping[str, Available]) -> Mapping[str, Available]:
    """A wiki may put a prefix before every table's name."""
    pages = [
        name for name, table in tables.items() if name.endswith("page") and table.has("page_id")
    ]
    prefix = pages[0].removesuffix("page") if len(pages) == 1 else ""
    return {name[len(prefix) :]: table for name, table in tables.items() if name.startswith(prefix)}


def _view(name: str, tables: Mapping[str, Available], dialect: ViewDialect) -> View:
    types, kind, build = _VIEWS[name]
    builder = kind(tables, dialect.quote_text)
    try:
        expressions, joined = build(builder)
    except Unavailable as lack:
        problem, is_missing = f"the view {name} needs {lack}", isinstance(lack, Missing)
        return View(name, types, tuple(builder.used), problem=problem, lacks_table=is_missing)
    view = partial(View, name, types, tuple(builder.used))
    runs = {table: used.run for table, used in builder.used.items() if table != WIKIDATA_TABLE}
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
