"""Finds a wiki's chosen pages, and those that they redirect to, reading as little as it can."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa

from sqlnorm.extracting.multistream import IndexMismatch, MultistreamFile
from sqlnorm.extracting.pages import Page, PageReader, as_bytes, pages_in
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.messages import name_of, printable
from sqlnorm.reports import NotFoundReason
from sqlnorm.runtime.decompression import zstd
from sqlnorm.sources.base import Source
from sqlnorm.sources.own.parquet import ParquetSource, row_groups_where
from sqlnorm.sources.xml.parts import index_beside
from sqlnorm.sources.xml.source import XmlSource
from sqlnorm.wiki.articles.titles import ARTICLE

# In a chain. Each may cost a pass over the dump. MediaWiki itself follows only one.
MOST_REDIRECTS = 20

Key = str | int  # A page's title or its id.


class Miss(NamedTuple):
    """Why a request gives no article in one wiki."""

    reason: NotFoundReason
    message: str


class Hit(NamedTuple):
    """The article that a key leads to, and the titles of the redirects on the way."""

    page_id: int
    redirects: list[str]


class _Found(NamedTuple):
    """A page that was found. Its text is in a temporary file, at `start`."""

    page: Page
    redirect: str | None
    start: int
    size: int


class PageFinder:
    """Searches one wiki. Call `search`, then `resolve` each key, and then take each `page`."""

    def __init__(self, wiki: Wiki, reader: PageReader, scratch: Path, texts: IO[bytes]) -> None:
        """`texts` is an empty file, for the texts of the pages that are found."""
        self._wiki, self._reader, self._texts = wiki, reader, texts
        self._found: dict[Key, _Found] = {}
        self._wanted: set[Key] = set()
        self._searched: set[Key] = set()  # The keys whose search is finished.
        self._indexed = {
            source: files
            for source in wiki.text_sources
            if (files := _indexed_files(source, reader, scratch))
        }
        self._is_in_id_order = False  # Whether a pass has shown that no page comes twice.

    def search(self, keys: Iterable[Key]) -> None:
        """Find these pages, and the pages that they redirect to."""
        self._wanted = set(keys)
        sources = self._wiki.text_sources
        for _ in range(MOST_REDIRECTS + 1):
            if not (unknown := self._wanted - self._searched):
                break
            for source in sources:
                self._search_source(source, unknown)
            self._searched |= unknown
            if not all(source.can_be_reread for source in sources):
                break
        # An index proves that a page is absent only if the index is complete.
        if self._searched - self._found.keys() and not self._check_indexes():
            self._searched.clear()
            self.search(self._wanted)

    def resolve(self, key: Key) -> Hit | Miss:
        """Follow a key that was searched for to its article."""
        wiki = printable(self._wiki.name)
        redirects: list[str] = []
        while len(redirects) <= MOST_REDIRECTS:
            name = f"with the id {key}" if isinstance(key, int) else f"'{printable(key)}'"
            if key not in self._searched:
                problem = f"it redirects to {name}, and a pipe cannot be searched again for that"
                return Miss("not-searched", problem)
            if key not in self._found:
                if redirects:
                    return Miss("broken-redirect", f"it redirects to {name}, which {wiki} lacks")
                return Miss("no-page", f"{wiki} has no article {name}")
            page, redirect, _, _ = self._found[key]
            if redirect is None:
                if not page.is_wikitext:
                    return Miss("not-an-article", f"in {wiki} it is not wikitext")
                return Hit(page.id, redirects)
            if page.title in redirects:
                return Miss("redirect-loop", f"in {wiki} its redirects form a loop")
            redirects.append(page.title)
            target = self._wiki.titles.parse(redirect)
            if target.namespace != ARTICLE:
                problem = (
                    f"it redirects to '{printable(target.full_name)}', which is not an article"
                )
                return Miss("not-an-article", problem)
            key = target.name
        return Miss("redirect-loop", f"in {wiki} it takes over {MOST_REDIRECTS} redirects")

    def page(self, page_id: int) -> Page:
        """A page that `resolve` has given, with its text."""
        page, _, start, size = self._found[page_id]
        if page.text is None:
            return page
        self._texts.seek(start)
        return page._replace(text=zstd.decompress(self._texts.read(size)))

    def _search_source(self, source: Source, keys: set[Key]) -> None:
        if source in self._indexed:
            titles = [key for key in keys if isinstance(key, str)]
            ids = [key for key in keys if isinstance(key, int)]
            try:
                for file in self._indexed[source]:
                    self._keep_wanted(file.pages_in_streams_of(titles, ids))
                return
            except IndexMismatch:
                self._stop_using_index(source, file)
        if isinstance(source, ParquetSource) and source.can_be_read_in_place:
            self._keep_wanted(pages_in(self._rows_in_parquet(source, keys)))
        else:
            self._read_through(source, keys)

    def _check_indexes(self) -> bool:
        """Return whether the indexes list every page. One that does not is no longer used."""
        for source, files in self._indexed.items():
            for file in files:
                try:
                    file.require_no_unlisted_pages()
                except IndexMismatch:
                    self._stop_using_index(source, file)
                    return False
        return True

    def _stop_using_index(self, source: Source, file: MultistreamFile) -> None:
        del self._indexed[source]
        self._reader.notes.append(
            f"{name_of(file.index)} is damaged or is not the index of {name_of(file.path.name)}, "
            "so the whole dump was read. Download it again"
        )

    def _rows_in_parquet(self, source: Source, keys: set[Key]) -> Iterator[pa.RecordBatch]:
        wanted = {key.encode() if isinstance(key, str) else key for key in keys}

        def is_wanted(rows: pa.RecordBatch) -> bool:
            return not all(wanted.isdisjoint(as_bytes(each).to_pylist()) for each in rows.columns)

        label = f"searching {printable(source.stem)}"
        with self._reader.workspace.progress.stage(label, len(source.paths), "steps") as advance:
            for path in source.paths:
                yield from row_groups_where(path, ["page_id", "page_full_title"], is_wanted)
                advance(1)

    def _read_through(self, source: Source, keys: set[Key]) -> None:
        """Make a pass, which also finds the pages that redirects point forward to."""
        is_only_source = len(self._wiki.text_sources) == 1
        seen: set[Key] = set()
        is_ascending, last_id = True, -1
        with closing(self._reader.pages([source], "searching")) as pages:
            for page in pages:
                is_ascending, last_id = is_ascending and page.id > last_id, page.id
                if self._keep_if_wanted(page):
                    seen.update((page.id, page.title))
                    if self._is_in_id_order and len(seen) >= len(keys) and seen >= keys:
                        break
        self._is_in_id_order = is_ascending and is_only_source
        if self._is_in_id_order:
            self._searched |= seen

    def _keep_wanted(self, pages: Iterable[Page]) -> None:
        for page in pages:
            self._keep_if_wanted(page)

    def _keep_if_wanted(self, page: Page) -> bool:
        if page.title not in self._wanted and page.id not in self._wanted:
            return False
        packed = zstd.compress(page.text or b"", level=1)
        start = self._texts.seek(0, os.SEEK_END)
        self._texts.write(packed)
        without_text = page if page.text is None else page._replace(text=b"")
        found = _Found(without_text, page.redirect, start, len(packed))
        for key in (page.id, page.title):
            if key not in self._found or self._found[key].page.recency < page.recency:
                self._found[key] = found
        if found.redirect is not None:
            target = self._wiki.titles.parse(found.redirect)
            if target.namespace == ARTICLE:
                self._wanted.add(target.name)
        return True


def _indexed_files(source: Source, reader: PageReader, scratch: Path) -> list[MultistreamFile]:
    """A source's files, if it has all its parts and each has an index."""
    if not isinstance(source, XmlSource) or source.missing_parts:
        return []
    files = [
        MultistreamFile(path, index, reader, scratch)
        for path in source.paths
        if isinstance(path, Path) and (index := index_beside(path))
    ]
    return files if len(files) == len(source.paths) else []
