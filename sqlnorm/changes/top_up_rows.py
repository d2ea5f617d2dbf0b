"""Computes the rows of a table of revisions after adds-changes files have topped it up.

Such a file does not say whether it is newer than the table, so the rules use no dates. That is
also why applying a file again, or an older one, changes nothing.

- A revision whose id is there already, under any page, is not added again.
- What a file has as hidden becomes hidden. Nothing becomes visible.
- All rows of a page get the page's columns from its highest revision, which is called its head.
- A table of current revisions keeps only each page's head.

A first pass decides all this, from ids and titles that are kept in memory. The texts are streamed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import aligned, keyed_by
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.messages import named
from sqlnorm.normalize.table import NormalizedTable

_PAGE, _REVISION = "page_id", "revision_id"
_PAGE_COLUMNS = (
    "page_namespace",
    "page_title",
    "page_full_title",
    "page_redirect_title",
    "page_restrictions",
)
# For each flag, the columns that change when it becomes false.
_HIDDEN_WITH = {
    "user_is_visible": ("user_id", "user_text"),
    "comment_is_visible": ("revision_comment",),
    "content_is_visible": (
        "revision_text",
        "revision_text_bytes",
        "revision_text_sha1",
        "revision_text_id",
        "revision_text_location",
        "revision_sha1",
    ),
}
_HIDDEN_IN_SLOTS = ("slot_text", "slot_text_sha1", "slot_text_id", "slot_text_location")
_FILE, _HAS_TEXT, _IS_STUB = "file", "has_text", "is_stub"


class _ByPage:
    """Rows in memory, sorted by page, from which those for a batch are found quickly."""

    def __init__(self, rows: pa.Table) -> None:
        self._rows = rows.sort_by(_PAGE).combine_chunks()

    def near(self, batch: pa.RecordBatch) -> pa.Table:
        """The rows from a sorted batch's first page to its last."""
        pages, places = self._rows[_PAGE], range(self._rows.num_rows)
        first, last = batch[_PAGE][0].as_py(), batch[_PAGE][-1].as_py()
        start = bisect_left(places, first, key=lambda place: pages[place].as_py())
        stop = bisect_right(places, last, key=lambda place: pages[place].as_py())
        return self._rows[start:stop]


@dataclass(frozen=True)
class _BaseFacts:
    """What a first pass finds in the table that is topped up."""

    known: pa.Table  # The keys of its revisions that are in the files' range of ids.
    heads: pa.Table  # For the files' pages: the last row that each batch has of one.
    has_text: bool
    has_stubs: bool
    has_parents: bool
    has_history: bool  # Whether any page has two revisions.


class TopUpRows:
    """Decides what some files change in a table of revisions, and gives the resulting rows."""

    def __init__(self, base: NormalizedTable, files: Sequence[NormalizedTable]) -> None:
        """`files` are the tables of revisions that the adds-changes files have, in order."""
        for file in files:
            _require_columns(base, file)
        page_columns = [name for name in _PAGE_COLUMNS if name in base.schema.names]
        self._head_columns = [_PAGE, _REVISION, *page_columns]
        incoming, hidden = self._read_files(files)
        facts = self._read_base(base, incoming)

        is_known = pc.is_in(incoming[_REVISION], facts.known[_REVISION])
        added = _first_of_each(incoming.filter(pc.invert(is_known)), _REVISION)
        _require_same_kind(base, facts, added, files)
        self._added = _ByPage(added.select([_PAGE, _REVISION, _FILE]))
        self._file_numbers = {file.source: files.index(file) for file in reversed(files)}
        candidates = pa.concat_tables([facts.heads, added.select(self._head_columns)])
        self._heads = _ByPage(_heads_of(candidates))

        # The table may have a revision under another page than a file has.
        keys = pa.concat_tables([facts.known, added.select([_PAGE, _REVISION])])
        self._hidden = {
            flag: _ByPage(keys.join(_first_of_each(rows, _REVISION), _REVISION, join_type="inner"))
            for flag, rows in hidden.items()
        }
        # In a full history, a page's only revision has no parent.
        self._is_current = facts.has_parents and not facts.has_history
        self.notes = []
        if self._is_current:
            self.notes.append(
                f"{named(base.name)} has only current revisions, so each new one replaces the old"
            )

    def _read_files(self, files: Sequence[NormalizedTable]) -> tuple[pa.Table, dict[str, pa.Table]]:
        """The ids and titles of all their revisions, and for each flag the hidden ones."""
        incoming = []
        hidden: dict[str, list[pa.RecordBatch]] = {flag: [] for flag in _HIDDEN_WITH}
        for number, file in enumerate(files):
            for rows in chain([_no_rows(file)], file.batches()):
                # A copy, since these columns may share their memory with the texts.
                facts = pa.concat_batches([rows.select(self._head_columns)])
                facts = facts.append_column(_FILE, pa.repeat(number, rows.num_rows))
                facts = facts.append_column(_HAS_TEXT, _has_text(rows))
                incoming.append(facts.append_column(_IS_STUB, _is_stub(rows)))
                for flag, columns in _HIDDEN_WITH.items():
                    values = rows.select([_REVISION, flag, *columns])
                    hidden[flag].append(values.filter(pc.invert(rows[flag])))
        tables = {flag: pa.Table.from_batches(batches) for flag, batches in hidden.items()}
        return pa.Table.from_batches(incoming), tables

    def _read_base(self, base: NormalizedTable, incoming: pa.Table) -> _BaseFacts:
        pages = _ByPage(incoming.select([_PAGE]))
        lowest, highest = pc.min_max(incoming[_REVISION]).values()
        known = [_no_rows(base).select([_PAGE, _REVISION])]
        heads = [pa.table(_no_rows(base).select(self._head_columns))]
        has_text = has_stubs = has_parents = has_history = False
        last_page = None
        for rows in _batches(base):
            ids = rows[_REVISION]
            is_in_range = pc.and_(pc.greater_equal(ids, lowest), pc.less_equal(ids, highest))
            known.append(rows.select([_PAGE, _REVISION]).filter(is_in_range))
            is_in_files = pc.is_in(rows[_PAGE], pages.near(rows)[_PAGE])
            of_pages = pa.table(rows.select(self._head_columns).filter(is_in_files))
            heads.append(_heads_of(of_pages))

            if rows[_PAGE][0] == last_page or len(rows[_PAGE].unique()) < rows.num_rows:
                has_history = True
            last_page = rows[_PAGE][-1]
            if _is_set(rows, "revision_parent_id").true_count:
                has_parents = True
            if _has_text(rows).true_count:
                has_text = True
            if _is_stub(rows).true_count:
                has_stubs = True
        return _BaseFacts(
            known=pa.Table.from_batches(known),
            heads=pa.concat_tables(heads),
            has_text=has_text,
            has_stubs=has_stubs,
            has_parents=has_parents,
            has_history=has_history,
        )

    def revisions(
        self, base: NormalizedTable, files: Sequence[NormalizedTable]
    ) -> Iterator[pa.RecordBatch]:
        """The rows of the topped-up revisions, in key order."""
        for rows in self._merged(base, files):
            rows = _overwritten(rows, self._heads.near(rows).drop_columns(_REVISION), _PAGE)
            for hidden in self._hidden.values():
                rows = _overwritten(rows, hidden.near(rows).drop_columns(_PAGE), _REVISION)
            yield rows

    def slots(
        self, base: NormalizedTable, files: Sequence[NormalizedTable]
    ) -> Iterator[pa.RecordBatch]:
        """The rows of their further slots, in key order."""
        for file in files:
            _require_columns(base, file)
        for rows in self._merged(base, files):
            flag = "content_is_visible"
            hidden = self._hidden[flag].near(rows).select([_REVISION, flag])
            for name in _HIDDEN_IN_SLOTS:
                hidden = hidden.append_column(name, pa.nulls(hidden.num_rows))
            yield _overwritten(rows, hidden, _REVISION)

    def _merged(
        self, base: NormalizedTable, files: Sequence[NormalizedTable]
    ) -> Iterator[pa.RecordBatch]:
        """The old and the added rows that stay, in batches that are not empty."""
        key = base.definition.key
        added: Iterator[pa.RecordBatch] = iter(())
        for file in files:
            added = _merge(added, self._added_rows(file, base.schema), key)
        for rows in _merge(_batches(base), added, key):
            if self._is_current:
                heads = self._heads.near(rows)
                head_ids = heads[_REVISION].take(pc.index_in(rows[_PAGE], heads[_PAGE]))
                is_current = pc.equal(rows[_REVISION], head_ids).fill_null(True)
                rows = rows.filter(is_current.combine_chunks())
            if rows.num_rows:
                yield rows

    def _added_rows(self, file: NormalizedTable, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """The rows of the revisions that this file is the first to have."""
        number = self._file_numbers[file.source]
        for rows in _batches(file):
            added = self._added.near(rows).filter(pc.field(_FILE) == number)
            is_added = pc.is_in(rows[_REVISION], added[_REVISION])
            yield pa.record_batch(rows.select(schema.names).filter(is_added).columns, schema=schema)


def _require_columns(base: NormalizedTable, file: NormalizedTable) -> None:
    for field in base.schema:
        if field.name not in file.schema.names or file.schema.field(field.name).type != field.type:
            raise UsageError(
                f"{file.source} cannot top up {base.source}: it has no column {named(field.name)} "
                "of the same type. Pass the options that the table was made with."
            )


def _require_same_kind(
    base: NormalizedTable, facts: _BaseFacts, added: pa.Table, files: Sequence[NormalizedTable]
) -> None:
    """Raise DumpError if the added revisions would mix texts and stubs."""
    if "revision_text" not in base.schema.names:
        return
    with_text, stubs = (added[_FILE].filter(added[name]) for name in (_HAS_TEXT, _IS_STUB))
    if len(with_text) and facts.has_stubs and not facts.has_text:
        raise DumpError(
            f"{files[with_text[0].as_py()].source} has texts, and {named(base.name)} in "
            f"{base.source} has only stubs. Nothing was changed. Use the stubs-meta-hist-incr file."
        )
    if len(stubs) and (facts.has_text or len(with_text)):
        raise DumpError(
            f"{files[stubs[0].as_py()].source} has only stubs, and {named(base.name)} in "
            f"{base.source} needs texts. Nothing was changed. Use the pages-meta-hist-incr file."
        )


def _no_rows(table: NormalizedTable) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], table.schema)


def _batches(table: NormalizedTable) -> Iterator[pa.RecordBatch]:
    return (rows for rows in table.batches() if rows.num_rows)


def _is_set(rows: pa.RecordBatch, column: str) -> pa.Array:
    """Where a column has a value. --columns may have left it out."""
    if column not in rows.schema.names:
        return pa.repeat(False, rows.num_rows)
    return rows[column].is_valid()


def _has_text(rows: pa.RecordBatch) -> pa.Array:
    """Which rows have a text. An empty one does not count, since stubs may have those too."""
    if "revision_text" not in rows.schema.names:
        return pa.repeat(False, rows.num_rows)
    return pc.not_equal(rows["revision_text"], "").fill_null(False)


def _is_stub(rows: pa.RecordBatch) -> pa.Array:
    """Which rows say where their text is stored, instead of holding it."""
    has_address = pc.or_(_is_set(rows, "revision_text_id"), _is_set(rows, "revision_text_location"))
    return pc.and_not(has_address, _is_set(rows, "revision_text"))


def _first_of_each(rows: pa.Table, column: str) -> pa.Table:
    """The first row that has each value of a column."""
    return rows.take(pc.index_in(rows[column].unique(), rows[column]))


def _heads_of(rows: pa.Table) -> pa.Table:
    """The row of each page's highest revision."""
    return _first_of_each(rows.sort_by([(_REVISION, "descending")]), _PAGE)


def _overwritten(rows: pa.RecordBatch, values: pa.Table, on: str) -> pa.RecordBatch:
    """The rows, with the values of another table in those that match one of its rows."""
    places = pc.index_in(rows[on], values[on])
    if places.null_count == rows.num_rows:
        return rows
    for position, field in enumerate(rows.schema):
        if field.name in values.schema.names:
            taken = values[field.name].take(places).combine_chunks().cast(field.type)
            column = pc.if_else(places.is_valid(), taken, rows[position])
            rows = rows.set_column(position, field, column)
    return rows


def _merge(
    left: Iterator[pa.RecordBatch], right: Iterator[pa.RecordBatch], key: Sequence[str]
) -> Iterator[pa.RecordBatch]:
    """Merge two sorted streams that have no key in common."""
    for pair in aligned(left, right, key):
        rows = pa.concat_batches([batch for batch in pair if batch is not None])
        reordered, _ = keyed_by(rows, key).sort()
        yield rows if reordered is None else reordered
