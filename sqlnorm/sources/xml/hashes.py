"""MediaWiki's SHA-1 hashes, and the check of a dump's texts against them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice, pairwise
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.messages import counted
from sqlnorm.reports import Finding

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_DIGIT_PAIRS = [first + second for first in _DIGITS for second in _DIGITS]
_BASE36_SIZE = 31
_IN_BASE36 = re.compile(rb"[0-9a-z]{1,31}")
_HEX_SIZE = 40
_IN_HEX = re.compile(rb"[0-9a-fA-F]{40}")
_MOST_EXAMPLES = 3


def _base36(number: int) -> bytes:
    pairs = []
    while number:
        number, last = divmod(number, len(_DIGIT_PAIRS))
        pairs.append(_DIGIT_PAIRS[last])
    return "".join(reversed(pairs)).zfill(_BASE36_SIZE)[-_BASE36_SIZE:].encode()


def _sha1_number(text: bytes | memoryview) -> int:
    return int.from_bytes(hashlib.sha1(text, usedforsecurity=False).digest())


def sha1(text: bytes) -> bytes:
    """A text's hash as MediaWiki spells it: in base 36, with 31 digits.

    >>> sha1(b"")
    b'phoiac9h4m842xq45sp7s6u21eteeq1'
    """
    return _base36(_sha1_number(text))


def stated_hashes(written: pa.Array) -> pa.Array:
    """Hashes as MediaWiki spells them. An empty one is NULL. The API's are in hexadecimal."""
    sizes = pc.binary_length(written)
    hashes = pc.if_else(pc.equal(sizes, 0), None, written)
    if not pc.any(pc.equal(sizes, _HEX_SIZE)).as_py():
        return hashes
    respelled = [
        _base36(int(each, 16)) if each and _IN_HEX.fullmatch(each) else each
        for each in hashes.to_pylist()
    ]
    return pa.array(respelled, pa.binary())


def _matches(text: bytes | memoryview, stated: bytes) -> bool:
    return bool(_IN_BASE36.fullmatch(stated)) and _sha1_number(text) == int(stated, 36)


def _views(texts: pa.Array) -> Iterator[memoryview]:
    """Each value's bytes, without a copy."""
    _validity, offsets, data = texts.buffers()
    starts = memoryview(offsets).cast("B").cast("i")[texts.offset :][: len(texts) + 1]
    content = memoryview(data or b"")
    return (content[start:end] for start, end in pairwise(starts))


class HashCheck:
    """Counts one table's hashes that do not match. docs/xml.md says why real dumps have some."""

    def __init__(self) -> None:
        self._checked = 0
        self._mismatches = 0
        self._match_with_crlf = 0
        self._examples: list[int] = []

    def check_texts(self, revision_ids: pa.Array, texts: pa.Array, hashes: pa.Array) -> None:
        """Check each text that has a hash."""
        can_check = pc.and_(texts.is_valid(), hashes.is_valid())
        if not can_check.true_count:
            return
        self._checked += can_check.true_count
        stated_list = pc.if_else(can_check, hashes, None).to_pylist()
        for row, (text, stated) in enumerate(zip(_views(texts), stated_list, strict=True)):
            if stated and not _matches(text, stated):
                self._add_mismatch(revision_ids[row].as_py())
                if _matches(bytes(text).replace(b"\n", b"\r\n"), stated):
                    self._match_with_crlf += 1

    def check_revisions(self, revisions: pa.RecordBatch, slots: pa.RecordBatch | None) -> None:
        """Check the hash of each whole revision against those of its slots."""
        main_hashes, whole_hashes = revisions["revision_text_sha1"], revisions["revision_sha1"]
        counts = revisions["revision_further_slots"]
        # With one slot the two are the same hash, and its text has been checked against it.
        differs = pc.and_(pc.equal(counts, 0), pc.not_equal(main_hashes, whole_hashes))
        for revision_id in revisions["revision_id"].filter(differs).to_pylist():
            self._checked += 1
            self._add_mismatch(revision_id)
        if slots is None:
            return
        with_slots = revisions.select(
            ["revision_id", "revision_further_slots", "revision_sha1"]
        ).append_column("main", _slot_hashes(revisions, "revision"))
        further = zip(
            slots["slot_role"].to_pylist(), _slot_hashes(slots, "slot").to_pylist(), strict=True
        )
        for revision_id, count, stated, main_hash in _rows(
            with_slots.filter(pc.greater(counts, 0))
        ):
            by_role = sorted([(b"main", main_hash), *islice(further, count)], key=itemgetter(0))
            hashes = [slot_hash for _role, slot_hash in by_role]
            if stated and all(hashes):
                self._checked += 1
                if reduce(lambda joined, following: sha1(joined + following), hashes) != stated:
                    self._add_mismatch(revision_id)

    def _add_mismatch(self, revision_id: int) -> None:
        self._mismatches += 1
        # The lowest ids, so that the examples do not depend on where batches end.
        self._examples = sorted({*self._examples, revision_id})[:_MOST_EXAMPLES]

    def findings(self) -> list[Finding]:
        """The finding on mismatches, if there are any."""
        if not self._mismatches:
            return []
        examples = ", ".join(map(str, self._examples))
        message = (
            f"the content does not match {self._mismatches:,} of "
            f"{counted(self._checked, 'sha1 value')} (revision ids: {examples}"
            f"{', ...' if self._mismatches > len(self._examples) else ''})"
        )
        if self._match_with_crlf:
            message += (
                f"; {self._match_with_crlf:,} would match with CRLF line ends, so the dump has "
                "probably dropped their carriage returns"
            )
        return [Finding("sha1-mismatch", None, message, drift=False)]


def _slot_hashes(rows: pa.RecordBatch, prefix: str) -> pa.Array:
    """The stated hashes of slots. Content File Exports state none for an empty text."""
    is_empty = pc.equal(pc.binary_length(rows[f"{prefix}_text"]), 0)
    return pc.coalesce(rows[f"{prefix}_text_sha1"], pc.if_else(is_empty, sha1(b""), None))


def _rows(batch: pa.RecordBatch) -> Iterable[tuple[Any, ...]]:
    return zip(*(values.to_pylist() for values in batch.columns), strict=True)
