"""Makes whole HTML pages, which credit their source and its licence."""

from html import escape

from sqlnorm.extracting.wikis import Wiki
from sqlnorm.wiki.articles.languages import is_right_to_left
from sqlnorm.wiki.articles.titles import ARTICLE, Title

_WIKIMEDIA_LICENCE = '<a href="https://creativecommons.org/licenses/by-sa/4.0/">CC BY-SA 4.0</a>'
_STYLE = (
    ":root{color-scheme:light dark}"
    "body{max-width:42em;margin:auto;padding:0 1em;font:1em/1.5 sans-serif;overflow-wrap:anywhere}"
    "h1,h2{line-height:1.2}pre{overflow:auto}blockquote,figure,dd{margin-inline:1em}"
    "footer{margin:2em 0;border-top:1px solid;font-size:.85em}"
)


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
