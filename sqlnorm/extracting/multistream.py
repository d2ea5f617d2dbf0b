"""Finds pages in a multistream file through its index, and checks that the index is the file's.

The wanted streams are copied into a temporary file, after the dump's header. This excerpt is read
like any other dump, and it must have exactly the pages that the index lists for those streams.
"""

import bz2
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import DumpError
from sqlnorm.extracting.pages import Page, PageReader, pages_in
from sqlnorm.messages import name_of
from sqlnorm.runtime.decompression import read_chunks
from sqlnorm.sources.xml.source import XmlSource

_EXCERPT_BYTES = 64 << 20  # Enough to keep all threads busy, and little for the scratch disk.
_CHUNK_BYTES = 8 << 20
_LONGEST_LINE = 1 << 16
_LONGEST_HEADER = 1 << 20
_LINE = r"^(?P<offset>\d{1,18}):(?P<id>\d{1,18}):(?P<title>[^\r]*)\r?$"
_ESCAPES = {"&quot;": '"', "&#039;": "'", "&apos;": "'", "&lt;": "<", "&gt;": ">", "&amp;": "&"}
# The headers of a stream and of its first block. The look-behind makes the search faster.
_STREAM_START = re.compile(rb"1AY&SY(?<=BZh[1-9]1AY&SY)")
_STREAM_START_BYTES = 10
_CLOSING_STREAM = bz2.compress(b"</mediawiki>\n")


class IndexMismatch(Exception):
    """An index does not describe its file, or one of the two is damaged."""


@dataclass
class _Stream:
    """What the index says of a stream: how many pages it has, and a checksum of them."""

    pages: int = 0
    sum_of_ids: int = 0


class MultistreamFile:
    """A bzip2 file of many streams, and its index. Its methods may raise IndexMismatch."""

    def __init__(self, path: Path, index: Path, reader: PageReader, scratch: Path) -> None:
        self.path, self.index = path, index
        self._reader = reader
        self._excerpt = scratch / "excerpt"
        self._streams: dict[int, _Stream] = {}  # By offset. Filled by the first search.
        self._offsets: list[int] = []

    def pages_in_streams_of(self, titles: Collection[str], ids: Collection[int]) -> Iterator[Page]:
        """The pages of the streams that have any of these titles or ids."""
        wanted_titles = pa.array([title.encode() for title in titles], pa.binary())
        wanted_ids = pa.array(ids, pa.int64())
        is_first_search = not self._offsets
        indexed_titles: dict[int, bytes] = {}  # The titles of the wanted pages, by their ids.
        offsets: set[int] = set()
        for lines in self._index_lines():
            if is_first_search:
                self._count_pages(lines)
            has_title = pc.is_in(lines["title"], wanted_titles)
            hits = lines.filter(pc.or_(has_title, pc.is_in(lines["id"], wanted_ids))).to_pydict()
            offsets.update(hits["offset"])
            indexed_titles.update(zip(hits["id"], hits["title"], strict=True))
        if is_first_search:
            self._offsets = sorted(self._streams)
            offsets.update(self._streams_to_verify())
        for page in self._pages_of(offsets):
            if (
                page.id in indexed_titles
                and indexed_titles[page.id].decode(errors="replace") != page.title
            ):
                raise IndexMismatch
            yield page

    def require_no_unlisted_pages(self) -> None:
        """Look for streams that the index lacks. It reads the file, but decompresses only those."""
        starts = set(self._stream_starts())
        if not starts.issuperset(self._offsets):
            raise IndexMismatch
        unlisted = (start for start in starts - set(self._offsets) if start > self._offsets[0])
        before = {self._offsets[bisect_right(self._offsets, start) - 1] for start in unlisted}
        for _ in self._pages_of(before - {self._offsets[-1]}):  # The last has been checked.
            pass

    def _index_lines(self) -> Iterator[pa.Table]:
        workspace = self._reader.workspace
        size, threads = self.index.stat().st_size, workspace.decompression_threads
        rest = b""
        try:
            with (
                workspace.progress.stage(
                    f"searching {name_of(self.index.name)}", size, "bytes"
                ) as advance,
                closing(read_chunks(self.index, _CHUNK_BYTES, advance, threads)) as chunks,
            ):
                for chunk in chain(chunks, [b"\n"]):
                    text, _, rest = (rest + chunk).rpartition(b"\n")
                    if len(rest) > _LONGEST_LINE:
                        raise IndexMismatch
                    if text:
                        yield _parsed(text)
        except (DumpError, EOFError) as error:
            raise IndexMismatch from error

    def _count_pages(self, lines: pa.Table) -> None:
        runs = pc.run_end_encode(lines["offset"].combine_chunks())
        ids, start = lines["id"].to_pylist(), 0
        for offset, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
            stream = self._streams.setdefault(offset, _Stream())
            stream.pages += end - start
            stream.sum_of_ids += sum(ids[start:end])
            start = end

    def _streams_to_verify(self) -> list[int]:
        """The first, the last and any short streams, which reveal a cut or filtered index."""
        offsets = self._offsets
        if not offsets or offsets[0] > _LONGEST_HEADER or offsets[-1] >= self.path.stat().st_size:
            raise IndexMismatch
        ((usual, _),) = Counter(stream.pages for stream in self._streams.values()).most_common(1)
        others = [offset for offset, stream in self._streams.items() if stream.pages != usual]
        return [offsets[0], offsets[-1], *others]

    def _end_of(self, offset: int) -> int:
        place = bisect_right(self._offsets, offset)
        return self._offsets[place] if place < len(self._offsets) else self.path.stat().st_size

    def _pages_of(self, offsets: Collection[int]) -> Iterator[Page]:
        label = f"reading {name_of(self.path.name)}"
        with self._reader.workspace.progress.stage(label, len(offsets), "steps") as advance:
            for group in self._grouped_for_excerpts(sorted(offsets)):
                self._write_excerpt(group)
                yield from pages_in(self._checked_batches([self._streams[each] for each in group]))
                advance(len(group))

    def _grouped_for_excerpts(self, offsets: Iterable[int]) -> Iterator[list[int]]:
        group: list[int] = []
        size = 0
        for offset in offsets:
            group.append(offset)
            size += self._end_of(offset) - offset
            if size >= _EXCERPT_BYTES:
                yield group
                group, size = [], 0
        if group:
            yield group

    def _write_excerpt(self, offsets: list[int]) -> None:
        with self.path.open("rb") as file, self._excerpt.open("wb") as excerpt:
            excerpt.write(file.read(self._offsets[0]))
            for offset in offsets:
                size = self._end_of(offset) - offset
                file.seek(offset)
                for done in range(0, size, _CHUNK_BYTES):
                    excerpt.write(file.read(min(_CHUNK_BYTES, size - done)))
            if offsets[-1] != self._offsets[-1]:
                excerpt.write(_CLOSING_STREAM)

    def _checked_batches(self, streams: list[_Stream]) -> Iterator[pa.RecordBatch]:
        source = XmlSource([self._excerpt], stem="")
        ids: set[int] = set()
        try:
            for batch in self._reader.batches(source, lambda count: None, is_excerpt=True):
                ids.update(batch["page_id"].to_pylist())
                yield batch
        except DumpError as error:
            raise IndexMismatch from error
        pages = sum(stream.pages for stream in streams)
        if len(ids) != pages or sum(ids) != sum(stream.sum_of_ids for stream in streams):
            raise IndexMismatch

    def _stream_starts(self) -> Iterator[int]:
        progress, size = self._reader.workspace.progress, self.path.stat().st_size
        with (
            progress.stage(f"checking {name_of(self.index.name)}", size, "bytes") as advance,
            self.path.open("rb") as file,
        ):
            for position in range(0, size, _CHUNK_BYTES):
                file.seek(position)
                for found in _STREAM_START.finditer(file.read(_CHUNK_BYTES + _STREAM_START_BYTES)):
                    yield position + found.end() - _STREAM_START_BYTES
                advance(min(_CHUNK_BYTES, size - position))


def _parsed(text: bytes) -> pa.Table:
    """The offsets, ids and titles in lines of an index, which escapes titles as XML does."""
    lines = pc.split_pattern(pa.array([text], pa.binary()), "\n").flatten()
    found = pc.extract_regex(lines, _LINE)
    if found.null_count:
        raise IndexMismatch
    offsets, ids, titles = found.flatten()
    for escape, character in _ESCAPES.items():
        if escape.encode() in text:
            titles = pc.replace_substring(titles, escape, character)
    return pa.table(
        {"offset": offsets.cast(pa.int64()), "id": ids.cast(pa.int64()), "title": titles}
    )
