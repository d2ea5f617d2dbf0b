"""Groups revisions with their slots, threads and uploads, a bounded number at a time.

All four tables are sorted by page, so one pass over each is enough.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import pyarrow as pa

from sqlnorm.native.order import Keyed

PAGE_KEY = ("page_id",)
REVISION_KEY = ("page_id", "revision_id")


@dataclass(frozen=True)
class RevisionGroup:
    """Some consecutive revisions, and the other tables' rows in their range, if there are any.

    A page's thread comes with its first revision, and its uploads with its last.
    """

    revisions: pa.RecordBatch
    before: pa.RecordBatch | None  # The revision before them, and the one after them.
    after: pa.RecordBatch | None
    slots: pa.RecordBatch | None
    threads: pa.RecordBatch | None
    uploads: pa.RecordBatch | None

    @property
    def nbytes(self) -> int:
        """The size of its rows."""
        batches = (self.revisions, self.slots, self.threads, self.uploads)
        return sum(batch.nbytes for batch in batches if batch)


class _Cursor:
    """A position in a table whose rows belong to revisions, or to their pages."""

    def __init__(self, batches: Iterator[pa.RecordBatch], key: tuple[str, ...]) -> None:
        self._batches, self._key = batches, key
        self._batch: pa.RecordBatch | None = next(batches, None)

    def _keyed(self, batch: pa.RecordBatch) -> Keyed:
        return Keyed(batch.select(self._key), range(len(self._key)))

    def seek(self, revisions: pa.RecordBatch) -> int:
        """Go to the first revision's rows. Return how many revisions the current batch covers."""
        for _skipped in self._rows_up_to(revisions[:1], inclusive=False):
            pass
        if self._batch is None:
            return int(revisions.num_rows)
        last = self._keyed(self._batch[-1:]).key_at(0)
        return bisect_right(range(len(revisions)), last, key=self._keyed(revisions).key_at)

    def take(self, revisions: pa.RecordBatch, *, inclusive: bool = True) -> pa.RecordBatch | None:
        """The rows up to those of the last revision, if there are any."""
        taken = list(self._rows_up_to(revisions[-1:], inclusive=inclusive))
        return pa.concat_batches(taken) if taken else None

    def _rows_up_to(self, revision: pa.RecordBatch, *, inclusive: bool) -> Iterator[pa.RecordBatch]:
        bisect = bisect_right if inclusive else bisect_left
        while (batch := self._batch) is not None:
            limit = self._keyed(revision).key_at(0)
            count = bisect(range(len(batch)), limit, key=self._keyed(batch).key_at)
            if not count:
                return
            self._batch = batch[count:] if count < len(batch) else next(self._batches, None)
            yield batch[:count]


def revision_groups(
    revisions: Iterator[pa.RecordBatch],
    slots: Iterator[pa.RecordBatch],
    threads: Iterator[pa.RecordBatch],
    uploads: Iterator[pa.RecordBatch],
) -> Iterator[RevisionGroup]:
    """All revisions, in groups with about one batch of each table. No batch may be empty."""
    in_slots = _Cursor(slots, REVISION_KEY)
    in_threads, in_uploads = _Cursor(threads, PAGE_KEY), _Cursor(uploads, PAGE_KEY)
    before = None
    for batch, next_batch in pairwise(chain(revisions, [None])):
        rest = batch
        while rest:
            count = min(cursor.seek(rest) for cursor in (in_slots, in_threads, in_uploads))
            rows, rest = rest[:count], rest[count:]
            following = rest or next_batch
            after = following[:1] if following else None
            ends_page = after is None or after["page_id"][0] != rows["page_id"][-1]
            yield RevisionGroup(
                rows,
                before,
                after,
                in_slots.take(rows),
                in_threads.take(rows),
                in_uploads.take(rows, inclusive=ends_page),
            )
            before = rows[-1:]
