"""Views with the same columns in every era of MediaWiki, for DuckDB, Postgres and SQLite."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlnorm.wiki.builder import (
    MissingInput,
    Need,
    SelectParts,
    TableDump,
    UnusableInput,
    ViewBuilder,
    files_to_fetch,
)
from sqlnorm.wiki.builder import ViewInput as ViewInput
from sqlnorm.wiki.link_views import LinkViews
from sqlnorm.wiki.name_views import WIKIDATA_TABLE, NameViews

ID = "BIGINT"
NUMBER = "INTEGER"
TEXT = "TEXT"


@dataclass(frozen=True)
class ViewDialect:
    """What differs between databases in the SQL of the views."""

    quote_text: Callable[[str], str]
    text_collation: str = ""  # A COLLATE clause for text columns, with a leading space.
    casts_columns: bool = True  # In SQLite, a cast would keep a condition from using an index.


@dataclass(frozen=True)
class View:
    """One of the views on a set of tables. It has either a `select` or a `problem`."""

    name: str
    columns: dict[str, str]  # Each column's type.
    tables: tuple[str, ...]  # The tables that it reads, as far as they exist.
    select: str | None = None
    problem: str | None = None  # Why it cannot give right answers.
    lacks_table: bool = False  # Whether the problem is a missing table or column.
    note: str | None = None  # What a user of a working view should know.
    missing: Mapping[str, Need] = field(default_factory=dict)  # The tables that it lacks.


class _ViewRecipe(NamedTuple):
    """A view's columns, and the method of a builder class that gives its SQL."""

    columns: dict[str, str]
    builder: type[ViewBuilder]
    method: Callable[[Any], SelectParts]


_FROM = {"from_id": ID, "from_namespace": NUMBER, "from_title": TEXT, "from_is_redirect": NUMBER}
_TO = {"to_namespace": NUMBER, "to_title": TEXT, "to_id": ID}
_LINKS = _FROM | _TO | {"final_id": ID}
_VIEWS = {
    "links": _ViewRecipe(_LINKS, LinkViews, LinkViews.links),
    "templates": _ViewRecipe(_LINKS, LinkViews, LinkViews.templates),
    "images": _ViewRecipe(_LINKS, LinkViews, LinkViews.images),
    "categories": _ViewRecipe(_FROM | _TO | {"member_type": TEXT}, LinkViews, LinkViews.categories),
    "redirects": _ViewRecipe(
        _LINKS | {"to_interwiki": TEXT, "to_fragment": TEXT}, LinkViews, LinkViews.redirects
    ),
    "language_links": _ViewRecipe(
        _FROM | {"to_language": TEXT, "to_title": TEXT}, LinkViews, LinkViews.language_links
    ),
    "interwiki_links": _ViewRecipe(
        _FROM | {"to_prefix": TEXT, "to_title": TEXT}, LinkViews, LinkViews.interwiki_links
    ),
    "external_links": _ViewRecipe(_FROM | {"url": TEXT}, LinkViews, LinkViews.external_links),
    "namespaces": _ViewRecipe(
        {"id": NUMBER, "name": TEXT, "canonical_name": TEXT}, NameViews, NameViews.namespaces
    ),
    "wikidata_items": _ViewRecipe(
        {"item": TEXT, "site": TEXT, "title": TEXT, "page_id": ID, "namespace": NUMBER},
        NameViews,
        NameViews.wikidata_items,
    ),
}
VIEW_NAMES = tuple(_VIEWS)


def select_list(
    types: Mapping[str, str], expressions: Mapping[str, str], dialect: ViewDialect
) -> str:
    """The column list of a SELECT. A column without an expression is NULL.

    Columns are cast, so that a view keeps its types from one era to the next.
    """
    columns = []
    for name, column_type in types.items():
        expression = expressions.get(name, "NULL")
        if dialect.casts_columns:
            expression = f"CAST({expression} AS {column_type})"
        collation = dialect.text_collation if column_type == TEXT else ""
        columns.append(f'{expression}{collation} AS "{name}"')
    return ",\n    ".join(columns)


def views_on(tables: Mapping[str, ViewInput], dialect: ViewDialect) -> list[View]:
    """Every view on these tables: with its SELECT, or with the reason that it has none."""
    tables = _without_prefix(tables)
    return [_build_view(name, tables, dialect) for name in _VIEWS]


def tables_behind(view: str) -> Mapping[str, Need]:
    """The tables of a wiki that a view reads."""
    return _build_view(view, {}, ViewDialect(repr)).missing


def _without_prefix(tables: Mapping[str, ViewInput]) -> Mapping[str, ViewInput]:
    """The tables under MediaWiki's own names. A wiki may put a prefix before each of them."""
    pages = [
        name for name, table in tables.items() if name.endswith("page") and table.has("page_id")
    ]
    if len(pages) != 1:
        return tables
    prefix = pages[0].removesuffix("page")
    return {
        name.removeprefix(prefix): table
        for name, table in tables.items()
        if name.startswith(prefix)
    }


def _build_view(name: str, tables: Mapping[str, ViewInput], dialect: ViewDialect) -> View:
    recipe = _VIEWS[name]
    builder = recipe.builder(tables, dialect.quote_text)
    try:
        parts = recipe.method(builder)
    except UnusableInput as needed:
        if builder.missing:
            return _view_lacking_tables(name, builder)
        return View(
            name,
            recipe.columns,
            tuple(builder.used),
            problem=f"the view {name} needs {needed}",
            lacks_table=isinstance(needed, MissingInput),
        )

    if builder.missing:
        return _view_lacking_tables(name, builder)

    used = builder.used
    origins = {table: used[table].origin for table in used if table != WIKIDATA_TABLE}
    wikis = {table: origin.wiki for table, origin in origins.items() if origin.wiki}
    if len(set(wikis.values())) > 1:
        problem = (
            f"the view {name} would join different wikis, whose ids mean different pages: "
            f"{_table_by_table(wikis)}"
        )
        return View(name, recipe.columns, tuple(used), problem=problem)

    dates = {table: origin.date for table, origin in origins.items() if origin.date}
    note = None
    if len(set(dates.values())) > 1:
        note = f"the view {name} joins different dates: {_table_by_table(dates)}"
    columns = select_list(recipe.columns, parts.expressions, dialect)
    select = f"SELECT {columns}\nFROM {parts.from_clause}"
    return View(name, recipe.columns, tuple(used), select, note=note)


def _view_lacking_tables(name: str, builder: ViewBuilder) -> View:
    origins = [table.origin for table in (*builder.used.values(), *builder.tables.values())]
    files = {TableDump.of(table, origins): need for table, need in builder.missing.items()}
    tables = [table for table, need in builder.missing.items() if need is Need.ALWAYS]
    noun = "table" if len(tables) == 1 else "tables"
    problem = f"the view {name} needs the {noun} {', '.join(tables)}: fetch {files_to_fetch(files)}"
    return View(
        name,
        _VIEWS[name].columns,
        tuple(builder.used),
        problem=problem,
        lacks_table=True,
        missing=builder.missing,
    )


def _table_by_table(values: Mapping[str, str]) -> str:
    """A phrase such as "page of enwiki, redirect of dewiki"."""
    return ", ".join(f"{table} of {value}" for table, value in values.items())
