"""Writes a ZIM file, which Kiwix opens.

Which links stay inside the file is known only after the last article. So the rendered articles wait
in a temporary database, compressed.
"""

import os
import re
import sqlite3
import struct
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote

from libzim.writer import Creator, Hint, Item, StringProvider

from sqlnorm import __version__
from sqlnorm.errors import OutputError
from sqlnorm.extracting.finding import MOST_REDIRECTS
from sqlnorm.extracting.html_pages import Link, article_page, contents_pages, relative_url
from sqlnorm.extracting.output import ArticleOutput, Rendered
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.extracting.worker import LOCAL_LINK
from sqlnorm.messages import counted, name_of
from sqlnorm.reports import ExtractReport, FileReport
from sqlnorm.runtime.decompression import zstd
from sqlnorm.runtime.files import PendingFiles
from sqlnorm.runtime.permissions import Permissions
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.wiki.articles.languages import three_letter_code
from sqlnorm.wiki.articles.titles import ARTICLE, Title

_MAIN_PAGE = "_index"  # No title begins with an underscore.
_ICON_SIZE = 48
_LOCAL_LINK = re.compile(rf'<a href="{re.escape(LOCAL_LINK)}([^"#]*)(#[^"]*)?">')
_HEADING = re.compile(r"<(h[1-6])>(.*?)</\1>")
_SPOOL = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE articles (wiki TEXT, title TEXT, html BLOB, PRIMARY KEY (wiki, title));
CREATE TABLE redirects (wiki TEXT, title TEXT, target TEXT, PRIMARY KEY (wiki, title));
"""


class _HtmlItem(Item):  # type: ignore[misc]
    """A page, as libzim takes it. Only articles are indexed for search."""

    def __init__(self, path: str, title: str, html: str, *, is_article: bool) -> None:
        super().__init__()
        self._path, self._title, self._html, self._is_article = path, title, html, is_article
        if not is_article:
            self.get_indexdata = lambda: None

    def get_path(self) -> str:
        return self._path

    def get_title(self) -> str:
        return self._title

    def get_mimetype(self) -> str:
        return "text/html"

    def get_contentprovider(self) -> StringProvider:
        return StringProvider(self._html)

    def get_hints(self) -> dict[Hint, int]:
        return {Hint.FRONT_ARTICLE: self._is_article}


class ZimOutput(ArticleOutput):
    """A ZIM file. With several wikis, each has a folder in it."""

    links_articles = True
    _spool: sqlite3.Connection  # While it is written.

    def __init__(
        self,
        path: Path,
        permissions: Permissions,
        licence: str | None,
        wikis: Sequence[Wiki],
        workspace: Workspace,
        report: ExtractReport,
    ) -> None:
        self._path, self._permissions, self._licence = path, permissions, licence
        self._wikis = {wiki.name: wiki for wiki in wikis}
        self._workspace, self._report = workspace, report
        self._name = ", ".join(dict.fromkeys(wiki.site.name or wiki.name for wiki in wikis))

    def add_redirect(self, wiki: Wiki, title: str, target: str) -> None:
        insert = "INSERT OR REPLACE INTO redirects VALUES (?, ?, ?)"
        self._spool.execute(insert, [wiki.name, title, target])

    def write(self, rendered: Rendered) -> None:
        with PendingFiles() as files:
            files.make_folder(self._path.parent)
            # libzim makes several files beside the one that it is asked for.
            with (
                tempfile.TemporaryDirectory(prefix=".sqlnorm-", dir=self._path.parent) as build,
                tempfile.TemporaryDirectory(
                    prefix="sqlnorm-", dir=self._workspace.temp_dir
                ) as spool,
                closing(sqlite3.connect(Path(spool, "articles"))) as self._spool,
            ):
                pending = Path(build, self._path.name)
                try:
                    self._spool_articles(rendered)
                    self._write_zim(pending)
                except (sqlite3.OperationalError, RuntimeError) as error:
                    raise OutputError(f"cannot write {name_of(self._path)}: {error}.") from None
                self._permissions.restrict(pending)
                pending.replace(self._path)
        self._report.files.append(FileReport(str(self._path), "zim", self._path.stat().st_size))

    def _spool_articles(self, rendered: Rendered) -> None:
        self._spool.executescript(_SPOOL)
        for article, body in rendered:
            row = [article.wiki.name, article.page.title, zstd.compress(body.html.encode(), 1)]
            self._spool.execute("INSERT OR REPLACE INTO articles VALUES (?, ?, ?)", row)
            for title in article.redirects:
                self.add_redirect(article.wiki, title, article.page.title)
        (self._report.written,) = self._spool.execute("SELECT count(*) FROM articles").fetchone()

    def _write_zim(self, path: Path) -> None:
        languages = [three_letter_code(wiki.site.language) for wiki in self._wikis.values()]
        creator = Creator(path).config_indexing(True, languages[0])
        creator.config_nbworkers(self._workspace.workers.threads).set_mainpath(_MAIN_PAGE)
        # It must be finished even after a failure, or Python hangs when it is collected.
        with ExitStack() as until_finished, creator:
            try:
                self._add_metadata(creator, languages)
                self._add_articles(creator)
                self._add_redirects(creator)
                for item in self._contents():
                    creator.add_item(item)
                finishing = self._workspace.progress.stage("indexing", None, "steps")
                until_finished.enter_context(finishing)
            finally:
                until_finished.enter_context(_without_standard_output())

    def _add_articles(self, creator: Creator) -> None:
        label = f"writing {name_of(self._path.name)}"
        with self._workspace.progress.stage(label, self._report.written, "steps") as advance:
            for name, title, packed in self._spool.execute("SELECT * FROM articles"):
                wiki, path = self._wikis[name], self._path_of(name, title)
                body = self._with_links(wiki, title, zstd.decompress(packed).decode())
                page = article_page(wiki, title, body, self._licence)
                creator.add_item(_HtmlItem(path, title, page, is_article=True))
                advance(1)

    def _add_redirects(self, creator: Creator) -> None:
        for wiki, title in self._spool.execute("SELECT wiki, title FROM redirects"):
            target = self._final_target(wiki, title)
            if target and target != title:
                path, target_path = self._path_of(wiki, title), self._path_of(wiki, target)
                creator.add_redirection(path, title, target_path, {Hint.FRONT_ARTICLE: True})

    def _add_metadata(self, creator: Creator, languages: Sequence[str]) -> None:
        dates = [wiki.date for wiki in self._wikis.values() if wiki.date]
        day = max(dates, default=f"{date.today():%Y%m%d}")
        metadata = {
            "Name": "_".join(self._wikis),
            "Title": self._name[:30],
            "Description": f"{counted(self._report.written, 'article')} as clean text",
            "Language": ",".join(dict.fromkeys(languages)),
            "Creator": self._name,
            "Publisher": "sqlnorm",
            "Scraper": f"sqlnorm {__version__}",
            "Date": f"{day[:4]}-{day[4:6]}-{day[6:]}",
        }
        for name, value in metadata.items():
            creator.add_metadata(name, value)
        creator.add_illustration(_ICON_SIZE, _icon())

    def _path_of(self, wiki: str, title: str) -> str:
        path = title.replace(" ", "_")
        return f"{wiki}/{path}" if len(self._wikis) > 1 else path

    def _final_target(self, wiki: str, title: str) -> str | None:
        """The title of the article in the file that a title leads to, if there is one."""
        where = "WHERE wiki = ? AND title = ?"
        for _ in range(MOST_REDIRECTS + 1):
            if self._spool.execute(f"SELECT 1 FROM articles {where}", [wiki, title]).fetchone():
                return title
            found = self._spool.execute(f"SELECT target FROM redirects {where}", [wiki, title])
            if not (row := found.fetchone()):
                break
            (title,) = row
        return None

    def _with_links(self, wiki: Wiki, title: str, body: str) -> str:
        """An article whose links lead into the file where they can, and otherwise to the wiki."""
        to_top = "../" * self._path_of(wiki.name, title).count("/")

        def link(found: re.Match[str]) -> str:
            name = unquote(unescape(found[1])).replace("_", " ")
            if target := self._final_target(wiki.name, name):
                address: str | None = to_top + relative_url(self._path_of(wiki.name, target))
            else:
                address = wiki.titles.address_of(Title(ARTICLE, name, name))
            return f'<a href="{escape(address)}{found[2] or ""}">' if address else "<a>"

        return _HEADING.sub(_with_anchor, _LOCAL_LINK.sub(link, body))

    def _contents(self) -> Iterator[_HtmlItem]:
        """The main page. It lists the articles, or if there are many, the pages that list them."""
        language = next(iter(self._wikis.values())).site.language
        titles = self._spool.execute("SELECT wiki, title FROM articles ORDER BY wiki, title")
        articles = (Link(self._path_of(wiki, title), title) for wiki, title in titles)
        main = Link(_MAIN_PAGE, self._name)
        for page, html in contents_pages(main, articles, lambda n: f"{_MAIN_PAGE}-{n}", language):
            yield _HtmlItem(page.path, page.title, html, is_article=False)


@contextmanager
def _without_standard_output() -> Iterator[None]:
    """Silence stdout, which --json uses. libzim prints its last steps there, with no setting."""
    descriptor = 1
    saved = os.dup(descriptor)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


def _with_anchor(heading: re.Match[str]) -> str:
    name = unescape(re.sub("<[^>]*>", "", heading[2])).replace(" ", "_")
    return f'<{heading[1]} id="{escape(name)}">{heading[2]}</{heading[1]}>'


def _icon() -> bytes:
    """A grey square as PNG. Kiwix's library requires an icon."""

    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = struct.pack(">IIBBBBB", _ICON_SIZE, _ICON_SIZE, 8, 0, 0, 0, 0)
    pixels = zlib.compress((b"\0" + b"\x80" * _ICON_SIZE) * _ICON_SIZE)
    chunks = (b"IHDR" + header, b"IDAT" + pixels, b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
