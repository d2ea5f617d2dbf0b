"""Stores the texts of revisions in a change set as their differences from texts that are known.

A change set of revisions has a column of deltas, and a row that has one has no text. An empty
delta means that an updated row keeps its text. Any other is a zstd frame, whose prefix is the text
of the row before it in the new table, which is of the same page. So a delta never refers to a text
that the new table lacks, and says nothing about one that has been hidden or deleted.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import Pair, keyed_by
from sqlnorm.changes.header import DELETE, ChangeSetHeader
from sqlnorm.errors import DumpError
from sqlnorm.model.description import Description
from sqlnorm.runtime.decompression import zstd
from sqlnorm.sources.limits import ROW_BYTES
from sqlnorm.sources.xml.tables import PAGE_COLUMN, text_column_in

_UNCHANGED = b""
_LEAST_PREFIX_BYTES = 64  # A shorter one saves less than a frame costs.
_BATCH_BYTES = 1 << 20  # A few deltas may stand for much text, so their batch is cut up.
_WINDOW_LOG = (2 * ROW_BYTES).bit_length()  # A text and its prefix. zstd uses only what they need.
_ENCODING: dict[int, int] = {
    zstd.CompressionParameter.window_log: _WINDOW_LOG,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}
_DECODING: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _WINDOW_LOG}


class BadDelta(DumpError):
    """A delta does not fit its table: that is the wrong one, or the change set is damaged."""


def text_column_of(description: Description) -> str | None:
    """The column to store as deltas, if a table has texts and is sorted by page."""
    schema = description.schema
    if description.table.key[:2] != (PAGE_COLUMN, "revision_id"):
        return None
    if schema.field(PAGE_COLUMN).type != pa.int64():
        return None
    return text_column_in(schema)


def encode(
    texts: pa.Array, old_texts: pa.Array, previous_texts: pa.Array
) -> tuple[pa.Array, pa.Array]:
    """For some changes, the texts that stay whole and the deltas for the others.

    `old_texts` are those that the changes replace, and `previous_texts` those of the rows before.
    """
    deltas: list[bytes | None] = [None] * len(texts)
    columns = [array.view(pa.binary()) for array in (texts, old_texts, previous_texts)]
    for row in pc.indices_nonzero(texts.is_valid()).to_pylist():
        text, old, previous = (column[row].as_py() for column in columns)
        if text == old:
            deltas[row] = _UNCHANGED
        elif previous and len(previous) >= _LEAST_PREFIX_BYTES:
            prefix = zstd.ZstdDict(previous, is_raw=True).as_prefix
            deltas[row] = zstd.compress(text, options=_ENCODING, zstd_dict=prefix)
    encoded = pa.array(deltas, pa.binary())
    return pc.if_else(encoded.is_null(), texts, None), encoded


class DeltaDecoder:
    """Restores the texts of a change set, in one pass beside the rows that it starts from."""

    def __init__(self, header: ChangeSetHeader, name: str) -> None:
        """`name` is what errors call the change set."""
        assert header.text_column
        self._header, self._name = header, name
        self._text_column = header.text_column
        self._previous: str | None = None  # The text of the new table's latest row.

    def decode(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """Turn aligned old rows and stored changes into old rows and whole changes."""
        no_rows = pa.RecordBatch.from_pylist([], self._header.description.schema)
        for rows, stored in pairs:
            rest = no_rows if rows is None else rows
            start = 0
            while stored is not None and start < stored.num_rows:
                passed, changes = self._decode_some(rest, stored[start:])
                yield rest[:passed], changes
                rest = rest[passed:]
                start += changes.num_rows
            if rest.num_rows:
                self._previous = rest[self._text_column][-1].as_py()
                yield rest, None

    def _decode_some(
        self, rows: pa.RecordBatch, stored: pa.RecordBatch
    ) -> tuple[int, pa.RecordBatch]:
        """Restore the first few changes. Return them, after the number of old rows they pass."""
        header = self._header
        old, changed = keyed_by(rows, header.key), keyed_by(stored, header.key)
        old_texts, whole_texts = rows[self._text_column], stored[self._text_column]
        operations, deltas = stored[0], stored[header.delta_column]
        texts: list[str | None] = []
        passed = size = 0
        while len(texts) < changed.rows and size < _BATCH_BYTES:
            row = len(texts)
            key = changed.key_at(row)
            place = bisect_left(range(old.rows), key, lo=passed, key=old.key_at)
            if place > passed:
                self._previous = old_texts[place - 1].as_py()
            passed, replaced = place, None
            if place < old.rows and old.key_at(place) == key:
                passed, replaced = place + 1, old_texts[place].as_py()
            delta = deltas[row].as_py()
            text = whole_texts[row].as_py() if delta is None else self._text(delta, replaced)
            if operations[row].as_py() != DELETE:
                self._previous = text
            texts.append(text)
            size += len(text or "")
        changes = stored[: len(texts)].select(header.schema.names)
        position = header.schema.names.index(self._text_column)
        column = pa.array(texts, pa.string())
        return passed, changes.set_column(position, header.schema.field(position), column)

    def _text(self, delta: bytes, replaced: str | None) -> str:
        text = replaced if delta == _UNCHANGED else _decompressed(delta, self._previous or "")
        if text is None:
            raise BadDelta(
                f"{self._name} is damaged: one of its texts cannot be restored. "
                "Nothing was changed. Download or make it again."
            )
        return text


def _decompressed(delta: bytes, previous: str) -> str | None:
    """The text that a delta makes of the previous one, or None if the delta does not fit."""
    try:
        prefix = zstd.ZstdDict(previous.encode(), is_raw=True).as_prefix
        decompressor = zstd.ZstdDecompressor(prefix, _DECODING)
        text: bytes = decompressor.decompress(delta, 4 * ROW_BYTES)  # An escape has four bytes.
        return text.decode() if decompressor.eof else None
    except (zstd.ZstdError, ValueError):
        return None
