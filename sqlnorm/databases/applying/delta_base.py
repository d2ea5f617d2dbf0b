"""Reads from a loaded table the rows that a chain of change sets needs to restore its texts."""

import heapq
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.change_set import ChangeSet
from sqlnorm.changes.patch import patched
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.loaded_table import LoadedTable
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.sources.xml.tables import PAGE_COLUMN


@contextmanager
def with_bases(target: Target, chain: Sequence[ChangeSet]) -> Iterator[Sequence[ChangeSet]]:
    """The chain, with what it needs to restore its texts. The table is read only for deltas."""
    with_repeats = heapq.merge(*(changes.pages_with_deltas() for changes in chain))
    pages = array("q", (page for page, _ in groupby(with_repeats)))
    if not pages:
        yield chain
        return
    source = LoadedTable(target, chain[0].header.description, partial(_rows_of, pages))
    workspace = target.workspace
    reader = SourceReader([source], Planner(), workspace)
    # DuckDB shares the memory.
    with reader.read(source, memory=workspace.memory // 4) as read:

        def base_of(position: int) -> Iterator[pa.RecordBatch]:
            return patched(read.only_table().batches(), chain[:position])

        yield [
            changes.with_base(partial(base_of, position)) for position, changes in enumerate(chain)
        ]


def _rows_of(sorted_pages: Sequence[int], rows: pa.RecordBatch) -> pa.RecordBatch:
    def is_wanted(page: int) -> bool:
        place = bisect_left(sorted_pages, page)
        return place < len(sorted_pages) and sorted_pages[place] == page

    pages = rows[PAGE_COLUMN]
    wanted = filter(is_wanted, pages.drop_null().unique().to_pylist())
    return rows.filter(pc.is_in(pages, pa.array(wanted, pages.type)))
