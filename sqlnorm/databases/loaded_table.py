"""A loaded table as a source, so that it can be compared with a dump."""

from collections.abc import Callable, Iterator
from contextlib import closing

import pyarrow as pa

from sqlnorm.databases import read_back
from sqlnorm.databases.base.target import Target
from sqlnorm.model.description import Description
from sqlnorm.runtime.names import safe_name
from sqlnorm.sources.base import ReadRequest
from sqlnorm.sources.own.base import PortableSource


class LoadedTable(PortableSource):
    """The described columns of a table in a database."""

    def __init__(
        self,
        target: Target,
        description: Description,
        keep: Callable[[pa.RecordBatch], pa.RecordBatch] = lambda rows: rows,
    ) -> None:
        """`keep` chooses the rows to take from each batch."""
        self._keep = keep
        self._target = target
        self._description = description
        self.name = target.name
        self.stem = safe_name(description.table.name)

    @property
    def can_be_reread(self) -> bool:
        return True

    def describe(self, request: ReadRequest) -> Description:
        return self._description

    def batches(self, description: Description, request: ReadRequest) -> Iterator[pa.RecordBatch]:
        with closing(read_back.batches_in(self._target, description)) as batches:
            for batch in batches:
                request.advance(batch.nbytes)
                yield self._keep(batch)
