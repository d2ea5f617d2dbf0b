"""The interface of the outputs that articles are written to."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlnorm.extracting.pages import Page
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.wiki.articles.render import RenderedArticle


class Article(NamedTuple):
    """A page that is to be written."""

    wiki: Wiki
    page: Page
    item: str | None  # Its Wikidata id.
    redirects: Sequence[str]  # The titles of redirects that lead to it.


Rendered = Iterable[tuple[Article, RenderedArticle]]


class ArticleOutput(ABC):
    """A file or a folder of articles. Its other methods are called only while `write` iterates."""

    links_articles = False  # Whether its articles link to each other, so it needs all redirects.

    @abstractmethod
    def write(self, rendered: Rendered) -> None:
        """Write all articles, and add what was done to the report."""

    def keep(self, article: Article) -> bool:
        """Keep what an earlier run wrote for an article, if it is current. Return True if kept."""
        return False

    def add_redirect(self, wiki: Wiki, title: str, target: str) -> None:  # noqa: B027
        """Take note of a redirect, whose target may be another one, or not among the articles."""
