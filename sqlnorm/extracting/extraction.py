"""Takes the chosen articles of some wikis through rendering, and into an output."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.extracting import rendering, worker
from sqlnorm.extracting.all_pages import ScatteredPage, all_pages
from sqlnorm.extracting.choosing import Choice
from sqlnorm.extracting.folder import FolderOutput, FolderSettings
from sqlnorm.extracting.output import Article, ArticleOutput, Rendered
from sqlnorm.extracting.pages import Page, PageReader
from sqlnorm.extracting.rows import RowOutput
from sqlnorm.extracting.tables import WikiTables
from sqlnorm.extracting.wikis import Wiki, wikis_in
from sqlnorm.formats import FORMATS, ZIM_ENDING, FileType, is_named_like_data
from sqlnorm.messages import abridged, name_of
from sqlnorm.options import Location
from sqlnorm.reports import ExtractReport, SkippedArticle, SkipReason
from sqlnorm.runtime.files import require_free
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.destination import describe_endings, file_type_of
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source, permissions_of
from sqlnorm.wiki.articles.rules import Rules

_ROW_FORMATS = (FORMATS["jsonl"], FORMATS["parquet"])
_STUBS_TO_GIVE_UP = 1000  # If so many articles lack their text before any has one, none has.


@dataclass(frozen=True)
class ExtractOptions:
    """The options of `extract` that say how articles are read and written."""

    output: Location
    rules: Rules
    images: bool
    licence: str | None
    force: bool
    allow_incomplete: bool

    def __post_init__(self) -> None:
        path = Path(self.output)
        if self.is_zim and not find_spec("libzim"):
            raise UsageError("a ZIM file needs libzim, which is GPL: pip install 'sqlnorm[zim]'.")
        is_folder = path.is_dir() or not (path.exists() or is_named_like_data(path))
        if not (self.is_zim or self.file_type or is_folder):
            raise UsageError(
                f"-o must name a folder, or a file that ends in {ZIM_ENDING}, "
                f"{describe_endings(_ROW_FORMATS)}. {name_of(path)} is neither."
            )

    @property
    def is_zim(self) -> bool:
        """Whether the output is a ZIM file."""
        return Path(self.output).suffix.lower() == ZIM_ENDING

    @property
    def file_type(self) -> FileType | None:
        """The output's type, if it gets a row for each article."""
        if self.output == "-":
            return FileType(FORMATS["jsonl"])
        file_type = file_type_of(Path(self.output))
        return file_type if file_type and file_type.format in _ROW_FORMATS else None


def extract_articles(
    sources: Sequence[Source], choice: Choice | None, options: ExtractOptions, workspace: Workspace
) -> ExtractReport:
    """Write the chosen articles, or without a choice, all."""
    try:
        return _Extraction(sources, choice, options, workspace, may_be_scattered=False).run()
    except ScatteredPage:
        if options.output == "-" or not all(source.can_be_reread for source in sources):
            raise
    return _Extraction(sources, choice, options, workspace, may_be_scattered=True).run()


class _Extraction:
    """One attempt, from the sources to the report."""

    def __init__(
        self,
        sources: Sequence[Source],
        choice: Choice | None,
        options: ExtractOptions,
        workspace: Workspace,
        *,
        may_be_scattered: bool,
    ) -> None:
        self._choice, self._options, self._workspace = choice, options, workspace
        self._may_be_scattered = may_be_scattered
        self._report = report = ExtractReport()
        self._wikis = wikis_in(sources, report.notes)
        self._reader = PageReader(
            workspace, report.notes, allow_incomplete=options.allow_incomplete
        )
        self._output = self._open_output(sources)
        self._templates: Counter[str] = Counter()

    def run(self) -> ExtractReport:
        report, workspace = self._report, self._workspace
        tables = [WikiTables(wiki, workspace, report.notes) for wiki in self._wikis]
        if self._choice:
            for of_one_wiki in tables:
                self._choice.require_tables(of_one_wiki)
        options, seconds = self._options, rendering.SECONDS_AN_ARTICLE
        settings = worker.Settings(
            options.rules, options.images, self._output.links_articles, seconds
        )
        with (
            closing(self._articles(tables)) as articles,
            closing(rendering.render_all(articles, settings, workspace.workers)) as results,
        ):
            self._output.write(self._without_failures(results))
        report.wikis = [wiki.name for wiki in self._wikis]
        report.not_found = list(self._choice.not_found()) if self._choice else []
        report.skipped.sort(key=lambda article: (article.wiki, article.title))
        report.templates_without_rule = dict(self._templates.most_common())
        report.notes = list(dict.fromkeys(report.notes))
        return report

    def _open_output(self, sources: Sequence[Source]) -> ArticleOutput:
        options, report, wikis = self._options, self._report, self._wikis
        path, permissions = Path(options.output), permissions_of(sources)
        if not (options.file_type or options.is_zim):
            signature = repr((__version__, options.rules.digest, options.images, options.licence))
            settings = FolderSettings(path, permissions, options.force, options.licence, signature)
            return FolderOutput(settings, wikis, report, lambda: self._reader.is_complete)
        is_file = options.output != "-"
        if is_file:
            require_free(
                path, [read for each in sources for read in each.disk_paths], options.force
            )
        if options.file_type:
            file = SingleOutput(path if is_file else None, options.file_type, None, permissions)
            return RowOutput(file, self._workspace.workers, report)
        from sqlnorm.extracting.zim import ZimOutput

        return ZimOutput(path, permissions, options.licence, wikis, self._workspace, report)

    def _articles(self, tables: list[WikiTables]) -> Generator[Article, None, None]:
        """The articles that need rendering."""
        for wiki in self._wikis:
            of_this_wiki = tables.pop(0)  # So that its items leave the memory afterwards.
            for page, redirects in self._pages_with_text(wiki, of_this_wiki):
                article = Article(wiki, page, of_this_wiki.item_of(page.id), redirects)
                if not self._output.keep(article):
                    yield article

    def _pages_with_text(self, wiki: Wiki, tables: WikiTables) -> Iterator[tuple[Page, list[str]]]:
        has_any_text, stubs = False, 0
        for page, redirects in self._pages(wiki, tables):
            if page.text is not None:
                has_any_text = True
                yield page, redirects
            elif not page.is_visible:
                self._skip(wiki, page, "hidden-text", "the text of its newest revision is hidden")
            else:
                self._skip(wiki, page, "missing-text", "the dump lacks its newest revision's text")
                stubs += 1
                if stubs == _STUBS_TO_GIVE_UP and not has_any_text:
                    break
        if stubs > 1 and not has_any_text:
            names = abridged([source.name for source in wiki.text_sources])
            raise DumpError(
                f"the articles in {names} have no text, as in a stub dump. "
                "Use a dump with text, such as pages-articles."
            )

    def _pages(self, wiki: Wiki, tables: WikiTables) -> Iterator[tuple[Page, list[str]]]:
        if self._choice:
            all_redirects = self._output.links_articles
            yield from self._choice.pages(wiki, tables, self._reader, all_redirects=all_redirects)
            return
        for page in all_pages(wiki, self._reader, may_be_scattered=self._may_be_scattered):
            if (target := page.redirect) is None:
                if page.is_wikitext:
                    yield page, []
            elif self._output.links_articles:
                self._output.add_redirect(wiki, page.title, wiki.titles.parse(target).full_name)

    def _without_failures(self, results: Iterator[tuple[Article, rendering.Result]]) -> Rendered:
        for article, result in results:
            if isinstance(result, str):
                self._skip(article.wiki, article.page, "not-rendered", result)
            else:
                self._templates.update(result.templates_without_rule)
                yield article, result

    def _skip(self, wiki: Wiki, page: Page, reason: SkipReason, message: str) -> None:
        self._report.skipped.append(SkippedArticle(wiki.name, page.title, reason, message))
