"""Writes a folder of HTML pages in the layout that Organic Maps reads.

An article with a Wikidata id is wikidata/ID/LANGUAGE.html, and HOST/wiki/TITLE is a link to that
folder. Without an id, HOST/wiki/TITLE is the folder itself. WIKI.html lists the titles, for people.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sqlnorm.extracting.html_pages import Link, article_page, contents_pages
from sqlnorm.extracting.output import Article, ArticleOutput, Rendered
from sqlnorm.extracting.owned_files import OwnedFiles, PathOccupied, owned_files
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.formats import HTML_ENDING
from sqlnorm.messages import name_of
from sqlnorm.reports import ExtractReport, SkippedArticle
from sqlnorm.runtime.names import safe_name
from sqlnorm.runtime.permissions import Permissions

_NAME_BYTES = 240  # Of the usual 255, this leaves room for a suffix.
_UNSAFE = re.compile(r'[\0-\x1f\\<>:"|?*]|\.(?:/|$)' if os.name == "nt" else r"[\0-\x1f\\]")


@dataclass(frozen=True)
class FolderSettings:
    """Where a folder is, and how its pages are made."""

    path: Path
    permissions: Permissions
    force: bool
    licence: str | None
    signature: str  # It changes with any option or rule that affects the pages.


class FolderOutput(ArticleOutput):
    """A folder, in which only the pages of these wikis are replaced or removed."""

    _files: OwnedFiles  # While it is written.

    def __init__(
        self,
        settings: FolderSettings,
        wikis: Sequence[Wiki],
        report: ExtractReport,
        has_seen_all: Callable[[], bool],
    ) -> None:
        """Old pages are removed only if `has_seen_all` says that the sources were complete."""
        self._settings, self._report, self._has_seen_all = settings, report, has_seen_all
        self._signatures = {wiki: _digest(settings.signature, wiki.site) for wiki in wikis}

    def write(self, rendered: Rendered) -> None:
        settings = self._settings
        with owned_files(settings.path, settings.permissions, force=settings.force) as self._files:
            for article, body in rendered:
                page = article_page(article.wiki, article.page.title, body.html, settings.licence)
                self._write_page(article, page.encode())
            if self._has_seen_all():
                for wiki in self._signatures:
                    self._report.removed += self._files.remove_unwanted(wiki.name)
            for wiki in self._signatures:
                self._write_contents(wiki)
        self._report.folder = str(settings.path)

    def keep(self, article: Article) -> bool:
        file = self._file_of(article)
        if not self._files.keep(file, self._signature(article)):
            return False
        self._report.unchanged += 1
        self._link_titles(article, file)
        return True

    def _write_page(self, article: Article, page: bytes) -> None:
        file = self._file_of(article)
        try:
            self._turn_parent_links_into_folders(file)
            self._files.write(file, page, article.wiki.name, self._signature(article))
        except PathOccupied as occupied:
            self._skip(article.wiki, article.page.title, occupied)
            return
        self._report.written += 1
        self._link_titles(article, file)

    def _write_contents(self, wiki: Wiki) -> None:
        name = safe_name(wiki.name)
        main = Link(name + HTML_ENDING, wiki.site.name or wiki.name)
        pages = contents_pages(
            main, self._titles_of(wiki), lambda n: f"{name}-{n}{HTML_ENDING}", wiki.site.language
        )
        owner = f"{wiki.name} contents"  # So that these pages are not counted as articles.
        try:
            for page, html in pages:
                self._files.write(PurePosixPath(page.path), html.encode(), owner, "")
        except PathOccupied as occupied:
            self._skip(wiki, "the list of titles", occupied)
            return
        self._files.remove_unwanted(owner)
        self._report.contents.append(str(self._settings.path / main.path))

    def _titles_of(self, wiki: Wiki) -> Iterator[Link]:
        """A link for each of a wiki's titles in the folder, whichever run wrote it."""
        top, name = _titles_folder(wiki), _page_name(wiki)
        for path in self._files.paths_in(top, wiki.name):
            folder = path.parent if path.name == name and path.parent != top else path
            yield Link(str(folder / name), str(folder.relative_to(top)).replace("_", " "))

    def _signature(self, article: Article) -> str:
        page = article.page
        text = hashlib.sha256(page.text or b"").digest()
        return _digest(self._signatures[article.wiki], page.title, page.revision_id, text)

    def _file_of(self, article: Article) -> PurePosixPath:
        name = _page_name(article.wiki)
        if article.item:
            file = PurePosixPath("wikidata", article.item, name)
            entry = self._files.entry(file)
            # Two wikis in one language may have an article for an item.
            if not entry or (entry.wiki == article.wiki.name and entry.run < self._files.run):
                return file
        return self._folder_of(article.wiki, article.page.title) / name

    def _folder_of(self, wiki: Wiki, title: str) -> PurePosixPath:
        """A title's path, as in its URL. A title that is not a safe path is percent-encoded."""
        name = title.replace(" ", "_")
        steps = name.split("/")
        if (
            _UNSAFE.search(name)
            or len(name.encode()) > _NAME_BYTES
            or any(step in ("", ".", "..") for step in steps)
            or any(step.lower().endswith(HTML_ENDING) for step in steps[1:])
        ):
            name = safe_name(name) or "%"
        folder = _titles_folder(wiki) / name
        if self._files.is_taken_in_another_case(folder):
            return folder.with_name(f"{folder.name}_{_digest(title)[:8]}")
        return folder

    def _link_titles(self, article: Article, file: PurePosixPath) -> None:
        wiki = article.wiki
        for title in (article.page.title, *article.redirects):
            folder = self._folder_of(wiki, title)
            if folder == file.parent:
                continue
            try:
                self._turn_parent_links_into_folders(folder, file.name)
                if self._files.is_folder(folder):
                    self._files.remove(folder / file.name)
                if self._files.is_folder(folder):  # It has more in it, such as the title A/B.
                    self._files.link(folder / file.name, file, wiki.name)
                else:
                    self._files.link(folder, file.parent, wiki.name)
            except PathOccupied as occupied:
                self._skip(wiki, title, occupied)

    def _turn_parent_links_into_folders(
        self, path: PurePosixPath, file_name: str | None = None
    ) -> None:
        """If the title A is a link, it must become a real folder before A/B can be written."""
        for folder in reversed(path.parents[:-1]):
            if self._files.owned_link(folder):
                self._files.move_link(folder, file_name or path.name)

    def _skip(self, wiki: Wiki, title: str, occupied: PathOccupied) -> None:
        path = name_of(self._settings.path / occupied.path)
        problem = f"{path} is in the way: sqlnorm did not write it, or it was changed since"
        self._report.skipped.append(SkippedArticle(wiki.name, title, "in-the-way", problem))


def _titles_folder(wiki: Wiki) -> PurePosixPath:
    return PurePosixPath(safe_name(wiki.host or wiki.name), "wiki")


def _page_name(wiki: Wiki) -> str:
    return safe_name(wiki.language_code) + HTML_ENDING


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]
