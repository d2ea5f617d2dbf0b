"""Turns requests into articles, and keeps the reason for each request that gives none."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlnorm.extracting.finding import Key, Miss, PageFinder
from sqlnorm.extracting.lists import Request
from sqlnorm.extracting.pages import Page, PageReader
from sqlnorm.extracting.tables import WikiTables
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.messages import printable
from sqlnorm.reports import NotFound
from sqlnorm.wiki.articles.titles import ARTICLE, CATEGORY


class Choice:
    """The articles that the user asked for. A request is met if any wiki has an article for it."""

    def __init__(self, requests: Sequence[Request], depth: int) -> None:
        self._requests = list(dict.fromkeys(requests))
        self._depth = depth
        self._met: set[Request] = set()
        self._misses: defaultdict[Request, list[Miss]] = defaultdict(list)
        self._absent_members: list[NotFound] = []

    def require_tables(self, tables: WikiTables) -> None:
        """Raise UsageError if a wiki lacks a SQL dump that the requests need."""
        if any(request.category for request in self._requests):
            tables.require_categories()
        if any(request.item for request in self._requests):
            tables.require_items()

    def pages(
        self, wiki: Wiki, tables: WikiTables, reader: PageReader, *, all_redirects: bool
    ) -> Iterator[tuple[Page, list[str]]]:
        """A wiki's chosen articles in the order of their ids, with the redirects that were taken.

        With `all_redirects`, each also gets the other redirects that the SQL tables list.
        """
        workspace = reader.workspace
        with (
            tempfile.TemporaryDirectory(prefix="sqlnorm-", dir=workspace.temp_dir) as scratch,
            tempfile.TemporaryFile(dir=scratch) as texts,
        ):
            finder = PageFinder(wiki, reader, Path(scratch), texts)
            redirects = self._find(wiki, tables, finder)
            if all_redirects:
                for page_id, title in tables.redirects_to(redirects):
                    redirects[page_id].add(title)
            label = f"extracting {printable(wiki.name)}"
            with workspace.progress.stage(label, len(redirects), "steps") as advance:
                for page_id in sorted(redirects):
                    yield finder.page(page_id), sorted(redirects[page_id])
                    advance(1)

    def _find(self, wiki: Wiki, tables: WikiTables, finder: PageFinder) -> dict[int, set[str]]:
        """The ids of the chosen articles, each with the redirects that led to it."""
        requests = [each for each in self._requests if not each.host or wiki.is_at(each.host)]
        keys = list(self._keys(requests, wiki, tables))
        members = list(self._members(requests, wiki, tables))
        finder.search(key for _, key in (*keys, *members))
        redirects: dict[int, set[str]] = {}
        for request, key in (*keys, *members):
            result = finder.resolve(key)
            if not isinstance(result, Miss):
                self._met.add(request)
                redirects.setdefault(result.page_id, set()).update(result.redirects)
            elif request.is_valid:
                self._misses[request].append(result)
            else:  # It stands for a member of a category.
                self._absent_members.append(NotFound(request.asked, *result))
        return redirects

    def _keys(
        self, requests: Sequence[Request], wiki: Wiki, tables: WikiTables
    ) -> Iterator[tuple[Request, Key]]:
        name = printable(wiki.name)
        pages_of_items = tables.pages_of({request.item for request in requests if request.item})
        for request in requests:
            if request.page_id:
                yield request, request.page_id
            elif request.item and request.item in pages_of_items:
                yield request, pages_of_items[request.item]
            elif request.item:
                self._misses[request].append(Miss("no-item", f"no page of {name} has this id"))
            elif request.title:
                title = wiki.titles.parse(request.title)
                if title.namespace == ARTICLE:
                    yield request, title.name
                else:
                    problem = f"in {name} it is not in the namespace of articles"
                    self._misses[request].append(Miss("not-an-article", problem))

    def _members(
        self, requests: Sequence[Request], wiki: Wiki, tables: WikiTables
    ) -> Iterator[tuple[Request, Key]]:
        names = {each: _category_name(each.category, wiki) for each in requests if each.category}
        with_members = set()
        for category, page_id, title in tables.members(set(names.values()), self._depth):
            with_members.add(category)
            yield Request(f"{title} (in the category {category})"), page_id
        for request, name in names.items():
            if name in with_members:
                self._met.add(request)
            else:
                problem = f"{printable(wiki.name)} has no such category, or no article in it"
                self._misses[request].append(Miss("empty-category", problem))

    def not_found(self) -> Iterator[NotFound]:
        """The requests that no wiki has met, in their order. Call it after the last wiki."""
        for request in self._requests:
            if request in self._met:
                continue
            if misses := self._misses.get(request):
                message = "; ".join(dict.fromkeys(miss.message for miss in misses))
                yield NotFound(request.asked, misses[0].reason, message)
            elif request.is_valid:
                problem = f"no source is a dump of {printable(request.host or '')}"
                yield NotFound(request.asked, "no-wiki", problem)
            else:
                problem = "not understood. Write an article as en:Paris, and an id as Q90"
                yield NotFound(request.asked, "not-understood", problem)
        yield from self._absent_members


def _category_name(written: str, wiki: Wiki) -> str:
    """A category's name, without the `Category:` that the user may have written."""
    title = wiki.titles.parse(written)
    if title.namespace != CATEGORY:
        title = wiki.titles.parse(f"Category:{written}")
    return title.name
