"""Makes whole HTML pages, which credit their source and its licence."""

from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import quote

from sqlnorm.extracting.wikis import Wiki
from sqlnorm.wiki.articles.languages import is_right_to_left
from sqlnorm.wiki.articles.titles import ARTICLE, Title

_TITLES_PER_PAGE = 1000
_WIKIMEDIA_LICENCE = '<a href="https://creativecommons.org/licenses/by-sa/4.0/">CC BY-SA 4.0</a>'
_STYLE = (
    ":root{color-scheme:light dark}"
    "body{max-width:42em;margin:auto;padding:0 1em;font:1em/1.5 sans-serif;overflow-wrap:anywhere}"
    "h1,h2{line-height:1.2}pre{overflow:auto}blockquote,figure,dd{margin-inline:1em}"
    "footer{margin:2em 0;border-top:1px solid;font-size:.85em}"
)


class Link(NamedTuple):
    """A page's path within the output, and its title."""

    path: str
    title: str


def whole_page(title: str, body: str, language: str | None) -> str:
    """A page with a heading. `body` is HTML."""
    attributes = f' lang="{escape(language)}"' if language else ""
    if is_right_to_left(language):
        attributes += ' dir="rtl"'
    return (
        f'<!DOCTYPE html>\n<html{attributes}><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n{body}\n</body></html>\n"
    )


def article_page(wiki: Wiki, title: str, body: str, licence: str | None) -> str:
    """An article's page. `licence` is for a wiki whose own is not known."""
    source = f"<bdi>{escape(title)}</bdi>"
    if address := wiki.titles.address_of(Title(ARTICLE, title, title)):
        source = f'<a href="{escape(address)}">{source}</a>'
    if wiki.has_wikimedia_licence:
        terms = f"Licence: {_WIKIMEDIA_LICENCE}."
    elif licence:
        terms = f"Licence: {escape(licence)}."
    else:
        terms = "See that wiki for its licence."
    name = f"<bdi>{escape(wiki.site.name or wiki.name)}</bdi>"
    credit = f"Adapted from {source}, by the contributors to {name}. {terms}"
    footer = f'<footer lang="en" dir="ltr">{credit}</footer>'
    return whole_page(title, f"{body}\n{footer}", wiki.site.language)


def contents_pages(
    main: Link, articles: Iterable[Link], part_path: Callable[[int], str], language: str | None
) -> Iterator[tuple[Link, str]]:
    """The main page with its HTML. It lists the articles, or if there are many, parts that do."""
    remaining = iter(articles)
    links = list(islice(remaining, _TITLES_PER_PAGE + 1))
    if len(links) > _TITLES_PER_PAGE:
        remaining, links = chain(links, remaining), []
        while some := list(islice(remaining, _TITLES_PER_PAGE)):
            part = Link(part_path(len(links) + 1), f"{some[0].title} – {some[-1].title}")
            links.append(part)
            yield part, _list_page(part.title, some, language)
    yield main, _list_page(main.title, links, language)


def relative_url(path: str) -> str:
    """A path as a relative URL, even for a title such as /dev/null."""
    return quote(f"./{path}" if path.startswith("/") else path)


def _list_page(title: str, links: Iterable[Link], language: str | None) -> str:
    items = "".join(
        f'<li><a href="{relative_url(link.path)}">{escape(link.title)}</a></li>' for link in links
    )
    return whole_page(title, f"<ul>{items}</ul>", language)
