"""Runs an extraction: reads the chosen articles, renders them, and writes them to an output."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from sqlnorm.errors import DumpError
from sqlnorm.extracting import rendering, worker
from sqlnorm.extracting.all_pages import ScatteredRevisions, all_pages
from sqlnorm.extracting.choosing import Choice
from sqlnorm.extracting.destination import ExtractOptions, open_output
from sqlnorm.extracting.output import Article, Rendered
from sqlnorm.extracting.pages import Page, PageReader
from sqlnorm.extracting.tables import WikiTables
from sqlnorm.extracting.wikis import Wiki, wikis_in
from sqlnorm.messages import abridged
from sqlnorm.reports import ExtractReport, SkippedArticle, SkipReason
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source

# If the first so many articles all lack their text, the dump is taken for a stub dump.
_STUBS_BEFORE_GIVING_UP = 1000


def extract_articles(
    sources: Sequence[Source], choice: Choice | None, options: ExtractOptions, workspace: Workspace
) -> ExtractReport:
    """Write the chosen articles, or every article if `choice` is None."""
    try:
        return _Extraction(sources, choice, options, workspace, may_be_scattered=False).run()
    except ScatteredRevisions:
        if options.output == "-" or not all(source.can_be_reread for source in sources):
            raise
    return _Extraction(sources, choice, options, workspace, may_be_scattered=True).run()


class _Extraction:
    """One attempt at an extraction. A dump with scattered revisions needs a second one."""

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
        self._output = open_output(options, sources, self._wikis, self._reader, report)
        self._templates: Counter[str] = Counter()

    def run(self) -> ExtractReport:
        report, workspace = self._report, self._workspace
        tables = [WikiTables(wiki, workspace, report.notes) for wiki in self._wikis]
        if self._choice:
            for wiki_tables in tables:
                self._choice.require_tables(wiki_tables)
        options, seconds = self._options, rendering.SECONDS_PER_ARTICLE
        settings = worker.WorkerSettings(
            options.rules, options.images, self._output.links_articles, seconds
        )
        with (
            closing(self._articles(tables)) as articles,
            closing(rendering.render_all(articles, settings, workspace.workers)) as results,
        ):
            self._output.write(self._without_failures(results))
        report.wikis = [wiki.name for wiki in self._wikis]
        report.not_found = list(self._choice.not_found()) if self._choice else []
        if not (self._choice or report.written or report.unchanged or report.skipped):
            report.notes.append(
                "the sources have no articles, which are the pages of the main namespace that "
                "are wikitext and are not redirects"
            )
        report.skipped.sort(key=lambda article: (article.wiki, article.title))
        report.templates_without_rule = dict(self._templates.most_common())
        report.notes = list(dict.fromkeys(report.notes))
        return report

    def _articles(self, tables: list[WikiTables]) -> Generator[Article, None, None]:
        """The articles to render, without those that the output already has."""
        for wiki in self._wikis:
            wiki_tables = tables.pop(0)  # This frees its Wikidata ids after the wiki.
            for page, redirects in self._pages_with_text(wiki, wiki_tables):
                article = Article(wiki, page, wiki_tables.item_of(page.id), redirects)
                if not self._output.keep(article):
                    yield article

    def _pages_with_text(self, wiki: Wiki, tables: WikiTables) -> Iterator[tuple[Page, list[str]]]:
        has_any_text, stubs = False, 0
        for page, redirects in self._pages(wiki, tables):
            if page.text is not None:
                if page.text:  # Even a stub dump shows that a page is empty.
                    has_any_text = True
                yield page, redirects
            elif not page.is_visible:
                self._skip(wiki, page, "hidden-text", "the text of its newest revision is hidden")
            else:
                self._skip(wiki, page, "missing-text", "the dump lacks its newest revision's text")
                stubs += 1
                if stubs == _STUBS_BEFORE_GIVING_UP and not has_any_text:
                    break
        # One article may have lost its text, which is no reason to give up the other wikis.
        tolerated = 1 if len(self._wikis) > 1 else 0
        if stubs > tolerated and not has_any_text:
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
