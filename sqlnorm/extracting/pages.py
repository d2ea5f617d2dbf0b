"""Reads the pages of the article namespace, each with its newest revision."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby, starmap
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.messages import printable
from sqlnorm.native.encode import as_text
from sqlnorm.native.text import restore
from sqlnorm.progress import Advance
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import ReadRequest, Source, SourceContents
from sqlnorm.sources.xml.tables import REVISIONS
from sqlnorm.table_filter import TableFilter
from sqlnorm.wiki.articles.titles import ARTICLE

# The columns of `revisions` that a Page is made from.
COLUMNS = (
    *("page_id", "page_full_title", "revision_id", "revision_timestamp", "page_redirect_title"),
    *("revision_content_model", "content_is_visible", "revision_text", "page_namespace"),
)

_REDIRECT = re.compile(r"\s*#([^\W\d]+)\s*:?\s*\[\[([^\]|\n]+)")
_REDIRECT_BYTES = 1000  # A title has at most 255.

Recency = tuple[bytes, int, bool]  # A revision's time, its id, and whether it has its text.


class Page(NamedTuple):
    """A page with the text of one revision."""

    id: int
    title: str
    revision_id: int
    time: bytes  # YYYYMMDDHHMMSS, or empty.
    stated_redirect: bytes | None  # Empty in old dumps, which do not name the target.
    model: bytes | None
    is_visible: bool
    text: bytes | None

    @property
    def recency(self) -> Recency:
        """A sort key that puts newer revisions last, and a revision with text after its stub."""
        return self.time, self.revision_id, self.text is not None

    @property
    def is_wikitext(self) -> bool:
        """Whether its content is wikitext, and not JSON or the like."""
        return self.model in (None, b"wikitext")

    @property
    def redirect(self) -> str | None:
        """The title that it redirects to. Some dumps show that only in the text."""
        if self.stated_redirect:
            return self.stated_redirect.decode(errors="replace")
        found = _REDIRECT.match((self.text or b"")[:_REDIRECT_BYTES].decode(errors="replace"))
        if not found:
            return None
        if self.stated_redirect is not None or found[1].lower() == "redirect":
            return found[2]
        # Each language has its own word for REDIRECT, and # also begins a numbered list. A list
        # is recognized by lowercase letters or by a second item.
        is_list = found[1] != found[1].upper() or "\n#" in found.string[found.end() :]
        return None if is_list else found[2]


class PageReader:
    """Reads the pages of sources, and collects their notes and whether they were complete."""

    def __init__(self, workspace: Workspace, notes: list[str], *, allow_incomplete: bool) -> None:
        self.workspace = workspace
        self.notes = notes
        self.is_complete = True  # False once a truncated source has been read.
        self._allows_incomplete = allow_incomplete

    def pages(self, sources: Sequence[Source], doing: str) -> Generator[Page, None, None]:
        """The pages of these sources. A page comes twice if its revisions are not together."""
        for source in sources:
            label = f"{doing} {printable(source.stem) or source.name}"
            with (
                self.workspace.progress.stage(label, source.size, "bytes") as advance,
                closing(self.batches(source, advance)) as batches,
            ):
                yield from pages_in(batches)

    def batches(
        self, source: Source, advance: Advance, *, is_excerpt: bool = False
    ) -> Generator[pa.RecordBatch, None, None]:
        """A source's rows of `revisions`. An excerpt of a multistream file must be complete."""
        request = ReadRequest(
            TableFilter((REVISIONS.table.name,)),
            lambda *_: None,
            advance=advance,
            allow_incomplete=self._allows_incomplete and not is_excerpt,
            threads=self.workspace.decompression_threads,
        )
        contents = SourceContents()
        with closing(source.read(request, contents)) as batches:
            yield from (each.batch for each in batches)
        if not is_excerpt:
            self.notes += contents.notes
        if contents.complete is False:
            self.is_complete = False


def pages_in(batches: Iterable[pa.RecordBatch]) -> Iterator[Page]:
    """The pages in rows of `revisions`, each with the newest of its adjacent revisions."""
    revisions = (revision for batch in batches for revision in _revisions(batch))
    for _, of_one_page in groupby(revisions, attrgetter("id")):
        yield max(of_one_page, key=attrgetter("recency"))


def _revisions(batch: pa.RecordBatch) -> Iterator[Page]:
    rows = batch.select(COLUMNS).filter(pc.equal(batch["page_namespace"], ARTICLE))
    ids, titles, revision_ids, times, redirects, models, visible, texts, _ = rows.columns
    if pa.types.is_timestamp(times.type):
        times = as_text(times, "packed")  # Arrow's strftime fails without a time zone database.
    columns = (
        ids.to_pylist(),
        [title.decode(errors="replace") for title in as_bytes(titles).to_pylist()],
        revision_ids.to_pylist(),
        as_bytes(times).fill_null(b"").to_pylist(),
        as_bytes(redirects).to_pylist(),
        as_bytes(models).to_pylist(),
        visible.cast(pa.bool_()).to_pylist(),
        as_bytes(texts).to_pylist(),
    )
    return starmap(Page, zip(*columns, strict=True))


def as_bytes(values: pa.Array) -> pa.Array:
    """A column of text as the XML had it, whether it is read from there or from Parquet."""
    return restore(values) if pa.types.is_string(values.type) else values
