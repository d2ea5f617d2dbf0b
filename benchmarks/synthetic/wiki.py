"""XML dumps as Wikimedia writes them: real articles as the text, with invented ids and edits."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from xml.sax.saxutils import escape

from sqlnorm.sources.xml.hashes import sha1

HEAD = """\
<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Benchmark</sitename>
    <dbname>benchwiki</dbname>
    <base>https://wiki.example/wiki/Main_Page</base>
    <generator>MediaWiki 1.45.0</generator>
    <case>first-letter</case>
    <namespaces>
      <namespace key="0" case="first-letter" />
      <namespace key="6" case="first-letter">File</namespace>
      <namespace key="10" case="first-letter">Template</namespace>
      <namespace key="14" case="first-letter">Category</namespace>
    </namespaces>
  </siteinfo>
"""
TAIL = "</mediawiki>\n"

_YEAR_2001, _YEAR_2026 = 980_000_000, 1_770_000_000
_IDS_A_PAGE = 100_000


@dataclass(frozen=True)
class Article:
    """A title and its wikitext."""

    title: str
    text: str


def _escaped(text: str) -> str:
    return escape(text, {'"': "&quot;"})


def _revision(revision_id: int, parent: int, text: str, words: Sequence[str], is_stub: bool) -> str:
    """One revision. All but its text follows from its id."""
    chance = random.Random(revision_id)
    time = datetime.fromtimestamp(chance.randrange(_YEAR_2001, _YEAR_2026), UTC)
    if chance.random() < 0.25:
        author = f"<ip>198.51.{chance.randrange(256)}.{chance.randrange(256)}</ip>"
    else:
        user = int(chance.paretovariate(0.3)) % 40_000_000
        author = f"<username>Editor {user}</username>\n        <id>{user}</id>"
    comment = _escaped(" ".join(chance.choices(words, k=chance.randint(1, 9))))
    raw = text.encode()
    digest = sha1(raw).decode()
    attributes = f'bytes="{len(raw)}" sha1="{digest}"'
    if is_stub:
        element = f'<text {attributes} location="tt:{revision_id}" id="{revision_id}" />'
    else:
        element = f'<text {attributes} xml:space="preserve">{_escaped(text)}</text>'
    parent_line = f"      <parentid>{parent}</parentid>\n" if parent else ""
    return (
        f"    <revision>\n      <id>{revision_id}</id>\n{parent_line}"
        f"      <timestamp>{time:%Y-%m-%dT%H:%M:%SZ}</timestamp>\n"
        f"      <contributor>\n        {author}\n      </contributor>\n"
        f"      <comment>{comment}</comment>\n      <origin>{revision_id}</origin>\n"
        "      <model>wikitext</model>\n      <format>text/x-wiki</format>\n"
        f"      {element}\n      <sha1>{digest}</sha1>\n    </revision>\n"
    )


@dataclass(frozen=True)
class Wiki:
    """A wiki whose pages are the articles, again and again.

    The number of a page's revisions has a long tail, and each edit changes a few words. In the
    later state, 1% more revisions have gone to pages in proportion to their past edits, and one
    page in a thousand has been moved.
    """

    articles: Sequence[Article]
    pages: int
    is_later: bool = False

    def current(self) -> Iterator[str]:
        """Each page with one revision. In the later state, 1% of them have a new one."""
        return self._pages(most_edits=1, is_stub=False)

    def history(self) -> Iterator[str]:
        """Each page with all its revisions, 20 on average."""
        return self._pages(most_edits=5000, is_stub=False)

    def stubs(self) -> Iterator[str]:
        """The history without its text."""
        return self._pages(most_edits=5000, is_stub=True)

    def _pages(self, most_edits: int, is_stub: bool) -> Iterator[str]:
        words = max((article.text for article in self.articles), key=len).split()
        for page_id in range(1, self.pages + 1):
            chance = random.Random(page_id)
            article = self.articles[page_id % len(self.articles)]
            title = article.title
            if page_id > len(self.articles):
                title += f" ({page_id})"
            if self.is_later and page_id % 1000 == 500:
                title += " (moved)"
            edits = min(most_edits, int(3.5 * chance.paretovariate(1.1)))
            new_edits = sum(chance.random() < 0.01 for _ in range(edits))
            if self.is_later:
                edits += new_edits
            text = article.text[:200] if is_stub else article.text
            first_id = page_id * _IDS_A_PAGE
            revisions = []
            for revision_id in range(first_id, first_id + edits):
                parent = 0
                if revision_id > first_id:
                    parent, place = revision_id - 1, chance.randrange(len(text) + 1)
                    added = " ".join(chance.choices(words, k=chance.randint(1, 20)))
                    text = text[:place] + added + text[place + chance.randrange(100) :]
                revisions.append(_revision(revision_id, parent, text, words, is_stub))
            if most_edits == 1:
                revisions = revisions[-1:]
            head = f"    <title>{_escaped(title)}</title>\n    <ns>0</ns>\n    <id>{page_id}</id>\n"
            yield f"  <page>\n{head}{''.join(revisions)}  </page>\n"
