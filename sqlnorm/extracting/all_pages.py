"""Streams every page of a wiki, each once."""

from collections import defaultdict
from collections.abc import Iterator

from sqlnorm.errors import DumpError
from sqlnorm.extracting.pages import Page, PageReader
from sqlnorm.extracting.wikis import Wiki
from sqlnorm.messages import printable

_IDS_A_BLOCK = 1024


class ScatteredPage(DumpError):
    """A newer revision of a page may have come after the page was taken."""


class _IdSet:
    """Page ids, at about a bit each."""

    def __init__(self) -> None:
        self._blocks: defaultdict[int, int] = defaultdict(int)

    def add(self, page_id: int) -> bool:
        """Add an id, and return whether it is new."""
        block, place = divmod(page_id, _IDS_A_BLOCK)
        before = self._blocks[block]
        self._blocks[block] = before | (1 << place)
        return self._blocks[block] != before


def all_pages(wiki: Wiki, reader: PageReader, *, may_be_scattered: bool) -> Iterator[Page]:
    """Each page with its newest revision.

    Nearly every dump keeps a page's revisions together, and is read once. Otherwise this raises
    ScatteredPage, unless `may_be_scattered` has it look for such pages in a pass of their own.
    """
    sources = wiki.text_sources
    looks_ahead = may_be_scattered or len(sources) > 1
    looks_ahead = looks_ahead and all(source.can_be_reread for source in sources)
    newest = _newest_repeats(wiki, reader) if looks_ahead else {}
    taken = _IdSet()
    for page in reader.pages(sources, "extracting"):
        if page.id in newest and page.recency < newest[page.id]:
            continue
        if taken.add(page.id):
            yield page
        elif page.id not in newest:
            raise ScatteredPage(
                f"the revisions of the page '{printable(page.title)}' are not together in the "
                f"dump of {printable(wiki.name)}. That takes a second pass, which a pipe does not "
                "allow. Use files as the source and the output."
            )


def _newest_repeats(wiki: Wiki, reader: PageReader) -> dict[int, tuple[bytes, int, bool]]:
    """For each page that comes again, the greatest recency after its first appearance."""
    seen = _IdSet()
    newest: dict[int, tuple[bytes, int, bool]] = {}
    for page in reader.pages(wiki.text_sources, "surveying"):
        if not seen.add(page.id):
            newest[page.id] = max(page.recency, newest.get(page.id, page.recency))
    return newest
