"""Renders an article as clean text and HTML. This is not what MediaWiki itself would show."""

import re
from collections import Counter
from dataclasses import dataclass

import nh3

from sqlnorm.model.database import SiteInfo
from sqlnorm.wiki.articles import draft, tags
from sqlnorm.wiki.articles.blocks import ArticleBody
from sqlnorm.wiki.articles.rules import Rules
from sqlnorm.wiki.articles.titles import WikiTitles
from sqlnorm.wiki.articles.tree import parse
from sqlnorm.wiki.articles.walk import AddressOf, DraftWriter

# The only tags that the HTML can have.
HTML_TAGS = {
    *("p", "br", "pre", "blockquote", "ul", "ol", "li", "dl", "dt", "dd", "figure", "figcaption"),
    *("a", *tags.INLINE.values(), *tags.HEADINGS),
}
_SANITIZER = nh3.Cleaner(
    tags=HTML_TAGS,
    attributes={"a": {"href"}, "*": set()},
    url_schemes={"https", "http", "ftp", "mailto"},
    link_rel=None,
)

# These wikis are read in several scripts, and -{ }- marks text that is not to be converted.
_LANGUAGES_WITH_VARIANTS = (
    *("ban", "crh", "gan", "iu", "kk", "ku", "mni", "sh", "shi", "sr", "tg", "tly", "uz", "wuu"),
    *("zgh", "zh"),
)
_VARIANTS = re.compile(r"-\{(?:([A-Za-z;\s-]*)\|)?((?:(?!-\{).)*?)\}-")
_FIRST_VARIANT = re.compile(r"\s*[a-z]{2,3}(?:-[a-zA-Z]+)*\s*:([^;]*)")


@dataclass(frozen=True)
class Infobox:
    """An infobox's name, and its fields that are not empty, as clean text."""

    name: str
    fields: dict[str, str]


@dataclass(frozen=True)
class RenderedArticle:
    """An article's body, without its title. The HTML is a fragment, and is sanitized."""

    text: str
    html: str
    infoboxes: list[Infobox]
    templates_without_rule: Counter[str]


class ArticleRenderer:
    """Renders the articles of one wiki. With `images`, these stay as links with their captions."""

    def __init__(self, site: SiteInfo, rules: Rules, *, images: bool = False) -> None:
        self.titles = WikiTitles(site)
        self._rules = rules
        self._keeps_images = images
        self._has_variants = (site.language or "").partition("-")[0] in _LANGUAGES_WITH_VARIANTS

    def render(
        self, title: str, wikitext: str, address_of: AddressOf | None = None
    ) -> RenderedArticle:
        """Render one article. Its links lead to the wiki, unless `address_of` says otherwise."""
        wikitext = tags.ready_to_parse(draft.CONTROL_CHARACTERS.sub("", wikitext))
        address_of = address_of or self.titles.address_of
        writer = DraftWriter(title, self.titles, self._rules, address_of, images=self._keeps_images)
        body = self._body(writer.draft_of(parse(wikitext)), has_templates="{{" in wikitext)
        infoboxes = []
        for name, drafts in writer.infoboxes:
            texts = {field: self._body(value).text for field, value in drafts.items() if value}
            infoboxes.append(Infobox(name, {field: text for field, text in texts.items() if text}))
        html = _SANITIZER.clean(body.html)
        return RenderedArticle(body.text, html, infoboxes, writer.without_rule)

    def _body(self, text: str, *, has_templates: bool = True) -> ArticleBody:
        if self._has_variants:
            text = _VARIANTS.sub(_first_variant, text)
        return ArticleBody.of(text, self._rules.sections_of_links, has_templates=has_templates)


def _first_variant(found: re.Match[str]) -> str:
    flags, text = found[1] or "", found[2]
    if set(flags) & set("HT-"):  # It sets a rule for the page, and shows nothing.
        return draft.GAP
    variant = _FIRST_VARIANT.match(text)
    return variant[1].strip() if variant else text
