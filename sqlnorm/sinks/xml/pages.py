"""Encodes a group of revisions as XML, with the tags of the pages that start or end in it."""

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
from sqlnorm.sinks.xml.revision_groups import PAGE_KEY, REVISION_KEY, RevisionGroup
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS, THREADS, UPLOADS, XML_TABLES

# A dump may have a page twice, from before and after a move. A change in any of these columns
# therefore starts a new <page>.
_PAGE_COLUMNS = (
    "page_id",
    "page_namespace",
    "page_full_title",
    "page_redirect_title",
    "page_restrictions",
)


@dataclass(frozen=True)
class EncodedGroup:
    """The XML of a group of revisions."""

    xml: pa.Array  # A value for each revision.
    page_starts: pa.Array  # The positions of the revisions that start a page.
    index_entries: pa.Array  # One for each of those.
    written: Counter[str]  # The rows in it, by their table.
    without_text: int  # How many of the revisions have none.


class GroupEncoder:
    """Encodes one group, on any thread."""

    def __init__(self, group: RevisionGroup, sources: Mapping[str, str]) -> None:
        """`sources` has the name of each table's source, for messages."""
        self._group, self._sources = group, sources
        self._revisions = self._rows(REVISIONS.table.name, group.revisions)
        self._written = Counter({REVISIONS.table.name: len(self._revisions)})

    def encode(self) -> EncodedGroup:
        """The XML. Raises DumpError if a revision lacks a slot, or XML cannot hold a value."""
        group, revisions = self._group, self._revisions
        starts_page, ends_page = self._run_boundaries(_PAGE_COLUMNS)
        is_first, is_last = self._run_boundaries(PAGE_KEY)
        pages = Rows(group.revisions.select(_PAGE_COLUMNS), revisions.source, PAGE_KEY)
        pages = pages.filter(starts_page)
        nothing = pa.nulls(len(revisions), MARKUP)
        xml = concatenated(
            pc.replace_with_mask(nothing, starts_page, elements.page_starts(pages)),
            self._page_children(THREADS.table.name, group.threads, elements.threads, is_first),
            *elements.revision_pieces(revisions, self._slots()),
            self._page_children(UPLOADS.table.name, group.uploads, elements.uploads, is_last),
            either(ends_page, elements.PAGE_END),
        )
        batch = group.revisions
        has_text = pc.and_(batch["revision_text"].is_valid(), batch["content_is_visible"])
        return EncodedGroup(
            xml,
            pc.indices_nonzero(starts_page),
            elements.index_entries(pages),
            self._written,
            has_text.false_count,
        )

    def _rows(self, table: str, batch: pa.RecordBatch) -> Rows:
        return Rows(batch, self._sources[table], XML_TABLES[table].table.key)

    def _run_boundaries(self, columns: Sequence[str]) -> tuple[pa.Array, pa.Array]:
        """Which revisions are the first, and which the last, of a run with equal values."""
        group = self._group
        changes = []
        for name in columns:
            values = group.revisions[name]
            before, after = (
                neighbour[name] if neighbour else pa.nulls(1, values.type)
                for neighbour in (group.before, group.after)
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
        if slots := self._group.slots:
            keys = _keys(revisions.batch, REVISION_KEY)
            name = REVISION_SLOTS.table.name
            xml, found = self._xml_by_key(name, slots, elements.slots, REVISION_KEY, keys)
        wrong = pc.indices_nonzero(pc.not_equal(found, expected))
        if len(wrong):
            row = wrong[0].as_py()
            raise DumpError(
                f"{revisions.place(row)}: the revision has "
                f"{counted(expected[row].as_py(), 'further slot')}, but the sources have "
                f"{found[row].as_py()} for it in `{REVISION_SLOTS.table.name}`. Add that table "
                "from the same dump to the sources, or name the folder that has both.",
                {"where": "To leave those out, pass --where 'revision_further_slots = 0'."},
            )
        return xml

    def _page_children(
        self,
        table: str,
        batch: pa.RecordBatch | None,
        encode: Callable[[Rows], pa.Array],
        is_anchor: pa.Array,
    ) -> Piece:
        """The XML of each page's threads or uploads, at the revision that `is_anchor` marks."""
        if not batch:
            return ""
        keys = either(is_anchor, _keys(self._revisions.batch, PAGE_KEY))
        xml, _counts = self._xml_by_key(table, batch, encode, PAGE_KEY, keys)
        return xml

    def _xml_by_key(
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
