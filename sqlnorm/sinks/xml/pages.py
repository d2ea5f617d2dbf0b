"""Encodes a stretch of revisions as XML, with the tags of the pages that start or end in it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import DumpError
from sqlnorm.messages import counted
from sqlnorm.normalize.sort.ties import differ
from sqlnorm.sinks.xml import elements
from sqlnorm.sinks.xml.markup import MARKUP, Piece, Rows, concatenated, either
from sqlnorm.sinks.xml.stretches import PAGE_KEY, REVISION_KEY, Stretch
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS, THREADS, UPLOADS, XML_TABLES

# A file may have a page twice, as it was before a move and after. Then it is written twice too.
_PAGE_COLUMNS = (
    "page_id",
    "page_namespace",
    "page_full_title",
    "page_redirect_title",
    "page_restrictions",
)


@dataclass(frozen=True)
class EncodedStretch:
    """The XML of a stretch of revisions."""

    xml: pa.Array  # A value for each revision.
    page_starts: pa.Array  # The positions of the revisions that start a page.
    index_entries: pa.Array  # One for each of those.
    written: Counter[str]  # The rows in it, by their table.
    without_text: int  # How many of the revisions have none.


class StretchEncoder:
    """Encodes one stretch, on any thread."""

    def __init__(self, stretch: Stretch, sources: Mapping[str, str]) -> None:
        """`sources` has the name of each table's source, for messages."""
        self._stretch, self._sources = stretch, sources
        self._revisions = self._rows(REVISIONS.table.name, stretch.revisions)
        self._written = Counter({REVISIONS.table.name: len(self._revisions)})

    def encode(self) -> EncodedStretch:
        """The XML. Raises DumpError if a revision lacks a slot, or XML cannot hold a value."""
        stretch, revisions = self._stretch, self._revisions
        starts_page, ends_page = self._edges(_PAGE_COLUMNS)
        is_first, is_last = self._edges(PAGE_KEY)
        pages = Rows(stretch.revisions.select(_PAGE_COLUMNS), revisions.source, PAGE_KEY)
        pages = pages.filter(starts_page)
        nothing = pa.nulls(len(revisions), MARKUP)
        xml = concatenated(
            pc.replace_with_mask(nothing, starts_page, elements.page_starts(pages)),
            self._of_pages(THREADS.table.name, stretch.threads, elements.threads, is_first),
            *elements.revision_pieces(revisions, self._slots()),
            self._of_pages(UPLOADS.table.name, stretch.uploads, elements.uploads, is_last),
            either(ends_page, elements.PAGE_END),
        )
        batch = stretch.revisions
        has_text = pc.and_(batch["revision_text"].is_valid(), batch["content_is_visible"])
        return EncodedStretch(
            xml,
            pc.indices_nonzero(starts_page),
            elements.index_entries(pages),
            self._written,
            has_text.false_count,
        )

    def _rows(self, table: str, batch: pa.RecordBatch) -> Rows:
        return Rows(batch, self._sources[table], XML_TABLES[table].table.key)

    def _edges(self, columns: Sequence[str]) -> tuple[pa.Array, pa.Array]:
        """Which revisions are the first, and which the last, of a run with equal values."""
        stretch = self._stretch
        changes = []
        for name in columns:
            values = stretch.revisions[name]
            before, after = (
                neighbour[name] if neighbour else pa.nulls(1, values.type)
                for neighbour in (stretch.before, stretch.after)
            )
            padded = pa.concat_arrays([before, values, after])
            changes.append(differ(padded[:-1], padded[1:]))
        has_changed = reduce(pc.or_, changes)
        return has_changed[:-1], has_changed[1:]

    def _slots(self) -> Piece:
        """The further slots of each revision."""
        revisions = self._revisions
        expected = revisions.batch["revision_further_slots"]
        xml: Piece = ""
        found = pa.repeat(0, len(revisions))
        if slots := self._stretch.slots:
            keys = _keys(revisions.batch, REVISION_KEY)
            name = REVISION_SLOTS.table.name
            xml, found = self._grouped(name, slots, elements.slots, REVISION_KEY, keys)
        wrong = pc.indices_nonzero(pc.not_equal(found, expected))
        if len(wrong):
            row = wrong[0].as_py()
            raise DumpError(
                f"{revisions.place(row)}: the revision has "
                f"{counted(expected[row].as_py(), 'further slot')}, but the sources have "
                f"{found[row].as_py()} for it in `{REVISION_SLOTS.table.name}`. Give that table "
                "too, whole and from the same dump, such as by naming the folder that has both.",
                {"where": "To leave those out, pass --where 'revision_further_slots = 0'."},
            )
        return xml

    def _of_pages(
        self,
        table: str,
        batch: pa.RecordBatch | None,
        encode: Callable[[Rows], pa.Array],
        is_place: pa.Array,
    ) -> Piece:
        """A table's rows for each page, at that one of its revisions which `is_place` marks."""
        if not batch:
            return ""
        keys = either(is_place, _keys(self._revisions.batch, PAGE_KEY))
        xml, _counts = self._grouped(table, batch, encode, PAGE_KEY, keys)
        return xml

    def _grouped(
        self,
        table: str,
        batch: pa.RecordBatch,
        encode: Callable[[Rows], pa.Array],
        key: Sequence[str],
        wanted: pa.Array,
    ) -> tuple[pa.Array, pa.Array]:
        """For each wanted key, the XML of the rows that have it, and their number."""
        batch = batch.filter(pc.is_in(_keys(batch, key), wanted))
        self._written[table] += batch.num_rows
        runs = pc.run_end_encode(_keys(batch, key), run_end_type=pa.int64())
        offsets = pa.concat_arrays([pa.array([0], pa.int64()), runs.run_ends])
        groups = pa.LargeListArray.from_arrays(offsets, encode(self._rows(table, batch)))
        places = pc.index_in(wanted, runs.values)
        xml = pc.binary_join(groups, pa.scalar("", MARKUP))
        return xml.take(places), groups.value_lengths().take(places).fill_null(0)


def _keys(batch: pa.RecordBatch, columns: Sequence[str]) -> pa.Array:
    """Each row's values in some integer columns, as one value."""
    numbers = (batch[name].cast(MARKUP) for name in columns)
    return pc.binary_join_element_wise(*numbers, pa.scalar(" ", MARKUP))
