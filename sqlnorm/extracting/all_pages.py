"""Reads every page of a wiki once, with its newest revision."""

from collections import defaultdict
from collections.abc import Iterator

from sqlnorm.errors import DumpError
from sqlnorm.extracting.pages import Page, PageReader, Recency
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.messages import printable

_IDS_PER_BLOCK = 1024


class ScatteredRevisions(DumpError):
    """A page appeared again after it was written, perhaps with a newer revision."""


class _IdSet:
    """A set of page ids that takes about one bit for each."""

    def __init__(self) -> None:
        self._blocks: defaultdict[int, int] = defaultdict(int)

    def add(self, page_id: int) -> bool:
        """Add an id, and return whether it is new."""
        block, place = divmod(page_id, _IDS_PER_BLOCK)
        before = self._blocks[block]
        self._blocks[block] = before | (1 << place)
        return self._blocks[block] != before


def all_pages(wiki: Wiki, reader: PageReader, *, may_be_scattered: bool) -> Iterator[Page]:
    """Each page with its newest revision.

    Nearly every dump keeps a page's revisions together, so one pass is enough. Any other dump
    raises ScatteredRevisions. With `may_be_scattered`, a first pass finds the newest revisions.
    """
    sources = wiki.text_sources
    needs_first_pass = may_be_scattered or len(sources) > 1
    needs_first_pass = needs_first_pass and all(source.can_be_reread for source in sources)
    newest = _newest_repeats(wiki, reader) if needs_first_pass else {}
    taken = _IdSet()
    for page in reader.pages(sources, "extracting"):
        if page.id in newest and page.recency < newest[page.id]:
            continue
        if taken.add(page.id):
            yield page
        elif page.id not in newest:
            raise ScatteredRevisions(
                f"the revisions of the page '{printable(page.title)}' are not together in the "
                f"dump of {printable(wiki.name)}. That takes a second pass, which a pipe does not "
                "allow. Use files as the source and the output."
            )


def _newest_repeats(wiki: Wiki, reader: PageReader) -> dict[int, Recency]:
    """For each page that appears again, the newest revision among its later appearances."""
    seen = _IdSet()
    newest: dict[int, Recency] = {}
    for page in reader.pages(wiki.text_sources, "surveying"):
        if not seen.add(page.id):
            newest[page.id] = max(page.recency, newest.get(page.id, page.recency))
    return newest
